/* How a map whose rows start inside lines bypasses the caches. Each task fills a buffer of its worker's,
 * which then goes out by lines. The task's own code is the same either way. */
#ifndef INGOT_PASSES_LOWER_DETOUR_H
#define INGOT_PASSES_LOWER_DETOUR_H

#include "passes/lower/nest.h"

typedef struct ingot_detour {
    ingot_node *node;
    ingot_expr *pays;                              /* null for never */
    ingot_expr *is_taken, *result, *first, *count; /* in the current task */
} ingot_detour;

/* Aims the nest, which is not yet cut to the task's rows, at the buffer if the detour is taken. */
void ingot_begin_detour(ingot_lowering *l, ingot_detour *d, ingot_nest *nest, const ingot_rows *rows);
void ingot_end_detour(ingot_lowering *l, const ingot_detour *d);

#endif
