/* CMake projects that fetch Ingot from a git URL and build it. */
#include "tests/support/examples.h"
#include <stdlib.h>

static void build_with_fetched_ingot(const char *options) {
    /* The working tree as it is now, committed or not. */
    shell(0, "git init -q -b main ingot && tar -C \"$SOURCE\" --exclude='./build*' --exclude=.git -c . | "
             "tar -C ingot -x && cd ingot && git add . && "
             "git -c user.name=test -c user.email=test@localhost commit -qm Ingot");
    shell(0, "cp -r \"$SOURCE\"/examples/bag \"$SOURCE\"/examples/fetch .");
    setenv("CMAKE_BUILD_TYPE", "None", 1); /* which has no flags, and so builds the compiler soonest */
    shell(0, text_of("cmake -G Ninja -S fetch -B build -DINGOT_URL=\"file://$PWD/ingot\" %s", options));
    shell(0, "cmake --build build");
}

TEST(fetch_content_builds_the_compiler_and_the_runtime) {
    build_with_fetched_ingot("");
    assert_string_equal(shell(0, "build/main"), BAG_SUMS);
}

#ifdef __x86_64__
TEST(fetch_content_cross_compiles_with_a_compiler_for_the_build_machine) {
    build_with_fetched_ingot("--toolchain \"$PWD/bag/aarch64.cmake\"");
    assert_string_equal(shell(0, "qemu-aarch64 build/main"), BAG_SUMS);
}
#endif
