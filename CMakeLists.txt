# Builds the compiler (ingot), the runtime (libingot_rt.a) and the tensor-file library (libingot_io.a).
# Sources are found by folder, so a new file needs no edit here.
cmake_minimum_required(VERSION 4.4)
project(Ingot VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Ahead-of-time compiler for tensor programs with ragged tensors and strings")

include(cmake/IngotAddModel.cmake)
if(CMAKE_CROSSCOMPILING AND NOT PROJECT_IS_TOP_LEVEL)
    include(cmake/CrossSubproject.cmake)
    return()
endif()

if((CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16) OR
   (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 22))
    message(FATAL_ERROR "Ingot needs GCC 16 or Clang 22, but ${CMAKE_C_COMPILER} is ${CMAKE_C_COMPILER_VERSION}")
endif()

# A compiler other than CI's may know new warnings, which should not stop a user's build.
set(like_ci OFF)
if(PROJECT_IS_TOP_LEVEL AND "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}" MATCHES "^GNU 16\\.")
    set(like_ci ON)
endif()
option(INGOT_WERROR "Treat warnings as errors" ${like_ci})
option(INGOT_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(INGOT_COVERAGE "Record line coverage for gcov" OFF)
set(INGOT_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

include(GNUInstallDirs)
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
include_directories("${PROJECT_SOURCE_DIR}")
add_compile_definitions(_GNU_SOURCE=)
add_compile_options(-Wall -Wextra -Wshadow -Wvla -Wno-missing-field-initializers
                    -ffp-contract=off)
if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O1 -g1) # quick to build and to run, with assertions
endif()
set(CMAKE_COMPILE_WARNING_AS_ERROR ${INGOT_WERROR})

find_package(PkgConfig REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(FORMATS REQUIRED yajl libdeflate)
include(cmake/Llvm.cmake)
include(cmake/Onnx.cmake)
include(cmake/Runtimes.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ir/*.c frontend/*.c passes/*.c codegen/*.c driver/*.c)
list(FILTER sources EXCLUDE REGEX "/driver/main\\.c$")
add_library(ingot_compiler STATIC ${sources})
if(NOT CMAKE_BUILD_TYPE) # the frontend and every pass spend most of their time building expressions
    file(GLOB builder_sources ir/*.c)
    set_property(SOURCE ${builder_sources} PROPERTY COMPILE_OPTIONS -O2)
endif()
file(RELATIVE_PATH libraries_from_command "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_property(SOURCE driver/link.c PROPERTY COMPILE_DEFINITIONS
             INGOT_LIBRARIES_FROM_COMMAND="${libraries_from_command}")
target_compile_definitions(ingot_compiler PUBLIC INGOT_VERSION="${PROJECT_VERSION}")
target_link_libraries(ingot_compiler PUBLIC ingot_io ingot_llvm ingot_onnx_proto PkgConfig::YAML)
# Loaded models find the runtime's routines in the process, so a program that compiles holds them all.
target_sources(ingot_compiler INTERFACE $<TARGET_OBJECTS:ingot_rt>)
target_link_options(ingot_compiler INTERFACE "LINKER:--export-dynamic-symbol=ingot_*"
                    "LINKER:--push-state,--no-as-needed,-lm,--pop-state")

add_executable(ingot driver/main.c)
add_executable(Ingot::ingot ALIAS ingot)
target_link_libraries(ingot PRIVATE ingot_compiler)
set_target_properties(ingot PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
if(TARGET plain_runtime)
    add_dependencies(ingot plain_runtime)
endif()

if(PROJECT_IS_TOP_LEVEL)
    include(cmake/Install.cmake)
endif()
if(INGOT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
