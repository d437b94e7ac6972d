/* Cuts long folds into blocks, where too few results would otherwise leave one thread all the work. The
 * blocks depend on shapes alone, so the bits do not depend on the number of threads. */
#include "ir/index.h"
#include "ir/intern.h"
#include "ir/rewrite.h"
#include "passes/contraction.h"
#include "passes/estimate.h"
#include <math.h>
#include <string.h>

enum {
    BLOCK = 16384,       /* elements: some microseconds of work, which fit in the second-level cache */
    FEW_RESULTS = 8,     /* more than this can be shared out as they are */
    LEAST_STEPS = 64,    /* of a block for each result that it has, or combining the blocks costs too much */
    LEAST_UPDATES = 32,  /* the same for a scatter, whose steps are slower */
    PRODUCT_STEPS = 256, /* of a product's block */
    WIDEST_ROW_BYTES = 1024, /* of which so many fit in the second-level cache */
    MAX_PRIVATE = 65536      /* elements of a result that each block may have a copy of */
};

/* A domain with a new first axis, for the block, and how the old axes read in it. */
typedef struct blocked {
    ingot_shape domain;
    ingot_expr *index[INGOT_MAX_AXES];
} blocked;

static blocked cut_axis(ingot_builder *b, const ingot_shape *domain, int cut, ingot_expr *size) {
    blocked result = {};
    ingot_expr *block = ingot_add_axis(b, &result.domain, ingot_ceil_div(b, domain->dims[cut], size));
    ingot_expr *first = ingot_mul(b, block, size);
    for (int axis = 0; axis < domain->rank; axis++) {
        ingot_expr *dim = ingot_dim_at(b, domain, axis, result.index);
        if (axis == cut) dim = ingot_clamp(b, ingot_sub(b, dim, first), ingot_index(b, 0), size);
        result.index[axis] = ingot_add_axis(b, &result.domain, dim);
        if (axis == cut) result.index[axis] = ingot_add(b, first, result.index[axis]);
    }
    return result;
}

ingot_expr *ingot_uncut_index(ingot_builder *b, const ingot_shape *domain, ingot_expr *dim) {
    if (domain->rank != 2 || domain->dims[1]->max < BLOCK || domain->dims[1]->max >= INGOT_MAX_SIZE)
        return nullptr;
    ingot_shape whole = ingot_make_shape(b, 1, &dim);
    blocked cut = cut_axis(b, &whole, 0, ingot_index(b, domain->dims[1]->max));
    return ingot_same_dims(&cut.domain, domain, 2) ? cut.index[0] : nullptr;
}

static ingot_expr *in_blocks(ingot_builder *b, const ingot_node *node, const blocked *cut, ingot_expr *e) {
    return ingot_substitute(b, e, node->domain.rank, node->domain.at, cut->index);
}

/* Makes `node` the fold of `partial` along its first axis. */
static void combine_blocks(ingot_builder *b, ingot_node *node, ingot_node *partial, ingot_expr *finish) {
    ingot_shape domain = node->shape;
    ingot_expr *index[INGOT_MAX_AXES] = {ingot_add_axis(b, &domain, partial->shape.dims[0])};
    for (int axis = 0; axis < node->shape.rank; axis++)
        index[axis + 1] = domain.at[axis];
    ingot_make_partial(partial, node);
    node->primitive = INGOT_REDUCE;
    node->domain = domain;
    node->value = ingot_load(b, partial, index);
    node->finish = finish;
    node->condition = nullptr;
    node->arguments.count = 0;
}

/* Whether the fold walks down the first axis of what it reads, so that each result touches all of it. */
static bool folds_columns(ingot_builder *b, const ingot_node *node) {
    ingot_exprs loads = ingot_loads_in(b, node->value);
    for (int k = 0; k < loads.count; k++) {
        const ingot_expr *e = loads.items[k];
        if (e->count > 1 && e->operands[0] == node->domain.at[node->shape.rank] &&
            ingot_uses(e, node->shape.at[node->shape.rank - 1]))
            return true;
    }
    return false;
}

static bool is_worth_cutting(const ingot_node *node, int axis, double steps) {
    return !ingot_dim_varies(&node->domain, axis) && (double)node->domain.dims[axis]->max >= 4 * steps &&
           node->domain.rank < INGOT_MAX_AXES && !node->shape.ragged_rank;
}

