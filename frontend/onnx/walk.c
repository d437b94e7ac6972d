/* Walks a model's graphs in order. What cannot be converted is noted, whatever depends on it is skipped, and
 * the walk goes on, so that one message lists all that is in the way. */
#include "frontend/onnx/node.h"
#include "frontend/onnx/refusals.h"
#include <string.h>

enum { NEWEST_OPSET = 26, MAX_NODES = 1 << 20, MAX_NESTING = 32 };

typedef INGOT_LIST(const Onnx__AttributeProto *) attributes;

typedef struct importer {
    onnx_script *s;
    onnx_model model;
    ingot_dictionary ops, functions; /* an op's first row; a local function, by "DOMAIN.NAME" */
    ingot_dictionary identifiers;    /* of the main graph's values */
    ingot_dictionary dims;
    onnx_refusals refusals;
    int nodes;
} importer;

/* The values of a graph, or of one call of a local function. */
typedef struct onnx_scope {
    importer *im;
    const struct onnx_scope *outer; /* of a subgraph */
    ingot_dictionary values;
    attributes attributes; /* of the call */
    int opset, depth;
} onnx_scope;

static const onnx_value refused; /* stands for what could not be converted */

/* ---- Refusals ---- */

static void refuse(importer *im, const char *reason, const char *subject) {
    onnx_refuse(im->model.session, &im->refusals, reason, subject);
}

/* Fails with nothing to add to the list. */
[[noreturn]] static void skip(const importer *im) {
    ingot_session_fail(im->model.session, "%s", "");
}

/* Runs a step, and notes its failure as "KIND: MESSAGE (SUBJECT)". */
static bool attempt(importer *im, void (*step)(void *), void *argument, const char *kind,
                    const char *subject) {
    onnx_script *s = im->s;
    onnx_block *block = s->block;
    ingot_region *region = s->b->region;
    ingot_location at = s->b->session->at;
    if (ingot_try(s->b->session, step, argument)) return true;
    s->block = block;
    s->b->region = region;
    s->b->session->at = at;
    if (*s->b->session->error) refuse(im, onnx_format(s, "%.80s: %s", kind, s->b->session->error), subject);
    return false;
}

/* ---- Names ---- */

/* A value of the main graph keeps one identifier, which is its own name if that is valid. */
static const char *identifier_of(const onnx_scope *scope, const char *name) {
    importer *im = scope->im;
    const char *identifier = scope->depth ? nullptr : ingot_lookup(&im->identifiers, name);
    if (identifier) return identifier;
    identifier = onnx_new_identifier(im->s, name);
    if (!scope->depth) ingot_define(im->model.session, &im->identifiers, name, identifier);
    return identifier;
}

static void reserve(importer *im, const char *name) {
    if (name && onnx_reserve(im->s, name)) ingot_define(im->model.session, &im->identifiers, name, name);
}

static void reserve_names(const onnx_scope *scope, const Onnx__GraphProto *graph) {
    for (size_t k = 0; k < graph->n_input; k++)
        reserve(scope->im, graph->input[k]->name);
    for (size_t k = 0; k < graph->n_initializer; k++)
        reserve(scope->im, graph->initializer[k]->name);
    for (size_t k = 0; k < graph->n_node; k++)
        for (size_t m = 0; m < graph->node[k]->n_output; m++)
            reserve(scope->im, graph->node[k]->output[m]);
    for (size_t k = 0; k < graph->n_input; k++)
        identifier_of(scope, onnx_text(graph->input[k]->name));
    for (size_t k = 0; k < graph->n_output; k++)
        identifier_of(scope, onnx_text(graph->output[k]->name));
}

const char *onnx_name(onnx_node *n, int output, const char *suffix) {
    const char *name = onnx_wants(n, output) ? n->proto->output[output] : n->op->type;
    if (!suffix) return identifier_of(n->scope, name);
    return onnx_new_identifier(n->s, onnx_format(n->s, "%s_%s", name, suffix));
}

/* ---- Values ---- */

