/* Softmax, and the cross-entropy losses. */
#include "frontend/math/math.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/reduce/statistics.h"

static ingot_node *read_logits(const ingot_args *args) {
    return ingot_arg_ranked(args, "logits", INGOT_FLOATS, 1, INGOT_MAX_RANK);
}

static ingot_grouping group_classes(const ingot_args *args, ingot_node *logits) {
    int rank = logits->shape.rank;
    int axis = ingot_arg_axis_or(args, "axis", rank, rank - 1);
    return ingot_group_by_axes(args->b, &logits->shape, INGOT_AXIS(axis));
}

/* A logit less the largest of its group, which keeps exp from overflowing. A NaN spreads through the sum. */
static ingot_expr *shifted(ingot_builder *b, const ingot_grouping *g, ingot_node *logits) {
    ingot_expr *logit = widened(b, logits);
    return ingot_sub(b, logit, ingot_of_group(b, g, ingot_group_peak(b, g, logit)));
}

static ingot_node *op_softmax(ingot_builder *b, const ingot_args *args) {
    ingot_node *logits = read_logits(args);
    ingot_grouping g = group_classes(args, logits);
    ingot_expr *power =
        ingot_element(b, ingot_map(b, &logits->shape, ingot_exp_nonpositive(b, shifted(b, &g, logits))));
    ingot_expr *total = ingot_element(b, ingot_group_total(b, &g, power));
    ingot_node *scale = ingot_map(b, &g.groups, ingot_div(b, ingot_real(b, total->type, 1), total));
    return map_as(b, logits->dtype, &logits->shape, ingot_mul(b, power, ingot_of_group(b, &g, scale)));
}

static ingot_expr *log_probability(ingot_builder *b, const ingot_grouping *g, ingot_node *logits) {
    ingot_expr *logit = shifted(b, g, logits);
    ingot_expr *total = ingot_element(b, ingot_group_total(b, g, ingot_exp_nonpositive(b, logit)));
    return ingot_sub(b, logit, ingot_of_group(b, g, ingot_map(b, &g->groups, ingot_log(b, total))));
}

static ingot_node *op_log_softmax(ingot_builder *b, const ingot_args *args) {
    ingot_node *logits = read_logits(args);
    ingot_grouping g = group_classes(args, logits);
    return map_as(b, logits->dtype, &logits->shape, log_probability(b, &g, logits));
}

/* 0 - x and not -x, so that a certain class costs +0. */
static ingot_expr *surprise(ingot_builder *b, ingot_expr *log_probability) {
    return ingot_sub(b, ingot_zero(b, log_probability->type), log_probability);
}

static ingot_node *op_softmax_cross_entropy(ingot_builder *b, const ingot_args *args) {
    ingot_node *logits = read_logits(args);
    ingot_node *labels = ingot_arg_hinted(args, "labels", INGOT_REALS | INGOT_BOOLS, logits->dtype);
    ingot_expr *label = ingot_broadcast_load(b, labels, &logits->shape);
    ingot_grouping g = group_classes(args, logits);
    ingot_expr *cost = surprise(b, log_probability(b, &g, logits));
    ingot_node *loss = ingot_group_total(b, &g, ingot_mul(b, ingot_cast(b, cost->type, label), cost));
    return converted(b, logits->dtype, loss);
}

static ingot_node *op_sparse_softmax_cross_entropy(ingot_builder *b, const ingot_args *args) {
    ingot_node *logits = read_logits(args);
    int last = logits->shape.rank - 1;
    ingot_grouping g = ingot_group_by_axes(b, &logits->shape, INGOT_AXIS(last));
    ingot_node *labels = ingot_arg_tensor(args, "labels", INGOT_INDICES);
    ingot_expr *label = ingot_cast(b, INGOT_INDEX, ingot_matching_load(b, labels, &g.groups));
    ingot_expr *classes = logits->shape.dims[last];
    ingot_require_of_data(b, &g.groups, ingot_within(b, label, classes), "label {} is not in [0, {})",
                          INGOT_EXPRS(label, classes));
    ingot_expr *cost = surprise(b, log_probability(b, &g, logits));
    return map_as(b, logits->dtype, &g.groups, ingot_substitute(b, cost, 1, &logits->shape.at[last], &label));
}

enum { UNWEIGHTED, WEIGHTED };

static ingot_node *op_sigmoid_cross_entropy(ingot_builder *b, const ingot_args *args) {
    bool is_weighted = args->op->variant == WEIGHTED;
    ingot_node *operands[3];
    ingot_arg_operands(args, is_weighted ? "logits labels pos_weight" : "logits labels", INGOT_FLOATS,
                       operands);
    const ingot_shape *shape = &operands[0]->shape;
    ingot_expr *x = widened(b, operands[0]),
               *label = ingot_widen(b, ingot_matching_load(b, operands[1], shape));
    ingot_expr *zero = ingot_zero(b, x->type), *one = ingot_real(b, x->type, 1), *loss;
    ingot_expr *tail = ingot_log1p(b, ingot_exp_nonpositive(b, ingot_neg(b, ingot_abs(b, x))));
    if (is_weighted) {
        ingot_expr *weight = ingot_widen(b, ingot_broadcast_load(b, operands[2], shape));
        weight = ingot_add(b, one, ingot_mul(b, ingot_sub(b, weight, one), label));
        tail = ingot_mul(b, weight, ingot_add(b, tail, ingot_max(b, ingot_neg(b, x), zero)));
        loss = ingot_mul(b, ingot_sub(b, one, label), x);
    } else {
        loss = ingot_max(b, x, zero);
        loss = ingot_sub(b, loss, ingot_mul(b, x, label));
    }
    return map_as(b, operands[0]->dtype, shape, ingot_add(b, loss, tail));
}

const ingot_op ingot_softmax_ops[] = {
    {"nn.softmax", "logits, axis=None", "Exponentials scaled to sum to 1 along an axis, by default the last.",
     .tensor = op_softmax, .aliases = "math.softmax", .ragged = true},
    {"nn.log_softmax", "logits, axis=None", "The logarithm of softmax, without underflow.",
     .tensor = op_log_softmax, .aliases = "math.log_softmax", .ragged = true},
    {"nn.softmax_cross_entropy_with_logits", "labels, logits, axis=-1",
     "The cross-entropy of softmax(logits) against a distribution.", .tensor = op_softmax_cross_entropy,
     .ragged = true},
    {"nn.sparse_softmax_cross_entropy_with_logits", "labels, logits",
     "The cross-entropy of softmax(logits) against class numbers.", .tensor = op_sparse_softmax_cross_entropy,
     .ragged = true},
    {"nn.sigmoid_cross_entropy_with_logits", "labels, logits",
     "The cross-entropy of sigmoid(logits) against probabilities.", .tensor = op_sigmoid_cross_entropy,
     .ragged = true, .variant = UNWEIGHTED},
    {"nn.weighted_cross_entropy_with_logits", "labels, logits, pos_weight",
     "Sigmoid cross-entropy with a weight on the positive class.", .tensor = op_sigmoid_cross_entropy,
     .ragged = true, .variant = WEIGHTED},
    {}};
