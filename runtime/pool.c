/* A context's own threads.
 *
 * The caller opens a gate, starts on the work at once, and closes the gate when none is left to take. It
 * then waits only for the threads that came in, so one that is asleep, descheduled, never started or lost
 * in a fork delays nobody. Between jobs a thread spins for a moment, then sleeps. */
#include "runtime/parallel.h"

#ifdef INGOT_NO_THREADS

void ingot_run_in_pool(ingot_context *context, ingot_job *job, void *argument, int32_t count,
                       int64_t cycles) {
    (void)context, (void)count, (void)cycles;
    job(argument, 0);
}

void ingot_stop_pool(ingot_context *context) {
    (void)context;
}

#else
#include "runtime/thread.h"
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define SPIN_NANOSECONDS 200000
#define SPINS_A_ROUND 64   /* between looks at the clock */
#define WAKE_CYCLES 200000 /* of work done alone, after which waking a thread is worth a system call */
#define STACK_BYTES (8 << 20)

/* The gate's fields, from the low end: the threads inside, whether it is open, how many the job can use,
 * and the job's number. */
#define INSIDE_MASK UINT64_C(0x7fff)
#define OPEN UINT64_C(0x8000)
#define COUNT_SHIFT 16
#define JOB_SHIFT 32

typedef struct ingot_pool ingot_pool;

typedef struct helper {
    _Alignas(INGOT_LINE_BYTES) atomic_bool is_asleep;
    sem_t alarm;
    pthread_t thread;
    ingot_pool *pool;
} helper;

struct ingot_pool {
    _Alignas(INGOT_LINE_BYTES) _Atomic uint64_t gate;
    ingot_job *job;
    void *argument;
    atomic_bool is_stopping, was_helped;
    atomic_int callers_core;

    _Alignas(INGOT_LINE_BYTES) int32_t started; /* with the caller, whose place is helpers[0] */
    pid_t process;
    uint32_t job_count;
    int64_t cycles_alone;
    helper helpers[];
};

static void relax(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Negative if the system does not say. */
static int current_core(void) {
#ifdef __linux__
    return sched_getcpu();
#else
    return -1;
#endif
}

/* On a busy machine the two may share a core, where spinning would only keep the caller from running. */
static bool is_in_callers_way(const ingot_pool *pool) {
    int core = current_core();
    return core >= 0 && core == atomic_load_explicit(&pool->callers_core, memory_order_relaxed);
}

static void wake(helper *sleeper) {
    if (atomic_load(&sleeper->is_asleep) && atomic_exchange(&sleeper->is_asleep, false))
        sem_post(&sleeper->alarm);
}

/* Waking spreads down a binary tree, so that no thread makes more than two system calls. */
static void wake_children(ingot_pool *pool, int32_t parent, int32_t count) {
    for (int32_t child = 2 * parent + 1; child <= 2 * parent + 2 && child < count; child++)
        wake(&pool->helpers[child]);
}

static int32_t count_at(uint64_t gate) {
    return (int32_t)(gate >> COUNT_SHIFT & 0xffff);
}

static bool is_called(helper *self, uint64_t gate, uint64_t last_gate) {
    return (gate >> JOB_SHIFT != last_gate >> JOB_SHIFT && self - self->pool->helpers < count_at(gate)) ||
           atomic_load(&self->pool->is_stopping);
}

/* Returns the gate once it shows a later job that has a use for this thread. */
static uint64_t await_job(helper *self, uint64_t last_gate) {
    for (int64_t deadline = 0;;) {
        for (int i = 0; i < SPINS_A_ROUND; i++, relax()) {
            uint64_t gate = atomic_load(&self->pool->gate);
            if (is_called(self, gate, last_gate)) return gate;
        }
        if (!deadline) deadline = nanoseconds() + SPIN_NANOSECONDS;
        if (nanoseconds() < deadline && !is_in_callers_way(self->pool)) continue;
        /* Either this look at the gate sees a new job, or its caller sees the flag. */
        atomic_store(&self->is_asleep, true);
        if (is_called(self, atomic_load(&self->pool->gate), last_gate)) wake(self);
        while (sem_wait(&self->alarm))
            continue;
        deadline = 0;
    }
}

static void *help(void *argument) {
    helper *self = argument;
    ingot_pool *pool = self->pool;
    int32_t index = (int32_t)(self - pool->helpers);
    for (uint64_t gate = 0;;) {
        gate = await_job(self, gate);
        if (atomic_load(&pool->is_stopping)) return NULL;
        wake_children(pool, index, count_at(gate));
        while (gate & OPEN && index < count_at(gate)) {
            if (!atomic_compare_exchange_weak(&pool->gate, &gate, gate + 1)) continue;
            atomic_store_explicit(&pool->was_helped, true, memory_order_relaxed);
            pool->job(pool->argument, index);
            atomic_fetch_sub(&pool->gate, 1);
            break;
        }
    }
}

static size_t pool_bytes(const ingot_context *context) {
    return sizeof(ingot_pool) + (size_t)context->thread_count * sizeof(helper);
}

static void reset_pool(ingot_context *context) {
    memset(context->pool, 0, pool_bytes(context));
    context->pool->started = 1;
    context->pool->process = getpid();
}

/* If the system refuses one, the rest do its share. */
INGOT_COLD static void start_threads(ingot_pool *pool, int32_t count) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (; pool->started < count; pool->started++) {
        helper *next = &pool->helpers[pool->started];
        next->pool = pool;
        sem_init(&next->alarm, 0, 0);
        if (!ingot_start_thread(&next->thread, &attributes, help, next)) break;
    }
    pthread_attr_destroy(&attributes);
}

