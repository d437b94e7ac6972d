/* The diagonals of matrices, which are a tensor's last two dims. Diagonal d holds the elements with
 * column - row = d. */
#include "frontend/ops/array/common.h"

static ingot_node *op_eye(ingot_builder *b, const ingot_args *args) {
    ingot_type dtype = ingot_arg_dtype(args, "dtype", INGOT_NUMBERS | INGOT_BOOLS);
    ingot_shape shape =
        ingot_has_arg(args, "batch_shape") ? ingot_arg_shape(args, "batch_shape") : (ingot_shape){};
    ingot_expr *row = ingot_add_axis(b, &shape, ingot_arg_size(args, "num_rows"));
    ingot_expr *column = ingot_add_axis(
        b, &shape, ingot_arg_size(args, ingot_has_arg(args, "num_columns") ? "num_columns" : "num_rows"));
    ingot_require_addressable(b, &shape);
    return ingot_map(b, &shape, ingot_cast(b, dtype, ingot_eq(b, row, column)));
}

static ingot_node *read_matrices(const ingot_args *args) {
    return ingot_arg_ranked(args, "input", INGOT_ANY_DTYPE, 2, INGOT_MAX_RANK);
}

/* Whether an element is near enough to the main diagonal, on the side towards which axis `far` grows. */
static ingot_expr *is_in_reach(const ingot_args *args, const char *name, const ingot_shape *shape, int far,
                               int near) {
    ingot_builder *b = args->b;
    ingot_expr *reach = ingot_arg_index(args, name);
    ingot_require(b, nullptr, ingot_le(b, reach, shape->dims[far]),
                  ingot_format(b->session, "'%s' is {}, but must be at most {}", name),
                  INGOT_EXPRS(reach, shape->dims[far]));
    ingot_expr *unlimited = ingot_lt(b, reach, ingot_index(b, 0));
    return ingot_or(b, unlimited, ingot_le(b, ingot_sub(b, shape->at[far], shape->at[near]), reach));
}

static ingot_node *op_band_part(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = read_matrices(args);
    int row = x->shape.rank - 2;
    ingot_expr *below = is_in_reach(args, "num_lower", &x->shape, row, row + 1);
    ingot_expr *above = is_in_reach(args, "num_upper", &x->shape, row + 1, row);
    ingot_expr *element = ingot_element(b, x);
    return ingot_map(b, &x->shape,
                     ingot_select(b, ingot_and(b, below, above), element, ingot_zero(b, x->dtype)));
}

/* Diagonals `high` down to `low`, packed as rows of one length. A single one needs no dim for the rows. */
typedef struct diagonal_band {
    int64_t low, high;
    bool upper_at_right, lower_at_right; /* where a short diagonal lies in its row */
    ingot_expr *rows, *columns;          /* of the matrix */
} diagonal_band;

static diagonal_band read_band(const ingot_args *args) {
    ingot_ints k = ingot_arg_ints(args, "k");
    if (k.count < 1 || k.count > 2 || k.items[0] > k.items[k.count - 1] || k.items[0] < INT32_MIN ||
        k.items[k.count - 1] > INT32_MAX)
        ingot_fail_arg(args, "k", "must be a diagonal, or the lowest and the highest of a band");
    int align = ingot_arg_choice(args, "align", "LEFT_LEFT LEFT_RIGHT RIGHT_LEFT RIGHT_RIGHT");
    return (diagonal_band){.low = k.items[0],
                           .high = k.items[k.count - 1],
                           .upper_at_right = align / 2,
                           .lower_at_right = align % 2};
}

static int64_t positive_part(int64_t x) {
    return x > 0 ? x : 0;
}

static void fit_band(ingot_builder *b, diagonal_band *band, const ingot_node *matrices) {
    band->rows = matrices->shape.dims[matrices->shape.rank - 2];
    band->columns = matrices->shape.dims[matrices->shape.rank - 1];
    ingot_expr *low = ingot_index(b, band->low);
    ingot_expr *high = ingot_index(b, band->high);
    ingot_expr *low_fits =
        ingot_or(b, ingot_bool(b, band->low == 0), ingot_lt(b, ingot_neg(b, low), band->rows));
    ingot_expr *high_fits = ingot_or(b, ingot_bool(b, band->high == 0), ingot_lt(b, high, band->columns));
    ingot_require(b, nullptr, ingot_and(b, low_fits, high_fits),
                  "diagonals {} to {} are not all in a {} by {} matrix",
                  INGOT_EXPRS(low, high, band->rows, band->columns));
}

