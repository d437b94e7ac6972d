/* Convolutions, each a contraction over the taps and channels of a padded image. */
#include "frontend/ops/array.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/reduce/contraction.h"
#include "frontend/ops/reduce/window.h"
#include <string.h>

enum { DTYPES = INGOT_FLOATS | INGOT_ONLY(INGOT_INT32) };

/* What the ops of this file call their parameters; null for one that an op lacks. */
typedef struct spelling {
    const char *image, *filter, *strides, *dilations, *format;
} spelling;

typedef struct convolution {
    ingot_node *image;  /* with its channels last */
    ingot_node *filter; /* the taps, and then two dims of channels */
    ingot_window window;
} convolution;

/* A row's variant is its number of spatial dims, or 0 if the filter tells. */
static convolution read_convolution(const ingot_args *args) {
    const spelling *names = args->op->data;
    ingot_node *operands[2];
    ingot_arg_operands(args, ingot_format(args->b->session, "%s %s", names->image, names->filter), DTYPES,
                       operands);
    convolution c = {operands[0], ingot_require_rank(args, names->filter, operands[1], 3, INGOT_MAX_RANK)};
    int rank = args->op->variant ? args->op->variant : c.filter->shape.rank - 2;
    if (c.filter->shape.rank != rank + 2 || c.filter->shape.ragged_rank > 0)
        ingot_fail_arg(args, names->filter, "must be dense and of rank %d, not %s", rank + 2,
                       ingot_tensor_text(args->b, c.filter));
    c.window = ingot_begin_window(args, names->image, names->format, rank, &c.image);
    if (names->strides) ingot_read_steps(args, names->strides, &c.window, c.window.strides);
    ingot_read_steps(args, names->dilations, &c.window, c.window.dilations);
    for (int k = 0; k < rank; k++)
        c.window.taps[k] = c.filter->shape.dims[k];
    return c;
}

static ingot_expr *channels_of(const ingot_node *image) {
    return image->shape.dims[image->shape.rank - 1];
}

/* An axis that a dim of 1 can do without. */
static ingot_expr *add_axis_unless_one(ingot_builder *b, ingot_shape *domain, ingot_expr *dim) {
    return ingot_is_int(dim, 1) ? ingot_index(b, 0) : ingot_add_axis(b, domain, dim);
}

typedef enum filter_layout {
    BY_INPUT, /* [taps..., inputs, groups * outputs] */
    BY_GROUP  /* [taps..., groups, outputs], with one input a group */
} filter_layout;

/* Each of `groups` runs of `inputs` channels gives a run of `outputs` channels. The group is an axis of its
 * own, so that every index is affine. */
static ingot_node *convolve(ingot_builder *b, const convolution *c, filter_layout layout, ingot_expr *groups,
                            ingot_expr *inputs, ingot_expr *outputs) {
    const ingot_window *window = &c->window;
    ingot_node *padded = ingot_pad_image(b, window, c->image, ingot_zero(b, c->image->dtype));
    ingot_shape domain = window->places;
    int channel_axis = domain.rank;
    ingot_expr *group = add_axis_unless_one(b, &domain, groups);
    ingot_expr *output =
        (domain.rank == channel_axis ? ingot_add_axis : add_axis_unless_one)(b, &domain, outputs);
    int rank = domain.rank;

    ingot_expr *pixel[INGOT_MAX_AXES], *tap[INGOT_MAX_AXES];
    ingot_add_taps(b, window, &domain, tap, pixel);
    ingot_expr *input = add_axis_unless_one(b, &domain, inputs);
    pixel[channel_axis] = ingot_add(b, ingot_mul(b, group, inputs), input);
    tap[window->rank] = layout == BY_GROUP ? group : input;
    tap[window->rank + 1] = layout == BY_GROUP ? output : ingot_add(b, ingot_mul(b, group, outputs), output);
    ingot_expr *x = ingot_load(b, padded, pixel), *weight = ingot_load(b, c->filter, tap);
    ingot_node *result = ingot_sum_of_products(b, padded->dtype, &domain, rank, x, weight);
    return rank > channel_axis + 1 ? ingot_merge_axis_pair(b, result, channel_axis) : result;
}

/* `whole / part`, which must be exact and have a positive divisor. The message quotes both. */
static ingot_expr *require_multiple(ingot_builder *b, ingot_expr *whole, ingot_expr *part,
                                    const char *message) {
    ingot_expr *one = ingot_index(b, 1), *divisor = ingot_max(b, part, one);
    ingot_expr *quotient = whole == part ? one : ingot_div(b, whole, divisor);
    ingot_expr *is_positive = ingot_ge(b, part, one),
               *is_exact = ingot_eq(b, ingot_mul(b, quotient, part), whole);
    ingot_require(b, nullptr, ingot_and(b, is_positive, is_exact), message, INGOT_EXPRS(whole, part));
    return quotient;
}

