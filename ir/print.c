/* Expressions and the tensor graph as text. */
#include "ir/print.h"
#include "ir/rewrite.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

enum { INLINE_WEIGHT = 24, QUOTED_WEIGHT = 200 };

static const char *const op_names[] = {
#define INGOT_OPCODE(NAME, name, cost) name,
#include "ir/opcodes.def"
#undef INGOT_OPCODE
};

const char *ingot_op_name(ingot_opcode op) {
    return op_names[op];
}

static bool is_infix(const ingot_expr *e) {
    return e->op == INGOT_SUM || e->op == INGOT_PRODUCT || !isalpha((unsigned char)op_names[e->op][0]);
}

static void print_operand(const ingot_printer *p, const ingot_expr *e) {
    bool brackets = is_infix(e) && !ingot_table_get(&p->named, e);
    fputs(brackets ? "(" : "", p->out);
    ingot_print_expr(p, e);
    fputs(brackets ? ")" : "", p->out);
}

static void print_list(const ingot_printer *p, const char *brackets, int count, ingot_expr *const *items) {
    fputc(brackets[0], p->out);
    for (int k = 0; k < count; k++) {
        fputs(k ? ", " : "", p->out);
        ingot_print_expr(p, items[k]);
    }
    fputc(brackets[1], p->out);
}

static void print_sum(const ingot_printer *p, const ingot_expr *e) {
    for (int k = 0; k <= e->count; k++) {
        int64_t factor = k < e->count ? e->factors[k] : e->integer;
        uint64_t size = factor < 0 ? 0 - (uint64_t)factor : (uint64_t)factor;
        if (!factor) continue;
        fputs(factor < 0 ? (k ? " - " : "-") : k ? " + " : "", p->out);
        if (k == e->count || size != 1) fprintf(p->out, "%" PRIu64 "%s", size, k < e->count ? " * " : "");
        if (k < e->count)
            (e->operands[k]->op == INGOT_PRODUCT ? ingot_print_expr : print_operand)(p, e->operands[k]);
    }
}

static void print_constant(FILE *out, const ingot_expr *e) {
    if (ingot_is_float(e->type))
        fprintf(out, "%.9g", e->real);
    else if (e->type == INGOT_BOOL)
        fputs(e->integer ? "true" : "false", out);
    else
        fprintf(out, ingot_is_unsigned(e->type) ? "%" PRIu64 : "%" PRId64, e->integer);
}

static void print_definition(const ingot_printer *p, const ingot_expr *e) {
    FILE *out = p->out;
    if (e->op == INGOT_CONST) {
        print_constant(out, e);
    } else if (e->op == INGOT_VAR) {
        if (e->integer < 0)
            fputs("total", out);
        else
            fprintf(out, "%c%" PRId64, e->integer < INGOT_MAX_AXES ? 'i' : 'v', e->integer);
    } else if (e->op == INGOT_SYMBOL) {
        fputs(e->name ? e->name : "?", out);
    } else if (e->op == INGOT_LANE) {
        fprintf(out, "lane<%d>", e->lanes);
    } else if (e->op == INGOT_SUM) {
        print_sum(p, e);
    } else if (is_infix(e)) {
        for (int k = 0; k < e->count; k++) {
            if (k) fprintf(out, " %s ", e->op == INGOT_PRODUCT ? "*" : op_names[e->op]);
            print_operand(p, e->operands[k]);
        }
    } else if (ingot_reads_node(e)) {
        fprintf(out, "%%%d", e->node->id);
        if (e->op != INGOT_LOAD) fprintf(out, ".%s", op_names[e->op]);
        print_list(p, "[]", e->count, e->operands);
    } else {
        bool is_typed = e->op == INGOT_CAST || e->op == INGOT_PAIR;
        fputs(e->op == INGOT_APPLY  ? e->function->name
              : e->op == INGOT_CALL ? e->routine->symbol
              : is_typed            ? ingot_type_name(e->type)
                                    : op_names[e->op],
              out);
        if (e->op == INGOT_READ || e->op == INGOT_BITCAST) fprintf(out, "<%s>", ingot_type_name(e->type));
        for (int k = 0; e->op == INGOT_SHUFFLE && k < e->lanes; k++)
            fprintf(out, "%c%" PRId64 "%s", k ? ' ' : '<', e->factors[k], k == e->lanes - 1 ? ">" : "");
        print_list(p, "()", e->count, e->operands);
    }
}

void ingot_print_expr(const ingot_printer *p, const ingot_expr *e) {
    if (ingot_table_get(&p->named, e))
        fprintf(p->out, "e%d", e->id);
    else
        print_definition(p, e);
}

void ingot_print_parts(ingot_printer *p, ingot_expr *e) {
    for (int k = 0; e && k < e->count; k++) {
        ingot_expr *part = e->operands[k];
        if (part->weight <= INLINE_WEIGHT || ingot_table_get(&p->named, part)) continue;
        ingot_print_parts(p, part);
        fprintf(p->out, "%*se%d = ", p->indent, "", part->id);
        print_definition(p, part);
        fputc('\n', p->out);
        ingot_table_put(p->b->session, &p->named, part, part);
    }
}

