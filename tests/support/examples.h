/* The examples, for tests that use Ingot from outside. */
#ifndef INGOT_TESTS_SUPPORT_EXAMPLES_H
#define INGOT_TESTS_SUPPORT_EXAMPLES_H

#include "tests/support/files.h"
#include "tests/support/json.h"

/* What examples/bag/main.c prints, and what the model gives for examples/bag/ids.json. */
#define BAG_SUMS "batch of 1:\n 12 120 1200\nbatch of 3:\n 3 30 300\n 0 0 0\n 16 160 1600\n"
#define BAG_RESULTS "{'pooled': [[3, 30, 300], [0, 0, 0], [16, 160, 1600]]}"

/* Parts of shell commands. */
#define STRICT "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wcast-qual -Werror"
#define RUNTIME "\"$BUILD/libingot_rt.a\" -lm -lpthread"

/* Copies an example's files to the test's directory. */
static inline void copy_example(const char *name) {
    shell(0, text_of("cp \"$SOURCE\"/examples/%s/* .", name));
}

/* Installs Ingot to ./prefix, by way of another place, since an install must survive a move. */
static inline void install_ingot() {
    shell(0, "cmake --install \"$BUILD\" --prefix \"$PWD/first\" && mv first prefix");
}

#endif
