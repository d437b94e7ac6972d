/* Each op on each type, scalar and vector, against the constant folding that ir/ does in plain C. */
#include "ir/rewrite.h"
#include "tests/codegen/emit/harness.h"
#include "tests/support/random.h"
#include <math.h>
#include <string.h>

typedef ingot_expr *binary_function(ingot_builder *b, ingot_expr *x, ingot_expr *y);

enum { EDGES = 48, PAIRS = EDGES * EDGES, VECTOR_LANES = 8 };

/* An expression of `x` and `y`, their values at each point, and the results for scalars and for vectors. */
typedef struct trial {
    ingot_expr *e, *vars[2];
    int count;
    ingot_expr **arguments[2];
    char *results[2];
} trial;

typedef struct trials {
    harness *h;
    ingot_builder *b;
    ingot_expr *x, *y;
    int count;
    ingot_expr **arguments[2], *pointers[2];
    INGOT_LIST(trial) all;
} trials;

static uint64_t bits_of(const ingot_expr *constant) {
    return ingot_is_float(constant->type) ? ingot_float_bits(constant->type, constant->real)
                                          : (uint64_t)constant->integer;
}

static ingot_expr *from_bits(ingot_builder *b, ingot_type type, uint64_t bits) {
    return ingot_is_float(type) ? ingot_real(b, type, ingot_float_from_bits(type, bits))
                                : ingot_int(b, type, (int64_t)bits);
}

static ingot_expr *edge_value(ingot_builder *b, ingot_type type, int k) {
    static const double reals[EDGES / 2] = {
        0,      0.5,    1,      1.5,     2.5,       3.7,   127,          128,
        255.5,  256,    32768,  65504,   65520,     65536, 0x1p31 - 128, 0x1p31,
        0x1p32, 0x1p63, 0x1p64, 0x1p-24, 0x1.8p-25, 1e-40, INFINITY,     NAN};
    static const int64_t integers[EDGES / 2] = {0,
                                                1,
                                                2,
                                                3,
                                                6,
                                                7,
                                                8,
                                                31,
                                                32,
                                                63,
                                                64,
                                                127,
                                                128,
                                                255,
                                                32767,
                                                32768,
                                                65535,
                                                16777217,
                                                INT32_MAX,
                                                INT64_C(1) << 31,
                                                UINT32_MAX,
                                                (INT64_C(1) << 53) + (1 << 29) + 1,
                                                INT64_MAX - 1,
                                                INT64_MAX};
    if (ingot_is_float(type)) return ingot_real(b, type, k % 2 ? -reals[k / 2] : reals[k / 2]);
    return ingot_int(b, type, k % 2 ? ~integers[k / 2] : integers[k / 2]);
}

static trials start_trials() {
    harness *h = start_harness();
    return (trials){h, h->b};
}

/* Makes new variables of `type`, whose values at point k are argument(k, 0) and argument(k, 1). */
static void use_arguments(trials *t, ingot_type type, int count,
                          ingot_expr *(*argument)(ingot_builder *b, ingot_type type, int k, int which)) {
    size_t bytes = (size_t)ingot_type_bytes(type);
    t->x = ingot_new_var(t->b, type, 1, nullptr);
    t->y = ingot_new_var(t->b, type, 1, nullptr);
    t->count = count;
    for (int which = 0; which < 2; which++) {
        char *memory = ingot_allocate(t->b->session, (size_t)count, bytes);
        t->arguments[which] = INGOT_NEW(t->b->session, ingot_expr *, (size_t)count);
        for (int k = 0; k < count; k++) {
            uint64_t bits = bits_of(t->arguments[which][k] = argument(t->b, type, k, which));
            memcpy(memory + k * bytes, &bits, bytes);
        }
        t->pointers[which] = pointer_to(t->h, memory);
    }
}

static ingot_expr *edge_pair(ingot_builder *b, ingot_type type, int k, int which) {
    return edge_value(b, type, which ? k / EDGES : k % EDGES);
}

static void add_trial(trials *t, ingot_expr *e) {
    ingot_builder *b = t->b;
    trial added = {e, {t->x, t->y}, t->count, {t->arguments[0], t->arguments[1]}};
    for (int is_vector = 0; is_vector < 2; is_vector++) {
        ingot_statement *loop =
            add_loop(b, &t->h->block, ingot_index(b, t->count), is_vector ? VECTOR_LANES : 1);
        ingot_expr *at = is_vector ? ingot_add(b, loop->var, ingot_lane(b, VECTOR_LANES)) : loop->var,
                   *reads[2];
        for (int k = 0; k < 2; k++)
            reads[k] = ingot_read(b, t->x->type, t->pointers[k], at, nullptr);
        added.results[is_vector] = ingot_allocate(b->session, (size_t)t->count, 8);
        add_store(b, &loop->body, pointer_to(t->h, added.results[is_vector]), at,
                  ingot_substitute(b, e, 2, added.vars, reads));
    }
    INGOT_PUSH(b->session, t->all, added);
}