const char *ingot_expr_text(ingot_builder *b, const ingot_expr *e) {
    if (e->min == e->max) return ingot_format(b->session, "%" PRId64, e->min);
    if (e->weight > QUOTED_WEIGHT) return "?";
    char *text = nullptr;
    size_t length;
    ingot_printer printer = {.b = b, .out = open_memstream(&text, &length)};
    if (!printer.out) ingot_fail(b, "out of memory");
    ingot_print_expr(&printer, e);
    fclose(printer.out);
    ingot_on_release(b->session, free, text);
    return text;
}

/* Users know a dim by the inputs' dims; one that comes from data has no name. */
static const char *dim_text(ingot_builder *b, ingot_expr *dim) {
    if (dim->weight > QUOTED_WEIGHT) return "?";
    ingot_expr_set parts = {};
    ingot_collect(b, &parts, dim);
    for (int k = 0; k < parts.list.count; k++)
        if (ingot_reads_node(parts.list.items[k])) return "?";
    return ingot_expr_text(b, dim);
}

const char *ingot_tensor_text(ingot_builder *b, const ingot_node *node) {
    const char *dims = "";
    for (int axis = 0; axis < node->shape.rank; axis++) {
        bool is_ragged = axis && axis <= node->shape.ragged_rank;
        dims = ingot_format(b->session, "%s%s%s", dims, axis ? ", " : "",
                            is_ragged ? "ragged" : dim_text(b, node->shape.dims[axis]));
    }
    return ingot_format(b->session, "%s[%s]", ingot_type_name(node->dtype), dims);
}

/* ---- The graph ---- */

const char *ingot_primitive_name(ingot_primitive primitive) {
    static const char *const names[] = {
        [INGOT_INPUT] = "input",     [INGOT_CONSTANT] = "constant", [INGOT_MAP] = "map",
        [INGOT_VIEW] = "view",       [INGOT_REDUCE] = "reduce",     [INGOT_SCAN] = "scan",
        [INGOT_SCATTER] = "scatter", [INGOT_COMPACT] = "compact",   [INGOT_ROWS] = "rows",
        [INGOT_CHECK] = "check",     [INGOT_LOOP] = "loop",         [INGOT_BRANCH] = "branch",
        [INGOT_STATE] = "state",     [INGOT_RESULT] = "result"};
    return names[primitive];
}

static void print_field(const ingot_printer *p, const char *label, const ingot_expr *e) {
    if (!e) return;
    fprintf(p->out, " %s ", label);
    ingot_print_expr(p, e);
}

static void print_ids(FILE *out, const char *label, ingot_nodes nodes) {
    for (int k = 0; k < nodes.count; k++)
        fprintf(out, "%s %%%d", k ? "," : label, nodes.items[k]->id);
}

static void print_node(ingot_printer *p, ingot_node *node) {
    static const char *const combiners[] = {"add", "mul", "max", "min", "replace"};
    ingot_primitive primitive = node->primitive;
    p->indent = 0;
    for (const ingot_region *region = node->region; region->parent; region = region->parent)
        p->indent += 2;
    ingot_bodies bodies = ingot_bodies_of(node);
    for (int k = 0; k < bodies.count; k++)
        ingot_print_parts(p, *bodies.at[k]);
    fprintf(p->out, "%*s%%%d = %s", p->indent, "", node->id, ingot_primitive_name(primitive));
    if (primitive == INGOT_REDUCE || primitive == INGOT_SCAN || primitive == INGOT_SCATTER)
        fprintf(p->out, " %s", combiners[node->combiner]);
    if (primitive == INGOT_SCAN) fprintf(p->out, " %s i%d", node->reverse ? "down" : "up", node->axis);
    if (node->routine) fprintf(p->out, " %s", node->routine->symbol);
    if (primitive != INGOT_CHECK && !node->bodies[0]) {
        fprintf(p->out, " %s", ingot_type_name(node->dtype));
        print_list(p, "[]", node->shape.rank, node->shape.dims);
    }
    if (node->domain.rank && primitive != INGOT_MAP) {
        fputs(" over ", p->out);
        print_list(p, "[]", node->domain.rank, node->domain.dims);
    }
    print_field(p, "of", node->value);
    print_field(p, primitive == INGOT_LOOP ? "times" : "if", node->condition);
    if (node->finish && node->finish->op != INGOT_VAR)
        print_field(p, primitive == INGOT_SCATTER ? "from" : "then", node->finish);
    if (node->arguments.count) {
        fputs(" with ", p->out);
        print_list(p, "()", node->arguments.count, node->arguments.items);
    }
    print_ids(p->out, " on", node->sources);
    for (int k = 0; k < 2 && node->bodies[k]; k++)
        print_ids(p->out, " giving", node->bodies[k]->results);
    if (node->location.node) fprintf(p->out, "  # %s", node->location.node);
    fputc('\n', p->out);
}

void ingot_print_graph(ingot_builder *b, FILE *out) {
    ingot_printer printer = {.b = b, .out = out};
    ingot_nodes nodes = ingot_live_nodes(b);
    for (int k = 0; k < nodes.count; k++)
        print_node(&printer, nodes.items[k]);
    for (int k = 0; k < b->outputs.count; k++)
        fprintf(out, "output %s = %%%d\n", b->outputs.items[k].name, b->outputs.items[k].tensor->id);
}
