/* Loads an object into this process with LLJIT, which finds the runtime's routines and libm here too. */
#include "codegen/error.h"
#include "codegen/object.h"
#include <llvm-c/Core.h>
#include <llvm-c/LLJIT.h>
#include <string.h>

static void release_jit(void *jit) {
    LLVMConsumeError(LLVMOrcDisposeLLJIT(jit));
}

/* A weight is used in place, unless its file holds it less aligned than an object would. */
static const void *const *align_weights(const ingot_descriptor *d) {
    const void **table = INGOT_NEW(d->session, const void *, d->code.weight_count);
    for (int64_t k = 0; k < d->code.weight_count; k++) {
        table[k] = d->code.weights[k];
        if ((uintptr_t)table[k] % INGOT_WEIGHT_ALIGNMENT == 0) continue;
        char *room = ingot_allocate(d->session, d->weight_bytes[k] + INGOT_WEIGHT_ALIGNMENT, 1);
        table[k] = memcpy(room + -(uintptr_t)room % INGOT_WEIGHT_ALIGNMENT, table[k], d->weight_bytes[k]);
    }
    return table;
}

const ingot_model *ingot_load_object(const ingot_object *object) {
    const ingot_descriptor *d = object->descriptor;
    ingot_session *session = d->session;
    LLVMOrcLLJITRef jit;
    ingot_check_llvm(session, LLVMOrcCreateLLJIT(&jit, nullptr));
    ingot_on_release(session, release_jit, jit);
    LLVMMemoryBufferRef bytes = LLVMCreateMemoryBufferWithMemoryRange(object->bytes, object->size, "", false);
    ingot_check_llvm(session, LLVMOrcLLJITAddObjectFile(jit, LLVMOrcLLJITGetMainJITDylib(jit), bytes));
    LLVMOrcExecutorAddress address;
    ingot_check_llvm(session,
                     LLVMOrcLLJITLookup(jit, &address, ingot_format(session, "%s_model", d->model.name)));

    ingot_model *model = INGOT_NEW(session, ingot_model, 1);
    ingot_code *code = INGOT_NEW(session, ingot_code, 1);
    *model = *(const ingot_model *)address;
    *code = *model->code;
    model->code = code;
    code->weights = align_weights(d);
    code->checks = d->code.checks; /* which name the graph file by its whole path */
    return model;
}