static bool agree(const ingot_expr *e, const ingot_expr *found, const ingot_expr *wanted) {
    if (found == wanted || !ingot_is_float(e->type)) return found == wanted;
    bool is_extreme = e->op == INGOT_MIN || e->op == INGOT_MAX; /* which may give either zero */
    return (isnan(found->real) && isnan(wanted->real)) || (is_extreme && found->real == wanted->real);
}

static void check_trial(ingot_builder *b, const trial *t, ingot_expr *const *wanted) {
    size_t bytes = (size_t)ingot_type_bytes(t->e->type);
    for (int k = 0; k < 2 * t->count; k++) {
        uint64_t bits = 0;
        int at = k / 2;
        memcpy(&bits, t->results[k % 2] + at * bytes, bytes);
        ingot_expr *found = from_bits(b, t->e->type, bits);
        if (!agree(t->e, found, wanted[at]) || (t->e->type == INGOT_BOOL && bits > 1))
            fail_msg("%s %s at %s %s, %s gives %s, not %s", k % 2 ? "vector" : "scalar",
                     ingot_expr_text(b, t->e), ingot_type_name(t->vars[0]->type),
                     ingot_expr_text(b, t->arguments[0][at]), ingot_expr_text(b, t->arguments[1][at]),
                     ingot_expr_text(b, found), ingot_expr_text(b, wanted[at]));
    }
    for (int k = 0; k < 2; k++)
        memset(t->results[k], 0x55, (size_t)t->count * bytes);
}

static void run_trials(const trials *t) {
    ingot_expr ***wanted = INGOT_NEW(t->b->session, ingot_expr **, (size_t)t->all.count);
    for (int n = 0; n < t->all.count; n++) {
        const trial *one = &t->all.items[n];
        wanted[n] = INGOT_NEW(t->b->session, ingot_expr *, (size_t)one->count);
        for (int k = 0; k < one->count; k++)
            wanted[n][k] = ingot_substitute(t->b, one->e, 2, one->vars,
                                            (ingot_expr *[]){one->arguments[0][k], one->arguments[1][k]});
    }
    while (run_on_next_machine(t->h))
        for (int n = 0; n < t->all.count; n++)
            check_trial(t->b, &t->all.items[n], wanted[n]);
}

static void add_binary_trials(trials *t, size_t count, binary_function *const *functions) {
    for (size_t k = 0; k < count; k++)
        add_trial(t, functions[k](t->b, t->x, t->y));
}

static binary_function *const of_numbers[] = {ingot_add, ingot_sub, ingot_mul, ingot_div, ingot_min,
                                              ingot_max, ingot_eq,  ingot_lt,  ingot_le};

TEST(integer_ops_are_total) {
    static binary_function *const of_integers[] = {ingot_mod, ingot_and, ingot_or,
                                                   ingot_xor, ingot_shl, ingot_shr};
    trials t = start_trials();
    for (ingot_type type = INGOT_INT8; type <= INGOT_UINT64; type++) {
        use_arguments(&t, type, PAIRS, edge_pair);
        add_binary_trials(&t, INGOT_COUNT_OF(of_numbers), of_numbers);
        add_binary_trials(&t, INGOT_COUNT_OF(of_integers), of_integers);
        add_trial(&t, ingot_abs(t.b, t.x));
    }
    run_trials(&t);
}

TEST(division_takes_shortcuts_only_where_they_are_exact) {
    static const int64_t divisors[] = {-1, 4, 7, -3, 0};
    static const ingot_type types[] = {INGOT_INT8, INGOT_INT32, INGOT_UINT32, INGOT_INT64, INGOT_UINT64};
    trials t = start_trials();
    for (size_t n = 0; n < INGOT_COUNT_OF(types); n++) {
        use_arguments(&t, types[n], PAIRS, edge_pair);
        ingot_expr *low_bits = ingot_int(t.b, types[n], 63), *natural = ingot_and(t.b, t.x, low_bits);
        ingot_expr *positive = ingot_plus(t.b, ingot_and(t.b, t.y, low_bits), 1);
        for (int k = 0; k < 2; k++) {
            binary_function *f = k ? ingot_div : ingot_mod;
            for (size_t j = 0; j < INGOT_COUNT_OF(divisors); j++)
                add_trial(&t, f(t.b, t.x, ingot_int(t.b, types[n], divisors[j])));
            add_trial(&t, f(t.b, natural, positive));
            add_trial(&t, f(t.b, t.x, positive));
            add_trial(&t, f(t.b, natural, ingot_and(t.b, t.y, low_bits)));
        }
    }
    run_trials(&t);
}

