/* Object code: made by LLVM with no weights in it, then written to a file or loaded into this process. */
#ifndef INGOT_CODEGEN_OBJECT_H
#define INGOT_CODEGEN_OBJECT_H

#include "codegen/descriptor.h"
#include <stdio.h>

/* What an object exports besides NAME_model. */
typedef enum ingot_object_kind {
    INGOT_PLAIN_OBJECT,
    INGOT_FOR_SHARED_LIBRARY, /* ingot_library_model, for loaders that do not know the name */
    INGOT_FOR_EXECUTABLE      /* main */
} ingot_object_kind;

typedef struct ingot_object_options {
    const ingot_machine *machine;
    ingot_object_kind kind;
    bool optimize;
    const char *dump_after; /* a stage's name, "all", or null */
    FILE *dump;
    int part_statements; /* as in emit.h */
} ingot_object_options;

/* It lasts as long as the session. */
typedef struct ingot_object {
    const ingot_descriptor *descriptor;
    const ingot_machine *machine;
    const char *bytes; /* an ELF file */
    size_t size;
} ingot_object;

/* The name of stage number `index`, or null after the last. */
const char *ingot_stage_name(int index);

ingot_object ingot_generate_object(const ingot_program *program, const ingot_descriptor *descriptor,
                                   const ingot_object_options *options);

/* Writes the object with its weights. The caller checks the stream for errors. */
void ingot_write_object(const ingot_object *object, FILE *out);

/* The model, which lasts as long as the session and reads the weights where the compiler holds them. */
const ingot_model *ingot_load_object(const ingot_object *object);

#endif
