# Builds the compiler (ingot), the runtime (libingot_rt.a) and the tensor-file library (libingot_io.a).
# Sources are found by folder, so a new file needs no edit here.
cmake_minimum_required(VERSION 3.20)
project(Ingot VERSION 0.1.0 LANGUAGES C)

set(top_level OFF)
if(CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(top_level ON)
endif()
option(INGOT_TESTS "Build the tests" ${top_level})
option(INGOT_WERROR "Treat warnings as errors" ${top_level})
option(INGOT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(INGOT_COVERAGE "Record line coverage for gcov" OFF)

set(CMAKE_C_STANDARD 11)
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
if(INGOT_SANITIZE)
    add_compile_options(-g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
endif()
if(INGOT_COVERAGE)
    add_compile_options(--coverage -fprofile-update=atomic)
    add_link_options(--coverage)
endif()
add_link_options(-Wl,--warn-unresolved-symbols)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(FORMATS REQUIRED IMPORTED_TARGET yajl minizip zlib)
include(cmake/Llvm.cmake)

file(GLOB sources CONFIGURE_DEPENDS runtime/*.c)
add_library(ingot_rt STATIC ${sources} cmake/empty.c)
target_link_libraries(ingot_rt PUBLIC m Threads::Threads)

file(GLOB sources CONFIGURE_DEPENDS runtime/io/*.c)
add_library(ingot_io STATIC ${sources} cmake/empty.c)
target_link_libraries(ingot_io PUBLIC ingot_rt PkgConfig::FORMATS)

foreach(library ingot_rt ingot_io)
    set_target_properties(${library} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_compile_options(${library} PRIVATE -O2 -ffunction-sections -fdata-sections)
endforeach()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ir/*.c frontend/*.c passes/*.c codegen/*.c driver/*.c)
list(FILTER sources EXCLUDE REGEX "/driver/main\\.c$")
add_library(ingot_compiler STATIC ${sources} cmake/empty.c)
target_compile_definitions(ingot_compiler PUBLIC INGOT_VERSION="${PROJECT_VERSION}")
target_link_libraries(ingot_compiler PUBLIC ingot_io ingot_llvm PkgConfig::YAML)
# Loaded models find the runtime's routines in the process, so a program that compiles holds them all.
target_sources(ingot_compiler INTERFACE $<TARGET_OBJECTS:ingot_rt>)
target_link_options(ingot_compiler INTERFACE "LINKER:--export-dynamic-symbol=ingot_*"
                    "LINKER:--no-as-needed,-lm,--as-needed")

if(EXISTS "${PROJECT_SOURCE_DIR}/driver/main.c")
    add_executable(ingot driver/main.c)
    target_link_libraries(ingot PRIVATE ingot_compiler)
endif()

if(INGOT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
