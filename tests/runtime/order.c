/* Ordering and classifying, against qsort, at the lengths where the method changes and on awkward keys. */
#include "runtime/context.h"
#include "runtime/cpu.h"
#include "tests/runtime/model.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum pattern {
    RANDOM,
    EQUAL,
    FEW,
    RISING,
    FALLING,
    EXTREMES,
    CLUSTERS,
    SKEWED,
    STRIPES,
    PATTERNS
} pattern;

static uint64_t scramble(uint64_t x) {
    x = (x + 1) * UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    return x ^ x >> 29;
}

static uint64_t key_at(pattern kind, int64_t i, int64_t count, int bits) {
    uint64_t noise = scramble((uint64_t)(i + 7919 * count)), top = UINT64_MAX >> (64 - bits);
    switch (kind) {
    case RANDOM: return noise & top;
    case EQUAL: return count % 2 ? top : 0;
    case FEW: return scramble(noise % 5) & top;
    case RISING: return (uint64_t)i / 2;
    case FALLING: return top - (uint64_t)i;
    case EXTREMES: return noise % 3 ? noise % 1000 : top - noise % 2;
    case CLUSTERS: return (scramble(noise % 3) + noise % 100003) & top;
    case SKEWED: return (noise & top) >> scramble(noise) % (unsigned)bits;
    default: return (uint64_t)(i % 64) << (bits - 6) | noise % 7;
    }
}

typedef struct item {
    uint64_t key;
    int64_t position;
} item;

static int compare_items(const void *first, const void *second) {
    const item *x = first, *y = second;
    return x->key != y->key ? (x->key > y->key) - (x->key < y->key) : (int)(x->position - y->position);
}

typedef struct row {
    int64_t count;
    int bits;
    void *keys; /* exactly as large as they need, for the sanitizer */
    item *sorted;
} row;

static row new_row(pattern kind, int64_t count, int bits) {
    row r = {count, bits, malloc((size_t)(count * bits / 8)), malloc((size_t)count * sizeof(item))};
    for (int64_t i = 0; i < count; i++) {
        r.sorted[i] = (item){key_at(kind, i, count, bits), i};
        memcpy((char *)r.keys + i * bits / 8, &r.sorted[i].key, (size_t)bits / 8);
    }
    qsort(r.sorted, (size_t)count, sizeof(item), compare_items);
    return r;
}

static void check_order(ingot_context *context, const row *r, int64_t wanted) {
    int64_t *out = malloc((size_t)wanted * sizeof *out);
    (r->bits == 32 ? ingot_rt_order_u32 : ingot_rt_order_u64)(context->workers, r->keys, r->count, out,
                                                              wanted);
    for (int64_t i = 0; i < wanted; i++)
        if (out[i] != r->sorted[i].position)
            fail_msg("place %ld of the lowest %ld of %ld %d-bit keys", i, wanted, r->count, r->bits);
    free(out);
}

/* The row's words, sorted as keys, or as floats that rise if `sign` is 1 and fall if it is -1. */
static void check_sort(ingot_context *context, const row *r, int sign) {
    uint32_t *out = malloc((size_t)r->count * sizeof *out);
    if (sign)
        ingot_rt_sort_f32(context->workers, r->keys, r->count, out, r->count, sign < 0);
    else
        ingot_rt_sort_u32(context->workers, r->keys, r->count, out, r->count);
    for (int64_t i = 0; i < r->count; i++)
        if (out[i] != r->sorted[i].key) fail_msg("place %ld of %ld sorted words", i, r->count);
    free(out);
}

static void check_orders(ingot_context *context, const row *r) {
    if (r->bits == 32) check_sort(context, r, 0);
    const int64_t wanted[] = {r->count, 1, 20, 33, r->count / 5, r->count / 2};
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++)
        if (wanted[i] <= r->count) check_order(context, r, wanted[i]);
}

static int compare_floats(const void *first, const void *second, void *sign) {
    const item *x = first, *y = second;
    float a, b;
    memcpy(&a, &x->key, sizeof a);
    memcpy(&b, &y->key, sizeof b);
    int order = isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
    return order ? order * *(int *)sign : (int)(x->position - y->position);
}

