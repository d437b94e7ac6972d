/* Facts about scalar types, and the encoding of floats. */
#include "ir/type.h"
#include <math.h>

enum kind { OTHER, SIGNED, UNSIGNED };

static const struct {
    const char *name;
    int bytes;
    enum kind kind;
    int fraction_bits;
} types[] = {
    [INGOT_BOOL] = {"bool", 1, OTHER, 0},
    [INGOT_INT8] = {"int8", 1, SIGNED, 0},
    [INGOT_INT16] = {"int16", 2, SIGNED, 0},
    [INGOT_INT32] = {"int32", 4, SIGNED, 0},
    [INGOT_INT64] = {"int64", 8, SIGNED, 0},
    [INGOT_UINT8] = {"uint8", 1, UNSIGNED, 0},
    [INGOT_UINT16] = {"uint16", 2, UNSIGNED, 0},
    [INGOT_UINT32] = {"uint32", 4, UNSIGNED, 0},
    [INGOT_UINT64] = {"uint64", 8, UNSIGNED, 0},
    [INGOT_FLOAT16] = {"float16", 2, OTHER, 10},
    [INGOT_BFLOAT16] = {"bfloat16", 2, OTHER, 7},
    [INGOT_FLOAT32] = {"float32", 4, OTHER, 23},
    [INGOT_FLOAT64] = {"float64", 8, OTHER, 52},
    [INGOT_COMPLEX64] = {"complex64", 8, OTHER, 0},
    [INGOT_COMPLEX128] = {"complex128", 16, OTHER, 0},
    [INGOT_STRING] = {"string", 16, OTHER, 0},
    [INGOT_INDEX] = {"index", 8, SIGNED, 0},
    [INGOT_POINTER] = {"pointer", 8, OTHER, 0},
};

const char *ingot_type_name(ingot_type type) {
    return types[type].name;
}

int ingot_type_bytes(ingot_type type) {
    return types[type].bytes;
}

bool ingot_is_integer(ingot_type type) {
    return types[type].kind == SIGNED || types[type].kind == UNSIGNED;
}

bool ingot_is_unsigned(ingot_type type) {
    return types[type].kind == UNSIGNED;
}

ingot_type ingot_compute_type(ingot_type type) {
    return ingot_is_half(type) ? INGOT_FLOAT32 : type;
}

ingot_type ingot_integer_type(int bytes, bool is_unsigned) {
    return (is_unsigned ? INGOT_UINT8 : INGOT_INT8) + __builtin_ctz((unsigned)bytes);
}

int64_t ingot_type_max(ingot_type type) {
    if (type == INGOT_BOOL) return 1;
    if (!ingot_is_integer(type) || types[type].bytes == 8) return INT64_MAX;
    return (INT64_C(1) << (8 * types[type].bytes - !ingot_is_unsigned(type))) - 1;
}

int64_t ingot_type_min(ingot_type type) {
    bool starts_at_zero = type == INGOT_BOOL || (ingot_is_unsigned(type) && type != INGOT_UINT64);
    return starts_at_zero ? 0 : -ingot_type_max(type) - 1;
}

static int exponent_bias(ingot_type type) {
    return (1 << (8 * types[type].bytes - types[type].fraction_bits - 2)) - 1;
}

/* The exponent of a finite value's last place. */
static int last_place(ingot_type type, double value) {
    int exponent = value == 0 ? INT32_MIN : ilogb(value), lowest = 1 - exponent_bias(type);
    return (exponent > lowest ? exponent : lowest) - types[type].fraction_bits;
}

double ingot_round_to(ingot_type type, double value) {
    if (type == INGOT_FLOAT64 || !isfinite(value)) return value;
    if (ingot_is_half(type)) value = ingot_round_to(INGOT_FLOAT32, value); /* as TensorFlow does */
    if (!isfinite(value)) return value;
    int place = last_place(type, value);
    value = ldexp(nearbyint(ldexp(value, -place)), place);
    return fabs(value) < ldexp(2, exponent_bias(type)) ? value : copysign(INFINITY, value);
}

uint64_t ingot_float_bits(ingot_type type, double value) {
    int fraction_bits = types[type].fraction_bits, bias = exponent_bias(type);
    uint64_t sign = (uint64_t)(signbit(value) != 0) << (8 * types[type].bytes - 1);
    uint64_t infinity = (uint64_t)(2 * bias + 1) << fraction_bits;
    if (!isfinite(value)) return sign | infinity | (uint64_t)(isnan(value) != 0) << (fraction_bits - 1);
    /* A normal value's leading bit carries into the exponent, which is therefore one short. */
    int place = last_place(type, value);
    uint64_t exponent = (uint64_t)(place + fraction_bits + bias - 1);
    return sign | ((exponent << fraction_bits) + (uint64_t)ldexp(fabs(value), -place));
}

double ingot_float_from_bits(ingot_type type, uint64_t bits) {
    int fraction_bits = types[type].fraction_bits, bias = exponent_bias(type);
    uint64_t leading = UINT64_C(1) << fraction_bits, fraction = bits & (leading - 1);
    int exponent = (int)(bits >> fraction_bits) & (2 * bias + 1);
    double size = exponent == 2 * bias + 1 ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp((double)fraction, 1 - bias - fraction_bits)
                                  : ldexp((double)(leading | fraction), exponent - bias - fraction_bits);
    return copysign(size, bits >> (8 * types[type].bytes - 1) & 1 ? -1 : 1);
}