/* Whether `e` reads at offsets that are linear in the axis, and divides it nowhere else. */
static bool moves_evenly(ingot_builder *b, ingot_expr *e, const ingot_expr *axis, ingot_table *seen) {
    if (!ingot_uses(e, axis) || ingot_table_get(seen, e)) return true;
    ingot_table_put(b->scratch, seen, e, e);
    if (e->op == INGOT_LOAD) return ingot_slope(b, ingot_offset_of(b, e), axis);
    if (e->type == INGOT_INDEX && (e->op == INGOT_DIV || e->op == INGOT_MOD)) return false;
    for (int k = 0; k < e->count; k++)
        if (!moves_evenly(b, e->operands[k], axis, seen)) return false;
    return true;
}

/* Makes a fold's first two axes one, if it reads them so. Its blocks can then be parts of what was a step. */
static bool join_folded_axes(ingot_builder *b, ingot_node *node) {
    const ingot_shape *domain = &node->domain;
    int first = node->shape.rank;
    if (ingot_dims_vary(domain, first)) return false;
    ingot_expr *inner = domain->dims[first + 1], *index[INGOT_MAX_AXES];
    ingot_shape joined = ingot_outer_shape(domain, first);
    memcpy(index, joined.at, sizeof index);
    ingot_expr *position = ingot_add_axis(b, &joined, ingot_mul(b, domain->dims[first], inner));
    index[first] = ingot_div(b, position, inner);
    index[first + 1] = ingot_mod(b, position, inner);
    ingot_copy_axes(b, &joined, domain, first + 2, domain->rank, index);
    ingot_expr *value = ingot_substitute(b, node->value, domain->rank, domain->at, index);
    if (ingot_has_op(b, value, INGOT_CASES) || !moves_evenly(b, value, position, &(ingot_table){}))
        return false;
    node->domain = joined;
    node->value = value;
    return true;
}

static bool step_may_exceed_block(const ingot_node *node) {
    double most = 1;
    for (int axis = 0; axis < node->domain.rank; axis++)
        if (axis != node->shape.rank) most *= (double)node->domain.dims[axis]->max;
    return most > BLOCK;
}

/* `guessed` suits wide rows. Where the call finds them narrow, a block takes more of them. */
static ingot_expr *steps_in_block(ingot_builder *b, const ingot_node *node, int64_t guessed) {
    ingot_expr *steps = ingot_index(b, guessed), *step = ingot_index(b, 1);
    if (ingot_dims_vary(&node->domain, 0)) return steps;
    for (int axis = 0; axis < node->domain.rank; axis++)
        if (axis != node->shape.rank)
            step = ingot_min(
                b,
                ingot_mul(b, step,
                          ingot_clamp(b, node->domain.dims[axis], ingot_index(b, 1), ingot_index(b, BLOCK))),
                ingot_index(b, BLOCK));
    return ingot_max(b, steps, ingot_div(b, ingot_index(b, BLOCK), step));
}

/* Cuts a reduction's first folded axis into blocks of so many steps. */
static void fold_blocks(ingot_builder *b, ingot_node *node, ingot_expr *steps) {
    int rank = node->shape.rank;
    blocked cut = cut_axis(b, &node->domain, rank, steps);
    ingot_expr *value = in_blocks(b, node, &cut, node->value);
    combine_blocks(b, node, ingot_reduce(b, &cut.domain, rank + 1, node->combiner, value), node->finish);
}

static void split_reduction(ingot_builder *b, ingot_node *node) {
    int rank = node->shape.rank;
    int64_t results = ingot_fixed_count(&node->shape, 0, rank);
    bool is_few = results >= 0 && results <= FEW_RESULTS;
    if (ingot_is_contraction(b, node) || (!is_few && !folds_columns(b, node))) return;
    while (node->domain.rank > rank + 1 && step_may_exceed_block(node) && join_folded_axes(b, node))
        continue;
    double inner = ingot_guess_count(&node->domain, rank + 1);
    double steps =
        fmax(floor(BLOCK / (ingot_guess_count(&node->shape, 0) * inner)), ceil(LEAST_STEPS / inner));
    if (!is_worth_cutting(node, rank, steps)) return;
    fold_blocks(b, node, steps_in_block(b, node, (int64_t)steps));
}

/* A product that sums down a tall matrix, as a covariance does, has too few results to share out, and would
 * first transpose the matrix whole. A block of it stays in the cache, so the tiles can read that in place. */
