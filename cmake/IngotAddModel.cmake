#[[
ingot_add_model(NAME GRAPH file.yaml [CPU cpu...] [TARGET triple] [DEFINES name=value...] [OPTIONS option...])

Makes the library target NAME. Whatever links it can include "NAME.h" and call NAME_run, and gets the runtime.
The model is compiled again when the graph, one of its weight files or the compiler changes.
]]
cmake_policy(VERSION 4.4)

function(ingot_add_model name)
    cmake_parse_arguments(PARSE_ARGV 1 model "" "GRAPH;TARGET" "CPU;DEFINES;OPTIONS")
    if(NOT model_GRAPH OR model_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: ingot_add_model(NAME GRAPH file.yaml [CPU ...] [TARGET triple] "
                            "[DEFINES ...] [OPTIONS ...])")
    endif()
    get_filename_component(graph "${model_GRAPH}" ABSOLUTE)
    string(MAKE_C_IDENTIFIER "${name}" prefix)
    set(directory "${CMAKE_CURRENT_BINARY_DIR}/${name}.ingot")
    set(stem "${directory}/${name}")

    if(CMAKE_CROSSCOMPILING AND NOT model_TARGET)
        set(model_TARGET "${CMAKE_SYSTEM_PROCESSOR}-none-elf")
        if(CMAKE_SYSTEM_NAME MATCHES "Linux|Android")
            set(model_TARGET "${CMAKE_SYSTEM_PROCESSOR}-linux-gnu")
        endif()
    endif()
    if(NOT model_CPU)
        set(model_CPU ${INGOT_CPU})
    endif()
    list(TRANSFORM model_DEFINES PREPEND -D OUTPUT_VARIABLE options)
    if(model_TARGET)
        list(APPEND options --target "${model_TARGET}")
    endif()
    if(model_CPU)
        list(JOIN model_CPU , cpus)
        list(APPEND options --cpu "${cpus}")
    endif()

    add_custom_command(
        OUTPUT "${stem}.o" "${stem}.h"
        COMMAND Ingot::ingot compile "${graph}" -o "${stem}.o" --depfile "${stem}.d" --name "${prefix}"
                ${options} ${model_OPTIONS}
        WORKING_DIRECTORY "${CMAKE_BINARY_DIR}"
        DEPENDS "${graph}" Ingot::ingot
        DEPFILE "${stem}.d"
        COMMENT "Compiling model ${name}"
        VERBATIM)

    add_library(${name} STATIC "${stem}.o" "${stem}.h")
    if(CMAKE_C_COMPILER_LOADED)
        set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
    else()
        set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    endif()
    target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${directory}>")
    target_link_libraries(${name} PUBLIC Ingot::runtime)
endfunction()
