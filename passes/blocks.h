/* Some dense axes taken as one, and cut into equal blocks, for passes that give a node a blocked layout. */
#ifndef INGOT_PASSES_BLOCKS_H
#define INGOT_PASSES_BLOCKS_H

#include "ir/graph.h"

typedef struct ingot_blocks {
    ingot_shape axes;
    ingot_expr *count, *size;
} ingot_blocks;

/* As few blocks as can have `most` indices each, and those as small as can be. */
ingot_blocks ingot_cut_into_blocks(ingot_builder *b, int rank, ingot_expr *const *dims, int64_t most);
/* The index at a place in a block. The last block is filled up with the last index. */
void ingot_index_in_block(ingot_builder *b, const ingot_blocks *blocks, ingot_expr *block, ingot_expr *place,
                          ingot_expr **out_index);
void ingot_place_in_blocks(ingot_builder *b, const ingot_blocks *blocks, ingot_expr *const *index,
                           ingot_expr **out_block, ingot_expr **out_place);

#endif
