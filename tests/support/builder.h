/* For tests that build IR by hand. */
#ifndef INGOT_TESTS_SUPPORT_BUILDER_H
#define INGOT_TESTS_SUPPORT_BUILDER_H

#include "ir/intern.h"
#include "ir/loop.h"
#include "tests/support/test.h"

/* A builder with a session of its own, which the test releases. */
ingot_builder *start_building();
void finish_building(ingot_builder *b);

/* Appends a statement and returns it: ADD_STATEMENT(b, &block, INGOT_LET, .var = x, .value = y). */
#define ADD_STATEMENT(b, block, ...) add_statement(b, block, (ingot_statement){__VA_ARGS__})
ingot_statement *add_statement(ingot_builder *b, ingot_block *block, ingot_statement statement);
/* Binds a new variable to `value`, and returns it. */
ingot_expr *add_let(ingot_builder *b, ingot_block *block, ingot_expr *value);
void add_store(ingot_builder *b, ingot_block *block, ingot_expr *pointer, ingot_expr *offset,
               ingot_expr *value);
/* A loop from 0 with a new variable. */
ingot_statement *add_loop(ingot_builder *b, ingot_block *block, ingot_expr *end, int64_t step);
/* A carry with new variables, whose `next` the test sets before it adds another. */
ingot_carry *add_carry(ingot_builder *b, ingot_statement *s, ingot_expr *first, int lanes);

/* An expression, and its value at each of some points as plain C computes it. */
enum { FORMULA_POINTS = 32 };
typedef struct formula {
    ingot_expr *e;
    int64_t values[FORMULA_POINTS];
} formula;

/* Index arithmetic, comparisons and selections over the leaves, with no value beyond 2^58. */
formula random_formula(ingot_builder *b, uint64_t *random, int depth, int leaf_count, const formula *leaves);

#endif
