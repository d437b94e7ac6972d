/* Judges many random graphs in a child process, and shrinks each that fails or crashes it. */
#include "runtime/io/io.h"
#include "tests/graphs/random_graph.h"
#include "tests/support/files.h"
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { QUICK_COUNT = 200, SECONDS_A_GRAPH = 20 };

/* What the processes share. */
typedef struct campaign {
    uint64_t next, end;
    random_graph graph;
    judgement judgement;
    int tallies[VERDICT_COUNT];
    bool called[MAX_OPS];
} campaign;

static void limit_processor_time() {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = SECONDS_A_GRAPH}, nullptr);
}

static bool judge_current(campaign *c) {
    limit_processor_time();
    return judge_graph(&c->graph, &c->judgement) != FAULTY;
}

static bool judge_the_rest(campaign *c) {
    while (c->next < c->end) {
        limit_processor_time();
        c->judgement.step = "reading";
        generate_graph(&c->graph, c->next++, c->called);
        verdict v = judge_graph(&c->graph, &c->judgement);
        if (v == FAULTY) return false;
        c->tallies[v]++;
    }
    return true;
}

static bool passes_in_child(campaign *c, bool (*task)(campaign *)) {
    static const int crashes[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    fflush(nullptr);
    pid_t child = fork();
    if (child == 0) {
        for (size_t k = 0; k < INGOT_COUNT_OF(crashes); k++)
            signal(crashes[k], SIG_DFL); /* cmocka would catch them */
        bool passes = task(c);
        _exit(!passes);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status))
        snprintf(c->judgement.fault, sizeof c->judgement.fault, "%s while %s", strsignal(WTERMSIG(status)),
                 c->judgement.step);
    return status == 0;
}

/* ---- Shrinking ---- */

/* Keeps the changed graph if it still fails, and otherwise goes back to `before`. */
static bool keep_if_faulty(campaign *c, random_graph *before) {
    judgement last = c->judgement;
    bool is_faulty = !passes_in_child(c, judge_current);
    if (is_faulty) {
        *before = c->graph;
    } else {
        c->graph = *before;
        c->judgement = last;
    }
    return is_faulty;
}

static bool make_input(value *v) {
    for (int axis = 0; axis < v->rank; axis++)
        if (v->dims[axis].kind == DERIVED || v->dims[axis].kind == FROM_DATA) v->dims[axis].kind = FIXED;
    bool changes = v->role != INPUT && !v->is_output;
    v->role = changes ? INPUT : v->role;
    return changes;
}

/* Finds the first node that fails alone, cuts off what leads to it, and then lowers the run-time sizes. */
static void shrink(campaign *c) {
    static random_graph best;
    random_graph *graph = &c->graph;
    best = *graph;
    for (int k = 0; k < graph->count; k++) {
        if (graph->values[k].role != NODE) continue;
        for (int j = 0; j < graph->count; j++)
            graph->values[j].is_output = j == k;
        if (keep_if_faulty(c, &best)) break;
    }
    bool needed[MAX_VALUES];
    for (int k = graph->count - 1; k >= 0; k--) {
        if (graph->values[k].is_output) {
            graph->values[k].is_output = false;
            keep_if_faulty(c, &best);
        }
        find_needed(graph, needed);
        if (needed[k] && make_input(&graph->values[k])) keep_if_faulty(c, &best);
    }
    for (int k = 0; k < graph->symbol_count; k++)
        while (graph->sizes[k] > 2 && uses_symbol(graph, k)) {
            graph->sizes[k] = (graph->sizes[k] + 1) / 2;
            if (!keep_if_faulty(c, &best)) break;
        }
}

/* Prints the graph, and leaves it with its data where `ingot run` can repeat it. */
static void report(const campaign *c) {
    const random_graph *graph = &c->graph;
    const char *directory = text_of(INGOT_BUILD_DIR "/graph_%" PRIu64, graph->seed);
    mkdir(directory, S_IRWXU);
    ingot_session session = {};
    const char *text = graph_text(&session, graph);
    printf("\n%s, on %s: %s\n%s", directory, cpu_of(graph), c->judgement.fault, text);
    write_text(text_of("%s/graph.yaml", directory), text);

    ingot_dim ragged_dims[INGOT_MAX_RANK]; /* a writer looks only at those that are ragged */
    for (int axis = 0; axis < INGOT_MAX_RANK; axis++)
        ragged_dims[axis] = (ingot_dim){INGOT_DIM_RAGGED};
    ingot_io io = {};
    ingot_tensor_type types[MAX_VALUES];
    ingot_tensor tensors[MAX_VALUES];
    bool needed[MAX_VALUES];
    find_needed(graph, needed);
    int count = 0;
    for (int k = 0; k < graph->count; k++) {
        if (!needed[k] || graph->values[k].role == NODE) continue;
        types[count] = (ingot_tensor_type){text_of("v%d", k), .dims = ragged_dims};
        tensors[count] = make_tensor(&session, graph, k);
        if (graph->values[k].role == INPUT)
            count++;
        else
            ingot_write_tensors(&io, text_of("%s/v%d.npy", directory, k), &types[count], &tensors[count], 1);
    }
    ingot_write_tensors(&io, text_of("%s/inputs.json", directory), types, tensors, count);
    for (int k = 0; k < graph->symbol_count; k++)
        if (uses_symbol(graph, k)) printf("# n%d = %" PRId64 "\n", k, graph->sizes[k]);
    ingot_io_release(&io);
    ingot_session_release(&session);
}

static void summarize(const campaign *c, bool names_ops) {
    ingot_session session = {};
    ingot_ops ops = ingot_list_ops(ingot_new_library(ingot_new_builder(&session)));
    int called = 0;
    for (int k = 0; k < ops.count; k++) {
        called += c->called[k];
        if (!c->called[k] && names_ops) printf("not called: %s\n", ops.items[k]->path);
    }
    printf("%d agreed, %d refused alike, %d ill-conditioned, %d too large, %d faulty; %d of %d ops called\n",
           c->tallies[AGREED], c->tallies[BOTH_REFUSED], c->tallies[ILL_CONDITIONED], c->tallies[TOO_LARGE],
           c->tallies[FAULTY], called, ops.count);
    ingot_session_release(&session);
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, nullptr, 10) : otherwise;
}

TEST(random_graphs_give_the_same_results_when_optimised) {
    campaign *c = mmap(nullptr, sizeof *c, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(c, MAP_FAILED);
    uint64_t count = setting("GRAPHS", QUICK_COUNT), most_faults = setting("FAULTS", 10);
    c->next = setting("FIRST_GRAPH", 0);
    c->end = c->next + count;
    while ((uint64_t)c->tallies[FAULTY] < most_faults && !passes_in_child(c, judge_the_rest)) {
        c->tallies[FAULTY]++;
        shrink(c);
        report(c);
    }
    summarize(c, count > UINT64_C(10) * QUICK_COUNT);
    assert_int_equal(c->tallies[FAULTY], 0);
    assert_true((uint64_t)c->tallies[AGREED] >= count / 2); /* or the generator has stopped making sense */
    munmap(c, sizeof *c);
}
