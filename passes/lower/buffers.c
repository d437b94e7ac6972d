#include "passes/lower/buffers.h"
#include "ir/intern.h"
#include <assert.h>

enum { LOCAL_ON_STACK_BYTES = 16 << 10, KERNEL_STACK_BYTES = 32 << 10 };

static const ingot_routine reserve_scratch = {"ingot_rt_scratch", .takes_worker = true};
static const ingot_routine reserve_local = {"ingot_rt_local", .takes_worker = true};
static const ingot_routine reserve_output = {"ingot_rt_output", .takes_worker = true};
static const ingot_routine read_seed = {"ingot_rt_seed", .takes_worker = true};
static const ingot_routine read_call_count = {"ingot_rt_call_count", .takes_worker = true};

int ingot_number_of(ingot_lowering *l, ingot_nodes *list, ingot_node *node) {
    int *number = ingot_table_get(&l->ledger->numbers, node);
    if (number) return *number;
    number = INGOT_NEW(l->b->session, int, 1);
    *number = list->count;
    INGOT_PUSH(l->b->session, *list, node);
    ingot_table_put(l->b->session, &l->ledger->numbers, node, number);
    return *number;
}

void ingot_set_buffer(ingot_lowering *l, ingot_buffer buffer) {
    ingot_buffer *kept = INGOT_NEW(l->b->session, ingot_buffer, 1);
    *kept = buffer;
    ingot_table_put(l->b->session, &l->buffers, buffer.node, kept);
    ingot_table_put(l->b->session, &l->buffers, buffer.pointer, kept);
}

void ingot_set_pointer(ingot_lowering *l, ingot_node *node, ingot_expr *pointer) {
    ingot_set_buffer(
        l, (ingot_buffer){pointer, ingot_index(l->b, 0), ingot_flatten_scalar(l, node->count), node});
}

void ingot_seal_buffer(ingot_lowering *l, ingot_node *node) {
    ingot_buffer buffer = *ingot_buffer_of(l, node);
    buffer.pointer = ingot_let(l, buffer.pointer);
    ingot_set_buffer(l, buffer);
}

/* Each step reads the addresses that it needs, so that equal kernels stay equal and few values stay live. */
static ingot_expr *given_pointer(ingot_lowering *l, ingot_node *node) {
    bool is_input = node->primitive == INGOT_INPUT;
    int64_t word = !is_input    ? ingot_number_of(l, &l->program->weights, node)
                   : node->axis ? INGOT_TENSOR_WORD(node->position, row_splits) + node->axis - 1
                                : INGOT_TENSOR_WORD(node->position, data);
    ingot_expr *table = l->program->parameters[is_input ? 0 : 2];
    return ingot_let_in_setup(l, ingot_read(l->b, INGOT_POINTER, table, ingot_index(l->b, word), nullptr));
}

const ingot_buffer *ingot_buffer_of(ingot_lowering *l, ingot_node *node) {
    node = ingot_viewed(node);
    if (ingot_is_given(node)) {
        ingot_expr *width = l->width;
        l->width = nullptr; /* the buffer outlives that case */
        ingot_expr *pointer = given_pointer(l, node);
        if (!ingot_buffer_at(l, pointer)) ingot_set_pointer(l, node, pointer);
        l->width = width;
    }
    const ingot_buffer *buffer = ingot_table_get(&l->buffers, node);
    assert(buffer);
    return buffer;
}

ingot_expr *ingot_pointer_to(ingot_lowering *l, ingot_node *node) {
    return ingot_buffer_of(l, node)->pointer;
}

const ingot_buffer *ingot_buffer_at(const ingot_lowering *l, const ingot_expr *pointer) {
    return pointer == l->positions.pointer ? &l->positions : ingot_table_get(&l->buffers, pointer);
}

ingot_expr *ingot_address_of(ingot_lowering *l, ingot_node *node, ingot_expr *offset) {
    const ingot_buffer *buffer = ingot_buffer_of(l, node);
    ingot_expr *bytes =
        ingot_times(l->b, ingot_sub(l->b, offset, buffer->first), ingot_type_bytes(node->dtype));
    return ingot_add(l->b, ingot_cast(l->b, INGOT_INDEX, buffer->pointer), bytes);
}

/* ---- Making room ---- */

ingot_expr *ingot_capped_product(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    if ((double)x->max * (double)y->max < (double)(INT64_MAX / 2)) return ingot_mul(b, x, y);
    return ingot_make(b, INGOT_MUL_CAPPED, INGOT_INDEX, INGOT_EXPRS(x, y));
}

