/* log and the functions that are made of it. Each writes its argument as 2^e (1 + f), with 1 + f between
 * sqrt(1/2) and sqrt(2), and uses log(1 + f) = 2 atanh(s) for s = f / (2 + f). */
#include "frontend/math/bodies.h"
#include "frontend/math/series.h"

typedef struct decomposed {
    ingot_expr *e, *f, *s;
} decomposed;

/* For a positive, finite x. */
static decomposed decompose(ingot_builder *b, ingot_expr *x, bool may_be_subnormal) {
    const ingot_float_format *format = ingot_float_format_of(x);
    double integers = ldexp(1, format->fraction_bits); /* from where floats are one apart */
    ingot_expr *origin = like(b, x, integers + format->bias);
    if (may_be_subnormal) {
        ingot_expr *tiny = below(b, x, ldexp(1, 1 - format->bias));
        x = ingot_select(b, tiny, times(b, x, ldexp(1, format->underflow_shift)), x);
        origin = replace_if(b, tiny, integers + format->bias + format->underflow_shift, origin);
    }
    ingot_expr *low = bits_of(b, like(b, x, M_SQRT1_2));
    ingot_expr *carry = ingot_sub(b, bits_of(b, like(b, x, 1)), low);
    ingot_expr *bits = ingot_add(b, bits_of(b, x), carry);
    ingot_expr *fraction = ingot_and(b, bits, ingot_int(b, bits->type, (int64_t)integers - 1));
    ingot_expr *f = plus(b, from_bits(b, ingot_add(b, fraction, low)), -1);
    ingot_expr *exponent = shift_right(b, bits, format->fraction_bits);
    exponent = from_bits(b, ingot_or(b, exponent, bits_of(b, like(b, x, integers))));
    ingot_expr *e = ingot_sub(b, exponent, origin);
    return (decomposed){e, f, ingot_div(b, f, plus(b, f, 2))};
}

/* (2 atanh(s) - 2s) / s */
static ingot_expr *curvature(ingot_builder *b, ingot_expr *s) {
    ingot_expr *z = square(b, s);
    return ingot_mul(b, z, ingot_polynomial_tail(b, log_series, z, 2));
}

/* Since 2s = f - sf, the leading term is exact and the error of s hardly shows. */
static ingot_expr *log_of(ingot_builder *b, decomposed x) {
    ingot_expr *near_one = ingot_fma(b, x.s, ingot_sub(b, curvature(b, x.s), x.f), x.f);
    return times_add(b, x.e, M_LN2, near_one);
}

/* `usual` where x is positive and finite, and otherwise log(x). */
static ingot_expr *with_edges(ingot_builder *b, ingot_expr *x, ingot_expr *usual) {
    ingot_expr *result = ingot_select(b, below(b, x, INFINITY), usual, x);
    result = replace_if(b, below(b, x, 0), NAN, result);
    return replace_if(b, equals(b, x, 0), -INFINITY, result);
}

ingot_expr *ingot_real_log(ingot_builder *b, ingot_expr *x) {
    bool was_half = x->op == INGOT_CAST && x->operands[0]->type == INGOT_FLOAT16;
    return with_edges(b, x, log_of(b, decompose(b, x, !was_half)));
}

/* log(u) for u = 1 + x, and the first-order correction for what that sum lost. */
ingot_expr *ingot_real_log1p(ingot_builder *b, ingot_expr *x) {
    ingot_expr *u = plus(b, x, 1), *lost = ingot_div(b, ingot_sub(b, x, plus(b, u, -1)), u);
    ingot_expr *result = with_edges(b, u, ingot_add(b, log_of(b, decompose(b, u, false)), lost));
    return ingot_select(b, equals(b, x, 0), x, result);
}

/* log1p(near), but log(2a) once `a` is so large that the two agree, which is before `near` overflows. */
static ingot_expr *inverse_hyperbolic(ingot_builder *b, ingot_expr *a, ingot_expr *near) {
    ingot_expr *large = above(b, a, 0x1p56), *result = ingot_real_log1p(b, ingot_select(b, large, a, near));
    return ingot_select(b, large, plus(b, result, M_LN2), result);
}

ingot_expr *ingot_real_asinh(ingot_builder *b, ingot_expr *x) {
    ingot_expr *a = ingot_abs(b, x), *z = square(b, a);
    ingot_expr *near = ingot_add(b, a, ingot_div(b, z, plus(b, root(b, plus(b, z, 1)), 1)));
    return ingot_copysign(b, inverse_hyperbolic(b, a, near), x);
}

ingot_expr *ingot_real_acosh(ingot_builder *b, ingot_expr *x) {
    ingot_expr *t = plus(b, x, -1), *near = ingot_add(b, t, root(b, ingot_mul(b, t, plus(b, x, 1))));
    ingot_expr *result = inverse_hyperbolic(b, x, near);
    return replace_if(b, below(b, x, 1), NAN, result);
}

ingot_expr *ingot_real_atanh(ingot_builder *b, ingot_expr *x) {
    ingot_expr *a = ingot_abs(b, x), *gap = minus_from(b, 1, a);
    return ingot_copysign(b, times(b, ingot_real_log1p(b, ingot_div(b, ingot_add(b, a, a), gap)), 0.5), x);
}

/* A number with more digits than a float has. */
typedef struct extended {
    ingot_expr *high, *low;
} extended;

