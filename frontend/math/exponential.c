/* exp and the functions that are made of it. Each writes its argument as n ln 2 + r, with n an integer and
 * |r| <= ln 2 / 2, takes a polynomial in r, and builds 2^n from its bits. They differ in how far n ranges:
 * one float holds 2^n for fewer values of n than exp has results, counting the subnormal ones. */
#include "frontend/math/bodies.h"
#include "frontend/math/series.h"

typedef struct power_of_two {
    ingot_expr *n;
    ingot_expr *scale; /* 2^(n + shift), but 0 for the one exponent below the normal range */
} power_of_two;

/* The n nearest to x * k. */
static power_of_two nearest_power(ingot_builder *b, ingot_expr *x, double k, int shift) {
    const ingot_float_format *format = ingot_float_format_of(x);
    ingot_rounded n = ingot_round_product(b, x, k, format->bias + shift);
    return (power_of_two){n.value, from_bits(b, shift_left(b, n.low_bits, format->fraction_bits))};
}

/* x - n ln 2 / rate, in two steps of which the first is exact. One fused step serves float32, whose ln 2
 * happens to be right to 2e-9. */
static ingot_expr *remainder_of(ingot_builder *b, ingot_expr *x, ingot_expr *n, double rate) {
    const ingot_float_format *format = ingot_float_format_of(x);
    if (x->type == INGOT_FLOAT32 && !b->lacks_fma) return times_add(b, n, -M_LN2 / rate, x);
    return times_add(b, n, -format->ln2_low / rate, times_add(b, n, -format->ln2_high / rate, x));
}

/* exp(rate * x), for a power of two `rate`, where 2^(n + shift) is a normal float or just below. */
static ingot_expr *exp_in_range(ingot_builder *b, ingot_expr *x, double rate, int shift) {
    power_of_two power = nearest_power(b, x, rate * M_LOG2E, shift);
    ingot_expr *r = remainder_of(b, x, power.n, rate);
    return ingot_mul(b, ingot_scaled_polynomial(b, exp_series, r, rate, ldexp(1, -shift)), power.scale);
}

/* exp(x / 2), which is never subnormal when exp(x) matters. At the lower bound it is 0 with no underflow,
 * which is slow on some processors and which every masked logit would cause. */
static ingot_expr *exp_of_half(ingot_builder *b, ingot_expr *x) {
    int bias = ingot_float_format_of(x)->bias;
    return exp_in_range(b, between(b, x, -2 * bias * M_LN2, (bias + 3) * M_LN2), 0.5, 0);
}

double ingot_exp_reach(const ingot_expr *x) {
    const ingot_float_format *format = ingot_float_format_of(x);
    return (format->bias + format->fraction_bits + 3) * M_LN2;
}

double ingot_decay_reach(const ingot_expr *x) {
    const ingot_float_format *format = ingot_float_format_of(x);
    return (format->bias + format->underflow_shift) * M_LN2;
}

ingot_expr *ingot_exp_of_sum(ingot_builder *b, ingot_expr *high, ingot_expr *low) {
    const ingot_float_format *format = ingot_float_format_of(high);
    ingot_expr *n = ingot_round_product(b, ingot_add(b, high, low), M_LOG2E, 0).value;
    ingot_expr *r_high = times_add(b, n, -format->ln2_high, high);
    ingot_expr *r_low = times_add(b, n, -format->ln2_low, low), *r = ingot_add(b, r_high, r_low);
    ingot_expr *curve = ingot_polynomial_tail(b, expm1_series, r, 1);
    ingot_expr *result = plus(b, ingot_add(b, r_high, ingot_fma(b, square(b, r), curve, r_low)), 1);

    power_of_two first = nearest_power(b, n, 0.5, 0);
    power_of_two second = nearest_power(b, ingot_sub(b, n, first.n), 1, 0);
    return ingot_mul(b, ingot_mul(b, result, first.scale), second.scale);
}

/* The square is not rounded, as that error would become the result's relative error: either it is fused, or
 * it is taken in two parts of which the first is exact. */
