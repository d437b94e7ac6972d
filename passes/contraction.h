/* Contractions: sums of products in which each factor is used many times, as in a matrix product. */
#ifndef INGOT_PASSES_CONTRACTION_H
#define INGOT_PASSES_CONTRACTION_H

#include "passes/usage.h"

/* The result's last axis is its columns. One factor uses that axis and the other does not. */
typedef struct ingot_contraction {
    ingot_expr *rows, *columns;
    int column_axis;
    ingot_expr *excess; /* what pairing adds to the sum, if its products may be paired; see pair.c */
} ingot_contraction;

/* Whether `node` is a sum of products that is best computed in register tiles. `usage` tells which operands
 * are weights; it may be null once they have been packed. */
bool ingot_match_contraction(ingot_builder *b, const ingot_usage *usage, const ingot_node *node,
                             ingot_contraction *out);
/* The same once weights are packed, for those who need only the answer. */
bool ingot_is_contraction(ingot_builder *b, const ingot_node *node);
/* Whether all that the columns load can be laid out at compile time, in about the room it takes now. */
bool ingot_has_weights(ingot_builder *b, const ingot_usage *usage, const ingot_node *node,
                       const ingot_contraction *c);
/* The term of a contraction: a MUL, a DOT_BYTES or a DOT_HALVES. */
ingot_expr *ingot_product(ingot_builder *b, ingot_opcode op, ingot_expr *rows, ingot_expr *columns);
/* Whether `e` is a load that moves by a fixed step along each axis that `node` folds. */
bool ingot_is_strided_load(ingot_builder *b, const ingot_node *node, ingot_expr *e);

/* A stride of at least `count` elements that is an odd number of cache lines, so that rows use all the sets.
 */
int64_t ingot_spread_stride(int64_t count, ingot_type type);

/* Each row of a tile takes an address register, so it has more only if it is narrow. */
constexpr int INGOT_TILE_ROWS = 6;
constexpr int INGOT_NARROW_TILE_ROWS = 8;
/* A step of a paired sum has three parts, each of which takes a register for every vector of columns. */
constexpr int INGOT_PAIRED_PARTS = 3;
constexpr int INGOT_PAIRED_VECTORS = 2;
/* The rows of the tallest tile; 0 if the node is no contraction. */
int ingot_tile_rows(ingot_builder *b, const ingot_target *target, const ingot_node *node);
/* The columns of a register tile: a power of two, which for a narrower target divides a wider one's. */
int ingot_tile_columns(const ingot_target *target, ingot_type type, const ingot_expr *column_count);

#endif
