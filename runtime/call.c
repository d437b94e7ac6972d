/* A call from start to end: choose the code, check the arguments, make room, run, hand over the outputs. */
#include "runtime/context.h"
#include "runtime/cpu.h"
#include <stdio.h>
#include <string.h>

INGOT_COLD static void refuse_cpu(ingot_context *context, const ingot_code_variant *variant) {
    char names[INGOT_CPU_FEATURE_COUNT * 18] = "";
    size_t length = 0;
    for (int feature = 0; feature < INGOT_CPU_FEATURE_COUNT; feature++)
        if ((variant->features & ~context->cpu_features) >> feature & 1)
            length += (size_t)snprintf(names + length, sizeof names - length, "%s%s", length ? ", " : "",
                                       ingot_cpu_feature_name(feature));
    ingot_record(context->workers, INGOT_UNSUPPORTED_CPU,
                 "model '%s' was compiled for %s, and this CPU lacks %s", context->model->name, variant->cpu,
                 names);
}

static ingot_entry *choose_entry(ingot_context *context) {
    const ingot_code *code = context->model->code;
    for (int64_t i = 0; i < code->variant_count; i++)
        if (!(code->variants[i].features & ~context->cpu_features)) return code->variants[i].entry;
    refuse_cpu(context, &code->variants[code->variant_count - 1]);
    return NULL;
}

static bool find_weights(ingot_context *context, const void *const **out_weights) {
    const ingot_model *model = context->model;
    *out_weights = model->code->weights;
    if (!model->external_count) return true;
    const ingot_binding *binding = *ingot_find_binding(context, model);
    if (!binding)
        return ingot_record(context->workers, INGOT_BAD_MODEL,
                            "model '%s' has external weights: call ingot_map_weights first", model->name);
    *out_weights = binding->weights;
    return true;
}

static bool prepare_memory(ingot_context *context, const ingot_tensor **inputs) {
    if (context->buffer.start) {
        if (!ingot_refuse_inputs_in_buffer(context, *inputs)) return false;
        ingot_release_slots(context);
        return ingot_prepare_slots(context);
    }
    if (!ingot_prepare_slots(context) || !ingot_protect_inputs(context, inputs)) return false;
    if (atomic_load_explicit(&context->made_strings, memory_order_relaxed)) ingot_rewind_strings(context);
    return true;
}

static void begin_outputs(ingot_context *context, ingot_tensor *outputs) {
    ingot_output_slots *slots = (ingot_output_slots *)context->output_slots.data;
    context->outputs = outputs;
    context->lent_strings = false;
    for (int64_t i = 0; i < context->model->output_count; i++) {
        const ingot_tensor_type *type = &context->model->outputs[i];
        outputs[i].dtype = (int32_t)type->dtype;
        outputs[i].rank = (int32_t)type->rank;
        outputs[i].ragged_rank = (int32_t)type->ragged_rank;
        slots[i].callers_data = outputs[i].capacity_bytes ? outputs[i].data : NULL;
        context->lent_strings |= type->dtype == INGOT_STRING;
    }
}

/* See ingot_rt_output. */
INGOT_COLD static void move_to_caller(ingot_context *context, int64_t index, void *callers_data) {
    ingot_tensor *output = &context->outputs[index];
    const void *values = output->data;
    output->data = callers_data;
    if (context->workers->failure.status) return;
    size_t bytes = ingot_part_bytes(output, 0);
    if (bytes <= (size_t)output->capacity_bytes)
        memcpy(callers_data, values, bytes);
    else
        ingot_record(context->workers, INGOT_BAD_ARGUMENT,
                     "output '%s': %s needs %zu bytes, and its buffer has %lld",
                     context->model->outputs[index].name, ingot_describe_tensor(output).text, bytes,
                     (long long)output->capacity_bytes);
}

static void finish_outputs(ingot_context *context) {
    const ingot_output_slots *slots = (ingot_output_slots *)context->output_slots.data;
    for (int64_t i = 0; i < context->model->output_count; i++)
        if (slots[i].callers_data && slots[i].callers_data != context->outputs[i].data)
            move_to_caller(context, i, slots[i].callers_data);
}

ingot_status ingot_call(ingot_context *context, const ingot_model *model, const ingot_tensor *inputs,
                        ingot_tensor *outputs) {
    if (!context) return INGOT_BAD_ARGUMENT;
    context->model = model;
    ingot_entry *entry = ingot_begin_operation(context, model) ? choose_entry(context) : NULL;
    const void *const *weights;
    if (entry && find_weights(context, &weights) && ingot_check_arguments(context, inputs, outputs) &&
        prepare_memory(context, &inputs)) {
        begin_outputs(context, outputs);
        entry(context->workers, inputs, outputs, weights);
        context->call_count++;
        finish_outputs(context);
    }
    return context->workers->failure.status;
}
