/* A model written by hand, as the compiler would generate it, so that the runtime's tests stand without it.
 *
 *     inputs:  ids: int64[batch, ragged], tags: string[batch]      batch is 0..MAX_BATCH
 *     weights: table: float32[TABLE_SIZE], which holds 1, 2, 4, ...
 *     outputs: sums = reduce_sum(gather(table, ids), 1), labels = tags + "!", sorted = sort(ids) */
#ifndef INGOT_TESTS_RUNTIME_MODEL_H
#define INGOT_TESTS_RUNTIME_MODEL_H

#include "runtime/abi.h"
#include "tests/support/files.h"

enum { MAX_BATCH = 64, MAX_ROW = 16, MAX_TAG = 15, TABLE_SIZE = 8 };
enum { IDS, TAGS, INPUT_COUNT };
enum { SUMS, LABELS, SORTED, OUTPUT_COUNT };

/* Its bounds suppose MAX_ROW and MAX_TAG too. */
extern const ingot_model bags_model;
/* The same, with the table in a file. */
ingot_model with_external_table(const ingot_external_weight *external);

/* Row r has r % MAX_ROW ids, which fall from TABLE_SIZE - 1 and wrap. */
typedef struct bags {
    int64_t ids[MAX_BATCH * MAX_ROW], splits[MAX_BATCH + 1];
    ingot_string tags[MAX_BATCH];
    ingot_tensor inputs[INPUT_COUNT], outputs[OUTPUT_COUNT];
} bags;

void fill_bags(bags *b, int64_t batch);
bags *new_bags(int64_t batch);
ingot_status call_bags(ingot_context *context, bags *b);
/* Makes no assertion, so any thread may ask. */
bool has_right_results(const bags *b);

ingot_context *new_context(ingot_options options);

#endif
