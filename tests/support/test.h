/* Declares tests. A file under tests/FOLDER/ holds any number of
 *
 *     TEST(an_empty_sum_is_zero) { assert_int_equal(...); }
 *
 * with cmocka's assertions, and needs no list and no main. `build/FOLDER_tests WORD...` runs the tests whose
 * file or name contains one of the words. */
#ifndef INGOT_TESTS_SUPPORT_TEST_H
#define INGOT_TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

typedef struct ingot_test {
    const char *file;
    struct CMUnitTest test;
} ingot_test;

/* See files.h. */
int ingot_begin_test(void **state);
int ingot_end_test(void **state);

/* The linker gathers the pointers into one array. */
#define TEST(function)                                                                                       \
    static void function(void **state);                                                                      \
    static const ingot_test function##_test = {                                                              \
        __FILE__, cmocka_unit_test_setup_teardown(function, ingot_begin_test, ingot_end_test)};              \
    __attribute__((used, section("ingot_tests"))) static const ingot_test *const function##_entry =          \
        &function##_test;                                                                                    \
    static void function([[maybe_unused]] void **state)

/* Fails unless `text` holds `part`, and shows both. */
#define assert_contains(text, part) ingot_assert_contains(text, part, __FILE__, __LINE__)
void ingot_assert_contains(const char *text, const char *part, const char *file, int line);
/* How often `part` stands in `text`. */
int count_in(const char *text, const char *part);

#endif
