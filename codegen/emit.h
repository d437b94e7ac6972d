/* Loop IR to LLVM IR. */
#ifndef INGOT_CODEGEN_EMIT_H
#define INGOT_CODEGEN_EMIT_H

#include "ir/loop.h"
#include <llvm-c/Core.h>

/* One processor that an object holds code for. */
typedef struct ingot_variant {
    ingot_target target;
    const char *cpu, *tune, *features; /* as LLVM names them */
    bool optimize;
    int part_statements; /* how long a block of the entry may be before it is cut; 0 for the default */
} ingot_variant;

/* Adds entry number `index` of the program, and its kernels, to a module that has its triple and data
 * layout. Returns the ingot_entry. Every function is internal. */
LLVMValueRef ingot_emit_entry(LLVMModuleRef module, const ingot_program *program, int index,
                              const ingot_variant *variant);

/* The LLVM passes that the emitted code relies on, for LLVMRunPasses. */
const char *ingot_llvm_passes(bool optimize);

#endif
