# Builds the runtime for the compiler's own use, and the copy in the build directory that users' programs link.
# They are one and the same unless the build is instrumented.
if(INGOT_SANITIZE)
    add_compile_options(-fsanitize=${INGOT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${INGOT_SANITIZE})
endif()
if(INGOT_COVERAGE)
    add_compile_options(--coverage -fprofile-update=atomic)
    add_link_options(--coverage)
endif()

set(INGOT_IO ON)
add_subdirectory(runtime)

if(INGOT_SANITIZE OR INGOT_COVERAGE)
    set_target_properties(ingot_rt ingot_io PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/runtime")
    include(ExternalProject)
    ExternalProject_Add(plain_runtime
        SOURCE_DIR "${PROJECT_SOURCE_DIR}/runtime"
        PREFIX "${PROJECT_BINARY_DIR}/separate"
        CMAKE_ARGS "-DCMAKE_C_COMPILER=${CMAKE_C_COMPILER}"
                   "-DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}"
                   "-DCMAKE_ARCHIVE_OUTPUT_DIRECTORY=${PROJECT_BINARY_DIR}"
        BUILD_ALWAYS ON
        INSTALL_COMMAND "")
endif()