static ingot_node *op_convolution(ingot_builder *b, const ingot_args *args) {
    convolution c = read_convolution(args);
    ingot_place_window(args, &c.window, &c.image->shape);
    ingot_expr *inputs = c.filter->shape.dims[c.window.rank];
    ingot_expr *groups = require_multiple(b, channels_of(c.image), inputs,
                                          "the input's {} channels are not a multiple of the filter's {}");
    ingot_expr *outputs =
        require_multiple(b, channels_of(c.filter), groups, "{} output channels do not divide into {} groups");
    return ingot_restore_format(b, &c.window, convolve(b, &c, BY_INPUT, groups, inputs, outputs));
}

static ingot_expr *require_channels(ingot_builder *b, const ingot_node *image, ingot_expr *channels) {
    return ingot_require_equal(b, nullptr, channels_of(image), channels,
                               "the input has {} channels, but the filter takes {}");
}

static ingot_node *convolve_depthwise(const ingot_args *args, convolution *c) {
    ingot_builder *b = args->b;
    ingot_place_window(args, &c->window, &c->image->shape);
    ingot_expr *channels = require_channels(b, c->image, c->filter->shape.dims[c->window.rank]);
    return convolve(b, c, BY_GROUP, channels, ingot_index(b, 1), channels_of(c->filter));
}

static ingot_node *op_depthwise(ingot_builder *b, const ingot_args *args) {
    convolution c = read_convolution(args);
    return ingot_restore_format(b, &c.window, convolve_depthwise(args, &c));
}

static ingot_node *op_separable(ingot_builder *b, const ingot_args *args) {
    convolution c = read_convolution(args);
    ingot_node *mixer = ingot_arg_typed(args, "pointwise_filter", c.image->dtype);
    if (mixer->shape.rank != 4 || !ingot_is_int(mixer->shape.dims[0], 1) ||
        !ingot_is_int(mixer->shape.dims[1], 1))
        ingot_fail_arg(args, "pointwise_filter", "must be [1, 1, inputs, outputs], not %s",
                       ingot_tensor_text(b, mixer));
    ingot_factor factors[] = {{convolve_depthwise(args, &c), "i"}, {mixer, "io"}};
    return ingot_restore_format(b, &c.window, ingot_contract(b, mixer->dtype, 2, factors, "o"));
}

/* The argument `output_shape`, with its channels last. */
static ingot_shape read_output_shape(const ingot_args *args, const convolution *c) {
    ingot_builder *b = args->b;
    ingot_shape shape = ingot_arg_shape(args, "output_shape");
    int last = c->image->shape.rank - 1;
    if (shape.rank != last + 1)
        ingot_fail_arg(args, "output_shape", "must have %d items, not %d", last + 1, shape.rank);
    if (!c->window.channels_first) return shape;
    return ingot_move_axis(b, ingot_map(b, &shape, ingot_bool(b, false)), c->window.first, last)->shape;
}

/* What each input pixel adds under each tap: [batch..., places..., taps..., outputs]. */
static ingot_node *spread_pixels(ingot_builder *b, const convolution *c, ingot_expr *outputs) {
    const ingot_window *window = &c->window;
    ingot_shape domain = ingot_outer_shape(&c->image->shape, window->places.rank);
    ingot_expr *pixel[INGOT_MAX_AXES], *tap[INGOT_MAX_AXES];
    memcpy(pixel, domain.at, sizeof pixel);
    for (int k = 0; k < window->rank; k++)
        tap[k] = ingot_add_axis(b, &domain, window->taps[k]);
    tap[window->rank] = ingot_add_axis(b, &domain, outputs);
    ingot_expr *inputs = require_channels(b, c->image, channels_of(c->filter));
    pixel[window->places.rank] = tap[window->rank + 1] = ingot_add_axis(b, &domain, inputs);
    ingot_expr *x = ingot_load(b, c->image, pixel), *weight = ingot_load(b, c->filter, tap);
    return ingot_sum_of_products(b, ingot_compute_type(x->type), &domain, domain.rank - 1, x, weight);
}

/* One plain matrix product, and then a sum of its overlapping patches. No multiplication is spent on the
 * zeros that a stride would put between the pixels. */
