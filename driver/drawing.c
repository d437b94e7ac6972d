/* Draws the values that a graph file names. The edges come from the tensor IR, whose nodes each remember the
 * value that they were built for. A value that several kernels compute is drawn in each of them. */
#include "driver/drawing.h"
#include "driver/outputs.h"
#include "driver/tool.h"
#include "frontend/names.h"
#include "ir/rewrite.h"

enum { NO_KERNEL = -1 };

typedef struct value {
    int id;
    const char *name, *type;
    const char *style;
    bool is_output;
    INGOT_LIST(struct value *) sources;
    ingot_table has_source;
    INGOT_LIST(int) kernels; /* that compute it, in order; just NO_KERNEL if none does */
} value;

struct ingot_drawing {
    ingot_session *session;
    ingot_builder *graph;
    ingot_dictionary by_name;
    INGOT_LIST(value *) values;
};

static value *value_named(ingot_drawing *d, const char *name) {
    value *v = ingot_lookup(&d->by_name, name);
    if (v) return v;
    v = INGOT_NEW(d->session, value, 1);
    *v = (value){d->values.count, name, "", "fillcolor=white"};
    ingot_define(d->session, &d->by_name, name, v);
    INGOT_PUSH(d->session, d->values, v);
    return v;
}

/* Null for a node that belongs to no named value. */
static value *value_of(ingot_drawing *d, const ingot_node *node) {
    const char *name =
        node->primitive == INGOT_INPUT ? d->graph->inputs.items[node->position].name : node->location.node;
    return name ? value_named(d, name) : nullptr;
}

static void connect(ingot_drawing *d, value *from, value *to) {
    if (!from || from == to || ingot_table_get(&to->has_source, from)) return;
    ingot_table_put(d->session, &to->has_source, from, from);
    INGOT_PUSH(d->session, to->sources, from);
}

/* Row splits get no edge: every ragged value would have one from far upstream. */
static void connect_operands(ingot_drawing *d, ingot_node *node, value *to) {
    ingot_expr_set sizes = {};
    ingot_collect_sizes(d->graph, &sizes, node);
    ingot_table splits = {};
    for (int k = 0; k < sizes.list.count; k++) {
        const ingot_expr *e = sizes.list.items[k];
        if (e->op == INGOT_ROW_START || e->op == INGOT_ROW_LENGTH)
            ingot_table_put(d->session, &splits, e->node, e);
    }
    ingot_nodes operands = ingot_operands_of(d->graph, node);
    for (int k = 0; k < operands.count; k++)
        if (!ingot_table_get(&splits, operands.items[k])) connect(d, value_of(d, operands.items[k]), to);
}

static void describe(ingot_drawing *d, const ingot_named_type *types, int count, const char *style) {
    for (int k = 0; k < count; k++) {
        value *v = ingot_lookup(&d->by_name, types[k].name);
        if (!v) continue;
        v->type = types[k].type;
        if (style) v->style = style;
    }
}

ingot_drawing *ingot_sketch_graph(const ingot_graph_file *file) {
    ingot_builder *graph = file->graph;
    ingot_drawing *d = INGOT_NEW(graph->session, ingot_drawing, 1);
    *d = (ingot_drawing){graph->session, graph};
    for (int k = 0; k < graph->inputs.count; k++)
        value_named(d, graph->inputs.items[k].name);
    ingot_nodes nodes = ingot_live_nodes(graph);
    for (int k = 0; k < nodes.count; k++) {
        value *v = value_of(d, nodes.items[k]);
        if (!v) continue;
        v->type = ingot_tensor_text(graph, nodes.items[k]); /* unless the file says, below */
        connect_operands(d, nodes.items[k], v);
    }
    for (int k = 0; k < graph->outputs.count; k++) {
        value *output = value_named(d, graph->outputs.items[k].name);
        output->is_output = true;
        connect(d, value_of(d, graph->outputs.items[k].tensor), output);
    }
    describe(d, file->inputs.items, file->inputs.count, "fillcolor=\"#d9ead3\"");
    describe(d, file->weights.items, file->weights.count, "fillcolor=\"#fff2cc\"");
    describe(d, file->nodes.items, file->nodes.count, nullptr);
    return d;
}

