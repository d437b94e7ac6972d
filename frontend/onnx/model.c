/* Reads the file and decodes its tensors, trusting no size, count or path in it. */
#include "frontend/onnx/model.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void unmap(void *argument) {
    const ProtobufCBinaryData *mapping = argument;
    munmap(mapping->data, mapping->len);
}

ProtobufCBinaryData onnx_map_file(ingot_session *session, const char *path) {
    ProtobufCBinaryData *mapping = INGOT_NEW(session, ProtobufCBinaryData, 1);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) ingot_session_fail(session, "cannot read %s: %s", path, strerror(errno));
    struct stat status;
    bool is_regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    mapping->len = is_regular ? (size_t)status.st_size : 0;
    mapping->data =
        mapping->len ? mmap(nullptr, mapping->len, PROT_READ, MAP_PRIVATE, file, 0) : (void *)mapping;
    int error = errno;
    close(file);
    if (!is_regular || mapping->data == MAP_FAILED)
        ingot_session_fail(session, "cannot read %s: %s", path,
                           is_regular ? strerror(error) : "it is not a regular file");
    if (mapping->len) ingot_on_release(session, unmap, mapping);
    return *mapping;
}

/* ---- Messages ---- */

typedef struct unpacker {
    ingot_session *session;
    uintptr_t first_frame;
} unpacker;

/* protobuf-c recurses without a limit, but allocates at each level, so this is where nesting is bounded. */
static void *allocate(void *context, size_t size) {
    enum { MAX_STACK_BYTES = 256 << 10 }; /* some hundreds of levels */
    const unpacker *u = context;
    if (u->first_frame - (uintptr_t)__builtin_frame_address(0) > MAX_STACK_BYTES)
        ingot_session_fail(u->session, "the model's messages nest too deeply");
    return ingot_allocate(u->session, 1, size);
}

static void keep(void *context, void *memory) {
    (void)context, (void)memory;
}

void *onnx_unpack(ingot_session *session, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData bytes) {
    unpacker u = {session, (uintptr_t)__builtin_frame_address(0)};
    ProtobufCAllocator allocator = {allocate, keep, &u};
    return bytes.len <= INT32_MAX ? protobuf_c_message_unpack(type, &allocator, bytes.len, bytes.data)
                                  : nullptr;
}

onnx_model onnx_open_model(ingot_session *session, const char *path, const void *bytes, size_t size) {
    static const char pointer[] = "version https://git-lfs";
    onnx_model model = {session, path};
    ProtobufCBinaryData file =
        bytes ? (ProtobufCBinaryData){size, (void *)bytes} : onnx_map_file(session, path);
    INGOT_PUSH(session, model.files, path);
    if (file.len >= sizeof pointer && memcmp(file.data, pointer, sizeof pointer - 1) == 0)
        ingot_session_fail(session, "this is a Git LFS pointer, not the model; fetch it with `git lfs pull`");
    model.proto = onnx_unpack(session, &onnx__model_proto__descriptor, file);
    if (!model.proto || !model.proto->graph)
        ingot_session_fail(session, "this is not an ONNX model, or it is cut short");
    return model;
}

/* ---- External data ---- */

static const char *folder_of(ingot_session *session, const char *path) {
    return ingot_format(session, "%.*s", (int)(basename(path) - path), path);
}

static const char *resolve(ingot_session *session, const char *path) {
    char resolved[PATH_MAX];
    if (!realpath(path, resolved)) ingot_session_fail(session, "cannot read %s: %s", path, strerror(errno));
    return ingot_format(session, "%s", resolved);
}

static bool is_in_folder_of(ingot_session *session, const char *path, const char *neighbour) {
    const char *folder = folder_of(session, neighbour);
    return strncmp(path, folder, strlen(folder)) == 0;
}

/* Links are followed. If the model is itself one, as in a download cache, its target's folder counts too. */
static ProtobufCBinaryData map_external(onnx_model *model, const char *location) {
    ingot_session *session = model->session;
    ProtobufCBinaryData *file = ingot_lookup(&model->external, location);
    if (file) return *file;
    const char *folder = folder_of(session, model->path);
    const char *path = ingot_format(session, "%s%s", folder, location), *real = nullptr;
    if (*location != '/' && !strstr(ingot_format(session, "/%s/", location), "/../"))
        real = resolve(session, path);
    const char *home = ingot_format(session, "%s/", resolve(session, *folder ? folder : "."));
    if (!real || !(is_in_folder_of(session, real, home) ||
                   is_in_folder_of(session, real, resolve(session, model->path))))
        ingot_session_fail(session, "its external data '%s' lies outside the model's folder", location);
    file = INGOT_NEW(session, ProtobufCBinaryData, 1);
    *file = onnx_map_file(session, real);
    ingot_define(session, &model->external, location, file);
    INGOT_PUSH(session, model->files, path);
    return *file;
}

static const char *external_field(const Onnx__TensorProto *proto, const char *key) {
    for (size_t k = 0; k < proto->n_external_data; k++)
        if (strcmp(onnx_text(proto->external_data[k]->key), key) == 0) return proto->external_data[k]->value;
    return nullptr;
}

static size_t external_number(ingot_session *session, const Onnx__TensorProto *proto, const char *key,
                              size_t fallback) {
    const char *text = external_field(proto, key);
    if (!text) return fallback;
    if (!*text || text[strspn(text, "0123456789")])
        ingot_session_fail(session, "the %s of its external data, '%s', is not a number", key, text);
    return strtoull(text, nullptr, 10);
}

