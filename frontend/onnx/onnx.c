/* The ways in. A model is read by way of its text, so it compiles just as its imported file does. */
#include "frontend/onnx/node.h"
#include <string.h>
#include <strings.h>

bool ingot_is_onnx_path(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ".onnx") == 0;
}

static ingot_import import_bytes(ingot_session *session, const char *path, const char *bytes, size_t size,
                                 const char *weight_file) {
    ingot_source *source = INGOT_NEW(session, ingot_source, 1);
    source->path = ingot_format(session, "%s", path);
    session->at = (ingot_location){source};
    return onnx_import(onnx_open_model(session, source->path, bytes, size), weight_file);
}

ingot_import ingot_import_onnx(ingot_session *session, const char *path, const char *weight_file) {
    return import_bytes(session, path, nullptr, 0, weight_file);
}

ingot_graph_file *ingot_read_onnx(ingot_session *session, const char *path,
                                  const ingot_read_options *options) {
    ingot_read_options own = options ? *options : (ingot_read_options){};
    ingot_import import = import_bytes(session, path, own.text, own.text_bytes, "model.safetensors");
    ingot_dictionary weights = {};
    for (int k = 0; k < import.weights.count; k++)
        ingot_define(session, &weights, import.weight_types.items[k].name, &import.weights.items[k]);
    own.text = import.text;
    own.text_bytes = strlen(import.text);
    own.weights = &weights;
    ingot_graph_file *file = ingot_read_graph(session, path, &own);
    for (int k = 0; k < import.files.count; k++)
        INGOT_PUSH(session, file->files, import.files.items[k]);
    return file;
}
