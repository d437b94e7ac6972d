/* What a call checks, what it reports, and whose memory its results are in. */
#include "runtime/context.h"
#include "runtime/cpu.h"
#include "tests/runtime/model.h"
#include <string.h>

/* Also that the context is as good as new afterwards. */
static void assert_refused(const ingot_model *model, bags *b, ingot_status status, const char *message) {
    ingot_context *context = new_context((ingot_options){3});
    assert_string_equal(ingot_status_name(ingot_call(context, model, b->inputs, b->outputs)),
                        ingot_status_name(status));
    assert_contains(ingot_error_message(context), message);
    fill_bags(b, 5);
    assert_int_equal(call_bags(context, b), INGOT_OK);
    assert_true(has_right_results(b));
    assert_string_equal(ingot_error_message(context), "");
    ingot_context_destroy(context);
}

/* Five rows have the splits 0 0 1 3 6 10. */
#define ASSERT_BAD_ARGUMENT(change, message)                                                                 \
    do {                                                                                                     \
        bags *b = new_bags(5);                                                                               \
        change;                                                                                              \
        assert_refused(&bags_model, b, INGOT_BAD_ARGUMENT, message);                                         \
    } while (0)

TEST(one_context_takes_every_batch_size) {
    ingot_context *context = new_context((ingot_options){});
    for (int64_t step = 0; step <= MAX_BATCH; step++) {
        bags *b = new_bags(step * 37 % (MAX_BATCH + 1));
        assert_int_equal(call_bags(context, b), INGOT_OK);
        assert_true(has_right_results(b));
    }
    ingot_context_destroy(context);
}

TEST(an_input_of_the_wrong_type_is_named) {
    ASSERT_BAD_ARGUMENT(b->inputs[IDS].dtype = INGOT_INT32,
                        "input 'ids': expected int64[batch, ragged], got int32[5, ragged]");
    ASSERT_BAD_ARGUMENT(b->inputs[IDS].dtype = 99, "got unknown[");
    ASSERT_BAD_ARGUMENT(b->inputs[IDS].ragged_rank = 0, "got int64[5, 10]");
    ASSERT_BAD_ARGUMENT(b->inputs[TAGS].rank = 1000, "got rank 1000");
    ASSERT_BAD_ARGUMENT(b->inputs[TAGS].shape[0] = 4, "dim 'batch' is 4 here, but 5 in input 'ids'");
    ASSERT_BAD_ARGUMENT(b->inputs[IDS].shape[0] = 65, "dim 'batch' is 65, outside its bounds 0..64");
    ASSERT_BAD_ARGUMENT(b->inputs[IDS].shape[1] = -1, "a dim is negative");
    ASSERT_BAD_ARGUMENT(b->inputs[IDS].shape[1] = INT64_MAX, "too large");
}

TEST(bad_pointers_are_refused) {
    ASSERT_BAD_ARGUMENT(b->inputs[IDS].data = nullptr, "its data is NULL");
    ASSERT_BAD_ARGUMENT(b->inputs[IDS].data = (char *)b->ids + 4, "not aligned for int64");
    ASSERT_BAD_ARGUMENT(b->tags[2].length = -1, "string 2 has length -1");
    ASSERT_BAD_ARGUMENT(b->tags[2].bytes = nullptr, "and no bytes");
    assert_int_equal(call_bags(nullptr, new_bags(1)), INGOT_BAD_ARGUMENT);
}

TEST(malformed_row_splits_are_refused) {
    ASSERT_BAD_ARGUMENT(b->inputs[IDS].row_splits[0] = nullptr, "the row splits of dim 1 are NULL");
    ASSERT_BAD_ARGUMENT(b->splits[0] = -1, "start at -1, not at 0");
    ASSERT_BAD_ARGUMENT(b->splits[2] = 4, "decrease from 4 to 3 at row 2");
    ASSERT_BAD_ARGUMENT(b->splits[2] = INT64_MIN, "decrease from 0 to");
    ASSERT_BAD_ARGUMENT(b->splits[5] = 11, "end at 11, but there are 10 items");
    ASSERT_BAD_ARGUMENT(b->splits[5] = 9, "end at 9, but there are 10 items");
}

TEST(of_several_failures_the_first_row_is_reported_with_its_origin) {
    ingot_context *context = new_context((ingot_options){4});
    bags *b = new_bags(MAX_BATCH);
    for (int64_t row = MAX_BATCH - 1; row > 0; row -= 2) {
        b->ids[b->splits[row]] = 100 + row;
        assert_int_equal(call_bags(context, b), INGOT_BAD_DATA);
        assert_string_equal(ingot_error_message(context),
                            text_of("rows: id %ld is outside [0, 8)", 100 + row));
        assert_int_equal(ingot_error_origin(context)->line, 7);
    }
    assert_int_equal(call_bags(context, new_bags(MAX_BATCH)), INGOT_OK);
    assert_null(ingot_error_origin(context));
    ingot_context_destroy(context);
}

