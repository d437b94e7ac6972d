/* External weights: mapped from their files, or lent by the host. */
#include "runtime/io/io.h"
#include "tests/runtime/model.h"
#include <stdlib.h>

static const int64_t table_shape[] = {TABLE_SIZE};
static const ingot_external_weight in_npy = {"table.npy", nullptr, 0, INGOT_FLOAT32, 1, table_shape};
static const float threes[TABLE_SIZE] = {[TABLE_SIZE - 1] = 3}, fives[TABLE_SIZE] = {[TABLE_SIZE - 1] = 5};

/* Row 1 holds just the last id. */
static int last_entry(ingot_context *context, const ingot_model *model) {
    bags *b = new_bags(2);
    assert_int_equal(ingot_call(context, model, b->inputs, b->outputs), INGOT_OK);
    return (int)((const float *)b->outputs[SUMS].data)[1];
}

TEST(a_table_is_mapped_and_can_be_replaced) {
    ingot_model model = with_external_table(&in_npy);
    ingot_context *context = new_context((ingot_options){1});
    bags *b = new_bags(2);
    assert_int_equal(ingot_call(context, &model, b->inputs, b->outputs), INGOT_BAD_MODEL);
    assert_contains(ingot_error_message(context), "call ingot_map_weights first");

    shell(0, "mkdir newer");
    write_npy("table.npy", "<f4", "(8,)", threes, sizeof threes);
    write_npy("newer/table.npy", "<f4", "(8,)", fives, sizeof fives);
    assert_int_equal(ingot_map_weights(context, &model, nullptr), INGOT_OK);
    assert_int_equal(last_entry(context, &model), 3);
    assert_int_equal(ingot_map_weights(context, &model, "newer"), INGOT_OK);
    assert_int_equal(last_entry(context, &model), 5);
    assert_int_equal(last_entry(context, &bags_model), 128);
    ingot_context_destroy(context);
}

TEST(a_file_that_does_not_match_is_refused_and_the_old_table_stays) {
    static const struct {
        const char *descr, *shape, *message;
    } files[] = {{"<i4", "(8,)", "table.npy: the model was compiled for float32[8], not int32[8]"},
                 {"<f4", "(2, 4)", "not float32[2, 4]"},
                 {"<f4", "(9,)", "the file is cut short"},
                 {">f4", "(8,)", "big-endian"}};
    ingot_model model = with_external_table(&in_npy);
    ingot_context *context = new_context((ingot_options){1});
    assert_int_equal(
        ingot_bind_weights(context, &model, &(ingot_tensor){(void *)threes, INGOT_FLOAT32, 1, 0, {8}}),
        INGOT_OK);
    assert_int_equal(ingot_map_weights(context, &model, nullptr), INGOT_BAD_MODEL);
    assert_contains(ingot_error_message(context), "table.npy: No such file");
    for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
        write_npy("table.npy", files[i].descr, files[i].shape, fives, sizeof fives);
        assert_int_equal(ingot_map_weights(context, &model, nullptr), INGOT_BAD_MODEL);
        assert_contains(ingot_error_message(context), files[i].message);
        assert_int_equal(last_entry(context, &model), 3);
    }
    ingot_context_destroy(context);
}

TEST(a_table_is_found_by_its_key) {
    ingot_io io = {};
    const ingot_tensor tables[] = {{(void *)threes, INGOT_FLOAT32, 1, 0, {8}},
                                   {(void *)fives, INGOT_FLOAT32, 1, 0, {8}}};
    assert_true(
        ingot_write_tensors(&io, "w.safetensors", (ingot_tensor_type[]){{"a"}, {"b \"é\""}}, tables, 2));
    ingot_io_release(&io);

    ingot_external_weight table = {"w.safetensors", "b \"é\"", 0, INGOT_FLOAT32, 1, table_shape};
    ingot_model model = with_external_table(&table);
    ingot_context *context = new_context((ingot_options){1});
    assert_int_equal(ingot_map_weights(context, &model, "."), INGOT_OK);
    assert_int_equal(last_entry(context, &model), 5);
    table.key = "c";
    assert_int_equal(ingot_map_weights(context, &model, nullptr), INGOT_BAD_MODEL);
    assert_contains(ingot_error_message(context), "w.safetensors: c: there is no such entry");
    ingot_context_destroy(context);
}

TEST(a_context_in_a_buffer_can_bind_tables_for_ever) {
    ingot_model model = with_external_table(&in_npy);
    size_t bytes = (size_t)ingot_buffer_bytes(&model);
    ingot_context *context;
    assert_int_equal(ingot_context_create_in(until_test_ends(malloc(bytes)), bytes, &context), INGOT_OK);
    for (int i = 0; i < 1000; i++) {
        ingot_tensor table = {(void *)(i % 2 ? fives : threes), INGOT_FLOAT32, 1, 0, {TABLE_SIZE}};
        assert_int_equal(ingot_bind_weights(context, &model, &table), INGOT_OK);
        table.shape[0]++;
        assert_int_equal(ingot_bind_weights(context, &model, &table), INGOT_BAD_MODEL);
        assert_int_equal(last_entry(context, &model), i % 2 ? 5 : 3);
    }
}
