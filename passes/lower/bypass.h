/* A result that the caches cannot keep goes straight to memory. Its lines are then not read before they are
 * filled, and they push out nothing that is still wanted. Only whole lines can go that way, and an ordinary
 * store to one of them costs a trip to memory. */
#ifndef INGOT_PASSES_LOWER_BYPASS_H
#define INGOT_PASSES_LOWER_BYPASS_H

#include "passes/lower/nest.h"

/* The elements in a line. */
ingot_expr *ingot_line_of(ingot_builder *b, ingot_type type);
/* Whether each row of the nest's result starts and ends with a line. */
bool ingot_rows_are_lines(ingot_builder *b, const ingot_nest *nest);

/* Each gives the condition on which a result should bypass the caches, or null for never. The first is for a
 * lone map or fold whose rows are lines, the second for any other lone map, and the third for a kernel of
 * several stages. */
ingot_expr *ingot_should_bypass(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node);
ingot_expr *ingot_should_detour(ingot_lowering *l, const ingot_nest *nest, const ingot_node *node);
ingot_expr *ingot_should_bypass_last_stage(ingot_lowering *l, const ingot_kernel *kernel);

/* As ingot_put, at the nest's pointer. Whole lines bypass the caches if the nest does. */
void ingot_put_result(ingot_lowering *l, const ingot_nest *nest, ingot_expr *offset, ingot_expr *value,
                      ingot_expr *mask);
/* For a map of one loop that bypasses them: writes out its whole lines, and leaves the nest the rest. */
void ingot_stream_lines(ingot_lowering *l, ingot_nest *row);

#endif
