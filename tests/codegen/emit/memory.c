/* Reads and stores of each pattern, with the elements that they may touch between guard pages. */
#include "tests/codegen/emit/harness.h"
#include "tests/support/guarded.h"
#include <stdlib.h>
#include <string.h>

typedef enum { NO_MASK, SCALAR_TRUE, SCALAR_FALSE, FIRST_LANES, ODD_LANES, MASK_KINDS } mask_kind;

/* Lane k is at `stride * k`. The compiler is told that, or only that it is linear, or just each position. */
typedef enum { CONSTANT, LINEAR, LISTED } knowledge;

typedef struct pattern {
    int bytes, lanes, stride;
    knowledge known;
    mask_kind mask;
    bool at_end;
    int first, count; /* the elements that the active lanes span */
    uint8_t *source, *target, read[INGOT_MAX_LANES * 8];
    int64_t positions[INGOT_MAX_LANES];
} pattern;

static bool is_active(const pattern *p, int lane) {
    return p->mask == FIRST_LANES ? lane < 3 : p->mask == ODD_LANES ? lane % 2 : p->mask != SCALAR_FALSE;
}

static ingot_expr *mask_of(harness *h, const pattern *p) {
    ingot_builder *b = h->b;
    ingot_expr *lane = ingot_lane(b, p->lanes);
    switch (p->mask) {
    case NO_MASK: return nullptr;
    case FIRST_LANES: return ingot_lt(b, lane, hidden_index(h, 3));
    case ODD_LANES: return ingot_eq(b, ingot_mod(b, lane, ingot_index(b, 2)), hidden_index(h, 1));
    default: return ingot_eq(b, hidden_index(h, p->mask), ingot_index(b, SCALAR_TRUE));
    }
}

static void place_between_guards(pattern *p) {
    int low = INT32_MAX, high = INT32_MIN;
    for (int k = 0; k < p->lanes; k++) {
        p->positions[k] = (int64_t)p->stride * k;
        if (is_active(p, k) && p->stride * k < low) low = p->stride * k;
        if (is_active(p, k) && p->stride * k > high) high = p->stride * k;
    }
    if (low <= high) {
        p->first = low;
        p->count = high - low + 1;
    }
    p->source = allocate_guarded((size_t)p->count * p->bytes, p->at_end);
    p->target = allocate_guarded((size_t)p->count * p->bytes, p->at_end);
    for (int k = 0; k < p->count * p->bytes; k++)
        p->source[k] = (uint8_t)(1 + k % 151);
}

/* Reads the source into `read`, and stores each lane's number in the target. */
static void add_accesses(harness *h, pattern *p) {
    ingot_builder *b = h->b;
    place_between_guards(p);
    ingot_type type = ingot_integer_type(p->bytes, false);
    ingot_expr *lane = ingot_lane(b, p->lanes), *mask = mask_of(h, p);
    ingot_expr *offset = p->known == LISTED
                             ? ingot_read(b, INGOT_INDEX, pointer_to(h, p->positions), lane, nullptr)
                         : p->known == LINEAR ? ingot_mul(b, lane, hidden_index(h, p->stride))
                                              : ingot_times(b, lane, p->stride);
    offset = ingot_plus(b, offset, -p->first);
    add_store(b, &h->block, pointer_to(h, p->read), lane,
              ingot_read(b, type, pointer_to(h, p->source), offset, mask));
    ingot_expr *target = pointer_to(h, p->target);
    ADD_STATEMENT(b, &h->block, INGOT_STORE, .pointer = target, .offset = offset,
                  .value = ingot_cast(b, type, lane), .condition = mask);
}

static void check_accesses(pattern *p) {
    size_t bytes = (size_t)p->bytes, span = p->count * bytes;
    uint8_t read[sizeof p->read] = {}, *stored = memset(until_test_ends(malloc(span + 1)), 0xA5, span);
    for (int64_t k = 0; k < p->lanes; k++) {
        if (!is_active(p, (int)k)) continue;
        memcpy(read + k * bytes, p->source + (p->positions[k] - p->first) * bytes, bytes);
        memcpy(stored + (p->positions[k] - p->first) * bytes, &k, bytes);
    }
    if (memcmp(read, p->read, p->lanes * bytes) != 0 || memcmp(stored, p->target, span) != 0)
        fail_msg("%d lanes of %d bytes, stride %d, knowledge %d, mask %d", p->lanes, p->bytes, p->stride,
                 p->known, p->mask);
    memset(p->read, 0xA5, sizeof p->read);
    memset(p->target, 0xA5, span);
}