/* The same bits as floats, which makes NaNs and subnormals of both signs; zeros and infinities are added. */
static void check_float_orders(ingot_context *context, const row *r) {
    static const uint32_t specials[] = {0x80000000, 0, 0x7f800000, 0xff800000};
    uint32_t *floats = r->keys;
    int64_t *out = malloc((size_t)r->count * sizeof *out);
    for (int sign = 1; r->bits == 32 && sign >= -1; sign -= 2) {
        for (int64_t i = 0; i < r->count; i++) {
            if (i % 5 == 1) floats[i] = specials[scramble((uint64_t)i) % 4];
            r->sorted[i] = (item){floats[i], i};
        }
        qsort_r(r->sorted, (size_t)r->count, sizeof(item), compare_floats, &sign);
        for (int64_t wanted = r->count; wanted; wanted /= 7) {
            ingot_rt_order_f32(context->workers, floats, r->count, out, wanted, sign < 0);
            for (int64_t i = 0; i < wanted; i++)
                assert_int_equal(out[i], r->sorted[i].position);
        }
        check_sort(context, r, sign);
    }
    free(out);
}

/* With no NaN and no -0, floats are sorted without their positions. */
static void check_plain_float_sorts(ingot_context *context, const row *r) {
    uint32_t *floats = r->keys;
    for (int sign = 1; r->bits == 32 && sign >= -1; sign -= 2) {
        for (int64_t i = 0; i < r->count; i++) {
            if ((floats[i] & INT32_MAX) > 0x7f800000) floats[i] &= 0xff800000;
            if (floats[i] == 0x80000000) floats[i] = 0;
            r->sorted[i] = (item){floats[i], i};
        }
        qsort_r(r->sorted, (size_t)r->count, sizeof(item), compare_floats, &sign);
        check_sort(context, r, sign);
    }
}

static void check_classes(ingot_context *context, const row *r) {
    int64_t *out = malloc((size_t)r->count * sizeof *out), next = 0;
    (r->bits == 32 ? ingot_rt_classify_u32 : ingot_rt_classify_u64)(context->workers, r->keys, r->count, out,
                                                                    r->count);
    for (int64_t i = 0; i < r->count; i++) {
        assert_in_range(out[i], 0, next);
        next += out[i] == next;
    }
    for (const item *x = r->sorted; x + 1 < r->sorted + r->count; x++) {
        if (x->key == x[1].key) assert_int_equal(out[x->position], out[x[1].position]);
        next -= x->key != x[1].key;
    }
    assert_int_equal(next, 1); /* as many classes as distinct keys */
    free(out);
}

typedef void row_check(ingot_context *context, const row *r);

static void check_length(row_check *check, ingot_context *context, int64_t count) {
    for (pattern kind = RANDOM; kind < PATTERNS; kind++)
        for (int bits = 32; bits <= 64; bits += 32) {
            row r = new_row(kind, count, bits);
            check(context, &r);
            assert_string_equal(ingot_error_message(context), "");
            assert_true(context->workers->workspace.bytes <= (size_t)INGOT_ROW_WORKSPACE_BYTES(count));
            ingot_release_slots(context);
            free(r.keys);
            free(r.sorted);
        }
}

static void check_lengths(row_check *check, uint64_t allowed_features) {
    static const int64_t lengths[] = {192,  255,  256,  257,  512,  513,  1000,
                                      1024, 2049, 4096, 4097, 9001, 70021};
    ingot_context *context = new_context((ingot_options){3});
    context->cpu_features &= allowed_features;
    for (int64_t count = 1; count <= 130; count++)
        check_length(check, context, count);
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++)
        check_length(check, context, lengths[i]);
    ingot_context_destroy(context);
}

TEST(keys_are_ordered_stably) {
    check_lengths(check_orders, UINT64_MAX);
}

TEST(keys_are_ordered_stably_with_baseline_instructions) {
    check_lengths(check_orders, 0);
}

