/* The circular functions and their inverses, with hypot and fmod. */
#include "frontend/math/bodies.h"
#include "frontend/math/series.h"

/* Below this, the number of quarter turns times each of the first three parts of pi / 2 is exact. */
constexpr double REDUCIBLE = 0x1p20;
static const double quarter_turn[] = {0x1.921fb544p0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                      0x1.b839a252049c1p-104};

/* An angle as r plus some quarter turns, with |r| <= pi / 4. */
typedef struct angle {
    ingot_expr *sin_r, *cos_r;
    ingot_expr *turns; /* in its low two bits */
} angle;

/* With fused steps, three float32 parts of pi / 2 serve below this. */
#define REDUCIBLE_IN_FLOAT32 1e5
static const double narrow_quarter_turn[] = {0x1.921fb4p0, 0x1.4442dp-24, 0x1.84698ap-48};

static bool reduces_in_float32(const ingot_builder *b, const ingot_expr *x) {
    return x->type == INGOT_FLOAT32 && !b->lacks_fma;
}

/* Keeps so many digits that the result has its relative accuracy beside a zero. */
static angle reduce_angle(ingot_builder *b, ingot_expr *x) {
    bool is_narrow = reduces_in_float32(b, x);
    ingot_expr *r = is_narrow ? x : ingot_cast(b, INGOT_FLOAT64, x);
    ingot_rounded n = ingot_round_product(b, r, M_2_PI, 0);
    size_t count = is_narrow ? INGOT_COUNT_OF(narrow_quarter_turn) : INGOT_COUNT_OF(quarter_turn);
    for (size_t k = 0; k < count; k++)
        r = times_add(b, n.value, -(is_narrow ? narrow_quarter_turn : quarter_turn)[k], r);
    r = ingot_cast(b, x->type, r);
    ingot_expr *sin_r = odd_polynomial(b, sin_series, r), *cos_r = polynomial(b, cos_series, square(b, r));
    return (angle){sin_r, cos_r, ingot_cast(b, ingot_float_format_of(x)->bits, n.low_bits)};
}

static ingot_expr *sine_of(ingot_builder *b, angle x, int extra_turns) {
    ingot_expr *turns = ingot_plus(b, x.turns, extra_turns), *one = ingot_int(b, turns->type, 1);
    ingot_expr *value = ingot_select(b, ingot_eq(b, ingot_and(b, turns, one), one), x.cos_r, x.sin_r);
    ingot_expr *half_turn = shift_left(b, shift_right(b, turns, 1), 8 * ingot_type_bytes(turns->type) - 1);
    return ingot_flip_sign(b, value, half_turn);
}

/* Huge angles are rare, and need hundreds of digits of pi: they go to libm. */
static ingot_expr *unless_huge(ingot_builder *b, ingot_expr *x, const ingot_routine *libm,
                               ingot_expr *usual) {
    ingot_expr *huge = above(b, ingot_abs(b, x), reduces_in_float32(b, x) ? REDUCIBLE_IN_FLOAT32 : REDUCIBLE);
    return ingot_cases(b, huge, ingot_call_in_double(b, libm, INGOT_EXPRS(x)), usual);
}

ingot_expr *ingot_real_sin(ingot_builder *b, ingot_expr *x) {
    static const ingot_routine libm = {"sin", 100};
    return unless_huge(b, x, &libm, sine_of(b, reduce_angle(b, x), 0));
}

ingot_expr *ingot_real_cos(ingot_builder *b, ingot_expr *x) {
    static const ingot_routine libm = {"cos", 100};
    return unless_huge(b, x, &libm, sine_of(b, reduce_angle(b, x), 1));
}

ingot_expr *ingot_real_tan(ingot_builder *b, ingot_expr *x) {
    static const ingot_routine libm = {"tan", 100};
    angle reduced = reduce_angle(b, x);
    ingot_expr *sine = sine_of(b, reduced, 0);
    return unless_huge(b, x, &libm, ingot_div(b, sine, sine_of(b, reduced, 1)));
}

