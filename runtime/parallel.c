/* Shares a loop's tasks among workers.
 *
 * The tasks are cut into chunks, and each worker has a contiguous share of them, so that successive loops
 * over one tensor find it in the same core's cache. A worker takes its own from the front, then steals
 * others' from the back. Every chunk runs even after a failure, so the lowest one is always found. */
#include "runtime/parallel.h"

#define WORKER_CYCLES 8000 /* a smaller share does not pay for moving its cache lines */
#define CHUNK_CYCLES 4000  /* hides the taking of a chunk, and a kernel's start */
#define MAX_SHARE 64       /* chunks: a loop ends at most one chunk late */

/* The floating-point mode: rounding, and what becomes of subnormals. */
#if defined(__x86_64__)
#include <xmmintrin.h>
typedef unsigned float_mode;
static float_mode get_float_mode(void) {
    return _mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK;
}
static void set_float_mode(float_mode mode) {
    _mm_setcsr(mode);
}
#elif defined(__aarch64__)
typedef uint64_t float_mode;
static float_mode get_float_mode(void) {
    float_mode mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}
static void set_float_mode(float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
}
#else
#include <fenv.h>
typedef int float_mode;
static float_mode get_float_mode(void) {
    return fegetround();
}
static void set_float_mode(float_mode mode) {
    fesetround(mode);
}
#endif

typedef struct shared_loop {
    _Alignas(INGOT_LINE_BYTES) ingot_worker *workers;
    ingot_kernel_function *kernel;
    const void *captures;
    int64_t count;
    int32_t worker_count, share;
    float_mode mode;
    atomic_bool has_failed;
} shared_loop;

/* `chunks_left` is the first chunk in its low half and the end in its high half. */
#define END_UNIT (UINT32_C(1) << 16)

/* -1 if the owner has none left. */
static int32_t take_chunk(ingot_worker *owner, bool from_front) {
    uint32_t left = atomic_load_explicit(&owner->chunks_left, memory_order_relaxed);
    while (left % END_UNIT < left / END_UNIT)
        if (atomic_compare_exchange_weak_explicit(&owner->chunks_left, &left,
                                                  from_front ? left + 1 : left - END_UNIT,
                                                  memory_order_relaxed, memory_order_relaxed))
            return (int32_t)(from_front ? left % END_UNIT : left / END_UNIT - 1);
    return -1;
}

static int64_t first_task(const shared_loop *loop, int64_t chunk) {
    int64_t chunk_count = (int64_t)loop->worker_count * loop->share;
    return loop->count / chunk_count * chunk + loop->count % chunk_count * chunk / chunk_count;
}

static void work(void *argument, int32_t index) {
    shared_loop *loop = argument;
    ingot_worker *worker = &loop->workers[index];
    float_mode own_mode = get_float_mode();
    if (own_mode != loop->mode) set_float_mode(loop->mode);
    for (int32_t turn = 0; turn < loop->worker_count; turn++) {
        int32_t owner = (index + turn) % loop->worker_count;
        for (int32_t chunk; (chunk = take_chunk(&loop->workers[owner], turn == 0)) >= 0;) {
            worker->chunk = owner * loop->share + chunk;
            int64_t begin = first_task(loop, worker->chunk), end = first_task(loop, worker->chunk + 1);
            if (begin < end) loop->kernel(worker, loop->captures, begin, end);
        }
    }
    if (worker->failure.status) atomic_store_explicit(&loop->has_failed, true, memory_order_relaxed);
    if (own_mode != loop->mode) set_float_mode(own_mode);
}

/* Moves the lowest chunk's failure to the first worker. */
INGOT_COLD static void gather_failures(const shared_loop *loop) {
    ingot_failure *kept = &loop->workers->failure;
    for (int32_t i = 1; i < loop->worker_count; i++) {
        ingot_failure *failure = &loop->workers[i].failure;
        if (failure->status && (!kept->status || failure->chunk < kept->chunk)) *kept = *failure;
        failure->status = INGOT_OK;
    }
    kept->chunk = 0;
}

__attribute__((noinline)) static void share_loop(ingot_context *context, ingot_kernel_function *kernel,
                                                 const void *captures, int64_t count, int64_t cycles) {
    int32_t worker_count =
        (int32_t)ingot_least(ingot_least(context->thread_count, count), cycles / WORKER_CYCLES);
    int32_t share = (int32_t)ingot_least(
        ingot_least((count - 1) / worker_count + 1, cycles / CHUNK_CYCLES / worker_count), MAX_SHARE);
    shared_loop loop = {context->workers, kernel, captures, count, worker_count, share, get_float_mode()};
    for (int32_t i = 0; i < worker_count; i++)
        atomic_store_explicit(&context->workers[i].chunks_left, (uint32_t)share * END_UNIT,
                              memory_order_relaxed);

    context->is_parallel = true;
    if (context->parallel_for.run)
        context->parallel_for.run(context->parallel_for.user, work, &loop, worker_count);
    else
        ingot_run_in_pool(context, work, &loop, worker_count, cycles);
    context->is_parallel = false;
    context->workers->chunk = 0;
    if (atomic_load_explicit(&loop.has_failed, memory_order_relaxed)) gather_failures(&loop);
}

int64_t ingot_rt_parallel(ingot_worker *worker, ingot_kernel_function *kernel, const void *captures,
                          int64_t count, int64_t cycles) {
    ingot_context *context = worker->context;
    if (cycles >= 2 * WORKER_CYCLES && count > 1 && context->thread_count > 1 && !context->is_parallel &&
        !worker->failure.status)
        share_loop(context, kernel, captures, count, cycles);
    else if (count > 0)
        kernel(worker, captures, 0, count);
    return worker->failure.status;
}
