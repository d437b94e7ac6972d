/* The Ingot runtime: what a program needs to call compiled models. */
#ifndef INGOT_H
#define INGOT_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define INGOT_ABI_VERSION 1
#define INGOT_MAX_RANK 8

typedef enum ingot_status {
    INGOT_OK,
    INGOT_BAD_ARGUMENT,    /* a tensor's dtype, shape, row splits or buffer does not suit the model */
    INGOT_BAD_DATA,        /* an index out of range, a zero divisor, a failed check */
    INGOT_OUT_OF_MEMORY,   /* the allocator refused, or a size is too large to address */
    INGOT_UNSUPPORTED_CPU, /* the model needs instructions that this CPU lacks */
    INGOT_BAD_MODEL        /* another ABI version, or an external weight that does not match */
} ingot_status;

typedef enum ingot_dtype {
    INGOT_BOOL, /* one byte; any value but 0 is true */
    INGOT_INT8,
    INGOT_INT16,
    INGOT_INT32,
    INGOT_INT64,
    INGOT_UINT8,
    INGOT_UINT16,
    INGOT_UINT32,
    INGOT_UINT64,
    INGOT_FLOAT16,
    INGOT_BFLOAT16,
    INGOT_FLOAT32,
    INGOT_FLOAT64,
    INGOT_COMPLEX64,
    INGOT_COMPLEX128,
    INGOT_STRING, /* an ingot_string */
    INGOT_DTYPE_COUNT
} ingot_dtype;

/* Bytes in any encoding, with no terminator. */
typedef struct ingot_string {
    const char *bytes;
    int64_t length;
} ingot_string;

/* A row-major tensor. Dims 1 to `ragged_rank` are ragged: `row_splits[k - 1]` cuts dim k into rows, and
 * `shape[k]` is the number of items in all those rows together. */
typedef struct ingot_tensor {
    void *data;
    int32_t dtype; /* an ingot_dtype */
    int32_t rank;
    int32_t ragged_rank;
    int64_t shape[INGOT_MAX_RANK];
    const int64_t *row_splits[INGOT_MAX_RANK - 1];
    int64_t capacity_bytes; /* outputs: the room at `data`, or 0 for memory that the context owns */
} ingot_tensor;

typedef struct ingot_context ingot_context;
typedef struct ingot_model ingot_model;

ingot_status ingot_call(ingot_context *context, const ingot_model *model, const ingot_tensor *inputs,
                        ingot_tensor *outputs);

#ifdef __cplusplus
}
#endif
#endif
