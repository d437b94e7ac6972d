/* One block of a contraction, which lies in the caches, and its register tiles. */
#ifndef INGOT_PASSES_LOWER_TILES_H
#define INGOT_PASSES_LOWER_TILES_H

#include "passes/lower/schedules.h"

/* With the tall ones, these make up any multiple of the difference, but for 2. */
#define INGOT_SHORT_TILE_ROWS 4

/* A contraction's nest of rows, columns and folding loops, cut to one block. Its columns' factor is padded to
 * whole tiles. */
typedef struct ingot_cached_block {
    ingot_nest nest;
    ingot_opcode product;
    ingot_expr *totals;             /* the buffer; it holds one strip unless the depth takes several blocks */
    int64_t stride;                 /* of its rows */
    ingot_expr *is_first, *is_last; /* of the blocks along the depth */
    ingot_expr *to_next;      /* how far on the next block's weights lie, if they are worth prefetching */
    int lanes, width, height; /* of a vector, of a tile, and of a tall one */
    bool is_even;             /* the whole product has nearly whole tiles of columns */
} ingot_cached_block;

/* Adds the block to the totals, and finishes them if it is the last. */
void ingot_multiply_block(ingot_lowering *l, const ingot_cached_block *k);
/* What the columns' factor reads, if it is only that or a cast of it; otherwise NULL. */
ingot_expr *ingot_weight_read(const ingot_nest *nest);

#endif