static void expect_accesses(int bytes, int lanes) {
    static const pattern shapes[] = {{.stride = 1},
                                     {.stride = -1},
                                     {.stride = 0},
                                     {.stride = 2},
                                     {.stride = -3},
                                     {.stride = 4},
                                     {.stride = 9},
                                     {.stride = 5, .known = LINEAR},
                                     {.stride = -2, .known = LISTED}};
    enum { COUNT = INGOT_COUNT_OF(shapes) * MASK_KINDS * 2 };
    harness *h = start_harness();
    pattern *all = until_test_ends(calloc(COUNT, sizeof *all));
    for (int k = 0; k < COUNT; k++) {
        const pattern *shape = &shapes[k / 2 / MASK_KINDS];
        all[k] = (pattern){bytes, lanes, shape->stride, shape->known, k / 2 % MASK_KINDS, k % 2};
        add_accesses(h, &all[k]);
    }
    while (run_on_next_machine(h))
        for (int k = 0; k < COUNT; k++)
            check_accesses(&all[k]);
    for (int k = 0; k < COUNT; k++) {
        release_guarded(all[k].source, (size_t)all[k].count * bytes);
        release_guarded(all[k].target, (size_t)all[k].count * bytes);
    }
}

TEST(accesses_touch_only_their_elements) {
    expect_accesses(1, 16);
    expect_accesses(4, 8);
    expect_accesses(8, 3);
    expect_accesses(1, 2);
}

TEST(a_masked_read_is_not_folded_into_an_instruction_that_reads_every_lane) {
    enum { LANES = 16, COUNT = 3 };
    harness *h = start_harness();
    ingot_builder *b = h->b;
    int32_t *values = allocate_guarded(COUNT * sizeof *values, true), results[LANES];
    int64_t sources[LANES];
    for (int k = 0; k < LANES; k++)
        sources[k] = (7 * k + 2) % LANES;
    memcpy(values, (int32_t[]){5, 6, 7}, COUNT * sizeof *values);
    ingot_expr *lane = ingot_lane(b, LANES), *mask = ingot_lt(b, lane, hidden_index(h, COUNT));
    ingot_expr *read = ingot_read(b, INGOT_INT32, pointer_to(h, values), lane, mask);
    ingot_expr *moved = ingot_shuffle(b, read, read, LANES, sources);
    add_store(b, &h->block, pointer_to(h, results), lane,
              ingot_select(b, mask, moved, ingot_int(b, INGOT_INT32, 1)));
    const char *text = generated_text(h, "x86_64", "x86-64-v4", "asm");
    assert_int_equal(count_in(text, "vpermd\t(") + count_in(text, "vpermps\t("), 0);
    while (run_on_next_machine(h))
        assert_memory_equal(results, ((int32_t[]){7, 0, 5, 1}), 4 * sizeof *results);
    release_guarded(values, COUNT * sizeof *values);
}

TEST(a_selected_scalar_is_read_alone) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    float *values = allocate_guarded(2 * sizeof(float), true), result = 0;
    values[0] = 2;
    values[1] = 3;
    ingot_expr *data = pointer_to(h, values), *one = ingot_int(b, INGOT_FLOAT32, 1);
    ingot_expr *is_large = ingot_lt(b, one, ingot_read(b, INGOT_FLOAT32, data, ingot_index(b, 0), nullptr));
    ingot_expr *last = ingot_read(b, INGOT_FLOAT32, data, ingot_index(b, 1), nullptr);
    add_store(b, &h->block, pointer_to(h, &result), ingot_index(b, 0), ingot_select(b, is_large, last, one));
    while (run_on_next_machine(h))
        assert_true(result == 3);
    release_guarded(values, 2 * sizeof(float));
}

TEST(a_streaming_store_fills_its_lines_and_is_fenced) {
    enum { LANES = 32 };
    harness *h = start_harness();
    ingot_builder *b = h->b;
    int32_t *lines = allocate_guarded(LANES * sizeof *lines, true);
    ingot_expr *lane = ingot_lane(b, LANES), *target = pointer_to(h, lines);
    ADD_STATEMENT(b, &h->block, INGOT_STREAM, .pointer = target, .offset = lane,
                  .value = ingot_cast(b, INGOT_INT32, lane));
    ADD_STATEMENT(b, &h->block, INGOT_FENCE);
    const char *text = generated_text(h, "x86_64", "x86-64-v3", "asm");
    assert_int_equal(count_in(text, "vmovnt"), 4);
    assert_int_equal(count_in(text, "sfence"), 1);
    while (run_on_next_machine(h)) {
        for (int k = 0; k < LANES; k++)
            assert_int_equal(lines[k], k);
        memset(lines, 0xA5, LANES * sizeof *lines);
    }
    release_guarded(lines, LANES * sizeof *lines);
}