static ProtobufCBinaryData read_external(onnx_model *model, const Onnx__TensorProto *proto, size_t size) {
    const char *location = onnx_text(external_field(proto, "location"));
    ProtobufCBinaryData file = map_external(model, location);
    size_t offset = external_number(model->session, proto, "offset", 0);
    size_t length = external_number(model->session, proto, "length", size);
    if (offset > file.len || length > file.len - offset)
        ingot_session_fail(model->session, "its %zu bytes at offset %zu lie past the end of '%s'", length,
                           offset, location);
    return (ProtobufCBinaryData){length, file.data + offset};
}

/* ---- Tensors ---- */

ingot_type onnx_dtype(ingot_session *session, int64_t data_type) {
    /* By TensorProto.DataType. */
    static const char *const names[] = {
        "undefined",      "float32",  "uint8",        "int8",           "uint16",
        "int16",          "int32",    "int64",        "string",         "bool",
        "float16",        "float64",  "uint32",       "uint64",         "complex64",
        "complex128",     "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2",
        "float8e5m2fnuz", "uint4",    "int4",         "float4e2m1",     "float8e8m0",
        "uint2",          "int2"};
    if (data_type < 0 || data_type >= (int64_t)INGOT_COUNT_OF(names))
        ingot_session_fail(session, "the data type %lld is not supported", (long long)data_type);
    ingot_type dtype = ingot_find_dtype(names[data_type]);
    if (dtype < 0) ingot_session_fail(session, "the data type %s is not supported", names[data_type]);
    return dtype;
}

ingot_string *onnx_strings(ingot_session *session, const ProtobufCBinaryData *items, size_t count) {
    ingot_string *strings = INGOT_NEW(session, ingot_string, count);
    for (size_t k = 0; k < count; k++)
        strings[k] = (ingot_string){items[k].len ? (const char *)items[k].data : "", (int64_t)items[k].len};
    return strings;
}

const char *onnx_bytes_text(ingot_session *session, ProtobufCBinaryData bytes) {
    return ingot_format(session, "%.*s", (int)bytes.len, onnx_text((const char *)bytes.data));
}

const Onnx__TypeProto__Tensor *onnx_tensor_type(const Onnx__ValueInfoProto *info) {
    bool is_tensor = info->type && info->type->value_case == ONNX__TYPE_PROTO__VALUE_TENSOR_TYPE;
    return is_tensor ? info->type->tensor_type : nullptr;
}

/* The low `bytes` of each of a field's words. Every host is little-endian. */
static ProtobufCBinaryData narrow(ingot_session *session, const void *words, size_t count, size_t word_bytes,
                                  size_t bytes) {
    if (bytes == word_bytes) return (ProtobufCBinaryData){count * bytes, (void *)words};
    uint8_t *data = ingot_allocate(session, count, bytes);
    for (size_t k = 0; k < count; k++)
        memcpy(data + k * bytes, (const char *)words + k * word_bytes, bytes);
    return (ProtobufCBinaryData){count * bytes, data};
}

static ProtobufCBinaryData read_typed(ingot_session *session, const Onnx__TensorProto *p, ingot_type dtype) {
    size_t bytes = (size_t)ingot_type_bytes(ingot_part_type(dtype));
    switch (ingot_part_type(dtype)) {
    case INGOT_FLOAT32: return narrow(session, p->float_data, p->n_float_data, 4, bytes);
    case INGOT_FLOAT64: return narrow(session, p->double_data, p->n_double_data, 8, bytes);
    case INGOT_INT64: return narrow(session, p->int64_data, p->n_int64_data, 8, bytes);
    case INGOT_UINT32:
    case INGOT_UINT64: return narrow(session, p->uint64_data, p->n_uint64_data, 8, bytes);
    default: return narrow(session, p->int32_data, p->n_int32_data, 4, bytes);
    }
}

static ProtobufCBinaryData read_data(onnx_model *model, const Onnx__TensorProto *p, ingot_type dtype,
                                     size_t size) {
    if (dtype == INGOT_STRING)
        return (ProtobufCBinaryData){p->n_string_data * sizeof(ingot_string),
                                     (void *)onnx_strings(model->session, p->string_data, p->n_string_data)};
    if (p->data_location == ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL) return read_external(model, p, size);
    return p->has_raw_data ? p->raw_data : read_typed(model->session, p, dtype);
}

ingot_tensor onnx_read_tensor(onnx_model *model, const Onnx__TensorProto *proto) {
    const double most_elements = 0x1p47;
    ingot_session *session = model->session;
    ingot_tensor tensor = {.dtype = onnx_dtype(session, proto->data_type), .rank = (int32_t)proto->n_dims};
    if (proto->n_dims > INGOT_MAX_RANK)
        ingot_session_fail(session, "it has %zu dims, but a tensor has at most %d", proto->n_dims,
                           INGOT_MAX_RANK);
    double extent = 1;
    for (int k = 0; k < tensor.rank; k++) {
        tensor.shape[k] = proto->dims[k];
        extent *= proto->dims[k] ? (double)proto->dims[k] : 1;
        if (extent < 0 || extent > most_elements)
            ingot_session_fail(session, "it cannot have a dim of %lld", (long long)proto->dims[k]);
    }
    size_t item_bytes = (size_t)ingot_type_bytes(tensor.dtype);
    size_t size = (size_t)ingot_element_count(&tensor) * item_bytes;
    ProtobufCBinaryData data = read_data(model, proto, tensor.dtype, size);
    if (data.len != size)
        ingot_session_fail(session, "its shape needs %zu bytes of data, but it has %zu", size, data.len);
    tensor.data = data.data;
    if ((uintptr_t)data.data % item_bytes != 0 && size > 0)
        tensor.data = memcpy(ingot_allocate(session, 1, size), data.data, size);
    return tensor;
}
