/* The primitives that hold and move elements, and reading them. */
#include "ir/intern.h"
#include <assert.h>
#include <math.h>
#include <string.h>

enum {
    SMALL_COUNT = 64,       /* elements of an integer tensor that may be a shape */
    SMALL_WEIGHT = 48,      /* of the expression that stands for one of them */
    MAX_ELEMENT_DEPTH = 64, /* such tensors that are looked through, one behind another */
    TRIVIAL_WEIGHT = 8,     /* of a uniform map's value that is repeated, and never loaded */
    RANGED_COUNT = 4096     /* elements of a constant whose range is found */
};

/* ---- Reading ---- */

/* Null for a NaN, whose payload a constant would lose. */
static ingot_expr *read_constant(ingot_builder *b, ingot_type type, const char *data, int64_t offset) {
    if (ingot_is_complex(type)) {
        ingot_expr *real = read_constant(b, ingot_part_type(type), data, 2 * offset);
        ingot_expr *imaginary = read_constant(b, ingot_part_type(type), data, 2 * offset + 1);
        return real && imaginary ? ingot_pair(b, type, real, imaginary) : nullptr;
    }
    uint64_t bits = 0;
    memcpy(&bits, data + offset * ingot_type_bytes(type), (size_t)ingot_type_bytes(type));
    if (!ingot_is_float(type)) return ingot_int(b, type, (int64_t)bits);
    double value = ingot_float_from_bits(type, bits);
    return isnan(value) && ingot_float_bits(type, value) != bits ? nullptr : ingot_real(b, type, value);
}

/* The expression behind a load from a small integer map, if it is short; otherwise the load. */
static ingot_expr *symbolic_element(ingot_builder *b, ingot_expr *load) {
    ingot_node *node = load->node;
    ingot_expr *element = ingot_table_get(&b->elements, load);
    if (element || b->element_depth == MAX_ELEMENT_DEPTH) return element ? element : load;
    b->element_depth++;
    element = ingot_substitute(b, node->value, load->count, node->shape.at, load->operands);
    b->element_depth--;
    if (element->weight > SMALL_WEIGHT) element = load;
    ingot_table_put(b->session, &b->elements, load, element);
    return element;
}

ingot_expr *ingot_load(ingot_builder *b, ingot_node *node, ingot_expr *const *index) {
    const ingot_shape *shape = &node->shape;
    ingot_expr *at[INGOT_MAX_AXES];
    bool is_known = true, is_empty = false, varies = false;
    for (int k = 0; k < shape->rank; k++) {
        assert(index[k]->type == INGOT_INDEX);
        at[k] = shape->dims[k]->min == 1 && shape->dims[k]->max == 1 ? ingot_index(b, 0) : index[k];
        if (at[k]->min == at[k]->max) at[k] = ingot_index(b, at[k]->min);
        is_known &= ingot_is_constant(at[k]) && at[k]->integer >= 0 && at[k]->integer < shape->dims[k]->min;
        is_empty |= shape->dims[k]->max == 0;
        varies |= at[k]->var_count > 0;
    }
    /* Such a load belongs to loops that never run, but with no axis left to say so, it could leave them. */
    if (is_empty && !varies) return ingot_zero(b, node->dtype);
    if (node->primitive == INGOT_CONSTANT && node->value)
        return ingot_substitute(b, node->value, shape->rank, shape->at, at);
    if (node->primitive == INGOT_CONSTANT && node->data && is_known) {
        ingot_expr *element =
            read_constant(b, node->dtype, node->data, ingot_flat_index(b, shape, shape->rank, at)->integer);
        if (element) return element;
    }
    bool is_map = node->primitive == INGOT_MAP;
    if (is_map && !node->value->var_count && node->value->weight <= TRIVIAL_WEIGHT) return node->value;
    ingot_expr *load = ingot_intern(
        b, &(ingot_expr){
               .op = INGOT_LOAD, .type = node->dtype, .node = node, .count = shape->rank, .operands = at});
    int64_t count = ingot_fixed_count(shape, 0, shape->rank);
    bool is_small =
        count >= 0 && count <= SMALL_COUNT && (ingot_is_integer(node->dtype) || node->dtype == INGOT_BOOL);
    return is_map && is_known && is_small && load->op == INGOT_LOAD ? symbolic_element(b, load) : load;
}

ingot_expr *ingot_element(ingot_builder *b, ingot_node *node) {
    return ingot_load(b, node, node->shape.at);
}

ingot_expr *ingot_load_index(ingot_builder *b, ingot_node *node, ingot_expr *const *index) {
    return ingot_cast(b, INGOT_INDEX, ingot_load(b, node, index));
}

