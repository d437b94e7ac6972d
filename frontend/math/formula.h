/* Shorthands for writing formulas on floats, and the layout of float32 and float64. */
#ifndef INGOT_FRONTEND_MATH_FORMULA_H
#define INGOT_FRONTEND_MATH_FORMULA_H

#include "ir/graph.h"
#include <math.h>

typedef struct ingot_float_format {
    ingot_type bits;     /* the unsigned type of its width */
    int fraction_bits;   /* below the exponent */
    int bias;            /* of the exponent */
    double ln2_high;     /* short enough that its product with any exponent is exact */
    double ln2_low;      /* the rest of ln 2 */
    int underflow_shift; /* 2^underflow_shift makes every subnormal normal, with bits to spare */
} ingot_float_format;

const ingot_float_format *ingot_float_format_of(const ingot_expr *x);

/* A polynomial, from its constant term up. Tables hold one for float32, then one for float64. */
typedef struct ingot_series {
    int count;
    double terms[21];
} ingot_series;

/* gain * p(stretch * x), with both factors folded into the coefficients. */
ingot_expr *ingot_scaled_polynomial(ingot_builder *b, const ingot_series *table, ingot_expr *x,
                                    double stretch, double gain);
/* gain * (p(x) - p(0)) / x */
ingot_expr *ingot_polynomial_tail(ingot_builder *b, const ingot_series *table, ingot_expr *x, double gain);

static inline ingot_expr *polynomial(ingot_builder *b, const ingot_series *table, ingot_expr *x) {
    return ingot_scaled_polynomial(b, table, x, 1, 1);
}

/* x p(x^2) */
static inline ingot_expr *odd_polynomial(ingot_builder *b, const ingot_series *table, ingot_expr *x) {
    return ingot_mul(b, x, polynomial(b, table, ingot_mul(b, x, x)));
}

static inline ingot_expr *ratio(ingot_builder *b, const ingot_series *dividend, const ingot_series *divisor,
                                ingot_expr *x) {
    ingot_expr *top = polynomial(b, dividend, x);
    return ingot_div(b, top, polynomial(b, divisor, x));
}

/* x p(x^2) / q(x^2), for an odd function that rises to 1 and is as near it as the fit's error by x^2 = `end`.
 */
ingot_expr *ingot_odd_step(ingot_builder *b, const ingot_series *dividend, const ingot_series *divisor,
                           ingot_expr *x, double end);

/* The constant k, in the type of x. */
static inline ingot_expr *like(ingot_builder *b, const ingot_expr *x, double k) {
    return ingot_real(b, x->type, k);
}

static inline ingot_expr *plus(ingot_builder *b, ingot_expr *x, double k) {
    return ingot_add(b, x, like(b, x, k));
}

static inline ingot_expr *minus_from(ingot_builder *b, double k, ingot_expr *x) {
    return ingot_sub(b, like(b, x, k), x);
}

static inline ingot_expr *times(ingot_builder *b, ingot_expr *x, double k) {
    return ingot_mul(b, x, like(b, x, k));
}

static inline ingot_expr *over(ingot_builder *b, double k, ingot_expr *x) {
    return ingot_div(b, like(b, x, k), x);
}

static inline ingot_expr *square(ingot_builder *b, ingot_expr *x) {
    return ingot_mul(b, x, x);
}

static inline ingot_expr *root(ingot_builder *b, ingot_expr *x) {
    return ingot_unary(b, INGOT_SQRT, x);
}

/* x * k + z. A formula that relies on its being fused first tests b->lacks_fma. */
static inline ingot_expr *times_add(ingot_builder *b, ingot_expr *x, double k, ingot_expr *z) {
    return ingot_fma(b, x, like(b, x, k), z);
}

static inline ingot_expr *equals(ingot_builder *b, ingot_expr *x, double k) {
    return ingot_eq(b, x, like(b, x, k));
}

static inline ingot_expr *below(ingot_builder *b, ingot_expr *x, double k) {
    return ingot_lt(b, x, like(b, x, k));
}

static inline ingot_expr *above(ingot_builder *b, ingot_expr *x, double k) {
    return ingot_lt(b, like(b, x, k), x);
}

/* k where `condition` holds, and otherwise x. */
static inline ingot_expr *replace_if(ingot_builder *b, ingot_expr *condition, double k, ingot_expr *x) {
    return ingot_select(b, condition, like(b, x, k), x);
}

/* These keep NaN as ingot_max and ingot_min do, but are one instruction, since the bound is never NaN. */
static inline ingot_expr *at_least(ingot_builder *b, ingot_expr *x, double k) {
    return replace_if(b, below(b, x, k), k, x);
}

static inline ingot_expr *at_most(ingot_builder *b, ingot_expr *x, double k) {
    return replace_if(b, above(b, x, k), k, x);
}

static inline ingot_expr *between(ingot_builder *b, ingot_expr *x, double low, double high) {
    return at_most(b, at_least(b, x, low), high);
}

/* A float32's or float64's bits, and back. */
static inline ingot_expr *bits_of(ingot_builder *b, ingot_expr *x) {
    return ingot_bitcast(b, ingot_float_format_of(x)->bits, x);
}

static inline ingot_expr *from_bits(ingot_builder *b, ingot_expr *bits) {
    return ingot_bitcast(b, bits->type == INGOT_UINT32 ? INGOT_FLOAT32 : INGOT_FLOAT64, bits);
}

static inline ingot_expr *shift_left(ingot_builder *b, ingot_expr *bits, int count) {
    return ingot_shl(b, bits, ingot_int(b, bits->type, count));
}

static inline ingot_expr *shift_right(ingot_builder *b, ingot_expr *bits, int count) {
    return ingot_shr(b, bits, ingot_int(b, bits->type, count));
}

/* The sign bit of x, in place; and x with its sign flipped where such a bit is set. */
ingot_expr *ingot_sign_bit(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_flip_sign(ingot_builder *b, ingot_expr *x, ingot_expr *sign_bit);

/* The leading half of the digits of x. The product of two such halves is exact. */
ingot_expr *ingot_high_half(ingot_builder *b, ingot_expr *x);

/* x * k, rounded to an integer below 2^22 in magnitude: as a float, and in the low bits of an integer, where
 * `offset` is added to it. */
typedef struct ingot_rounded {
    ingot_expr *value, *low_bits;
} ingot_rounded;
ingot_rounded ingot_round_product(ingot_builder *b, ingot_expr *x, double k, int offset);

#endif
