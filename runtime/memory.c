/* Slots: the memory that generated code asks for by number. They only grow, and any model may use them.
 *
 * A caller's buffer is different. It is handed out afresh at each call and nothing goes back to it, so a
 * slot takes the most that it could need the first time, and ingot_buffer_bytes is the sum of those. */
#include "runtime/context.h"
#include <string.h>

static size_t whole_lines(size_t bytes) {
    return ingot_round_up(bytes ? bytes : 1, INGOT_LINE_BYTES);
}

static bool buffer_has_room(ingot_context *context, size_t bytes) {
    size_t left = (size_t)(context->buffer.end - context->buffer.next);
    return bytes <= left ||
           ingot_record(context->workers, INGOT_OUT_OF_MEMORY,
                        "the context's buffer has %zu bytes left, and %zu are needed", left, bytes);
}

void *ingot_acquire(ingot_worker *worker, size_t bytes) {
    ingot_context *context = worker->context;
    bytes = whole_lines(bytes);
    if (context->buffer.start)
        return buffer_has_room(context, bytes) ? (context->buffer.next += bytes) - bytes : NULL;
    void *block = context->allocator.allocate(context->allocator.user, bytes);
    if (!block) ingot_record(worker, INGOT_OUT_OF_MEMORY, "out of memory: cannot allocate %zu bytes", bytes);
    return block;
}

void *ingot_acquire_lasting(ingot_context *context, size_t bytes) {
    if (!context->buffer.start) return ingot_acquire(context->workers, bytes);
    return buffer_has_room(context, whole_lines(bytes)) ? context->buffer.end -= whole_lines(bytes) : NULL;
}

void ingot_release(ingot_context *context, void *block, size_t bytes) {
    if (block && !context->buffer.start)
        context->allocator.release(context->allocator.user, block, whole_lines(bytes));
}

static void release_slot(ingot_context *context, ingot_slot *slot) {
    ingot_release(context, slot->data, slot->bytes);
    *slot = (ingot_slot){0};
}

const ingot_memory_bounds *ingot_bounds_in_force(const ingot_context *context) {
    return context->buffer.start ? context->model->code->bounds : NULL;
}

INGOT_INLINE bool has_room(const ingot_slot *slot, int64_t count, int64_t element_bytes) {
    size_t bytes;
    return !__builtin_mul_overflow(count, element_bytes, &bytes) && bytes <= slot->bytes && slot->data;
}

INGOT_COLD static void *grow(ingot_worker *worker, ingot_slot *slot, int64_t count, int64_t element_bytes,
                             int64_t bound) {
    size_t bytes;
    if (count > INGOT_MAX_SIZE || __builtin_mul_overflow(count, element_bytes, &bytes) ||
        bytes > SIZE_MAX / 4) {
        ingot_record(worker, INGOT_OUT_OF_MEMORY, "out of memory: a tensor of %lld elements is too large",
                     (long long)count);
        return NULL;
    }
    /* Sizes that creep upwards, as a decoder's do, should not cost an allocation at each call. */
    size_t least = bound ? (size_t)bound : slot->bytes + slot->bytes / 4;
    bytes = whole_lines(bytes > least ? bytes : least);
    release_slot(worker->context, slot);
    slot->data = ingot_acquire(worker, bytes);
    if (slot->data) slot->bytes = bytes;
    return slot->data;
}

void *ingot_reserve(ingot_worker *worker, ingot_slot *slot, int64_t count, int64_t element_bytes) {
    return has_room(slot, count, element_bytes) ? slot->data : grow(worker, slot, count, element_bytes, 0);
}

/* An array of slots keeps its contents as it grows. */
INGOT_COLD static bool grow_array(ingot_worker *worker, ingot_slot *array, size_t bytes) {
    char *data = ingot_acquire(worker, bytes);
    if (!data) return false;
    memset(data, 0, bytes);
    if (array->bytes) memcpy(data, array->data, array->bytes);
    release_slot(worker->context, array);
    *array = (ingot_slot){data, bytes};
    return true;
}

INGOT_INLINE bool reserve_array(ingot_worker *worker, ingot_slot *array, int64_t count, size_t item_bytes) {
    return (size_t)count * item_bytes <= array->bytes ||
           grow_array(worker, array, (size_t)count * item_bytes);
}

bool ingot_prepare_slots(ingot_context *context) {
    const ingot_model *model = context->model;
    return reserve_array(context->workers, &context->scratch, model->code->scratch_slots,
                         sizeof(ingot_slot)) &&
           reserve_array(context->workers, &context->output_slots, model->output_count,
                         sizeof(ingot_output_slots));
}

void *ingot_rt_scratch(ingot_worker *worker, int64_t slot, int64_t count, int64_t element_bytes) {
    ingot_slot *scratch = (ingot_slot *)worker->context->scratch.data + slot;
    if (has_room(scratch, count, element_bytes)) return scratch->data;
    const ingot_memory_bounds *bounds = ingot_bounds_in_force(worker->context);
    return grow(worker, scratch, count, element_bytes, bounds ? bounds->scratch[slot] : 0);
}

