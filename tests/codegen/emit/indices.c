/* Vectors of indices mean 64-bit arithmetic, however few bits compute them. */
#include "tests/codegen/emit/harness.h"
#include "tests/support/random.h"

enum { LANES = 8, STEPS = FORMULA_POINTS / LANES, FORMULAS = 150 };

/* A scalar that each step reads. With an `extent`, the compiler knows that it is below that. */
static formula scalar_leaf(harness *h, ingot_statement *loop, const int64_t *values, int64_t extent) {
    ingot_builder *b = h->b;
    formula f = {ingot_new_var(b, INGOT_INDEX, 1, extent ? ingot_index(b, extent) : nullptr)};
    ADD_STATEMENT(b, &loop->body, INGOT_LET, f.e,
                  ingot_read(b, INGOT_INDEX, pointer_to(h, values), loop->var, nullptr));
    for (int k = 0; k < FORMULA_POINTS; k++)
        f.values[k] = values[k / LANES];
    return f;
}

TEST(random_formulas_of_lanes_are_exact) {
    static const int64_t small[] = {1, 5, 9, 2}, large[] = {3, INT32_MAX - 3, INT64_C(1) << 40, UINT32_MAX},
                         any[] = {-4, 6, -(INT64_C(1) << 33), INT32_MIN + 2};
    static struct {
        formula f;
        int64_t wide[FORMULA_POINTS];
        int32_t narrow[FORMULA_POINTS];
        float real[FORMULA_POINTS];
    } trials[FORMULAS];
    harness *h = start_harness();
    ingot_builder *b = h->b;
    uint64_t random = 1;
    ingot_statement *loop = add_loop(b, &h->block, ingot_index(b, STEPS), 1);
    ingot_expr *lane = ingot_lane(b, LANES), *at = ingot_add(b, ingot_times(b, loop->var, LANES), lane);
    int16_t data[FORMULA_POINTS];
    formula leaves[6] = {
        {lane},
        {lane},
        {ingot_cast(b, INGOT_INDEX, ingot_read(b, INGOT_INT16, pointer_to(h, data), at, nullptr))}};
    for (int k = 0; k < FORMULA_POINTS; k++) {
        leaves[0].values[k] = leaves[1].values[k] = k % LANES;
        leaves[2].values[k] = data[k] = (int16_t)random_in(&random, -30000, 30000);
    }
    leaves[3] = scalar_leaf(h, loop, small, 10);
    leaves[4] = scalar_leaf(h, loop, large, INGOT_MAX_SIZE);
    leaves[5] = scalar_leaf(h, loop, any, 0);
    for (int n = 0; n < FORMULAS; n++) {
        trials[n].f = random_formula(b, &random, 2 + n % 3, 4 + n / 3 % 3, leaves);
        add_store(b, &loop->body, pointer_to(h, trials[n].wide), at, trials[n].f.e);
        add_store(b, &loop->body, pointer_to(h, trials[n].narrow), at,
                  ingot_cast(b, INGOT_INT32, trials[n].f.e));
        add_store(b, &loop->body, pointer_to(h, trials[n].real), at,
                  ingot_cast(b, INGOT_FLOAT32, trials[n].f.e));
    }
    while (run_on_next_machine(h))
        for (int k = 0; k < FORMULAS * FORMULA_POINTS; k++) {
            int n = k / FORMULA_POINTS, point = k % FORMULA_POINTS;
            int64_t wanted = trials[n].f.values[point];
            if (trials[n].wide[point] != wanted || trials[n].narrow[point] != (int32_t)wanted ||
                trials[n].real[point] != (float)wanted)
                fail_msg("%s is wrong at point %d", ingot_expr_text(b, trials[n].f.e), point);
        }
}

TEST(lanes_compare_with_any_scalar) {
    static const int64_t limits[] = {INT64_MIN, -1, 100, 103, 108, (INT64_C(1) << 32) + 103, INT64_MAX};
    harness *h = start_harness();
    ingot_builder *b = h->b;
    uint64_t below[INGOT_COUNT_OF(limits)], equal[INGOT_COUNT_OF(limits)];
    ingot_expr *positions = ingot_add(b, hidden_index(h, 100), ingot_lane(b, LANES));
    ingot_statement *loop = add_loop(b, &h->block, ingot_index(b, INGOT_COUNT_OF(limits)), 1);
    ingot_expr *limit = ingot_read(b, INGOT_INDEX, pointer_to(h, limits), loop->var, nullptr);
    add_store(b, &loop->body, pointer_to(h, below), loop->var,
              ingot_mask_bits(b, ingot_lt(b, positions, limit)));
    add_store(b, &loop->body, pointer_to(h, equal), loop->var,
              ingot_mask_bits(b, ingot_eq(b, limit, positions)));
    assert_int_equal(count_in(generated_text(h, "x86_64", "x86-64-v3", "llvm"), "x i64>"), 0);
    while (run_on_next_machine(h)) {
        assert_memory_equal(below, ((uint64_t[]){0, 0, 0, 7, 255, 255, 255}), sizeof below);
        assert_memory_equal(equal, ((uint64_t[]){0, 0, 1, 8, 0, 0, 0}), sizeof equal);
    }
}

TEST(a_hoisted_division_by_zero_does_not_trap) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    int64_t result = 5;
    ingot_expr *width = add_let(b, &h->block, hidden_index(h, 0)),
               *start = add_let(b, &h->block, hidden_index(h, 9));
    ingot_statement *inner = add_loop(b, &add_loop(b, &h->block, start, 1)->body, width, 1);
    add_store(b, &inner->body, pointer_to(h, &result), inner->var, ingot_div(b, start, width));
    while (run_on_next_machine(h))
        assert_int_equal(result, 5);
}
