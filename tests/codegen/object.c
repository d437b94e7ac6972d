/* What an object file holds and needs. */
#include "tests/support/examples.h"
#include <stdlib.h>

TEST(an_object_is_the_same_from_any_directory) {
    copy_example("sentence");
    shell(0, "ingot compile sentence.yaml -o first/s.o && mkdir 'other place' && cp *.* 'other place' && "
             "cd first && ingot compile \"$PWD/../other place/sentence.yaml\" -o ../second/t.o");
    shell(0, "cmp first/s.o second/t.o && cmp first/s.h second/t.h");
}

TEST(an_object_is_position_independent_and_its_stack_is_not_executable) {
    copy_example("sentence");
    shell(0, "ingot compile sentence.yaml && "
             "cc -shared -Wl,-z,text,--fatal-warnings,--warn-execstack sentence.o " RUNTIME);
}

/* Conversions of 16-bit floats, long divisions and rounding are what LLVM leaves to a compiler's support
 * library, which differs from one toolchain to the next. */
TEST(an_object_needs_only_the_runtime_libm_and_memcpy) {
    write_text("g.yaml", "inputs:\n  h: float16[n]\n  b: bfloat16[n]\n  d: float64[n]\n  k: uint64[n]\n"
                         "  z: complex64[n]\n  s: string[n]\n"
                         "nodes:\n"
                         "  halves: cast(d, float16) * h + cast(b * cast(k, bfloat16), float16)\n"
                         "  rounded: round(d) + floor(d) + sqrt(d) + d % 3.0 + tanh(d)\n"
                         "  divided: k // (k + 1) + cast(d, uint64)\n"
                         "  complex: z / z * z\n"
                         "  total: reduce_sum(cast(h, float32) * cast(b, float32))\n"
                         "  hashed: strings.to_hash_bucket_fast(s + s, 7)\n"
                         "  sorted: sort(d)\n"
                         "outputs: [halves, rounded, divided, complex, total, hashed, sorted]\n");
    static const char allowed[] = "ingot_rt_.*|mem(cpy|move|set)|_GLOBAL_OFFSET_TABLE_|"
                                  "(ceil|floor|trunc|rint|nearbyint|roundeven|fmod)f?";
    static const char *const options[] = {"--target x86_64 --cpu x86-64,x86-64-v3,x86-64-v4",
                                          "--target x86_64 -O0", "--target aarch64-none-elf"};
    for (size_t k = 0; k < sizeof options / sizeof *options; k++) {
        shell(0, text_of("ingot compile g.yaml %s && nm -uj g.o >needed", options[k]));
        assert_string_equal(shell(0, text_of("sed -E '/^(%s)$/d' needed", allowed)), "");
    }
}

TEST(several_cpus_share_one_copy_of_the_weights) {
    enum { SIDE = 512 };
    static float w[SIDE][SIDE];
    write_npy("w.npy", "<f4", "(512, 512)", w, sizeof w);
    write_text("g.yaml", "inputs:\n  x: float32[n, 512]\nweights:\n  w: w.npy\nnodes:\n  y: x @ w\n"
                         "outputs: [y]\n");
    shell(0, "ingot compile g.yaml --target x86_64 --cpu x86-64-v2,x86-64-v3,x86-64-v4");
    assert_in_range(strtol(shell(0, "wc -c <g.o"), nullptr, 10), sizeof w, sizeof w * 3 / 2);
    assert_contains(shell(0, "llvm-objdump-22 -d g.o"), "%zmm");
}

#ifdef __x86_64__
TEST(code_for_an_amd_host_has_no_sse4a) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* QEMU would give memory to all of the sanitizer's shadow */
#endif
    write_text("g.yaml", "inputs:\n  x: int8[n, m]\nnodes:\n  y: reduce_max(x, 1)\noutputs: [y]\n");
    const char *text = shell(
        0,
        "qemu-x86_64 -cpu EPYC \"$(command -v ingot)\" compile g.yaml 2>/dev/null && llvm-objdump-22 -d g.o");
    assert_contains(text, "vpmaxsb");
    assert_int_equal(count_in(text, "insertq") + count_in(text, "extrq\t$"), 0);
}

TEST(the_best_code_that_the_cpu_can_run_is_chosen) {
    copy_example("bag");
    shell(0, "ingot build bag.yaml --cpu x86-64-v2,x86-64-v3,x86-64-v4");
    assert_results(shell(0, "./bag --inputs ids.json"), BAG_RESULTS);
    assert_results(shell(0, "qemu-x86_64 -cpu Nehalem ./bag --inputs ids.json 2>/dev/null"), BAG_RESULTS);
    assert_results(shell(0, "qemu-x86_64 -cpu Haswell ./bag --inputs ids.json 2>/dev/null"), BAG_RESULTS);
    /* A processor that has AVX2, under a system that does not save its registers. */
    assert_results(shell(0, "qemu-x86_64 -cpu Haswell,-xsave ./bag --inputs ids.json 2>/dev/null"),
                   BAG_RESULTS);
}

TEST(a_cpu_that_lacks_the_instructions_gets_an_error) {
    copy_example("bag");
    shell(0, "ingot build bag.yaml --cpu x86-64-v3");
    assert_contains(shell(1, "qemu-x86_64 -cpu Nehalem ./bag --inputs ids.json"), "avx2");
}
#endif
