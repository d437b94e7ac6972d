/* The error function and its relatives, as ratios of polynomials. */
#include "frontend/math/bodies.h"
#include "frontend/math/series.h"

ingot_expr *ingot_real_erf(ingot_builder *b, ingot_expr *x) {
    return ingot_odd_step(b, erf_series, erf_divisor, x, x->type == INGOT_FLOAT32 ? 14.4 : 35.2);
}

/* exp(-a^2) times a slowly falling ratio, or 2 less that. */
ingot_expr *ingot_real_erfc(ingot_builder *b, ingot_expr *x) {
    ingot_expr *a = at_most(b, ingot_abs(b, x), sqrt(ingot_decay_reach(x))), *negative = below(b, x, 0);
    ingot_expr *factor = ratio(b, erfc_series, erfc_divisor, a);
    factor = ingot_select(b, negative, ingot_neg(b, factor), factor);
    return ingot_bell(b, 1, 1, a, factor, replace_if(b, negative, 2, like(b, x, 0)));
}

/* max(x, 0) less |x| times the normal distribution's tail, which is found as in erfc with a shorter ratio.
 * Only a positive x is bounded in that product, so -inf gives NaN, as in TensorFlow. */
ingot_expr *ingot_real_gelu(ingot_builder *b, ingot_expr *x) {
    ingot_expr *a = at_most(b, ingot_abs(b, x), sqrt(2 * ingot_decay_reach(x))), *back = ingot_neg(b, a);
    ingot_expr *weight = ingot_select(b, ingot_lt(b, x, back), x, back);
    weight = ingot_mul(b, weight, ratio(b, gelu_series, gelu_divisor, a));
    return ingot_bell(b, 0.5, 0.5, a, weight, at_least(b, x, -0.0));
}

/* erfinv(x), given 1 - x and 1 + x, which a caller may know better than x. The tail, |x| > 0.999, is rare. */
static ingot_expr *inverse_erf(ingot_builder *b, ingot_expr *x, ingot_expr *below_one,
                               ingot_expr *above_minus_one) {
    ingot_expr *w = ingot_neg(b, ingot_real_log(b, ingot_mul(b, below_one, above_minus_one)));
    ingot_expr *middle = ratio(b, erfinv_series, erfinv_divisor, w);
    ingot_expr *tail = ratio(b, erfinv_tail_series, erfinv_tail_divisor, plus(b, root(b, w), -2.5));
    tail = replace_if(b, equals(b, w, INFINITY), INFINITY, tail);
    return ingot_mul(b, x, ingot_cases(b, above(b, w, 6.25), tail, middle));
}

ingot_expr *ingot_real_erfinv(ingot_builder *b, ingot_expr *x) {
    ingot_expr *below_one = minus_from(b, 1, x);
    return inverse_erf(b, x, below_one, plus(b, x, 1));
}

ingot_expr *ingot_real_erfcinv(ingot_builder *b, ingot_expr *x) {
    ingot_expr *complement = minus_from(b, 1, x);
    return inverse_erf(b, complement, x, minus_from(b, 2, x));
}
