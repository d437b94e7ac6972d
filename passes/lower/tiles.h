/* One block of a contraction, which lies in the caches, and its register tiles. */
#ifndef INGOT_PASSES_LOWER_TILES_H
#define INGOT_PASSES_LOWER_TILES_H

#include "passes/lower/schedules.h"

constexpr int INGOT_BLOCK_COLUMNS = INGOT_MAX_LANES;
/* Where memory, and not the multipliers, sets the pace. */
constexpr int INGOT_WIDE_COLUMNS = 8 * INGOT_BLOCK_COLUMNS;
/* With the tall ones, these make up any multiple of the difference, but for 2. */
constexpr int INGOT_SHORT_TILE_ROWS = 4;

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
    bool finishes_tiles;      /* as they are stored, so that a strip needs no map */
    bool is_even;             /* the whole product has nearly whole tiles of columns */
} ingot_cached_block;

/* Adds the block to the totals, and finishes them if it is the last. */
void ingot_multiply_block(ingot_lowering *l, const ingot_cached_block *k);
/* What the columns' factor reads, if it is only that or a cast of it; otherwise null. */
ingot_expr *ingot_weight_read(const ingot_nest *nest);
/* A map that evaluates the columns' factor into a new buffer of `count` elements. It lacks the loop over
 * rows. */
ingot_nest ingot_copy_of_columns(ingot_lowering *l, const ingot_nest *nest, ingot_expr *count,
                                 ingot_expr *offset);

/* If the nest may be of that kind, each writes an IF with code for it, and leaves its other arm open for
 * tiles. */
ingot_scope ingot_unless_one_row(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node);
ingot_scope ingot_unless_few_columns(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node);
/* Whether each step reads a long row of the columns' factor, and there are many. */
bool ingot_columns_lie_in_rows(ingot_builder *b, const ingot_nest *nest);

#endif
