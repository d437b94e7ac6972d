/* Embedding lookups. Each is a gather and perhaps a sum, which fusion makes one loop. */
#include "frontend/op.h"
#include "frontend/ops/array.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/reduce.h"

typedef enum strategy { MOD, DIV } strategy;
typedef enum combiner { MEAN, SUM, SQRTN } combiner;

/* ---- Shards, laid end to end as one tensor ---- */

typedef struct shards {
    ingot_node *joined;
    ingot_node *starts; /* of each shard in `joined`, and its end */
    int count;
    strategy strategy;
    bool are_even;     /* known to be sized so that the ids are 0 to the total, with no gap */
    bool are_embedded; /* their elements are known at compile time */
} shards;

static shards join_shards(ingot_builder *b, const ingot_args *args, const char *name, ingot_dtypes allowed,
                          strategy by) {
    ingot_nodes parts = ingot_arg_tensors(args, name, allowed);
    for (int k = 0; k < parts.count; k++)
        if (parts.items[k]->shape.rank == 0 || parts.items[k]->shape.rank != parts.items[0]->shape.rank ||
            parts.items[k]->shape.ragged_rank)
            ingot_fail_arg(args, name, "must be a dense table or a list of its shards, but holds %s",
                           ingot_tensor_text(b, parts.items[k]));
    shards s = {ingot_concat(b, parts.count, parts.items, 0), nullptr, parts.count, by, true, true};
    ingot_expr *total = s.joined->shape.dims[0], *start = ingot_index(b, 0);
    ingot_exprs starts = {};
    for (int k = 0; k < parts.count; k++) {
        const ingot_node *part = parts.items[k];
        INGOT_PUSH(b->session, starts, ingot_cast(b, INGOT_INT64, start));
        start = ingot_add(b, start, part->shape.dims[0]);
        ingot_expr *share = ingot_div(b, ingot_plus(b, total, s.count - 1 - k), ingot_index(b, s.count));
        s.are_even &= part->shape.dims[0] == share;
        s.are_embedded &= part->primitive == INGOT_CONSTANT && part->data;
    }
    INGOT_PUSH(b->session, starts, ingot_cast(b, INGOT_INT64, total));
    s.starts = ingot_vector(b, INGOT_INT64, starts.count, starts.items);
    return s;
}

static ingot_expr *shard_start(ingot_builder *b, const shards *s, ingot_expr *shard) {
    return ingot_load_index(b, s->starts, &shard);
}

/* An id's row in the joined shards, and the shard it should lie in. For DIV, the id is below the total. */
static ingot_expr *locate(ingot_builder *b, const shards *s, ingot_expr *id, ingot_expr **out_shard) {
    ingot_expr *count = ingot_index(b, s->count), *row;
    if (s->strategy == MOD) {
        *out_shard = ingot_mod(b, id, count);
        row = ingot_div(b, id, count);
    } else {
        /* Each shard has a run of `least` ids, and the first `extras` have one more. */
        ingot_expr *total = s->joined->shape.dims[0];
        ingot_expr *least = ingot_div(b, total, count), *extras = ingot_mod(b, total, count);
        ingot_expr *if_long = ingot_div(b, id, ingot_plus(b, least, 1));
        ingot_expr *divisor = ingot_max(b, least, ingot_index(b, 1));
        *out_shard = ingot_max(b, if_long, ingot_div(b, ingot_sub(b, id, extras), divisor));
        ingot_expr *first = ingot_mul(b, *out_shard, least);
        row = ingot_sub(b, id, ingot_add(b, first, ingot_min(b, *out_shard, extras)));
    }
    return ingot_add(b, shard_start(b, s, *out_shard), row);
}

/* Even shards as one table in the order of their ids. */
static ingot_node *in_id_order(ingot_builder *b, const shards *s, ingot_node *joined) {
    if (s->strategy == DIV || s->count == 1) return joined;
    ingot_shape ids = ingot_outer_shape(&joined->shape, 1);
    ingot_expr *shard;
    return ingot_take(b, joined, ingot_map(b, &ids, locate(b, s, ids.at[0], &shard)), 0, 0);
}

