/* The entry points of scalar math: each picks the real or the complex formula, and widens 16-bit floats. */
#include "frontend/math/bodies.h"

ingot_expr *ingot_widen(ingot_builder *b, ingot_expr *x) {
    return ingot_cast(b, ingot_compute_type(x->type), x);
}

static ingot_expr *apply(ingot_builder *b, const ingot_function *function, int count,
                         ingot_expr *const *operands) {
    ingot_expr *wide[2] = {};
    for (int k = 0; k < count; k++)
        wide[k] = ingot_widen(b, operands[k]);
    ingot_type type = operands[0]->type;
    return ingot_cast(b, type, ingot_apply(b, function, ingot_compute_type(type), count, wide));
}

/* Defines NAME_function, whose body is ingot_real_NAME of the operands `x`. The cost is that in float32. */
#define FUNCTION(name, cost, ...)                                                                            \
    static ingot_expr *expand_##name(ingot_builder *b, ingot_expr *const *x) {                               \
        return ingot_real_##name(b, __VA_ARGS__);                                                            \
    }                                                                                                        \
    static const ingot_function name##_function = {#name, cost, expand_##name};

#define REAL(name, cost)                                                                                     \
    FUNCTION(name, cost, x[0])                                                                               \
    ingot_expr *ingot_##name(ingot_builder *b, ingot_expr *x) {                                              \
        return apply(b, &name##_function, INGOT_EXPRS(x));                                                   \
    }

#define REAL_PAIR(name, cost, first, second)                                                                 \
    FUNCTION(name, cost, x[0], x[1])                                                                         \
    ingot_expr *ingot_##name(ingot_builder *b, ingot_expr *(first), ingot_expr *(second)) {                  \
        return apply(b, &name##_function, INGOT_EXPRS(first, second));                                       \
    }

#define REAL_OR_COMPLEX(name, cost)                                                                          \
    FUNCTION(name, cost, x[0])                                                                               \
    ingot_expr *ingot_##name(ingot_builder *b, ingot_expr *x) {                                              \
        if (ingot_is_complex(x->type)) return ingot_complex_##name(b, x);                                    \
        return apply(b, &name##_function, INGOT_EXPRS(x));                                                   \
    }

REAL_OR_COMPLEX(exp, 13)
REAL_OR_COMPLEX(expm1, 19)
REAL_OR_COMPLEX(log, 30)
REAL_OR_COMPLEX(log1p, 38)
REAL_OR_COMPLEX(sigmoid, 18)
REAL_OR_COMPLEX(sin, 30)
REAL_OR_COMPLEX(cos, 30)
REAL_OR_COMPLEX(tan, 42)
REAL_OR_COMPLEX(sinh, 32)
REAL_OR_COMPLEX(cosh, 23)
REAL_OR_COMPLEX(tanh, 17)
REAL_OR_COMPLEX(asin, 33)
REAL_OR_COMPLEX(acos, 35)
REAL_OR_COMPLEX(atan, 24)
REAL_OR_COMPLEX(asinh, 60)
REAL_OR_COMPLEX(acosh, 54)
REAL_OR_COMPLEX(atanh, 50)
REAL(exp_nonpositive, 11)
REAL(softplus, 27)
REAL(erf, 18)
REAL(erfc, 37)
REAL(erfinv, 48)
REAL(erfcinv, 48)
REAL(gelu, 30)
REAL_PAIR(atan2, 34, y, x)
REAL_PAIR(hypot, 26, x, y)
REAL_PAIR(fmod, 24, x, y)
FUNCTION(pow, 100, x[0], x[1])

ingot_expr *ingot_pow(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    if (ingot_is_complex(x->type)) return ingot_complex_pow(b, x, y);
    ingot_expr *base = ingot_widen(b, x), *simple = ingot_simple_power(b, base, ingot_widen(b, y));
    return simple ? ingot_cast(b, x->type, simple) : apply(b, &pow_function, INGOT_EXPRS(x, y));
}

ingot_expr *ingot_sqrt(ingot_builder *b, ingot_expr *x) {
    return ingot_is_complex(x->type) ? ingot_complex_sqrt(b, x) : root(b, x);
}

ingot_expr *ingot_rsqrt(ingot_builder *b, ingot_expr *x) {
    return ingot_cast(b, x->type, over(b, 1, ingot_sqrt(b, ingot_widen(b, x))));
}

ingot_expr *ingot_call_in_double(ingot_builder *b, const ingot_routine *routine, int count,
                                 ingot_expr *const *operands) {
    ingot_expr **wide = INGOT_NEW(b->session, ingot_expr *, count);
    for (int k = 0; k < count; k++)
        wide[k] = ingot_cast(b, INGOT_FLOAT64, operands[k]);
    ingot_type type = operands[0]->type;
    ingot_expr *result = ingot_call_routine(b, routine, INGOT_FLOAT64, count, wide);
    return ingot_cast(b, type, ingot_cast(b, ingot_compute_type(type), result));
}

ingot_expr *ingot_lgamma(ingot_builder *b, ingot_expr *x) {
    static const ingot_routine routine = {"ingot_rt_lgamma", 60};
    return ingot_call_in_double(b, &routine, INGOT_EXPRS(x));
}

ingot_expr *ingot_integer_power(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    static const ingot_routine routine = {"ingot_rt_integer_power", 20};
    ingot_expr *base = ingot_cast(b, INGOT_UINT64, x), *exponent = ingot_cast(b, INGOT_UINT64, y);
    return ingot_cast(b, x->type, ingot_call_routine(b, &routine, INGOT_UINT64, INGOT_EXPRS(base, exponent)));
}

double ingot_largest_finite(ingot_type type) {
    return ingot_float_from_bits(type, ingot_float_bits(type, INFINITY) - 1);
}

ingot_type ingot_quotient_dtype(ingot_type dtype) {
    if (!ingot_is_integer(dtype)) return dtype;
    return ingot_type_bytes(dtype) <= 2 ? INGOT_FLOAT32 : INGOT_FLOAT64;
}

ingot_expr *ingot_copysign(ingot_builder *b, ingot_expr *magnitude, ingot_expr *sign) {
    ingot_expr *size = ingot_abs(b, ingot_widen(b, magnitude));
    return ingot_cast(b, sign->type, ingot_flip_sign(b, size, ingot_sign_bit(b, ingot_widen(b, sign))));
}

ingot_expr *ingot_is_nan(ingot_builder *b, ingot_expr *x) {
    return ingot_ne(b, x, x);
}

ingot_expr *ingot_is_inf(ingot_builder *b, ingot_expr *x) {
    return equals(b, ingot_abs(b, x), INFINITY);
}

ingot_expr *ingot_is_finite(ingot_builder *b, ingot_expr *x) {
    return below(b, ingot_abs(b, x), INFINITY);
}

ingot_expr *ingot_complex(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return ingot_pair(b, x->type == INGOT_FLOAT32 ? INGOT_COMPLEX64 : INGOT_COMPLEX128, x, y);
}

ingot_expr *ingot_conj(ingot_builder *b, ingot_expr *x) {
    if (!ingot_is_complex(x->type)) return x;
    ingot_expr *real = ingot_first(b, x);
    return ingot_pair(b, x->type, real, ingot_neg(b, ingot_second(b, x)));
}

ingot_expr *ingot_magnitude(ingot_builder *b, ingot_expr *x) {
    if (!ingot_is_complex(x->type)) return ingot_is_unsigned(x->type) ? x : ingot_abs(b, x);
    ingot_expr *real = ingot_first(b, x);
    return ingot_hypot(b, real, ingot_second(b, x));
}