/* The angle of (run, rise) in the first quadrant, where they are not both 0 or both infinite. */
static ingot_expr *acute_angle(ingot_builder *b, ingot_expr *rise, ingot_expr *run) {
    ingot_expr *steep = ingot_lt(b, run, rise), *shorter = ingot_select(b, steep, run, rise);
    ingot_expr *slope = ingot_div(b, shorter, ingot_select(b, steep, rise, run));
    ingot_expr *shallow = odd_polynomial(b, atan_series, slope);
    return ingot_select(b, steep, minus_from(b, M_PI_2, shallow), shallow);
}

static ingot_expr *mirror_if_negative(ingot_builder *b, ingot_expr *acute, ingot_expr *run) {
    ingot_expr *negative = below(b, ingot_copysign(b, like(b, run, 1), run), 0);
    return ingot_select(b, negative, minus_from(b, M_PI, acute), acute);
}

ingot_expr *ingot_real_atan(ingot_builder *b, ingot_expr *x) {
    ingot_expr *rise = ingot_abs(b, x);
    return ingot_copysign(b, acute_angle(b, rise, like(b, x, 1)), x);
}

ingot_expr *ingot_real_atan2(ingot_builder *b, ingot_expr *y, ingot_expr *x) {
    ingot_expr *rise = ingot_abs(b, y), *run = ingot_abs(b, x), *acute = acute_angle(b, rise, run);
    ingot_expr *diagonal = replace_if(b, equals(b, rise, 0), 0, like(b, x, M_PI_4));
    acute = ingot_select(b, ingot_eq(b, rise, run), diagonal, acute);
    return ingot_copysign(b, mirror_if_negative(b, acute, x), y);
}

/* sqrt(1 - a^2), without cancellation near 1. */
static ingot_expr *other_leg(ingot_builder *b, ingot_expr *a) {
    ingot_expr *gap = minus_from(b, 1, a);
    return root(b, ingot_mul(b, gap, plus(b, a, 1)));
}

ingot_expr *ingot_real_asin(ingot_builder *b, ingot_expr *x) {
    ingot_expr *a = ingot_abs(b, x);
    return ingot_copysign(b, acute_angle(b, a, other_leg(b, a)), x);
}

ingot_expr *ingot_real_acos(ingot_builder *b, ingot_expr *x) {
    ingot_expr *a = ingot_abs(b, x);
    return mirror_if_negative(b, acute_angle(b, other_leg(b, a), a), x);
}

/* Scales by a power of two where the squares would overflow or lose digits. */
ingot_expr *ingot_real_hypot(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    int bias = ingot_float_format_of(x)->bias, limit = 2 * bias / 5, shift = 7 * bias / 10;
    x = ingot_abs(b, x);
    y = ingot_abs(b, y);
    ingot_expr *size = ingot_add(b, x, y), *scale = like(b, x, 1);
    scale = replace_if(b, above(b, size, ldexp(1, limit)), ldexp(1, -shift), scale);
    scale = replace_if(b, below(b, size, ldexp(1, -limit)), ldexp(1, shift), scale);
    ingot_expr *u = ingot_mul(b, x, scale), *v = ingot_mul(b, y, scale);
    ingot_expr *result = ingot_div(b, root(b, ingot_fma(b, u, u, square(b, v))), scale);
    result = replace_if(b, equals(b, x, INFINITY), INFINITY, result);
    return replace_if(b, equals(b, y, INFINITY), INFINITY, result);
}

/* In float64, a float32 times a quotient of up to 28 bits is exact, and so is the remainder. */
ingot_expr *ingot_real_fmod(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    static const ingot_routine libm = {"fmod", 30};
    ingot_expr *general = ingot_call_in_double(b, &libm, INGOT_EXPRS(x, y));
    if (x->type == INGOT_FLOAT64) return general;
    ingot_expr *wide_x = ingot_cast(b, INGOT_FLOAT64, x), *wide_y = ingot_cast(b, INGOT_FLOAT64, y);
    ingot_expr *quotient = ingot_unary(b, INGOT_TRUNC, ingot_div(b, wide_x, wide_y));
    ingot_expr *rest = ingot_cast(b, x->type, ingot_fma(b, ingot_neg(b, quotient), wide_y, wide_x));
    ingot_expr *hard = above(b, ingot_abs(b, quotient), 0x1p28);
    hard = ingot_or(b, hard, ingot_is_inf(b, y));
    return ingot_cases(b, hard, general, ingot_copysign(b, rest, x));
}
