/* Making expressions and nodes as they are, with no simplification. For ir/ and the passes. */
#ifndef INGOT_IR_INTERN_H
#define INGOT_IR_INTERN_H

#include "ir/graph.h"

/* The one expression like `pattern`, whose op, type, parameter, payload, factors and operands are set, and
 * whose lanes are if they differ from its operands'. An integer with one possible value becomes it. The
 * pattern may be overwritten. */
ingot_expr *ingot_intern(ingot_builder *b, ingot_expr *pattern);
ingot_expr *ingot_make(ingot_builder *b, ingot_opcode op, ingot_type type, int count,
                       ingot_expr *const *operands);
/* A variable that differs from all others. `extent` may be null. */
ingot_expr *ingot_new_var(ingot_builder *b, ingot_type type, int lanes, ingot_expr *extent);

typedef ingot_expr *ingot_solver(ingot_builder *b, ingot_expr *x, int64_t k, ingot_expr *y);
/* solve(b, x, k, y), which must depend on nothing else. Building asks the algebra the same questions again
 * and again, so the latest answers are kept. */
ingot_expr *ingot_recall(ingot_builder *b, ingot_solver *solve, ingot_expr *x, int64_t k, ingot_expr *y);
/* Counts expressions and operands against the builder's limit on them. */
void ingot_count_work(ingot_builder *b, int work);

/* A new node in the current region, laid out by its shape. */
ingot_node *ingot_new_node(ingot_builder *b, const ingot_node *pattern);
/* Likewise, unless an equal node is in scope. */
ingot_node *ingot_intern_node(ingot_builder *b, const ingot_node *pattern);
bool ingot_region_encloses(const ingot_region *outer, const ingot_region *inner);
/* A value as a tensor holds it: an index becomes an int64. */
ingot_expr *ingot_as_element(ingot_builder *b, ingot_expr *value);
/* Whether `load` reads a node with this shape's dims, at its axes. */
bool ingot_is_identity(const ingot_expr *load, const ingot_shape *shape);

/* Sets the expression's `min` and `max` from its operands'. */
void ingot_find_range(ingot_expr *e);
/* Whether an integer keeps its value in `type`. */
bool ingot_fits(const ingot_expr *e, ingot_type type);

#endif