static bool is_tall_product(ingot_builder *b, const ingot_node *node, ingot_contraction *out) {
    int rank = node->shape.rank;
    if (!ingot_match_contraction(b, nullptr, node, out) || node->domain.rank != rank + 1) return false;
    const ingot_expr *rows = out->rows;
    if (rows->op != INGOT_LOAD || rows->count < 2 || rows->operands[0] != node->domain.at[rank]) return false;
    int64_t results = ingot_fixed_count(&node->shape, 0, rank),
            width = ingot_fixed_count(&rows->node->shape, 1, rows->count);
    return results > 0 && results <= MAX_PRIVATE && width > 0 &&
           width * ingot_type_bytes(rows->type) <= WIDEST_ROW_BYTES &&
           is_worth_cutting(node, rank, PRODUCT_STEPS);
}

/* Each block scatters into a copy of its own, which pays if the result is far smaller than the updates. */
static void split_scatter(ingot_builder *b, ingot_node *node) {
    int64_t results = ingot_fixed_count(&node->shape, 0, node->shape.rank);
    if (results <= 0 || results > MAX_PRIVATE || node->combiner == INGOT_COMBINE_REPLACE ||
        !node->domain.rank || ingot_is_half(node->dtype) ||
        (node->shape.rank && node->arguments.items[0] == node->domain.at[0]))
        return;
    /* The fewest that a step may have, since a guess too high would multiply the copies. */
    double updates = 1;
    for (int axis = 1; axis < node->domain.rank; axis++)
        updates *= fmax((double)node->domain.dims[axis]->min, 1);
    double steps = ceil(fmax(BLOCK, (double)results * LEAST_UPDATES) / updates);
    if (!is_worth_cutting(node, 0, steps)) return;
    blocked cut = cut_axis(b, &node->domain, 0, ingot_index(b, (int64_t)steps));
    ingot_shape shape = ingot_make_shape(b, 1, cut.domain.dims);
    ingot_expr *target[INGOT_MAX_AXES] = {shape.at[0]};
    for (int axis = 0; axis < node->shape.rank; axis++) {
        ingot_add_axis(b, &shape, node->shape.dims[axis]);
        target[axis + 1] = in_blocks(b, node, &cut, node->arguments.items[axis]);
    }
    ingot_expr *condition = in_blocks(b, node, &cut, node->condition),
               *value = in_blocks(b, node, &cut, node->value);
    ingot_expr *nothing = ingot_identity(b, node->combiner, node->dtype);
    ingot_node *partial =
        ingot_scatter(b, &shape, nothing, &cut.domain, condition, target, node->combiner, value);
    combine_blocks(b, node, partial,
                   ingot_combine(b, node->combiner, node->finish, ingot_total(b, node->dtype)));
}

/* The blocks are the rows of a ragged result, whose values are those of the whole. Their counts are the
 * partial sums of the whole's count, which has been cut at the same places. */
static void split_compaction(ingot_builder *b, ingot_node *node) {
    if (node->domain.rank != 1 || !is_worth_cutting(node, 0, BLOCK)) return;
    blocked cut = cut_axis(b, &node->domain, 0, ingot_index(b, BLOCK));
    ingot_expr *condition = in_blocks(b, node, &cut, node->condition);
    ingot_node *rows = ingot_compact(b, &cut.domain, condition, in_blocks(b, node, &cut, node->value));
    rows->count = ingot_min(b, rows->count, node->domain.dims[0]); /* which keeps its bound */
    ingot_make_view(b, node, rows);
}

void ingot_split_products(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_nodes order = ingot_live_nodes(b);
    ingot_usage usage = {};
    for (int n = 0; n < order.count; n++) {
        ingot_node *node = order.items[n];
        ingot_contraction c;
        ingot_build_beside(b, node);
        if (!is_tall_product(b, node, &c)) continue;
        if (!usage.of) usage = ingot_find_usage(passes); /* which few graphs need */
        if (!ingot_has_weights(b, &usage, node, &c)) fold_blocks(b, node, ingot_index(b, PRODUCT_STEPS));
    }
}

void ingot_split_folds(ingot_passes *passes) {
    ingot_nodes order = ingot_live_nodes(passes->b);
    for (int n = 0; n < order.count; n++) {
        ingot_node *node = order.items[n];
        ingot_build_beside(passes->b, node);
        if (node->primitive == INGOT_REDUCE)
            split_reduction(passes->b, node);
        else if (node->primitive == INGOT_SCATTER)
            split_scatter(passes->b, node);
        else if (node->primitive == INGOT_COMPACT && !node->is_variable)
            split_compaction(passes->b, node);
    }
}
