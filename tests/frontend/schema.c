/* The JSON Schema agrees with the compiler on which files are graphs. */
#include "tests/support/files.h"
#include "tests/support/graph.h"

#define VALIDATE "/usr/bin/python3 \"$SOURCE/tests/frontend/schema.py\" \"$SOURCE/docs/graph.schema.json\" "

TEST(the_schema_accepts_the_examples_and_the_manual) {
    const char *report = shell(0, VALIDATE "\"$SOURCE\"/examples/*/*.yaml \"$SOURCE/docs/graph-file.md\"");
    assert_contains(report, "valid bag.yaml");
    assert_contains(report, "valid graph-file.md");
}

TEST(the_schema_refuses_what_the_compiler_does) {
    static const char *const graphs[] = {
        "inputs: {x: int32}", "{input: {x: int32}, outputs: [x]}", "{inputs: {x: int32(2)}, outputs: [x]}",
        "{nodes: {y: {inputs: [1]}}, outputs: [y]}", "{weights: {w: {path: w.npy}}, outputs: [w]}"};
    for (size_t k = 0; k < sizeof graphs / sizeof *graphs; k++) {
        expect_compile_error(graphs[k], "error: ");
        write_text("g.yaml", graphs[k]);
        assert_contains(shell(1, VALIDATE "g.yaml"), "ValidationError");
    }
}
