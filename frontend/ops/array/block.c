/* Moving blocks of an image between its spatial dims and its depth or batch. */
#include "frontend/ops/array/common.h"

/* Makes dim `axis` two, whose sizes multiply to its own. */
static ingot_node *split_axis(ingot_builder *b, ingot_node *x, int axis, ingot_expr *outer,
                              ingot_expr *inner) {
    ingot_expr *index[INGOT_MAX_AXES];
    ingot_shape shape = ingot_leading_axes(b, x, axis, index);
    ingot_expr *start = ingot_mul(b, ingot_add_axis(b, &shape, outer), inner);
    index[axis] = ingot_add(b, start, ingot_add_axis(b, &shape, inner));
    return ingot_map_trailing(b, &shape, x, axis + 1, index);
}

/* Divides dim `space` by `block`; the position within a block becomes the major part of dim `store`. */
static ingot_node *fold_blocks(ingot_builder *b, ingot_node *x, int space, int store, ingot_expr *block) {
    ingot_require_product(b, nullptr, x->shape.dims[store], block);
    x = split_axis(b, x, space, ingot_require_quotient(b, x->shape.dims[space], block), block);
    return ingot_merge_axis_pair(b, ingot_move_axis(b, x, space + 1, store), store);
}

/* The inverse. */
static ingot_node *unfold_blocks(ingot_builder *b, ingot_node *x, int space, int store, ingot_expr *block) {
    ingot_require_product(b, nullptr, x->shape.dims[space], block);
    x = split_axis(b, x, store, block, ingot_require_quotient(b, x->shape.dims[store], block));
    return ingot_merge_axis_pair(b, ingot_move_axis(b, x, store, space + 1), space);
}

enum { FROM_SPACE, TO_SPACE };

static ingot_node *op_depth_blocks(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "input", INGOT_ANY_DTYPE, 4, 4);
    ingot_expr *block = ingot_arg_size(args, "block_size");
    bool depth_first = ingot_arg_choice(args, "data_format", "NHWC NCHW") == 1;
    int height = depth_first ? 2 : 1;
    int depth = depth_first ? 1 : 3;
    if (args->op->variant == FROM_SPACE)
        return fold_blocks(b, fold_blocks(b, x, height + 1, depth, block), height, depth, block);
    return unfold_blocks(b, unfold_blocks(b, x, height, depth, block), height + 1, depth, block);
}

/* The block size for each spatial dim. These follow the batch dim. */
static ingot_shape read_blocks(const ingot_args *args, ingot_node **out_input) {
    ingot_shape blocks = ingot_arg_shape(args, "block_shape");
    *out_input = ingot_arg_ranked(args, "input", INGOT_ANY_DTYPE, blocks.rank + 1, INGOT_MAX_RANK);
    return blocks;
}

static ingot_node *op_space_to_batch(ingot_builder *b, const ingot_args *args) {
    ingot_node *x;
    ingot_shape blocks = read_blocks(args, &x);
    ingot_margins widths = ingot_arg_margins(args, "paddings", blocks.rank);
    for (int k = blocks.rank - 1; k >= 0; k--) {
        x = ingot_pad_axis(b, x, k + 1, widths.before[k], widths.after[k], ingot_zero(b, x->dtype));
        x = fold_blocks(b, x, k + 1, 0, blocks.dims[k]);
    }
    return x;
}

static ingot_node *op_batch_to_space(ingot_builder *b, const ingot_args *args) {
    ingot_node *x;
    ingot_shape blocks = read_blocks(args, &x);
    ingot_margins crops = ingot_arg_margins(args, "crops", blocks.rank);
    for (int k = 0; k < blocks.rank; k++) {
        x = unfold_blocks(b, x, k + 1, 0, blocks.dims[k]);
        ingot_expr *kept = ingot_sub(b, x->shape.dims[k + 1], ingot_add(b, crops.before[k], crops.after[k]));
        kept = ingot_require_size(b, nullptr, kept, "a cropped dim");
        x = ingot_slice_axis(b, x, k + 1, crops.before[k], kept, ingot_index(b, 1));
    }
    return x;
}

const ingot_op ingot_block_ops[] = {
    {"nn.space_to_depth", "input, block_size, data_format='NHWC'",
     "Each square block of pixels as one deeper pixel.", .tensor = op_depth_blocks, .variant = FROM_SPACE},
    {"nn.depth_to_space", "input, block_size, data_format='NHWC'",
     "Each pixel as a square block of shallower pixels.", .tensor = op_depth_blocks, .variant = TO_SPACE},
    {"space_to_batch", "input, block_shape, paddings",
     "The padded images, with each position within a block as an image of its own.",
     .tensor = op_space_to_batch, .aliases = "space_to_batch_nd nn.space_to_batch"},
    {"batch_to_space", "input, block_shape, crops", "Images interleaved into blocks, then cropped.",
     .tensor = op_batch_to_space},
    {}};
