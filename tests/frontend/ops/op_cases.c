/* Runs the .cases files, and holds them and the op reference to the op table. */
#include "frontend/frontend.h"
#include "tests/frontend/ops/case_files.h"
#include "tests/support/files.h"
#include "tests/support/graph.h"
#include "tests/support/json.h"
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* What is wrong with one run of a batch, or null. */
static const char *fault_of(op_cases batch, bool is_reference) {
    run_outcome outcome = try_to_run(graph_of(batch), inputs_of(batch), is_reference);
    const char *wanted = batch.items->error;
    if (wanted && !outcome.error) return text_of("gives %.500s", outcome.results);
    if (wanted) { /* a diagnostic goes on to quote the expression, which must not count */
        const char *message = text_of("%.*s", (int)strcspn(outcome.error, "\n"), outcome.error);
        return strstr(message, wanted) ? nullptr : text_of("expected \"%s\" in: %s", wanted, message);
    }
    if (outcome.error) return outcome.error;
    const char *difference = results_difference(outcome.results, results_of(batch));
    return difference ? text_of("%s\n  in %.500s", difference, outcome.results) : nullptr;
}

static void report(op_cases batch, const char *how, const char *fault) {
    fprintf(stderr, "%s: %s%s\n  %s: %s\n", batch.items->place, batch.items->expression,
            batch.count > 1 ? text_of(", with the next %d cases", batch.count - 1) : "", how, fault);
}

[[noreturn]] static void run_in_child(op_cases cases, bool is_reported) {
    enum { HUNG_SECONDS = 120 };
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL}; /* which cmocka would catch */
    for (size_t k = 0; k < INGOT_COUNT_OF(faults); k++)
        signal(faults[k], SIG_DFL);
    alarm(HUNG_SECONDS);
    if (!is_reported && !freopen("/dev/null", "w", stderr)) exit(EXIT_FAILURE);
    for (; cases.count; cases = cases_after(cases, first_batch(cases).count))
        for (int is_reference = 1; is_reference >= 0; is_reference--) {
            const char *fault = fault_of(first_batch(cases), is_reference);
            if (!fault) continue;
            report(first_batch(cases), is_reference ? "-O0" : "optimised", fault);
            exit(EXIT_FAILURE);
        }
    exit(EXIT_SUCCESS);
}

/* In a process of its own, so that a crash can be narrowed down to one case. */
static bool passes(op_cases batch, bool is_reported) {
    fflush(nullptr);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) run_in_child(batch, is_reported);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (is_reported && WIFSIGNALED(status)) report(batch, "crashed", strsignal(WTERMSIG(status)));
    return status == 0;
}

static int count_failures(op_cases batch) {
    if (passes(batch, batch.count == 1)) return 0;
    if (batch.count == 1) return 1;
    int failures = count_failures((op_cases){batch.items, batch.count / 2});
    failures += count_failures(cases_after(batch, batch.count / 2));
    if (!failures) passes(batch, true); /* they fail only together */
    return failures ? failures : 1;
}

TEST(op_cases_pass) {
    const char *pattern = getenv("CASES");
    op_cases all = read_cases(pattern ? pattern : "*");
    int failures = 0;
    for (op_cases rest = all; rest.count;) {
        enum { CASES_A_PROCESS = 64 }; /* a sanitizer is slow to fork and to exit */
        op_cases some = {rest.items, rest.count < CASES_A_PROCESS ? rest.count : CASES_A_PROCESS};
        failures += count_failures(some);
        rest = cases_after(rest, some.count);
    }
    if (failures) fail_msg("%d of %d cases fail", failures, all.count);
}

typedef struct reading {
    ingot_session session;
    const char *graph;
    ingot_graph_file *file;
} reading;

static void read_graph(void *argument) {
    reading *r = argument;
    r->file = ingot_read_graph(&r->session, "test.yaml", &(ingot_read_options){r->graph, strlen(r->graph)});
}

TEST(every_op_has_a_case) {
    ingot_session session = {};
    ingot_table called = {};
    for (op_cases rest = read_cases("*"); rest.count; rest = cases_after(rest, 1)) {
        reading r = {.graph = graph_of((op_cases){rest.items, 1})};
        if (!rest.items->error && ingot_try(&r.session, read_graph, &r))
            for (int k = 0; k < r.file->ops.count; k++)
                ingot_table_put(&session, &called, r.file->ops.items[k], r.file->ops.items[k]);
        ingot_session_release(&r.session);
    }
    ingot_ops ops = ingot_list_ops(ingot_new_library(ingot_new_builder(&session)));
    const char *missing = "";
    for (int k = 0; k < ops.count; k++)
        if (!ingot_table_get(&called, ops.items[k])) missing = text_of("%s %s", missing, ops.items[k]->path);
    ingot_session_release(&session);
    if (*missing) fprintf(stderr, "no case calls:%s\n", missing);
    assert_false(*missing);
}

TEST(the_op_reference_is_current) {
    shell(0, "ingot ops --markdown | diff \"$SOURCE/docs/ops.md\" - || "
             "{ echo 'to update it: ingot ops --markdown > docs/ops.md'; exit 1; }");
}
