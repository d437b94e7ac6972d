/* Scalar types: the runtime's dtypes and two that only the compiler has. */
#ifndef INGOT_IR_TYPE_H
#define INGOT_IR_TYPE_H

#include "runtime/ingot.h"

typedef int ingot_type; /* an ingot_dtype, or one of: */
enum {
    /* Sizes and positions: 64-bit integers that are assumed never to overflow, and so obey algebra. A value
     * read from data may be cast to it and compared, but is checked or clamped before any arithmetic.
     * Tensors hold them as INGOT_INT64. */
    INGOT_INDEX = INGOT_DTYPE_COUNT,
    INGOT_POINTER /* a buffer, in the loop IR */
};

const char *ingot_type_name(ingot_type type);
int ingot_type_bytes(ingot_type type);
bool ingot_is_integer(ingot_type type); /* INGOT_INDEX too, but not INGOT_BOOL */
bool ingot_is_unsigned(ingot_type type);

static inline bool ingot_is_half(ingot_type type) {
    return type == INGOT_FLOAT16 || type == INGOT_BFLOAT16;
}

static inline bool ingot_is_float(ingot_type type) {
    return ingot_is_half(type) || type == INGOT_FLOAT32 || type == INGOT_FLOAT64;
}

static inline bool ingot_is_complex(ingot_type type) {
    return type == INGOT_COMPLEX64 || type == INGOT_COMPLEX128;
}

static inline bool ingot_is_pair(ingot_type type) {
    return ingot_is_complex(type) || type == INGOT_STRING;
}

/* A complex type's real type, INGOT_INDEX for a string; any other type is its own part. */
static inline ingot_type ingot_part_type(ingot_type type) {
    if (ingot_is_complex(type)) return type == INGOT_COMPLEX64 ? INGOT_FLOAT32 : INGOT_FLOAT64;
    return type == INGOT_STRING ? INGOT_INDEX : type;
}

/* float32 for the 16-bit floats; any other type computes in itself. */
ingot_type ingot_compute_type(ingot_type type);
ingot_type ingot_integer_type(int bytes, bool is_unsigned);
/* The range of an integer type or bool; all of int64 stands for uint64. */
int64_t ingot_type_min(ingot_type type);
int64_t ingot_type_max(ingot_type type);

/* A real float's nearest value to `value`, that value's bits, and the value of some bits. */
double ingot_round_to(ingot_type type, double value);
uint64_t ingot_float_bits(ingot_type type, double value);
double ingot_float_from_bits(ingot_type type, uint64_t bits);

#endif
