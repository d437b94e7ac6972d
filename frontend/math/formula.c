/* Polynomials, and the tricks on a float's bits that the math functions share. */
#include "frontend/math/formula.h"
#include <assert.h>

static bool is_double(const ingot_expr *x) {
    assert(x->type == INGOT_FLOAT32 || x->type == INGOT_FLOAT64);
    return x->type == INGOT_FLOAT64;
}

const ingot_float_format *ingot_float_format_of(const ingot_expr *x) {
    static const ingot_float_format formats[] = {
        {INGOT_UINT32, 23, 127, 0x1.62e4p-1, 1.4286068203094173e-6, 30},
        {INGOT_UINT64, 52, 1023, 0x1.62e42feep-1, 1.9082149292705877e-10, 60}};
    return &formats[is_double(x)];
}

static ingot_expr *horner(ingot_builder *b, const ingot_series *table, int first, ingot_expr *x,
                          double stretch, double gain) {
    const ingot_series *series = &table[is_double(x)];
    ingot_expr *sum = nullptr;
    for (int k = series->count - 1; k >= first; k--) {
        ingot_expr *term = like(b, x, gain * series->terms[k] * pow(stretch, k));
        sum = sum ? ingot_fma(b, sum, x, term) : term;
    }
    return sum;
}

ingot_expr *ingot_scaled_polynomial(ingot_builder *b, const ingot_series *table, ingot_expr *x,
                                    double stretch, double gain) {
    return horner(b, table, 0, x, stretch, gain);
}

ingot_expr *ingot_polynomial_tail(ingot_builder *b, const ingot_series *table, ingot_expr *x, double gain) {
    return horner(b, table, 1, x, 1, gain);
}

/* Past the end the ratio is held, and the product grows into the bound. */
ingot_expr *ingot_odd_step(ingot_builder *b, const ingot_series *dividend, const ingot_series *divisor,
                           ingot_expr *x, double end) {
    ingot_expr *z = at_most(b, square(b, x), end);
    return between(b, ingot_mul(b, x, ratio(b, dividend, divisor, z)), -1, 1);
}

ingot_expr *ingot_sign_bit(ingot_builder *b, ingot_expr *x) {
    ingot_expr *mask = bits_of(b, like(b, x, -0.0));
    return ingot_and(b, bits_of(b, x), mask);
}

ingot_expr *ingot_flip_sign(ingot_builder *b, ingot_expr *x, ingot_expr *sign_bit) {
    return from_bits(b, ingot_xor(b, bits_of(b, x), sign_bit));
}

ingot_expr *ingot_high_half(ingot_builder *b, ingot_expr *x) {
    const ingot_float_format *format = ingot_float_format_of(x);
    ingot_expr *mask = ingot_int(b, format->bits, -(INT64_C(1) << (format->fraction_bits / 2 + 1)));
    return from_bits(b, ingot_and(b, bits_of(b, x), mask));
}

/* Floats near 1.5 * 2^fraction_bits are one apart, so adding that rounds, with no conversion. */
ingot_rounded ingot_round_product(ingot_builder *b, ingot_expr *x, double k, int offset) {
    double magic = ldexp(1.5, ingot_float_format_of(x)->fraction_bits) + offset;
    ingot_expr *shifted = times_add(b, x, k, like(b, x, magic)), *value = plus(b, shifted, -magic);
    return (ingot_rounded){value, bits_of(b, shifted)};
}
