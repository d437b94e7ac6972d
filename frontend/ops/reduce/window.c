/* Reads a sliding window's arguments, and works out its padding and positions by TensorFlow's rules. */
#include "frontend/ops/reduce/window.h"
#include "frontend/ops/array.h"
#include <string.h>

ingot_window ingot_begin_window(const ingot_args *args, const char *name, const char *format, int rank,
                                ingot_node **image) {
    static const char *const formats[] = {"NWC NCW", "NHWC NCHW", "NDHWC NCDHW"};
    ingot_node *x = *image;
    if (rank < 1 || rank > INGOT_MAX_SPATIAL_RANK)
        ingot_fail(args->b, "a window has 1 to %d spatial dims, not %d", INGOT_MAX_SPATIAL_RANK, rank);
    int last = ingot_require_rank(args, name, x, rank + 2, INGOT_MAX_RANK)->shape.rank - 1;
    ingot_window window = {.rank = rank, .first = last - rank, .strides = {1, 1, 1}, .dilations = {1, 1, 1}};
    window.channels_first =
        format && ingot_has_arg(args, format) && ingot_arg_choice(args, format, formats[rank - 1]) == 1;
    if (x->shape.ragged_rank > window.first - window.channels_first)
        ingot_fail_arg(args, name,
                       "is %s, but can be ragged only up to its first spatial dim, with channels last",
                       ingot_tensor_text(args->b, x));
    if (window.channels_first) *image = ingot_move_axis(args->b, x, window.first, last);
    return window;
}

/* Where spatial dim `k` stands among rank + 2 items in the data format. */
static int place_in_format(const ingot_window *window, int k) {
    return 1 + window->channels_first + k;
}

static int channels_in_format(const ingot_window *window) {
    return window->channels_first ? 1 : window->rank + 1;
}

void ingot_read_steps(const ingot_args *args, const char *name, const ingot_window *window,
                      int64_t *out_steps) {
    if (!ingot_has_arg(args, name)) return;
    ingot_ints steps = ingot_arg_ints(args, name);
    int rank = window->rank;
    bool is_full = steps.count == rank + 2;
    if (steps.count != 1 && steps.count != rank && !is_full)
        ingot_fail_arg(args, name, "must have 1, %d or %d items, not %d", rank, rank + 2, steps.count);
    if (is_full && (steps.items[0] != 1 || steps.items[channels_in_format(window)] != 1))
        ingot_fail_arg(args, name, "must be 1 for the batch and the channels");
    for (int k = 0; k < rank; k++) {
        out_steps[k] = steps.items[is_full ? place_in_format(window, k) : k % steps.count];
        if (out_steps[k] < 1 || out_steps[k] > INT32_MAX)
            ingot_fail_arg(args, name, "must be from 1 to %d, not %lld", INT32_MAX, (long long)out_steps[k]);
    }
}

static void read_explicit_padding(const ingot_args *args, ingot_window *window) {
    const ingot_value *pairs = ingot_arg(args, "padding");
    if (pairs->count != window->rank + 2)
        ingot_fail_arg(args, "padding", "must have %d pairs, not %d", window->rank + 2, pairs->count);
    for (int item = 0; item < pairs->count; item++) {
        ingot_ints pair = ingot_arg_ints(ingot_rebind(args, "padding", pairs->items[item]), "padding");
        int k = item - place_in_format(window, 0);
        bool is_spatial = k >= 0 && k < window->rank;
        if (pair.count != 2) ingot_fail_arg(args, "padding", "must be 'SAME', 'VALID' or a list of pairs");
        for (int side = 0; side < 2; side++) {
            int64_t width = pair.items[side];
            if (width < 0 || width > INT32_MAX)
                ingot_fail_arg(args, "padding", "must be from 0 to %d, not %lld", INT32_MAX,
                               (long long)width);
            if (is_spatial)
                (side ? window->after : window->before)[k] = ingot_index(args->b, width);
            else if (width != 0)
                ingot_fail_arg(args, "padding", "must be 0 for the batch and the channels");
        }
    }
}

/* How many pixels the window covers along dim `k`, from its first tap to its last. */
static ingot_expr *window_span(ingot_builder *b, const ingot_window *window, int k) {
    ingot_expr *taps = window->taps[k], *zero = ingot_index(b, 0);
    ingot_require(b, nullptr, ingot_gt(b, taps, zero), "the window is empty", 0, nullptr);
    ingot_expr *gaps = ingot_max(b, ingot_plus(b, taps, -1), zero);
    return ingot_plus(b, ingot_require_product(b, nullptr, gaps, ingot_index(b, window->dilations[k])), 1);
}

