/* Reading any bytes as an ONNX model must give a graph or a message, and never a crash or a leak. The first
 * function is a libFuzzer target; see scripts/fuzz-graphs. */
#ifndef INGOT_TESTS_FUZZ_ONNX_FILES_H
#define INGOT_TESTS_FUZZ_ONNX_FILES_H

#include <stddef.h>
#include <stdint.h>

int fuzz_onnx(const uint8_t *bytes, size_t size);

/* The same. Returns whether the model was valid. */
bool try_onnx_file(const void *bytes, size_t size);

#endif
