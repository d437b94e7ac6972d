/* Writes a model's C header: the runtime's declarations, a struct each for the inputs and the outputs, and
 * NAME_run, which turns those into the tensors that ingot_call takes. */
#include "codegen/header.h"
#include "codegen/identifier.h"
#include <inttypes.h>
#include <string.h>

/* Every generated header holds a copy. */
static const char runtime_header[] = {
#embed "../runtime/ingot.h" suffix(, 0)
};

typedef INGOT_LIST(const char *) texts;

/* One of the two structs. */
typedef struct record {
    ingot_session *session;
    ingot_namespace space;
    texts members;  /* declarations */
    texts tensors;  /* initialisers of ingot_tensors */
    texts readback; /* statements after the call */
} record;

/* Text that can neither end a comment nor start one. */
static const char *as_comment(ingot_session *session, const char *text) {
    char *safe = ingot_format(session, "%s", text);
    for (char *c = safe; *c; c++) {
        bool is_risky_slash = *c == '/' && (c[1] == '*' || (c > safe && strchr("*?", c[-1])));
        if (*c < ' ' || *c > '~' || is_risky_slash) *c = '_';
    }
    return safe;
}

/* A complex number is two of its type, and a 16-bit float its bits. */
static const char *const c_types[INGOT_DTYPE_COUNT] = {
    [INGOT_BOOL] = "bool",          [INGOT_INT8] = "int8_t",       [INGOT_INT16] = "int16_t",
    [INGOT_INT32] = "int32_t",      [INGOT_INT64] = "int64_t",     [INGOT_UINT8] = "uint8_t",
    [INGOT_UINT16] = "uint16_t",    [INGOT_UINT32] = "uint32_t",   [INGOT_UINT64] = "uint64_t",
    [INGOT_FLOAT16] = "uint16_t",   [INGOT_BFLOAT16] = "uint16_t", [INGOT_FLOAT32] = "float",
    [INGOT_FLOAT64] = "double",     [INGOT_COMPLEX64] = "float",   [INGOT_COMPLEX128] = "double",
    [INGOT_STRING] = "ingot_string"};

static void declare(record *r, const char *type, const char *declarator, const char *comment) {
    const char *declaration = ingot_format(r->session, "%s%s;", type, declarator);
    INGOT_PUSH(r->session, r->members,
               ingot_format(r->session, "%-40s /* %s */", declaration, as_comment(r->session, comment)));
}

/* Declares the member TENSOR_WHAT and returns its name. */
static const char *add_member(record *r, const char *type, const char *tensor, const char *what,
                              const char *comment) {
    const char *name =
        ingot_new_identifier(r->session, &r->space, ingot_format(r->session, "%s_%s", tensor, what));
    declare(r, type, name, comment);
    return name;
}

/* "row_splits" for dim 1, then "row_splits_1" and so on, as in data files. */
static const char *of_ragged_dim(ingot_session *session, const char *what, int axis) {
    return axis == 1 ? what : ingot_format(session, "%s_%d", what, axis - 1);
}

static const char *join(ingot_session *session, const char *list, const char *item) {
    return ingot_format(session, "%s%s%s", list, *list ? ", " : "", item);
}

/* The expression for an input's dim. `sizes` has those of the inputs so far. */
static const char *add_dim(record *r, const ingot_tensor_type *type, int axis, const char *const *sizes) {
    ingot_session *s = r->session;
    const ingot_dim *dim = &type->dims[axis];
    if (dim->size >= 0) return ingot_format(s, "%" PRId64, dim->size);
    if (dim->equal_input >= 0) return sizes[dim->equal_input * INGOT_MAX_RANK + dim->equal_axis];
    const char *member;
    if (dim->size == INGOT_DIM_RAGGED) {
        member = add_member(r, "int64_t ", type->name, of_ragged_dim(s, "count", axis),
                            ingot_format(s, "the items of dim %d, in all rows together", axis));
    } else if (dim->name) {
        member = ingot_new_identifier(s, &r->space, dim->name);
        declare(r, "int64_t ", member,
                dim->max == INT64_MAX
                    ? "a size"
                    : ingot_format(s, "a size, %" PRId64 " to %" PRId64, dim->min, dim->max));
    } else {
        member = add_member(r, "int64_t ", type->name, ingot_format(s, "dim%d", axis), "a size");
    }
    return ingot_format(s, "inputs->%s", member);
}

