/* A model's descriptor: built once as the runtime's own structs, from which the C header is written, the
 * object's constant data is copied, and a loaded model is called. */
#ifndef INGOT_CODEGEN_DESCRIPTOR_H
#define INGOT_CODEGEN_DESCRIPTOR_H

#include "codegen/target.h"
#include "ir/loop.h"
#include "runtime/abi.h"

constexpr int INGOT_WEIGHT_ALIGNMENT = 64;

typedef struct ingot_descriptor {
    ingot_session *session;
    ingot_model model;
    ingot_code code; /* its variants have no entries, and its weights may lie at any alignment */
    const char **input_texts, **output_texts; /* "float32[2 * batch, 3]" */
    int64_t *weight_bytes;                    /* 0 for an external weight */
    /* Where each weight lies among all of them, and, last, their size together. */
    int64_t *weight_offsets;
} ingot_descriptor;

/* Describes the inputs and outputs. Call it before the passes, which rewrite them. */
ingot_descriptor *ingot_describe_graph(ingot_builder *graph);
/* Adds the variants, weights, checks and memory. */
void ingot_describe_program(ingot_descriptor *descriptor, const ingot_program *program,
                            const ingot_machine *machine);

#endif
