/* Builds groupings, and turns a fold over one into a reduction or a scatter. */
#include "frontend/ops/reduce/grouping.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"
#include <assert.h>

static bool is_folded(const ingot_grouping *g, int axis) {
    return (g->folded & INGOT_AXIS(axis)) != 0;
}

/* Whether a group can hold rows of several lengths along `axis`, or no row to take a length from. */
static bool rows_merge(const ingot_grouping *g, const ingot_shape *elements, int axis) {
    if (!ingot_dim_varies(elements, axis)) return false;
    if (g->scatters || g->splits) return true;
    ingot_expr *dim = elements->dims[axis];
    for (int k = 0; k < axis; k++) {
        bool may_be_empty = elements->dims[k]->min == 0 && elements->dims[k] != dim;
        if (is_folded(g, k) && (may_be_empty || ingot_uses(dim, elements->at[k]))) return true;
    }
    return false;
}

static ingot_expr *longest_row(ingot_builder *b, const ingot_grouping *rows, ingot_expr *length) {
    ingot_node *longest = ingot_fold_groups(b, rows, INGOT_COMBINE_MAX, ingot_cast(b, INGOT_INT64, length));
    return ingot_clamp(b, ingot_load_index(b, longest, rows->groups.at), ingot_index(b, 0),
                       ingot_index(b, length->max));
}

/* Extends a grouping of the dims before `first` to all of them. */
static void group_remaining_axes(ingot_builder *b, ingot_grouping *g, const ingot_shape *elements,
                                 int first) {
    ingot_expr *index[INGOT_MAX_AXES]; /* of an element of the group at groups.at, as far as dims need it */
    for (int k = 0; k < elements->rank; k++)
        index[k] = ingot_index(b, 0);
    for (int k = first; k < elements->rank; k++) {
        if (is_folded(g, k)) continue;
        g->elements = ingot_outer_shape(elements, k);
        bool merges = rows_merge(g, elements, k);
        ingot_expr *dim = merges ? longest_row(b, g, elements->dims[k]) : ingot_dim_at(b, elements, k, index);
        g->scatters |= merges;
        g->group[g->groups.rank] = elements->at[k];
        if (k > 0 && k <= elements->ragged_rank) g->groups.ragged_rank = g->groups.rank;
        index[k] = ingot_add_axis(b, &g->groups, dim);
    }
    g->elements = *elements;
}

ingot_grouping ingot_group_by_axes(ingot_builder *b, const ingot_shape *elements, ingot_axis_set axes) {
    ingot_grouping g = {.folded = axes};
    group_remaining_axes(b, &g, elements, 0);
    return g;
}

/* Starts a grouping whose first dim is `count` segments, which take the place of the dims of `ids`. */
static ingot_grouping begin_segments(ingot_builder *b, const ingot_shape *elements, ingot_node *ids,
                                     ingot_expr *count) {
    if (ids->shape.rank > elements->rank)
        ingot_fail(b, "the segment ids, %s, have more dims than the data", ingot_tensor_text(b, ids));
    ingot_grouping g = {.folded = INGOT_AXES_BETWEEN(0, ids->shape.rank)};
    g.elements = ingot_outer_shape(elements, ids->shape.rank);
    g.group[0] = ingot_cast(b, INGOT_INDEX, ingot_matching_load(b, ids, &g.elements));
    ingot_add_axis(b, &g.groups, count);
    return g;
}

ingot_grouping ingot_group_by_ids(ingot_builder *b, const ingot_shape *elements, ingot_node *ids,
                                  ingot_expr *count) {
    ingot_grouping g = begin_segments(b, elements, ids, count);
    ingot_require_of_data(b, &g.elements, ingot_lt(b, g.group[0], count), "segment id {} is not in [0, {})",
                          INGOT_EXPRS(g.group[0], count));
    g.is_member = ingot_ge(b, g.group[0], ingot_index(b, 0));
    g.scatters = true;
    group_remaining_axes(b, &g, elements, ids->shape.rank);
    ingot_require_addressable(b, &g.groups);
    return g;
}

