/* Control flow, where values are computed, kernels and calls. */
#include "tests/codegen/emit/harness.h"
#include <string.h>

static ingot_expr *element(ingot_builder *b, ingot_expr *pointer, int64_t position) {
    return ingot_read(b, INGOT_INDEX, pointer, ingot_index(b, position), nullptr);
}

static void output(harness *h, int64_t *result, ingot_expr *value) {
    add_store(h->b, &h->block, pointer_to(h, result), ingot_index(h->b, 0), value);
}

TEST(loops_carry_values_and_stop_on_a_condition) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    int64_t sums[3];
    for (int k = 0; k < 3; k++) {
        ingot_statement *loop = add_loop(b, &h->block, hidden_index(h, k ? 10 : 0), 3);
        ingot_carry *sum = add_carry(b, loop, ingot_index(b, 100), 1);
        sum->next = ingot_add(b, sum->var, loop->var);
        if (k == 2) loop->condition = ingot_lt(b, sum->var, ingot_index(b, 105));
        output(h, &sums[k], sum->result);
    }
    while (run_on_next_machine(h))
        assert_memory_equal(sums, ((int64_t[]){100, 118, 109}), sizeof sums);
}

TEST(branches_give_pairs_and_broadcast_scalars) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    float results[8];
    ingot_statement *loop = add_loop(b, &h->block, ingot_index(b, 8), 4);
    ingot_statement *branch =
        ADD_STATEMENT(b, &loop->body, INGOT_IF, .condition = ingot_eq(b, loop->var, ingot_index(b, 0)));
    ingot_expr *lane = ingot_lane(b, 4), *real = ingot_cast(b, INGOT_FLOAT32, lane);
    add_carry(b, branch, ingot_int(b, INGOT_COMPLEX64, 1), 4)->next = ingot_zero(b, INGOT_COMPLEX64);
    ingot_carry *z = add_carry(b, branch, ingot_int(b, INGOT_COMPLEX64, 9), 4);
    z->next = ingot_pair(b, INGOT_COMPLEX64, real, ingot_int(b, INGOT_FLOAT32, 2));
    add_store(b, &loop->body, pointer_to(h, results), ingot_add(b, loop->var, lane),
              ingot_first(b, ingot_mul(b, z->result, z->result)));
    while (run_on_next_machine(h))
        assert_memory_equal(results, ((float[]){-4, -3, 0, 5, 81, 81, 81, 81}), sizeof results);
}

TEST(a_read_runs_only_where_the_program_reaches_it) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    int64_t result = 0;
    ingot_expr *out = pointer_to(h, &result), *zero = ingot_index(b, 0),
               *bad = element(b, pointer_to(h, nullptr), 0);
    ingot_expr *none = hidden_index(h, 0);
    ingot_statement *loop = add_loop(b, &h->block, hidden_index(h, 3), 1);
    ingot_expr *never = ingot_lt(b, loop->var, none);
    add_store(b, &add_loop(b, &loop->body, none, 1)->body, out, zero, bad);
    add_store(b, &ADD_STATEMENT(b, &loop->body, INGOT_IF, .condition = never)->body, out, zero, bad);
    ingot_statement *stopped = add_loop(b, &loop->body, ingot_index(b, 2), 1);
    stopped->condition = never;
    add_store(b, &stopped->body, out, zero, bad);
    add_store(b, &loop->body, out, zero, ingot_cases(b, never, bad, ingot_index(b, 7)));
    ADD_STATEMENT(b, &ADD_STATEMENT(b, &loop->body, INGOT_IF, .condition = ingot_not(b, never))->body,
                  INGOT_RETURN);
    add_store(b, &loop->body, out, zero, bad);
    while (run_on_next_machine(h))
        assert_int_equal(result, 7);
}

TEST(a_let_reads_afresh_and_other_invariant_reads_leave_the_loop) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    int64_t results[2];
    for (int is_let = 0; is_let < 2; is_let++) {
        ingot_expr *cell = ADD_STATEMENT(b, &h->block, INGOT_ALLOCATE,
                                         ingot_new_var(b, INGOT_POINTER, 1, nullptr), .bytes = 8)
                               ->var;
        add_store(b, &h->block, cell, ingot_index(b, 0), ingot_index(b, 10));
        ingot_statement *loop = add_loop(b, &h->block, hidden_index(h, 5), 1);
        ingot_expr *old = is_let ? add_let(b, &loop->body, element(b, cell, 0)) : element(b, cell, 0);
        add_store(b, &loop->body, cell, ingot_index(b, 0), ingot_plus(b, old, 1));
        ADD_STATEMENT(b, &loop->body, INGOT_PREFETCH, .pointer = cell,
                      .offset = ingot_index(b, INT64_C(1) << 50));
        output(h, &results[is_let], add_let(b, &h->block, element(b, cell, 0)));
    }
    while (run_on_next_machine(h))
        assert_memory_equal(results, ((int64_t[]){11, 15}), sizeof results);
}

TEST(deep_expressions_and_chains_of_cases_stay_linear) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    int64_t result;
    uint64_t wanted = 3;
    ingot_expr *seed = ingot_cast(b, INGOT_UINT64, hidden_index(h, 3)), *x = seed;
    for (int k = 0; k < 2500; k++) {
        x = ingot_add(b, ingot_mul(b, x, x), seed);
        wanted = wanted * wanted + 3;
    }
    for (int k = 0; k < 60; k++) {
        ingot_expr *is_early = ingot_lt(b, seed, ingot_int(b, INGOT_UINT64, k));
        ingot_expr *tripled = ingot_times(b, x, 3);
        x = k % 2 ? ingot_cases(b, is_early, tripled, ingot_plus(b, x, 1))
                  : ingot_sub(b, ingot_cases(b, is_early, tripled, seed), x);
        wanted = k % 2 ? (3 < k ? wanted * 3 : wanted + 1) : (3 < k ? wanted * 3 : 3) - wanted;
    }
    output(h, &result, x);
    while (run_on_next_machine(h))
        assert_int_equal(result, wanted);
}

