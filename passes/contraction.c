/* Finds contractions, and puts their operands in the form that the register tiles read fastest. */
#include "passes/contraction.h"
#include "ir/index.h"
#include "ir/intern.h"
#include "ir/rewrite.h"
#include "passes/estimate.h"

enum {
    SHALLOW_STEPS = 4,
    LEAST_ROWS = 2,             /* to pay for packing the columns at run time */
    FREE_PADDING = 4096,        /* elements that packing may add to any weight */
    CACHED_ROW_BYTES = 64 << 10 /* rows that are read across their layout must fit here */
};

int64_t ingot_spread_stride(int64_t count, ingot_type type) {
    int64_t line = INGOT_CACHE_LINE / ingot_type_bytes(type);
    return ((count + line - 1) / line | 1) * line;
}

int ingot_tile_columns(const ingot_target *target, ingot_type type, const ingot_expr *column_count) {
    /* Each column of vectors needs a register for every row and one for its operand. */
    int lanes = target->vector_bytes / ingot_type_bytes(type), columns = lanes;
    while (2 * columns / lanes * (INGOT_TILE_ROWS + 1) < target->vector_registers &&
           columns < column_count->max && 2 * columns <= INGOT_MAX_LANES)
        columns *= 2;
    return columns;
}

int ingot_tile_rows(ingot_builder *b, const ingot_target *target, const ingot_node *node) {
    ingot_contraction c;
    if (!ingot_match_contraction(b, nullptr, node, &c)) return 0;
    int width = ingot_tile_columns(target, c.columns->type, node->domain.dims[c.column_axis]);
    bool is_narrow = width * ingot_type_bytes(c.columns->type) <= target->vector_bytes;
    return is_narrow || c.excess ? INGOT_NARROW_TILE_ROWS : INGOT_TILE_ROWS;
}

ingot_expr *ingot_product(ingot_builder *b, ingot_opcode op, ingot_expr *rows, ingot_expr *columns) {
    return op == INGOT_MUL ? ingot_mul(b, rows, columns)
                           : ingot_make(b, op, INGOT_INT32, INGOT_EXPRS(rows, columns));
}

static bool is_product(const ingot_expr *e) {
    return e->op == INGOT_MUL || e->op == INGOT_DOT_BYTES || e->op == INGOT_DOT_HALVES;
}

bool ingot_is_strided_load(ingot_builder *b, const ingot_node *node, ingot_expr *e) {
    if (e->op != INGOT_LOAD) return false;
    ingot_expr *offset = ingot_offset_of(b, e);
    for (int axis = node->shape.rank; axis < node->domain.rank; axis++)
        if (!ingot_slope(b, offset, node->domain.at[axis])) return false;
    return true;
}

/* How many elements `e` has over the axes that it uses, or -1 if that is not fixed. */
static double count_over_axes(const ingot_shape *domain, const ingot_expr *e) {
    double count = 1;
    for (int axis = 0; axis < domain->rank; axis++) {
        if (!ingot_uses(e, domain->at[axis])) continue;
        if (!ingot_is_constant(domain->dims[axis])) return -1;
        count *= (double)domain->dims[axis]->integer;
    }
    return count;
}

bool ingot_has_weights(ingot_builder *b, const ingot_usage *usage, const ingot_node *node,
                       const ingot_contraction *c) {
    if (!usage) return node->panel != 0;
    ingot_expr_set set = {};
    ingot_collect(b, &set, c->columns);
    int loads = 0;
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *e = set.list.items[k];
        if (e->op == INGOT_CASES || e->op == INGOT_CALL || e->op == INGOT_SYMBOL) return false;
        if (!ingot_reads_node(e)) continue;
        double count = count_over_axes(&node->domain, e);
        if (e->op != INGOT_LOAD || usage->of[e->node->id].constancy != INGOT_KNOWN || count <= 0 ||
            count > 2 * ingot_guess_count(&e->node->shape, 0) + FREE_PADDING)
            return false;
        for (int j = 0; j < e->count; j++) { /* packing comes before any check */
            ingot_expr *index = e->operands[j];
            if (ingot_expr_cost(b, index) || index->min < 0 || index->max >= e->node->shape.dims[j]->min)
                return false;
        }
        loads++;
    }
    return loads > 0;
}

