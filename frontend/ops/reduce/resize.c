/* image.resize. Each method is a weighted sum of nearby pixels, applied to one dim at a time. Positions are
 * worked out in float32, as in TensorFlow, so that they round to the same pixels. */
#include "frontend/op.h"
#include "frontend/ops/array.h"

typedef ingot_node *resampler(ingot_builder *b, ingot_node *image, int axis, const ingot_shape *line,
                              ingot_expr *centre);

static ingot_expr *single(ingot_builder *b, ingot_expr *x) {
    return ingot_cast(b, INGOT_FLOAT32, x);
}

/* The pixels along `axis` at whole `position`s over `line`; those past an edge repeat it. */
static ingot_node *take_pixels(ingot_builder *b, ingot_node *image, int axis, const ingot_shape *line,
                               ingot_expr *position) {
    ingot_expr *last = ingot_plus(b, image->shape.dims[axis], -1);
    position = ingot_cast(b, INGOT_INDEX, position);
    return ingot_take(b, image, ingot_map(b, line, ingot_clamp(b, position, ingot_index(b, 0), last)), axis,
                      0);
}

static ingot_node *nearest(ingot_builder *b, ingot_node *image, int axis, const ingot_shape *line,
                           ingot_expr *centre) {
    return take_pixels(b, image, axis, line, ingot_unary(b, INGOT_FLOOR, centre));
}

static ingot_node *linear(ingot_builder *b, ingot_node *image, int axis, const ingot_shape *line,
                          ingot_expr *centre) {
    ingot_expr *position = ingot_sub(b, centre, ingot_real(b, INGOT_FLOAT32, 0.5));
    ingot_expr *below = ingot_unary(b, INGOT_FLOOR, position);
    ingot_node *fractions = ingot_map(b, line, ingot_sub(b, position, below));
    ingot_node *lower = take_pixels(b, image, axis, line, below);
    ingot_node *upper = take_pixels(b, image, axis, line, ingot_unary(b, INGOT_CEIL, position));
    ingot_expr *base = single(b, ingot_element(b, lower)),
               *rise = ingot_sub(b, single(b, ingot_element(b, upper)), base);
    ingot_expr *fraction = ingot_load(b, fractions, &lower->shape.at[axis]);
    return ingot_map(b, &lower->shape, ingot_add(b, base, ingot_mul(b, rise, fraction)));
}

static ingot_node *resize_axis(ingot_builder *b, ingot_node *image, int axis, ingot_expr *size,
                               resampler *resample) {
    ingot_expr *old_size = image->shape.dims[axis], *zero = ingot_index(b, 0);
    ingot_require(b, nullptr, ingot_gt(b, ingot_min(b, old_size, size), zero),
                  "cannot resize {} pixels to {}", INGOT_EXPRS(old_size, size));
    ingot_shape line = {};
    ingot_expr *at = single(b, ingot_add_axis(b, &line, size)), *scale = single(b, old_size);
    scale = ingot_div(b, scale, single(b, size));
    return resample(b, image, axis, &line,
                    ingot_mul(b, ingot_add(b, at, ingot_real(b, INGOT_FLOAT32, 0.5)), scale));
}

/* Shrinks one of the two sizes, so that they are in the proportion of `old_sizes`. */
static void keep_aspect_ratio(ingot_builder *b, ingot_expr *const *old_sizes, ingot_expr **sizes) {
    ingot_expr *scale = ingot_highest(b, INGOT_FLOAT32);
    for (int k = 0; k < 2; k++) {
        ingot_expr *size = single(b, sizes[k]);
        scale = ingot_min(b, scale, ingot_div(b, size, single(b, old_sizes[k])));
    }
    for (int k = 0; k < 2; k++) {
        ingot_expr *size = ingot_unary(b, INGOT_RINT, ingot_mul(b, scale, single(b, old_sizes[k])));
        sizes[k] = ingot_require_size(b, nullptr, ingot_cast(b, INGOT_INT64, size), "a size");
    }
}

static ingot_node *op_resize(ingot_builder *b, const ingot_args *args) {
    ingot_node *image = ingot_arg_ranked(args, "images", INGOT_REALS, 3, INGOT_MAX_RANK);
    ingot_shape size = ingot_arg_shape(args, "size"), shape = image->shape;
    if (size.rank != 2) ingot_fail_arg(args, "size", "must be a height and a width");
    resampler *resample = ingot_arg_choice(args, "method", "bilinear nearest") ? nearest : linear;
    if (ingot_arg_bool(args, "antialias") && resample != nearest)
        ingot_fail_arg(args, "antialias", "is not supported");
    int height = shape.rank - 3, width = height + 1;
    if (ingot_arg_bool(args, "preserve_aspect_ratio")) keep_aspect_ratio(b, &shape.dims[height], size.dims);
    image = resize_axis(b, image, width, size.dims[1], resample);
    return resize_axis(b, image, height, size.dims[0], resample);
}

const ingot_op ingot_resize_ops[] = {
    {"image.resize", "images, size, method='bilinear', preserve_aspect_ratio=False, antialias=False",
     "Resizes [..., height, width, channels]: 'bilinear' gives float32, and 'nearest' keeps the dtype.",
     .tensor = op_resize},
    {}};
