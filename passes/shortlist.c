/* The best few of a product with large weights, as in retrieval, without storing its scores. Each chunk of
 * the columns is multiplied and cut down to its own best while it is in cache, and the best of those are the
 * result. */
#include "ir/intern.h"
#include "ir/rewrite.h"
#include "passes/contraction.h"
#include <string.h>

enum {
    CHUNK = 8192,
    FOLDED_CHUNK = 512, /* a fold costs the same however short its rows */
    MOST_WANTED = 128,  /* choosing costs little only while few of a chunk are wanted */
    SCORE_BITS = 32
};

/* A product, cut along its columns. */
typedef struct search {
    ingot_node *best, *scores;
    int last;               /* the axis of the columns */
    int64_t chunks, width;  /* the last chunk overlaps the one before it */
    ingot_node *order;      /* of the best among the candidates */
    ingot_node *candidates; /* each is a column above the bits of its score, so that one stage gives both */
} search;

/* Whether the scores are a large product that only other nodes of `best`'s region use. */
static bool cut_into_chunks(ingot_builder *b, const ingot_usage *usage, search *s, int64_t chunk) {
    const ingot_node *scores = s->scores;
    const ingot_use *use = &usage->of[scores->id];
    ingot_contraction c;
    if (!ingot_match_contraction(b, usage, scores, &c) || !ingot_has_weights(b, usage, scores, &c))
        return false;
    s->last = scores->shape.rank - 1;
    const ingot_expr *columns = scores->shape.dims[s->last];
    if (!ingot_is_constant(columns) || columns->integer < 4 * chunk || columns->integer > INT32_MAX ||
        use->is_layout || use->is_output || scores->shape.ragged_rank || scores->region != s->best->region ||
        scores->domain.rank == INGOT_MAX_AXES)
        return false;
    s->chunks = (columns->integer + chunk - 1) / chunk;
    s->width = (columns->integer + s->chunks - 1) / s->chunks;
    s->width += -s->width & (INGOT_MAX_LANES - 1); /* whole tiles */
    s->chunks = (columns->integer + s->width - 1) / s->width;
    return true;
}

static ingot_expr *first_column(ingot_builder *b, const search *s, ingot_expr *chunk) {
    ingot_expr *latest = ingot_plus(b, s->scores->shape.dims[s->last], -s->width);
    return ingot_min(b, ingot_times(b, chunk, s->width), latest);
}

/* [chunk, rows..., column in the chunk] */
static ingot_node *score_by_chunks(ingot_builder *b, const search *s) {
    const ingot_node *whole = s->scores;
    ingot_shape domain = ingot_fixed_shape(b, 1, &s->chunks);
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_copy_axes(b, &domain, &whole->domain, 0, s->last, index);
    ingot_expr *first = first_column(b, s, domain.at[0]);
    index[s->last] = ingot_add(b, first, ingot_add_axis(b, &domain, ingot_index(b, s->width)));
    ingot_copy_axes(b, &domain, &whole->domain, s->last + 1, whole->domain.rank, index);
    ingot_node scores = {
        INGOT_REDUCE,         whole->dtype, domain, .domain = domain, .combiner = whole->combiner,
        .fused = whole->fused};
    scores.shape.rank = s->last + 2;
    scores.value = ingot_substitute(b, whole->value, whole->domain.rank, whole->domain.at, index);
    scores.finish = ingot_substitute(b, whole->finish, whole->shape.rank, whole->shape.at, index);
    ingot_build_beside(b, whole);
    return ingot_new_node(b, &scores);
}

/* ---- The best few ---- */

/* The rank r, if `load` is scores[row, best[row, r]]; otherwise null. */
static ingot_expr *rank_of(const search *s, const ingot_expr *load) {
    const ingot_expr *column = load->operands[s->last];
    if (column->op != INGOT_CAST || column->operands[0]->op != INGOT_LOAD) return nullptr;
    column = column->operands[0];
    bool is_same_row = column->node == s->best &&
                       !memcmp(column->operands, load->operands, (size_t)s->last * sizeof(ingot_expr *));
    return is_same_row ? column->operands[s->last] : nullptr;
}

static bool reads_only_best(ingot_builder *b, const search *s, ingot_node *user) {
    ingot_exprs loads = ingot_loads_of(b, user);
    for (int k = 0; k < loads.count; k++)
        if (loads.items[k]->node == s->scores && !rank_of(s, loads.items[k])) return false;
    return user == s->best || !user->sources.count;
}

static bool match_few(ingot_builder *b, const ingot_usage *usage, ingot_node *best, search *s) {
    if (best->primitive != INGOT_ROWS || !best->routine->selects) return false;
    *s = (search){best, best->sources.items[0]};
    const ingot_use *use = &usage->of[s->scores->id];
    const ingot_expr *wanted = best->shape.dims[best->shape.rank - 1];
    if (!ingot_is_constant(wanted) || wanted->integer > MOST_WANTED || s->scores->dtype != INGOT_FLOAT32 ||
        !cut_into_chunks(b, usage, s, CHUNK))
        return false;
    for (int k = 0; k < best->arguments.count; k++)
        if (best->arguments.items[k]->var_count) return false;
    for (int k = 0; k < use->users.count; k++)
        if (use->users.items[k]->bodies[0] || !reads_only_best(b, s, use->users.items[k])) return false;
    return true;
}

