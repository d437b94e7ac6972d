/* Scalar math on expressions. Each function gives its operand's type, and takes a real float of any width;
 * those of the first group take complex numbers too. 16-bit floats compute in float32 and round once.
 *
 * They are polynomials in the IR, so they vectorise and fuse, and hold over the whole range: subnormals,
 * infinities, NaN and signed zeros. docs/numerics.md has their error bounds. */
#ifndef INGOT_FRONTEND_MATH_MATH_H
#define INGOT_FRONTEND_MATH_MATH_H

#include "ir/graph.h"

/* Real or complex */
ingot_expr *ingot_exp(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_expm1(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_log(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_log1p(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_pow(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_sqrt(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_rsqrt(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_sigmoid(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_sin(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_cos(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_tan(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_sinh(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_cosh(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_tanh(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_asin(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_acos(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_atan(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_asinh(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_acosh(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_atanh(ingot_builder *b, ingot_expr *x);

/* Real only */
ingot_expr *ingot_atan2(ingot_builder *b, ingot_expr *y, ingot_expr *x);
ingot_expr *ingot_hypot(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_complex(ingot_builder *b, ingot_expr *x, ingot_expr *y); /* x + iy; not of 16 bits */
ingot_expr *ingot_fmod(ingot_builder *b, ingot_expr *x, ingot_expr *y);
/* A quicker exp, for x <= 0 or NaN, as in softmax. */
ingot_expr *ingot_exp_nonpositive(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_erf(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_erfc(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_erfinv(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_erfcinv(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_gelu(ingot_builder *b, ingot_expr *x); /* the exact form */
ingot_expr *ingot_softplus(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_lgamma(ingot_builder *b, ingot_expr *x); /* a call into the runtime */
ingot_expr *ingot_copysign(ingot_builder *b, ingot_expr *magnitude, ingot_expr *sign);
ingot_expr *ingot_is_nan(ingot_builder *b, ingot_expr *x); /* these three give a bool */
ingot_expr *ingot_is_inf(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_is_finite(ingot_builder *b, ingot_expr *x);

/* Calls a C function of doubles on real floats of one type, and rounds its result to that type. */
ingot_expr *ingot_call_in_double(ingot_builder *b, const ingot_routine *routine, int count,
                                 ingot_expr *const *operands);

/* x^y, wrapping, for integers of which y is not negative. It calls the runtime. */
ingot_expr *ingot_integer_power(ingot_builder *b, ingot_expr *x, ingot_expr *y);

/* The largest finite value of a real float type. */
double ingot_largest_finite(ingot_type type);
/* The dtype that `/` gives for operands of `dtype`: integers become the float that their width suggests. */
ingot_type ingot_quotient_dtype(ingot_type dtype);

/* Any number type */
ingot_expr *ingot_widen(ingot_builder *b, ingot_expr *x); /* to its ingot_compute_type */
ingot_expr *ingot_conj(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_magnitude(ingot_builder *b, ingot_expr *x); /* |x|, which is real */

#endif
