#include "tests/support/builder.h"
#include "tests/support/random.h"
#include <stdlib.h>

ingot_builder *start_building() {
    ingot_session *session = calloc(1, sizeof *session);
    assert_non_null(session);
    return ingot_new_builder(session);
}

void finish_building(ingot_builder *b) {
    ingot_session *session = b->session;
    ingot_session_release(session);
    free(session);
}

ingot_statement *add_statement(ingot_builder *b, ingot_block *block, ingot_statement statement) {
    ingot_statement *s = INGOT_NEW(b->session, ingot_statement, 1);
    *s = statement;
    INGOT_PUSH(b->session, *block, s);
    return s;
}

ingot_expr *add_let(ingot_builder *b, ingot_block *block, ingot_expr *value) {
    return ADD_STATEMENT(b, block, INGOT_LET, ingot_new_var(b, value->type, value->lanes, nullptr), value)
        ->var;
}

void add_store(ingot_builder *b, ingot_block *block, ingot_expr *pointer, ingot_expr *offset,
               ingot_expr *value) {
    ADD_STATEMENT(b, block, INGOT_STORE, .pointer = pointer, .offset = offset, .value = value);
}

ingot_statement *add_loop(ingot_builder *b, ingot_block *block, ingot_expr *end, int64_t step) {
    ingot_expr *var = ingot_new_var(b, INGOT_INDEX, 1, end);
    return ADD_STATEMENT(b, block, INGOT_FOR, var, .begin = ingot_index(b, 0), .end = end, .step = step);
}

ingot_carry *add_carry(ingot_builder *b, ingot_statement *s, ingot_expr *first, int lanes) {
    ingot_expr *var = ingot_new_var(b, first->type, lanes, nullptr);
    INGOT_PUSH(b->session, s->carries,
               (ingot_carry){var, first, nullptr, ingot_new_var(b, first->type, lanes, nullptr)});
    return &s->carries.items[s->carries.count - 1];
}

/* ---- Random formulas ---- */

enum { ADD, SUB, MUL, DIV, MOD, MIN, MAX, IF_LT, IF_LE, IF_EQ, REJOIN, KIND_COUNT };

static int64_t floor_divide(int64_t x, int64_t y) {
    return x / y - (x % y < 0);
}

/* False if the op is not defined there, or its value is too large. */
static bool compute(int kind, int64_t x, int64_t y, int64_t z, int64_t *out) {
    __extension__ __int128 value;
    if ((kind == DIV || kind == MOD || kind == REJOIN) && y <= 0) return false;
    switch (kind) {
    case ADD: value = x + y; break;
    case SUB: value = x - y; break;
    case MUL: value = (typeof(value))x * y; break;
    case DIV: value = floor_divide(x, y); break;
    case MOD: value = x - floor_divide(x, y) * y; break;
    case MIN: value = x < y ? x : y; break;
    case MAX: value = x > y ? x : y; break;
    case IF_LT: value = x < y ? z : 1; break;
    case IF_LE: value = x <= y ? x : z; break;
    case IF_EQ: value = x == y ? 0 : z; break;
    default: value = x;
    }
    *out = (int64_t)value;
    return value > -(INT64_C(1) << 58) && value < INT64_C(1) << 58;
}

static ingot_expr *build(ingot_builder *b, int kind, ingot_expr *x, ingot_expr *y, ingot_expr *z) {
    static ingot_expr *(*const ops[])(ingot_builder *, ingot_expr *, ingot_expr *) = {
        ingot_add, ingot_sub, ingot_mul, ingot_div, ingot_mod, ingot_min,
        ingot_max, ingot_lt,  ingot_le,  ingot_eq,  ingot_div};
    ingot_expr *e = ops[kind](b, x, y);
    switch (kind) {
    case IF_LT: return ingot_select(b, e, z, ingot_index(b, 1));
    case IF_LE: return ingot_select(b, e, x, z);
    case IF_EQ: return ingot_select(b, e, ingot_index(b, 0), z);
    case REJOIN: e = ingot_mul(b, e, y); return ingot_add(b, e, ingot_mod(b, x, y));
    default: return e;
    }
}

static formula random_leaf(ingot_builder *b, uint64_t *random, int leaf_count, const formula *leaves) {
    static const int constants[] = {-7, -2, -1, 0, 1, 2, 2, 3, 4, 4, 6, 8, 12, 16, 100};
    if (random_chance(random, 60)) return leaves[random_in(random, 0, leaf_count - 1)];
    formula f = {ingot_index(b, RANDOM_ITEM(random, constants))};
    for (int k = 0; k < FORMULA_POINTS; k++)
        f.values[k] = f.e->integer;
    return f;
}

formula random_formula(ingot_builder *b, uint64_t *random, int depth, int leaf_count, const formula *leaves) {
    if (depth <= 0) return random_leaf(b, random, leaf_count, leaves);
    int kind = random_in(random, random_chance(random, 70) ? ADD : MIN,
                         random_chance(random, 60) ? MIN : KIND_COUNT - 1);
    formula x = random_formula(b, random, depth - 1, leaf_count, leaves), f;
    formula y = random_formula(b, random, random_in(random, -1, depth - 1), leaf_count, leaves);
    formula z = random_leaf(b, random, leaf_count, leaves);
    for (int k = 0; k < FORMULA_POINTS; k++)
        if (!compute(kind, x.values[k], y.values[k], z.values[k], &f.values[k])) return x;
    f.e = build(b, kind, x.e, y.e, z.e);
    return f;
}
