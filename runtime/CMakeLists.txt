# The runtime. This folder also builds alone, with any toolchain and none of the compiler's dependencies.
# It keeps to C11, since the toolchains of other targets and of firmware are often years old.
cmake_minimum_required(VERSION 4.4)
project(IngotRuntime LANGUAGES C)

option(INGOT_THREADS "Give the runtime its own threads, through pthreads" ON)
option(INGOT_IO "Build libingot_io.a, which executables need; it uses yajl and libdeflate" ${PROJECT_IS_TOP_LEVEL})

function(ingot_add_runtime_library name folder)
    file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.[ch]")
    add_library(${name} STATIC ${sources})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C C_STANDARD 11 POSITION_INDEPENDENT_CODE ON)
    target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}/..")
    target_compile_definitions(${name} PRIVATE _GNU_SOURCE=)
    target_compile_options(${name} PRIVATE -O2 -ffp-contract=off -ffunction-sections -fdata-sections)
    # Copies of loops' first tests, and padding, would add a fifteenth to the code.
    target_compile_options(${name} PRIVATE "$<$<C_COMPILER_ID:GNU>:-fno-tree-ch;-falign-jumps=1;-falign-functions=1>")
endfunction()

ingot_add_runtime_library(ingot_rt "${PROJECT_SOURCE_DIR}")
# These run as a model is loaded, or spend their time waiting or in libc, so their size matters more than their speed.
set_source_files_properties(context.c cpu.c feedback.c pool.c special.c special_gamma.c stored_array.c system.c
                            tensor.c weight_files.c weights.c PROPERTIES COMPILE_OPTIONS -Os)
# Nearly every x86-64 processor sorts with wider vectors.
set_source_files_properties(order_128.c PROPERTIES COMPILE_OPTIONS
                            "$<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-Os>")
add_library(Ingot::runtime ALIAS ingot_rt)
target_link_libraries(ingot_rt PUBLIC m)
if(INGOT_THREADS)
    target_link_libraries(ingot_rt PUBLIC -pthread)
else()
    target_compile_definitions(ingot_rt PRIVATE INGOT_NO_THREADS)
endif()

if(INGOT_IO)
    ingot_add_runtime_library(ingot_io "${PROJECT_SOURCE_DIR}/io")
    target_include_directories(ingot_io SYSTEM PUBLIC ${FORMATS_INCLUDE_DIRS})
    target_link_directories(ingot_io PUBLIC ${FORMATS_LIBRARY_DIRS})
    target_link_libraries(ingot_io PUBLIC ingot_rt yajl deflate -pthread)
endif()
