/* LLVM's errors as the session's. */
#ifndef INGOT_CODEGEN_ERROR_H
#define INGOT_CODEGEN_ERROR_H

#include "ir/session.h"
#include <llvm-c/Error.h>

/* Fails the session if there is an error. What LLVM refuses is the compiler's fault, never the graph's. */
static inline void ingot_check_llvm(ingot_session *session, LLVMErrorRef error) {
    if (!error) return;
    char *message = LLVMGetErrorMessage(error);
    const char *copy = ingot_format(session, "%s", message);
    LLVMDisposeErrorMessage(message);
    ingot_session_fail(session, "internal error in code generation: %s", copy);
}

#endif