ingot_expr *ingot_address(ingot_builder *b, ingot_node *node) {
    return ingot_intern(b, &(ingot_expr){.op = INGOT_ADDRESS, .type = INGOT_INDEX, .node = node});
}

/* ---- Inputs, outputs and constants ---- */

static ingot_node *input_part(ingot_builder *b, ingot_type dtype, const ingot_shape *shape, int part) {
    return ingot_new_node(b, &(ingot_node){.primitive = INGOT_INPUT,
                                           .dtype = dtype,
                                           .shape = *shape,
                                           .position = b->inputs.count,
                                           .axis = part});
}

ingot_node *ingot_add_input(ingot_builder *b, const char *name, ingot_type dtype, int rank,
                            ingot_expr *const *dims) {
    ingot_shape shape = {};
    for (int axis = 0; axis < rank; axis++) {
        if (dims[axis]) {
            ingot_add_axis(b, &shape, dims[axis]);
            continue;
        }
        ingot_expr *fence_count = ingot_plus(b, ingot_flat_count(b, &shape, axis), 1);
        ingot_shape fences = ingot_make_shape(b, 1, &fence_count);
        ingot_add_ragged_axis(b, &shape, input_part(b, INGOT_INT64, &fences, axis));
    }
    ingot_node *node = input_part(b, dtype, &shape, 0);
    INGOT_PUSH(b->session, b->inputs, (ingot_port){.name = name, .tensor = node});
    return node;
}

void ingot_add_output(ingot_builder *b, const char *name, ingot_node *node) {
    if (node->shape.rank > INGOT_MAX_RANK)
        ingot_fail(b, "rank %d is above the limit of %d", node->shape.rank, INGOT_MAX_RANK);
    ingot_port port = {.name = name, .tensor = node};
    for (int axis = 1; axis <= node->shape.ragged_rank; axis++)
        INGOT_PUSH(b->session, port.splits, ingot_row_splits(b, &node->shape, axis));
    INGOT_PUSH(b->session, b->outputs, port);
}

/* An element of constant strings, as a slice of flat bytes: an object file then needs no relocations. */
static ingot_expr *pack_strings(ingot_builder *b, const ingot_shape *shape, const ingot_string *strings) {
    int64_t count = ingot_fixed_count(shape, 0, shape->rank), fence_count = count + 1;
    if (count == 1) return ingot_text(b, strings->bytes, strings->length);
    int64_t *fences = INGOT_NEW(b->session, int64_t, (size_t)fence_count);
    for (int64_t k = 0; k < count; k++)
        fences[k + 1] = fences[k] + strings[k].length;
    int64_t room = fences[count] + 1;
    char *bytes = INGOT_NEW(b->session, char, (size_t)room);
    for (int64_t k = 0; k < count; k++)
        if (strings[k].length) memcpy(bytes + fences[k], strings[k].bytes, (size_t)strings[k].length);
    ingot_node *splits = ingot_constant(b, INGOT_INT64, 1, &fence_count, fences);
    ingot_expr *row = ingot_flat_index(b, shape, shape->rank, shape->at);
    ingot_expr *address = ingot_address(b, ingot_constant(b, INGOT_UINT8, 1, &room, bytes));
    address = ingot_add(b, address, ingot_row_start(b, splits, row));
    return ingot_pair(b, INGOT_STRING, address, ingot_row_length(b, splits, row));
}

ingot_node *ingot_constant(ingot_builder *b, ingot_type dtype, int rank, const int64_t *dims,
                           const void *data) {
    ingot_node node = {.primitive = INGOT_CONSTANT,
                       .dtype = dtype,
                       .shape = ingot_fixed_shape(b, rank, dims),
                       .data = data ? data : ""};
    int64_t count = ingot_fixed_count(&node.shape, 0, rank);
    if (dtype == INGOT_STRING) node.value = pack_strings(b, &node.shape, data);
    /* The range of a short list of indices proves its gather's check. */
    for (int64_t k = 0; ingot_is_integer(dtype) && count <= RANGED_COUNT && k < count; k++) {
        const ingot_expr *element = read_constant(b, dtype, data, k);
        if (!k || element->min < node.min) node.min = element->min;
        if (!k || element->max > node.max) node.max = element->max;
    }
    return ingot_intern_node(b, &node);
}

ingot_node *ingot_external_constant(ingot_builder *b, ingot_type dtype, int rank, const int64_t *dims,
                                    const ingot_external *external) {
    return ingot_new_node(b, &(ingot_node){.primitive = INGOT_CONSTANT,
                                           .dtype = dtype,
                                           .shape = ingot_fixed_shape(b, rank, dims),
                                           .external = external});
}

