/* The algebra of indices: its identities, and its results, ranges and proofs against brute force. */
#include "ir/index.h"
#include "tests/support/builder.h"
#include "tests/support/random.h"

enum { LEAVES = 7, ROUNDS = 40, FORMULAS = 150 };

/* Sizes n and m, the axes i < n, j < m, k < 4 and t < i + 1, and an index that may be anything. */
static void make_leaves(ingot_builder *b, uint64_t *random, formula *leaves) {
    leaves[0].e = ingot_symbol(b, "n");
    leaves[1].e = ingot_symbol(b, "m");
    leaves[2].e = ingot_new_var(b, INGOT_INDEX, 1, leaves[0].e);
    leaves[3].e = ingot_new_var(b, INGOT_INDEX, 1, leaves[1].e);
    leaves[4].e = ingot_new_var(b, INGOT_INDEX, 1, ingot_index(b, 4));
    leaves[5].e = ingot_new_var(b, INGOT_INDEX, 1, ingot_plus(b, leaves[2].e, 1));
    leaves[6].e = ingot_new_var(b, INGOT_INDEX, 1, nullptr);
    for (int p = 0; p < FORMULA_POINTS; p++) {
        for (int k = 0; k < 2; k++) {
            int size = random_in(random, 1, p % 4 ? 5 : 300);
            leaves[k].values[p] = size;
            leaves[2 + k].values[p] = random_chance(random, 30) ? size - 1 : random_in(random, 0, size - 1);
        }
        leaves[4].values[p] = random_in(random, 0, 3);
        leaves[5].values[p] = random_in(random, 0, (int)leaves[2].values[p]);
        leaves[6].values[p] = random_in(random, -20, 20);
    }
}

static void check_formula(ingot_builder *b, const formula *leaves, const formula *f) {
    for (int p = 0; p < FORMULA_POINTS; p++) {
        ingot_expr *vars[LEAVES], *values[LEAVES];
        for (int k = 0; k < LEAVES; k++) {
            vars[k] = leaves[k].e;
            values[k] = ingot_index(b, leaves[k].values[p]);
        }
        if (!ingot_is_int(ingot_substitute(b, f->e, LEAVES, vars, values), f->values[p]))
            fail_msg("%s is not %lld at point %d", ingot_expr_text(b, f->e), (long long)f->values[p], p);
        if (f->values[p] < f->e->min || f->values[p] > f->e->max)
            fail_msg("%s leaves its range at point %d", ingot_expr_text(b, f->e), p);
    }
}

static bool check_proof(ingot_builder *b, const formula *x, int gap, const formula *y) {
    if (!ingot_prove_le(b, x->e, gap, y->e)) return false;
    for (int p = 0; p < FORMULA_POINTS; p++)
        if (x->values[p] + gap > y->values[p])
            fail_msg("%s + %d <= %s is false", ingot_expr_text(b, x->e), gap, ingot_expr_text(b, y->e));
    return true;
}

TEST(random_formulas_keep_their_values_ranges_and_order) {
    uint64_t random = 1;
    int proofs = 0;
    for (int round = 0; round < ROUNDS; round++) {
        ingot_builder *b = start_building();
        formula leaves[LEAVES];
        make_leaves(b, &random, leaves);
        for (int k = 0; k < FORMULAS; k++) {
            formula x = random_formula(b, &random, 1 + k % 5, LEAVES - k % 2, leaves);
            check_formula(b, leaves, &x);
            for (int j = 0; j < 8; j++) {
                formula y = random_formula(b, &random, j % 3, LEAVES - 1, leaves);
                proofs += check_proof(b, &x, j / 4, &y) + check_proof(b, &y, j / 4, &x);
            }
        }
        finish_building(b);
    }
    assert_true(proofs > ROUNDS * FORMULAS);
}

TEST(polynomials_are_canonical) {
    ingot_builder *b = start_building();
    ingot_expr *n = ingot_symbol(b, "n"), *m = ingot_symbol(b, "m");
    ingot_expr *squares = ingot_sub(b, ingot_mul(b, n, n), ingot_mul(b, m, m));
    assert_ptr_equal(ingot_mul(b, ingot_add(b, m, n), ingot_sub(b, n, m)), squares);
    assert_ptr_equal(ingot_sub(b, ingot_plus(b, n, 3), n), ingot_index(b, 3));
    assert_string_equal(ingot_expr_text(b, ingot_plus(b, ingot_sub(b, ingot_times(b, n, 2), m), -1)),
                        "2 * n - m - 1");
    finish_building(b);
}

