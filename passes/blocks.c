#include "passes/blocks.h"

ingot_blocks ingot_cut_into_blocks(ingot_builder *b, int rank, ingot_expr *const *dims, int64_t most) {
    ingot_blocks blocks = {ingot_make_shape(b, rank, dims)};
    ingot_expr *all = ingot_flat_count(b, &blocks.axes, rank), *one = ingot_index(b, 1),
               *limit = ingot_index(b, most);
    blocks.count = ingot_ceil_div(b, all, limit);
    blocks.size = ingot_clamp(b, ingot_ceil_div(b, all, ingot_max(b, blocks.count, one)), one, limit);
    return blocks;
}

void ingot_index_in_block(ingot_builder *b, const ingot_blocks *blocks, ingot_expr *block, ingot_expr *place,
                          ingot_expr **out_index) {
    const ingot_shape *axes = &blocks->axes;
    ingot_expr *last = ingot_plus(b, ingot_flat_count(b, axes, axes->rank), -1);
    ingot_expr *position = ingot_min(b, ingot_add(b, ingot_mul(b, block, blocks->size), place), last);
    for (int axis = axes->rank - 1; axis >= 0; axis--) {
        out_index[axis] = axis ? ingot_mod(b, position, axes->dims[axis]) : position;
        position = ingot_div(b, position, axes->dims[axis]);
    }
}

void ingot_place_in_blocks(ingot_builder *b, const ingot_blocks *blocks, ingot_expr *const *index,
                           ingot_expr **out_block, ingot_expr **out_place) {
    ingot_expr *position = ingot_flat_index(b, &blocks->axes, blocks->axes.rank, index);
    *out_block = ingot_div(b, position, blocks->size);
    *out_place = ingot_mod(b, position, blocks->size);
}
