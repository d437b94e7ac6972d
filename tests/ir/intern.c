/* The arena, and the tables that make equal expressions one pointer. */
#include "ir/intern.h"
#include "tests/support/builder.h"
#include "tests/support/random.h"
#include <string.h>

TEST(an_expression_is_found_again_in_any_order) {
    enum { COUNT = 20000 };
    ingot_builder *b = start_building();
    ingot_expr **made = INGOT_NEW(b->session, ingot_expr *, COUNT);
    for (int k = 0; k < COUNT; k++)
        made[k] = ingot_real(b, INGOT_FLOAT64, k);
    int count = b->expr_count;
    uint64_t random = 1;
    for (int k = 0; k < COUNT; k++)
        assert_ptr_equal(ingot_real(b, INGOT_FLOAT64, k), made[k]);
    for (int k = 0; k < COUNT; k++) {
        int any = random_in(&random, 0, COUNT - 1);
        assert_ptr_equal(ingot_real(b, INGOT_FLOAT64, any), made[any]);
        assert_true(made[any]->real == any);
    }
    assert_int_equal(b->expr_count, count);
    finish_building(b);
}

TEST(blocks_of_every_size_start_as_zeros_and_lie_apart) {
    ingot_session session = {};
    uint64_t random = 1;
    for (int k = 0; k < 400; k++) {
        size_t bytes = (size_t)random_in(&random, 1, 1 << random_in(&random, 1, 22));
        char *block = ingot_allocate(&session, bytes, 1);
        assert_int_equal((uintptr_t)block % 16, 0);
        assert_true(!block[0] && !memcmp(block, block + 1, bytes - 1));
        memset(block, 1, bytes);
    }
    ingot_session_release(&session);
}
