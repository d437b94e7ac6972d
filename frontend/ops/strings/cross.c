/* Feature crosses: each way to pick one item from a row of every input, joined or hashed. */
#include "frontend/ops/strings/common.h"

static ingot_nodes arg_features(ingot_builder *b, const ingot_args *args) {
    const ingot_value *list = ingot_arg_list(args, "inputs");
    if (list->count == 0) ingot_fail_arg(args, "inputs", "must hold at least one tensor");
    ingot_nodes features = {};
    for (int k = 0; k < list->count; k++) {
        const ingot_args *item = ingot_rebind(args, "inputs", list->items[k]);
        INGOT_PUSH(b->session, features,
                   ingot_arg_ranked(item, "inputs", INGOT_STRINGS | INGOT_INTEGERS, 2, 2));
    }
    return features;
}

/* The shape with a row item for each way to pick one item from every feature's row. Returns the picks. */
static ingot_expr **combinations(ingot_builder *b, ingot_nodes features, ingot_shape *out_shape) {
    ingot_expr *row_count = features.items[0]->shape.dims[0], *one = ingot_index(b, 1), *length = one;
    for (int k = 1; k < features.count; k++)
        row_count = ingot_require_equal(b, nullptr, row_count, features.items[k]->shape.dims[0],
                                        "cannot cross {} rows with {}");
    ingot_shape shape = ingot_make_shape(b, 1, &row_count);
    for (int k = 0; k < features.count; k++)
        length =
            ingot_require_product(b, &shape, length, ingot_dim_at(b, &features.items[k]->shape, 1, shape.at));
    ingot_expr *rest = ingot_add_axis(b, &shape, length);
    shape.ragged_rank = 1;
    ingot_require_addressable(b, &shape);

    ingot_expr **picks = INGOT_NEW(b->session, ingot_expr *, (size_t)features.count);
    for (int k = features.count - 1; k >= 0; k--) {
        /* No row is empty where there is a combination, but a division may be hoisted out of its loop. */
        ingot_expr *choices = ingot_max(b, ingot_dim_at(b, &features.items[k]->shape, 1, shape.at), one);
        picks[k] = ingot_load(b, features.items[k],
                              (ingot_expr *[]){shape.at[0], k ? ingot_mod(b, rest, choices) : rest});
        rest = ingot_div(b, rest, choices);
    }
    *out_shape = shape;
    return picks;
}

static ingot_node *op_cross(ingot_builder *b, const ingot_args *args) {
    ingot_nodes features = arg_features(b, args);
    for (int k = 0; k < features.count; k++)
        features.items[k] =
            ingot_map(b, &features.items[k]->shape, ingot_spelling(b, ingot_element(b, features.items[k])));
    ingot_shape shape;
    ingot_expr **picks = combinations(b, features, &shape);
    return ingot_map(b, &shape, ingot_join_with(b, ingot_text(b, "_X_", 3), features.count, picks));
}

static ingot_expr *fold_high(ingot_builder *b, ingot_expr *x) {
    return ingot_xor(b, x, ingot_shr(b, x, ingot_int(b, INGOT_UINT64, 47)));
}

/* TensorFlow's FingerprintCat64. */
static ingot_expr *chain_hashes(ingot_builder *b, ingot_expr *hash, ingot_expr *next) {
    ingot_expr *factor = ingot_int(b, INGOT_UINT64, (int64_t)UINT64_C(0xc6a4a7935bd1e995));
    next = ingot_mul(b, fold_high(b, ingot_mul(b, next, factor)), factor);
    hash = ingot_mul(b, ingot_xor(b, ingot_xor(b, hash, factor), next), factor);
    return fold_high(b, ingot_mul(b, fold_high(b, hash), factor));
}

static ingot_node *op_cross_hashed(ingot_builder *b, const ingot_args *args) {
    int64_t buckets = ingot_arg_int(args, "num_buckets");
    if (buckets < 0) ingot_fail_arg(args, "num_buckets", "cannot be negative");
    ingot_expr *hash = ingot_has_arg(args, "hash_key") ? ingot_arg_scalar(args, "hash_key", INGOT_UINT64)
                                                       : ingot_int(b, INGOT_UINT64, INGOT_DEFAULT_HASH_SEED);
    ingot_nodes features = arg_features(b, args);
    for (int k = 0; k < features.count; k++) {
        ingot_expr *x = ingot_element(b, features.items[k]);
        x = x->type == INGOT_STRING ? ingot_fingerprint(b, x) : ingot_cast(b, INGOT_UINT64, x);
        features.items[k] = ingot_map(b, &features.items[k]->shape, x);
    }
    ingot_shape shape;
    ingot_expr **picks = combinations(b, features, &shape);
    for (int k = 0; k < features.count; k++)
        hash = chain_hashes(b, hash, picks[k]);
    return ingot_map(b, &shape, ingot_bucket(b, hash, buckets ? buckets : INT64_MAX));
}

const ingot_op ingot_cross_ops[] = {
    {"ragged.cross", "inputs", "Every combination of one item from each input's row, joined by \"_X_\".",
     .tensor = op_cross, .ragged = true},
    {"ragged.cross_hashed", "inputs, num_buckets=0, hash_key=None",
     "A hash of every combination of one item from each input's row.", .tensor = op_cross_hashed,
     .ragged = true},
    {}};
