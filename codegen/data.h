/* A descriptor as an LLVM module's constant data. */
#ifndef INGOT_CODEGEN_DATA_H
#define INGOT_CODEGEN_DATA_H

#include "codegen/descriptor.h"
#include <llvm-c/Core.h>

/* Adds the exported NAME_model and returns it. `entries` has one for each variant. The weights' addresses lie
 * in `weight_section`, which is left a stub for ingot_write_object to fill. */
LLVMValueRef ingot_add_descriptor(LLVMModuleRef module, const ingot_descriptor *descriptor,
                                  const LLVMValueRef *entries, const char *weight_section);

/* Renames any kernel that took this name from its node. */
void ingot_reserve_symbol(LLVMModuleRef module, const char *symbol);

#endif
