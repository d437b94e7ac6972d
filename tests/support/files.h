/* Files and commands for tests. Each test starts in an empty directory of its own, where the graphs of
 * graph.h also look for their weights. It is removed, and returned strings are freed, when the test ends. */
#ifndef INGOT_TESTS_SUPPORT_FILES_H
#define INGOT_TESTS_SUPPORT_FILES_H

#include "tests/support/test.h"

/* Frees `memory` when the test ends, and returns it. */
void *until_test_ends(void *memory);
const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

void write_bytes(const char *path, const void *bytes, size_t size);
void write_text(const char *path, const char *text);
/* write_npy("w.npy", "<f4", "(2, 3)", values, sizeof values) */
void write_npy(const char *path, const char *descr, const char *shape, const void *values, size_t size);
const char *read_text(const char *path);
bool file_exists(const char *path);

/* Runs a shell command, expects its exit status, and returns its standard output and error together.
 * `ingot` is the one that was built; $SOURCE and $BUILD are the source and build directories. */
const char *shell(int status, const char *command);

#endif