TEST(another_abi_version_is_refused) {
    ingot_model model = bags_model;
    model.abi_version++;
    assert_refused(&model, new_bags(5), INGOT_BAD_MODEL, "ABI version");
}

TEST(the_best_variant_that_the_cpu_can_run_is_chosen) {
    ingot_code_variant variants[] = {
        {"newest", INGOT_CPU_BIT(AVX512F) | INGOT_CPU_BIT(AVX2), nullptr},
        {"older", INGOT_CPU_BIT(FMA) | INGOT_CPU_BIT(AVX2), bags_model.code->variants->entry}};
    ingot_code code = *bags_model.code;
    code.variant_count = 2;
    code.variants = variants;
    ingot_model model = bags_model;
    model.code = &code;
    ingot_context *context = new_context((ingot_options){1});
    bags *b = new_bags(5);
    context->cpu_features = variants[1].features;
    assert_int_equal(ingot_call(context, &model, b->inputs, b->outputs), INGOT_OK);
    context->cpu_features = 0;
    assert_int_equal(ingot_call(context, &model, b->inputs, b->outputs), INGOT_UNSUPPORTED_CPU);
    assert_contains(ingot_error_message(context), "compiled for older, and this CPU lacks fma, avx2");
    ingot_context_destroy(context);
}

TEST(an_output_goes_to_the_callers_buffer) {
    ingot_context *context = new_context((ingot_options){1});
    bags *b = new_bags(3);
    float sums[4] = {-1, -1, -1, -1};
    b->outputs[SUMS] = (ingot_tensor){sums, .capacity_bytes = 3 * sizeof(float)};
    assert_int_equal(call_bags(context, b), INGOT_OK);
    assert_memory_equal(sums, ((float[]){0, 128, 192, -1}), sizeof sums);
    ingot_context_destroy(context);
}

TEST(a_buffer_that_is_too_small_or_overlaps_is_refused) {
    int64_t room[16];
    ASSERT_BAD_ARGUMENT(b->outputs[SUMS] = ((ingot_tensor){room, .capacity_bytes = 19}),
                        "output 'sums': float32[5] needs 20 bytes, and its buffer has 19");
    ASSERT_BAD_ARGUMENT(b->outputs[SUMS] = ((ingot_tensor){b->ids + 9, .capacity_bytes = 64}),
                        "overlaps input 'ids'");
    ASSERT_BAD_ARGUMENT(b->outputs[SUMS] = ((ingot_tensor){b->splits, .capacity_bytes = 64}),
                        "overlaps input 'ids'");
    ASSERT_BAD_ARGUMENT(b->outputs[SUMS] = b->outputs[SORTED] =
                            ((ingot_tensor){room, .capacity_bytes = sizeof room}),
                        "overlaps output 'sums'");
    ASSERT_BAD_ARGUMENT(b->outputs[SUMS].capacity_bytes = 64, "its buffer is NULL");
}

TEST(outputs_may_be_fed_back_as_inputs) {
    enum { STEPS = 200, ROW = 3 };
    ingot_context *context = new_context((ingot_options){2});
    bags *b = new_bags(MAX_BATCH);
    for (int step = 0; step < STEPS; step++) {
        assert_int_equal(call_bags(context, b), INGOT_OK);
        assert_ptr_not_equal(b->outputs[SORTED].data, b->inputs[IDS].data);
        b->inputs[IDS] = b->outputs[SORTED];
        b->inputs[TAGS] = b->outputs[LABELS];
    }
    char expected[ROW + STEPS] = "abc";
    memset(expected + ROW, '!', STEPS);
    ingot_string label = ((const ingot_string *)b->outputs[LABELS].data)[ROW];
    assert_int_equal(label.length, sizeof expected);
    assert_memory_equal(label.bytes, expected, sizeof expected);
    assert_memory_equal((int64_t *)b->outputs[SORTED].data + b->splits[ROW], ((int64_t[]){5, 6, 7}), 24);
    ingot_context_destroy(context);
}

TEST(the_seed_restarts_the_count_of_calls) {
    ingot_context *context = new_context((ingot_options){.seed = 5});
    assert_int_equal(call_bags(context, new_bags(1)), INGOT_OK);
    assert_int_equal(ingot_rt_seed(context->workers), 5);
    assert_int_equal(ingot_rt_call_count(context->workers), 1);
    ingot_set_seed(context, -1);
    assert_int_equal(ingot_rt_seed(context->workers), -1);
    assert_int_equal(ingot_rt_call_count(context->workers), 0);
    ingot_context_destroy(context);
}
