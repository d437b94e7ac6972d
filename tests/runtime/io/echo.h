/* Reads a model's inputs from files and writes them out again. The model has one input, `x`. */
#ifndef INGOT_TESTS_RUNTIME_IO_ECHO_H
#define INGOT_TESTS_RUNTIME_IO_ECHO_H

#include "runtime/io/io.h"
#include "tests/support/files.h"

/* `letters` has a character for each: a digit, `?`, or `r` for a ragged one. */
const ingot_tensor_type *type_of(int32_t dtype, const char *letters);

/* Returns the error, or null. `single` is a NAME=FILE; it and `from` may be null. */
const char *convert(const ingot_tensor_type *type, const char *from, const char *single, const char *to);
/* The JSON from `"shape"` to the end of the values, or the error. */
const char *echo_file(const ingot_tensor_type *type, const char *from, const char *single);
/* Likewise for {"x": VALUE}, in which ' stands for ". */
const char *echo(const ingot_tensor_type *type, const char *value);

#endif
