/* The folding loops of a reduction, and the totals that they carry in registers. */
#ifndef INGOT_PASSES_LOWER_TOTALS_H
#define INGOT_PASSES_LOWER_TOTALS_H

#include "passes/lower/schedules.h"

constexpr int INGOT_ACCUMULATORS = 8; /* enough to cover the latency of two adders */
constexpr int INGOT_LONG_SUM = 4096;  /* additions to one float, beyond which rounding errors would pile up */
constexpr int INGOT_MANY_LANES = 32; /* a row that is too short for so many is still worth narrower vectors */
constexpr int INGOT_MAX_TOTALS = INGOT_MAX_CHUNKS + 1;

typedef struct ingot_fold {
    ingot_expr *result_var; /* Null if there is one result */
    int count;              /* of results, or of vectors of them */
    ingot_expr *results[INGOT_MAX_CHUNKS];
    const ingot_tile *across; /* the results' vectors, if they are in any */
    int lanes, unroll;        /* along the last loop; each result has `unroll` totals */
    bool masks;               /* rows that are shorter than a vector */
    bool has_rest;            /* one more total, a scalar, takes them otherwise */
    bool counts;              /* the value is a bool as an integer, so that scalar takes whole vectors too */
    int total_lanes[INGOT_MAX_TOTALS];
} ingot_fold;

/* Whether the nest adds up bools, and whether it adds up floats. */
bool ingot_is_count(ingot_builder *b, const ingot_nest *nest);
bool ingot_sums_floats(const ingot_nest *nest);

/* How the nest would fare with vectors along its last loop, and the fold of one result that suits that. */
ingot_vector_fit ingot_fit_along(ingot_lowering *l, ingot_nest nest);
ingot_fold ingot_plan_fold(ingot_builder *b, const ingot_nest *nest, ingot_vector_fit fit);

/* Runs the nest's folding loops, and gives the totals, each of `lanes` lanes. */
void ingot_run_fold(ingot_lowering *l, ingot_fold *f, ingot_nest nest, int lanes, ingot_expr **out_totals);
/* The total of a nest with no result loops, as `lanes` parts that are still to be combined. */
ingot_expr *ingot_fold_to_lanes(ingot_lowering *l, const ingot_nest *nest, ingot_fold f, int lanes);

#endif
