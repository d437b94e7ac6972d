/* How a tensor's elements fall into groups: along axes, or by segment ids.
 *
 * Sums, means, softmax and the rest are written once against a grouping, which alone knows whether a fold is
 * a reduction (each group can list its members) or a scatter (each element can only name its group). */
#ifndef INGOT_FRONTEND_OPS_REDUCE_GROUPING_H
#define INGOT_FRONTEND_OPS_REDUCE_GROUPING_H

#include "frontend/ops/reduce.h"

typedef struct ingot_grouping {
    ingot_shape elements, groups;
    ingot_axis_set folded;             /* of the elements; their other axes end the groups' shape */
    ingot_expr *group[INGOT_MAX_AXES]; /* of the element at elements.at */
    ingot_expr *is_member;             /* whether that element has a group; null if all do */
    ingot_node *splits;                /* if set, the first axis is cut into runs at these row splits */
    bool scatters;
} ingot_grouping;

ingot_grouping ingot_group_by_axes(ingot_builder *b, const ingot_shape *elements, ingot_axis_set axes);
/* The shape of `ids` is a prefix of `elements`. An id must be below `count`, and a negative one is dropped.
 */
ingot_grouping ingot_group_by_ids(ingot_builder *b, const ingot_shape *elements, ingot_node *ids,
                                  ingot_expr *count);
/* `ids` and `count` are as for ingot_splits_of_sorted_ids, with an id for each item of the first axis. */
ingot_grouping ingot_group_by_sorted_ids(ingot_builder *b, const ingot_shape *elements, ingot_node *ids,
                                         ingot_expr *count);

/* Folds `value`, an expression over the elements' axes, into a node with an element for each group. */
ingot_node *ingot_fold_groups(ingot_builder *b, const ingot_grouping *g, ingot_combiner combiner,
                              ingot_expr *value);
/* What such a node holds for the group of the element at elements.at. */
ingot_expr *ingot_of_group(ingot_builder *b, const ingot_grouping *g, ingot_node *per_group);
/* How many members the group at groups.at has, as an INGOT_INDEX. */
ingot_expr *ingot_group_size(ingot_builder *b, const ingot_grouping *g);
/* For a grouping that does not scatter: the groups' dims followed by their members', and in `out_member`
 * the index of the element at those axes. */
ingot_shape ingot_group_members(ingot_builder *b, const ingot_grouping *g, ingot_expr **out_member);

#endif