static ingot_node *checked_rows(ingot_builder *b, const shards *s, ingot_node *ids) {
    ingot_expr *id = ingot_cast(b, INGOT_INDEX, ingot_element(b, ids)), *total = s->joined->shape.dims[0],
               *shard;
    const char *message = "id {} is in none of the shards";
    ingot_expr *bound = s->strategy == DIV ? total : ingot_times(b, total, s->count);
    ingot_require_of_data(b, &ids->shape, ingot_within(b, id, bound), message, INGOT_EXPRS(id));
    ingot_expr *row = locate(b, s, id, &shard);
    ingot_require_of_data(b, &ids->shape, ingot_lt(b, row, shard_start(b, s, ingot_plus(b, shard, 1))),
                          message, INGOT_EXPRS(id));
    return ingot_map(b, &ids->shape, row);
}

/* ---- Lookups ---- */

static ingot_node *clip_rows(ingot_builder *b, ingot_node *rows, int id_rank, ingot_expr *max_norm) {
    if (!max_norm) return rows;
    return ingot_clip_by_norm(b, rows, ingot_scalar(b, max_norm),
                              INGOT_AXES_BETWEEN(id_rank, rows->shape.rank));
}

/* The table is the first argument, whatever its name. */
static ingot_node *look_up(ingot_builder *b, const ingot_args *args, ingot_dtypes allowed, ingot_node *ids,
                           strategy by) {
    bool clips = ingot_has_arg(args, "max_norm");
    shards s = join_shards(b, args, args->items[0].name, clips ? INGOT_FLOATS : allowed, by);
    ingot_expr *max_norm = clips ? ingot_arg_scalar(args, "max_norm", s.joined->dtype) : nullptr;
    /* Clipping and ordering a constant table are work for compile time, which leaves a plain gather. */
    bool clips_table = clips && s.are_embedded && ingot_is_constant(max_norm);
    ingot_node *table = clip_rows(b, s.joined, 1, clips_table ? max_norm : nullptr);
    ingot_node *rows = s.are_even ? ingot_gather(b, in_id_order(b, &s, table), ids, 0, 0)
                                  : ingot_take(b, table, checked_rows(b, &s, ids), 0, 0);
    return clip_rows(b, rows, ids->shape.rank, clips_table ? nullptr : max_norm);
}

static ingot_node *op_embedding_lookup(ingot_builder *b, const ingot_args *args) {
    strategy by = (strategy)ingot_arg_choice(args, "partition_strategy", "mod div");
    return look_up(b, args, INGOT_ANY_DTYPE, ingot_arg_tensor(args, "ids", INGOT_INDICES), by);
}

/* ---- Bags: the rows of ids along their last axis ---- */

typedef struct bags {
    ingot_node *ids;
    ingot_node *weights; /* of the same shape, or null */
    combiner combiner;
} bags;

/* The ids and weights are the second and third arguments, whatever their names. */
static bags arg_bags(ingot_builder *b, const ingot_args *args) {
    const char *ids = args->items[1].name, *weights = args->items[2].name;
    ingot_arg_bool(args, "allow_fast_lookup"); /* a choice between gradients */
    bags x = {.ids = ingot_arg_tensor(args, ids, INGOT_INDICES)};
    if (x.ids->shape.rank < 2)
        ingot_fail_arg(args, ids, "must hold rows of ids, not %s", ingot_tensor_text(b, x.ids));
    if (ingot_has_arg(args, "combiner"))
        x.combiner = (combiner)ingot_arg_choice(args, "combiner", "mean sum sqrtn");
    if (ingot_has_arg(args, weights))
        x.weights =
            ingot_map(b, &x.ids->shape,
                      ingot_matching_load(b, ingot_arg_tensor(args, weights, INGOT_REALS), &x.ids->shape));
    return x;
}

/* What each bag's sum is divided by. */
static ingot_node *divisors(ingot_builder *b, const bags *x, ingot_type type) {
    const ingot_shape *shape = &x->ids->shape;
    int last = shape->rank - 1;
    ingot_expr *total = ingot_cast(b, type, shape->dims[last]);
    if (x->weights) {
        ingot_expr *weight = ingot_cast(b, type, ingot_element(b, x->weights));
        ingot_expr *term = x->combiner == SQRTN ? ingot_mul(b, weight, weight) : weight;
        total = ingot_element(b, ingot_reduce(b, shape, last, INGOT_COMBINE_ADD, term));
    }
    ingot_shape each = ingot_outer_shape(shape, last);
    return ingot_map(b, &each, x->combiner == SQRTN ? ingot_unary(b, INGOT_SQRT, total) : total);
}

