/* Checks a call's tensors against the model's descriptor, so that generated code can trust them. */
#include "runtime/context.h"
#include <stdarg.h>
#include <stdio.h>

/* The input being checked. */
typedef struct argument {
    ingot_context *context;
    const ingot_tensor_type *type;
    const ingot_tensor *tensor;
} argument;

INGOT_COLD __attribute__((format(printf, 2, 3))) static bool refuse(const argument *input, const char *format,
                                                                    ...) {
    char reason[480];
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    return ingot_record(input->context->workers, INGOT_BAD_ARGUMENT, "input '%s': %s", input->type->name,
                        reason);
}

INGOT_COLD static bool refuse_type(const argument *input) {
    const ingot_tensor *tensor = input->tensor;
    if (tensor->rank < 0 || tensor->rank > INGOT_MAX_RANK)
        return refuse(input, "expected %s, got rank %d", ingot_describe_type(input->type).text, tensor->rank);
    return refuse(input, "expected %s, got %s", ingot_describe_type(input->type).text,
                  ingot_describe_tensor(tensor).text);
}

static bool check_dim(const argument *input, int axis, const ingot_tensor *inputs) {
    const ingot_dim *dim = &input->type->dims[axis];
    long long size = input->tensor->shape[axis];
    if (dim->size >= 0) return size == dim->size || refuse_type(input);
    if (dim->equal_input >= 0 && size != inputs[dim->equal_input].shape[dim->equal_axis])
        return refuse(input, "dim '%s' is %lld here, but %lld in input '%s'", dim->name, size,
                      (long long)inputs[dim->equal_input].shape[dim->equal_axis],
                      input->context->model->inputs[dim->equal_input].name);
    if (size < dim->min || size > dim->max)
        return refuse(input, "dim '%s' is %lld, outside its bounds %lld..%lld", dim->name ? dim->name : "?",
                      size, (long long)dim->min, (long long)dim->max);
    return true;
}

static bool check_row_splits(const argument *input, int axis) {
    const int64_t *splits = input->tensor->row_splits[axis - 1];
    long long rows = input->tensor->shape[axis - 1], items = input->tensor->shape[axis];
    if (!splits || (uintptr_t)splits % _Alignof(int64_t))
        return refuse(input, "the row splits of dim %d are %s", axis, splits ? "not aligned" : "NULL");
    if (splits[0] != 0)
        return refuse(input, "the row splits of dim %d start at %lld, not at 0", axis, (long long)splits[0]);
#pragma GCC unroll 4
    for (long long row = 0; row < rows; row++)
        if (splits[row + 1] < splits[row])
            return refuse(input, "the row splits of dim %d decrease from %lld to %lld at row %lld", axis,
                          (long long)splits[row], (long long)splits[row + 1], row);
    if (splits[rows] != items)
        return refuse(input, "the row splits of dim %d end at %lld, but there are %lld items", axis,
                      (long long)splits[rows], items);
    return true;
}

static bool check_strings(const argument *input, int64_t count) {
    const ingot_string *strings = input->tensor->data;
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; i++)
        if ((uint64_t)strings[i].length > INGOT_MAX_SIZE || (!strings[i].bytes && strings[i].length))
            return refuse(input, "string %lld has length %lld%s", (long long)i, (long long)strings[i].length,
                          strings[i].bytes ? "" : " and no bytes");
    return true;
}

static bool is_aligned(const void *data, int32_t dtype) {
    return !((uintptr_t)data & (uintptr_t)(ingot_dtype_alignment(dtype) - 1));
}

static bool check_input(const argument *input, const ingot_tensor *inputs) {
    const ingot_tensor *tensor = input->tensor;
    const ingot_tensor_type *type = input->type;
    if (tensor->dtype != type->dtype || tensor->rank != type->rank ||
        tensor->ragged_rank != type->ragged_rank)
        return refuse_type(input);
    int64_t count = ingot_element_count(tensor);
    if (count < 0) return refuse(input, "a dim is negative, or the tensor is too large");
    for (int axis = 0; axis < tensor->rank; axis++)
        if (!(ingot_is_ragged_axis(tensor, axis) ? check_row_splits(input, axis)
                                                 : check_dim(input, axis, inputs)))
            return false;
    if (count && !tensor->data) return refuse(input, "its data is NULL");
    if (count && !is_aligned(tensor->data, tensor->dtype))
        return refuse(input, "its data is not aligned for %s", ingot_dtype_name(tensor->dtype));
    return tensor->dtype != INGOT_STRING || check_strings(input, count);
}

/* An output for which the caller gives the memory. */
static bool check_buffer(ingot_context *context, int64_t index, const ingot_tensor *inputs,
                         const ingot_tensor *outputs) {
    const ingot_model *model = context->model;
    const ingot_tensor *output = &outputs[index];
    const char *name = model->outputs[index].name;
    size_t bytes = (size_t)output->capacity_bytes;
    if (output->capacity_bytes < 0 || !output->data ||
        !is_aligned(output->data, (int32_t)model->outputs[index].dtype))
        return ingot_record(context->workers, INGOT_BAD_ARGUMENT,
                            "output '%s': its buffer is NULL, not aligned or of negative capacity", name);
    for (int64_t i = 0; i < model->input_count; i++)
        for (int part = 0; part <= inputs[i].ragged_rank; part++)
            if (ingot_overlap(output->data, bytes, ingot_part_data(&inputs[i], part),
                              ingot_part_bytes(&inputs[i], part)))
                return ingot_record(context->workers, INGOT_BAD_ARGUMENT,
                                    "output '%s': its buffer overlaps input '%s'", name,
                                    model->inputs[i].name);
    for (int64_t i = 0; i < index; i++)
        if (ingot_overlap(output->data, bytes, outputs[i].data, (size_t)outputs[i].capacity_bytes))
            return ingot_record(context->workers, INGOT_BAD_ARGUMENT,
                                "output '%s': its buffer overlaps output '%s'", name, model->outputs[i].name);
    return true;
}

bool ingot_check_arguments(ingot_context *context, const ingot_tensor *inputs, const ingot_tensor *outputs) {
    const ingot_model *model = context->model;
    if ((model->input_count && !inputs) || (model->output_count && !outputs) ||
        ingot_overlap(inputs, (size_t)model->input_count * sizeof *inputs, outputs,
                      (size_t)model->output_count * sizeof *outputs))
        return ingot_record(context->workers, INGOT_BAD_ARGUMENT,
                            "the inputs and the outputs must be separate arrays of tensors");
    for (int64_t i = 0; i < model->input_count; i++)
        if (!check_input(&(argument){context, &model->inputs[i], &inputs[i]}, inputs)) return false;
    for (int64_t i = 0; i < model->output_count; i++)
        if (outputs[i].capacity_bytes && !check_buffer(context, i, inputs, outputs)) return false;
    return true;
}
