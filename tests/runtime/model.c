#include "tests/runtime/model.h"
#include <stdlib.h>
#include <string.h>

static const float table[TABLE_SIZE] = {1, 2, 4, 8, 16, 32, 64, 128};

typedef struct captures {
    const ingot_tensor *inputs, *outputs;
    const float *table;
    int64_t *order;
} captures;

static void bag_kernel(ingot_worker *worker, const void *captured, int64_t begin, int64_t end) {
    const captures *c = captured;
    const int64_t *ids = c->inputs[IDS].data, *splits = c->inputs[IDS].row_splits[0];
    for (int64_t row = begin; row < end; row++) {
        int64_t start = splits[row], length = splits[row + 1] - start;
        uint32_t *keys = ingot_rt_local(worker, 0, length, sizeof *keys);
        if (!keys) return;
        float sum = 0;
        for (int64_t i = 0; i < length; i++) {
            if (ids[start + i] < 0 || ids[start + i] >= TABLE_SIZE) {
                ingot_rt_fail(worker, 0, ids[start + i], TABLE_SIZE, 0, 0);
                return;
            }
            keys[i] = (uint32_t)ids[start + i];
            sum += c->table[keys[i]];
        }
        ((float *)c->outputs[SUMS].data)[row] = sum;
        ingot_string parts[] = {((const ingot_string *)c->inputs[TAGS].data)[row], {"!", 1}};
        ((ingot_string *)c->outputs[LABELS].data)[row] = ingot_rt_join(worker, parts, 2);
        ingot_rt_order_u32(worker, keys, length, c->order + start, length);
    }
}

static void entry(ingot_worker *worker, const ingot_tensor *inputs, ingot_tensor *outputs,
                  const void *const *weights) {
    enum { CYCLES_A_ROW = 100000 }; /* far too many, to bring in every thread */
    int64_t batch = inputs[IDS].shape[0], count = inputs[IDS].shape[1];
    outputs[SUMS].shape[0] = outputs[LABELS].shape[0] = outputs[SORTED].shape[0] = batch;
    outputs[SORTED].shape[1] = count;
    captures c = {inputs, outputs, weights[0], ingot_rt_scratch(worker, 0, count, sizeof(int64_t))};
    int64_t *splits = c.order ? ingot_rt_output(worker, SORTED, 1, batch + 1) : nullptr;
    if (!splits || !ingot_rt_output(worker, SORTED, 0, count) || !ingot_rt_output(worker, SUMS, 0, batch) ||
        !ingot_rt_output(worker, LABELS, 0, batch) ||
        ingot_rt_parallel(worker, bag_kernel, &c, batch, batch * CYCLES_A_ROW))
        return;
    memcpy(splits, inputs[IDS].row_splits[0], (size_t)(batch + 1) * sizeof *splits);
    for (int64_t row = 0; row < batch; row++)
        for (int64_t i = splits[row]; i < splits[row + 1]; i++)
            ((int64_t *)outputs[SORTED].data)[i] =
                ((const int64_t *)inputs[IDS].data)[splits[row] + c.order[i]];
}

static const ingot_dim ragged[] = {{INGOT_DIM_VARIABLE, "batch", 0, MAX_BATCH, -1, -1},
                                   {INGOT_DIM_RAGGED, nullptr, 0, INT64_MAX, -1, -1}};
static const ingot_dim flat[] = {{INGOT_DIM_VARIABLE, "batch", 0, MAX_BATCH, IDS, 0}};
static const ingot_tensor_type inputs[] = {{"ids", INGOT_INT64, 2, 1, ragged},
                                           {"tags", INGOT_STRING, 1, 0, flat}};
static const ingot_tensor_type outputs[] = {{"sums", INGOT_FLOAT32, 1, 0, flat},
                                            {"labels", INGOT_STRING, 1, 0, flat},
                                            {"sorted", INGOT_INT64, 2, 1, ragged}};

enum { MAX_IDS_BYTES = MAX_BATCH * MAX_ROW * 8 };
static const int64_t scratch_bytes[] = {MAX_IDS_BYTES}, local_bytes[] = {MAX_ROW * 4};
static const int64_t output_bytes[] = {MAX_BATCH * 4, MAX_BATCH * 16, MAX_IDS_BYTES, (MAX_BATCH + 1) * 8};
static const ingot_memory_bounds bounds = {scratch_bytes, local_bytes, output_bytes, MAX_ROW,
                                           MAX_BATCH *(MAX_TAG + 1)};

static const ingot_code_variant variant = {"any", 0, entry};
static const void *const weights[] = {table};
static const ingot_check check = {"id {} is outside [0, {})",
                                  {"bags.yaml", 7, 9, "rows", "  rows: gather(table, ids)"}};
static const int64_t streamed_bytes[] = {1};
static const ingot_code code = {1, &variant, 1, weights, 1, &check, 1, 1, &bounds, streamed_bytes};

const ingot_model bags_model = {INGOT_ABI_VERSION, "bags",  INPUT_COUNT,  inputs,
                                OUTPUT_COUNT,      outputs, .code = &code};

ingot_model with_external_table(const ingot_external_weight *external) {
    ingot_model model = bags_model;
    model.external_count = 1;
    model.externals = external;
    return model;
}

void fill_bags(bags *b, int64_t batch) {
    int64_t count = b->splits[0] = 0;
    for (int64_t row = 0; row < batch; b->splits[++row] = count) {
        for (int64_t i = 0; i < row % MAX_ROW; i++)
            b->ids[count++] = TABLE_SIZE - 1 - i % TABLE_SIZE;
        b->tags[row] = (ingot_string){"abcdefghijklmno", row % (MAX_TAG + 1)};
    }
    b->inputs[IDS] = (ingot_tensor){b->ids, INGOT_INT64, 2, 1, {batch, count}, {b->splits}};
    b->inputs[TAGS] = (ingot_tensor){b->tags, INGOT_STRING, 1, 0, {batch}};
    memset(b->outputs, 0, sizeof b->outputs);
}

bags *new_bags(int64_t batch) {
    bags *b = until_test_ends(malloc(sizeof *b));
    fill_bags(b, batch);
    return b;
}

ingot_status call_bags(ingot_context *context, bags *b) {
    return ingot_call(context, &bags_model, b->inputs, b->outputs);
}

bool has_right_results(const bags *b) {
    const int64_t *sorted = b->outputs[SORTED].data;
    bool is_right = b->outputs[SUMS].shape[0] == b->inputs[IDS].shape[0];
    for (int64_t row = 0; is_right && row < b->inputs[IDS].shape[0]; row++) {
        float sum = 0, sorted_sum = 0;
        for (int64_t i = b->splits[row]; i < b->splits[row + 1]; i++) {
            sum += table[b->ids[i]];
            sorted_sum += table[sorted[i]];
            is_right &= i == b->splits[row] || sorted[i - 1] <= sorted[i];
        }
        ingot_string tag = b->tags[row], label = ((const ingot_string *)b->outputs[LABELS].data)[row];
        is_right &= ((const float *)b->outputs[SUMS].data)[row] == sum && sorted_sum == sum &&
                    b->outputs[SORTED].row_splits[0][row + 1] == b->splits[row + 1] &&
                    label.length == tag.length + 1 && !memcmp(label.bytes, tag.bytes, (size_t)tag.length) &&
                    label.bytes[tag.length] == '!';
    }
    return is_right;
}

ingot_context *new_context(ingot_options options) {
    ingot_context *context;
    assert_int_equal(ingot_context_create(&options, &context), INGOT_OK);
    return context;
}
