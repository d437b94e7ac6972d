/* Turns the YAML of nodes and functions into syntax, in which a mapping is one more call. */
#ifndef INGOT_FRONTEND_FILE_NODES_H
#define INGOT_FRONTEND_FILE_NODES_H

#include "frontend/evaluator/evaluator.h"

/* An expression, a list or a mapping. */
const ingot_syntax *ingot_read_expression(ingot_evaluator *e, const ingot_yaml *yaml);
/* A mapping from names to expressions, in the file's order. */
ingot_definitions ingot_read_nodes(ingot_evaluator *e, const ingot_yaml *section, const char *what);
/* Declares and reads every function. It comes before all other reading, since functions hide ops. */
void ingot_read_functions(ingot_evaluator *e, const ingot_yaml *section);

#endif