ingot_expr *ingot_capped_count(ingot_lowering *l, const ingot_shape *shape, int first) {
    ingot_expr *count = ingot_index(l->b, 1);
    for (int axis = first; axis < shape->rank; axis++)
        count = ingot_capped_product(l->b, count, ingot_flatten_scalar(l, shape->dims[axis]));
    return count;
}

static ingot_expr *element_count(ingot_lowering *l, const ingot_node *node) {
    return ingot_dims_vary(&node->shape, 0) ? ingot_flatten_scalar(l, node->count)
                                            : ingot_capped_count(l, &node->shape, 0);
}

static int64_t most_bytes(const ingot_expr *count, ingot_type type) {
    return count->max >= INGOT_MAX_SIZE ? INT64_MAX : count->max * ingot_type_bytes(type);
}

static void raise_bound(int64_t *bound, int64_t bytes) {
    if (*bound < bytes) *bound = bytes;
}

static ingot_expr *reserve(ingot_lowering *l, const ingot_routine *routine, int count,
                           ingot_expr *const *operands) {
    ingot_expr *pointer = ingot_run(l, routine, INGOT_POINTER, count, operands);
    ingot_expr *address = ingot_cast(l->b, INGOT_INDEX, pointer);
    ingot_return_if(l, ingot_eq(l->b, address, ingot_index(l->b, 0)));
    return pointer;
}

static ingot_expr *reserve_slot(ingot_lowering *l, const ingot_routine *routine, int slot, ingot_type type,
                                ingot_expr *count) {
    ingot_expr *number = ingot_index(l->b, slot);
    return reserve(l, routine, INGOT_EXPRS(number, count, ingot_index(l->b, ingot_type_bytes(type))));
}

static ingot_expr *allocate(ingot_lowering *l, int64_t bytes) {
    ingot_expr *pointer = ingot_new_var(l->b, INGOT_POINTER, 1, nullptr);
    ingot_append(l, (ingot_statement){INGOT_ALLOCATE, pointer, .bytes = bytes > 0 ? bytes : 1});
    return pointer;
}

ingot_expr *ingot_reserve_scratch(ingot_lowering *l, const ingot_node *node, int slot) {
    ingot_expr *count = element_count(l, node);
    raise_bound(&l->ledger->scratch_bytes[slot], most_bytes(count, node->dtype));
    return reserve_slot(l, &reserve_scratch, slot, node->dtype, count);
}

ingot_expr *ingot_reserve_local(ingot_lowering *l, ingot_type type, ingot_expr *count) {
    int64_t bytes = most_bytes(count, type);
    if (bytes <= LOCAL_ON_STACK_BYTES && l->stack_bytes + bytes <= KERNEL_STACK_BYTES) {
        l->stack_bytes += bytes;
        return allocate(l, bytes);
    }
    int slot = l->local_slots++;
    if (slot == l->ledger->local_bytes.count) INGOT_PUSH(l->b->session, l->ledger->local_bytes, 0);
    raise_bound(&l->ledger->local_bytes.items[slot], bytes);
    return reserve_slot(l, &reserve_local, slot, type, count);
}

static ingot_expr *reserve_in_output(ingot_lowering *l, const ingot_node *node,
                                     const ingot_placement *place) {
    int part = place->part;
    for (int k = 0; k < place->slot; k++)
        part += 1 + l->b->outputs.items[k].splits.count;
    ingot_expr *count = element_count(l, node), *output = ingot_index(l->b, place->slot);
    raise_bound(&l->ledger->output_bytes[part], most_bytes(count, node->dtype));
    return reserve(l, &reserve_output, INGOT_EXPRS(output, ingot_index(l->b, place->part), count));
}

void ingot_reserve_node(ingot_lowering *l, ingot_node *node) {
    const ingot_placement *place = &l->plan->of[node->id];
    if (place->storage == INGOT_STACK)
        ingot_set_pointer(l, node, allocate(l, most_bytes(node->count, node->dtype)));
    if (place->storage == INGOT_SCRATCH)
        ingot_set_pointer(l, node, ingot_reserve_scratch(l, node, place->slot));
    if (place->storage == INGOT_OUTPUT) ingot_set_pointer(l, node, reserve_in_output(l, node, place));
}

/* ---- Loads ---- */