/* Where diagonal `d` begins. */
static ingot_expr *first_row(ingot_builder *b, ingot_expr *d) {
    return ingot_max(b, ingot_neg(b, d), ingot_index(b, 0));
}

static ingot_expr *diagonal_length(ingot_builder *b, const diagonal_band *band, ingot_expr *d) {
    ingot_expr *end = ingot_min(b, band->rows, ingot_sub(b, band->columns, d));
    return ingot_max(b, ingot_sub(b, end, first_row(b, d)), ingot_index(b, 0));
}

/* The longest diagonal is the one nearest to the main one. */
static ingot_expr *packed_length(ingot_builder *b, const diagonal_band *band) {
    return diagonal_length(b, band, ingot_index(b, positive_part(band->low) - positive_part(-band->high)));
}

/* An element's row in the matrix, less its position in the packed row of its diagonal. */
static ingot_expr *row_offset(ingot_builder *b, const diagonal_band *band, ingot_expr *d) {
    ingot_expr *zero = ingot_index(b, 0);
    ingot_expr *at_right = ingot_select(b, ingot_gt(b, d, zero), ingot_bool(b, band->upper_at_right),
                                        ingot_bool(b, band->lower_at_right));
    ingot_expr *gap = ingot_sub(b, packed_length(b, band), diagonal_length(b, band, d));
    return ingot_sub(b, first_row(b, d), ingot_select(b, at_right, gap, zero));
}

static int packed_dims(const diagonal_band *band) {
    return band->low == band->high ? 1 : 2;
}

/* The matrices, with the band taken from `packed`. */
static ingot_node *unpack_band(ingot_builder *b, ingot_node *matrices, ingot_node *packed,
                               const diagonal_band *band) {
    const ingot_shape *shape = &matrices->shape;
    int batch = shape->rank - 2;
    int last = packed->shape.rank - 1;
    ingot_expr *count = ingot_index(b, band->high - band->low + 1);
    ingot_require_equal(b, nullptr, packed->shape.dims[last], packed_length(b, band),
                        "the diagonals have length {}, but the matrix needs {}");
    if (last > batch)
        ingot_require_equal(b, nullptr, packed->shape.dims[batch], count,
                            "there are {} diagonals, but 'k' spans {}");

    ingot_expr *d = ingot_sub(b, shape->at[batch + 1], shape->at[batch]);
    ingot_shape from = *shape;
    from.at[batch] = ingot_sub(b, ingot_index(b, band->high), d);
    ingot_expr *inside = ingot_within(b, from.at[batch], count);
    from.at[last] =
        ingot_sub(b, shape->at[batch], row_offset(b, band, last > batch ? d : ingot_index(b, band->low)));
    ingot_expr *element = ingot_load(b, packed, from.at);
    return ingot_map(b, shape, ingot_cases(b, inside, element, ingot_element(b, matrices)));
}

/* The size in argument `name`, or null for -1. */
static ingot_expr *optional_size(const ingot_args *args, const char *name) {
    return ingot_is_int(ingot_arg_index(args, name), -1) ? nullptr : ingot_arg_size(args, name);
}

static ingot_node *op_diag(ingot_builder *b, const ingot_args *args) {
    diagonal_band band = read_band(args);
    ingot_node *packed =
        ingot_arg_ranked(args, "diagonal", INGOT_ANY_DTYPE, packed_dims(&band), INGOT_MAX_RANK);
    ingot_expr *length = packed->shape.dims[packed->shape.rank - 1];
    ingot_expr *least_rows = ingot_plus(b, length, positive_part(-band.high));
    ingot_expr *least_columns = ingot_plus(b, length, positive_part(band.low));
    band.rows = optional_size(args, "num_rows");
    band.columns = optional_size(args, "num_cols");
    if (!band.rows && !band.columns) band.rows = band.columns = ingot_max(b, least_rows, least_columns);
    if (!band.rows) band.rows = least_rows;
    if (!band.columns) band.columns = least_columns;

    ingot_shape shape = ingot_make_shape(b, packed->shape.rank - packed_dims(&band), packed->shape.dims);
    ingot_add_axis(b, &shape, band.rows);
    ingot_add_axis(b, &shape, band.columns);
    ingot_require_addressable(b, &shape);
    return unpack_band(b, ingot_map(b, &shape, ingot_arg_padding(args, "padding_value", packed->dtype)),
                       packed, &band);
}

