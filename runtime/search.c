/* Binary search, for many values at once.
 *
 * One search is a chain of loads, each of which waits for the last. So several go down a level at a time, and
 * their loads overlap. Nothing branches on an element, which would be mispredicted half the time. */
#include "runtime/abi.h"
#include <string.h>

#define TOGETHER 8        /* searches, whose places all fit in registers */
#define CYCLES_A_VALUE 20 /* for deciding on threads */

/* Finds the places of TOGETHER values. At each level, a place moves on if the last of the elements that it
 * would pass comes before its value. */
typedef void searcher(const void *sorted, int64_t count, const void *values, int64_t *out_places);

#define DEFINE_SEARCHER(name, type, comes_before)                                                            \
    static void name(const void *sorted, int64_t count, const void *values, int64_t *out_places) {           \
        const type *start = sorted,                                                                          \
                   *places[TOGETHER] = {start, start, start, start, start, start, start, start};             \
        for (int64_t choices = count + 1, step; (step = choices >> 1); choices -= step) {                    \
            _Pragma("GCC unroll 8") for (int i = 0; i < TOGETHER; i++) {                                     \
                const type *next = places[i] + step;                                                         \
                places[i] = next[-1] comes_before((const type *)values)[i] ? next : places[i];               \
            }                                                                                                \
        }                                                                                                    \
        _Pragma("GCC unroll 8") for (int i = 0; i < TOGETHER; i++) {                                         \
            out_places[i] = places[i] - start;                                                               \
        }                                                                                                    \
    }

#define DEFINE_SEARCHERS(type) DEFINE_SEARCHER(below_##type, type, <) DEFINE_SEARCHER(up_to_##type, type, <=)
DEFINE_SEARCHERS(int32_t)
DEFINE_SEARCHERS(int64_t)
DEFINE_SEARCHERS(float)
DEFINE_SEARCHERS(double)

typedef struct search {
    searcher *find;
    const char *sorted, *values;
    int64_t sorted_count, value_count, value_bytes, *places;
} search;

static void search_groups(ingot_worker *worker, const void *captures, int64_t begin, int64_t end) {
    (void)worker;
    const search *s = captures;
    for (int64_t first = begin * TOGETHER; first < end * TOGETHER; first += TOGETHER) {
        const char *values = s->values + first * s->value_bytes;
        int64_t left = s->value_count - first;
        if (left >= TOGETHER) {
            s->find(s->sorted, s->sorted_count, values, s->places + first);
            continue;
        }
        int64_t padded[TOGETHER] = {0}, places[TOGETHER];
        s->find(s->sorted, s->sorted_count, memcpy(padded, values, (size_t)(left * s->value_bytes)), places);
        memcpy(s->places + first, places, (size_t)left * sizeof *places);
    }
}

void ingot_rt_search(INGOT_ROW_PARAMETERS, const void *sorted, int64_t sorted_count, int64_t dtype,
                     int64_t or_equal) {
    static searcher *const searchers[INGOT_DTYPE_COUNT][2] = {[INGOT_INT32] = {below_int32_t, up_to_int32_t},
                                                              [INGOT_INT64] = {below_int64_t, up_to_int64_t},
                                                              [INGOT_FLOAT32] = {below_float, up_to_float},
                                                              [INGOT_FLOAT64] = {below_double, up_to_double}};
    int64_t bytes = dtype == INGOT_INT32 || dtype == INGOT_FLOAT32 ? 4 : 8;
    const search s = {searchers[dtype][or_equal], sorted, in, sorted_count, in_count, bytes, out};
    ingot_rt_parallel(worker, search_groups, &s, (out_count + TOGETHER - 1) / TOGETHER,
                      out_count * CYCLES_A_VALUE);
}