/* The tensors' own members are named first, so that they are the last to need an underscore. */
static const char **name_tensors(record *r, const ingot_tensor_type *types, int64_t count) {
    const char **names = INGOT_NEW(r->session, const char *, count);
    for (int64_t k = 0; k < count; k++)
        names[k] = ingot_new_identifier(r->session, &r->space, types[k].name);
    return names;
}

static record describe_inputs(const ingot_descriptor *d) {
    ingot_session *s = d->session;
    record r = {s};
    const char **names = name_tensors(&r, d->model.inputs, d->model.input_count);
    const char **sizes = INGOT_NEW(s, const char *, (d->model.input_count * INGOT_MAX_RANK));
    for (int64_t k = 0; k < d->model.input_count; k++) {
        const ingot_tensor_type *type = &d->model.inputs[k];
        bool by_value = type->rank == 0 && !ingot_is_complex((ingot_type)type->dtype);
        declare(&r, ingot_format(s, by_value ? "%s " : "const %s *", c_types[type->dtype]), names[k],
                d->input_texts[k]);
        const char *shape = "", *splits = "";
        for (int axis = 0; axis < type->rank; axis++) {
            shape = join(s, shape, sizes[k * INGOT_MAX_RANK + axis] = add_dim(&r, type, axis, sizes));
            if (type->dims[axis].size != INGOT_DIM_RAGGED) continue;
            const char *member =
                add_member(&r, "const int64_t *", type->name, of_ragged_dim(s, "row_splits", axis),
                           "where each row starts, and where the last one ends");
            splits = join(s, splits, ingot_format(s, "inputs->%s", member));
        }
        INGOT_PUSH(s, r.tensors,
                   ingot_format(s, "{(void *)(uintptr_t)%sinputs->%s, INGOT_%s, %d, %d, {%s}, {%s}, 0}",
                                by_value ? "&" : "", names[k],
                                ingot_upper_case(s, ingot_dtype_name((int32_t)type->dtype)), (int)type->rank,
                                (int)type->ragged_rank, *shape ? shape : "0", *splits ? splits : "NULL"));
    }
    return r;
}

static record describe_outputs(const ingot_descriptor *d) {
    ingot_session *s = d->session;
    record r = {s};
    const char **names = name_tensors(&r, d->model.outputs, d->model.output_count);
    for (int k = 0; k < d->model.output_count; k++) {
        const ingot_tensor_type *type = &d->model.outputs[k];
        const char *pointer = ingot_format(s, "%s *", c_types[type->dtype]);
        declare(&r, pointer, names[k], d->output_texts[k]);
        const char *capacity =
            add_member(&r, "int64_t ", type->name, "capacity_bytes", "of your buffer, or 0");
        INGOT_PUSH(s, r.tensors,
                   ingot_format(s, "{outputs->%s, 0, 0, 0, {0}, {NULL}, outputs->%s}", names[k], capacity));
        INGOT_PUSH(s, r.readback, ingot_format(s, "outputs->%s = (%s)out[%d].data;", names[k], pointer, k));
        if (type->rank == 0) continue;
        const char *shape = ingot_new_identifier(s, &r.space, ingot_format(s, "%s_shape", type->name));
        declare(&r, "int64_t ", ingot_format(s, "%s[%d]", shape, (int)type->rank),
                type->ragged_rank ? "its sizes; a ragged dim's is that of all rows together" : "its sizes");
        for (int axis = 0; axis < type->rank; axis++) {
            INGOT_PUSH(s, r.readback,
                       ingot_format(s, "outputs->%s[%d] = out[%d].shape[%d];", shape, axis, k, axis));
            if (type->dims[axis].size != INGOT_DIM_RAGGED) continue;
            const char *splits =
                add_member(&r, "const int64_t *", type->name, of_ragged_dim(s, "row_splits", axis),
                           "always the context's memory");
            INGOT_PUSH(s, r.readback,
                       ingot_format(s, "outputs->%s = out[%d].row_splits[%d];", splits, k, axis - 1));
        }
    }
    return r;
}

static void print_lines(FILE *out, const char *before, const texts *lines, const char *after) {
    for (int k = 0; k < lines->count; k++)
        fprintf(out, "%s%s%s\n", before, lines->items[k], after);
}