/* A few steps over long rows of columns are no more than an ordinary reduction, which stores its results
 * directly. */
static bool is_shallow(const ingot_node *node, const ingot_contraction *c) {
    int64_t depth = ingot_fixed_count(&node->domain, node->shape.rank, node->domain.rank);
    const ingot_expr *load = c->columns;
    return depth >= 0 && depth <= SHALLOW_STEPS &&
           node->domain.dims[c->column_axis]->min >= INGOT_MAX_LANES && load->op == INGOT_LOAD &&
           load->operands[load->count - 1] == node->domain.at[c->column_axis];
}

bool ingot_match_contraction(ingot_builder *b, const ingot_usage *usage, const ingot_node *node,
                             ingot_contraction *out) {
    if (node->primitive != INGOT_REDUCE || node->combiner != INGOT_COMBINE_ADD || !is_product(node->value))
        return false;
    const ingot_shape *domain = &node->domain;
    int column_axis = node->shape.rank - 1;
    while (column_axis >= 0 && ingot_is_int(domain->dims[column_axis], 1))
        column_axis--;
    if (column_axis < 0 || ingot_dims_use(domain, 0, domain->at[column_axis])) return false;
    for (int axis = node->shape.rank; axis < domain->rank; axis++)
        if (ingot_dims_use(domain, axis, domain->at[axis])) return false;
    ingot_expr *const *factors = node->value->operands;
    bool is_second = ingot_uses(factors[1], domain->at[column_axis]);
    if (is_second == ingot_uses(factors[0], domain->at[column_axis])) return false;
    if (!is_second && node->value->op != INGOT_MUL) return false; /* the factors cannot change places */
    *out = (ingot_contraction){factors[!is_second], factors[is_second], column_axis,
                               node->arguments.count ? node->arguments.items[0] : nullptr};

    if (!out->rows->var_count) return false; /* a sum that is only scaled */
    if (is_shallow(node, out) && !ingot_has_weights(b, usage, node, out)) return false;

    double rows = 1;
    for (int axis = 0; axis < column_axis; axis++)
        if (!ingot_uses(out->columns, domain->at[axis]) &&
            !ingot_dims_use(domain, column_axis, domain->at[axis]))
            rows *= (double)domain->dims[axis]->max;
    return rows >= LEAST_ROWS || ingot_has_weights(b, usage, node, out);
}

bool ingot_is_contraction(ingot_builder *b, const ingot_node *node) {
    return ingot_match_contraction(b, nullptr, node, &(ingot_contraction){});
}

/* `load` in the layout [outer axes..., panel, folded axes..., column in the panel], padded with zeros. */
static ingot_expr *pack(ingot_builder *b, const ingot_node *node, int column_axis, ingot_expr *load) {
    const ingot_shape *domain = &node->domain;
    ingot_expr *width = ingot_index(b, node->panel), *count = domain->dims[column_axis];
    ingot_expr *from[INGOT_MAX_AXES], *to[INGOT_MAX_AXES], *index[INGOT_MAX_AXES + 1], **column = nullptr;
    ingot_shape shape = {};
    for (int axis = 0; axis < domain->rank; axis++) {
        if (!ingot_uses(load, domain->at[axis])) continue;
        int k = shape.rank;
        bool is_column = axis == column_axis;
        from[k] = domain->at[axis];
        index[k] = is_column ? ingot_div(b, from[k], width) : from[k];
        to[k] = ingot_add_axis(b, &shape, is_column ? ingot_ceil_div(b, count, width) : domain->dims[axis]);
        if (is_column) column = &to[k];
    }
    if (!column) return load;
    int used = shape.rank;
    index[used] = ingot_mod(b, domain->at[column_axis], width);
    ingot_expr *first = ingot_mul(b, *column, width);
    *column = ingot_add(b, first, ingot_add_axis(b, &shape, width));
    ingot_expr *value = ingot_substitute(b, load, used, from, to), *is_real = ingot_lt(b, *column, count);
    value = ingot_cases(b, is_real, value, ingot_zero(b, value->type));
    return ingot_load(b, ingot_variable(ingot_map(b, &shape, value)), index);
}

