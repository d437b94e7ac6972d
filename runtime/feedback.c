/* Lets a call's outputs be the next call's inputs, though both calls use the same slots.
 *
 * Values and row splits stay where they are, and the new outputs go to spare slots. Strings' bytes are
 * copied, since a string can be passed on from call to call for ever. */
#include "runtime/context.h"
#include <string.h>

static bool lies_in(const void *pointer, const void *start, size_t bytes) {
    return (uintptr_t)pointer - (uintptr_t)start < bytes;
}

/* The first input whose values or row splits are in a block, or -1. */
static int64_t input_in(const ingot_context *context, const ingot_tensor *inputs, const void *start,
                        size_t bytes) {
    for (int64_t i = 0; i < context->model->input_count; i++)
        for (int part = 0; part <= inputs[i].ragged_rank; part++)
            if (lies_in(part ? inputs[i].row_splits[part - 1] : inputs[i].data, start, bytes)) return i;
    return -1;
}

static int64_t string_count(const ingot_tensor *tensor) {
    return tensor->dtype == INGOT_STRING ? ingot_element_count(tensor) : 0;
}

static bool has_string_in(const ingot_tensor *tensor, const void *start, size_t bytes) {
    const ingot_string *strings = tensor->data;
    for (int64_t i = string_count(tensor); i--;)
        if (lies_in(strings[i].bytes, start, bytes)) return true;
    return false;
}

static bool has_lent_string(const ingot_context *context, const ingot_tensor *tensor) {
    /* The span of the strings rules out most pages without another pass. */
    const ingot_string *strings = tensor->data;
    uintptr_t low = UINTPTR_MAX, high = 0;
    for (int64_t i = string_count(tensor); i--;) {
        uintptr_t at = (uintptr_t)strings[i].bytes;
        low = at < low ? at : low;
        high = at > high ? at : high;
    }
    for (int i = 0; i < context->thread_count; i++)
        for (const ingot_string_page *page = context->workers[i].pages; page; page = page->next)
            if (low < (uintptr_t)page + page->bytes && high >= (uintptr_t)page &&
                has_string_in(tensor, page, page->bytes))
                return true;
    return context->stash->data && has_string_in(tensor, context->stash->data, context->stash->bytes);
}

static void swap(ingot_slot *x, ingot_slot *y) {
    ingot_slot kept = *x;
    *x = *y;
    *y = kept;
}

/* Copies the tensors, then every string input's elements, then their bytes. */
static const ingot_tensor *stash_strings(ingot_context *context, const ingot_tensor *inputs) {
    int64_t input_count = context->model->input_count, count = 0, length = 0;
    for (int64_t i = 0; i < input_count; i++)
        for (int64_t k = string_count(&inputs[i]); k--; count++)
            length += ((const ingot_string *)inputs[i].data)[k].length;
    int64_t bytes = input_count * (int64_t)sizeof *inputs + count * (int64_t)sizeof(ingot_string) + length;
    ingot_tensor *copies = ingot_reserve(context->workers, &context->stash[1], bytes, 1);
    if (!copies) return NULL;
    swap(&context->stash[0], &context->stash[1]);

    ingot_string *strings = (ingot_string *)(copies + input_count);
    char *text = (char *)(strings + count);
    for (int64_t i = 0; i < input_count; i++) {
        copies[i] = inputs[i];
        if (inputs[i].dtype == INGOT_STRING) copies[i].data = strings;
        const ingot_string *from = inputs[i].data;
        for (int64_t k = string_count(&inputs[i]); k--; text += from++->length) {
            if (from->length) memcpy(text, from->bytes, (size_t)from->length);
            *strings++ = (ingot_string){text, from->length};
        }
    }
    return copies;
}

bool ingot_protect_inputs(ingot_context *context, const ingot_tensor **inputs) {
    const ingot_model *model = context->model;
    ingot_output_slots *slots = (ingot_output_slots *)context->output_slots.data;
    for (int64_t i = 0; i < model->output_count; i++)
        for (int part = 0; part <= model->outputs[i].ragged_rank; part++)
            if (input_in(context, *inputs, slots[i].parts[part].data, slots[i].parts[part].bytes) >= 0)
                swap(&slots[i].parts[part], &slots[i].spares[part]);

    for (int64_t i = 0; context->lent_strings && i < model->input_count; i++)
        if (has_lent_string(context, &(*inputs)[i]))
            return (*inputs = stash_strings(context, *inputs)) != NULL;
    return true;
}

bool ingot_refuse_inputs_in_buffer(ingot_context *context, const ingot_tensor *inputs) {
    size_t bytes = (size_t)(context->buffer.end - context->buffer.start);
    int64_t found = input_in(context, inputs, context->buffer.start, bytes);
    for (int64_t i = 0; context->lent_strings && i < context->model->input_count; i++)
        if (has_string_in(&inputs[i], context->buffer.start, bytes)) found = i;
    return found < 0 ||
           ingot_record(context->workers, INGOT_BAD_ARGUMENT,
                        "input '%s' lies in the context's buffer, which the call would overwrite; "
                        "give the output that it came from a buffer of its own",
                        context->model->inputs[found].name);
}
