/* The elementary functions of complex numbers, with C's branch cuts. The inverse functions follow Kahan's
 * "Branch Cuts for Complex Elementary Functions". */
#include "frontend/math/bodies.h"

typedef struct parts {
    ingot_expr *x, *y;
} parts;

static parts parts_of(ingot_builder *b, ingot_expr *z) {
    ingot_expr *x = ingot_first(b, z);
    return (parts){x, ingot_second(b, z)};
}

/* size * factor, where a zero factor is exact and so outweighs an infinite size. */
static ingot_expr *scaled(ingot_builder *b, ingot_expr *size, ingot_expr *factor) {
    ingot_expr *product = ingot_mul(b, size, factor);
    return ingot_select(b, equals(b, factor, 0), factor, product);
}

/* f(iz) / i, which turns a hyperbolic function into a circular one and back. */
static ingot_expr *turned(ingot_builder *b, ingot_unary_formula *f, ingot_expr *z) {
    parts p = parts_of(b, z), q = parts_of(b, f(b, ingot_complex(b, ingot_neg(b, p.y), p.x)));
    return ingot_complex(b, q.y, ingot_neg(b, q.x));
}

/* Multiplies by exp(x / 2) twice, since a part may be finite where exp(x) is not. */
ingot_expr *ingot_complex_exp(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    ingot_expr *half = ingot_exp(b, times(b, p.x, 0.5));
    ingot_expr *x = scaled(b, half, scaled(b, half, ingot_cos(b, p.y)));
    ingot_expr *y = scaled(b, half, scaled(b, half, ingot_sin(b, p.y)));
    return replace_if(b, equals(b, p.x, -INFINITY), 0, ingot_complex(b, x, y));
}

/* The real part is expm1(x) cos y - 2 sin^2(y / 2), which keeps its digits near 0. */
ingot_expr *ingot_complex_expm1(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    ingot_expr *versine = times(b, square(b, ingot_sin(b, times(b, p.y, 0.5))), 2);
    ingot_expr *rise = ingot_expm1(b, p.x), *x = ingot_sub(b, ingot_mul(b, rise, ingot_cos(b, p.y)), versine);
    return ingot_complex(b, x, ingot_second(b, ingot_complex_exp(b, z)));
}

/* log(z), given x - 1. Near the unit circle, log |z| comes from |z|^2 - 1 = (x - 1)(x + 1) + y^2. */
static ingot_expr *logarithm(ingot_builder *b, parts p, ingot_expr *x_less_one) {
    ingot_expr *excess = ingot_mul(b, x_less_one, plus(b, p.x, 1));
    excess = ingot_add(b, excess, square(b, p.y));
    ingot_expr *near = times(b, ingot_log1p(b, excess), 0.5), *far = ingot_log(b, ingot_hypot(b, p.x, p.y));
    ingot_expr *size = ingot_select(b, below(b, ingot_abs(b, excess), 0.5), near, far);
    return ingot_complex(b, size, ingot_atan2(b, p.y, p.x));
}

ingot_expr *ingot_complex_log(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    return logarithm(b, p, plus(b, p.x, -1));
}

ingot_expr *ingot_complex_log1p(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    return logarithm(b, (parts){plus(b, p.x, 1), p.y}, p.x);
}

/* The larger part is sqrt((|x| + |z|) / 2), scaled so that the sum neither overflows nor is subnormal. */
ingot_expr *ingot_complex_sqrt(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    ingot_expr *a = ingot_abs(b, p.x), *rise = ingot_abs(b, p.y), *small = below(b, ingot_add(b, a, rise), 1);
    ingot_expr *scale = replace_if(b, small, 0x1p61, like(b, a, 0x1p-3));
    ingot_expr *u = ingot_mul(b, a, scale),
               *sum = ingot_add(b, u, ingot_hypot(b, u, ingot_mul(b, rise, scale)));
    ingot_expr *unscale = replace_if(b, small, 0x1p-31, like(b, a, 2));
    ingot_expr *larger = ingot_mul(b, root(b, sum), unscale);
    ingot_expr *smaller = ingot_div(b, rise, ingot_add(b, larger, larger));
    smaller = replace_if(b, equals(b, larger, 0), 0, smaller);
    smaller = replace_if(b, equals(b, rise, INFINITY), INFINITY, smaller);
    larger = replace_if(b, equals(b, rise, INFINITY), INFINITY, larger);

    ingot_expr *left = below(b, p.x, 0), *x = ingot_select(b, left, smaller, larger);
    return ingot_complex(b, x, ingot_copysign(b, ingot_select(b, left, larger, smaller), p.y));
}

/* exp(w log z) multiplies the error of the logarithm, so complex64 is widened. */
ingot_expr *ingot_complex_pow(ingot_builder *b, ingot_expr *z, ingot_expr *w) {
    ingot_expr *log_z = ingot_complex_log(b, ingot_cast(b, INGOT_COMPLEX128, z));
    ingot_expr *result = ingot_complex_exp(b, ingot_mul(b, ingot_cast(b, INGOT_COMPLEX128, w), log_z));
    result = ingot_cast(b, z->type, result);
    ingot_expr *vanishes = equals(b, z, 0);
    result = replace_if(b, ingot_and(b, vanishes, above(b, ingot_first(b, w), 0)), 0, result);
    result = ingot_select(b, equals(b, w, 2), square(b, z), result);
    return replace_if(b, equals(b, w, 0), 1, result);
}

