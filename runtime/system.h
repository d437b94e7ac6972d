/* The defaults that come from the operating system. */
#ifndef INGOT_RUNTIME_SYSTEM_H
#define INGOT_RUNTIME_SYSTEM_H

#include "runtime/ingot.h"

#define INGOT_MAX_THREADS 1024

#define INGOT_MAPPED_BYTES ((size_t)1 << 20)

/* An ingot_allocator. On Linux, a block of INGOT_MAPPED_BYTES or more is fresh zeros on huge pages. */
void *ingot_system_allocate(void *unused, size_t bytes);
void ingot_system_release(void *unused, void *block, size_t bytes);

/* How many cores' time the process's cgroups allow, rounded up; INT32_MAX if they set no limit. `root` is
 * put before /proc and /sys. */
int32_t ingot_cgroup_cores(const char *root);

#endif
