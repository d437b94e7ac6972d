/* Max and average pooling. Padding takes part in neither. */
#include "frontend/ops/casts.h"
#include "frontend/ops/reduce/grouping.h"
#include "frontend/ops/reduce/window.h"

/* How many of the taps along dim `k` fall inside the image. */
static ingot_expr *taps_inside(ingot_builder *b, const ingot_window *window, int k, ingot_expr *size) {
    if (ingot_is_int(window->before[k], 0) && ingot_is_int(window->after[k], 0)) return window->taps[k];
    ingot_expr *zero = ingot_index(b, 0), *dilation = ingot_index(b, window->dilations[k]);
    ingot_expr *start = ingot_times(b, window->places.at[window->first + k], window->strides[k]);
    ingot_expr *to_image = ingot_sub(b, window->before[k], start);
    ingot_expr *first = ingot_clamp(b, ingot_ceil_div(b, to_image, dilation), zero, window->taps[k]);
    ingot_expr *end =
        ingot_clamp(b, ingot_ceil_div(b, ingot_add(b, to_image, size), dilation), zero, window->taps[k]);
    return ingot_sub(b, end, first);
}

static ingot_node *divide_by_taps(ingot_builder *b, const ingot_window *window, ingot_node *image,
                                  ingot_node *sums) {
    ingot_expr *count = ingot_real(b, sums->dtype, 1);
    for (int k = 0; k < window->rank; k++) {
        ingot_expr *inside = taps_inside(b, window, k, image->shape.dims[window->first + k]);
        count = ingot_mul(b, count, ingot_cast(b, sums->dtype, inside));
    }
    count = ingot_element(b, ingot_map(b, &window->places, count));
    return ingot_map(b, &sums->shape, ingot_div(b, ingot_element(b, sums), count));
}

/* `combiner` is MAX, or ADD for an average. */
static ingot_node *pool(const ingot_args *args, const char *size_name, ingot_window *window,
                        ingot_node *image, ingot_combiner combiner) {
    ingot_builder *b = args->b;
    int64_t sizes[INGOT_MAX_SPATIAL_RANK];
    ingot_arg_ints(args, size_name); /* refuses None */
    ingot_read_steps(args, size_name, window, sizes);
    ingot_read_steps(args, "strides", window, window->strides);
    for (int k = 0; k < window->rank; k++)
        window->taps[k] = ingot_index(b, sizes[k]);
    ingot_place_window(args, window, &image->shape);

    ingot_node *padded = ingot_pad_image(b, window, image, ingot_identity(b, combiner, image->dtype));
    ingot_shape domain = window->places;
    ingot_expr *pixel[INGOT_MAX_AXES], *tap[INGOT_MAX_SPATIAL_RANK];
    int rank = image->shape.rank;
    pixel[rank - 1] = ingot_add_axis(b, &domain, image->shape.dims[rank - 1]);
    ingot_add_taps(b, window, &domain, tap, pixel);
    ingot_node *pooled =
        ingot_reduce(b, &domain, rank, combiner, ingot_widen(b, ingot_load(b, padded, pixel)));
    if (combiner == INGOT_COMBINE_ADD) pooled = divide_by_taps(b, window, image, pooled);
    return ingot_restore_format(b, window, converted(b, image->dtype, pooled));
}

static ingot_node *read_image(const ingot_args *args, ingot_combiner combiner) {
    ingot_dtypes allowed = combiner == INGOT_COMBINE_MAX ? INGOT_REALS : INGOT_FLOATS;
    return ingot_arg_ranked(args, "input", allowed, 3, INGOT_MAX_RANK);
}

/* A row's variant is its number of spatial dims, or 0 if the input tells. */
static ingot_node *pool_by_ksize(const ingot_args *args, ingot_combiner combiner) {
    ingot_node *image = read_image(args, combiner);
    int rank = args->op->variant ? args->op->variant : image->shape.rank - 2;
    ingot_window window = ingot_begin_window(args, "input", "data_format", rank, &image);
    return pool(args, "ksize", &window, image, combiner);
}

static ingot_node *op_max_pool(ingot_builder *, const ingot_args *args) {
    return pool_by_ksize(args, INGOT_COMBINE_MAX);
}

static ingot_node *op_avg_pool(ingot_builder *, const ingot_args *args) {
    return pool_by_ksize(args, INGOT_COMBINE_ADD);
}

static ingot_node *op_pool(ingot_builder *, const ingot_args *args) {
    ingot_combiner combiner =
        ingot_arg_choice(args, "pooling_type", "AVG MAX") ? INGOT_COMBINE_MAX : INGOT_COMBINE_ADD;
    ingot_node *image = read_image(args, combiner);
    ingot_window window = ingot_begin_window(args, "input", "data_format", image->shape.rank - 2, &image);
    ingot_read_steps(args, "dilations", &window, window.dilations);
    return pool(args, "window_shape", &window, image, combiner);
}

#define POOL(path, format, summary, function, rank)                                                          \
    {path,           "input, ksize, strides, padding: str, data_format" format,                              \
     summary,        .tensor = (function),                                                                   \
     .ragged = true, .variant = (rank)}

const ingot_op ingot_pooling_ops[] = {
    POOL("nn.max_pool", ": str=None", "The maximum of each window, in 1 to 3 dims.", op_max_pool, 0),
    POOL("nn.max_pool1d", "='NWC'", "The maximum of each window along one dim, which may be ragged.",
         op_max_pool, 1),
    POOL("nn.max_pool2d", "='NHWC'", "The maximum of each window of an image.", op_max_pool, 2),
    POOL("nn.max_pool3d", "='NDHWC'", "The maximum of each window of a volume.", op_max_pool, 3),
    POOL("nn.avg_pool", ": str=None", "The mean of each window, in 1 to 3 dims; padding is not counted.",
         op_avg_pool, 0),
    POOL("nn.avg_pool1d", "='NWC'", "The mean of each window along one dim, which may be ragged.",
         op_avg_pool, 1),
    POOL("nn.avg_pool2d", "='NHWC'", "The mean of each window of an image.", op_avg_pool, 2),
    POOL("nn.avg_pool3d", "='NDHWC'", "The mean of each window of a volume.", op_avg_pool, 3),
    {"nn.pool",
     "input, window_shape, pooling_type: str, strides=None, padding='VALID', data_format: str=None, "
     "dilations=None",
     "'MAX' or 'AVG' pooling, with dilations.", .tensor = op_pool, .ragged = true},
    {}};
