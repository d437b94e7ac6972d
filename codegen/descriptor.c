/* Builds a model's descriptor from its graph and its loop program. */
#include "codegen/descriptor.h"
#include <string.h>

/* The first input dim, up to and including [input, axis], that is `symbol`. */
static void find_first_use(const ingot_builder *graph, const ingot_expr *symbol, int input, int axis,
                           ingot_dim *dim) {
    for (int k = 0; k <= input; k++) {
        const ingot_shape *shape = &graph->inputs.items[k].tensor->shape;
        for (int at = 0; at < (k == input ? axis : shape->rank); at++) {
            if (shape->dims[at] != symbol) continue;
            dim->equal_input = k;
            dim->equal_axis = at;
            return;
        }
    }
}

/* `input` is -1 for an output. */
static ingot_tensor_type describe_port(const ingot_builder *graph, const ingot_port *port, int input) {
    const ingot_shape *shape = &port->tensor->shape;
    ingot_dim *dims = INGOT_NEW(graph->session, ingot_dim, shape->rank);
    for (int axis = 0; axis < shape->rank; axis++) {
        const ingot_expr *size = shape->dims[axis];
        ingot_dim *dim = &dims[axis];
        *dim = (ingot_dim){INGOT_DIM_VARIABLE, .max = INT64_MAX, .equal_input = -1, .equal_axis = -1};
        if (axis >= 1 && axis <= shape->ragged_rank) {
            dim->size = INGOT_DIM_RAGGED;
        } else if (ingot_is_constant(size)) {
            dim->size = size->integer;
        } else if (size->op == INGOT_SYMBOL) {
            dim->name = size->name;
            if (size->min > 0) dim->min = size->min;
            if (size->max < INGOT_MAX_SIZE) dim->max = size->max;
            find_first_use(graph, size, input, axis, dim);
        }
    }
    return (ingot_tensor_type){port->name, port->tensor->dtype, shape->rank, shape->ragged_rank, dims};
}

static const ingot_tensor_type *describe_ports(ingot_builder *graph, const ingot_port *ports, int count,
                                               bool are_inputs, const char ***out_texts) {
    ingot_tensor_type *types = INGOT_NEW(graph->session, ingot_tensor_type, count);
    *out_texts = INGOT_NEW(graph->session, const char *, count);
    for (int k = 0; k < count; k++) {
        types[k] = describe_port(graph, &ports[k], are_inputs ? k : -1);
        (*out_texts)[k] = ingot_tensor_text(graph, ports[k].tensor);
    }
    return types;
}

ingot_descriptor *ingot_describe_graph(ingot_builder *graph) {
    ingot_descriptor *d = INGOT_NEW(graph->session, ingot_descriptor, 1);
    d->session = graph->session;
    d->model = (ingot_model){.abi_version = INGOT_ABI_VERSION,
                             .name = graph->name ? graph->name : "constants",
                             .input_count = graph->inputs.count,
                             .output_count = graph->outputs.count,
                             .code = &d->code};
    d->model.inputs = describe_ports(graph, graph->inputs.items, graph->inputs.count, true, &d->input_texts);
    d->model.outputs =
        describe_ports(graph, graph->outputs.items, graph->outputs.count, false, &d->output_texts);
    return d;
}

static ingot_external_weight describe_external(ingot_session *session, const ingot_node *weight,
                                               int position) {
    int64_t *shape = INGOT_NEW(session, int64_t, weight->shape.rank);
    for (int axis = 0; axis < weight->shape.rank; axis++)
        shape[axis] = weight->shape.dims[axis]->integer;
    return (ingot_external_weight){weight->external->path, weight->external->key, position,
                                   weight->dtype,          weight->shape.rank,    shape};
}

static void describe_weights(ingot_descriptor *d, const ingot_program *program) {
    const ingot_nodes *weights = &program->weights;
    int64_t *streamed = INGOT_NEW(d->session, int64_t, weights->count);
    const void **table = INGOT_NEW(d->session, const void *, weights->count);
    ingot_external_weight *externals = INGOT_NEW(d->session, ingot_external_weight, weights->count);
    d->weight_bytes = INGOT_NEW(d->session, int64_t, weights->count);
    d->weight_offsets = INGOT_NEW(d->session, int64_t, weights->count + 1);
    for (int k = 0; k < weights->count; k++) {
        const ingot_node *weight = weights->items[k];
        if (weight->external) {
            externals[d->model.external_count++] = describe_external(d->session, weight, k);
        } else {
            table[k] = weight->data ? weight->data : "";
            d->weight_bytes[k] = weight->count->integer * ingot_type_bytes(weight->dtype);
        }
        if (ingot_table_get(&program->streamed, weight)) streamed[k] = d->weight_bytes[k];
        int64_t end = d->weight_offsets[k] + d->weight_bytes[k];
        d->weight_offsets[k + 1] = (end + INGOT_WEIGHT_ALIGNMENT - 1) & -INGOT_WEIGHT_ALIGNMENT;
    }
    d->model.externals = externals;
    d->code.weight_count = weights->count;
    d->code.weights = table;
    d->code.streamed_bytes = streamed;
}

typedef INGOT_LIST(const char *) line_starts;

/* A line to quote in an error, or null. A generated graph may be one huge line, which is left out. */
static const char *source_line(ingot_session *session, ingot_table *lines_of, const ingot_location *at) {
    enum { LONGEST_QUOTE = 400 };
    if (!at->source || !at->source->text || at->line < 1) return nullptr;
    line_starts *lines = ingot_table_get(lines_of, at->source);
    if (!lines) {
        lines = INGOT_NEW(session, line_starts, 1);
        INGOT_PUSH(session, *lines, at->source->text);
        for (const char *end = at->source->text; (end = strchr(end, '\n'));)
            INGOT_PUSH(session, *lines, ++end);
        ingot_table_put(session, lines_of, at->source, lines);
    }
    if (at->line > lines->count) return nullptr;
    const char *line = lines->items[at->line - 1];
    int length = 0;
    while (length <= LONGEST_QUOTE && !strchr("\r\n", line[length]))
        length++;
    return length > LONGEST_QUOTE ? nullptr : ingot_format(session, "%.*s", length, line);
}

static void describe_checks(ingot_descriptor *d, const ingot_nodes *nodes) {
    ingot_check *checks = INGOT_NEW(d->session, ingot_check, nodes->count);
    ingot_table lines_of = {};
    for (int k = 0; k < nodes->count; k++) {
        const ingot_location *at = &nodes->items[k]->location;
        checks[k] = (ingot_check){nodes->items[k]->message,
                                  {at->source ? at->source->path : d->model.name, at->line, at->column,
                                   at->node, source_line(d->session, &lines_of, at)}};
    }
    d->code.check_count = nodes->count;
    d->code.checks = checks;
}

void ingot_describe_program(ingot_descriptor *descriptor, const ingot_program *program,
                            const ingot_machine *machine) {
    int count = machine->cpus.count;
    ingot_code_variant *variants = INGOT_NEW(descriptor->session, ingot_code_variant, count);
    for (int k = 0; k < count; k++) /* the runtime takes the first that it can run */
        variants[count - 1 - k] =
            (ingot_code_variant){machine->cpus.items[k].name, machine->cpus.items[k].features};
    descriptor->code = (ingot_code){.variant_count = count,
                                    .variants = variants,
                                    .scratch_slots = program->scratch_slots,
                                    .local_slots = program->local_slots,
                                    .bounds = program->bounds};
    describe_weights(descriptor, program);
    describe_checks(descriptor, &program->checks);
}
