/* The schedules: each writes out one kind of stage, or of nest, at the current place. */
#ifndef INGOT_PASSES_LOWER_SCHEDULES_H
#define INGOT_PASSES_LOWER_SCHEDULES_H

#include "passes/contraction.h"
#include "passes/lower/vectors.h"

/* A stage's part in fetching what its kernel's next task will read: from one fraction of it to another. */
typedef struct ingot_fetch_share {
    double from, to;
    bool is_slowest;
} ingot_fetch_share;

/* The nest of a map or a reduction. */
ingot_nest ingot_nest_of(ingot_lowering *l, ingot_node *node, const ingot_rows *rows,
                         ingot_fetch_share share);
void ingot_lower_nest(ingot_lowering *l, ingot_nest nest);

/* A map of one loop. */
void ingot_lower_row(ingot_lowering *l, ingot_nest *nest);
/* Any nest of one loop, step by step. If `value` is so cheap that the loop's own instructions matter, it is
 * unrolled, and prefetches its streams. */
void ingot_lower_scalar_row(ingot_lowering *l, const ingot_nest *nest, ingot_expr *value,
                            void (*lower_step)(ingot_lowering *, ingot_nest));
/* Returns false, having written nothing, unless the nest is a map of one or two loops with a long chain. */
bool ingot_lower_chain(ingot_lowering *l, ingot_nest nest);
/* If a fold of one loop has such a chain, opens a loop over blocks, and leaves the nest the last leg. */
ingot_scope ingot_enter_folded_chain(ingot_lowering *l, ingot_nest *nest, ingot_flow flow);
/* As ingot_open_versions, for when such a fold is too short to gain from that. */
ingot_scope ingot_open_short_chain(ingot_lowering *l, const ingot_nest *fold, ingot_flow flow,
                                   ingot_nest out_versions[2]);

/* For a map: the loop along which it reads what it would otherwise read across its last, or -1. */
int ingot_transposed_loop(ingot_lowering *l, const ingot_nest *nest);
/* A map of two loops, the first being that one. */
void ingot_lower_transposition(ingot_lowering *l, ingot_nest nest);
/* Whether two of its widest squares, side by side, store whole cache lines. */
bool ingot_two_squares_fill_line(const ingot_lowering *l, ingot_type type);

/* For a map of two loops: whether its rows are so short that vectors should run through several. */
bool ingot_can_interleave(ingot_lowering *l, const ingot_nest *nest);
void ingot_lower_interleaved(ingot_lowering *l, const ingot_nest *nest);

/* A reduction with one result loop at most. */
void ingot_lower_reduction(ingot_lowering *l, const ingot_nest *nest);
/* A step of any reduction's fold, and the finish of its results at `index`. `mask` may be null. */
ingot_expr *ingot_accumulate(ingot_builder *b, const ingot_nest *nest, ingot_expr *total, ingot_expr *value);
void ingot_store_results(ingot_lowering *l, const ingot_nest *nest, ingot_expr *index, ingot_expr *total,
                         ingot_expr *mask);
/* The total of a nest with no result loops. */
ingot_expr *ingot_fold_nest(ingot_lowering *l, const ingot_nest *nest);

constexpr int INGOT_MAX_WINDOW = 81; /* steps of a fold whose neighbouring results may go together */
/* Whether a reduction has so few steps, and so simple, that they should be unrolled. */
bool ingot_is_small_window(ingot_lowering *l, const ingot_nest *nest);
/* These return false, having written nothing, for any other nest. The second takes two result loops. */
bool ingot_lower_padded_window(ingot_lowering *l, const ingot_nest *nest);
bool ingot_lower_sliding_window(ingot_lowering *l, const ingot_nest *nest);

/* A contraction's result loops are any others, then its rows, then its columns. */
ingot_nest ingot_contraction_nest(ingot_lowering *l, ingot_node *node, const ingot_contraction *c,
                                  const ingot_rows *rows);
/* The most rows and columns that one task should have. */
int64_t ingot_rows_in_task(const ingot_lowering *l, const ingot_nest *nest, const ingot_node *node);
ingot_expr *ingot_columns_in_task(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node);
void ingot_lower_contraction(ingot_lowering *l, ingot_nest nest, const ingot_node *node);

