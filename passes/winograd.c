/* Winograd's F(2x2, 3x3): a 3x3 window over an image takes 16 products for each 2x2 tile of results, and
 * not 36. Larger tiles save more, but lose digits and carry a NaN to results whose window does not hold it.
 *
 * The rewrite gives two maps and an ordinary contraction, each indexed by a point (a, b) of the 4x4
 * transform:
 *
 *     inputs[a, b] = (B d B')[a, b]      B = [1 0 -1 0; 0 1 1 0; 0 -1 1 0; 0 1 0 -1]
 *     filter[a, b] = (G g G')[a, b]      G = [1 0 0; 1/2 1/2 1/2; 1/2 -1/2 1/2; 0 0 1]
 *     results = A (inputs . filter) A'   A = [1 1 1 0; 0 1 -1 -1] */
#include "ir/intern.h"
#include "ir/rewrite.h"
#include "passes/blocks.h"
#include "passes/contraction.h"
#include <string.h>

enum {
    TAPS = 3,
    POINTS = 4,
    LEAST_CHANNELS = 32, /* on both sides, or the transforms cost more than they save */
    BLOCK_TILES = 48     /* their pixels stay in cache for all the points */
};

/* A contraction over [leading..., y, x, outputs | tap y, tap x, inputs]. */
typedef struct convolution {
    ingot_node *node;
    ingot_contraction factors;
    int y, tap_y;       /* the axes; x and its tap follow each */
    ingot_blocks tiles; /* over [leading..., y / 2, x / 2] */
} convolution;

/* Whether `e` depends on the place and its tap through their sum alone. */
static bool slides(ingot_builder *b, ingot_expr *e, ingot_expr *place, ingot_expr *tap) {
    ingot_expr *sum = ingot_new_var(b, INGOT_INDEX, 1, nullptr), *rest = ingot_sub(b, sum, tap);
    return ingot_uses(e, tap) && !ingot_uses(ingot_substitute(b, e, 1, &place, &rest), tap);
}

static bool match(ingot_builder *b, const ingot_usage *usage, ingot_node *node, convolution *c) {
    const ingot_shape *domain = &node->domain;
    int rank = node->shape.rank;
    *c = (convolution){node, .y = rank - 3, .tap_y = rank};
    if (rank < 3 || domain->rank != rank + 3 || !ingot_match_contraction(b, usage, node, &c->factors) ||
        !ingot_is_float(node->value->type) || c->factors.column_axis != rank - 1 ||
        !ingot_has_weights(b, usage, node, &c->factors) || c->factors.rows->op != INGOT_LOAD ||
        domain->dims[rank - 1]->min < LEAST_CHANNELS || domain->dims[rank + 2]->min < LEAST_CHANNELS)
        return false;
    for (int axis = 0; axis < rank - 1; axis++)
        if (ingot_dim_varies(domain, axis) || ingot_uses(c->factors.columns, domain->at[axis])) return false;
    for (int k = 0; k < 2; k++)
        if (!ingot_is_int(domain->dims[c->tap_y + k], TAPS) || domain->dims[c->y + k]->max < POINTS ||
            !slides(b, c->factors.rows, domain->at[c->y + k], domain->at[c->tap_y + k]))
            return false;
    return true;
}

static ingot_expr *is_point(ingot_builder *b, ingot_expr *point, int which) {
    return ingot_eq(b, point, ingot_index(b, which));
}

static ingot_expr *sign_if(ingot_builder *b, ingot_type type, ingot_expr *is_positive) {
    ingot_expr *plus = ingot_real(b, type, 1);
    return ingot_select(b, is_positive, plus, ingot_real(b, type, -1));
}

/* Each row of B has two entries: the first is 1, and this is the pixel of the first or the second. */
static ingot_expr *pixel_of(ingot_builder *b, ingot_expr *point, int entry) {
    static const int pixels[2][POINTS] = {{0, 1, 2, 1}, {2, 2, 1, 3}};
    ingot_expr *pixel = ingot_index(b, pixels[entry][0]);
    for (int k = 1; k < POINTS; k++) {
        ingot_expr *is_this = is_point(b, point, k);
        pixel = ingot_select(b, is_this, ingot_index(b, pixels[entry][k]), pixel);
    }
    return pixel;
}

/* [block, a, b, tile, last] */
static ingot_shape transformed_shape(ingot_builder *b, const convolution *c, ingot_expr *last) {
    ingot_expr *points = ingot_index(b, POINTS);
    return ingot_make_shape(b, INGOT_EXPRS(c->tiles.count, points, points, c->tiles.size, last));
}

/* A tile that overhangs repeats the last pixel. */
static ingot_node *transform_inputs(ingot_builder *b, const convolution *c) {
    const ingot_shape *domain = &c->node->domain;
    ingot_type type = c->factors.rows->type;
    ingot_shape shape = transformed_shape(b, c, domain->dims[domain->rank - 1]);
    ingot_expr *index[INGOT_MAX_AXES], *corner[2];
    for (int axis = 0; axis < domain->rank; axis++)
        index[axis] = axis == domain->rank - 1 ? shape.at[4] : ingot_index(b, 0);
    ingot_index_in_block(b, &c->tiles, shape.at[0], shape.at[3], index);
    for (int k = 0; k < 2; k++)
        corner[k] = ingot_times(b, index[c->y + k], 2);
    ingot_expr *rows[2];
    for (int i = 0; i < 2; i++) {
        ingot_expr *pixels[2];
        for (int j = 0; j < 2; j++) {
            for (int k = 0; k < 2; k++) {
                ingot_expr *place = ingot_add(b, corner[k], pixel_of(b, shape.at[1 + k], k ? j : i));
                index[c->y + k] = ingot_min(b, place, ingot_plus(b, domain->dims[c->y + k], 1));
            }
            pixels[j] = ingot_substitute(b, c->factors.rows, domain->rank, domain->at, index);
        }
        rows[i] = ingot_fma(b, sign_if(b, type, is_point(b, shape.at[2], 1)), pixels[1], pixels[0]);
    }
    return ingot_map(b, &shape,
                     ingot_fma(b, sign_if(b, type, is_point(b, shape.at[1], 1)), rows[1], rows[0]));
}

