/* Winograd's inner product (1968) takes two products for one multiplication and two additions:
 *
 *     a0 b0 + a1 b1 = (a0 + b1)(a1 + b0) - a0 a1 - b0 b1
 *
 * The last two terms, the *excess*, are added up once for a row and once for a column. Where adders stand
 * beside the multipliers, one such pair and one plain product keep them all busy, and three products take the
 * time of two.
 *
 * The sums lose the digits of the smaller of a and b. So this pass takes only dense weights, and scales them
 * and each row to one size, by powers of two. What it leaves is still an ordinary contraction, over
 * [step, part]; it states its excess, and the tiles may pair parts 0 and 1. */
#include "ir/loop.h"
#include "ir/rewrite.h"
#include "passes/balance.h"
#include "passes/contraction.h"
#include <assert.h>
#include <string.h>

enum {
    /* With less of any, scaling the rows costs more than pairing saves. */
    LEAST_ROWS = 8,
    LEAST_DEPTH = 96,
    LEAST_COLUMNS = 128,
    OUTLIER = 8, /* times its row's size; about the cube root of a usual depth, which balances two errors */
    EXPONENT_BITS = 0x7f800000,
    INVERSE_BITS = 0x7f000000 /* less those of a power of two, they are its inverse's */
};

/* Balanced weights. Columns are numbered through all the matrices, each padded to its old panels. */
typedef struct weights {
    ingot_node *elements;  /* [panel, step, part, column in the panel] */
    ingot_node *row_sizes; /* [part * steps + step] */
    ingot_node *column_sizes, *excess;
} weights;

typedef struct product {
    ingot_node *node;
    ingot_contraction factors;
    ingot_expr *position; /* the one axis that it folds */
    /* All its matrices, side by side. They share their rows' sizes, so equal columns give equal results. */
    ingot_panels packed;
    int64_t steps;
    int64_t stride; /* of a scaled row's parts */
    int width;      /* of the new panels */
} product;

static bool match(ingot_builder *b, ingot_node *node, product *p) {
    *p = (product){node};
    if (!node->panel || !ingot_match_contraction(b, nullptr, node, &p->factors)) return false;
    const ingot_expr *load = p->factors.columns;
    if (load->op != INGOT_LOAD || load->type != INGOT_FLOAT32 || !load->node->data || load->count < 3 ||
        p->factors.column_axis != node->shape.rank - 1 || node->shape.rank + 2 > INGOT_MAX_AXES)
        return false;
    const ingot_shape *packed = &load->node->shape;
    p->position = load->operands[load->count - 2];
    int64_t depth = packed->dims[packed->rank - 2]->integer;
    p->packed = (ingot_panels){load->node->data, depth, load->node->count->integer / depth, node->panel};
    p->steps = (p->packed.rows + INGOT_PAIRED_PARTS - 1) / INGOT_PAIRED_PARTS;
    p->stride = ingot_spread_stride(p->steps, INGOT_FLOAT32);
    bool is_folded = false;
    for (int axis = node->shape.rank; axis < node->domain.rank; axis++) {
        is_folded |= node->domain.at[axis] == p->position;
        if (node->domain.at[axis] != p->position && !ingot_is_int(node->domain.dims[axis], 1)) return false;
    }
    double rows = 1.0 / (double)ingot_fixed_count(packed, 0, packed->rank - 3);
    for (int axis = 0; axis < p->factors.column_axis; axis++)
        rows *= (double)node->shape.dims[axis]->max;
    return is_folded && rows >= LEAST_ROWS && p->packed.rows >= LEAST_DEPTH &&
           node->shape.dims[p->factors.column_axis]->min >= LEAST_COLUMNS;
}

/* ---- The weights ---- */

/* The data of the `weights`. */
typedef struct arrays {
    float *elements, *row_sizes, *column_sizes, *excess;
} arrays;

static void repack_panel(const product *p, const arrays *to, int64_t first) {
    float *parts = to->elements + first * p->steps * INGOT_PAIRED_PARTS, scales[INGOT_MAX_LANES];
    double excess[INGOT_MAX_LANES] = {};
    for (int j = 0; j < p->width; j++)
        scales[j] = ingot_inverse_size(to->column_sizes[first + j]);
    for (int64_t step = 0; step < p->steps; step++, parts += (ptrdiff_t)INGOT_PAIRED_PARTS * p->width) {
        for (int64_t part = 0, row = step; row < p->packed.rows; part++, row += p->steps) {
            const float *elements = ingot_panel_row(&p->packed, row, first);
            float scale = ingot_inverse_size(to->row_sizes[row]);
            for (int j = 0; j < p->width; j++)
                parts[part * p->width + j] = elements[j] * scale * scales[j];
        }
        for (int j = 0; j < p->width; j++)
            excess[j] += (double)parts[j] * parts[p->width + j];
    }
    for (int j = 0; j < p->width; j++)
        to->excess[first + j] = (float)excess[j];
}

