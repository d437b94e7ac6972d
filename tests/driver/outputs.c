/* The files that compile and build write, and what is left when they fail. */
#include "tests/support/examples.h"
#include <string.h>

TEST(outputs_are_named_after_the_graph_and_directories_are_made) {
    copy_example("bag");
    shell(0, "ingot compile bag.yaml && ingot build bag.yaml && ls bag.o bag.h bag");
    shell(0, "ingot compile bag.yaml -o a/b/c.o --header include/d.h && ls a/b/c.o include/d.h");
}

TEST(an_output_never_replaces_a_source) {
    copy_example("bag");
    shell(0, "cp table.npy kept.npy && ln -s table.npy link.o");
    assert_contains(shell(1, "ingot compile bag.yaml -o link.o"), "the model is read from it");
    assert_contains(shell(1, "ingot build bag.yaml -o ./bag.yaml"), "the model is read from it");
    assert_contains(shell(1, "ingot compile bag.yaml --header bag.o"), "two different outputs");
    shell(0, "cmp table.npy kept.npy");
}

/* `command` fails, and leaves out/ and the temporary directory as they were. */
static const char *expect_no_trace(int status, const char *command) {
    shell(0, "mkdir -p out tmp && echo old | tee out/bag.o out/bag.h out/bag");
    const char *said = shell(status, text_of("export TMPDIR=$PWD/tmp; %s", command));
    assert_string_equal(shell(0, "ls -A out tmp; cat out/*"),
                        "out:\nbag\nbag.h\nbag.o\n\ntmp:\nold\nold\nold\n");
    return said;
}

TEST(a_failure_keeps_the_old_files_and_leaves_no_new_ones) {
    copy_example("bag");
    assert_contains(expect_no_trace(1, "ingot compile bag.yaml -o out/bag.o --depfile /dev/full"),
                    "No space left");
    assert_contains(expect_no_trace(1, "trap '' XFSZ; ulimit -f 4; ingot compile bag.yaml -o out/bag.o"),
                    "File too large");
    assert_contains(expect_no_trace(1, "ingot build bag.yaml -o out/bag --depfile out/bag.d --cc false"),
                    "false (the C compiler) failed");
    assert_contains(expect_no_trace(1, "ingot build bag.yaml -o out/bag --cc no-such-cc"), "cannot run");
    assert_contains(shell(1, "ingot check bag.yaml >/dev/full"), "cannot write to standard output");
}

TEST(an_interrupt_keeps_the_old_files_and_leaves_no_new_ones) {
    copy_example("bag");
    write_text("interrupting-cc", "#!/bin/sh\nkill -TERM $PPID; exec cc \"$@\"\n");
    expect_no_trace(
        128 + 15,
        "chmod +x interrupting-cc; ingot build bag.yaml -o out/bag --cc ./interrupting-cc; exit $?");
}

TEST(a_closed_pipe_keeps_the_old_files_and_leaves_no_new_ones) {
    copy_example("bag");
    const char *status =
        expect_no_trace(0, "{ cat /dev/zero; ingot compile bag.yaml -o out/bag.o --depfile /dev/stdout; "
                           "echo status $? >&2; } | true");
    assert_null(strstr(status, "status 0"));
    assert_contains(status, "status ");
}

static void write_graph_of(const char *weight_file) {
    write_npy(weight_file, "<f4", "(1,)", (float[]){1}, sizeof(float));
    write_text("g.yaml", text_of("weights:\n  w: \"%s\"\noutputs: [w]\n", weight_file));
}

TEST(a_depfile_lists_the_graph_and_its_weights_with_escapes) {
    write_graph_of("a b#c$d.npy");
    shell(0, "ingot compile g.yaml -o 'my g.o' --depfile g.d");
    assert_string_equal(read_text("g.d"),
                        "my\\ g.o: \\\n  g.yaml \\\n  a\\ b\\#c$$d.npy\n\na\\ b\\#c$$d.npy:\n");
}

TEST(a_weights_name_stays_text_for_make) {
    static const char *const names[] = {"$(shell touch ran).npy", "a b#c$d.npy", "day=1.npy", "a:b.npy",
                                        "50%.npy"};
    write_text("Makefile", "g.o:\n\tingot compile g.yaml --depfile g.d\n-include g.d\n");
    for (size_t k = 0; k < sizeof names / sizeof *names; k++) {
        write_graph_of(names[k]);
        shell(0, "rm -f g.o g.d && make && make -q");
        shell(1, text_of("touch -d '+1 hour' '%s' && make -q", names[k]));
    }
    assert_false(file_exists("ran"));
    write_graph_of("w; touch ran.npy");
    assert_contains(shell(1, "ingot compile g.yaml --depfile g.d"), "a depfile cannot name");
}

TEST(file_names_stay_text_for_the_linker) {
    copy_example("bag");
    shell(0, "cp bag.yaml './-x $(touch ran);\"@.yaml' && ingot build -o '-a b' -- -x*");
    assert_results(shell(0, "'./-a b' --inputs ids.json"), BAG_RESULTS);
    assert_false(file_exists("ran"));
}