/* The part of x whose products with such parts lose nothing in a multiply-add. */
static ingot_expr *exact_factor(ingot_builder *b, ingot_expr *x) {
    return b->lacks_fma ? ingot_high_half(b, x) : x;
}

/* f - s * (2 + f), for an exact factor s that is near f / (2 + f). */
static ingot_expr *residue_of(ingot_builder *b, ingot_expr *f, ingot_expr *s) {
    ingot_expr *back = ingot_neg(b, s), *f_high = exact_factor(b, f);
    ingot_expr *residue = ingot_fma(b, back, f_high, times_add(b, s, -2, f));
    return b->lacks_fma ? ingot_fma(b, back, ingot_sub(b, f, f_high), residue) : residue;
}

/* log(x) for a positive, finite x, with about six more bits than a float holds, which is how many the
 * exponential of a large product loses. */
static extended extended_log(ingot_builder *b, ingot_expr *x) {
    const ingot_float_format *format = ingot_float_format_of(x);
    decomposed parts = decompose(b, x, true);
    ingot_expr *s_high = exact_factor(b, parts.s), *residue = residue_of(b, parts.f, s_high);
    /* Twice the rest of s, since 2 / (2 + f) = 1 - s. */
    ingot_expr *rest = ingot_fma(b, ingot_neg(b, parts.s), residue, residue);
    rest = ingot_fma(b, parts.s, curvature(b, parts.s), times_add(b, parts.e, format->ln2_low, rest));
    ingot_expr *whole = times(b, parts.e, format->ln2_high);
    ingot_expr *high = exact_factor(b, ingot_add(b, times_add(b, s_high, 2, whole), rest));
    return (extended){high, ingot_add(b, times_add(b, s_high, 2, ingot_sub(b, whole, high)), rest)};
}

/* exp(y * log_a), where that product is within the exponential's reach. */
static ingot_expr *power_in_reach(ingot_builder *b, extended log_a, ingot_expr *y) {
    ingot_expr *y_high = exact_factor(b, y), *high = ingot_mul(b, y_high, log_a.high);
    ingot_expr *lost = b->lacks_fma ? ingot_mul(b, ingot_sub(b, y, y_high), log_a.high)
                                    : ingot_fma(b, y, log_a.high, ingot_neg(b, high));
    return ingot_exp_of_sum(b, high, ingot_fma(b, y, log_a.low, lost));
}

static ingot_expr *is_in_reach(ingot_builder *b, ingot_expr *exponent) {
    return below(b, ingot_abs(b, exponent), ingot_exp_reach(exponent));
}

ingot_expr *ingot_simple_power(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    if (!ingot_is_constant(y)) return nullptr;
    if (y->real == 0) return like(b, x, 1);
    if (y->real == 1) return x;
    if (y->real == -1) return over(b, 1, x);
    if (y->real == 2) return square(b, x);
    if (y->real == 3) return ingot_mul(b, square(b, x), x);
    if (y->real == 4) return square(b, square(b, x));
    if (fabs(y->real) != 0.5) return nullptr;
    /* Unlike sqrt, pow takes -0 to 0 and -inf to inf. */
    ingot_expr *half = ingot_abs(b, root(b, x));
    half = replace_if(b, equals(b, x, -INFINITY), INFINITY, half);
    return y->real > 0 ? half : over(b, 1, half);
}

static ingot_expr *is_whole(ingot_builder *b, ingot_expr *x) {
    return ingot_eq(b, ingot_unary(b, INGOT_TRUNC, x), x);
}

/* The special cases are those of C's pow. `log_a` and `result` are right if |x| is positive and finite. */
static ingot_expr *special_power(ingot_builder *b, ingot_expr *x, ingot_expr *y, ingot_expr *log_a,
                                 ingot_expr *result) {
    ingot_expr *a = ingot_abs(b, x), *exponent = ingot_mul(b, y, with_edges(b, a, log_a));
    result = ingot_select(b, is_in_reach(b, exponent), result, at_least(b, times(b, exponent, INFINITY), 0));

    ingot_expr *whole = is_whole(b, y), *even = ingot_and(b, whole, is_whole(b, times(b, y, 0.5)));
    ingot_expr *odd = ingot_and(b, whole, ingot_not(b, even));
    result = ingot_select(b, odd, ingot_flip_sign(b, result, ingot_sign_bit(b, x)), result);
    ingot_expr *negative = below(b, x, 0);
    negative = ingot_and(b, negative, above(b, x, -INFINITY));
    result = replace_if(b, ingot_and(b, negative, ingot_not(b, whole)), NAN, result);

    ingot_expr *one = ingot_and(b, equals(b, a, 1), even); /* infinities count as even */
    one = ingot_or(b, one, equals(b, x, 1));
    return replace_if(b, ingot_or(b, one, equals(b, y, 0)), 1, result);
}

ingot_expr *ingot_real_pow(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    ingot_expr *result = ingot_simple_power(b, x, y);
    if (result) return result;
    extended log_a = extended_log(b, ingot_abs(b, x));
    result = power_in_reach(b, log_a, y);
    ingot_expr *is_usual = ingot_and(b, above(b, x, 0), below(b, x, INFINITY));
    is_usual = ingot_and(b, is_usual, is_in_reach(b, ingot_mul(b, y, log_a.high)));
    /* The select has the result computed once, before the vectors that need no special case are told apart.
     */
    ingot_expr *special = ingot_cases(b, is_usual, like(b, x, 0), special_power(b, x, y, log_a.high, result));
    return ingot_select(b, is_usual, result, special);
}