static ingot_expr *pack_weights(const ingot_passes *passes, ingot_node *node, const ingot_contraction *c) {
    ingot_builder *b = passes->b;
    b->region = b->top;
    node->panel = ingot_tile_columns(passes->target, c->columns->type, node->domain.dims[c->column_axis]);
    ingot_exprs loads = ingot_loads_in(b, c->columns);
    ingot_rewriter rewriter = {.b = b};
    for (int k = 0; k < loads.count; k++) {
        ingot_expr *e = loads.items[k];
        ingot_table_put(b->session, &rewriter.done, e, pack(b, node, c->column_axis, e));
    }
    return ingot_rewrite(&rewriter, c->columns);
}

/* `e` as a load from a new map over the axes that it needs, or `e` itself if a window would repeat them. */
static ingot_expr *store_over_axes(ingot_builder *b, const ingot_shape *domain, ingot_expr *e) {
    ingot_expr *from[INGOT_MAX_AXES];
    ingot_shape shape = {};
    for (int axis = 0; axis < domain->rank; axis++) {
        if (!ingot_uses(e, domain->at[axis]) && !ingot_dims_use(domain, axis, domain->at[axis])) continue;
        from[shape.rank] = domain->at[axis];
        ingot_add_axis(b, &shape, ingot_substitute(b, domain->dims[axis], shape.rank, from, shape.at));
    }
    if (e->op == INGOT_LOAD && ingot_guess_count(&shape, 0) > ingot_guess_count(&e->node->shape, 0)) return e;
    return ingot_load(b, ingot_map(b, &shape, ingot_substitute(b, e, shape.rank, from, shape.at)), from);
}

/* The tiles read each row element once for every panel, so it should be ready, and next to the last. */
static ingot_expr *prepare_rows(ingot_builder *b, const ingot_node *node, const ingot_contraction *c) {
    ingot_expr *rows = c->rows;
    if (rows->op == INGOT_CAST && ingot_is_strided_load(b, node, rows->operands[0])) {
        ingot_node *source = rows->operands[0]->node;
        ingot_expr *element = ingot_cast(b, rows->type, ingot_load(b, source, source->shape.at));
        ingot_expr *stored = store_over_axes(b, &node->domain, rows->operands[0]);
        if (stored == rows->operands[0])
            return ingot_load(b, ingot_map(b, &source->shape, element), stored->operands);
    }
    if (ingot_is_strided_load(b, node, rows)) {
        ingot_expr *step = ingot_slope(b, ingot_offset_of(b, rows), node->domain.at[node->domain.rank - 1]);
        bool is_narrow = node->domain.dims[c->column_axis]->max <= INGOT_MAX_LANES;
        bool is_cached = node->is_partial || ingot_guess_bytes(rows->node) <= CACHED_ROW_BYTES;
        if (step->max <= 1 || is_narrow || is_cached) return rows;
    }
    return store_over_axes(b, &node->domain, rows);
}

void ingot_prepare_contractions(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_usage usage = ingot_find_usage(passes);
    for (int n = 0; n < usage.order.count; n++) {
        ingot_node *node = usage.order.items[n];
        ingot_contraction c;
        if (node->panel || !ingot_match_contraction(b, &usage, node, &c)) continue;
        ingot_build_beside(b, node);
        int first_new_id = b->node_count;
        ingot_expr *rows = prepare_rows(b, node, &c), *columns = c.columns;
        if (rows->op == INGOT_LOAD && rows->node->id >= first_new_id)
            rows->node->needs_call = node->needs_call;
        bool packs = passes->pipeline->evaluate && usage.of[node->id].constancy != INGOT_KNOWN &&
                     ingot_has_weights(b, &usage, node, &c);
        if (packs) columns = pack_weights(passes, node, &c);
        node->value = ingot_product(b, node->value->op, rows, columns);
    }
}
