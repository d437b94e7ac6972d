/* Turning a loop into vectors: how wide, which indices each covers, and their values. */
#ifndef INGOT_PASSES_LOWER_VECTORS_H
#define INGOT_PASSES_LOWER_VECTORS_H

#include "passes/lower/nest.h"

constexpr int INGOT_MAX_CHUNKS = 16;
constexpr int INGOT_NEAR_STRIDE = 4; /* up to which a vector is loaded whole and shuffled */

/* How a nest would fare with one of its loops in vectors. */
typedef struct ingot_vector_fit {
    int lanes;     /* a power of two; 1 if it is best left scalar */
    int registers; /* that the widest of its values then takes */
    int cost;      /* of its arithmetic, in simple operations */
    int scattered; /* reads and stores that would take each lane from a different place */
    int spread;    /* the further registers that reads with a short stride would load and shuffle */
    bool can_mask; /* each of its reads and stores is one instruction, even under a mask */
} ingot_vector_fit;

ingot_vector_fit ingot_fit_vectors(ingot_lowering *l, const ingot_nest *nest, int loop);
/* The largest power of two that is at most `lanes`, and at most the extent's bound. */
int ingot_lanes_within(int lanes, const ingot_expr *extent);

/* first + LANE, or `first` itself for one lane. */
ingot_expr *ingot_lanes_from(ingot_builder *b, ingot_expr *first, int lanes);
/* `e` with `var`, which may be null, at `index`. If that is a vector, lazy choices become masks. */
ingot_expr *ingot_vectorize(ingot_builder *b, ingot_expr *e, ingot_expr *var, ingot_expr *index);
/* The same for two variables at once, of which the second may be null. If there is a mask, its other lanes
 * read nothing, and their values are arbitrary. */
ingot_expr *ingot_vectorize_pair(ingot_builder *b, ingot_expr *e, ingot_expr *const vars[2],
                                 ingot_expr *const values[2], ingot_expr *mask);
ingot_expr *ingot_vectorize_masked(ingot_builder *b, ingot_expr *e, ingot_expr *var, ingot_expr *index,
                                   ingot_expr *mask);
ingot_expr *ingot_splat(ingot_builder *b, ingot_expr *x, int lanes);
/* Two vectors of one width, end to end. */
ingot_expr *ingot_join_lanes(ingot_builder *b, ingot_expr *x, ingot_expr *y);
/* The same for a power of two of them, of which any may be a scalar. */
ingot_expr *ingot_join_vectors(ingot_builder *b, ingot_expr *const *vectors, int count, int lanes);
/* One step of transposing a square of vectors: swaps the blocks of `size` lanes that lie off the diagonal. */
void ingot_exchange_lanes(ingot_builder *b, ingot_expr **x, ingot_expr **y, int size);

/* Some vectors' worth of a loop's indices. No vector passes the loop's end: the last may instead overlap
 * the one before it, and a loop that is shorter than one vector comes masked, or in narrower vectors. */
typedef struct ingot_tile {
    int count, lanes;
    ingot_expr *first[INGOT_MAX_CHUNKS];
    ingot_expr *repeated; /* how many lanes of the last vector were covered before; null if none */
    ingot_expr *mask;     /* the lanes of its only vector that lie in the loop; null if all do */
} ingot_tile;

typedef struct ingot_tiling {
    int lanes, unroll; /* the shape of a full tile */
    int most;          /* vectors that a short loop may have and still be one tile; 0 for `unroll` */
    ingot_flow flow;
    void (*body)(ingot_lowering *l, const ingot_tile *tile, void *context);
    void *context;
    bool narrows;    /* short loops first try narrower vectors, which suits a small body that can take them */
    bool masks;      /* short loops take one masked vector instead */
    bool masks_tail; /* so does the tail of a long one, unless its length is fixed */
    bool repeats;    /* the body may take an index again, so a tail may repeat more than a vector */
} ingot_tiling;

/* Whether a masked store pays for a body that does `work` simple operations on each element. */
bool ingot_mask_pays(const ingot_lowering *l, ingot_vector_fit fit, double work);
void ingot_for_each_tile(ingot_lowering *l, ingot_expr *extent, const ingot_tiling *tiling);
/* `updated` in the lanes of vector `chunk` that the tile covers for the first time, and `old` in the rest. */
ingot_expr *ingot_unless_repeated(ingot_builder *b, const ingot_tile *tile, int chunk, ingot_expr *updated,
                                  ingot_expr *old);

#endif
