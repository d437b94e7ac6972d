/* Copies a descriptor's structs into LLVM constants. Every field is one 64-bit word on the host and on the
 * target alike, so a struct is copied word by word and only its pointers are named here. */
#include "codegen/data.h"
#include <string.h>

typedef struct writer {
    ingot_session *session;
    LLVMModuleRef module;
    LLVMContextRef context;
    LLVMValueRef null;
} writer;

/* A pointer field, and what it points at in the module. */
typedef struct pointer {
    const void *field;
    LLVMValueRef target;
} pointer;

static LLVMValueRef word(const writer *w, int64_t value) {
    return LLVMConstInt(LLVMInt64TypeInContext(w->context), (uint64_t)value, false);
}

static LLVMValueRef record(const writer *w, const void *source, size_t bytes, const pointer *pointers) {
    size_t count = bytes / sizeof(int64_t);
    LLVMValueRef *fields = INGOT_NEW(w->session, LLVMValueRef, count);
    for (const pointer *p = pointers; p->field; p++)
        fields[(const int64_t *)p->field - (const int64_t *)source] = p->target;
    for (size_t k = 0; k < count; k++)
        if (!fields[k]) fields[k] = word(w, ((const int64_t *)source)[k]);
    return LLVMConstStructInContext(w->context, fields, count, false);
}
#define RECORD(w, source, ...) record(w, source, sizeof *(source), (pointer[]){__VA_ARGS__, {}})

static LLVMValueRef global(const writer *w, LLVMValueRef value, const char *name) {
    LLVMValueRef variable = LLVMAddGlobal(w->module, LLVMTypeOf(value), name);
    LLVMSetInitializer(variable, value);
    LLVMSetGlobalConstant(variable, true);
    if (!*name) {
        LLVMSetLinkage(variable, LLVMPrivateLinkage);
        LLVMSetUnnamedAddress(variable, LLVMGlobalUnnamedAddr);
    }
    return variable;
}

static LLVMValueRef text(const writer *w, const char *string) {
    return string ? global(w, LLVMConstStringInContext2(w->context, string, strlen(string), false), "")
                  : w->null;
}

/* The address of an array whose items `convert` makes from those of `items`. */
typedef LLVMValueRef converter(const writer *w, const void *item);
static LLVMValueRef array(const writer *w, const void *items, int64_t count, size_t bytes,
                          converter *convert) {
    if (count == 0) return w->null;
    LLVMValueRef *values = INGOT_NEW(w->session, LLVMValueRef, count);
    for (int64_t k = 0; k < count; k++)
        values[k] = convert(w, (const char *)items + k * bytes);
    return global(w, LLVMConstStructInContext(w->context, values, count, false), "");
}
#define ARRAY(w, items, count, convert) array(w, items, count, sizeof(typeof(*(items))), convert)

static LLVMValueRef convert_word(const writer *w, const void *item) {
    return word(w, *(const int64_t *)item);
}

static LLVMValueRef keep_value(const writer *, const void *item) {
    return *(const LLVMValueRef *)item;
}

static LLVMValueRef convert_dim(const writer *w, const void *item) {
    const ingot_dim *dim = item;
    return RECORD(w, dim, {&dim->name, text(w, dim->name)});
}

static LLVMValueRef convert_type(const writer *w, const void *item) {
    const ingot_tensor_type *type = item;
    LLVMValueRef dims = ARRAY(w, type->dims, type->rank, convert_dim);
    return RECORD(w, type, {&type->name, text(w, type->name)}, {&type->dims, dims});
}

static LLVMValueRef convert_external(const writer *w, const void *item) {
    const ingot_external_weight *weight = item;
    LLVMValueRef path = text(w, weight->path), key = text(w, weight->key);
    return RECORD(w, weight, {&weight->path, path}, {&weight->key, key},
                  {&weight->shape, ARRAY(w, weight->shape, weight->rank, convert_word)});
}

static LLVMValueRef convert_check(const writer *w, const void *item) {
    const ingot_check *check = item;
    const ingot_origin *origin = &check->origin;
    /* With no directory, so that the object is the same wherever it is compiled. */
    LLVMValueRef file = text(w, basename(origin->file));
    LLVMValueRef node = text(w, origin->node), line = text(w, origin->source_line);
    return RECORD(w, check, {&check->message, text(w, check->message)}, {&origin->file, file},
                  {&origin->node, node}, {&origin->source_line, line});
}

