/* Reading any bytes as a tensor file must give tensors or a message, and never a crash or a leak. */
#ifndef INGOT_TESTS_FUZZ_TENSOR_FILES_H
#define INGOT_TESTS_FUZZ_TENSOR_FILES_H

#include <stddef.h>

/* A valid file, of the format that the path names. */
bool write_sample_tensors(const char *path);
/* Puts the bytes in the file, reads it, and touches all that it gave. Returns whether it was valid. */
bool try_tensor_file(const char *path, const void *bytes, size_t size);

#endif