/* Inside double quotes, where Graphviz also reads HTML entities. */
static void print_text(const char *text, FILE *out) {
    for (const char *c = text; *c; c++) {
        if (*c == '"' || *c == '\\') putc('\\', out);
        putc((unsigned char)*c < ' ' ? ' ' : *c, out);
        if (*c == '&') fputs("amp;", out);
    }
}

static void print_value(const value *v, int kernel, FILE *out) {
    fprintf(out, "%*s\"%d in %d\" [%s%s, label=\"", kernel == NO_KERNEL ? 2 : 4, "", v->id, kernel, v->style,
            v->is_output ? ", penwidth=2.5" : "");
    print_text(v->name, out);
    fputs("\\n", out);
    print_text(v->type, out);
    fputs("\"];\n", out);
}

static void print_kernel(ingot_drawing *d, const ingot_kernel_summary *kernel, int index, FILE *out) {
    fprintf(out, "  subgraph cluster_%d {\n    style=\"filled,rounded\"; labeljust=l; %s; label=\"", index,
            kernel->is_check ? "color=\"#999999\"; fillcolor=\"#f3f3f3\""
                             : "color=\"#3c78d8\"; fillcolor=\"#dfe9f8\"");
    print_text(kernel->name, out);
    fputs("\";\n", out);
    for (int k = 0; k < kernel->nodes.count; k++) {
        value *v = value_named(d, kernel->nodes.items[k]);
        INGOT_PUSH(d->session, v->kernels, index);
        print_value(v, index, out);
    }
    fputs("  }\n", out);
}

/* The copy of `source` that a kernel reads: its own, or else the last one computed before it. */
static int kernel_to_read(const value *source, int reader) {
    int k = source->kernels.count - 1;
    while (k > 0 && reader != NO_KERNEL && source->kernels.items[k] > reader)
        k--;
    return source->kernels.items[k];
}

static void print_edges(const value *v, FILE *out) {
    for (int k = 0; k < v->kernels.count; k++) {
        int kernel = v->kernels.items[k];
        for (value **source = v->sources.items; source < v->sources.items + v->sources.count; source++)
            fprintf(out, "  \"%d in %d\" -> \"%d in %d\";\n", (*source)->id, kernel_to_read(*source, kernel),
                    v->id, kernel);
    }
}

void ingot_print_dot(ingot_drawing *d, const ingot_program *program, FILE *out) {
    fprintf(out,
            "digraph \"%s\" {\n  fontname=Helvetica; fontsize=11;\n"
            "  node [shape=box, style=\"filled,rounded\", fontname=Helvetica, fontsize=11];\n",
            d->graph->name);
    for (int k = 0; k < program->kernels.count; k++)
        print_kernel(d, &program->kernels.items[k], k, out);
    for (int k = 0; k < d->values.count; k++) {
        value *v = d->values.items[k];
        if (v->kernels.count > 0) continue;
        INGOT_PUSH(d->session, v->kernels, NO_KERNEL);
        print_value(v, NO_KERNEL, out);
    }
    for (int k = 0; k < d->values.count; k++)
        print_edges(d->values.items[k], out);
    fputs("}\n", out);
}

void ingot_print_svg(ingot_drawing *d, const ingot_program *program) {
    FILE *dot = ingot_own_stream(d->session, tmpfile(), "a temporary file");
    ingot_print_dot(d, program, dot);
    ingot_check_written(d->session, dot, "a temporary file");
    if (fseek(dot, 0, SEEK_SET)) ingot_session_fail(d->session, "cannot read a temporary file");
    ingot_run_tool(d->session, "Graphviz", (const char *[]){"dot", "-Tsvg", nullptr}, fileno(dot));
}
