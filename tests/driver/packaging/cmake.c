/* CMake projects that use an installed Ingot. */
#include "tests/support/examples.h"
#include <stdlib.h>
#include <string.h>

/* Of two models, the one whose weight file changes is compiled again, and only that one. */
static void expect_exact_rebuilds(const char *generator) {
    install_ingot();
    copy_example("bag");
    shell(0, "mkdir 'my tables' sub && cp table.npy 'my tables/#1 $2.npy' && cp bag.yaml other.yaml && "
             "sed -i 's,table.npy,\"my tables/#1 $2.npy\",' bag.yaml && "
             "echo 'add_subdirectory(sub)' >>CMakeLists.txt");
    write_text("sub/CMakeLists.txt", "ingot_add_model(other GRAPH ../other.yaml OPTIONS -O0)\n");
    const char *configure = text_of("cmake -G '%s' -B build -DCMAKE_PREFIX_PATH=\"$PWD/prefix\"", generator);
    assert_null(strstr(shell(0, configure), "Warning"));
    shell(0, "cmake --build build");
    assert_string_equal(shell(0, "build/main"), BAG_SUMS);
    assert_null(strstr(shell(0, "cmake --build build"), "Compiling model"));

    float zeros[10][3] = {{}};
    write_npy("my tables/#1 $2.npy", "<f4", "(10, 3)", zeros, sizeof zeros);
    const char *log = shell(0, "cmake --build build");
    assert_contains(log, "Compiling model bag");
    assert_null(strstr(log, "Compiling model other"));
    assert_contains(shell(0, "build/main"), "batch of 1:\n 0 0 0\n");
    log = shell(0, "touch table.npy && cmake --build build");
    assert_contains(log, "Compiling model other");
    assert_null(strstr(log, "Compiling model bag"));
}

TEST(ninja_rebuilds_exactly_the_model_whose_weights_changed) {
    expect_exact_rebuilds("Ninja");
}

TEST(make_rebuilds_exactly_the_model_whose_weights_changed) {
    expect_exact_rebuilds("Unix Makefiles");
}

TEST(a_runtime_without_threads_runs_a_model_with_no_heap) {
    install_ingot();
    copy_example("firmware");
    shell(0, "cmake -G Ninja -B build -DCMAKE_PREFIX_PATH=\"$PWD/prefix\" && cmake --build build");
    assert_string_equal(shell(0, "build/main"), "peak at 17\npeak at 200\n");
    assert_string_equal(shell(0, "nm -uj build/main | sed -En '/alloc|memalign|free|mmap|pthread/p'"), "");
}

TEST(the_core_runtime_has_under_64_kb_of_code) {
    const char *sizes = shell(0, "size -A \"$BUILD/libingot_rt.a\" | awk '/^.text/ {n += $2} END {print n}'");
    assert_in_range(strtol(sizes, nullptr, 10), 1000, 64000);
}