static void bind(onnx_scope *scope, const char *name, const onnx_value *value) {
    if (!*name) return;
    if (ingot_lookup(&scope->values, name)) refuse(scope->im, "a name has two values", name);
    ingot_define(scope->im->model.session, &scope->values, name, value);
}

static const onnx_value *value_of(const onnx_scope *scope, const char *name) {
    const importer *im = scope->im;
    for (; scope; scope = scope->outer) {
        const onnx_value *value = ingot_lookup(&scope->values, name);
        if (value == &refused) skip(im);
        if (value) return value;
    }
    ingot_session_fail(im->model.session, "nothing before it defines '%s'", name);
}

/* An input, initializer or output. */
typedef struct item {
    onnx_scope *scope;
    const void *proto;
    const char *name;
    const onnx_value *value;
} item;

static void define_item(onnx_scope *scope, void (*step)(void *), const char *kind, const void *proto,
                        const char *name) {
    item it = {scope, proto, onnx_text(name), &refused};
    attempt(scope->im, step, &it, kind, it.name);
    bind(scope, it.name, it.value);
}

static void read_initializer(void *argument) {
    item *it = argument;
    importer *im = it->scope->im;
    ingot_tensor tensor = onnx_read_tensor(&im->model, it->proto);
    it->value = onnx_add_constant(im->s, identifier_of(it->scope, it->name), &tensor);
}

static ingot_expr *read_dim(importer *im, const Onnx__TensorShapeProto__Dimension *dim) {
    onnx_script *s = im->s;
    if (dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_VALUE && dim->dim_value >= 0)
        return ingot_require_size(s->b, nullptr, ingot_int(s->b, INGOT_INT64, dim->dim_value), "a dim");
    bool is_named = dim->value_case == ONNX__TENSOR_SHAPE_PROTO__DIMENSION__VALUE_DIM_PARAM;
    const char *name = is_named ? dim->dim_param : "";
    if (!*name || strcmp(name, "?") == 0 || strcmp(name, "None") == 0) return onnx_add_dim(s, nullptr);
    ingot_expr *symbol = ingot_lookup(&im->dims, name);
    if (!symbol) symbol = onnx_add_dim(s, onnx_new_identifier(s, strcmp(name, "ragged") ? name : "ragged_"));
    ingot_define(s->b->session, &im->dims, name, symbol);
    return symbol;
}

static void read_input(void *argument) {
    item *it = argument;
    importer *im = it->scope->im;
    ingot_builder *b = im->s->b;
    const Onnx__TypeProto__Tensor *type = onnx_tensor_type(it->proto);
    if (!type) ingot_fail(b, "a sequence, map or optional is not supported");
    if (!type->shape) ingot_fail(b, "its rank must be stated");
    if (type->shape->n_dim > INGOT_MAX_RANK) ingot_fail(b, "a tensor has at most %d dims", INGOT_MAX_RANK);
    ingot_shape shape = {};
    for (size_t k = 0; k < type->shape->n_dim; k++)
        ingot_add_axis(b, &shape, read_dim(im, type->shape->dim[k]));
    ingot_require_addressable(b, &shape);
    it->value = onnx_add_input(im->s, identifier_of(it->scope, it->name),
                               onnx_dtype(b->session, type->elem_type), &shape);
}

static void write_output(void *argument) {
    item *it = argument;
    onnx_script *s = it->scope->im->s;
    const onnx_value *value = onnx_as_given(s, value_of(it->scope, it->name));
    if (!value->node) ingot_fail(s->b, "a sequence is not supported");
    const Onnx__TypeProto__Tensor *type = onnx_tensor_type(it->proto);
    if (type && type->elem_type && onnx_dtype(s->b->session, type->elem_type) != value->node->dtype)
        ingot_fail(s->b, "it is declared as %s, but is %s",
                   ingot_type_name(onnx_dtype(s->b->session, type->elem_type)),
                   ingot_type_name(value->node->dtype));
    onnx_add_output(s, identifier_of(it->scope, it->name), value);
}

/* ---- Nodes ---- */

static bool is_standard(const char *domain) {
    return !*onnx_text(domain) || strcmp(domain, "ai.onnx") == 0;
}