ingot_expr *ingot_bell(ingot_builder *b, double gain, double rate, ingot_expr *x, ingot_expr *factor,
                       ingot_expr *addend) {
    const ingot_float_format *format = ingot_float_format_of(x);
    power_of_two power = nearest_power(b, square(b, x), -rate * M_LOG2E, format->underflow_shift);
    ingot_expr *high = b->lacks_fma ? ingot_high_half(b, x) : x;
    ingot_expr *r = ingot_fma(b, high, high, times(b, power.n, format->ln2_high / rate));
    if (b->lacks_fma) {
        ingot_expr *low = ingot_sub(b, x, high);
        r = ingot_fma(b, low, ingot_add(b, x, high), r);
    }
    r = times_add(b, power.n, format->ln2_low / rate, r);
    ingot_expr *curve =
        ingot_scaled_polynomial(b, exp_series, r, -rate, ldexp(gain, -format->underflow_shift));
    return ingot_fma(b, curve, ingot_mul(b, factor, power.scale), addend);
}

/* float32 takes the shortest way, which doubles the rounding error; float64 takes the most accurate. */
ingot_expr *ingot_real_exp(ingot_builder *b, ingot_expr *x) {
    if (x->type == INGOT_FLOAT32) return square(b, exp_of_half(b, x));
    ingot_expr *bounded = between(b, x, -ingot_exp_reach(x), ingot_exp_reach(x));
    return ingot_exp_of_sum(b, bounded, like(b, x, -0.0));
}

/* Right for any x up to 60, as sigmoid needs. */
ingot_expr *ingot_real_exp_nonpositive(ingot_builder *b, ingot_expr *x) {
    return exp_in_range(b, at_least(b, x, -ingot_decay_reach(x)), 1,
                        ingot_float_format_of(x)->underflow_shift);
}

/* Beyond this, 1 + exp(x) rounds to exp(x). */
static double saturation(const ingot_expr *x) {
    return (ingot_float_format_of(x)->fraction_bits + 3) * M_LN2;
}

ingot_expr *ingot_real_sigmoid(ingot_builder *b, ingot_expr *x) {
    ingot_expr *e = ingot_real_exp_nonpositive(b, at_most(b, x, saturation(x)));
    return ingot_div(b, e, plus(b, e, 1));
}

/* max(x, 0) + log1p(e) for e = exp(-|x|), and log1p(e) = 2 atanh(w / 2) for w = e / (1 + e / 2). */
ingot_expr *ingot_real_softplus(ingot_builder *b, ingot_expr *x) {
    ingot_expr *e = ingot_real_exp_nonpositive(b, ingot_neg(b, ingot_abs(b, x)));
    ingot_expr *w = ingot_div(b, e, times_add(b, e, 0.5, like(b, x, 1)));
    ingot_expr *ratio = ingot_scaled_polynomial(b, softplus_series, square(b, w), 0.25, 1);
    return ingot_fma(b, w, ratio, at_least(b, x, 0));
}

/* Works at half scale, since 2^n overflows just before the result does. */
ingot_expr *ingot_real_expm1(ingot_builder *b, ingot_expr *x) {
    ingot_expr *bounded = between(b, x, -saturation(x), (ingot_float_format_of(x)->bias + 1.25) * M_LN2);
    power_of_two power = nearest_power(b, bounded, M_LOG2E, -1);
    ingot_expr *r = remainder_of(b, bounded, power.n, 1);
    ingot_expr *rise = ingot_mul(b, r, polynomial(b, expm1_series, r));
    ingot_expr *half = ingot_fma(b, power.scale, rise, plus(b, power.scale, -0.5));
    ingot_expr *result = ingot_add(b, half, half);
    return ingot_select(b, below(b, ingot_abs(b, x), 0x1p-60), x, result);
}

/* A ratio of polynomials is shorter than any form in exp. */
ingot_expr *ingot_real_tanh(ingot_builder *b, ingot_expr *x) {
    return ingot_odd_step(b, tanh_series, tanh_divisor, x, x->type == INGOT_FLOAT32 ? 64 : 365);
}

/* (exp(a) + sign * exp(-a)) / 2, which is still finite where exp(a) is not. */
static ingot_expr *hyperbolic(ingot_builder *b, ingot_expr *a, double sign) {
    ingot_expr *h = exp_of_half(b, a), *grown = ingot_mul(b, times(b, h, 0.5), h);
    return ingot_add(b, grown, over(b, sign / 4, grown));
}

ingot_expr *ingot_real_cosh(ingot_builder *b, ingot_expr *x) {
    return at_least(b, hyperbolic(b, ingot_abs(b, x), 1), 1);
}

ingot_expr *ingot_real_sinh(ingot_builder *b, ingot_expr *x) {
    ingot_expr *a = ingot_abs(b, x), *near = odd_polynomial(b, sinh_series, a), *far = hyperbolic(b, a, -1);
    return ingot_copysign(b, ingot_select(b, below(b, a, 1), near, far), x);
}
