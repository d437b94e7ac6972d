# Builds the compiler (ingot), the runtime (libingot_rt.a) and the tensor-file library (libingot_io.a).
# Sources are found by folder, so a new file needs no edit here.
cmake_minimum_required(VERSION 4.4)
project(Ingot VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Ahead-of-time compiler for tensor programs with ragged tensors and strings")

include(cmake/IngotAddModel.cmake)
string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
if(CMAKE_CROSSCOMPILING AND NOT top_level)
    include(cmake/CrossSubproject.cmake)
    return()
endif()

# A compiler other than CI's may know new warnings, which should not stop a user's build.
set(like_ci OFF)
if(top_level AND "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}" MATCHES "^GNU 12\\.")
    set(like_ci ON)
endif()
option(INGOT_WERROR "Treat warnings as errors" ${like_ci})
option(INGOT_TESTS "Build the tests" ${top_level})
option(INGOT_COVERAGE "Record line coverage for gcov" OFF)
set(INGOT_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread")

include(GNUInstallDirs)
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
include_directories("${PROJECT_SOURCE_DIR}")
add_compile_definitions(_GNU_SOURCE=)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wvla -Wno-missing-field-initializers
                    -ffp-contract=off)
if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O1 -g1) # quick to build and to run, with assertions
endif()
if(INGOT_WERROR)
    add_compile_options(-Werror)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(FORMATS REQUIRED yajl libdeflate)
include(cmake/Llvm.cmake)
include(cmake/Onnx.cmake)
include(cmake/Runtimes.cmake)

# Every generated header holds a copy of the runtime's.
file(READ runtime/ingot.h bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(CONFIGURE OUTPUT generated/runtime_header.inc CONTENT "${bytes}\n")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS runtime/ingot.h)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ir/*.c frontend/*.c passes/*.c codegen/*.c driver/*.c)
list(FILTER sources EXCLUDE REGEX "/driver/main\\.c$")
add_library(ingot_compiler STATIC ${sources})
file(RELATIVE_PATH libraries_from_command "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_property(SOURCE driver/link.c PROPERTY COMPILE_DEFINITIONS
             INGOT_LIBRARIES_FROM_COMMAND="${libraries_from_command}")
set_property(SOURCE codegen/header.c PROPERTY INCLUDE_DIRECTORIES "${PROJECT_BINARY_DIR}/generated")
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

if(top_level)
    include(cmake/Install.cmake)
endif()
if(INGOT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
