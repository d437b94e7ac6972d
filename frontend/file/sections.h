/* The sections of a graph file that bring tensors in. Each declares its names in the evaluator. */
#ifndef INGOT_FRONTEND_FILE_SECTIONS_H
#define INGOT_FRONTEND_FILE_SECTIONS_H

#include "frontend/evaluator/evaluator.h"

/* `dims` holds the bounds of the dims that the inputs name. Either section may be null. */
void ingot_read_inputs_section(ingot_evaluator *e, const ingot_yaml *inputs, const ingot_yaml *dims,
                               ingot_graph_file *file);
/* Relative paths start beside `graph_path`. */
void ingot_read_weights_section(ingot_evaluator *e, const ingot_yaml *weights, const char *graph_path,
                                const ingot_read_options *options, ingot_graph_file *file);

/* For ingot_named_type: a tensor's type, a few values' in brackets, or a description. */
const char *ingot_type_of(ingot_builder *b, const ingot_value *value);

/* A file's bytes, terminated. It may be a pipe. */
ingot_string ingot_read_file(ingot_session *session, const char *path, size_t most_bytes);

#endif
