/* Cuts a kernel into tasks. They depend on shapes alone, and so the results do not depend on the threads. */
#ifndef INGOT_PASSES_LOWER_TASKS_H
#define INGOT_PASSES_LOWER_TASKS_H

#include "passes/lower/nest.h"

typedef struct ingot_tasks {
    ingot_rows rows; /* the whole extents at first, and then one task's part of them */
    ingot_expr *blocks[INGOT_MAX_LOOPS];
    ingot_scope kernel, loop;
    ingot_expr *streams; /* if set, when they have made streaming stores */
} ingot_tasks;

/* Each opens the kernel and its loop over tasks. The rows are those of a lone stage's nest, or of shared
 * axes. */
ingot_tasks ingot_open_nest_tasks(ingot_lowering *l, const ingot_kernel *kernel, const ingot_nest *nest);
ingot_tasks ingot_open_shared_tasks(ingot_lowering *l, const ingot_kernel *kernel);
void ingot_close_tasks(ingot_lowering *l, const ingot_tasks *t);

#endif
