/* Imports an ONNX model as the text of a graph file. docs/importing.md lists what is covered.
 *
 *     model.c      the file: protobuf messages, tensors and external data
 *     script.c     the graph file being written, each line evaluated as it is added
 *     literal.c    constants and dims as text, which is how shape arithmetic disappears
 *     walk.c       graphs, subgraphs and local functions
 *     refusals.c   the list of what cannot be imported
 *     node.h       one node: its signature, arguments and layout, and the programs that ops are written as
 *     ops/         the op table */
#ifndef INGOT_FRONTEND_ONNX_ONNX_H
#define INGOT_FRONTEND_ONNX_ONNX_H

#include "frontend/frontend.h"
#include "frontend/names.h"

typedef struct ingot_import {
    const char *text;
    INGOT_LIST(ingot_tensor_type) weight_types; /* which hold their names */
    INGOT_LIST(ingot_tensor) weights;
    ingot_words files; /* all that were read */
} ingot_import;

bool ingot_is_onnx_path(const char *path);
/* `weight_file` is where the text says that its weights are. Fails with a list of all that is unsupported. */
ingot_import ingot_import_onnx(ingot_session *session, const char *path, const char *weight_file);
/* As ingot_read_graph, with no file in between. If `options` has a text, it is the model's bytes. */
ingot_graph_file *ingot_read_onnx(ingot_session *session, const char *path,
                                  const ingot_read_options *options);

#endif
