/* Prints a graph's types and the op table. */
#include "driver/report.h"
#include <string.h>

static void print_section(const char *title, const ingot_named_type *items, int count, FILE *out) {
    if (count > 0) fprintf(out, "%s:\n", title);
    for (int k = 0; k < count; k++)
        fprintf(out, "  %s: %s\n", items[k].name, items[k].type);
}

void ingot_print_types(const ingot_graph_file *file, FILE *out) {
    print_section("inputs", file->inputs.items, file->inputs.count, out);
    print_section("weights", file->weights.items, file->weights.count, out);
    print_section("nodes", file->nodes.items, file->nodes.count, out);
}

static ingot_library *new_library(ingot_session *session) {
    return ingot_new_library(ingot_new_builder(session));
}

/* "math.top_k(input, k=1)" */
static const char *call_text(ingot_session *session, const ingot_op *op) {
    return op->property ? op->path : ingot_format(session, "%s(%s)", op->path, op->signature);
}

void ingot_print_ops(ingot_session *session, FILE *out) {
    ingot_ops ops = ingot_list_ops(new_library(session));
    for (int k = 0; k < ops.count; k++)
        fprintf(out, "%s\n", call_text(session, ops.items[k]));
}

/* The summary, other names and raggedness, with each name between `quote`s. */
static void print_description(const ingot_op *op, const char *quote, FILE *out) {
    fputs(op->summary, out);
    if (op->ragged) fputs(" Takes ragged tensors.", out);
    const char *before = " Also";
    for (const char *alias = op->aliases; alias && *alias; alias += strspn(alias, " ")) {
        int length = (int)strcspn(alias, " ");
        fprintf(out, "%s %s%.*s%s", before, quote, length, alias, quote);
        alias += length;
        before = ",";
    }
    fputs(*before == ',' ? ".\n" : "\n", out);
}

void ingot_print_op(ingot_session *session, const char *name, FILE *out) {
    const ingot_library *library = new_library(session);
    const ingot_op *op = ingot_find_op(library, name);
    if (!op) {
        const char *nearest = ingot_nearest_op(library, name);
        if (nearest) ingot_session_fail(session, "unknown op '%s'; did you mean '%s'?", name, nearest);
        ingot_session_fail(session, "unknown op '%s'; `ingot ops` lists them", name);
    }
    fprintf(out, "%s\n  ", call_text(session, op));
    print_description(op, "", out);
}

/* "math" for math.top_k, "tf" for reshape. */
static const char *module_of(ingot_session *session, const ingot_op *op) {
    const char *dot = strchr(op->path, '.');
    return dot ? ingot_format(session, "%.*s", (int)(dot - op->path), op->path) : "tf";
}

static void print_module(ingot_session *session, const ingot_ops *ops, const char *module, FILE *out) {
    fprintf(out, "\n## %s\n\n", module);
    for (int k = 0; k < ops->count; k++) {
        if (strcmp(module_of(session, ops->items[k]), module) != 0) continue;
        fprintf(out, "- `%s`  \n  ", call_text(session, ops->items[k]));
        print_description(ops->items[k], "`", out);
    }
}

void ingot_print_op_reference(ingot_session *session, FILE *out) {
    ingot_ops ops = ingot_list_ops(new_library(session));
    fprintf(out,
            "# Ops\n\n"
            "<!-- Generated from the op table: ingot ops --markdown > docs/ops.md -->\n\n"
            "Each of these %d ops means what the TensorFlow call of that name means. A graph spells an op by "
            "its path,\n"
            "with or without `tf.`, or by its last part alone. `Tensor` and `RaggedTensor` hold operators, "
            "attributes\n"
            "and methods. `ingot ops NAME` prints one entry.\n",
            ops.count);
    const char *module = "tf";
    print_module(session, &ops, module, out);
    for (int k = 0; k < ops.count; k++) { /* sorted by path, so a module's ops lie together */
        const char *next = module_of(session, ops.items[k]);
        if (strcmp(next, module) != 0 && strcmp(next, "tf") != 0)
            print_module(session, &ops, module = next, out);
    }
}
