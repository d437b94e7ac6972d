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

const char *ingot_status_name(ingot_status status);
const char *ingot_dtype_name(int32_t dtype);
int32_t ingot_dtype_bytes(int32_t dtype);
/* How many elements lie at `data`, or -1 if the shape is negative or too large to address. */
int64_t ingot_element_count(const ingot_tensor *tensor);

/* ---- Models. A descriptor is constant data in which every field is an int64_t or a pointer. ---- */

#define INGOT_DIM_VARIABLE (-1) /* known at run time */
#define INGOT_DIM_RAGGED (-2)

typedef struct ingot_dim {
    int64_t size;     /* a fixed size, INGOT_DIM_VARIABLE or INGOT_DIM_RAGGED */
    const char *name; /* or NULL */
    int64_t min, max; /* bounds on an input's variable dim; 0 and INT64_MAX if the graph gives none */
    /* The first input dim of the same name, which this one must equal; -1 in the first, or with no name. */
    int64_t equal_input, equal_axis;
} ingot_dim;

/* An input or an output. */
typedef struct ingot_tensor_type {
    const char *name;
    int64_t dtype, rank, ragged_rank;
    const ingot_dim *dims;
} ingot_tensor_type;

/* A weight that stays in its file. */
typedef struct ingot_external_weight {
    const char *path; /* as the graph spells it: a .npy or .safetensors file */
    const char *key;  /* NULL for a .npy */
    int64_t position; /* in the table of weights */
    int64_t dtype, rank;
    const int64_t *shape;
} ingot_external_weight;

typedef struct ingot_model {
    int64_t abi_version;
    const char *name;
    int64_t input_count;
    const ingot_tensor_type *inputs;
    int64_t output_count;
    const ingot_tensor_type *outputs;
    int64_t external_count;
    const ingot_external_weight *externals;
    const struct ingot_code *code; /* the runtime's own */
} ingot_model;

/* ---- Contexts. One thread at a time may use a context; it can call any number of models. ---- */

typedef struct ingot_context ingot_context;

/* The host's memory. Blocks are aligned to 64 bytes, and `bytes` is a multiple of 64. Unless the context
 * has one thread, the functions may be called from several threads at once. */
typedef struct ingot_allocator {
    void *(*allocate)(void *user, size_t bytes); /* NULL if it cannot */
    void (*release)(void *user, void *block, size_t bytes);
    void *user;
} ingot_allocator;

/* The host's threads. `run` calls job(argument, i) once for each i in [0, count), in any order and on any
 * threads, and returns when all have returned. No job waits for another. */
typedef void ingot_job(void *argument, int32_t index);
typedef struct ingot_parallel_for {
    void (*run)(void *user, ingot_job *job, void *argument, int32_t count);
    void *user;
} ingot_parallel_for;

/* All zeros gives the defaults. */
typedef struct ingot_options {
    int32_t threads; /* with the caller's own; 0 for as many as the process may use */
    int64_t seed;    /* of the random ops */
    ingot_allocator allocator;
    ingot_parallel_for parallel_for;
} ingot_options;

/* `options` may be NULL. Threads start when a call first needs them. On failure `*out_context` is NULL. */
ingot_status ingot_context_create(const ingot_options *options, ingot_context **out_context);
/* A context that lives in the caller's buffer, allocates nothing else and has no threads. */
ingot_status ingot_context_create_in(void *buffer, size_t bytes, ingot_context **out_context);
/* A buffer size that suits every call of the model, or 0 if its dims have no bounds. */
int64_t ingot_buffer_bytes(const ingot_model *model);
/* Takes NULL too. */
void ingot_context_destroy(ingot_context *context);

int32_t ingot_thread_count(const ingot_context *context);
/* Restarts the random ops: the same seed and the same calls give the same values. */
void ingot_set_seed(ingot_context *context, int64_t seed);

/* A model with external weights needs one of these before its first call on a context; doing it again
 * replaces them. Relative paths start at `directory`, or at the working directory if that is NULL. */
ingot_status ingot_map_weights(ingot_context *context, const ingot_model *model, const char *directory);
/* `tensors` has one for each of the model's `externals`. Their elements stay the caller's, and must last. */
ingot_status ingot_bind_weights(ingot_context *context, const ingot_model *model,
                                const ingot_tensor *tensors);

/* Runs a model. Of each output, only `capacity_bytes` and, if that is not 0, `data` are read. Memory that
 * the context owns lasts until its next call, to which it may be passed as an input. An output's strings
 * may also point at the inputs' bytes. */
ingot_status ingot_call(ingot_context *context, const ingot_model *model, const ingot_tensor *inputs,
                        ingot_tensor *outputs);

/* Where in a graph file a call failed. */
typedef struct ingot_origin {
    const char *file;
    int64_t line, column;    /* from 1, columns in characters; 0 if unknown */
    const char *node;        /* or NULL */
    const char *source_line; /* that line's text, or NULL */
} ingot_origin;

/* Why the context's last operation failed, as "NODE: MESSAGE" if a node is at fault; "" after a success. */
const char *ingot_error_message(const ingot_context *context);
/* NULL unless one of the graph's checks failed. */
const ingot_origin *ingot_error_origin(const ingot_context *context);

#ifdef __cplusplus
}
#endif
#endif