/* All null if they are not dense. */
static weights balance_weights(ingot_builder *b, const product *p) {
    int64_t rows = p->packed.rows, columns = p->packed.columns;
    arrays to = {.row_sizes = INGOT_NEW(b->session, float, (size_t)rows)};
    to.column_sizes = INGOT_NEW(b->session, float, (size_t)columns);
    if (!ingot_balance(b->scratch, &p->packed, to.row_sizes, to.column_sizes)) return (weights){};
    /* Mixed signs keep the excess of positive rows, such as a rectifier's, from swamping their sum. */
    for (int64_t step = 0; step < p->steps; step++)
        if (__builtin_parityll((uint64_t)step)) to.row_sizes[step] = -to.row_sizes[step];
    to.elements =
        ingot_allocate_weights(b->session, (size_t)(columns * p->steps * INGOT_PAIRED_PARTS) * sizeof(float));
    to.excess = INGOT_NEW(b->session, float, (size_t)columns);
    for (int64_t first = 0; first < columns; first += p->width)
        repack_panel(p, &to, first);

    int64_t dims[] = {columns / p->width, p->steps, INGOT_PAIRED_PARTS, p->width};
    weights w = {ingot_constant(b, INGOT_FLOAT32, INGOT_COUNT_OF(dims), dims, to.elements)};
    w.row_sizes = ingot_constant(b, INGOT_FLOAT32, 1, &rows, to.row_sizes);
    w.column_sizes = ingot_constant(b, INGOT_FLOAT32, 1, &columns, to.column_sizes);
    w.excess = ingot_constant(b, INGOT_FLOAT32, 1, &columns, to.excess);
    return w;
}

/* ---- The rows ---- */

/* The rows' axes, and one more. */
static ingot_shape along_rows(ingot_builder *b, const product *p, int64_t length, ingot_expr **out_axis) {
    ingot_shape shape = ingot_outer_shape(&p->node->shape, p->factors.column_axis);
    *out_axis = ingot_add_axis(b, &shape, ingot_index(b, length));
    return shape;
}

/* An element of the scaled rows. */
static ingot_expr *in_row(ingot_builder *b, ingot_node *rows, ingot_expr *part, ingot_expr *step) {
    ingot_expr *index[INGOT_MAX_AXES];
    memcpy(index, rows->shape.at, sizeof index);
    index[rows->shape.rank - 2] = part;
    index[rows->shape.rank - 1] = step;
    return ingot_load(b, rows, index);
}

/* A row's element, times the size that was taken out of the weights that it meets. */
static ingot_expr *weighted(ingot_builder *b, const product *p, const weights *w, ingot_expr *place) {
    const ingot_shape *domain = &p->node->domain;
    ingot_expr *index[INGOT_MAX_AXES];
    for (int axis = 0; axis < domain->rank; axis++)
        index[axis] = axis < p->node->shape.rank        ? domain->at[axis]
                      : domain->at[axis] == p->position ? place
                                                        : ingot_index(b, 0);
    ingot_expr *element = ingot_substitute(b, p->factors.rows, domain->rank, domain->at, index);
    return ingot_mul(b, element, ingot_load(b, w->row_sizes, &place));
}

/* The power of two below a size, kept where its inverse is normal; 0 for 0. */
static ingot_expr *power_below(ingot_builder *b, ingot_expr *size) {
    ingot_expr *bits = ingot_bitcast(b, INGOT_INT32, size), *zero = ingot_zero(b, INGOT_FLOAT32);
    bits = ingot_and(b, bits, ingot_int(b, INGOT_INT32, EXPONENT_BITS));
    ingot_expr *least = ingot_real(b, INGOT_FLOAT32, 0x1p-126), *most = ingot_real(b, INGOT_FLOAT32, 0x1p126);
    ingot_expr *power = ingot_clamp(b, ingot_bitcast(b, INGOT_FLOAT32, bits), least, most);
    return ingot_select(b, ingot_eq(b, size, zero), zero, power);
}

/* A row's size is its mean magnitude, unless two outliers could then make a product that swamps the sum. */
static ingot_expr *row_size(ingot_builder *b, const product *p, const weights *w) {
    ingot_expr *place;
    ingot_shape domain = along_rows(b, p, p->packed.rows, &place);
    ingot_expr *magnitude = ingot_abs(b, weighted(b, p, w, place));
    ingot_expr *share = ingot_mul(b, magnitude, ingot_real(b, INGOT_FLOAT32, 1.0 / (double)p->packed.rows));
    ingot_node *mean = ingot_reduce(b, &domain, domain.rank - 1, INGOT_COMBINE_ADD, share);
    ingot_node *size = ingot_reduce(b, &domain, domain.rank - 1, INGOT_COMBINE_MAX, magnitude);
    ingot_expr *least =
        ingot_mul(b, ingot_total(b, INGOT_FLOAT32), ingot_real(b, INGOT_FLOAT32, 1.0 / OUTLIER));
    size->finish = power_below(b, ingot_max(b, ingot_element(b, mean), least));
    return ingot_element(b, size);
}