TEST(the_divisions_of_a_reshape_cancel) {
    ingot_builder *b = start_building();
    ingot_expr *n = ingot_symbol(b, "n"), *m = ingot_symbol(b, "m"), *eight = ingot_index(b, 8);
    ingot_expr *i = ingot_new_var(b, INGOT_INDEX, 1, n), *j = ingot_new_var(b, INGOT_INDEX, 1, m);
    ingot_expr *flat = ingot_add(b, ingot_mul(b, i, m), j);
    assert_ptr_equal(ingot_div(b, flat, m), i);
    assert_ptr_equal(ingot_mod(b, flat, m), j);
    assert_ptr_equal(ingot_add(b, ingot_mul(b, ingot_div(b, i, m), m), ingot_mod(b, i, m)), i);
    assert_ptr_equal(ingot_div(b, ingot_div(b, i, eight), eight), ingot_div(b, i, ingot_index(b, 64)));
    ingot_expr *lanes = ingot_add(b, ingot_times(b, i, 8), ingot_lane(b, 8));
    assert_ptr_equal(ingot_div(b, lanes, ingot_index(b, 32)), ingot_div(b, i, ingot_index(b, 4)));
    finish_building(b);
}

TEST(an_axis_is_proven_to_lie_within_its_dim) {
    ingot_builder *b = start_building();
    ingot_expr *n = ingot_symbol(b, "n"), *m = ingot_symbol(b, "m");
    ingot_expr *i = ingot_new_var(b, INGOT_INDEX, 1, n), *j = ingot_new_var(b, INGOT_INDEX, 1, m);
    assert_true(ingot_is_int(ingot_within(b, ingot_add(b, ingot_mul(b, i, m), j), ingot_mul(b, n, m)), 1));
    assert_true(ingot_is_int(ingot_within(b, ingot_sub(b, ingot_plus(b, n, -1), i), n), 1));
    assert_false(ingot_is_constant(ingot_within(b, ingot_plus(b, i, 1), n)));
    finish_building(b);
}

TEST(a_read_stays_inside_a_loop_that_may_be_empty) {
    ingot_builder *b = start_building();
    ingot_expr *at_most_one = ingot_min(b, ingot_symbol(b, "n"), ingot_index(b, 1));
    ingot_node *x = ingot_add_input(b, "x", INGOT_INT32, INGOT_EXPRS(at_most_one, nullptr));
    assert_true(ingot_dim_varies(&x->shape, 1));
    assert_true(ingot_uses(ingot_load(b, x, x->shape.at), x->shape.at[0]));
    ingot_expr *axis = ingot_new_var(b, INGOT_INDEX, 1, ingot_symbol(b, "m"));
    assert_true(ingot_uses(ingot_broadcast_index(b, at_most_one, axis), axis));
    finish_building(b);
}

TEST(a_slope_is_found_only_where_an_index_is_linear) {
    ingot_builder *b = start_building();
    ingot_expr *n = ingot_symbol(b, "n"), *i = ingot_new_var(b, INGOT_INDEX, 1, nullptr),
               *stride = ingot_plus(b, n, 2);
    assert_ptr_equal(ingot_slope(b, ingot_add(b, ingot_mul(b, stride, i), n), i), stride);
    assert_true(ingot_is_int(ingot_slope(b, n, i), 0));
    assert_null(ingot_slope(b, ingot_mul(b, i, i), i));
    assert_null(ingot_slope(b, ingot_min(b, i, n), i));
    finish_building(b);
}

TEST(a_polynomial_that_outgrows_its_form_keeps_its_value) {
    ingot_builder *b = start_building();
    ingot_expr *n = ingot_symbol(b, "n"), *power = ingot_index(b, 1), *two = ingot_index(b, 2);
    for (int k = 0; k < 50; k++)
        power = ingot_mul(b, power, ingot_plus(b, n, k % 2 ? -1 : 0));
    assert_true(ingot_is_int(ingot_substitute(b, power, 1, &n, &two), 1 << 25));
    finish_building(b);
}
