# Ingot inside a project that cross-compiles: the runtime is built by that project's toolchain, and the
# compiler by the build machine's.
add_subdirectory(runtime)

set(INGOT_COMMAND "" CACHE FILEPATH "An ingot for the build machine; if empty, one is built")
set(INGOT_HOST_C_COMPILER cc CACHE STRING "The C compiler that builds ingot for the build machine")

add_executable(Ingot::ingot IMPORTED GLOBAL)
if(INGOT_COMMAND)
    set_target_properties(Ingot::ingot PROPERTIES IMPORTED_LOCATION "${INGOT_COMMAND}")
    return()
endif()

include(ExternalProject)
ExternalProject_Add(ingot_for_host
    SOURCE_DIR "${PROJECT_SOURCE_DIR}"
    BINARY_DIR "${PROJECT_BINARY_DIR}/host"
    CMAKE_ARGS "-DCMAKE_C_COMPILER=${INGOT_HOST_C_COMPILER}" -DCMAKE_C_FLAGS= -DCMAKE_TOOLCHAIN_FILE=
               -DINGOT_TESTS=OFF -DINGOT_WERROR=OFF
    BUILD_BYPRODUCTS "${PROJECT_BINARY_DIR}/host/ingot"
    INSTALL_COMMAND "")
set_target_properties(Ingot::ingot PROPERTIES IMPORTED_LOCATION "${PROJECT_BINARY_DIR}/host/ingot")
add_dependencies(Ingot::ingot ingot_for_host)
