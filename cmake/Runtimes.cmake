# Builds the runtime for the compiler's own use, and the copies that it links into users' programs: those in
# the build directory for this machine, and those in ingot-ARCHITECTURE for others.
include(ExternalProject)

# A build of runtime/ with a compiler of its own and none of this project's flags.
function(add_separate_runtime name compiler directory)
    ExternalProject_Add(${name}
        SOURCE_DIR "${PROJECT_SOURCE_DIR}/runtime"
        PREFIX "${PROJECT_BINARY_DIR}/separate"
        CMAKE_ARGS "-DCMAKE_C_COMPILER=${compiler}" "-DCMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER}"
                   "-DCMAKE_ARCHIVE_OUTPUT_DIRECTORY=${directory}" ${ARGN}
        BUILD_ALWAYS ON
        INSTALL_COMMAND "")
    set(separate_runtimes ${separate_runtimes} ${name} PARENT_SCOPE)
endfunction()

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

if(INGOT_SANITIZE OR INGOT_COVERAGE) # an instrumented library would not link into a plain program
    set_target_properties(ingot_rt ingot_io PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/runtime")
    add_separate_runtime(runtime-plain "${CMAKE_C_COMPILER}" "${PROJECT_BINARY_DIR}")
endif()
foreach(architecture IN LISTS INGOT_CROSS_RUNTIMES)
    add_separate_runtime(runtime-${architecture} ${architecture}-linux-gnu-gcc
                         "${PROJECT_BINARY_DIR}/ingot-${architecture}"
                         -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=${architecture})
endforeach()