/* Row `point` of G, times three taps. */
static ingot_expr *mix_taps(ingot_builder *b, ingot_expr *point, ingot_expr *const taps[TAPS]) {
    ingot_type type = taps[0]->type;
    ingot_expr *ends = ingot_add(b, taps[0], taps[2]);
    ingot_expr *sum = ingot_fma(b, sign_if(b, type, is_point(b, point, 1)), taps[1], ends);
    ingot_expr *middle = ingot_mul(b, sum, ingot_real(b, type, 0.5));
    ingot_expr *later = ingot_select(b, is_point(b, point, POINTS - 1), taps[2], middle);
    return ingot_select(b, is_point(b, point, 0), taps[0], later);
}

/* [a, b, inputs, outputs] */
static ingot_node *transform_filter(ingot_builder *b, const convolution *c) {
    const ingot_shape *domain = &c->node->domain;
    int first = c->factors.column_axis;
    ingot_expr *points = ingot_index(b, POINTS), *rows[TAPS];
    ingot_shape shape =
        ingot_make_shape(b, INGOT_EXPRS(points, points, domain->dims[first + 3], domain->dims[first]));
    for (int i = 0; i < TAPS; i++) {
        ingot_expr *taps[TAPS], *row = ingot_index(b, i);
        for (int j = 0; j < TAPS; j++)
            taps[j] = ingot_substitute(b, c->factors.columns, 4, &domain->at[first],
                                       (ingot_expr *[]){shape.at[3], row, ingot_index(b, j), shape.at[2]});
        rows[i] = mix_taps(b, shape.at[1], taps);
    }
    return ingot_map(b, &shape, mix_taps(b, shape.at[0], rows));
}

static ingot_node *multiply(ingot_builder *b, const convolution *c, ingot_node *inputs, ingot_node *filter) {
    ingot_shape domain = transformed_shape(b, c, filter->shape.dims[3]);
    ingot_expr *channel = ingot_add_axis(b, &domain, filter->shape.dims[2]), *const *at = domain.at;
    ingot_expr *input = ingot_load(b, inputs, (ingot_expr *[]){at[0], at[1], at[2], at[3], channel});
    ingot_expr *weight = ingot_load(b, filter, (ingot_expr *[]){at[1], at[2], channel, at[4]});
    return ingot_reduce(b, &domain, domain.rank - 1, INGOT_COMBINE_ADD, ingot_mul(b, input, weight));
}

/* Row `which` of A, times its three terms. */
static ingot_expr *mix_products(ingot_builder *b, ingot_expr *which, ingot_expr *const terms[TAPS]) {
    ingot_expr *sign = sign_if(b, terms[0]->type, is_point(b, which, 0));
    return ingot_fma(b, sign, ingot_add(b, terms[1], terms[2]), terms[0]);
}

static ingot_expr *transform_products(ingot_builder *b, const convolution *c, ingot_node *products) {
    const ingot_shape *shape = &c->node->shape;
    ingot_expr *two = ingot_index(b, 2), *tile[INGOT_MAX_AXES], *within[2], *rows[TAPS];
    memcpy(tile, shape->at, sizeof tile);
    for (int k = 0; k < 2; k++) {
        tile[c->y + k] = ingot_div(b, shape->at[c->y + k], two);
        within[k] = ingot_mod(b, shape->at[c->y + k], two);
    }
    ingot_expr *index[5] = {[4] = shape->at[c->y + 2]};
    ingot_place_in_blocks(b, &c->tiles, tile, &index[0], &index[3]);
    for (int i = 0; i < TAPS; i++) {
        ingot_expr *terms[TAPS];
        index[1] = ingot_plus(b, within[0], i);
        for (int j = 0; j < TAPS; j++) {
            index[2] = ingot_plus(b, within[1], j);
            terms[j] = ingot_load(b, products, index);
        }
        rows[i] = mix_products(b, within[1], terms);
    }
    return mix_products(b, within[0], rows);
}

static void rewrite(ingot_builder *b, convolution *c) {
    ingot_node *node = c->node;
    ingot_shape tiles = node->shape;
    for (int axis = c->y; axis < c->y + 2; axis++)
        tiles.dims[axis] = ingot_ceil_div(b, tiles.dims[axis], ingot_index(b, 2));
    c->tiles = ingot_cut_into_blocks(b, c->y + 2, tiles.dims, BLOCK_TILES);
    b->region = b->top;
    ingot_node *filter = transform_filter(b, c);
    b->region = node->region;
    ingot_replace_total(b, node, transform_products(b, c, multiply(b, c, transform_inputs(b, c), filter)));
}

void ingot_use_winograd(ingot_passes *passes) {
    ingot_usage usage = ingot_find_usage(passes);
    for (int n = 0; n < usage.order.count && passes->pipeline->evaluate; n++) {
        convolution c;
        ingot_build_beside(passes->b, usage.order.items[n]);
        if (match(passes->b, &usage, usage.order.items[n], &c)) rewrite(passes->b, &c);
    }
}