static ingot_node *combine(ingot_builder *b, const ingot_args *args, const bags *x) {
    ingot_node *rows = look_up(b, args, INGOT_FLOATS, x->ids, DIV);
    ingot_type type = ingot_compute_type(rows->dtype);
    ingot_expr *term = ingot_cast(b, type, ingot_element(b, rows));
    if (x->weights) term = ingot_mul(b, term, ingot_cast(b, type, ingot_load(b, x->weights, rows->shape.at)));
    ingot_node *sums = ingot_fold_axes(b, ingot_map(b, &rows->shape, term),
                                       INGOT_AXIS(x->ids->shape.rank - 1), INGOT_COMBINE_ADD);

    ingot_expr *value = ingot_element(b, sums), *zero = ingot_zero(b, type);
    if (x->combiner != SUM) {
        ingot_expr *divisor = ingot_load(b, divisors(b, x, type), sums->shape.at),
                   *is_zero = ingot_eq(b, divisor, zero);
        value = ingot_select(b, is_zero, zero, ingot_div(b, value, divisor));
    }
    return ingot_map(b, &sums->shape, ingot_cast(b, rows->dtype, value));
}

static ingot_node *op_embedding_lookup_sparse(ingot_builder *b, const ingot_args *args) {
    bags x = arg_bags(b, args);
    return combine(b, args, &x);
}

/* Drops negative ids, and weights that are not positive wherever they would be divided by. */
static void prune(ingot_builder *b, bags *x) {
    const ingot_shape *shape = &x->ids->shape;
    int last = shape->rank - 1;
    ingot_expr *id = ingot_element(b, x->ids), *keep = ingot_le(b, ingot_zero(b, id->type), id);
    if (x->weights && x->combiner != SUM) {
        ingot_expr *weight = ingot_element(b, x->weights);
        keep = ingot_and(b, keep, ingot_gt(b, weight, ingot_zero(b, weight->type)));
    }
    ingot_node *kept = ingot_compact(b, shape, keep, shape->at[last]);
    x->ids = ingot_take(b, x->ids, kept, last, last);
    if (x->weights) x->weights = ingot_take(b, x->weights, kept, last, last);
}

static ingot_node *fill_empty_rows(ingot_builder *b, ingot_node *x, ingot_expr *fill) {
    int last = x->shape.rank - 1;
    ingot_expr *zero = ingot_index(b, 0);
    return ingot_pad_axis(b, x, last, zero,
                          ingot_max(b, ingot_sub(b, ingot_index(b, 1), x->shape.dims[last]), zero), fill);
}

static ingot_node *op_safe_embedding_lookup_sparse(ingot_builder *b, const ingot_args *args) {
    bags x = arg_bags(b, args);
    prune(b, &x);
    if (ingot_has_arg(args, "default_id")) {
        x.ids = fill_empty_rows(b, x.ids, ingot_arg_scalar(args, "default_id", x.ids->dtype));
        if (x.weights) x.weights = fill_empty_rows(b, x.weights, ingot_int(b, x.weights->dtype, 1));
    }
    return combine(b, args, &x);
}

const ingot_op ingot_embedding_ops[] = {
    {"nn.embedding_lookup", "params, ids, partition_strategy='mod', max_norm=None",
     "The rows of a table, or of a list of its shards, at the ids.", .tensor = op_embedding_lookup,
     .ragged = true},
    {"nn.embedding_lookup_sparse",
     "params, sp_ids, sp_weights=None, combiner: str=None, max_norm=None, allow_fast_lookup=False",
     "The weighted mean, sum or sqrtn of the embeddings of each row of ids.",
     .tensor = op_embedding_lookup_sparse, .ragged = true},
    {"nn.safe_embedding_lookup_sparse",
     "embedding_weights, sparse_ids, sparse_weights=None, combiner='mean', default_id=None, max_norm=None, "
     "allow_fast_lookup=False",
     "embedding_lookup_sparse that drops negative ids and has a default for empty rows.",
     .tensor = op_safe_embedding_lookup_sparse, .ragged = true},
    {}};