TEST(any_nonzero_byte_is_true) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    uint8_t bytes[] = {0, 1, 2, 128}, copy[4];
    ingot_expr *lane = ingot_lane(b, 4);
    add_store(b, &h->block, pointer_to(h, copy), lane,
              ingot_read(b, INGOT_BOOL, pointer_to(h, bytes), lane, nullptr));
    while (run_on_next_machine(h))
        assert_memory_equal(copy, "\0\1\1\1", 4);
}

TEST(each_lane_may_have_its_own_pointer) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    float first[] = {0, 1, 2, 3, 4, 5, 6, 7}, second[] = {10, 11, 12, 13, 14, 15, 16, 17}, result[8];
    ingot_expr *lane = ingot_lane(b, 8), *is_early = ingot_lt(b, lane, hidden_index(h, 2));
    ingot_expr *address = hidden_index(h, (intptr_t)second);
    ingot_expr *shard =
        ingot_select(b, is_early, pointer_to(h, first), ingot_cast(b, INGOT_POINTER, address));
    add_store(b, &h->block, pointer_to(h, result), lane, ingot_read(b, INGOT_FLOAT32, shard, lane, nullptr));
    while (run_on_next_machine(h))
        assert_memory_equal(result, ((float[]){0, 1, 12, 13, 14, 15, 16, 17}), sizeof result);
}

TEST(compress_keeps_the_chosen_lanes_in_order) {
    enum { LANES = 8, MASKS = 1 << LANES };
    static bool masks[MASKS][LANES];
    static float floats[MASKS][LANES];
    static int64_t integers[MASKS][LANES], positions[MASKS][LANES];
    static const int64_t large[LANES] = {-1, 2, INT64_MAX, 4, INT64_MIN, 6, INT64_C(7) << 40, 8};
    for (int k = 0; k < MASKS * LANES; k++)
        masks[k / LANES][k % LANES] = k / LANES >> k % LANES & 1;
    harness *h = start_harness();
    ingot_builder *b = h->b;
    ingot_statement *loop = add_loop(b, &h->block, ingot_index(b, (int64_t)MASKS * LANES), LANES);
    ingot_expr *lane = ingot_lane(b, LANES), *at = ingot_add(b, loop->var, lane);
    ingot_expr *mask = ingot_read(b, INGOT_BOOL, pointer_to(h, masks), at, nullptr);
    ingot_expr *values[] = {ingot_cast(b, INGOT_FLOAT32, at),
                            ingot_read(b, INGOT_INT64, pointer_to(h, large), lane, nullptr),
                            ingot_add(b, lane, hidden_index(h, large[6]))};
    void *results[] = {floats, integers, positions};
    for (int k = 0; k < 3; k++)
        add_store(b, &loop->body, pointer_to(h, results[k]), at,
                  ingot_make(b, INGOT_COMPRESS, values[k]->type, INGOT_EXPRS(values[k], mask)));
    while (run_on_next_machine(h))
        for (int m = 0; m < MASKS; m++)
            for (int k = 0, kept = 0; k < LANES; kept += masks[m][k++])
                assert_true(!masks[m][k] ||
                            (floats[m][kept] == (float)(m * LANES + k) && integers[m][kept] == large[k] &&
                             positions[m][kept] == large[6] + k));
}

TEST(shuffles_take_scalars_and_give_them) {
    harness *h = start_harness();
    ingot_builder *b = h->b;
    int64_t result[9];
    ingot_expr *out = pointer_to(h, result), *x = hidden_index(h, 10), *y = hidden_index(h, 20),
               *lane = ingot_lane(b, 4);
    ingot_expr *xs = ingot_add(b, x, lane), *ys = ingot_add(b, y, lane);
    add_store(b, &h->block, out, lane, ingot_shuffle(b, xs, ys, 4, (int64_t[]){7, 0, 4, 2}));
    add_store(b, &h->block, out, ingot_plus(b, lane, 4), ingot_shuffle(b, x, y, 4, (int64_t[]){1, 0, 0, 1}));
    add_store(b, &h->block, out, ingot_index(b, 8), ingot_shuffle(b, xs, ys, 1, (int64_t[]){5}));
    while (run_on_next_machine(h))
        assert_memory_equal(result, ((int64_t[]){23, 10, 20, 12, 20, 10, 10, 20, 21}), sizeof result);
}