static ingot_expr *read_element(ingot_lowering *l, ingot_node *node, ingot_type type, ingot_expr *offset,
                                int64_t max) {
    const ingot_buffer *buffer = ingot_buffer_of(l, node);
    offset = ingot_sub(l->b, offset, buffer->first);
    if (!max) return ingot_get(l->b, type, buffer->pointer, offset);
    return ingot_intern(l->b, &(ingot_expr){.op = INGOT_READ,
                                            .type = type,
                                            .integer = max,
                                            .count = 2,
                                            .operands = (ingot_expr *[]){buffer->pointer, offset}});
}

static ingot_expr *row_start(ingot_lowering *l, ingot_node *splits, ingot_expr *row) {
    return ingot_is_int(row, 0) ? row : read_element(l, splits, INGOT_INDEX, row, INGOT_MAX_SIZE);
}

static ingot_expr *flatten_load(ingot_rewriter *rewriter, const ingot_expr *load) {
    ingot_node *node = load->node;
    ingot_expr *index[INGOT_MAX_AXES];
    for (int k = 0; k < load->count; k++)
        index[k] = ingot_rewrite(rewriter, load->operands[k]);
    ingot_expr *offset = ingot_flatten_at(rewriter->context, node->offset, &node->shape, load->count, index);
    bool is_natural = ingot_is_integer(node->dtype) && node->min >= 0 && !ingot_is_unsigned(node->dtype);
    return read_element(rewriter->context, node, node->dtype, offset, is_natural ? node->max : 0);
}

static ingot_expr *expand_function(ingot_rewriter *rewriter, ingot_expr *e) {
    if (e->op != INGOT_APPLY) return nullptr;
    e = ingot_rewrite_operands(rewriter, e);
    if (e->op != INGOT_APPLY) return e;
    for (int k = 0; k < e->count; k++) /* they are finished, and may be large */
        ingot_table_put(rewriter->b->scratch, &rewriter->done, e->operands[k], e->operands[k]);
    return ingot_rewrite(rewriter, e->function->expand(rewriter->b, e->operands));
}

static ingot_expr *flatten(ingot_rewriter *rewriter, ingot_expr *e) {
    ingot_lowering *l = rewriter->context;
    ingot_expr *row, *start;
    switch (e->op) {
    case INGOT_LOAD: return flatten_load(rewriter, e);
    case INGOT_ROW_START: return row_start(l, e->node, ingot_rewrite(rewriter, e->operands[0]));
    case INGOT_ROW_LENGTH:
        row = ingot_rewrite(rewriter, e->operands[0]);
        start = row_start(l, e->node, row);
        return ingot_sub(l->b, row_start(l, e->node, ingot_plus(l->b, row, 1)), start);
    case INGOT_SYMBOL: return e == l->width ? l->known_width : e;
    case INGOT_ADDRESS: return ingot_address_of(l, e->node, ingot_index(l->b, 0));
    case INGOT_SEED:
    case INGOT_CALL_COUNT:
        return ingot_let_in_setup(l, ingot_call_routine(l->b,
                                                        e->op == INGOT_SEED ? &read_seed : &read_call_count,
                                                        e->type, 0, nullptr));
    case INGOT_CALL:
        l->ledger->makes_strings |= e->type == INGOT_STRING && e->routine->takes_worker;
        return nullptr;
    default: return expand_function(rewriter, e);
    }
}

ingot_rewriter ingot_flattener(ingot_lowering *l) {
    return (ingot_rewriter){l->b, flatten, l};
}

ingot_expr *ingot_flatten_at(ingot_lowering *l, ingot_expr *e, const ingot_shape *shape, int rank,
                             ingot_expr *const *index) {
    ingot_rewriter flattener = ingot_flattener(l);
    for (int axis = 0; axis < rank; axis++)
        ingot_table_put(l->b->scratch, &flattener.done, shape->at[axis], index[axis]);
    return ingot_rewrite(&flattener, e);
}

ingot_expr *ingot_row_offset(ingot_rewriter *flattener, const ingot_node *node, const ingot_shape *axes,
                             int rank) {
    ingot_expr *index[INGOT_MAX_AXES];
    for (int axis = 0; axis < rank; axis++)
        index[axis] = ingot_rewrite(flattener, axes->at[axis]);
    index[rank] = ingot_index(flattener->b, 0);
    return ingot_flatten_at(flattener->context, node->offset, &node->shape, rank + 1, index);
}

ingot_expr *ingot_flatten_scalar(ingot_lowering *l, ingot_expr *e) {
    return ingot_flatten_at(l, e, nullptr, 0, nullptr);
}
