/* Runs the TESTs that were linked into the program. */
#include "tests/support/test.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const ingot_test *const first_test[] __asm__("__start_ingot_tests");
extern const ingot_test *const end_of_tests[] __asm__("__stop_ingot_tests");

void ingot_assert_contains(const char *text, const char *part, const char *file, int line) {
    if (text && strstr(text, part)) return;
    fprintf(stderr, "expected to find: %s\nin: %s\n", part, text ? text : "(nothing)");
    _fail(file, line);
}

int count_in(const char *text, const char *part) {
    int count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

static bool is_wanted(const ingot_test *test, int argc, char **argv) {
    for (int k = 1; k < argc; k++)
        if (strstr(test->file, argv[k]) || strstr(test->test.name, argv[k])) return true;
    return argc == 1;
}

int main(int argc, char **argv) {
    struct CMUnitTest *wanted = calloc(end_of_tests - first_test, sizeof *wanted);
    size_t count = 0;
    for (const ingot_test *const *test = first_test; wanted && test < end_of_tests; test++)
        if (is_wanted(*test, argc, argv)) wanted[count++] = (*test)->test;
    if (count == 0) fputs("no test matches\n", stderr);
    bool passed = count > 0 && _cmocka_run_group_tests(argv[0], wanted, count, nullptr, nullptr) == 0;
    free(wanted);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
