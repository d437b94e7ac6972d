/* Takes structures apart into their leaves, and rebuilds them. */
#include "frontend/ops/control/structure.h"

static const ingot_value *rebuild_from(ingot_builder *b, const ingot_value *like,
                                       ingot_node *const **leaves) {
    if (like->kind != INGOT_VALUE_LIST) return ingot_tensor_value(b, *(*leaves)++);
    const ingot_value **items = INGOT_NEW(b->session, const ingot_value *, (size_t)like->count);
    for (int k = 0; k < like->count; k++)
        items[k] = rebuild_from(b, like->items[k], leaves);
    return ingot_with_items(b, like, items);
}

const ingot_value *ingot_with_leaves(ingot_builder *b, const ingot_value *like, ingot_node *const *leaves) {
    return rebuild_from(b, like, &leaves);
}

void ingot_add_leaves(const ingot_args *args, const char *name, const ingot_value *value,
                      const ingot_value *like, ingot_nodes *leaves) {
    ingot_builder *b = args->b;
    if (like->kind != INGOT_VALUE_LIST) {
        const ingot_args *leaf = ingot_rebind(args, name, value);
        ingot_type hint = like->kind == INGOT_VALUE_DTYPE ? like->dtype : ingot_tensor_dtype(like);
        ingot_dtypes allowed = like->kind == INGOT_VALUE_DTYPE ? INGOT_ONLY(hint) : INGOT_ANY_DTYPE;
        INGOT_PUSH(b->session, *leaves, ingot_arg_hinted(leaf, name, allowed, hint));
        return;
    }
    if (value->kind != INGOT_VALUE_LIST && like->count == 1) value = ingot_list_value(b, 1, &value);
    if (value->kind != INGOT_VALUE_LIST || value->count != like->count)
        ingot_fail_arg(args, name, "must give %s, but gives %s", ingot_value_text(b, like),
                       ingot_value_text(b, value));
    for (int k = 0; k < like->count; k++)
        ingot_add_leaves(args, name, value->items[k], like->items[k], leaves);
}

ingot_expr *ingot_arg_truth(const ingot_args *args, const char *name, const ingot_value *value) {
    ingot_builder *b = args->b;
    ingot_node *truth = ingot_arg_tensor(ingot_rebind(args, name, value), name, INGOT_BOOLS | INGOT_INTEGERS);
    if (!ingot_is_int(truth->count, 1))
        ingot_fail_arg(args, name, "must give one bool, but gives %s", ingot_value_text(b, value));
    return ingot_cast(b, INGOT_BOOL, ingot_load(b, ingot_reshape(b, truth, &(ingot_shape){}), nullptr));
}