static const char *full_name(importer *im, const char *domain, const char *name) {
    return is_standard(domain) ? onnx_text(name) : onnx_format(im->s, "%s.%s", domain, onnx_text(name));
}

static int opset_of(importer *im, size_t count, Onnx__OperatorSetIdProto *const *imports, int fallback) {
    for (size_t k = 0; k < count; k++) {
        if (!is_standard(imports[k]->domain)) continue;
        if (imports[k]->version < 1 || imports[k]->version > NEWEST_OPSET)
            ingot_fail(im->s->b, "opset %lld is not supported; the newest is %d",
                       (long long)imports[k]->version, NEWEST_OPSET);
        return (int)imports[k]->version;
    }
    return fallback;
}

static const onnx_op *find_op(const importer *im, const char *type, int opset) {
    const onnx_op *found = nullptr;
    for (const onnx_op *op = ingot_lookup(&im->ops, type); op && op->type && !strcmp(op->type, type); op++)
        if (op->since <= opset) found = op;
    return found;
}

static const char *label_of(const Onnx__NodeProto *node) {
    return *onnx_text(node->name) || !node->n_output ? onnx_text(node->name) : node->output[0];
}

/* Lists the unknown ops beforehand, since the walk never enters a subgraph whose node it skips. */
static void find_unknown_ops(importer *im, size_t count, Onnx__NodeProto *const *nodes, ingot_table *seen,
                             int depth) {
    for (size_t k = 0; k < count && depth <= MAX_NESTING; k++) {
        const char *type = full_name(im, nodes[k]->domain, nodes[k]->op_type);
        const Onnx__FunctionProto *function = ingot_lookup(&im->functions, type);
        if (function && !ingot_table_get(seen, function)) {
            ingot_table_put(im->model.session, seen, function, function);
            find_unknown_ops(im, function->n_node, function->node, seen, depth + 1);
        } else if (!function && !ingot_lookup(&im->ops, type)) {
            refuse(im, onnx_format(im->s, "%.80s: the op is not supported", type), label_of(nodes[k]));
        }
        for (size_t m = 0; m < nodes[k]->n_attribute; m++) {
            const Onnx__GraphProto *graph = nodes[k]->attribute[m]->g;
            if (graph) find_unknown_ops(im, graph->n_node, graph->node, seen, depth + 1);
        }
    }
}

static const Onnx__AttributeProto *find_attribute(attributes list, const char *name) {
    for (int k = 0; k < list.count; k++)
        if (strcmp(onnx_text(list.items[k]->name), name) == 0) return list.items[k];
    return nullptr;
}

/* Inside a function, an attribute may refer to one of the call's. */
static attributes read_attributes(onnx_node *n) {
    enum { MAX_ATTRIBUTES = 256 };
    attributes list = {};
    if (n->proto->n_attribute > MAX_ATTRIBUTES) onnx_fail(n, "it has over %d attributes", MAX_ATTRIBUTES);
    for (size_t k = 0; k < n->proto->n_attribute; k++) {
        const Onnx__AttributeProto *own = n->proto->attribute[k], *meant = own;
        if (*onnx_text(own->ref_attr_name)) meant = find_attribute(n->scope->attributes, own->ref_attr_name);
        if (!meant) continue;
        Onnx__AttributeProto *named = INGOT_NEW(n->s->b->session, Onnx__AttributeProto, 1);
        *named = *meant;
        named->name = own->name;
        onnx_push(n, list, named);
    }
    return list;
}

static void walk_nodes(onnx_scope *scope, size_t count, Onnx__NodeProto *const *nodes);

static onnx_scope inner_scope(onnx_node *n) {
    if (n->scope->depth == MAX_NESTING)
        onnx_fail(n, "graphs and functions nest more than %d deep", MAX_NESTING);
    return (onnx_scope){n->scope->im, n->scope, {{}}, n->scope->attributes, n->opset, n->scope->depth + 1};
}