static ingot_node *select_best(ingot_builder *b, const search *s, ingot_node *scores) {
    const ingot_node *best = s->best;
    return ingot_apply_rows(b, best->routine, best->dtype, scores, best->shape.dims[s->last],
                            best->arguments.count, best->arguments.items);
}

static ingot_expr *column_of(ingot_builder *b, ingot_expr *candidate) {
    return ingot_shr(b, candidate, ingot_int(b, INGOT_INT64, SCORE_BITS));
}

static ingot_expr *score_of(ingot_builder *b, ingot_expr *candidate) {
    return ingot_bitcast(b, INGOT_FLOAT32, ingot_cast(b, INGOT_UINT32, candidate));
}

/* [chunk, rows..., rank] */
static ingot_node *best_of_chunks(ingot_builder *b, const search *s) {
    ingot_node *scores = score_by_chunks(b, s);
    ingot_build_beside(b, s->best);
    ingot_node *places = select_best(b, s, scores);
    ingot_expr *index[INGOT_MAX_AXES];
    memcpy(index, places->shape.at, sizeof index);
    index[s->last + 1] = ingot_cast(b, INGOT_INDEX, ingot_load(b, places, places->shape.at));
    ingot_expr *column =
        ingot_cast(b, INGOT_INT64, ingot_add(b, first_column(b, s, index[0]), index[s->last + 1]));
    ingot_expr *bits =
        ingot_cast(b, INGOT_INT64, ingot_bitcast(b, INGOT_UINT32, ingot_load(b, scores, index)));
    return ingot_map(b, &places->shape,
                     ingot_or(b, ingot_shl(b, column, ingot_int(b, INGOT_INT64, SCORE_BITS)), bits));
}

/* Chunk by chunk, so that equal scores keep their order. A column of two chunks counts in the first. */
static void list_candidates(ingot_builder *b, search *s) {
    ingot_node *kept = best_of_chunks(b, s);
    ingot_shape all = s->best->shape;
    all.rank = s->last;
    ingot_expr *index[INGOT_MAX_AXES], *wanted = s->best->shape.dims[s->last];
    ingot_expr *position = ingot_add_axis(b, &all, ingot_times(b, wanted, s->chunks));
    index[0] = ingot_div(b, position, wanted);
    memcpy(index + 1, all.at, (size_t)s->last * sizeof(ingot_expr *));
    index[s->last + 1] = ingot_mod(b, position, wanted);
    ingot_expr *candidate = ingot_load(b, kept, index),
               *start = ingot_cast(b, INGOT_INT64, ingot_times(b, index[0], s->width));
    s->candidates = ingot_compact(b, &all, ingot_le(b, start, column_of(b, candidate)), candidate);
    const ingot_shape *shape = &s->candidates->shape;
    s->order = select_best(b, s, ingot_map(b, shape, score_of(b, ingot_load(b, s->candidates, shape->at))));
}

static ingot_expr *load_ranked(ingot_builder *b, const search *s, ingot_expr *const *row, ingot_expr *rank) {
    ingot_expr *index[INGOT_MAX_AXES];
    memcpy(index, row, (size_t)s->last * sizeof(ingot_expr *));
    index[s->last] = rank;
    index[s->last] = ingot_cast(b, INGOT_INDEX, ingot_load(b, s->order, index));
    return ingot_load(b, s->candidates, index);
}

static ingot_expr *read_candidates(ingot_rewriter *rewriter, ingot_expr *e) {
    const search *s = rewriter->context;
    return e->op == INGOT_LOAD && e->node == s->scores
               ? score_of(rewriter->b, load_ranked(rewriter->b, s, e->operands, rank_of(s, e)))
               : nullptr;
}

static void rewrite_few(ingot_builder *b, search *s, ingot_nodes users) {
    list_candidates(b, s);
    ingot_rewriter rewriter = {b, read_candidates, s};
    for (int n = 0; n < users.count; n++) {
        ingot_bodies bodies = ingot_bodies_of(users.items[n]);
        for (int k = 0; k < bodies.count; k++)
            *bodies.at[k] = ingot_rewrite(&rewriter, *bodies.at[k]);
    }
    ingot_node *best = s->best;
    best->primitive = INGOT_MAP;
    best->domain = best->shape;
    best->value = column_of(b, load_ranked(b, s, best->shape.at, best->shape.at[s->last]));
    best->sources.count = best->arguments.count = 0;
    best->routine = nullptr;
}

/* ---- The extreme, and its first place ---- */

