/* Also a libFuzzer target, for the format of the file that $FUZZ_FILE names; see scripts/fuzz-files. */
#include "tests/fuzz/tensor_files.h"
#include "runtime/context.h"
#include "runtime/io/io.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ANY_DIM(size) {size, nullptr, 0, INT64_MAX, -1, -1}
static const ingot_dim dense[] = {ANY_DIM(INGOT_DIM_VARIABLE), ANY_DIM(INGOT_DIM_VARIABLE)};
static const ingot_dim ragged[] = {ANY_DIM(INGOT_DIM_VARIABLE), ANY_DIM(INGOT_DIM_RAGGED), ANY_DIM(2)};
static const ingot_tensor_type types[] = {{"a", INGOT_FLOAT16, 2, 0, dense},
                                          {"b", INGOT_INT32, 3, 1, ragged},
                                          {"c", INGOT_COMPLEX64, 1, 0, dense},
                                          {"d", INGOT_STRING, 1, 0, dense}};

/* As many of the types as the format holds. */
static int64_t type_count(const char *path) {
    return strstr(path, ".npy") ? 1 : strstr(path, ".safetensors") ? 3 : 4;
}

bool write_sample_tensors(const char *path) {
    static int64_t bits[] = {0x7c0000013c00, -5, 7}, splits[] = {0, 0, 3};
    static ingot_string strings[] = {{"é\n", 3}, {"", 0}};
    const ingot_tensor tensors[] = {{bits, INGOT_FLOAT16, 2, 0, {2, 3}},
                                    {bits, INGOT_INT32, 3, 1, {2, 3, 2}, {splits}},
                                    {bits, INGOT_COMPLEX64, 1, 0, {1}},
                                    {strings, INGOT_STRING, 1, 0, {2}}};
    ingot_io io = {};
    bool is_written = ingot_write_tensors(&io, path, types, tensors, type_count(path));
    ingot_io_release(&io);
    return is_written;
}

static void touch_bytes(const volatile char *bytes, size_t count) {
    while (count)
        (void)bytes[--count];
}

static void touch(const ingot_tensor *tensor) {
    if (ingot_element_count(tensor) < 0) return; /* which ingot_call refuses */
    for (int part = 0; part <= tensor->ragged_rank; part++)
        touch_bytes(ingot_part_data(tensor, part), ingot_part_bytes(tensor, part));
    const ingot_string *strings = tensor->data;
    for (int64_t i = 0; tensor->dtype == INGOT_STRING && i < ingot_element_count(tensor); i++)
        touch_bytes(strings[i].bytes, (size_t)strings[i].length);
}

bool try_tensor_file(const char *path, const void *bytes, size_t size) {
    remove(path);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file)) abort();
    char single[4096];
    snprintf(single, sizeof single, "a=%s", path);
    ingot_model model = {.input_count = type_count(path), .inputs = types};
    bool is_single = model.input_count == 1;
    ingot_io io = {};
    ingot_tensor *tensors =
        ingot_read_inputs(&io, &model, is_single ? nullptr : path, &(const char *){single}, is_single);
    if (!tensors && !*io.error) abort();
    for (int64_t i = 0; tensors && i < model.input_count; i++)
        touch(&tensors[i]);
    ingot_io_release(&io);
    return tensors != nullptr;
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    char seed[4096];
    snprintf(seed, sizeof seed, "corpus/%s", getenv("FUZZ_FILE"));
    if (!write_sample_tensors(seed)) abort();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    try_tensor_file(getenv("FUZZ_FILE"), bytes, size);
    return 0;
}