/* out[i] = i * scale, for each task i */
static void add_scaling_kernel(harness *h, const char *name, int64_t *out, int64_t scale, int64_t count) {
    ingot_builder *b = h->b;
    ingot_expr *factor = add_let(b, &h->block, hidden_index(h, scale));
    ingot_statement *kernel =
        ADD_STATEMENT(b, &h->block, INGOT_KERNEL, .name = name, .value = ingot_index(b, count),
                      .cycles = ingot_index(b, INT32_MAX));
    kernel->begin = ingot_new_var(b, INGOT_INDEX, 1, nullptr);
    kernel->end = ingot_new_var(b, INGOT_INDEX, 1, nullptr);
    ingot_statement *loop = add_loop(b, &kernel->body, kernel->end, 1);
    loop->begin = kernel->begin;
    add_store(b, &loop->body, pointer_to(h, out), loop->var, ingot_mul(b, loop->var, factor));
}

TEST(kernels_that_differ_only_in_captures_are_compiled_once) {
    harness *h = start_harness();
    int64_t threes[100], fives[50];
    add_scaling_kernel(h, "first", threes, 3, 100);
    add_scaling_kernel(h, "second", fives, 5, 50);
    assert_int_equal(count_in(generated_text(h, nullptr, nullptr, "llvm"), "define "), 2);
    while (run_on_next_machine(h))
        for (int64_t k = 0; k < 100; k++)
            assert_true(threes[k] == 3 * k && fives[k / 2] == k / 2 * 5);
}

/* The first string finds one register left on x86-64, and the second finds one left on aarch64. */
ingot_string ingot_test_crowded(ingot_worker *worker, int64_t p, int32_t q, double r, int64_t s, int64_t t,
                                ingot_string x, ingot_string y, int64_t u, ingot_string z) {
    bool is_right = worker && p == 1 && q == -2 && r == 3 && s == 4 && t == 5 && u == 6;
    return is_right && x.length == 2 && y.length == 3 && x.bytes + 2 == y.bytes ? z : x;
}

TEST(strings_are_passed_as_c_passes_them) {
    static const ingot_routine crowded = {"ingot_test_crowded", .takes_worker = true};
    static const char text[] = "abcdefghi";
    harness *h = start_harness();
    ingot_builder *b = h->b;
    ingot_expr *strings[3];
    for (int k = 0, start = 0; k < 3; start += 2 + k++)
        strings[k] =
            ingot_pair(b, INGOT_STRING, hidden_index(h, (intptr_t)(text + start)), ingot_index(b, 2 + k));
    ingot_expr *last =
        ingot_call_routine(b, &crowded, INGOT_STRING,
                           INGOT_EXPRS(ingot_index(b, 1), ingot_int(b, INGOT_INT32, -2),
                                       ingot_int(b, INGOT_FLOAT64, 3), ingot_index(b, 4), ingot_index(b, 5),
                                       strings[0], strings[1], ingot_index(b, 6), strings[2]));
    ingot_expr *whole = ingot_pair(b, INGOT_STRING, ingot_first(b, strings[0]), ingot_index(b, 9));
    int64_t is_whole = 0;
    output(h, &is_whole,
           ingot_cast(b, INGOT_INDEX,
                      ingot_eq(b, ingot_join(b, INGOT_EXPRS(strings[0], strings[1], last)), whole)));
    while (run_on_next_machine(h))
        assert_int_equal(is_whole, 1);
}

TEST(a_register_tile_has_no_spills) {
    enum { ROWS = 6, LANES = 8, VECTORS = 2 };
    harness *h = start_harness();
    ingot_builder *b = h->b;
    ingot_expr *left = pointer_to(h, nullptr), *right = pointer_to(h, nullptr), *out = pointer_to(h, nullptr);
    ingot_expr *depth = hidden_index(h, 1), *lane = ingot_lane(b, LANES);
    ingot_statement *tiles = add_loop(b, &h->block, hidden_index(h, 1), ROWS),
                    *steps = add_loop(b, &tiles->body, depth, 1);
    for (int k = 0; k < ROWS * VECTORS; k++) {
        ingot_expr *row = ingot_plus(b, tiles->var, k / VECTORS),
                   *columns = ingot_plus(b, lane, (int64_t)(k % VECTORS) * LANES);
        ingot_expr *x =
            ingot_read(b, INGOT_FLOAT32, left, ingot_add(b, ingot_mul(b, row, depth), steps->var), nullptr);
        ingot_expr *y = ingot_read(b, INGOT_FLOAT32, right,
                                   ingot_add(b, ingot_times(b, steps->var, 16), columns), nullptr);
        ingot_carry *sum = add_carry(b, steps, ingot_zero(b, INGOT_FLOAT32), LANES);
        sum->next = ingot_fma(b, x, y, sum->var);
        add_store(b, &tiles->body, out, ingot_add(b, ingot_times(b, row, 16), columns), sum->result);
    }
    const char *text = generated_text(h, "x86_64", "znver3", "asm");
    assert_int_equal(count_in(text, "vfmadd231ps"), ROWS * VECTORS);
    assert_int_equal(count_in(text, "vbroadcastss"), ROWS);
    assert_int_equal(count_in(text, "(%rsp)"), 0);
    finish_building(b);
}