static LLVMValueRef add_variants(const writer *w, const ingot_code *code, const LLVMValueRef *entries) {
    LLVMValueRef *records = INGOT_NEW(w->session, LLVMValueRef, code->variant_count);
    for (int64_t k = 0; k < code->variant_count; k++) {
        const ingot_code_variant *variant = &code->variants[k];
        records[k] =
            RECORD(w, variant, {&variant->cpu, text(w, variant->cpu)}, {&variant->entry, entries[k]});
    }
    return ARRAY(w, records, code->variant_count, keep_value);
}

static LLVMValueRef add_weights(const writer *w, const ingot_descriptor *d, const char *section) {
    LLVMTypeRef byte = LLVMInt8TypeInContext(w->context);
    LLVMValueRef stub = global(w, LLVMConstInt(byte, 0, false), "weights");
    LLVMSetLinkage(stub, LLVMPrivateLinkage);
    LLVMSetSection(stub, section);
    LLVMSetAlignment(stub, INGOT_WEIGHT_ALIGNMENT);
    LLVMValueRef *addresses = INGOT_NEW(w->session, LLVMValueRef, d->code.weight_count);
    for (int64_t k = 0; k < d->code.weight_count; k++) {
        LLVMValueRef offset = word(w, d->weight_offsets[k]);
        addresses[k] = d->code.weights[k] ? LLVMConstGEP2(byte, stub, &offset, 1) : w->null;
    }
    return ARRAY(w, addresses, d->code.weight_count, keep_value);
}

static LLVMValueRef add_bounds(const writer *w, const ingot_descriptor *d) {
    const ingot_memory_bounds *bounds = d->code.bounds;
    if (!bounds) return w->null;
    int64_t parts = 0;
    for (int64_t k = 0; k < d->model.output_count; k++)
        parts += 1 + d->model.outputs[k].ragged_rank;
    LLVMValueRef scratch = ARRAY(w, bounds->scratch, d->code.scratch_slots, convert_word);
    LLVMValueRef local = ARRAY(w, bounds->local, d->code.local_slots, convert_word);
    LLVMValueRef outputs = ARRAY(w, bounds->outputs, parts, convert_word);
    return global(
        w,
        RECORD(w, bounds, {&bounds->scratch, scratch}, {&bounds->local, local}, {&bounds->outputs, outputs}),
        "");
}

void ingot_reserve_symbol(LLVMModuleRef module, const char *symbol) {
    LLVMValueRef namesake = LLVMGetNamedFunction(module, symbol);
    if (namesake) LLVMSetValueName2(namesake, "kernel", strlen("kernel"));
}

LLVMValueRef ingot_add_descriptor(LLVMModuleRef module, const ingot_descriptor *descriptor,
                                  const LLVMValueRef *entries, const char *weight_section) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    const writer *w =
        &(writer){descriptor->session, module, context, LLVMConstNull(LLVMPointerTypeInContext(context, 0))};

    const ingot_code *code = &descriptor->code;
    LLVMValueRef variants = add_variants(w, code, entries);
    LLVMValueRef weights = add_weights(w, descriptor, weight_section);
    LLVMValueRef checks = ARRAY(w, code->checks, code->check_count, convert_check);
    LLVMValueRef streamed = ARRAY(w, code->streamed_bytes, code->weight_count, convert_word);
    LLVMValueRef code_record =
        RECORD(w, code, {&code->variants, variants}, {&code->weights, weights}, {&code->checks, checks},
               {&code->bounds, add_bounds(w, descriptor)}, {&code->streamed_bytes, streamed});

    const ingot_model *model = &descriptor->model;
    LLVMValueRef name = text(w, model->name);
    LLVMValueRef inputs = ARRAY(w, model->inputs, model->input_count, convert_type);
    LLVMValueRef outputs = ARRAY(w, model->outputs, model->output_count, convert_type);
    LLVMValueRef externals = ARRAY(w, model->externals, model->external_count, convert_external);
    LLVMValueRef model_record =
        RECORD(w, model, {&model->name, name}, {&model->inputs, inputs}, {&model->outputs, outputs},
               {&model->externals, externals}, {&model->code, global(w, code_record, "")});
    const char *symbol = ingot_format(w->session, "%s_model", model->name);
    ingot_reserve_symbol(module, symbol);
    return global(w, model_record, symbol);
}