/* Whether `fold` takes an extreme of each row of the scores, and reads them only at its own index. */
static bool folds_row(ingot_builder *b, ingot_node *fold, ingot_node *scores) {
    const ingot_shape *shape = &scores->shape;
    if (fold->primitive != INGOT_REDUCE || fold->region != scores->region ||
        fold->shape.rank != shape->rank - 1 || !ingot_equal_dims(&fold->domain, shape) ||
        (fold->combiner != INGOT_COMBINE_MAX && fold->combiner != INGOT_COMBINE_MIN))
        return false;
    ingot_exprs loads = ingot_loads_of(b, fold);
    for (int k = 0; k < loads.count; k++) {
        const ingot_expr *e = loads.items[k];
        if (e->node == scores && e != ingot_element(b, scores)) return false;
    }
    return true;
}

/* Whether `first` is the least index at which the scores equal `best`, their extreme, which may skip NaN. */
static bool finds_first(ingot_builder *b, const search *s, ingot_node *first) {
    const ingot_node *best = s->best;
    ingot_expr *score = ingot_cast(b, best->value->type, ingot_element(b, s->scores)), *place = first->value;
    if (!folds_row(b, first, s->scores) || first->combiner != INGOT_COMBINE_MIN ||
        place->op != INGOT_SELECT || best->finish != ingot_total(b, score->type))
        return false;

    ingot_expr *here = ingot_cast(b, place->type, s->scores->shape.at[s->last]);
    ingot_expr *is_best = ingot_eq(b, score, ingot_element(b, s->best));
    return best->value == ingot_skip_nan(b, best->combiner, score) &&
           place == ingot_select(b, is_best, here, ingot_highest(b, place->type));
}

/* The scores' users must be one such fold, and perhaps the search for its place. */
static bool match_extreme(ingot_builder *b, const ingot_usage *usage, ingot_node *scores, search *s) {
    const ingot_use *use = &usage->of[scores->id];
    if (use->is_whole || !use->users.count || use->users.count > 2) return false;
    *s = (search){use->users.items[0], scores};
    return cut_into_chunks(b, usage, s, FOLDED_CHUNK) && folds_row(b, s->best, scores) &&
           (use->users.count == 1 || finds_first(b, s, use->users.items[1]));
}

/* A fold of the whole rows, over each chunk alone. `found` says what the loads of whole nodes become. */
static ingot_node *fold_chunks(ingot_builder *b, const search *s, const ingot_node *fold,
                               const ingot_shape *domain, ingot_table found) {
    ingot_rewriter rewriter = {b, .done = found};
    for (int axis = 0; axis < s->last; axis++)
        ingot_table_put(b->scratch, &rewriter.done, fold->domain.at[axis], domain->at[axis + 1]);
    ingot_expr *column = ingot_add(b, first_column(b, s, domain->at[0]), domain->at[s->last + 1]);
    ingot_table_put(b->scratch, &rewriter.done, fold->domain.at[s->last], column);
    ingot_build_beside(b, fold);
    return ingot_reduce(b, domain, s->last + 1, fold->combiner, ingot_rewrite(&rewriter, fold->value));
}

/* Makes a fold run over the chunks, and returns that chunk's own result. */
static ingot_expr *fold_over_chunks(ingot_builder *b, ingot_node *fold, ingot_node *partial) {
    fold->domain = fold->shape;
    ingot_expr *index[INGOT_MAX_AXES] = {ingot_add_axis(b, &fold->domain, partial->shape.dims[0])};
    memcpy(index + 1, fold->shape.at, (size_t)fold->shape.rank * sizeof(ingot_expr *));
    return ingot_load(b, partial, index);
}

static void rewrite_extreme(ingot_builder *b, const search *s, ingot_nodes users) {
    ingot_node *scores = score_by_chunks(b, s), *best = s->best, *first = users.items[users.count - 1];
    ingot_table found = {};
    ingot_table_put(b->scratch, &found, ingot_element(b, s->scores), ingot_element(b, scores));
    ingot_node *bests = fold_chunks(b, s, best, &scores->shape, found);
    best->value = fold_over_chunks(b, best, bests);
    if (first == best) return;
    found = (ingot_table){};
    ingot_table_put(b->scratch, &found, ingot_element(b, s->scores), ingot_element(b, scores));
    ingot_table_put(b->scratch, &found, ingot_element(b, best), ingot_element(b, bests));
    ingot_expr *place = fold_over_chunks(b, first, fold_chunks(b, s, first, &scores->shape, found));
    ingot_expr *is_best = ingot_eq(b, best->value, ingot_element(b, best));
    first->value = ingot_select(b, is_best, place, ingot_highest(b, place->type));
}

void ingot_shortlist_products(ingot_passes *passes) {
    ingot_usage usage = ingot_find_usage(passes);
    for (int n = 0; n < usage.order.count && passes->pipeline->evaluate; n++) {
        search s;
        if (match_few(passes->b, &usage, usage.order.items[n], &s))
            rewrite_few(passes->b, &s, usage.of[s.scores->id].users);
        else if (match_extreme(passes->b, &usage, usage.order.items[n], &s))
            rewrite_extreme(passes->b, &s, usage.of[s.scores->id].users);
    }
}
