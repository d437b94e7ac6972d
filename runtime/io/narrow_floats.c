/* The two 16-bit formats differ only in where the exponent ends and the fraction begins. */
#include "runtime/io/support.h"
#include <math.h>

enum { SIGN = 0x8000 };

static int fraction_bits(int32_t dtype) {
    return dtype == INGOT_FLOAT16 ? 10 : 7;
}

static int lowest_exponent(int32_t dtype) {
    return dtype == INGOT_FLOAT16 ? -14 : -126;
}

static int infinity_bits(int32_t dtype) {
    return SIGN - (1 << fraction_bits(dtype));
}

uint16_t ingot_narrow_float(int32_t dtype, double value) {
    int width = fraction_bits(dtype), lowest = lowest_exponent(dtype), bits = infinity_bits(dtype);
    if (isnan(value)) return (uint16_t)(bits | 1 << (width - 1));
    if (isfinite(value)) { /* The leading one, and a carry out of the fraction, add to the exponent. */
        int exponent = fabs(value) < ldexp(1, lowest) ? lowest : ilogb(value);
        int rounded = ((exponent - lowest) << width) + (int)nearbyint(ldexp(fabs(value), width - exponent));
        if (rounded < bits) bits = rounded;
    }
    return (uint16_t)(signbit(value) ? bits | SIGN : bits);
}

double ingot_widen_float(int32_t dtype, uint16_t bits) {
    int width = fraction_bits(dtype), magnitude = bits & ~SIGN;
    int steps = magnitude >> width ? (magnitude >> width) - 1 : 0;
    double value = ldexp(magnitude - (steps << width), lowest_exponent(dtype) + steps - width);
    if (magnitude >= infinity_bits(dtype)) value = magnitude == infinity_bits(dtype) ? INFINITY : NAN;
    return bits & SIGN ? -value : value;
}
