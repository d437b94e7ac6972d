/* The pool, the host's own threads, and how many threads a context takes. */
#include "runtime/context.h"
#include "runtime/system.h"
#include "tests/runtime/model.h"
#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

constexpr int64_t LONG_WORK = INT64_C(1) << 40; /* cycles */

static void count_tasks(ingot_worker *, const void *counts, int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; task++)
        ((int *)counts)[task]++;
}

TEST(every_task_runs_once) {
    enum { MOST = 700 };
    for (int32_t threads = 1; threads <= 7; threads += 2) {
        ingot_context *context = new_context((ingot_options){threads});
        for (int64_t count = 0; count < MOST; count += 1 + count / 16)
            for (int64_t cycles = 1; cycles < LONG_WORK; cycles *= 30) {
                int counts[MOST] = {};
                assert_int_equal(ingot_rt_parallel(context->workers, count_tasks, counts, count, cycles), 0);
                for (int64_t task = 0; task < MOST; task++)
                    assert_int_equal(counts[task], task < count);
            }
        ingot_context_destroy(context);
    }
}

typedef struct meeting {
    _Atomic int64_t done, wrong_modes;
    int64_t count;
    int mode;
} meeting;

/* Task 0 lasts until all the others are done, so another thread has to take the rest of its share. */
static void meet(ingot_worker *, const void *captures, int64_t begin, int64_t end) {
    meeting *m = (meeting *)captures;
    volatile float one = 1, tiny = 1e-20f;
    m->wrong_modes += (one + tiny > 1) != (m->mode == FE_UPWARD);
    m->done += end - begin;
    while (begin == 0 && m->done < m->count)
        sched_yield();
}

static bool threads_meet(ingot_context *context, int mode) {
    meeting m = {.count = 100, .mode = mode};
    return !ingot_rt_parallel(context->workers, meet, &m, m.count, LONG_WORK) && m.done == m.count &&
           !m.wrong_modes;
}

TEST(a_long_task_holds_up_no_others_and_workers_adopt_the_rounding_mode) {
    ingot_context *context = new_context((ingot_options){2});
    assert_true(threads_meet(context, FE_TONEAREST));
    fesetround(FE_UPWARD);
    bool met = threads_meet(context, FE_UPWARD);
    fesetround(FE_TONEAREST);
    assert_true(met && threads_meet(context, FE_TONEAREST));
    ingot_context_destroy(context);
}

static int64_t process_microseconds() {
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return used.tv_sec * 1000000 + used.tv_nsec / 1000;
}

TEST(idle_workers_sleep_and_wake_again) {
    ingot_context *context = new_context((ingot_options){4});
    for (int round = 0; round < 2; round++) {
        assert_true(threads_meet(context, FE_TONEAREST));
        int64_t before = process_microseconds();
        usleep(200000);
        assert_in_range(process_microseconds() - before, 0, 30000);
    }
    ingot_context_destroy(context);
}

static int threads_in_process() {
    return (int)strtol(shell(0, text_of("ls /proc/%d/task | wc -l", getpid())), nullptr, 10);
}

TEST(small_work_starts_no_thread) {
    int before = threads_in_process(), counts[8] = {};
    ingot_context *context = new_context((ingot_options){8});
    for (int i = 0; i < 1000; i++)
        ingot_rt_parallel(context->workers, count_tasks, counts, 8, 5000);
    assert_true(threads_in_process() <= before);
    ingot_context_destroy(context);
}

static void *call_on_own_context(void *is_right) {
    ingot_context *context;
    bags *b = malloc(sizeof *b);
    *(bool *)is_right = ingot_context_create(&(ingot_options){2}, &context) == INGOT_OK;
    for (int i = 0; i < 300 && *(bool *)is_right; i++) {
        fill_bags(b, i % (MAX_BATCH + 1));
        *(bool *)is_right = call_bags(context, b) == INGOT_OK && has_right_results(b);
    }
    ingot_context_destroy(context);
    free(b);
    return nullptr;
}

TEST(eight_contexts_run_at_once) {
    pthread_t threads[8];
    bool is_right[8];
    for (int i = 0; i < 8; i++)
        assert_int_equal(pthread_create(&threads[i], nullptr, call_on_own_context, &is_right[i]), 0);
    for (int i = 0; i < 8; i++)
        pthread_join(threads[i], nullptr);
    for (int i = 0; i < 8; i++)
        assert_true(is_right[i]);
}

static void run_backwards(void *jobs_run, ingot_job *job, void *argument, int32_t count) {
    *(int *)jobs_run += count;
    while (count--)
        job(argument, count);
}

TEST(the_hosts_parallel_for_replaces_the_pool) {
    int jobs_run = 0;
    ingot_context *context = new_context((ingot_options){5, .parallel_for = {run_backwards, &jobs_run}});
    bags *b = new_bags(MAX_BATCH);
    assert_int_equal(call_bags(context, b), INGOT_OK);
    assert_true(has_right_results(b));
    assert_int_equal(jobs_run, 5);
    assert_null(context->pool);
    b->ids[b->splits[2]] = 20;
    b->ids[b->splits[60]] = 600;
    assert_int_equal(call_bags(context, b), INGOT_BAD_DATA);
    assert_contains(ingot_error_message(context), "id 20 ");
    ingot_context_destroy(context);
}

TEST(a_forked_child_can_use_the_context_and_gets_threads_of_its_own) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
    skip(); /* a sanitizer's own locks may be held across the fork */
#endif
    ingot_context *context = new_context((ingot_options){3});
    bags *b = new_bags(MAX_BATCH);
    assert_true(threads_meet(context, FE_TONEAREST));
    for (int calls = 0; calls < 2; calls++) {
        pid_t child = fork();
        if (!child) {
            alarm(60);
            bool is_right = !calls || (call_bags(context, b) == INGOT_OK && has_right_results(b) &&
                                       threads_meet(context, FE_TONEAREST));
            ingot_context_destroy(context);
            _exit(!is_right);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
    assert_true(threads_meet(context, FE_TONEAREST));
    ingot_context_destroy(context);
}

TEST(the_default_thread_count_follows_the_affinity) {
    cpu_set_t all, one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    ingot_context *context = new_context((ingot_options){});
    sched_setaffinity(0, sizeof all, &all);
    assert_int_equal(ingot_thread_count(context), 1);
    ingot_context_destroy(context);
}

TEST(the_tightest_cgroup_quota_counts_rounded_up) {
    assert_int_equal(ingot_cgroup_cores("."), INT32_MAX);
    shell(0, "mkdir -p proc/self sys/fs/cgroup/pod/app sys/fs/cgroup/cpu");
    write_text("proc/self/cgroup", "0::/pod/app\n");
    write_text("sys/fs/cgroup/pod/app/cpu.max", "max 100000\n");
    assert_int_equal(ingot_cgroup_cores("."), INT32_MAX);
    write_text("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
    assert_int_equal(ingot_cgroup_cores("."), 3);
    write_text("sys/fs/cgroup/pod/app/cpu.max", "10000 100000\n");
    assert_int_equal(ingot_cgroup_cores("."), 1);

    /* Version 1, in a container that sees its own group at the top. */
    write_text("proc/self/cgroup", "5:cpuset:/docker/x\n4:cpu,cpuacct:/docker/x\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
    assert_int_equal(ingot_cgroup_cores("."), INT32_MAX);
    write_text("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    assert_int_equal(ingot_cgroup_cores("."), 4);
}
