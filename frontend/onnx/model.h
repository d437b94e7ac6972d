/* An ONNX file as protobuf messages, and its tensors as the runtime's. All of it lasts with the session. */
#ifndef INGOT_FRONTEND_ONNX_MODEL_H
#define INGOT_FRONTEND_ONNX_MODEL_H

#include "frontend/names.h"
#include "onnx.pb-c.h"

typedef struct onnx_model {
    ingot_session *session;
    const char *path;
    Onnx__ModelProto *proto;
    ingot_words files;         /* that were read */
    ingot_dictionary external; /* their contents, by location */
} onnx_model;

/* `bytes` is null to read the file. */
onnx_model onnx_open_model(ingot_session *session, const char *path, const void *bytes, size_t size);
ProtobufCBinaryData onnx_map_file(ingot_session *session, const char *path);
/* Null if the bytes are no such message. */
void *onnx_unpack(ingot_session *session, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes);

/* Fails on a type that Ingot lacks. */
ingot_type onnx_dtype(ingot_session *session, int64_t data_type);
ingot_tensor onnx_read_tensor(onnx_model *model, const Onnx__TensorProto *proto);
ingot_string *onnx_strings(ingot_session *session, const ProtobufCBinaryData *items, size_t count);

/* The same bytes, terminated. */
const char *onnx_bytes_text(ingot_session *session, ProtobufCBinaryData bytes);
/* Null if the value is no tensor. */
const Onnx__TypeProto__Tensor *onnx_tensor_type(const Onnx__ValueInfoProto *info);

/* protobuf-c leaves a missing string null. */
static inline const char *onnx_text(const char *text) {
    return text ? text : "";
}

#endif
