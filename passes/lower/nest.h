/* A loop nest that is still to be written out, and the changes that keep its meaning. */
#ifndef INGOT_PASSES_LOWER_NEST_H
#define INGOT_PASSES_LOWER_NEST_H

#include "passes/lower/buffers.h"

constexpr int INGOT_MAX_LOOPS = INGOT_MAX_AXES + 4;
constexpr int INGOT_MAX_STREAMS = 4;
constexpr int INGOT_OTHER_RESULTS = 2;
constexpr int INGOT_NEST_PARTS = 4 + INGOT_CHECK_VALUES + INGOT_MAX_STREAMS;

/* For each index of the first `rank` loops: folds `value` over the rest, and stores `finish`, given that
 * total, at pointer[offset]. A map has no value. Every loop counts from 0, and its extent may use the loops
 * before it. The other primitives use the parts that they need. */
typedef struct ingot_nest {
    int rank, depth;
    ingot_expr *vars[INGOT_MAX_LOOPS], *extents[INGOT_MAX_LOOPS];
    union {
        struct {
            ingot_expr *value, *finish, *offset, *condition;
            union {
                ingot_expr *quoted[INGOT_CHECK_VALUES]; /* by a check's message */
                struct {
                    ingot_expr *columns, *excess; /* of a contraction, whose `value` is its rows */
                };
                ingot_expr *others[INGOT_OTHER_RESULTS]; /* that a chain's leg also stores at `offset` */
                ingot_expr *room;                        /* that a compaction may store in */
                ingot_expr *row;                         /* of a scatter's update */
            };
            ingot_expr *ahead[INGOT_MAX_STREAMS]; /* addresses to prefetch along the way */
        };
        ingot_expr *parts[INGOT_NEST_PARTS];
    };
    ingot_expr *pointer, *other_pointers[INGOT_OTHER_RESULTS];
    ingot_combiner combiner;
    bool is_in_loop;        /* one that was its first has been opened */
    bool is_border;         /* of a window, so it has no interior */
    bool fetches_next_task; /* so its streams are not just ahead of its own reads */
    bool bypasses_caches;   /* with whole lines of its result, whose pointer is aligned to one */
} ingot_nest;

/* The part of some leading axes that a task covers. */
typedef struct ingot_rows {
    int rank;
    ingot_expr *first[INGOT_MAX_LOOPS], *length[INGOT_MAX_LOOPS];
} ingot_rows;

/* A nest over `loops`, cut to `rows`, with no parts yet. `flattener` then translates expressions over the
 * loops' axes. The first `rank` axes are the result's. */
ingot_nest ingot_begin_nest(ingot_lowering *l, const ingot_shape *loops, int rank, const ingot_rows *rows,
                            ingot_rewriter *flattener);
/* Makes the nest store to a node, at an offset in the whole of it. */
void ingot_aim_nest(ingot_lowering *l, ingot_nest *nest, ingot_node *node, ingot_expr *offset);

/* Everything in the nest's parts. */
ingot_exprs ingot_nest_exprs(ingot_builder *b, const ingot_nest *nest);
bool ingot_nest_has(ingot_builder *b, const ingot_nest *nest, ingot_opcode op);
/* Those that are evaluated at every step, and not just in an arm of a CASES. */
ingot_expr_set ingot_eager_exprs(ingot_builder *b, const ingot_nest *nest);
/* Whether `e` may be evaluated before the loops from number `first` on. If one of them has no step, what `e`
 * reads need not exist. */
bool ingot_is_safe_before(ingot_builder *b, const ingot_nest *nest, int first, ingot_expr *e);
/* Whether `e` uses any loop from number `first` on. */
bool ingot_uses_loops(const ingot_nest *nest, int first, const ingot_expr *e);
bool ingot_extents_use(const ingot_nest *nest, const ingot_expr *var);
/* How many values go into each result, by guess. */
double ingot_fold_steps(const ingot_nest *nest);

void ingot_replace_in_nest(ingot_builder *b, ingot_nest *nest, ingot_expr *from, ingot_expr *to);
/* Adds a loop as number `loop`, and returns its variable. */
ingot_expr *ingot_insert_loop(ingot_builder *b, ingot_nest *nest, int loop, ingot_expr *extent,
                              bool is_result);
/* Removes a loop, and leaves its variable free. */
void ingot_remove_loop(ingot_nest *nest, int loop);
/* Removes a loop, at one index. */
void ingot_fix_loop(ingot_builder *b, ingot_nest *nest, int loop, ingot_expr *index);
/* Cuts a loop to `length` indices from `first` on. */
void ingot_narrow_loop(ingot_builder *b, ingot_nest *nest, int loop, ingot_expr *first, ingot_expr *length);
/* Moves a result's loop inwards, past loops whose extents do not use it. */
void ingot_sink_loop(ingot_nest *nest, int loop, int to);
/* Opens the first loop, and removes it from the nest. */
ingot_scope ingot_enter_loop(ingot_lowering *l, ingot_nest *nest, ingot_flow flow);
/* Opens a loop over blocks of `size` indices of a loop, if it can have more, and narrows it to the block. */
ingot_scope ingot_enter_blocks(ingot_lowering *l, ingot_nest *nest, int loop, int64_t size, ingot_flow flow);
/* The same, for a size of 1 or more that perhaps only the call will tell. */
ingot_scope ingot_enter_blocks_of(ingot_lowering *l, ingot_nest *nest, int loop, ingot_expr *size,
                                  ingot_flow flow);

/* If only the call knows whether a loop has more than `limit` steps, opens an IF for when it has not, and
 * gives a nest for each arm. Otherwise the scope has no statement. */
ingot_scope ingot_open_versions(ingot_lowering *l, const ingot_nest *nest, int loop, int64_t limit,
                                ingot_flow flow, ingot_nest out_versions[2]);

/* Drops loops of one step, cuts a loop in two where that removes divisions, and joins neighbours that walk
 * memory as one. The loop of `fixed`, which may be null, is left alone. */
void ingot_simplify_nest(ingot_builder *b, ingot_nest *nest, const ingot_expr *fixed);
/* Cuts a loop where a condition changes, so that it is constant in both pieces. The cut must not depend on
 * `free`, which may be null. Returns false if there is no such condition. */
bool ingot_split_nest(ingot_lowering *l, const ingot_nest *nest, int loop, const ingot_expr *free,
                      ingot_nest out_pieces[2]);
bool ingot_can_split_nest(ingot_lowering *l, const ingot_nest *nest, int loop);
/* Whether all such cuts are sure to be at multiples of `unit`. */
bool ingot_cuts_at_multiples(ingot_builder *b, const ingot_nest *nest, int loop, ingot_expr *unit);
/* For a fold over a window that passes the edges of what it reads: gives the results whose windows do not,
 * and the nest without the conditions that hold for them. Returns false if it is no such fold. */
bool ingot_find_interior(ingot_lowering *l, const ingot_nest *nest, ingot_rows *out_rows,
                         ingot_nest *out_nest);
bool ingot_nest_is_empty(const ingot_nest *nest);

#endif
