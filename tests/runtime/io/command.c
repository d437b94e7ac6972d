/* The command line of a built executable. */
#include "runtime/io/command.h"
#include "tests/runtime/model.h"
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Runs the model's `main` on words parted by spaces, and returns all that it printed. */
static const char *run_to(const char *standard_output, int expected_status, const char *words) {
    char *argv[16] = {"bags"}, *rest = (char *)text_of("%s", words);
    int argc = 1, status;
    while (rest)
        argv[argc++] = strsep(&rest, " ");
    write_text("printed", "");
    fflush(nullptr);
    pid_t child = fork();
    if (!child) {
        bool is_ready = freopen("in.json", "r", stdin) && freopen(standard_output, "a", stdout) &&
                        freopen("printed", "a", stderr);
        status = is_ready ? ingot_main(&bags_model, argc, argv) : 99;
        fflush(nullptr);
        _exit(status);
    }
    waitpid(child, &status, 0);
    assert_int_equal(status, expected_status << 8);
    return read_text("printed");
}

static const char *run(int expected_status, const char *words) {
    write_text("in.json", "{\"ids\": [[2, 0], []], \"tags\": [\"a\", \"\"]}");
    return run_to("printed", expected_status, words);
}

TEST(results_go_to_standard_output_or_to_a_file) {
    const char *expected =
        "{\"sums\": {\"dtype\": \"float32\", \"shape\": [2], \"values\": [5.0, 0.0]},\n"
        " \"labels\": {\"dtype\": \"string\", \"shape\": [2], \"values\": [\"a!\", \"!\"]},\n"
        " \"sorted\": {\"dtype\": \"int64\", \"shape\": [2, null], \"values\": [[0, 2], []]}}\n";
    assert_string_equal(run(0, "--inputs - --threads=2 --seed -3"), expected);
    assert_string_equal(run(0, "--inputs=in.json --outputs out.json"), "");
    assert_string_equal(read_text("out.json"), expected);
    assert_contains(run_to("/dev/full", 1, "--inputs -"), "<stdout>: error: cannot write it: No space left");
}

TEST(a_single_input_takes_precedence_and_its_fault_is_shown_in_the_graph) {
    write_text("ids.json", "[[8], []]");
    assert_string_equal(run(1, "--inputs in.json --input ids=ids.json --outputs out.npz"),
                        "bags.yaml:7:9: error: rows: id 8 is outside [0, 8)\n"
                        "    rows: gather(table, ids)\n"
                        "          ^\n");
    assert_false(file_exists("out.npz"));
    assert_contains(run(1, "--input ids=ids.json"), "input 'tags', string[batch], is missing; give it with");
    assert_contains(run(1, "--input tags=ids.json --inputs -"), "ids.json:1:2: error: input 'tags'");
}

TEST(a_bad_command_line_gives_status_2) {
    assert_contains(run(2, "--thread 2"), "unknown option '--thread'");
    assert_contains(run(2, "--threads 0"), "--threads takes a number from 1");
    assert_contains(run(2, "--seed 1x"), "--seed takes a 64-bit integer");
    assert_contains(run(2, "--inputs"), "--inputs needs a value");
    assert_contains(run(2, "--inputs a --inputs b"), "too many --inputs");
    assert_contains(run(2, "--input x.npy"), "--input takes NAME=FILE");
    assert_contains(run(2, "--json"), "unknown option");
    assert_contains(run(2, "bench --seconds nan"), "--seconds takes");
    assert_contains(run(0, "--help"), "ids: int64[batch, ragged]");
}

TEST(bench_takes_the_input_sets_in_turn) {
    assert_contains(run(0, "bench --inputs in.json --inputs in.json --seconds 0.01 --json"),
                    "{\"median_us\": ");
    write_text("bad.json", "{\"ids\": [[9]], \"tags\": [\"\"]}");
    assert_contains(run(1, "bench --inputs in.json --inputs bad.json"), "id 9 is outside");
}
