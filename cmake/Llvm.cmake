# Defines ingot_llvm, which brings LLVM's C API to whatever links it.
find_program(INGOT_LLVM_CONFIG NAMES llvm-config-22 llvm-config REQUIRED
             DOC "llvm-config of LLVM 22 or newer")

function(ask_llvm result)
    execute_process(COMMAND "${INGOT_LLVM_CONFIG}" ${ARGN} OUTPUT_VARIABLE answer
                    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    separate_arguments(answer UNIX_COMMAND "${answer}")
    set(${result} "${answer}" PARENT_SCOPE)
endfunction()

ask_llvm(llvm_version --version)
if(llvm_version VERSION_LESS 22)
    message(FATAL_ERROR "Ingot needs LLVM 22 or newer, but ${INGOT_LLVM_CONFIG} is ${llvm_version}")
endif()

ask_llvm(llvm_headers --includedir)
ask_llvm(llvm_library --link-shared --libfiles)
# Debian's is a link from a development package, which an installed command should not need.
file(REAL_PATH "${llvm_library}" llvm_library)
add_library(ingot_llvm INTERFACE)
target_include_directories(ingot_llvm SYSTEM INTERFACE ${llvm_headers})
target_link_libraries(ingot_llvm INTERFACE "${llvm_library}")
