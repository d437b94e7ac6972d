/* A window that slides over the spatial dims of an image: what convolution and pooling share.
 *
 * Images are [batch..., spatial..., channels] here; the other data format is a transposition on the way in
 * and out. The first spatial dim may be ragged, as a sentence is. */
#ifndef INGOT_FRONTEND_OPS_REDUCE_WINDOW_H
#define INGOT_FRONTEND_OPS_REDUCE_WINDOW_H

#include "frontend/op.h"

enum { INGOT_MAX_SPATIAL_RANK = 3 };

typedef struct ingot_window {
    int rank;  /* how many spatial dims there are */
    int first; /* the image's first spatial axis */
    bool channels_first;
    int64_t strides[INGOT_MAX_SPATIAL_RANK], dilations[INGOT_MAX_SPATIAL_RANK];
    ingot_expr *taps[INGOT_MAX_SPATIAL_RANK];
    /* Set by ingot_place_window: */
    ingot_expr *before[INGOT_MAX_SPATIAL_RANK], *after[INGOT_MAX_SPATIAL_RANK]; /* the padding */
    ingot_shape places; /* the batch dims, then the window's positions along each spatial dim */
} ingot_window;

/* Starts a window of `rank` dims, with strides and dilations of 1, over the image in argument `name`. The
 * data format is that in argument `format`, which may be null. Moves the image's channels last. */
ingot_window ingot_begin_window(const ingot_args *args, const char *name, const char *format, int rank,
                                ingot_node **image);
/* Reads a positive integer for each spatial dim, given once, for each of those, or for each of the image's.
 * None leaves them as they are. */
void ingot_read_steps(const ingot_args *args, const char *name, const ingot_window *window,
                      int64_t *out_steps);
/* Places the window over an image, by the argument `padding`: SAME, VALID or a pair for each dim. */
void ingot_place_window(const ingot_args *args, ingot_window *window, const ingot_shape *image);

/* The image with the window's padding, of `fill`. */
ingot_node *ingot_pad_image(ingot_builder *b, const ingot_window *window, ingot_node *image,
                            ingot_expr *fill);
/* Appends an axis for each dim of the window to a domain that starts with its places. Writes those axes to
 * `out_taps`, and the batch and spatial index of the padded image's pixel under them to `out_pixel`. */
void ingot_add_taps(ingot_builder *b, const ingot_window *window, ingot_shape *domain, ingot_expr **out_taps,
                    ingot_expr **out_pixel);
/* A result in the data format that the image came in. */
ingot_node *ingot_restore_format(ingot_builder *b, const ingot_window *window, ingot_node *result);

#endif
