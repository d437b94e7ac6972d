/* The frontend: a graph file goes in, and a tensor graph comes out. Mistakes fail the session. */
#ifndef INGOT_FRONTEND_FRONTEND_H
#define INGOT_FRONTEND_FRONTEND_H

#include "frontend/op.h"

typedef struct ingot_read_options {
    const char *text; /* the graph itself, or null to read the file */
    size_t text_bytes;
    const char *const *defines; /* overrides of params, each "NAME=VALUE" */
    int define_count;
    /* Null, or from a weight's name to an ingot_tensor that stands in for its file and outlives the session.
     */
    const struct ingot_dictionary *weights;
} ingot_read_options;

typedef struct ingot_named_type {
    const char *name;
    const char *type; /* "float32[batch, 3]"; "(int32[2], int32[2])" for several results */
} ingot_named_type;

typedef struct ingot_graph_file {
    ingot_builder *graph;
    INGOT_LIST(ingot_named_type) inputs, weights, nodes; /* in the file's order */
    INGOT_LIST(const char *) files;                      /* all that were read, once each */
    INGOT_LIST(const ingot_op *) ops;                    /* those that the file calls, once each */
} ingot_graph_file;

/* `path` names the graph in messages, gives the model's default name, and is what weights are relative to.
 * `options` may be null. The result lasts as long as the session. */
ingot_graph_file *ingot_read_graph(ingot_session *session, const char *path,
                                   const ingot_read_options *options);

/* ---- The op table ---- */

typedef struct ingot_library ingot_library;
typedef INGOT_LIST(const ingot_op *) ingot_ops;

ingot_library *ingot_new_library(ingot_builder *b);
/* Every row, sorted by path. */
ingot_ops ingot_list_ops(const ingot_library *library);
/* The op of that name, spelled as a graph may spell it, or null. */
const ingot_op *ingot_find_op(const ingot_library *library, const char *name);
/* The op name most like a misspelt one, or null if none is close. */
const char *ingot_nearest_op(const ingot_library *library, const char *name);

#endif