void *ingot_rt_local(ingot_worker *worker, int64_t slot, int64_t count, int64_t element_bytes) {
    if ((size_t)slot * sizeof(ingot_slot) >= worker->locals.bytes &&
        !grow_array(worker, &worker->locals,
                    (size_t)worker->context->model->code->local_slots * sizeof(ingot_slot)))
        return NULL;
    ingot_slot *local = (ingot_slot *)worker->locals.data + slot;
    if (has_room(local, count, element_bytes)) return local->data;
    const ingot_memory_bounds *bounds = ingot_bounds_in_force(worker->context);
    return grow(worker, local, count, element_bytes, bounds ? bounds->local[slot] : 0);
}

void *ingot_rt_workspace(ingot_worker *worker, int64_t count, int64_t element_bytes) {
    if (has_room(&worker->workspace, count, element_bytes)) return worker->workspace.data;
    const ingot_memory_bounds *bounds = ingot_bounds_in_force(worker->context);
    return grow(worker, &worker->workspace, count, element_bytes,
                bounds ? INGOT_ROW_WORKSPACE_BYTES(bounds->longest_row) : 0);
}

/* How many parts the outputs before this one have. */
static int64_t parts_before(const ingot_model *model, int64_t output) {
    int64_t count = 0;
    for (int64_t i = 0; i < output; i++)
        count += 1 + model->outputs[i].ragged_rank;
    return count;
}

/* `count` may be an upper bound, so a caller's buffer that is too small for it is not yet an error: the
 * values go to the context, and ingot_call copies them if they turn out to fit. */
void *ingot_rt_output(ingot_worker *worker, int64_t output, int64_t part, int64_t count) {
    ingot_context *context = worker->context;
    ingot_tensor *tensor = &context->outputs[output];
    ingot_output_slots *slots = (ingot_output_slots *)context->output_slots.data + output;
    int64_t element_bytes = ingot_dtype_bytes(part ? INGOT_INT64 : tensor->dtype);
    if (!part &&
        has_room(&(ingot_slot){slots->callers_data, (size_t)tensor->capacity_bytes}, count, element_bytes))
        return tensor->data = slots->callers_data;

    ingot_slot *slot = &slots->parts[part];
    void *data = slot->data;
    if (!has_room(slot, count, element_bytes)) {
        const ingot_memory_bounds *bounds = ingot_bounds_in_force(context);
        int64_t bound = bounds ? bounds->outputs[parts_before(context->model, output) + part] : 0;
        data = grow(worker, slot, count, element_bytes, bound);
    }
    if (part)
        tensor->row_splits[part - 1] = data;
    else
        tensor->data = data;
    return data;
}

static void release_slots(ingot_context *context, ingot_slot *slots, size_t bytes) {
    for (size_t i = 0; i < bytes / sizeof *slots; i++)
        release_slot(context, &slots[i]);
}

static void release_array(ingot_context *context, ingot_slot *array) {
    release_slots(context, (ingot_slot *)array->data, array->bytes);
    release_slot(context, array);
}

void ingot_release_slots(ingot_context *context) {
    ingot_output_slots *outputs = (ingot_output_slots *)context->output_slots.data;
    for (size_t i = 0; i < context->output_slots.bytes / sizeof *outputs; i++) {
        release_slots(context, outputs[i].parts, sizeof outputs[i].parts);
        release_slots(context, outputs[i].spares, sizeof outputs[i].spares);
    }
    release_slot(context, &context->output_slots);
    release_slots(context, context->stash, sizeof context->stash);
    release_array(context, &context->scratch);
    for (ingot_worker *worker = context->workers; worker < context->workers + context->thread_count;
         worker++) {
        release_array(context, &worker->locals);
        release_slot(context, &worker->workspace);
        for (ingot_string_page *page; (page = worker->pages);) {
            worker->pages = page->next;
            ingot_release(context, page, page->bytes);
        }
    }
    ingot_rewind_strings(context);
    context->buffer.next = context->buffer.start;
}

static int64_t total_bytes(const int64_t *sizes, int64_t count) {
    int64_t total = 0;
    for (int64_t i = 0; i < count; i++)
        total += (sizes[i] / INGOT_LINE_BYTES + 1) * INGOT_LINE_BYTES;
    return total;
}

INGOT_COLD int64_t ingot_buffer_bytes(const ingot_model *model) {
    const ingot_code *code = model->code;
    const ingot_memory_bounds *bounds = code->bounds;
    if (!bounds) return 0;
    const int64_t own[] = {
        INGOT_LINE_BYTES + (int64_t)ingot_context_bytes(1),
        code->scratch_slots * (int64_t)sizeof(ingot_slot),
        code->local_slots * (int64_t)sizeof(ingot_slot),
        model->output_count * (int64_t)sizeof(ingot_output_slots),
        bounds->longest_row ? INGOT_ROW_WORKSPACE_BYTES(bounds->longest_row) : 0,
        (int64_t)sizeof(ingot_string_page) + bounds->string_bytes,
        model->external_count ? 2 * (int64_t)whole_lines(ingot_binding_bytes(model)) : 0, /* old and new */
    };
    return total_bytes(own, sizeof own / sizeof *own) + total_bytes(bounds->scratch, code->scratch_slots) +
           total_bytes(bounds->local, code->local_slots) +
           total_bytes(bounds->outputs, parts_before(model, model->output_count));
}
