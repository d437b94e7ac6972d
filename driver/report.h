/* What `ingot check` and `ingot ops` print. */
#ifndef INGOT_DRIVER_REPORT_H
#define INGOT_DRIVER_REPORT_H

#include "frontend/frontend.h"
#include <stdio.h>

/* The type of every input, weight and node. */
void ingot_print_types(const ingot_graph_file *file, FILE *out);

/* A line for each op. */
void ingot_print_ops(ingot_session *session, FILE *out);
/* All about one op. An unknown name fails the session. */
void ingot_print_op(ingot_session *session, const char *name, FILE *out);
/* The op reference, docs/ops.md. */
void ingot_print_op_reference(ingot_session *session, FILE *out);

#endif