void ingot_run_in_pool(ingot_context *context, ingot_job *job, void *argument, int32_t count,
                       int64_t cycles) {
    if (!context->pool) {
        context->pool = ingot_acquire_lasting(context, pool_bytes(context));
        if (!context->pool) return;
        reset_pool(context);
    }
    ingot_pool *pool = context->pool;
    pool->job = job;
    pool->argument = argument;
    atomic_store_explicit(&pool->callers_core, current_core(), memory_order_relaxed);
    atomic_store_explicit(&pool->was_helped, false, memory_order_relaxed);
    atomic_store(&pool->gate,
                 (uint64_t)++pool->job_count << JOB_SHIFT | (uint64_t)count << COUNT_SHIFT | OPEN);

    bool calls_for_help = cycles >= WAKE_CYCLES - pool->cycles_alone;
    pool->cycles_alone = calls_for_help ? 0 : pool->cycles_alone + cycles;
    if (calls_for_help) {
        if (pool->started < count && pool->process == getpid()) start_threads(pool, count);
        wake_children(pool, 0, count);
    }
    job(argument, 0);

    uint64_t gate = atomic_fetch_and(&pool->gate, ~OPEN);
    for (unsigned spins = 1; gate & INSIDE_MASK; gate = atomic_load(&pool->gate), spins++)
        spins % (16 * SPINS_A_ROUND) ? relax() : (void)sched_yield();

    /* A forked child has none of the threads, and starts its own. */
    if (calls_for_help && !atomic_load(&pool->was_helped) && pool->process != getpid()) reset_pool(context);
}

void ingot_stop_pool(ingot_context *context) {
    ingot_pool *pool = context->pool;
    if (!pool) return;
    if (pool->process == getpid()) {
        atomic_store(&pool->is_stopping, true);
        for (int32_t i = 1; i < pool->started; i++)
            wake(&pool->helpers[i]);
        for (int32_t i = 1; i < pool->started; i++)
            pthread_join(pool->helpers[i].thread, NULL);
        for (int32_t i = 1; i < pool->started; i++)
            sem_destroy(&pool->helpers[i].alarm);
    }
    ingot_release(context, pool, pool_bytes(context));
}

#endif
