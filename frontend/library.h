/* The op table of one graph: finding a row by name, and calling it. */
#ifndef INGOT_FRONTEND_LIBRARY_H
#define INGOT_FRONTEND_LIBRARY_H

#include "frontend/frontend.h"
#include "frontend/names.h"
#include "frontend/syntax/syntax.h"

struct ingot_library {
    ingot_builder *b;
    ingot_ops ops;            /* sorted by path */
    ingot_dictionary names;   /* every spelling of every op, less "tf." */
    ingot_words spellings;    /* the same, in the order of lookup */
    ingot_dictionary modules; /* what comes before a dot in any of them */
    ingot_table signatures;   /* of the ops that were called, parsed */
    ingot_ops called;         /* by ingot_apply_op, once each */
    ingot_parsing parsing;
    int calls; /* so far, against INGOT_MAX_CALLS */
};

/* An op as a value: `map_fn(relu, x)`. */
const ingot_value *ingot_op_value(ingot_library *library, const ingot_op *op);

/* Counts one call of an op or a function against INGOT_MAX_CALLS. */
void ingot_count_call(ingot_library *library);
/* Calls an op as a graph does: positional arguments first, TensorFlow 1's keywords allowed. Mistakes are
 * reported at their argument, or else at session->at. */
const ingot_value *ingot_apply_op(ingot_library *library, const ingot_op *op, int count,
                                  const ingot_argument *arguments);

/* The parameter of `op` that takes a keyword, or else (if that is null) a position; null if there is none. */
const ingot_parameter *ingot_op_parameter(ingot_library *library, const ingot_op *op, const char *keyword,
                                          int position);

#endif