bool ingot_may_scan_in_vectors(ingot_type type, ingot_combiner combiner);
void ingot_lower_scan(ingot_lowering *l, ingot_node *node, const ingot_rows *rows);
/* If `is_divided`, the rows are those of the result alone, and any update may fall in them. */
void ingot_lower_scatter(ingot_lowering *l, ingot_node *node, const ingot_rows *rows, bool is_divided);
/* For a scatter whose rows are worth dividing among threads, how many each gets; otherwise null. */
ingot_expr *ingot_scatter_share(ingot_lowering *l, const ingot_node *node);
/* For a nest of one loop: stores `value` wherever `condition` holds, from `offset` on. Returns their count.
 */
ingot_expr *ingot_compact_row(ingot_lowering *l, ingot_nest nest);
void ingot_lower_compaction(ingot_lowering *l, ingot_node *node, const ingot_rows *rows);
void ingot_lower_row_calls(ingot_lowering *l, ingot_node *node, const ingot_rows *rows);
ingot_nest ingot_check_nest(ingot_lowering *l, ingot_node *check, const ingot_rows *rows);
void ingot_lower_check(ingot_lowering *l, ingot_node *check, ingot_nest nest);

/* The results that a fold keeps in registers: a tile of the loop `var`, which has left the nest. */
typedef struct ingot_columns {
    ingot_expr *var;
    const ingot_tile *tile;
} ingot_columns;

/* Where loop `var`, now at `index`, picks rows of a large table, prefetches a row that it will pick soon.
 * The nest has the loops inside that one. The row lies along one of them, or along `columns` if it has a
 * tile. */
void ingot_prefetch_rows(ingot_lowering *l, const ingot_nest *nest, ingot_expr *var, ingot_expr *index,
                         ingot_columns columns);
/* As ingot_enter_loop, with that prefetch. */
ingot_scope ingot_enter_prefetching(ingot_lowering *l, ingot_nest *nest, ingot_columns columns,
                                    ingot_flow flow);
#define INGOT_NO_COLUMNS ((ingot_columns){})

/* Whether a buffer, which may be null, is a whole tensor that may not fit in the second-level cache. */
bool ingot_is_large(const ingot_lowering *l, const ingot_buffer *buffer);
/* Has the nest prefetch an address that moves with its loops. */
void ingot_add_stream(ingot_builder *b, ingot_nest *nest, ingot_expr *address);
/* Does that for each large buffer that the nest reads or writes from end to end. */
void ingot_find_streams(ingot_lowering *l, ingot_nest *nest);
/* The same for a map that reads a short run of each row: it fetches the run of a later one. */
void ingot_find_short_runs(ingot_lowering *l, ingot_nest *nest);
/* Fetches ahead of a scalar read that walks along one of more rows than the hardware would follow. */
void ingot_prefetch_one_of_many(ingot_lowering *l, const ingot_expr *read);
/* Prefetches the nest's streams for a tile of the loop `var`. */
void ingot_prefetch_streams(ingot_lowering *l, const ingot_nest *nest, ingot_expr *var,
                            const ingot_tile *tile);

/* The same for a fold that goes down a block of rows once for each tile of columns: at step `row` of the
 * nest's one loop, it fetches its share of the next block, in the order of memory. */
void ingot_prefetch_next_block(ingot_lowering *l, const ingot_nest *nest, ingot_expr *row, ingot_expr *column,
                               const ingot_tile *tile);

/* The same for a tile of a fold's results: what is read or stored once for each of them. */
void ingot_prefetch_around_fold(ingot_lowering *l, const ingot_nest *nest, const ingot_tile *tile);

/* One for each stage. */
ingot_fetch_share *ingot_plan_overlap(ingot_lowering *l, const ingot_kernel *kernel);
/* Adds the streams of that part to a stage's new nest. */
void ingot_fetch_for_next_task(ingot_lowering *l, ingot_nest *nest, const ingot_node *node,
                               const ingot_rows *rows, ingot_rewriter *flattener, ingot_fetch_share share);

void ingot_lower_region(ingot_lowering *l, const ingot_region *region);
void ingot_lower_kernel(ingot_lowering *l, const ingot_kernel *kernel);
/* Adds the kernel to the program's summaries, unless another target has, and returns its name. */
const char *ingot_summarize_kernel(ingot_lowering *l, const ingot_kernel *kernel);

#endif
