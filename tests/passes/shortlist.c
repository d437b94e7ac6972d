/* The best few of a product with large weights. */
#include "tests/passes/trial.h"

TEST(the_scores_of_a_large_product_are_not_stored) {
    const char *graph =
        with_weights("items=40x100000", expression_graph("q: float32[n, 40]", "top_k(q @ items, 5).values"));
    assert_in_range(measure_scratch(graph, "n=200"), 0, sizeof(float) * 200 * 100000 / 10);
    expect_like_reference(graph, "n=0,1,13");
}

/* Small whole numbers make every sum exact and most scores equal, in chunks that overlap. */
TEST(equal_scores_keep_their_order_across_chunks) {
    const char *scores = "round(q * 2) @ Variable(round(items * 1.4)) + 1";
    for (int k = 2; k <= 128; k *= 8)
        expect_like_reference(
            with_weights("items=3x40009",
                         expression_graph("q: float32[n, 3]", text_of("top_k(%s, %d).indices", scores, k))),
            "n=1,7");
}

TEST(a_column_that_two_chunks_hold_is_given_once) {
    const char *peak = "-abs(cast(range(40009), float32) - 32005.2)[None] * [[1.], [0.]]";
    const char *formula = text_of("top_k((q * 0 + 1) @ Variable(%s), 20).indices", peak);
    expect_formula("q: float32[n, 2]", formula, "n=3");
    assert_int_equal(
        count_in(dump_text(expression_graph("q: float32[n, 2]", formula), "shortlist"), "compact"), 1);
}

TEST(scores_that_are_wanted_whole_are_kept) {
    const char *graph =
        with_weights("items=4x40000",
                     expression_graph("q: float32[n, 4]", "top_k(q @ items, 3).values + (q @ items)[:, :3]"));
    expect_like_reference(graph, "n=2");
}

TEST(the_scores_are_not_stored_for_one_best_or_its_place) {
    const char *formulas[] = {"argmax(q @ items + 1, axis=1)", "argmin(q @ items, axis=1)",
                              "reduce_max(q @ items, axis=1)", "top_k(q @ items, 1).indices"};
    for (size_t k = 0; k < INGOT_COUNT_OF(formulas); k++) {
        const char *graph =
            with_weights("items=40x100003", expression_graph("q: float32[n, 40]", formulas[k]));
        assert_in_range(measure_scratch(graph, "n=200"), 0, sizeof(float) * 200 * 100000 / 10);
        expect_like_reference(graph, "n=0,1,13");
    }
}

TEST(the_first_of_equal_scores_wins_and_nan_is_skipped) {
    const char *scores[] = {"round(q * 2) @ Variable(round(items * 1.4))",
                            "sqrt(round(q * 2) @ Variable(round(items * 1.4)) - 4)",
                            "log(round(q) @ Variable(round(items * 0.501)))"};
    for (size_t k = 0; k < INGOT_COUNT_OF(scores); k++)
        expect_like_reference(
            with_weights("items=3x4001",
                         expression_graph("q: float32[m, n, 3]", text_of("argmax(%s, axis=2)", scores[k]))),
            "m=2 n=1,50");
}
