/* External weights: each context has its own copy of such a model's table, with their addresses in it. */
#include "runtime/context.h"
#include <string.h>

ingot_binding **ingot_find_binding(ingot_context *context, const ingot_model *model) {
    ingot_binding **link = &context->bindings;
    while (*link && (*link)->model != model)
        link = &(*link)->next;
    return link;
}

size_t ingot_binding_bytes(const ingot_model *model) {
    return sizeof(ingot_binding) + (size_t)model->code->weight_count * sizeof(void *) +
           (size_t)model->external_count * sizeof(ingot_mapping);
}

ingot_binding *ingot_new_binding(ingot_context *context, const ingot_model *model) {
    ingot_binding *binding = ingot_acquire_lasting(context, ingot_binding_bytes(model));
    if (!binding) return NULL;
    *binding = (ingot_binding){.model = model, .bytes = ingot_binding_bytes(model)};
    binding->mappings = (ingot_mapping *)(binding->weights + model->code->weight_count);
    memcpy(binding->weights, model->code->weights, (size_t)model->code->weight_count * sizeof(void *));
    return binding;
}

void ingot_release_binding(ingot_context *context, ingot_binding *binding) {
    for (int64_t i = 0; i < binding->mapping_count; i++)
        binding->unmap(binding->mappings[i]);
    ingot_release(context, binding, binding->bytes);
}

bool ingot_bind(ingot_context *context, ingot_binding *binding, int64_t external,
                const ingot_tensor *tensor) {
    const ingot_external_weight *weight = &binding->model->externals[external];
    ingot_tensor expected = {.dtype = (int32_t)weight->dtype, .rank = (int32_t)weight->rank};
    bool matches = tensor->dtype == expected.dtype && tensor->rank == expected.rank && !tensor->ragged_rank;
    for (int axis = 0; axis < expected.rank; axis++) {
        expected.shape[axis] = weight->shape[axis];
        matches &= tensor->shape[axis] == weight->shape[axis];
    }
    const char *colon = weight->key ? ": " : "", *key = weight->key ? weight->key : "";
    if (!matches)
        return ingot_record(
            context->workers, INGOT_BAD_MODEL, "%s%s%s: the model was compiled for %s, not %s", weight->path,
            colon, key, ingot_describe_tensor(&expected).text,
            (uint32_t)tensor->rank <= INGOT_MAX_RANK ? ingot_describe_tensor(tensor).text : "this rank");
    if (!tensor->data || (uintptr_t)tensor->data % (uintptr_t)ingot_dtype_alignment(tensor->dtype))
        return ingot_record(context->workers, INGOT_BAD_MODEL, "%s%s%s: the data is NULL or not aligned",
                            weight->path, colon, key);
    binding->weights[weight->position] = tensor->data;
    return true;
}

ingot_status ingot_finish_binding(ingot_context *context, ingot_binding *binding) {
    ingot_status status = context->workers->failure.status;
    ingot_binding **link = ingot_find_binding(context, binding->model), *unused = status ? binding : *link;
    if (!status) {
        binding->next = *link ? (*link)->next : NULL;
        *link = binding;
    }
    if (!unused) return status;
    ingot_release_binding(context, unused);

    /* A caller's buffer takes back only its newest block, so the new binding moves to the old one's place. */
    if (context->buffer.start) {
        if (!status) {
            *link = memcpy(unused, binding, binding->bytes);
            (*link)->mappings = (ingot_mapping *)((*link)->weights + binding->model->code->weight_count);
        }
        context->buffer.end += ingot_round_up(binding->bytes, INGOT_LINE_BYTES);
    }
    return status;
}

ingot_status ingot_bind_weights(ingot_context *context, const ingot_model *model,
                                const ingot_tensor *tensors) {
    ingot_binding *binding = ingot_begin_operation(context, model) && model->external_count
                                 ? ingot_new_binding(context, model)
                                 : NULL;
    if (!binding) return context->workers->failure.status;
    for (int64_t i = 0; i < model->external_count && ingot_bind(context, binding, i, &tensors[i]); i++)
        continue;
    return ingot_finish_binding(context, binding);
}