static ingot_node *op_transposed(ingot_builder *b, const ingot_args *args) {
    convolution c = read_convolution(args);
    const ingot_window *window = &c.window;
    ingot_shape domain = read_output_shape(args, &c);
    ingot_place_window(args, &c.window, &domain);
    int rank = domain.rank, first = window->first;
    for (int k = 0; k < rank - 1; k++)
        ingot_require_equal(b, nullptr, window->places.dims[k], c.image->shape.dims[k],
                            "'output_shape' goes with an input dim of {}, not {}");
    ingot_expr *outputs =
        ingot_require_equal(b, nullptr, domain.dims[rank - 1], c.filter->shape.dims[window->rank],
                            "'output_shape' has {} channels, but the filter gives {}");
    ingot_node *patches = spread_pixels(b, &c, outputs);

    ingot_expr *index[INGOT_MAX_AXES], *lands = ingot_bool(b, true);
    memcpy(index, domain.at, sizeof index);
    index[patches->shape.rank - 1] = domain.at[rank - 1];
    for (int k = 0; k < window->rank; k++) {
        ingot_expr *tap = ingot_add_axis(b, &domain, window->taps[k]),
                   *stride = ingot_index(b, window->strides[k]);
        ingot_expr *padded = ingot_add(b, domain.at[first + k], window->before[k]);
        ingot_expr *start = ingot_sub(b, padded, ingot_times(b, tap, window->dilations[k]));
        ingot_expr *place = ingot_div(b, start, stride);
        lands = ingot_and(b, lands, ingot_eq(b, ingot_mul(b, place, stride), start));
        lands = ingot_and(b, lands, ingot_within(b, place, c.image->shape.dims[first + k]));
        index[first + k] = place;
        index[first + window->rank + k] = tap;
    }
    ingot_expr *zero = ingot_zero(b, patches->dtype);
    ingot_node *sum = ingot_reduce(b, &domain, rank, INGOT_COMBINE_ADD,
                                   ingot_cases(b, lands, ingot_load(b, patches, index), zero));
    return ingot_restore_format(b, window, converted(b, c.image->dtype, sum));
}

static const spelling usual = {"input", "filters", "strides", "dilations", "data_format"};
static const spelling one_dim = {"input", "filters", "stride", "dilations", "data_format"};
static const spelling depthwise = {"input", "filter", "strides", "dilations", "data_format"};
static const spelling separable = {"input", "depthwise_filter", "strides", "dilations", "data_format"};
static const spelling atrous = {"value", "filters", nullptr, "rate", nullptr};

const ingot_op ingot_convolution_ops[] = {
    {"nn.conv1d", "input, filters, stride, padding: str, data_format='NWC', dilations=None",
     "Convolution along one dim, which may be ragged, with filters [width, inputs, outputs].",
     .tensor = op_convolution, .ragged = true, .variant = 1, .data = &one_dim},
    {"nn.conv2d", "input, filters, strides, padding: str, data_format='NHWC', dilations=None",
     "Convolution with filters [height, width, inputs, outputs]; it is grouped if they take only a part of "
     "the channels.",
     .tensor = op_convolution, .ragged = true, .variant = 2, .data = &usual},
    {"nn.conv3d", "input, filters, strides, padding: str, data_format='NDHWC', dilations=None",
     "Convolution with filters [depth, height, width, inputs, outputs].", .tensor = op_convolution,
     .ragged = true, .variant = 3, .data = &usual},
    {"nn.convolution", "input, filters, strides=None, padding='VALID', data_format: str=None, dilations=None",
     "Convolution in as many dims as the filters have.", .tensor = op_convolution, .ragged = true,
     .data = &usual},
    {"nn.atrous_conv2d", "value, filters, rate, padding: str", "conv2d with a dilation and no stride.",
     .tensor = op_convolution, .ragged = true, .variant = 2, .data = &atrous},
    {"nn.depthwise_conv2d", "input, filter, strides, padding: str, data_format: str=None, dilations=None",
     "Convolves each channel alone, with a filter [height, width, channels, multiplier].",
     .tensor = op_depthwise, .ragged = true, .variant = 2, .data = &depthwise},
    {"nn.separable_conv2d",
     "input, depthwise_filter, pointwise_filter, strides, padding: str, data_format: str=None, "
     "dilations=None",
     "A depthwise convolution and then one of 1 by 1.", .tensor = op_separable, .variant = 2,
     .data = &separable},
    {"nn.conv1d_transpose",
     "input, filters, output_shape, strides, padding='SAME', data_format='NWC', dilations=None",
     "The transpose of conv1d, with filters [width, outputs, inputs].", .tensor = op_transposed, .variant = 1,
     .data = &usual},
    {"nn.conv2d_transpose",
     "input, filters, output_shape, strides, padding='SAME', data_format='NHWC', dilations=None",
     "The transpose of conv2d, with filters [height, width, outputs, inputs].", .tensor = op_transposed,
     .variant = 2, .data = &usual},
    {"nn.conv3d_transpose",
     "input, filters, output_shape, strides, padding='SAME', data_format='NDHWC', dilations=None",
     "The transpose of conv3d, with filters [depth, height, width, outputs, inputs].",
     .tensor = op_transposed, .variant = 3, .data = &usual},
    {"nn.conv_transpose",
     "input, filters, output_shape, strides, padding='SAME', data_format: str=None, dilations=None",
     "The transpose of convolution.", .tensor = op_transposed, .data = &usual},
    {}};