/* Pads so that there is a place at every stride, with an odd pixel after, and returns how many there are. */
static ingot_expr *pad_to_same(ingot_builder *b, ingot_window *window, int k, ingot_expr *size,
                               ingot_expr *span) {
    int64_t stride = window->strides[k];
    ingot_expr *places = ingot_ceil_div(b, size, ingot_index(b, stride));
    ingot_expr *covered = ingot_add(b, ingot_times(b, ingot_plus(b, places, -1), stride), span);
    ingot_expr *total = ingot_sub(b, covered, size);
    total = ingot_max(b, total, ingot_index(b, 0));
    window->before[k] = ingot_div(b, total, ingot_index(b, 2));
    window->after[k] = ingot_sub(b, total, window->before[k]);
    return places;
}

/* TensorFlow lets a window overhang by less than two strides, for an empty result. A ragged row may be as
 * short as it likes. */
static ingot_expr *count_places(ingot_builder *b, const ingot_window *window, int k, ingot_expr *size,
                                ingot_expr *span) {
    int64_t stride = window->strides[k];
    ingot_expr *padded = ingot_add(b, size, ingot_add(b, window->before[k], window->after[k]));
    if (size->var_count == 0)
        ingot_require(b, nullptr, ingot_lt(b, span, ingot_plus(b, padded, 2 * stride)),
                      "a window of {} does not fit in a dim of {}", INGOT_EXPRS(span, padded));
    ingot_expr *room = ingot_plus(b, ingot_sub(b, padded, span), stride);
    ingot_expr *places = ingot_div(b, room, ingot_index(b, stride));
    return ingot_max(b, places, ingot_index(b, 0));
}

void ingot_place_window(const ingot_args *args, ingot_window *window, const ingot_shape *image) {
    ingot_builder *b = args->b;
    for (int k = 0; k < window->rank; k++)
        window->before[k] = window->after[k] = ingot_index(b, 0);
    bool is_explicit = ingot_arg(args, "padding")->kind == INGOT_VALUE_LIST;
    bool is_same = !is_explicit && ingot_arg_choice(args, "padding", "VALID SAME") == 1;
    if (is_explicit) read_explicit_padding(args, window);
    window->places = ingot_outer_shape(image, window->first);
    for (int k = 0; k < window->rank; k++) {
        ingot_expr *size = image->dims[window->first + k], *span = window_span(b, window, k);
        ingot_add_axis(b, &window->places,
                       is_same ? pad_to_same(b, window, k, size, span)
                               : count_places(b, window, k, size, span));
    }
    window->places.ragged_rank = image->ragged_rank;
}

ingot_node *ingot_pad_image(ingot_builder *b, const ingot_window *window, ingot_node *image,
                            ingot_expr *fill) {
    ingot_shape shape = ingot_outer_shape(&image->shape, window->first);
    ingot_expr *index[INGOT_MAX_AXES], *is_inside = ingot_bool(b, true);
    memcpy(index, shape.at, sizeof index);
    for (int k = 0; k < window->rank; k++) {
        int axis = window->first + k;
        ingot_expr *size = image->shape.dims[axis],
                   *padding = ingot_add(b, window->before[k], window->after[k]);
        index[axis] = ingot_sub(b, ingot_add_axis(b, &shape, ingot_add(b, size, padding)), window->before[k]);
        if (!ingot_is_int(padding, 0))
            is_inside = ingot_and(b, is_inside, ingot_within(b, index[axis], size));
    }
    if (ingot_is_int(is_inside, true)) return image;
    ingot_copy_axes(b, &shape, &image->shape, shape.rank, image->shape.rank, index);
    ingot_require_addressable(b, &shape);
    return ingot_map(b, &shape, ingot_cases(b, is_inside, ingot_load(b, image, index), fill));
}

void ingot_add_taps(ingot_builder *b, const ingot_window *window, ingot_shape *domain, ingot_expr **out_taps,
                    ingot_expr **out_pixel) {
    for (int k = 0; k < window->first; k++)
        out_pixel[k] = domain->at[k];
    for (int k = 0; k < window->rank; k++) {
        out_taps[k] = ingot_add_axis(b, domain, window->taps[k]);
        ingot_expr *start = ingot_times(b, domain->at[window->first + k], window->strides[k]);
        out_pixel[window->first + k] = ingot_add(b, start, ingot_times(b, out_taps[k], window->dilations[k]));
    }
}

ingot_node *ingot_restore_format(ingot_builder *b, const ingot_window *window, ingot_node *result) {
    return window->channels_first ? ingot_move_axis(b, result, result->shape.rank - 1, window->first)
                                  : result;
}
