/* Folding, simplification and ranges of typed arithmetic. */
#include "tests/support/builder.h"
#include "tests/support/random.h"
#include <complex.h>
#include <math.h>

typedef ingot_expr *binary_function(ingot_builder *b, ingot_expr *x, ingot_expr *y);

static int64_t fold(ingot_builder *b, binary_function *f, ingot_type type, int64_t x, int64_t y) {
    const ingot_expr *e = f(b, ingot_int(b, type, x), ingot_int(b, type, y));
    assert_true(ingot_is_constant(e));
    return e->integer;
}

TEST(integers_wrap_and_divide_as_python_does) {
    ingot_builder *b = start_building();
    assert_int_equal(fold(b, ingot_add, INGOT_INT8, 127, 1), -128);
    assert_int_equal(fold(b, ingot_sub, INGOT_UINT16, 0, 1), 65535);
    assert_int_equal(fold(b, ingot_div, INGOT_INT32, -7, 2), -4);
    assert_int_equal(fold(b, ingot_mod, INGOT_INT32, 7, -2), -1);
    assert_int_equal(fold(b, ingot_div, INGOT_INT64, INT64_MIN, -1), INT64_MIN);
    assert_int_equal(fold(b, ingot_div, INGOT_UINT64, -1, 2), INT64_MAX);
    assert_int_equal(fold(b, ingot_shr, INGOT_INT8, -128, 9), -64);
    assert_int_equal(fold(b, ingot_max, INGOT_UINT64, -1, 5), -1);
    assert_int_equal(fold(b, ingot_lt, INGOT_UINT64, -1, 5), false);
    assert_int_equal(fold(b, ingot_le, INGOT_UINT64, 5, -1), true);
    finish_building(b);
}

TEST(floats_round_to_even_and_saturate_in_integers) {
    ingot_builder *b = start_building();
    assert_int_equal(ingot_float_bits(INGOT_FLOAT16, ingot_round_to(INGOT_FLOAT16, 2049)), 0x6800);
    assert_int_equal(ingot_float_bits(INGOT_FLOAT16, ingot_round_to(INGOT_FLOAT16, 65520)), 0x7C00);
    assert_int_equal(ingot_float_bits(INGOT_BFLOAT16, ingot_round_to(INGOT_BFLOAT16, -259)), 0xC382);
    assert_true(ingot_float_from_bits(INGOT_FLOAT16, 1) == 0x1p-24);
    assert_true(ingot_real(b, INGOT_FLOAT32, 0.1)->real == 0.1F);
    assert_int_equal(ingot_real(b, INGOT_INT8, 300)->integer, 127);
    assert_int_equal(ingot_real(b, INGOT_UINT8, -3)->integer, 0);
    assert_int_equal(ingot_real(b, INGOT_INT32, NAN)->integer, 0);
    finish_building(b);
}

TEST(float_rules_are_exact) {
    ingot_builder *b = start_building();
    ingot_expr *x = ingot_new_var(b, INGOT_FLOAT32, 1, nullptr), *zero = ingot_zero(b, INGOT_FLOAT32);
    assert_ptr_equal(ingot_times(b, x, 1), x);
    assert_ptr_equal(ingot_neg(b, ingot_neg(b, x)), x);
    assert_ptr_equal(ingot_div(b, x, ingot_int(b, x->type, 4)),
                     ingot_mul(b, x, ingot_real(b, x->type, 0.25)));
    assert_ptr_equal(ingot_cast(b, x->type, ingot_cast(b, INGOT_FLOAT64, x)), x);
    assert_int_equal(ingot_div(b, x, ingot_int(b, x->type, 3))->op, INGOT_DIV);
    assert_int_equal(ingot_mul(b, x, zero)->op, INGOT_MUL);
    assert_int_equal(ingot_add(b, x, zero)->op, INGOT_ADD);
    assert_int_equal(ingot_sub(b, x, x)->op, INGOT_SUB);
    assert_int_equal(ingot_eq(b, x, x)->op, INGOT_EQ);
    assert_ptr_not_equal(ingot_cast(b, x->type, ingot_cast(b, INGOT_FLOAT16, x)), x);
    finish_building(b);
}

static ingot_expr *complex_constant(ingot_builder *b, double complex z) {
    ingot_expr *real = ingot_real(b, INGOT_FLOAT64, creal(z));
    return ingot_pair(b, INGOT_COMPLEX128, real, ingot_real(b, INGOT_FLOAT64, cimag(z)));
}

TEST(complex_division_does_not_overflow_on_the_way) {
    ingot_builder *b = start_building();
    ingot_expr *x = complex_constant(b, 3 + 4 * I), *huge = complex_constant(b, 0x1p1000 + 0x1p1001 * I);
    assert_ptr_equal(ingot_mul(b, x, x), complex_constant(b, -7 + 24 * I));
    assert_ptr_equal(ingot_div(b, ingot_mul(b, x, huge), huge), x);
    finish_building(b);
}

