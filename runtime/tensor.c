/* Names and sizes of statuses, dtypes and tensors. */
#include "runtime/tensor.h"
#include "runtime/abi.h"
#include <stdio.h>
#include <string.h>

static const struct {
    char name[12];
    int16_t bytes, alignment;
} dtypes[INGOT_DTYPE_COUNT] = {
#define DTYPE(name, part, parts) {name, (parts) * sizeof(part), _Alignof(part)}
    [INGOT_BOOL] = DTYPE("bool", uint8_t, 1),
    [INGOT_INT8] = DTYPE("int8", int8_t, 1),
    [INGOT_INT16] = DTYPE("int16", int16_t, 1),
    [INGOT_INT32] = DTYPE("int32", int32_t, 1),
    [INGOT_INT64] = DTYPE("int64", int64_t, 1),
    [INGOT_UINT8] = DTYPE("uint8", uint8_t, 1),
    [INGOT_UINT16] = DTYPE("uint16", uint16_t, 1),
    [INGOT_UINT32] = DTYPE("uint32", uint32_t, 1),
    [INGOT_UINT64] = DTYPE("uint64", uint64_t, 1),
    [INGOT_FLOAT16] = DTYPE("float16", uint16_t, 1),
    [INGOT_BFLOAT16] = DTYPE("bfloat16", uint16_t, 1),
    [INGOT_FLOAT32] = DTYPE("float32", float, 1),
    [INGOT_FLOAT64] = DTYPE("float64", double, 1),
    [INGOT_COMPLEX64] = DTYPE("complex64", float, 2),
    [INGOT_COMPLEX128] = DTYPE("complex128", double, 2),
    [INGOT_STRING] = DTYPE("string", ingot_string, 1),
#undef DTYPE
};

static bool is_dtype(int32_t dtype) {
    return dtype >= 0 && dtype < INGOT_DTYPE_COUNT;
}

const char *ingot_dtype_name(int32_t dtype) {
    return is_dtype(dtype) ? dtypes[dtype].name : "unknown";
}

int32_t ingot_dtype_bytes(int32_t dtype) {
    return is_dtype(dtype) ? dtypes[dtype].bytes : 0;
}

int32_t ingot_dtype_alignment(int32_t dtype) {
    return dtypes[dtype].alignment;
}

const char *ingot_status_name(ingot_status status) {
    switch (status) {
    case INGOT_OK: return "ok";
    case INGOT_BAD_ARGUMENT: return "bad argument";
    case INGOT_BAD_DATA: return "bad data";
    case INGOT_OUT_OF_MEMORY: return "out of memory";
    case INGOT_UNSUPPORTED_CPU: return "unsupported CPU";
    case INGOT_BAD_MODEL: return "bad model";
    }
    return "unknown";
}

int64_t ingot_element_count(const ingot_tensor *tensor) {
    /* Zeros are left out of the product, so that the strides of an empty tensor are in range too. */
    int64_t product = 1;
    bool is_empty = false;
    for (int axis = 0; axis < tensor->rank; axis++) {
        int64_t size = tensor->shape[axis];
        if (size < 0) return -1;
        if (axis <= tensor->ragged_rank) product = 1, is_empty = false;
        is_empty |= size == 0;
        if (size && (__builtin_mul_overflow(product, size, &product) || product > INGOT_MAX_SIZE)) return -1;
    }
    return is_empty ? 0 : product;
}

size_t ingot_part_bytes(const ingot_tensor *tensor, int part) {
    if (part) return (size_t)(tensor->shape[part - 1] + 1) * sizeof(int64_t);
    return (size_t)ingot_element_count(tensor) * (size_t)dtypes[tensor->dtype].bytes;
}

const void *ingot_part_data(const ingot_tensor *tensor, int part) {
    return part ? (const void *)tensor->row_splits[part - 1] : tensor->data;
}

ingot_type_text ingot_describe_type(const ingot_tensor_type *type) {
    ingot_type_text result;
    char *end = result.text + snprintf(result.text, 16, "%s[", ingot_dtype_name((int32_t)type->dtype));
    for (int axis = 0; axis < type->rank; axis++) {
        const ingot_dim *dim = &type->dims[axis];
        const char *word = dim->size == INGOT_DIM_RAGGED ? "ragged" : dim->name ? dim->name : "?";
        const char *comma = axis ? ", " : "";
        bool is_word = dim->size == INGOT_DIM_RAGGED || dim->size == INGOT_DIM_VARIABLE;
        end += is_word ? snprintf(end, 25, "%s%.22s", comma, word)
                       : snprintf(end, 25, "%s%lld", comma, (long long)dim->size);
    }
    memcpy(end, "]", 2);
    return result;
}

ingot_type_text ingot_describe_tensor(const ingot_tensor *tensor) {
    ingot_dim dims[INGOT_MAX_RANK];
    for (int axis = 0; axis < tensor->rank; axis++)
        dims[axis] = (ingot_dim){ingot_is_ragged_axis(tensor, axis) ? INGOT_DIM_RAGGED : tensor->shape[axis]};
    return ingot_describe_type(
        &(ingot_tensor_type){.dtype = tensor->dtype, .rank = tensor->rank, .dims = dims});
}