TEST(keys_are_ordered_stably_with_avx2_alone) {
    check_lengths(check_orders, INGOT_CPU_BIT(AVX2));
}

TEST(floats_are_ordered_either_way_with_nan_largest) {
    check_lengths(check_float_orders, UINT64_MAX);
    check_lengths(check_float_orders, 0);
}

TEST(floats_are_sorted_either_way) {
    check_lengths(check_plain_float_sorts, UINT64_MAX);
    check_lengths(check_plain_float_sorts, 0);
}

TEST(keys_are_numbered_by_first_appearance) {
    check_lengths(check_classes, UINT64_MAX);
}

TEST(strings_are_numbered_by_first_appearance) {
    enum { COUNT = 30000, DISTINCT = 9001 };
    ingot_string *strings = until_test_ends(calloc(COUNT, sizeof *strings));
    int64_t *classes = until_test_ends(calloc(COUNT, sizeof *classes));
    char (*texts)[8] = until_test_ends(calloc(COUNT, sizeof *texts));
    for (int i = 0; i < COUNT; i++) /* the empty ones stay null */
        if (i % DISTINCT)
            strings[i] = (ingot_string){texts[i], snprintf(texts[i], sizeof *texts, "%d", i % DISTINCT)};
    ingot_context *context = new_context((ingot_options){});
    ingot_rt_classify_string(context->workers, strings, COUNT, classes, COUNT);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(classes[i], i % DISTINCT);
    ingot_context_destroy(context);
}

TEST(an_empty_row_touches_nothing_and_too_long_a_row_is_refused) {
    ingot_context *context = new_context((ingot_options){});
    ingot_rt_order_u64(context->workers, nullptr, 0, nullptr, 0);
    ingot_rt_sort_f32(context->workers, nullptr, 0, nullptr, 0, 0);
    ingot_rt_search(context->workers, nullptr, 0, nullptr, 0, nullptr, 0, INGOT_INT32, 0);
    ingot_rt_classify_u32(context->workers, nullptr, 0, nullptr, 0);
    ingot_rt_classify_string(context->workers, nullptr, 0, nullptr, 0);
    assert_string_equal(ingot_error_message(context), "");
    ingot_rt_order_u32(context->workers, nullptr, INT64_C(1) << 31, nullptr, 1);
    assert_contains(ingot_error_message(context), "too long to sort");
    ingot_context_destroy(context);
}

#define CHECK_SEARCHES(type, dtype)                                                                          \
    for (int64_t count = 0; count <= LONGEST; count++)                                                       \
        for (int or_equal = 0; or_equal <= 1; or_equal++) {                                                  \
            type *sorted = malloc((size_t)count * sizeof(type)), values[VALUES];                             \
            int64_t places[VALUES];                                                                          \
            for (int i = 0, value = -9; i < count; i++, value += 2 * (i % 3 == 0))                           \
                sorted[i] = (type)value;                                                                     \
            for (int i = 0; i < VALUES; i++)                                                                 \
                values[i] = (type)(i - 10);                                                                  \
            ingot_rt_search(context->workers, values, VALUES, places, VALUES, sorted, count, dtype,          \
                            or_equal);                                                                       \
            for (int i = 0; i < VALUES; i++) {                                                               \
                int64_t below = 0;                                                                           \
                while (below < count && sorted[below] < values[i] + or_equal)                                \
                    below++;                                                                                 \
                assert_int_equal(places[i], below);                                                          \
            }                                                                                                \
            free(sorted);                                                                                    \
        }

TEST(search_counts_the_elements_below) {
    enum { LONGEST = 40, VALUES = 29 };
    ingot_context *context = new_context((ingot_options){});
    CHECK_SEARCHES(int32_t, INGOT_INT32)
    CHECK_SEARCHES(int64_t, INGOT_INT64)
    CHECK_SEARCHES(float, INGOT_FLOAT32)
    CHECK_SEARCHES(double, INGOT_FLOAT64)
    ingot_context_destroy(context);
}
