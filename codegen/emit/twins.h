/* Finds kernels that differ only in their variables, as those of a model's repeated layers do. */
#ifndef INGOT_CODEGEN_EMIT_TWINS_H
#define INGOT_CODEGEN_EMIT_TWINS_H

#include "ir/loop.h"

/* The earliest such twin of a kernel, or the kernel itself. `seen` starts as all zeros, and keeps those that
 * have been given. A twin's captures are added to `out_legal` as legalize.h describes. */
const ingot_statement *ingot_find_twin(ingot_builder *b, ingot_table *seen, const ingot_statement *kernel,
                                       ingot_statement *out_legal);

#endif