/* The defaults are in a field that is newer than the oldest onnx.proto that we build with. */
static void add_default_attributes(onnx_node *n, const Onnx__FunctionProto *function, attributes *list) {
    enum { ATTRIBUTE_PROTO_FIELD = 11 };
    for (unsigned k = 0; k < function->base.n_unknown_fields; k++) {
        const ProtobufCMessageUnknownField *field = &function->base.unknown_fields[k];
        if (field->tag != ATTRIBUTE_PROTO_FIELD || field->wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
            continue;
        size_t prefix = 1; /* the length, as a varint */
        while (field->data[prefix - 1] & 0x80)
            prefix++;
        const Onnx__AttributeProto *fallback =
            onnx_unpack(n->s->b->session, &onnx__attribute_proto__descriptor,
                        (ProtobufCBinaryData){field->len - prefix, field->data + prefix});
        if (!fallback) onnx_fail(n, "the function's attributes are malformed");
        onnx_push(n, *list, fallback);
    }
}

static void call_function(onnx_node *n, const Onnx__FunctionProto *function, onnx_values inputs) {
    static const onnx_value left_out;
    onnx_scope scope = inner_scope(n);
    scope.outer = nullptr;
    scope.opset = opset_of(scope.im, function->n_opset_import, function->opset_import, n->opset);
    scope.attributes = read_attributes(n);
    add_default_attributes(n, function, &scope.attributes);
    for (size_t k = 0; k < function->n_input; k++)
        bind(&scope, function->input[k],
             k < (size_t)inputs.count && inputs.items[k] ? inputs.items[k] : &left_out);
    walk_nodes(&scope, function->n_node, function->node);
    for (size_t k = 0; k < function->n_output; k++)
        onnx_give(n, value_of(&scope, function->output[k]));
}

static void convert_node(void *argument) {
    onnx_node *n = argument;
    importer *im = n->scope->im;
    const char *type = full_name(im, n->proto->domain, n->proto->op_type);
    const Onnx__FunctionProto *function = ingot_lookup(&im->functions, type);
    if (!function && !ingot_lookup(&im->ops, type)) {
        if (im->refusals.list.count) skip(im);
        onnx_fail(n, "the op is not supported");
    }
    onnx_values inputs = {};
    for (size_t k = 0; k < n->proto->n_input; k++) {
        const onnx_value *input = *n->proto->input[k] ? value_of(n->scope, n->proto->input[k]) : nullptr;
        onnx_push(n, inputs, input && (input->text || input->is_sequence) ? input : nullptr);
    }
    if (function) {
        call_function(n, function, inputs);
    } else {
        n->op = find_op(im, type, n->opset);
        if (!n->op) onnx_fail(n, "opset %d is too old", n->opset);
        attributes list = read_attributes(n);
        onnx_bind(n, inputs, list.count, list.items);
        if (n->op->convert)
            n->op->convert(n);
        else
            onnx_run(n, "%s", n->op->program);
    }
    for (int k = n->outputs.count; k < (int)n->proto->n_output; k++)
        if (onnx_wants(n, k)) onnx_fail(n, "output %d is not supported", k);
}

static void walk_nodes(onnx_scope *scope, size_t count, Onnx__NodeProto *const *nodes) {
    importer *im = scope->im;
    for (size_t k = 0; k < count; k++) {
        if (im->nodes++ == MAX_NODES) refuse(im, "the model has too many nodes", label_of(nodes[k]));
        if (im->nodes > MAX_NODES) skip(im);
        onnx_node n = {im->s, &im->model, scope, nodes[k], .opset = scope->opset};
        bool is_done = attempt(im, convert_node, &n, onnx_text(nodes[k]->op_type), label_of(nodes[k]));
        for (int m = 0; m < (int)nodes[k]->n_output; m++)
            if (onnx_wants(&n, m)) bind(scope, nodes[k]->output[m], is_done ? n.outputs.items[m] : &refused);
    }
}

/* ---- Graphs ---- */

static void read_initializers(onnx_scope *scope, const Onnx__GraphProto *graph) {
    for (size_t k = 0; k < graph->n_initializer; k++)
        define_item(scope, read_initializer, "initializer", graph->initializer[k],
                    graph->initializer[k]->name);
    for (size_t k = 0; k < graph->n_sparse_initializer; k++) {
        const Onnx__TensorProto *values = graph->sparse_initializer[k]->values;
        const char *name = values ? onnx_text(values->name) : "";
        refuse(scope->im, "initializer: a sparse tensor is not supported", name);
        bind(scope, name, &refused);
    }
}

const Onnx__GraphProto *onnx_graph(onnx_node *n, const char *name) {
    const Onnx__AttributeProto *attribute = onnx_argument_of(n, name)->attribute;
    if (!attribute || !attribute->g) onnx_fail(n, "'%s' must be a graph", name);
    return attribute->g;
}

onnx_values onnx_walk(onnx_node *n, const Onnx__GraphProto *graph, onnx_values inputs) {
    onnx_scope scope = inner_scope(n);
    if (graph->n_input != (size_t)inputs.count)
        onnx_fail(n, "its graph takes %zu inputs, not %d", graph->n_input, inputs.count);
    for (int k = 0; k < inputs.count; k++)
        bind(&scope, onnx_text(graph->input[k]->name), inputs.items[k]);
    read_initializers(&scope, graph);
    walk_nodes(&scope, graph->n_node, graph->node);
    onnx_values outputs = {};
    for (size_t k = 0; k < graph->n_output; k++)
        onnx_push(n, outputs, onnx_as_given(n->s, value_of(&scope, onnx_text(graph->output[k]->name))));
    return outputs;
}

static void list_ops(importer *im) {
    ingot_session *session = im->model.session;
    for (size_t k = 0; onnx_op_table[k]; k++)
        for (const onnx_op *op = onnx_op_table[k]; op->type; op++)
            if (!ingot_lookup(&im->ops, op->type)) ingot_define(session, &im->ops, op->type, op);
    for (size_t k = 0; k < im->model.proto->n_functions; k++) {
        const Onnx__FunctionProto *function = im->model.proto->functions[k];
        const char *name = full_name(im, function->domain, function->name);
        if (ingot_lookup(&im->functions, name)) refuse(im, "function: overloads are not supported", name);
        ingot_define(session, &im->functions, name, function);
    }
}

static void walk_main_graph(void *argument) {
    importer *im = argument;
    const Onnx__ModelProto *model = im->model.proto;
    const Onnx__GraphProto *graph = model->graph;
    onnx_scope scope = {im, .opset = opset_of(im, model->n_opset_import, model->opset_import, 1)};
    find_unknown_ops(im, graph->n_node, graph->node, &(ingot_table){}, 0);
    reserve_names(&scope, graph);
    read_initializers(&scope, graph);
    ingot_dictionary is_listed = {};
    for (size_t k = 0; k < graph->n_input; k++) /* one that has an initializer is a constant */
        if (!ingot_lookup(&scope.values, onnx_text(graph->input[k]->name)))
            define_item(&scope, read_input, "input", graph->input[k], graph->input[k]->name);
    walk_nodes(&scope, graph->n_node, graph->node);
    if (!graph->n_output) ingot_fail(im->s->b, "it has no outputs");
    for (size_t k = 0; k < graph->n_output; k++) {
        item it = {&scope, graph->output[k], onnx_text(graph->output[k]->name)};
        if (!ingot_lookup(&is_listed, it.name)) attempt(im, write_output, &it, "output", it.name);
        ingot_define(im->model.session, &is_listed, it.name, it.name);
    }
}

ingot_import onnx_import(onnx_model model, const char *weight_file) {
    importer *im = INGOT_NEW(model.session, importer, 1);
    *im = (importer){onnx_new_script(model.session), model};
    const char *file = basename(model.path), *dot = strrchr(file, '.');
    list_ops(im);
    attempt(im, walk_main_graph, im, "model", file);
    onnx_report_refusals(model.session, &im->refusals);
    const char *stem = dot ? onnx_format(im->s, "%.*s", (int)(dot - file), file) : file;
    ingot_import import = onnx_finish_script(im->s, stem, weight_file);
    import.files = im->model.files;
    return import;
}