/* The rows over their sizes, as [part, step], padded with zeros. */
static ingot_node *scale_rows(ingot_builder *b, const product *p, const weights *w, ingot_expr *size) {
    ingot_expr *part, *bits = ingot_bitcast(b, INGOT_INT32, size);
    ingot_shape shape = along_rows(b, p, INGOT_PAIRED_PARTS, &part);
    ingot_expr *step = ingot_add_axis(b, &shape, ingot_index(b, p->stride));
    ingot_expr *place = ingot_add(b, step, ingot_times(b, part, p->steps));
    bits = ingot_sub(b, ingot_int(b, INGOT_INT32, INVERSE_BITS), bits);
    ingot_expr *scaled = ingot_mul(b, weighted(b, p, w, place), ingot_bitcast(b, INGOT_FLOAT32, bits));
    ingot_expr *is_real = ingot_lt(b, place, ingot_index(b, p->packed.rows));
    return ingot_map(b, &shape, ingot_cases(b, is_real, scaled, ingot_zero(b, INGOT_FLOAT32)));
}

static ingot_expr *row_excess(ingot_builder *b, const product *p, ingot_node *rows) {
    ingot_expr *step;
    ingot_shape domain = along_rows(b, p, p->steps, &step);
    ingot_expr *first = in_row(b, rows, ingot_index(b, 0), step);
    ingot_expr *both = ingot_mul(b, first, in_row(b, rows, ingot_index(b, 1), step));
    return ingot_element(b, ingot_reduce(b, &domain, domain.rank - 1, INGOT_COMBINE_ADD, both));
}

/* ---- The product ---- */

/* The result's column, among those of all the matrices. */
static ingot_expr *column_of(ingot_builder *b, const product *p) {
    const ingot_expr *load = p->factors.columns;
    const ingot_shape *packed = &load->node->shape;
    ingot_expr *matrix = ingot_flat_index(b, packed, packed->rank - 3, load->operands);
    ingot_expr *before = ingot_times(b, matrix, packed->dims[packed->rank - 3]->integer * p->packed.width);
    return ingot_add(b, before, p->node->shape.at[p->factors.column_axis]);
}

static void rewrite(ingot_builder *b, const product *p, const weights *w) {
    ingot_node *node = p->node;
    ingot_expr *size = row_size(b, p, w), *column = column_of(b, p), *width = ingot_index(b, p->width);
    ingot_node *rows = scale_rows(b, p, w, size);
    ingot_expr *excess = row_excess(b, p, rows);
    INGOT_PUSH(b->session, node->arguments, ingot_add(b, excess, ingot_load(b, w->excess, &column)));

    node->domain = node->shape;
    ingot_expr *step = ingot_add_axis(b, &node->domain, ingot_index(b, p->steps));
    ingot_expr *part = ingot_add_axis(b, &node->domain, ingot_index(b, INGOT_PAIRED_PARTS));
    ingot_expr *element = in_row(b, rows, part, step);
    ingot_expr *index[] = {ingot_div(b, column, width), step, part, nullptr};
    index[3] = ingot_mod(b, column, width);
    node->value = ingot_mul(b, element, ingot_load(b, w->elements, index));
    node->panel = p->width;

    /* Adding 0 makes that the sum of a row or a column of zeros, whatever the sign of its rounding error. */
    ingot_expr *total = ingot_total(b, INGOT_FLOAT32);
    ingot_expr *sum = ingot_mul(b, total, ingot_load(b, w->column_sizes, &column));
    sum = ingot_fma(b, sum, size, ingot_zero(b, INGOT_FLOAT32));
    node->finish = ingot_substitute(b, node->finish, 1, &total, &sum);
}

void ingot_pair_products(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    if (!passes->target->has_spare_adders) return;
    ingot_nodes order = ingot_live_nodes(b);
    ingot_table balanced = {}; /* by packed weights, which several products may share */
    for (int n = 0; n < order.count; n++) {
        product p;
        if (!match(b, order.items[n], &p)) continue;
        p.width = INGOT_PAIRED_VECTORS * passes->target->vector_bytes / (int)sizeof(float);
        assert(p.packed.width % p.width == 0);
        ingot_build_beside(b, p.node);
        weights *w = ingot_table_get(&balanced, p.factors.columns->node);
        if (!w) {
            w = INGOT_NEW(b->scratch, weights, 1);
            *w = balance_weights(b, &p);
            ingot_table_put(b->scratch, &balanced, p.factors.columns->node, w);
        }
        if (w->elements) rewrite(b, &p, w);
    }
}
