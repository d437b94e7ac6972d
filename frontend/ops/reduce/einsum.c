/* einsum: reads the equation, and multiplies the operands two at a time, the smallest result first. */
#include "frontend/op.h"
#include "frontend/ops/array.h"
#include "frontend/ops/reduce/contraction.h"
#include <ctype.h>
#include <string.h>

enum {
    MAX_OPERANDS = 64,
    LABEL_COUNT = 128,  /* ASCII */
    UNKNOWN_SIZE = 1000 /* what the search for an order takes a run-time dim to be */
};

typedef struct subscripts {
    char *labels;
    int ellipsis_at; /* before this label; -1 if there is none */
} subscripts;

typedef struct equation {
    ingot_factor factors[MAX_OPERANDS];
    int count;
    subscripts output;
    double sizes[LABEL_COUNT];
} equation;

/* Reads one tensor's subscripts, up to a comma, an arrow or the end. */
static subscripts read_subscripts(const ingot_args *args, const char **cursor) {
    const char *text = *cursor;
    subscripts read = {INGOT_NEW(args->b->session, char, strcspn(text, ",-") + 1), -1};
    int count = 0;
    for (; *text && *text != ',' && strncmp(text, "->", 2) != 0; text++) {
        if (strncmp(text, "...", 3) == 0 && read.ellipsis_at < 0) {
            read.ellipsis_at = count;
            text += 2;
        } else if (isascii(*text) && isalpha(*text)) {
            read.labels[count++] = *text;
        } else if (*text != ' ') {
            ingot_fail_arg(args, "equation", "has no meaning from '%s' on", text);
        }
    }
    *cursor = text;
    return read;
}

static void add_operand(const ingot_args *args, equation *e, ingot_node *x, subscripts named) {
    int labels = (int)strlen(named.labels), rank = x->shape.rank;
    if (named.ellipsis_at < 0 ? labels != rank : labels > rank)
        ingot_fail_arg(args, "equation", "has %d labels for %s", labels, ingot_tensor_text(args->b, x));
    ingot_factor factor = {x, named.labels, named.ellipsis_at < 0 ? 0 : named.ellipsis_at};
    for (int k = 0; k < labels; k++) {
        ingot_expr *dim = x->shape.dims[k < factor.batch_at ? k : k + rank - labels];
        e->sizes[(int)named.labels[k]] = ingot_is_constant(dim) ? (double)dim->integer : UNKNOWN_SIZE;
    }
    e->factors[e->count++] = factor;
}

static int occurrences(const equation *e, int label) {
    int count = 0;
    for (int f = 0; f < e->count; f++)
        for (const char *other = e->factors[f].labels; *other; other++)
            count += *other == label;
    return count;
}

/* With no arrow, the output is the batch dims and then the labels that occur once, in ASCII order. */
static subscripts implicit_output(ingot_builder *b, const equation *e) {
    subscripts output = {INGOT_NEW(b->session, char, LABEL_COUNT), 0};
    for (int label = 1, count = 0; label < LABEL_COUNT; label++)
        if (occurrences(e, label) == 1) output.labels[count++] = (char)label;
    return output;
}

static void read_equation(const ingot_args *args, equation *e) {
    ingot_nodes inputs = ingot_arg_tensors(args, "inputs", INGOT_NUMBERS);
    if (inputs.count > MAX_OPERANDS) ingot_fail_arg(args, "inputs", "are more than %d", MAX_OPERANDS);
    const char *text = ingot_arg_text(args, "equation").bytes;
    for (int k = 0; k < inputs.count; k++) {
        subscripts named = read_subscripts(args, &text);
        if ((*text == ',') != (k + 1 < inputs.count))
            ingot_fail_arg(args, "equation", "must have subscripts for each input, of which there are %d",
                           inputs.count);
        text += *text == ',';
        add_operand(args, e, inputs.items[k], named);
    }
    if (!*text) {
        e->output = implicit_output(args->b, e);
        return;
    }
    text += strlen("->");
    e->output = read_subscripts(args, &text);
    if (*text) ingot_fail_arg(args, "equation", "must have one output");
    for (const char *label = e->output.labels; *label; label++) {
        if (!occurrences(e, *label))
            ingot_fail_arg(args, "equation", "has '%c' in its output, but in no input", *label);
        if (strchr(label + 1, *label)) ingot_fail_arg(args, "equation", "repeats '%c' in its output", *label);
    }
}

/* Writes the labels of factors `first` and `second`, which may be the same, that outlive their product. */
static void surviving_labels(const equation *e, int first, int second, char *out_labels) {
    out_labels[0] = 0;
    for (int side = 0, count = 0; side < 2; side++)
        for (const char *label = e->factors[side ? second : first].labels; *label; label++) {
            bool is_needed = strchr(e->output.labels, *label) != nullptr;
            for (int f = 0; f < e->count && !is_needed; f++)
                is_needed = f != first && f != second && strchr(e->factors[f].labels, *label);
            if (!is_needed || strchr(out_labels, *label)) continue;
            out_labels[count++] = *label;
            out_labels[count] = 0;
        }
}

/* Replaces factors `first` and `second` by their product; or if they are one, sums what no other has. */
static void contract_early(ingot_builder *b, equation *e, int first, int second) {
    char *labels = INGOT_NEW(b->session, char, LABEL_COUNT);
    surviving_labels(e, first, second, labels);
    ingot_factor pair[] = {e->factors[first], e->factors[second]};
    if (first == second && strcmp(labels, pair[0].labels) == 0) return;
    ingot_node *product = ingot_contract(b, pair[0].node->dtype, first == second ? 1 : 2, pair, labels);
    e->factors[first] = (ingot_factor){product, labels};
    if (first == second) return;
    e->count--;
    memmove(&e->factors[second], &e->factors[second + 1], (size_t)(e->count - second) * sizeof *e->factors);
}

static void contract_smallest_pair(ingot_builder *b, equation *e) {
    int best[2] = {0, 1};
    double best_size = -1;
    for (int first = 0; first < e->count; first++)
        for (int second = first + 1; second < e->count; second++) {
            char labels[LABEL_COUNT];
            surviving_labels(e, first, second, labels);
            double size = 1;
            for (const char *label = labels; *label; label++)
                size *= e->sizes[(int)*label];
            if (best_size >= 0 && size >= best_size) continue;
            best[0] = first;
            best[1] = second;
            best_size = size;
        }
    contract_early(b, e, best[0], best[1]);
}

static ingot_node *op_einsum(ingot_builder *b, const ingot_args *args) {
    equation e = {};
    read_equation(args, &e);
    for (int f = 0; e.count > 1 && f < e.count; f++)
        contract_early(b, &e, f, f);
    while (e.count > 2)
        contract_smallest_pair(b, &e);
    ingot_node *result = ingot_contract(b, e.factors[0].node->dtype, e.count, e.factors, e.output.labels);
    int batch_rank = result->shape.rank - (int)strlen(e.output.labels);
    if (batch_rank > 0 && e.output.ellipsis_at < 0)
        ingot_fail_arg(args, "equation", "needs '...' in its output, since that of an input stands for dims");
    for (int k = 0; batch_rank > 0 && k < e.output.ellipsis_at; k++)
        result = ingot_move_axis(b, result, batch_rank + k, k);
    return result;
}

const ingot_op ingot_einsum_ops[] = {
    {"linalg.einsum", "equation: str, *inputs",
     "The sum of products that an equation such as 'bij,bjk->bik' describes.", .tensor = op_einsum,
     .ragged = true},
    {}};