static ingot_node *op_set_diag(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = read_matrices(args);
    diagonal_band band = read_band(args);
    fit_band(b, &band, x);
    int batch = x->shape.rank - 2, rank = batch + packed_dims(&band);
    ingot_node *packed =
        ingot_require_rank(args, "diagonal", ingot_arg_typed(args, "diagonal", x->dtype), rank, rank);
    ingot_require_same_dims(b, x, packed, batch, "the matrices and the diagonals");
    return unpack_band(b, x, packed, &band);
}

static ingot_node *op_diag_part(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = read_matrices(args);
    diagonal_band band = read_band(args);
    fit_band(b, &band, x);
    ingot_expr *padding = ingot_arg_padding(args, "padding_value", x->dtype);

    int batch = x->shape.rank - 2;
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = ingot_leading_axes(b, x, batch, index);
    ingot_expr *d = ingot_index(b, band.high);
    if (band.low < band.high)
        d = ingot_sub(b, d, ingot_add_axis(b, &shape, ingot_index(b, band.high - band.low + 1)));
    ingot_expr *at = ingot_add_axis(b, &shape, packed_length(b, &band));
    index[batch] = ingot_add(b, at, row_offset(b, &band, d));
    index[batch + 1] = ingot_add(b, index[batch], d);
    ingot_expr *element = ingot_load(b, x, index);
    if (band.low == band.high) return ingot_map(b, &shape, element);
    ingot_expr *has_row = ingot_within(b, index[batch], band.rows);
    ingot_expr *inside = ingot_and(b, has_row, ingot_within(b, index[batch + 1], band.columns));
    return ingot_map(b, &shape, ingot_cases(b, inside, element, padding));
}

static ingot_node *op_tensor_diag(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "diagonal", INGOT_NUMBERS, 1, INGOT_MAX_RANK / 2);
    ingot_shape shape = x->shape;
    ingot_expr *on_diagonal = ingot_bool(b, true);
    for (int k = 0; k < x->shape.rank; k++)
        on_diagonal =
            ingot_and(b, on_diagonal, ingot_eq(b, shape.at[k], ingot_add_axis(b, &shape, shape.dims[k])));
    ingot_require_addressable(b, &shape);
    ingot_expr *element = ingot_element(b, x);
    return ingot_map(b, &shape, ingot_select(b, on_diagonal, element, ingot_zero(b, x->dtype)));
}

static ingot_node *op_tensor_diag_part(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "input", INGOT_NUMBERS, 2, INGOT_MAX_RANK);
    if (x->shape.rank % 2)
        ingot_fail_arg(args, "input", "must have an even rank, but is %s", ingot_tensor_text(b, x));
    int half = x->shape.rank / 2;
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = {};
    for (int k = 0; k < half; k++) {
        ingot_expr *dim = ingot_require_same_dim(b, &shape, x->shape.dims[k], x->shape.dims[half + k],
                                                 "the halves of the shape");
        index[k] = index[half + k] = ingot_add_axis(b, &shape, dim);
    }
    return ingot_map(b, &shape, ingot_load(b, x, index));
}

const ingot_op ingot_diagonal_ops[] = {
    {"eye", "num_rows, num_columns=None, batch_shape=None, dtype=float32", "Identity matrices.",
     .tensor = op_eye, .aliases = "linalg.eye"},
    {"linalg.band_part", "input, num_lower, num_upper",
     "Matrices that are zero beyond so many diagonals below and above the main one; -1 keeps all.",
     .tensor = op_band_part},
    {"linalg.diag", "diagonal, k=0, num_rows=-1, num_cols=-1, padding_value=0, align='RIGHT_LEFT'",
     "Matrices that have the given diagonal, or band of diagonals.", .tensor = op_diag},
    {"linalg.diag_part", "input, k=0, padding_value=0, align='RIGHT_LEFT'",
     "A diagonal of each matrix, or a band of them.", .tensor = op_diag_part},
    {"linalg.set_diag", "input, diagonal, k=0, align='RIGHT_LEFT'",
     "The matrices with a diagonal, or a band of them, replaced.", .tensor = op_set_diag},
    {"linalg.tensor_diag", "diagonal",
     "A tensor of twice the rank, which is zero except where both halves of the index agree.",
     .tensor = op_tensor_diag},
    {"linalg.tensor_diag_part", "input", "The elements at which both halves of the index agree.",
     .tensor = op_tensor_diag_part},
    {}};
