/* The compiler as a library. Every function fails the session on a mistake (see ir/session.h), and every
 * result lasts as long as the session.
 *
 *     ingot_compilation c = ingot_lower(ingot_read_graph(session, "g.yaml", null)->graph, &settings);
 *     const ingot_model *model = ingot_load_model(&c);
 */
#ifndef INGOT_DRIVER_COMPILE_H
#define INGOT_DRIVER_COMPILE_H

#include "codegen/object.h"

/* All zeros gives optimised code for this machine. */
typedef struct ingot_settings {
    const ingot_machine *machine;
    bool is_reference;      /* -O0: no fusion, and scalar loops */
    const char *dump_after; /* a name from ingot_step_name, "all", or null */
    FILE *dump;
    int part_statements; /* as in codegen/emit.h; tests lower it */
} ingot_settings;

typedef struct ingot_compilation {
    ingot_settings settings;
    const ingot_program *program;
    const ingot_descriptor *descriptor;
} ingot_compilation;

/* The name of pass or code generation stage number `index`, or null after the last. */
const char *ingot_step_name(int index);

/* Runs the passes, which rewrite the graph. */
ingot_compilation ingot_lower(ingot_builder *graph, const ingot_settings *settings);
ingot_object ingot_compile(const ingot_compilation *compilation, ingot_object_kind kind);
/* Compiles, and loads the code into this process. */
const ingot_model *ingot_load_model(const ingot_compilation *compilation);
/* A context for calling it. `options` may be null. */
ingot_context *ingot_new_context(ingot_session *session, const ingot_options *options);

#endif
