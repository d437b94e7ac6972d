/* Graphs on which the judge must not raise an alarm. */
#include "tests/graphs/random_graph.h"
#include "tests/support/test.h"

/* With this seed's data, one divisor cancels to 0 on a processor with no fused multiply-add, and to a
 * rounding error on one that has it. */
TEST(a_divisor_that_cancels_is_no_fault) {
    static const random_graph graph = {
        .seed = 149644,
        .count = 11,
        .symbol_count = 1,
        .sizes = {6},
        .values = {[0] = {INPUT, INGOT_FLOAT32, 2, {{FIXED, 2232}, {FIXED, 2}}},
                   [1] = {INPUT, INGOT_FLOAT32, 2, {{FIXED, 2}, {}}},
                   [9] = {INPUT, INGOT_FLOAT32, 2, {{FIXED, 2232}, {}}},
                   [10] = {NODE, .is_output = true, .expression = "v9 % matmul(v0, v1)"}}};
    judgement said = {};
    if (judge_graph(&graph, &said) == FAULTY) fail_msg("%s", said.fault);
}
