/* Expressions and the tensor IR as text. */
#ifndef INGOT_IR_PRINT_H
#define INGOT_IR_PRINT_H

#include "ir/graph.h"
#include <stdio.h>

/* Prints expressions, naming each long shared part on a line of its own so that a DAG stays linear. */
typedef struct ingot_printer {
    ingot_builder *b;
    FILE *out;
    int indent;
    ingot_table named;
} ingot_printer;

/* Names the shared parts of `e`, which may be null. Call it before starting the line that uses `e`. */
void ingot_print_parts(ingot_printer *printer, ingot_expr *e);
void ingot_print_expr(const ingot_printer *printer, const ingot_expr *e);

const char *ingot_op_name(ingot_opcode op);
const char *ingot_primitive_name(ingot_primitive primitive);
void ingot_print_graph(ingot_builder *b, FILE *out);

#endif