/* Checks sorted ids, and returns how many rows they make. */
static ingot_expr *count_sorted_rows(ingot_builder *b, ingot_node *ids, ingot_expr *count) {
    if (ids->shape.rank != 1) ingot_fail(b, "sorted ids must be a vector, not %s", ingot_tensor_text(b, ids));
    ingot_expr *zero = ingot_index(b, 0), *length = ids->shape.dims[0];
    ingot_expr *id = ingot_load_index(b, ids, ids->shape.at),
               *limit = count ? count : ingot_index(b, INGOT_MAX_SIZE);
    ingot_require_of_data(b, &ids->shape, ingot_within(b, id, limit),
                          count ? "id {} is not in [0, {})" : "id {} is negative or too large", count ? 2 : 1,
                          (ingot_expr *[]){id, limit});

    ingot_shape pairs = {};
    ingot_expr *at = ingot_add_axis(b, &pairs, ingot_max(b, ingot_plus(b, length, -1), zero));
    ingot_expr *earlier = ingot_load_index(b, ids, &at),
               *later = ingot_load_index(b, ids, (ingot_expr *[]){ingot_plus(b, at, 1)});
    ingot_require_of_data(b, &pairs, ingot_le(b, earlier, later),
                          "the ids are not sorted: {} comes before {}", INGOT_EXPRS(earlier, later));
    if (count) return count;

    ingot_expr *last = ingot_clamp(b, ingot_load_index(b, ids, pairs.dims), zero, ingot_plus(b, limit, -1));
    ingot_expr *rows = ingot_cases(b, ingot_gt(b, length, zero), ingot_plus(b, last, 1), zero);
    return ingot_require_size(b, nullptr, ingot_load_index(b, ingot_scalar(b, rows), nullptr),
                              "the number of rows");
}

/* Each id marks where its row has got to; the last mark stays, and an empty row ends where the one before it
 * did. Unlike counting, this makes no update wait for another. */
static ingot_node *split_sorted_ids(ingot_builder *b, ingot_node *ids, ingot_expr *count) {
    ingot_shape shape = {};
    ingot_add_axis(b, &shape, ingot_plus(b, count, 1));
    ingot_expr *id = ingot_clamp(b, ingot_load_index(b, ids, ids->shape.at), ingot_index(b, 0), count);
    ingot_expr *target = ingot_plus(b, id, 1);
    ingot_expr *end = ingot_cast(b, INGOT_INT64, ingot_plus(b, ids->shape.at[0], 1));
    ingot_node *ends = ingot_scatter(b, &shape, ingot_zero(b, INGOT_INT64), &ids->shape, nullptr, &target,
                                     INGOT_COMBINE_REPLACE, end);
    return ingot_scan(b, &shape, 0, INGOT_COMBINE_MAX, false, ingot_element(b, ends));
}

ingot_node *ingot_splits_of_sorted_ids(ingot_builder *b, ingot_node *ids, ingot_expr *count) {
    return split_sorted_ids(b, ids, count_sorted_rows(b, ids, count));
}

ingot_grouping ingot_group_by_sorted_ids(ingot_builder *b, const ingot_shape *elements, ingot_node *ids,
                                         ingot_expr *count) {
    count = count_sorted_rows(b, ids, count);
    ingot_grouping g = begin_segments(b, elements, ids, count);
    g.splits = split_sorted_ids(b, ids, count);
    group_remaining_axes(b, &g, elements, 1);
    ingot_require_addressable(b, &g.groups);
    return g;
}

/* Appends the members of a run, and returns their position along the elements' first axis. */
static ingot_expr *add_run_axis(ingot_builder *b, ingot_shape *domain, ingot_node *splits) {
    ingot_shape runs = ingot_outer_shape(domain, 1);
    ingot_add_ragged_axis(b, &runs, splits);
    ingot_expr *member = ingot_add_axis(b, domain, runs.dims[1]);
    return ingot_flat_index(b, &runs, 2, (ingot_expr *[]){domain->at[0], member});
}

