/* A parallel loop in progress, and the threads that help with it. */
#ifndef INGOT_RUNTIME_PARALLEL_H
#define INGOT_RUNTIME_PARALLEL_H

#include "runtime/context.h"

/* Runs job(argument, 0) on the caller, and job(argument, i) on each of the pool's threads 0 < i < count that
 * turns up before the first returns; so job 0 must be able to do all of the work. `cycles` estimates that. */
void ingot_run_in_pool(ingot_context *context, ingot_job *job, void *argument, int32_t count, int64_t cycles);
void ingot_stop_pool(ingot_context *context);

#endif