/* Takes the exponential on the side where it cannot overflow. */
ingot_expr *ingot_complex_sigmoid(ingot_builder *b, ingot_expr *z) {
    ingot_expr *left = below(b, ingot_first(b, z), 0);
    ingot_expr *e = ingot_complex_exp(b, ingot_select(b, left, z, ingot_neg(b, z))), *sum = plus(b, e, 1);
    return ingot_div(b, ingot_select(b, left, e, like(b, z, 1)), sum);
}

ingot_expr *ingot_complex_sinh(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    ingot_expr *sinh_x = ingot_sinh(b, p.x), *cosh_x = ingot_cosh(b, p.x);
    ingot_expr *x = ingot_mul(b, sinh_x, ingot_cos(b, p.y));
    return ingot_complex(b, x, scaled(b, cosh_x, ingot_sin(b, p.y)));
}

ingot_expr *ingot_complex_cosh(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    ingot_expr *sinh_x = ingot_sinh(b, p.x), *cosh_x = ingot_cosh(b, p.x);
    ingot_expr *x = ingot_mul(b, cosh_x, ingot_cos(b, p.y));
    return ingot_complex(b, x, scaled(b, sinh_x, ingot_sin(b, p.y)));
}

/* (t sec^2 y + i sech^2 x tan y) / (1 + t^2 tan^2 y) for t = tanh x, in which nothing overflows. */
ingot_expr *ingot_complex_tanh(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    ingot_expr *t = ingot_tanh(b, p.x), *slope = ingot_tan(b, p.y), *sech = over(b, 1, ingot_cosh(b, p.x));
    ingot_expr *divisor = plus(b, square(b, ingot_mul(b, t, slope)), 1);
    ingot_expr *x = ingot_div(b, ingot_mul(b, t, plus(b, square(b, slope), 1)), divisor);
    return ingot_complex(b, x, ingot_div(b, ingot_mul(b, square(b, sech), slope), divisor));
}

ingot_expr *ingot_complex_sin(ingot_builder *b, ingot_expr *z) {
    return turned(b, ingot_complex_sinh, z);
}

ingot_expr *ingot_complex_cos(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    return ingot_complex_cosh(b, ingot_complex(b, ingot_neg(b, p.y), p.x));
}

ingot_expr *ingot_complex_tan(ingot_builder *b, ingot_expr *z) {
    return turned(b, ingot_complex_tanh, z);
}

/* sqrt(1 - z) and sqrt(1 + z), with the signs of zeros kept, and the imaginary part of asin(z). */
typedef struct arc {
    parts less, more;
    ingot_expr *height;
} arc;

static arc arc_of(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    ingot_expr *gap = minus_from(b, 1, p.x);
    parts less = parts_of(b, ingot_complex_sqrt(b, ingot_complex(b, gap, ingot_neg(b, p.y))));
    parts more = parts_of(b, ingot_complex_sqrt(b, ingot_complex(b, plus(b, p.x, 1), p.y)));
    ingot_expr *cross = ingot_mul(b, less.x, more.y);
    return (arc){less, more, ingot_asinh(b, ingot_sub(b, cross, ingot_mul(b, less.y, more.x)))};
}

ingot_expr *ingot_complex_asin(ingot_builder *b, ingot_expr *z) {
    arc a = arc_of(b, z);
    ingot_expr *run = ingot_mul(b, a.less.x, a.more.x);
    run = ingot_sub(b, run, ingot_mul(b, a.less.y, a.more.y));
    return ingot_complex(b, ingot_atan2(b, ingot_first(b, z), run), a.height);
}

ingot_expr *ingot_complex_acos(ingot_builder *b, ingot_expr *z) {
    arc a = arc_of(b, z);
    ingot_expr *x = times(b, ingot_atan2(b, a.less.x, a.more.x), 2);
    return ingot_complex(b, x, ingot_neg(b, a.height));
}

/* i acos(z) or its negation, whichever has no negative real part. */
ingot_expr *ingot_complex_acosh(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, ingot_complex_acos(b, z));
    ingot_expr *x = ingot_abs(b, p.y);
    return ingot_complex(b, x, ingot_copysign(b, p.x, ingot_second(b, z)));
}

ingot_expr *ingot_complex_asinh(ingot_builder *b, ingot_expr *z) {
    return turned(b, ingot_complex_asin, z);
}

/* For a = |x|, the real part is log(|1 + z| / |1 - z|) / 2 = log1p(4a / |1 - z|^2) / 4. */
ingot_expr *ingot_complex_atanh(ingot_builder *b, ingot_expr *z) {
    parts p = parts_of(b, z);
    ingot_expr *a = ingot_abs(b, p.x), *gap = minus_from(b, 1, a), *distance = ingot_hypot(b, gap, p.y);
    ingot_expr *growth = times(b, ingot_div(b, ingot_div(b, a, distance), distance), 4);
    ingot_expr *x = times(b, ingot_log1p(b, growth), 0.25);
    ingot_expr *by_pole = times(b, minus_from(b, M_LN2, ingot_log(b, distance)), 0.5);
    x = ingot_copysign(b, ingot_select(b, below(b, distance, 0x1p-60), by_pole, x), p.x);
    ingot_expr *turn = ingot_atan2(b, p.y, gap);
    turn = ingot_add(b, turn, ingot_atan2(b, p.y, plus(b, a, 1)));
    return ingot_complex(b, x, times(b, turn, 0.5));
}

ingot_expr *ingot_complex_atan(ingot_builder *b, ingot_expr *z) {
    return turned(b, ingot_complex_atanh, z);
}
