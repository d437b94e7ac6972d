/* Applies a scalar formula to broadcast operands. */
#include "frontend/ops/math/elementwise.h"
#include <assert.h>

enum { MAX_OPERANDS = 3 };

ingot_node *ingot_op_elementwise(ingot_builder *b, const ingot_args *args) {
    const ingot_elementwise *rule = args->op->data;
    assert(args->count <= MAX_OPERANDS);
    const char *names = args->items[0].name;
    for (int k = 1; k < args->count; k++)
        names = ingot_format(b->session, "%s %s", names, args->items[k].name);
    ingot_node *operands[MAX_OPERANDS];
    ingot_arg_operands(args, names, rule->dtypes, operands);
    if (rule->unary) return ingot_map_unary(b, rule->unary, operands[0]);

    ingot_expr *elements[MAX_OPERANDS];
    ingot_shape shape = ingot_broadcast(b, args->count, operands, elements);
    if (rule->check) rule->check(b, &shape, elements[1]);
    if (rule->binary) return ingot_map(b, &shape, rule->binary(b, elements[0], elements[1]));
    return ingot_map(b, &shape, ingot_call_in_double(b, &rule->routine, args->count, elements));
}

ingot_node *ingot_map_unary(ingot_builder *b, ingot_expr *(*formula)(ingot_builder *, ingot_expr *),
                            ingot_node *x) {
    return ingot_map(b, &x->shape, formula(b, ingot_element(b, x)));
}

ingot_node *ingot_map_binary(ingot_builder *b,
                             ingot_expr *(*formula)(ingot_builder *, ingot_expr *, ingot_expr *),
                             ingot_node *x, ingot_node *y) {
    ingot_expr *elements[2];
    ingot_shape shape = ingot_broadcast(b, INGOT_TENSORS(x, y), elements);
    return ingot_map(b, &shape, formula(b, elements[0], elements[1]));
}
