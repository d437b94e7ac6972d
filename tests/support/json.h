/* Compares results in JSON, by the rules at the top of graph.h. */
#ifndef INGOT_TESTS_SUPPORT_JSON_H
#define INGOT_TESTS_SUPPORT_JSON_H

/* Where `actual`, as `ingot run` prints it, first differs from `expected`; null if nowhere. */
const char *results_difference(const char *actual, const char *expected);
/* Fails the test on a difference. In `expected`, ' stands for ". */
void assert_results(const char *actual, const char *expected);
const char *with_double_quotes(const char *text);

#endif
