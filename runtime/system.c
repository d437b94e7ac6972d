/* Contexts that use the operating system's memory and cores. A program that runs in its own buffer does
 * not link this file. */
#include "runtime/system.h"
#include "runtime/context.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __linux__
#include <limits.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE_BYTES ((size_t)2 << 20)
#define STAGGER_BYTES 4096

/* A short tail is not worth a huge page of its own. 64 kB is a multiple of every system's page. */
static size_t mapped_bytes(size_t bytes) {
    bytes += STAGGER_BYTES;
    return ingot_round_up(bytes, bytes % HUGE_PAGE_BYTES < HUGE_PAGE_BYTES / 8 ? 65536 : HUGE_PAGE_BYTES);
}

void *ingot_system_allocate(void *unused, size_t bytes) {
    (void)unused;
    if (bytes < INGOT_MAPPED_BYTES) return aligned_alloc(INGOT_LINE_BYTES, bytes);
    size_t length = mapped_bytes(bytes);
    char *start =
        mmap(NULL, length + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return NULL;
    size_t skipped = -(uintptr_t)start % HUGE_PAGE_BYTES;
    if (skipped) munmap(start, skipped);
    start += skipped;
    munmap(start + length, HUGE_PAGE_BYTES - skipped);
    madvise(start, length, MADV_HUGEPAGE);
    /* Blocks that started alike would compete for the same cache sets when a kernel streams through them. */
    return start + (uintptr_t)start / HUGE_PAGE_BYTES * 11 * INGOT_LINE_BYTES % STAGGER_BYTES;
}

void ingot_system_release(void *unused, void *block, size_t bytes) {
    (void)unused;
    if (bytes < INGOT_MAPPED_BYTES)
        free(block);
    else
        munmap((char *)block - (uintptr_t)block % HUGE_PAGE_BYTES, mapped_bytes(bytes));
}

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX ? fopen(path, "re") : NULL;
}

/* Reads up to two numbers; one that is missing or is a word gives 0. */
static void read_numbers(const char *folder, const char *name, long *first, long *second) {
    char line[64], *rest = line;
    FILE *file = open_in(folder, name);
    if (!file) return;
    if (fgets(line, sizeof line, file)) *first = strtol(line, &rest, 10);
    if (second && rest != line) *second = strtol(rest, NULL, 10);
    fclose(file);
}

/* The tightest quota of a group and of those above it. */
static int32_t cores_of_group(const char *root, const char *mount, const char *group, int32_t cores) {
    char folder[PATH_MAX];
    if (snprintf(folder, sizeof folder, "%s%s%s", root, mount, group) >= PATH_MAX) return cores;
    for (char *top = folder + strlen(root) + strlen(mount), *end = top + strlen(top); end;
         end = strrchr(top, '/')) {
        long quota = 0, period = 0;
        *end = '\0';
        read_numbers(folder, "cpu.max", &quota, &period);
        read_numbers(folder, "cpu.cfs_quota_us", &quota, NULL);
        if (quota > 0) read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
        if (quota > 0 && period > 0 && (quota - 1) / period < cores)
            cores = (int32_t)((quota - 1) / period + 1);
    }
    return cores;
}

int32_t ingot_cgroup_cores(const char *root) {
    int32_t cores = INT32_MAX;
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file) return cores;
    /* Each line is ID:CONTROLLERS:GROUP, with no controllers in version 2. */
    for (char line[1024]; fgets(line, sizeof line, file);) {
        char *group = strchr(line, '/');
        if (!group) continue;
        char *end = strchr(group, '\n');
        if (end) *end = '\0';
        if (strstr(line, "::/") == group - 2)
            cores = cores_of_group(root, "/sys/fs/cgroup", group, cores);
        else if (strstr(line, "cpu,") || strstr(line, "cpu:"))
            cores = cores_of_group(root, "/sys/fs/cgroup/cpu", group, cores);
    }
    fclose(file);
    return cores;
}

static int32_t usable_cores(void) {
    cpu_set_t allowed;
    long cores =
        sched_getaffinity(0, sizeof allowed, &allowed) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&allowed);
    int32_t quota = cores > 1 ? ingot_cgroup_cores("") : 1;
    return cores > 1 && cores < quota ? (int32_t)cores : quota;
}

#else

void *ingot_system_allocate(void *unused, size_t bytes) {
    (void)unused;
    return aligned_alloc(INGOT_LINE_BYTES, bytes);
}

void ingot_system_release(void *unused, void *block, size_t bytes) {
    (void)unused, (void)bytes;
    free(block);
}

static int32_t usable_cores(void) {
    return 1;
}

#endif

ingot_status ingot_context_create(const ingot_options *options, ingot_context **out_context) {
    ingot_options chosen = options ? *options : (ingot_options){0};
    *out_context = NULL;
    if (chosen.threads < 0 || !chosen.allocator.allocate != !chosen.allocator.release)
        return INGOT_BAD_ARGUMENT;
    if (!chosen.allocator.allocate)
        chosen.allocator = (ingot_allocator){ingot_system_allocate, ingot_system_release};
#ifdef INGOT_NO_THREADS
    if (!chosen.parallel_for.run) chosen.threads = 1;
#endif
    if (!chosen.threads) chosen.threads = usable_cores();
    if (chosen.threads > INGOT_MAX_THREADS) chosen.threads = INGOT_MAX_THREADS;

    ingot_context *context =
        chosen.allocator.allocate(chosen.allocator.user, ingot_context_bytes(chosen.threads));
    if (!context) return INGOT_OUT_OF_MEMORY;
    ingot_init_context(context, chosen.threads);
    context->seed = chosen.seed;
    context->allocator = chosen.allocator;
    context->parallel_for = chosen.parallel_for;
    *out_context = context;
    return INGOT_OK;
}