static void print_signature(const ingot_descriptor *d, FILE *out) {
    const ingot_model *m = &d->model;
    ingot_session *s = d->session;
    fprintf(out, "/* The model %s, compiled by Ingot. Do not edit.\n *\n", m->name);
    for (int64_t k = 0; k < m->input_count; k++)
        fprintf(out, " *   input  %s: %s\n", as_comment(s, m->inputs[k].name),
                as_comment(s, d->input_texts[k]));
    for (int64_t k = 0; k < m->output_count; k++)
        fprintf(out, " *   output %s: %s\n", as_comment(s, m->outputs[k].name),
                as_comment(s, d->output_texts[k]));
    for (int64_t k = 0; k < m->external_count; k++)
        fprintf(out, " *   weight in %s, for ingot_map_weights\n", as_comment(s, m->externals[k].path));
    fprintf(out, " *\n * %s_run is at the end, after the runtime's declarations. */\n", m->name);
}

static void print_bounds(const ingot_descriptor *d, FILE *out) {
    ingot_session *s = d->session;
    const char *prefix = ingot_upper_case(s, d->model.name);
    ingot_namespace macros = {.is_suffix = true};
    for (const ingot_tensor_type *type = d->model.inputs; type < d->model.inputs + d->model.input_count;
         type++)
        for (const ingot_dim *dim = type->dims; dim < type->dims + type->rank; dim++)
            if (dim->name && dim->equal_input < 0 && dim->max != INT64_MAX)
                fprintf(out, "#define %s_MAX_%s %" PRId64 "\n\n", prefix,
                        ingot_new_identifier(s, &macros, ingot_upper_case(s, dim->name)), dim->max);
    if (d->code.bounds)
        fprintf(out,
                "/* A buffer of this size suits ingot_context_create_in, for every call. */\n"
                "#define %s_BUFFER_BYTES %" PRId64 "\n\n",
                prefix, ingot_buffer_bytes(&d->model));
}

static void print_struct(FILE *out, const char *model, const char *side, const record *r) {
    fprintf(out, "typedef struct %s_%s {\n", model, side);
    print_lines(out, "    ", &r->members, "");
    fprintf(out, "} %s_%s;\n\n", model, side);
}

static void print_tensors(FILE *out, const char *variable, const record *r) {
    fprintf(out, "    %s[] = {\n", variable);
    print_lines(out, "        ", &r->tensors, ",");
    fputs("    };\n", out);
}

static void print_run(const ingot_descriptor *d, FILE *out) {
    const char *name = d->model.name;
    record inputs = describe_inputs(d), outputs = describe_outputs(d);
    bool has_inputs = d->model.input_count > 0;
    if (has_inputs) {
        fputs("/* Row-major, and read in place. */\n", out);
        print_struct(out, name, "inputs", &inputs);
    }
    fputs(
        "/* Start from all zeros, and the context owns each result until its next call. To have one written\n"
        " * to your own buffer, which must not overlap an input, set its pointer and its capacity. */\n",
        out);
    print_struct(out, name, "outputs", &outputs);
    fputs("/* On failure, ingot_error_message(context) says why, and the context stays usable. */\n", out);
    fprintf(out, "static inline ingot_status %s_run(ingot_context *context, ", name);
    if (has_inputs) fprintf(out, "const %s_inputs *inputs, ", name);
    fprintf(out, "%s_outputs *outputs) {\n", name);
    if (has_inputs) print_tensors(out, "const ingot_tensor in", &inputs);
    print_tensors(out, "ingot_tensor out", &outputs);
    fprintf(out, "    ingot_status status = ingot_call(context, &%s_model, %s, out);\n", name,
            has_inputs ? "in" : "NULL");
    fputs("    if (status != INGOT_OK) return status;\n", out);
    print_lines(out, "    ", &outputs.readback, "");
    fputs("    return INGOT_OK;\n}\n\n", out);
}

void ingot_write_header(const ingot_descriptor *descriptor, FILE *out) {
    const char *name = descriptor->model.name;
    print_signature(descriptor, out);
    fprintf(out, "#ifndef INGOT_MODEL_%s_H\n#define INGOT_MODEL_%s_H\n\n#include <stdbool.h>\n\n%s\n", name,
            name, runtime_header);
    fprintf(out,
            "#if INGOT_ABI_VERSION != %d\n#error \"%s was compiled for another version of the Ingot "
            "runtime\"\n#endif\n\n",
            INGOT_ABI_VERSION, name);
    fputs("#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n", out);
    fprintf(out, "extern const ingot_model %s_model;\n\n", name);
    print_bounds(descriptor, out);
    print_run(descriptor, out);
    fputs("#ifdef __cplusplus\n}\n#endif\n#endif\n", out);
}