TEST(float_ops_keep_nans_and_infinities) {
    trials t = start_trials();
    for (ingot_type type = INGOT_FLOAT32; type <= INGOT_FLOAT64; type++) {
        use_arguments(&t, type, PAIRS, edge_pair);
        add_binary_trials(&t, INGOT_COUNT_OF(of_numbers), of_numbers);
        for (ingot_opcode op = INGOT_NEG; op <= INGOT_RINT; op++)
            if (op != INGOT_FMA) add_trial(&t, ingot_unary(t.b, op, t.x));
        add_trial(&t, ingot_fma(t.b, t.x, ingot_int(t.b, type, 2), t.y));
        add_trial(&t, ingot_max(t.b, t.x, ingot_zero(t.b, type)));
        add_trial(&t, ingot_min(t.b, t.x, ingot_real(t.b, type, NAN)));
        add_trial(&t, ingot_select(t.b, ingot_lt(t.b, t.x, t.y), t.y, ingot_int(t.b, type, 3)));
    }
    run_trials(&t);
}

TEST(bools_are_ordered_and_combined) {
    static binary_function *const of_bools[] = {ingot_and, ingot_or, ingot_xor, ingot_add,
                                                ingot_eq,  ingot_lt, ingot_le};
    trials t = start_trials();
    use_arguments(&t, INGOT_BOOL, PAIRS, edge_pair);
    add_binary_trials(&t, INGOT_COUNT_OF(of_bools), of_bools);
    add_trial(&t, ingot_stride(t.b, t.x));
    run_trials(&t);
}

TEST(every_cast_saturates_or_rounds_as_folding_does) {
    trials t = start_trials();
    for (ingot_type from = INGOT_BOOL; from <= INGOT_FLOAT64; from++) {
        use_arguments(&t, from, EDGES, edge_pair);
        for (ingot_type to = INGOT_BOOL; to <= INGOT_FLOAT64; to++)
            add_trial(&t, ingot_cast(t.b, to, t.x));
    }
    run_trials(&t);
}

static ingot_expr *counting_bits(ingot_builder *b, ingot_type type, int k, int which) {
    return from_bits(b, type, (uint64_t)(k + which) & 0xFFFF);
}

/* Half of them lie on a tie of either 16-bit float, or next to one. */
static ingot_expr *near_ties(ingot_builder *b, ingot_type type, int k, int which) {
    uint64_t seed = (uint64_t)k, bits = random_bits(&seed);
    return from_bits(b, type,
                     (k % 2 == which ? bits : (bits & ~UINT64_C(0xFFF)) + bits % 3 - 1) & UINT32_MAX);
}

TEST(sixteen_bit_floats_convert_exactly) {
    trials t = start_trials();
    for (ingot_type half = INGOT_FLOAT16; half <= INGOT_BFLOAT16; half++) {
        use_arguments(&t, half, 1 << 16, counting_bits);
        add_trial(&t, ingot_cast(t.b, INGOT_FLOAT32, t.x));
        use_arguments(&t, INGOT_FLOAT32, 1 << 16, near_ties);
        add_trial(&t, ingot_cast(t.b, half, t.x));
    }
    run_trials(&t);
}

TEST(bits_are_counted_and_sizes_are_capped) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    int64_t results[3];
    ingot_expr *out = pointer_to(h, results), *large = hidden_index(h, INT64_C(7) << 40),
               *small = hidden_index(h, 5);
    ingot_expr *values[] = {
        ingot_make(b, INGOT_POPCOUNT, INGOT_INDEX, INGOT_EXPRS(ingot_cast(b, INGOT_UINT64, large))),
        ingot_make(b, INGOT_MUL_CAPPED, INGOT_INDEX, INGOT_EXPRS(large, small)),
        ingot_make(b, INGOT_MUL_CAPPED, INGOT_INDEX, INGOT_EXPRS(large, large))};
    for (int k = 0; k < 3; k++)
        add_store(b, &h->block, out, ingot_index(b, k), values[k]);
    while (run_on_next_machine(h))
        assert_memory_equal(results, ((int64_t[]){3, INT64_C(35) << 40, INT64_MAX}), sizeof results);
}

TEST(a_maximum_with_a_constant_is_one_instruction) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    ingot_expr *data = pointer_to(h, nullptr),
               *x = ingot_read(b, INGOT_FLOAT32, data, ingot_lane(b, 8), nullptr);
    add_store(b, &h->block, data, ingot_lane(b, 8), ingot_max(b, x, ingot_zero(b, INGOT_FLOAT32)));
    const char *text = generated_text(h, "x86_64", "x86-64-v3", "asm");
    assert_int_equal(count_in(text, "vmaxps"), 1);
    assert_int_equal(count_in(text, "vcmp"), 0);
    finish_building(b);
}
