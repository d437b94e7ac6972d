/* Paired products: where they are used, and that scaling keeps each row's digits, its zeros and its
 * infinities. */
#include "tests/passes/trial.h"
#include <string.h>

/* Compares with the reference, as if this processor had spare adders. Returns how many products are paired.
 */
static int count_paired(const char *weights, const char *types, const char *expression, const char *grid) {
    ingot_session session = {};
    const ingot_machine *machine = ingot_select_machine(&session, nullptr, nullptr);
    machine->targets[0].has_spare_adders = true;
    char *dump;
    size_t length;
    ingot_settings settings = {
        .machine = machine, .dump_after = "pair", .dump = open_memstream(&dump, &length)};
    expect_like_reference_with(&settings, with_weights(weights, expression_graph(types, expression)), grid);
    assert_int_equal(fclose(settings.dump), 0);
    ingot_session_release(&session);
    return count_in(until_test_ends(dump), "reduce max");
}

static const char X[] = "x: float32[m, 100], r: float32[m, 1]";

TEST(pairs_suit_any_number_of_rows_steps_and_columns) {
    const char *rows = "m=0,1,2,3,4,5,7,8,9,12,13,17,151";
    assert_int_equal(count_paired("w=96x128", "x: float32[m, 96]", "x @ w", rows), 1);
    assert_int_equal(count_paired("w=100x131", X, "x @ w + r", rows), 1);
    assert_int_equal(count_paired("w=200x101", "x: float32[m, 101]", "x @ transpose(w)", rows), 1);
    assert_int_equal(count_paired("w=100x131", "x: float32[11, 100]", "x @ w", ""), 1);
}

TEST(a_deep_paired_sum_loses_its_excess_once) {
    assert_int_equal(count_paired("w=4099x130", "x: float32[m, 4099]", "relu(x) @ w", "m=1,5,31"), 1);
    assert_int_equal(count_paired("w=700x1030", "x: float32[m, 700]", "x @ w", "m=3,601"), 1);
}

TEST(pairs_serve_batches_of_matrices_ragged_rows_and_convolutions) {
    assert_int_equal(count_paired("w=5x100x130", "x: float32[5, m, 100]", "x @ w", "m=1,9"), 1);
    assert_int_equal(count_paired("w=100x130", "x: float32[m, ragged, 100]", "x @ w", "m=0,1,9"), 1);
    const char *image = "x: float32[1, h, 6, 96]",
               *convolution = "nn.conv2d(x, w, strides=1, padding='SAME')";
    assert_int_equal(count_paired("w=1x1x96x128", image, convolution, "h=1,5"), 1);
    assert_int_equal(count_paired("w=3x3x96x128", image, convolution, "h=1,5"), 1);
}

TEST(products_that_share_weights_are_each_paired) {
    assert_int_equal(count_paired("w=128x128", "x: float32[m, 128]", "tanh(x @ w) @ w", "m=9"), 2);
}

TEST(rows_of_any_size_keep_their_digits) {
    assert_int_equal(count_paired("w=100x130", X, "(x * exp(80 * r)) @ w * exp(-80 * r)", "m=200"), 1);
}

TEST(features_and_columns_of_any_size_keep_their_digits) {
    assert_int_equal(
        count_paired("w=100x130 s=100x1 t=130", X,
                     "(x * exp(-7 * transpose(s))) @ (w * exp(7 * s) * exp(7 * t)) * exp(-7 * t)", "m=20"),
        1);
}

TEST(rows_and_columns_of_zeros_give_zeros) {
    const char *product = "where(r > 0, x, 0.0) @ (where(t > 0, w, 0.0) * cast(s > -0.5, float32))";
    assert_int_equal(count_paired("w=100x130 s=100x1 t=130", X,
                                  text_of("1 / (%s) == constant(1.0) / 0.0", product), "m=20"),
                     1);
}

TEST(an_infinity_or_a_nan_stays_itself_and_in_its_row) {
    assert_int_equal(count_paired("w=100x130", X, "where(x > 0.995, r / 0.0, x) @ w", "m=200"), 1);
    assert_int_equal(count_paired("w=100x130", X, "(x + sqrt(x + 0.995)) @ w", "m=200"), 1);
}

TEST(weights_that_are_sparse_or_whole_or_not_finite_are_not_paired) {
    const char *weights[] = {"eye(100, 130) * 0.3",
                             "linalg.band_part(w, 0, -1)",
                             "where(w > -0.5, w, 1e-4 * w)",
                             "round(w * 100)",
                             "w * 1e30",
                             "where(w > 0.999, constant(1.0) / 0.0, w)"};
    for (size_t k = 0; k < INGOT_COUNT_OF(weights); k++)
        assert_int_equal(count_paired("w=100x130", X, text_of("x @ Variable(%s)", weights[k]), "m=9"), 0);
}

TEST(small_products_are_not_paired) {
    assert_int_equal(count_paired("w=100x64", X, "x @ w", "m=9"), 0);
    assert_int_equal(count_paired("w=100x130", "x: float32[2, 100]", "x @ w", ""), 0);
}

TEST(equal_columns_in_different_chunks_score_alike) {
    assert_int_equal(
        count_paired("w=100x1000", X, "argmax(x @ Variable(tile(w, [1, 5])), axis=1) < 1000", "m=40"), 3);
}