ingot_shape ingot_group_members(ingot_builder *b, const ingot_grouping *g, ingot_expr **out_member) {
    assert(!g->scatters);
    ingot_shape domain = g->groups;
    int kept = g->splits ? 1 : 0;
    for (int k = 0; k < g->elements.rank; k++) {
        if (!is_folded(g, k))
            out_member[k] = domain.at[kept++];
        else if (g->splits)
            out_member[k] = add_run_axis(b, &domain, g->splits);
        else
            out_member[k] = ingot_add_axis(b, &domain, ingot_dim_at(b, &g->elements, k, out_member));
    }
    domain.ragged_rank = g->groups.ragged_rank;
    return domain;
}

ingot_node *ingot_fold_groups(ingot_builder *b, const ingot_grouping *g, ingot_combiner combiner,
                              ingot_expr *value) {
    if (g->scatters)
        return ingot_scatter(b, &g->groups, ingot_identity(b, combiner, value->type), &g->elements,
                             g->is_member, g->group, combiner, value);
    if (!g->folded) return ingot_map(b, &g->elements, value);
    ingot_expr *member[INGOT_MAX_AXES];
    ingot_shape domain = ingot_group_members(b, g, member);
    value = ingot_substitute(b, value, g->elements.rank, g->elements.at, member);
    return ingot_reduce(b, &domain, g->groups.rank, combiner, value);
}

ingot_expr *ingot_of_group(ingot_builder *b, const ingot_grouping *g, ingot_node *per_group) {
    return ingot_load(b, per_group, g->group);
}

/* The product of the dims from `first` on, or null if one of them depends on another. */
static ingot_expr *box_size(ingot_builder *b, const ingot_shape *domain, int first) {
    ingot_expr *size = ingot_index(b, 1);
    for (int k = first; k < domain->rank; k++) {
        for (int earlier = first; earlier < k; earlier++)
            if (ingot_uses(domain->dims[k], domain->at[earlier])) return nullptr;
        size = ingot_mul(b, size, domain->dims[k]);
    }
    return size;
}

ingot_expr *ingot_group_size(ingot_builder *b, const ingot_grouping *g) {
    if (!g->scatters) {
        ingot_expr *member[INGOT_MAX_AXES];
        ingot_shape domain = ingot_group_members(b, g, member);
        ingot_expr *size = box_size(b, &domain, g->groups.rank);
        if (size) return size;
    }
    /* Count once for all the groups that differ only along dense last dims. */
    ingot_grouping outer = *g;
    for (int k = g->elements.rank - 1; k >= 0 && !is_folded(g, k) && !ingot_dim_varies(&g->elements, k);
         k--) {
        outer.elements = ingot_outer_shape(&outer.elements, k);
        outer.groups = ingot_outer_shape(&outer.groups, outer.groups.rank - 1);
    }
    ingot_node *sizes = ingot_fold_groups(b, &outer, INGOT_COMBINE_ADD, ingot_int(b, INGOT_INT64, 1));
    return ingot_load_index(b, sizes, g->groups.at);
}

ingot_node *ingot_fold_axes(ingot_builder *b, ingot_node *x, ingot_axis_set axes, ingot_combiner combiner) {
    ingot_grouping g = ingot_group_by_axes(b, &x->shape, axes);
    return converted(b, x->dtype, ingot_fold_groups(b, &g, combiner, widened(b, x)));
}

ingot_node *ingot_keep_axes(ingot_builder *b, ingot_node *folded, ingot_axis_set axes) {
    if (!axes) return folded;
    ingot_shape shape = {};
    ingot_expr *index[INGOT_MAX_AXES];
    for (int k = 0; k < folded->shape.rank || axes >> shape.rank;) {
        if (axes & INGOT_AXIS(shape.rank)) {
            ingot_add_axis(b, &shape, ingot_index(b, 1));
            continue;
        }
        if (k > 0 && k <= folded->shape.ragged_rank) shape.ragged_rank = shape.rank;
        index[k] = ingot_add_axis(b, &shape, ingot_dim_at(b, &folded->shape, k, index));
        k++;
    }
    return ingot_map(b, &shape, ingot_load(b, folded, index));
}
