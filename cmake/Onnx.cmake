# The target ingot_onnx_proto: protobuf-c's bindings for the onnx.proto that ONNX installs.
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)
find_path(ONNX_PROTO_DIR onnx.proto PATH_SUFFIXES onnx REQUIRED)

set(bindings "${PROJECT_BINARY_DIR}/generated/onnx")
file(MAKE_DIRECTORY "${bindings}")
# Made while configuring, so that linters find the header before any build.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${ONNX_PROTO_DIR}/onnx.proto")
if("${ONNX_PROTO_DIR}/onnx.proto" IS_NEWER_THAN "${bindings}/onnx.pb-c.c")
    execute_process(COMMAND "${PROTOC_C}" "--proto_path=${ONNX_PROTO_DIR}" "--c_out=${bindings}" onnx.proto
                    COMMAND_ERROR_IS_FATAL ANY)
endif()
add_library(ingot_onnx_proto STATIC "${bindings}/onnx.pb-c.c")
target_include_directories(ingot_onnx_proto SYSTEM PUBLIC "${bindings}")
target_link_libraries(ingot_onnx_proto PUBLIC PkgConfig::PROTOBUF_C)
