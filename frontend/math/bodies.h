/* The formulas behind math.h, for the files of this folder alone. */
#ifndef INGOT_FRONTEND_MATH_BODIES_H
#define INGOT_FRONTEND_MATH_BODIES_H

#include "frontend/math/formula.h"
#include "frontend/math/math.h"

typedef ingot_expr *ingot_unary_formula(ingot_builder *b, ingot_expr *x);
typedef ingot_expr *ingot_binary_formula(ingot_builder *b, ingot_expr *x, ingot_expr *y);

/* Of float32 or float64. These are what lowering expands, so they use one another and not math.h's
 * polynomials, which would stay unexpanded. */
ingot_unary_formula ingot_real_exp, ingot_real_exp_nonpositive, ingot_real_expm1, ingot_real_sigmoid,
    ingot_real_softplus, ingot_real_sinh, ingot_real_cosh, ingot_real_tanh;
ingot_unary_formula ingot_real_log, ingot_real_log1p, ingot_real_asinh, ingot_real_acosh, ingot_real_atanh;
ingot_unary_formula ingot_real_sin, ingot_real_cos, ingot_real_tan, ingot_real_asin, ingot_real_acos,
    ingot_real_atan;
ingot_unary_formula ingot_real_erf, ingot_real_erfc, ingot_real_gelu, ingot_real_erfinv, ingot_real_erfcinv;
ingot_binary_formula ingot_real_pow, ingot_real_atan2, ingot_real_hypot, ingot_real_fmod;
/* x^y in a few operations if y is a constant that allows it, or else null. */
ingot_binary_formula ingot_simple_power;

/* exp(high + low) to within a rounding, where `low` is small and `high` is within ingot_exp_reach. */
ingot_expr *ingot_exp_of_sum(ingot_builder *b, ingot_expr *high, ingot_expr *low);
/* Beyond this, in either direction, exp has overflowed or vanished. */
double ingot_exp_reach(const ingot_expr *x);
/* gain * exp(-rate * x^2) * factor + addend, for powers of two `gain` and `rate`. The exponent is at least
 * -ingot_decay_reach, which gives 0. */
ingot_expr *ingot_bell(ingot_builder *b, double gain, double rate, ingot_expr *x, ingot_expr *factor,
                       ingot_expr *addend);
double ingot_decay_reach(const ingot_expr *x);

/* Of complex numbers, in terms of math.h's real functions. */
ingot_unary_formula ingot_complex_exp, ingot_complex_expm1, ingot_complex_log, ingot_complex_log1p,
    ingot_complex_sqrt, ingot_complex_sigmoid, ingot_complex_sin, ingot_complex_cos, ingot_complex_tan,
    ingot_complex_sinh, ingot_complex_cosh, ingot_complex_tanh, ingot_complex_asin, ingot_complex_acos,
    ingot_complex_atan, ingot_complex_asinh, ingot_complex_acosh, ingot_complex_atanh;
ingot_binary_formula ingot_complex_pow;

#endif