ingot_node *ingot_variable(ingot_node *node) {
    node->is_variable = true;
    return node;
}

/* ---- Maps ---- */

ingot_expr *ingot_as_element(ingot_builder *b, ingot_expr *value) {
    return value->type == INGOT_INDEX ? ingot_cast(b, INGOT_INT64, value) : value;
}

bool ingot_is_identity(const ingot_expr *load, const ingot_shape *shape) {
    if (load->op != INGOT_LOAD || load->count != shape->rank ||
        !ingot_same_dims(&load->node->shape, shape, shape->rank))
        return false;
    for (int k = 0; k < shape->rank; k++)
        if (load->operands[k] != shape->at[k] && shape->dims[k]->max > 1) return false;
    return true;
}

ingot_node *ingot_map(ingot_builder *b, const ingot_shape *shape, ingot_expr *value) {
    value = ingot_as_element(b, value);
    if (ingot_is_identity(value, shape) && value->node->shape.ragged_rank == shape->ragged_rank)
        return value->node;
    return ingot_intern_node(b, &(ingot_node){.primitive = INGOT_MAP,
                                              .dtype = value->type,
                                              .shape = *shape,
                                              .domain = *shape,
                                              .value = value,
                                              .min = value->min,
                                              .max = value->max});
}

ingot_node *ingot_scalar(ingot_builder *b, ingot_expr *value) {
    return ingot_map(b, &(ingot_shape){}, value);
}

/* Element `at` of [first, end), by a balanced tree of choices. */
static ingot_expr *pick(ingot_builder *b, ingot_type dtype, ingot_expr *const *elements, int first, int end,
                        ingot_expr *at) {
    if (end - first == 1) return ingot_cast(b, dtype, elements[first]);
    int middle = first + (end - first) / 2;
    ingot_expr *low = pick(b, dtype, elements, first, middle, at),
               *high = pick(b, dtype, elements, middle, end, at);
    return ingot_select(b, ingot_lt(b, at, ingot_index(b, middle)), low, high);
}

ingot_node *ingot_vector(ingot_builder *b, ingot_type dtype, int count, ingot_expr *const *elements) {
    ingot_shape shape = {};
    ingot_expr *at = ingot_add_axis(b, &shape, ingot_index(b, count));
    return ingot_map(b, &shape, count ? pick(b, dtype, elements, 0, count, at) : ingot_zero(b, dtype));
}

/* A dense node whose elements, from the first on, are those of the ragged `node`. */
static ingot_node *flatten(ingot_builder *b, ingot_node *node) {
    while (node->primitive == INGOT_MAP && node->value->op == INGOT_LOAD) {
        const ingot_expr *load = node->value;
        if (ingot_flat_index(b, &load->node->shape, load->count, load->operands) != node->offset) break;
        node = load->node;
    }
    if (!ingot_dims_vary(&node->shape, 0)) return node;
    ingot_node view = {.primitive = INGOT_VIEW,
                       .dtype = node->dtype,
                       .sources = {&node, 1, 1},
                       .min = node->min,
                       .max = node->max};
    int inner = node->shape.ragged_rank + 1;
    ingot_add_axis(b, &view.shape, ingot_flat_count(b, &node->shape, inner));
    for (; inner < node->shape.rank; inner++)
        ingot_add_axis(b, &view.shape, node->shape.dims[inner]);
    return ingot_intern_node(b, &view);
}

ingot_node *ingot_reshape(ingot_builder *b, ingot_node *node, const ingot_shape *shape) {
    int shared = 0;
    while (ingot_same_dims(&node->shape, shape, shared + 1))
        shared++;
    if (ingot_dims_vary(&node->shape, shared) || ingot_dims_vary(shape, shared)) {
        node = flatten(b, node);
        shared = 0;
    }
    ingot_expr *index[INGOT_MAX_AXES], *position = ingot_index(b, 0);
    if (!shared) position = ingot_flat_index(b, shape, shape->rank, shape->at);
    for (int axis = 0; shared && axis < shape->rank; axis++) {
        if (axis < shared)
            index[axis] = shape->at[axis];
        else
            position = ingot_add(b, ingot_mul(b, position, shape->dims[axis]), shape->at[axis]);
    }
    for (int axis = node->shape.rank - 1; axis >= shared; axis--) {
        index[axis] = axis > shared ? ingot_mod(b, position, node->shape.dims[axis]) : position;
        position = ingot_div(b, position, node->shape.dims[axis]);
    }
    return ingot_map(b, shape, ingot_load(b, node, index));
}