TEST(a_choice_that_is_made_already_is_dropped) {
    ingot_builder *b = start_building();
    ingot_expr *c = ingot_new_var(b, INGOT_BOOL, 1, nullptr), *x = ingot_symbol(b, "x"),
               *y = ingot_symbol(b, "y");
    ingot_expr *chosen = ingot_select(b, c, x, y);
    assert_ptr_equal(ingot_select(b, ingot_not(b, c), y, x), chosen);
    assert_ptr_equal(ingot_select(b, c, chosen, y), chosen);
    assert_ptr_equal(ingot_select(b, c, x, x), x);
    assert_int_equal(ingot_cases(b, c, ingot_plus(b, x, 1), y)->op, INGOT_CASES);
    finish_building(b);
}

/* ---- Random expressions, each built twice: of variables, and of the constants that they stand for ---- */

enum { TYPE_COUNT = INGOT_FLOAT64 + 1, VARS = 2 * TYPE_COUNT };

typedef struct world {
    ingot_builder *b;
    uint64_t random;
    ingot_expr *vars[VARS], *values[VARS];
} world;

typedef struct twins {
    ingot_expr *general, *folded;
} twins;

static ingot_expr *random_constant(world *w, ingot_type type) {
    static const int64_t edges[] = {0,  0,   1,   1,     2,         3,          7,
                                    63, 127, 255, 65535, INT32_MAX, UINT32_MAX, INT64_MAX};
    int64_t value = random_chance(&w->random, 80) ? RANDOM_ITEM(&w->random, edges)
                                                  : (int64_t)(random_bits(&w->random) >> 1);
    return ingot_int(w->b, type, random_chance(&w->random, 30) ? ~value : value);
}

static twins apply(world *w, binary_function *f, twins x, twins y) {
    ingot_expr *general = f(w->b, x.general, y.general);
    return (twins){general, f(w->b, x.folded, y.folded)};
}

static twins random_twins(world *w, ingot_type type, int depth);

static twins random_operation(world *w, ingot_type type, int depth) {
    static binary_function *const ops[] = {ingot_add, ingot_sub, ingot_mul, ingot_min, ingot_max, ingot_div,
                                           ingot_mod, ingot_shl, ingot_shr, ingot_and, ingot_or,  ingot_xor};
    static binary_function *const comparisons[] = {ingot_eq, ingot_ne, ingot_lt, ingot_le};
    ingot_builder *b = w->b;
    ingot_type other = random_in(&w->random, 0, TYPE_COUNT - 1);
    int kind = random_in(&w->random, 0, 9);
    bool is_comparison = type == INGOT_BOOL && kind > 4;
    twins x = random_twins(w, kind < 3 || is_comparison ? other : type, depth - 1);
    if (kind < 3) return (twins){ingot_cast(b, type, x.general), ingot_cast(b, type, x.folded)};
    twins y = random_twins(w, x.general->type, random_in(&w->random, 0, depth - 1));
    if (is_comparison) return apply(w, RANDOM_ITEM(&w->random, comparisons), x, y);
    if (kind == 3) {
        twins c = random_twins(w, INGOT_BOOL, depth - 1);
        return (twins){ingot_select(b, c.general, x.general, y.general),
                       c.folded->integer ? x.folded : y.folded};
    }
    if (type == INGOT_BOOL) return apply(w, ops[random_in(&w->random, 9, 11)], x, y);
    if (kind == 4) return (twins){ingot_abs(b, x.general), ingot_abs(b, x.folded)};
    return apply(w, ops[random_in(&w->random, 0, ingot_is_float(type) ? 2 : 11)], x, y);
}

static twins random_twins(world *w, ingot_type type, int depth) {
    if (depth == 0) {
        int k = 2 * type + random_in(&w->random, 0, 1);
        ingot_expr *constant = random_constant(w, type);
        return random_chance(&w->random, 60) ? (twins){w->vars[k], w->values[k]}
                                             : (twins){constant, constant};
    }
    twins t = random_operation(w, type, depth);
    const ingot_expr *found = ingot_substitute(w->b, t.general, VARS, w->vars, w->values);
    const char *fault = nullptr;
    if (found != t.folded && !(ingot_is_float(type) && isnan(found->real) && isnan(t.folded->real)))
        fault = "is not";
    if (!ingot_is_float(type) && (t.folded->integer < t.general->min || t.folded->integer > t.general->max))
        fault = "has a range without";
    if (fault)
        fail_msg("%s %s %s %s", ingot_type_name(type), ingot_expr_text(w->b, t.general), fault,
                 ingot_expr_text(w->b, t.folded));
    return t;
}

TEST(random_expressions_simplify_to_what_they_fold_to) {
    world w = {.random = 1};
    for (int round = 0; round < 1000; round++) {
        w.b = start_building();
        for (int k = 0; k < VARS; k++) {
            w.vars[k] = ingot_new_var(w.b, k / 2, 1, nullptr);
            w.values[k] = random_constant(&w, k / 2);
        }
        for (int k = 0; k < 5 * TYPE_COUNT; k++)
            random_twins(&w, k % TYPE_COUNT, 4);
        finish_building(w.b);
    }
}
