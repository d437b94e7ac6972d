/* The entry, its parts and its kernels, and the calls between them. */
#include "codegen/emit/emitter.h"
#include <string.h>

enum {
    MAX_STATEMENTS = 400, /* in a part of the entry, since LLVM's time grows faster than they do */
    OPERATIONS_A_STATEMENT = 2
};

static void set_attribute(const ingot_emitter *em, LLVMValueRef function, const char *key,
                          const char *value) {
    LLVMAddAttributeAtIndex(
        function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(em->context, key, (unsigned)strlen(key), value, (unsigned)strlen(value)));
}

/* Starts a function of a worker, a pointer, and two more parameters: a kernel's tasks, or pointers. */
static ingot_frame *open_function(ingot_emitter *em, ingot_frame_kind kind, const char *name) {
    LLVMTypeRef last = kind == INGOT_KERNEL_FRAME ? em->i64 : em->pointer;
    LLVMTypeRef parameters[] = {em->pointer, em->pointer, last, last};
    LLVMTypeRef result = kind == INGOT_PART_FRAME ? em->i64 : LLVMVoidTypeInContext(em->context);
    LLVMValueRef function = LLVMAddFunction(em->module, name, LLVMFunctionType(result, parameters, 4, false));
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMSetUnnamedAddress(function, LLVMGlobalUnnamedAddr); /* so that equal functions can become one */
    LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, ingot_llvm_attribute(em, "nounwind"));
    set_attribute(em, function, "target-cpu", em->variant->cpu);
    set_attribute(em, function, "tune-cpu", em->variant->tune);
    set_attribute(em, function, "target-features", em->variant->features);
    set_attribute(em, function, "min-legal-vector-width", "512");
    set_attribute(em, function, "probe-stack", "inline-asm"); /* or a large frame could skip a guard page */

    ingot_frame *frame = INGOT_NEW(em->session, ingot_frame, 1);
    *frame = (ingot_frame){kind, function};
    ingot_open_scope(em, frame);
    frame->prologue = ingot_llvm_block(em);
    LLVMPositionBuilderAtEnd(em->builder, ingot_llvm_block(em));
    return frame;
}

LLVMValueRef ingot_emit_return(const ingot_emitter *em, bool has_failed) {
    if (em->scope->frame->kind != INGOT_PART_FRAME) return LLVMBuildRetVoid(em->builder);
    return LLVMBuildRet(em->builder, ingot_llvm_int(em->i64, has_failed));
}

/* Ends the current function, and goes back to `caller`, which may be null. */
static void close_function(ingot_emitter *em, LLVMBasicBlockRef caller) {
    ingot_frame *frame = em->scope->frame;
    frame->exit = ingot_emit_return(em, false);
    LLVMPositionBuilderAtEnd(em->builder, frame->prologue);
    LLVMBuildBr(em->builder, LLVMGetNextBasicBlock(frame->prologue));
    ingot_close_scope(em);
    if (caller) LLVMPositionBuilderAtEnd(em->builder, caller);
}

/* Stores what a function captures, and gives the address. `kernel` is the statement that runs it, or null. */
static LLVMValueRef pass_captures(ingot_emitter *em, const ingot_frame *callee,
                                  const ingot_statement *kernel) {
    LLVMValueRef captures = ingot_llvm_temporary(em, callee->capture_bytes);
    for (int k = 0; k < callee->captures.count; k++) {
        ingot_capture capture = callee->captures.items[k];
        const ingot_expr *var = capture.var;
        for (int j = 0; kernel && j < kernel->carries.count; j++)
            if (kernel->carries.items[j].var == capture.var) var = kernel->carries.items[j].first;
        LLVMValueRef value = ingot_emit_value(em, var, 1);
        LLVMSetAlignment(LLVMBuildStore(em->builder, value, ingot_llvm_offset(em, captures, capture.offset)),
                         8);
    }
    return captures;
}

static void leave_unless_zero(const ingot_emitter *em, LLVMValueRef status) {
    LLVMBasicBlockRef failed = ingot_llvm_block(em), next = ingot_llvm_block(em);
    ingot_llvm_mark_unlikely(
        em, LLVMBuildCondBr(em->builder, LLVMBuildIsNotNull(em->builder, status, ""), failed, next), false);
    ingot_llvm_continue_at(em, failed);
    ingot_emit_return(em, true);
    ingot_llvm_continue_at(em, next);
}

void ingot_emit_kernel(ingot_emitter *em, const ingot_statement *s) {
    LLVMValueRef tasks = ingot_emit_value(em, s->value, 1), cycles = ingot_emit_value(em, s->cycles, 1);
    const ingot_frame *kernel = ingot_table_get(&em->kernels, s->original);
    if (!kernel) {
        LLVMBasicBlockRef here = LLVMGetInsertBlock(em->builder);
        kernel = open_function(em, INGOT_KERNEL_FRAME, s->name);
        ingot_bind_value(em, s->begin, LLVMGetParam(kernel->function, 2));
        ingot_bind_value(em, s->end, LLVMGetParam(kernel->function, 3));
        ingot_emit_statements(em, &s->body);
        close_function(em, here);
        ingot_table_put(em->session, &em->kernels, s->original, kernel);
    }
    LLVMValueRef captures = pass_captures(em, kernel, s);
    LLVMValueRef worker = LLVMGetParam(em->scope->frame->function, 0);
    leave_unless_zero(em, ingot_llvm_call(em, "ingot_rt_parallel", em->i64,
                                          INGOT_VALUES(worker, kernel->function, captures, tasks, cycles)));
}

/* ---- The parts of a long entry ---- */

static void emit_part(ingot_emitter *em, const ingot_block *statements) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(em->builder);
    LLVMValueRef worker = LLVMGetParam(em->scope->frame->function, 0), common = ingot_common_memory(em);
    const ingot_frame *part = open_function(em, INGOT_PART_FRAME, "ingot.part");
    ingot_emit_statements(em, statements);
    close_function(em, here);
    LLVMValueRef arguments[] = {worker, pass_captures(em, part, nullptr), common, LLVMGetUndef(em->pointer)};
    leave_unless_zero(em, LLVMBuildCall2(em->builder, LLVMGlobalGetValueType(part->function), part->function,
                                         arguments, 4, ""));
}

/* With those nested in them, but for a kernel's. A long chain of scalar operations counts as several. */
static int count_statements(const ingot_block *block) {
    int count = block->count;
    for (int k = 0; k < block->count; k++) {
        const ingot_statement *s = block->items[k];
        if (s->value) count += s->value->depth / OPERATIONS_A_STATEMENT;
        if (s->kind != INGOT_KERNEL) count += count_statements(&s->body) + count_statements(&s->otherwise);
    }
    return count;
}

void ingot_emit_block(ingot_emitter *em, const ingot_block *block) {
    int most = em->variant->part_statements ? em->variant->part_statements : MAX_STATEMENTS;
    if (em->scope->frame->kind == INGOT_KERNEL_FRAME || count_statements(block) <= most) {
        ingot_emit_statements(em, block);
        return;
    }
    for (int first = 0, end = 0; first < block->count; first = end) {
        for (int count = 0; end < block->count && count < most; end++)
            count += count_statements(&(ingot_block){&block->items[end], 1});
        emit_part(em, &(ingot_block){&block->items[first], end - first});
    }
}

/* What a part allocates must outlast it. */
void ingot_emit_allocate(ingot_emitter *em, const ingot_statement *s) {
    bool is_in_part = em->scope->frame->kind == INGOT_PART_FRAME;
    ingot_bind_value(em, s->var,
                     is_in_part
                         ? ingot_llvm_offset(em, ingot_common_memory(em), ingot_take_common(em, s->bytes, 64))
                         : ingot_llvm_stack(em, s->bytes, 64));
}

/* ---- The entry ---- */

static void release_builder(void *argument) {
    ingot_emitter *em = argument;
    if (em->builder) LLVMDisposeBuilder(em->builder);
    em->builder = nullptr;
}

LLVMValueRef ingot_emit_entry(LLVMModuleRef module, const ingot_program *program, int index,
                              const ingot_variant *variant) {
    ingot_builder *b = program->graph;
    ingot_block body = ingot_legalize(b, &variant->target, &program->entries[index]);
    LLVMContextRef context = LLVMGetModuleContext(module);
    ingot_emitter *em = INGOT_NEW(b->session, ingot_emitter, 1);
    *em = (ingot_emitter){.session = b->session,
                          .variant = variant,
                          .target = &variant->target,
                          .is_x86 = strncmp(LLVMGetTarget(module), "x86", 3) == 0,
                          .context = context,
                          .module = module,
                          .i8 = LLVMInt8TypeInContext(context),
                          .i32 = LLVMInt32TypeInContext(context),
                          .i64 = LLVMInt64TypeInContext(context),
                          .pointer = LLVMPointerTypeInContext(context, 0),
                          .memos = INGOT_NEW(b->session, ingot_memo *, (size_t)b->expr_count)};
    ingot_on_release(b->session, release_builder, em);
    em->builder = LLVMCreateBuilderInContext(context);
    LLVMValueRef entry = open_function(em, INGOT_ENTRY_FRAME, "ingot.entry")->function;
    for (unsigned k = 0; k < INGOT_COUNT_OF(program->parameters); k++)
        ingot_bind_value(em, program->parameters[k], LLVMGetParam(entry, 1 + k));
    ingot_emit_block(em, &body);
    close_function(em, nullptr);
    release_builder(em);
    return entry;
}

/* The loop IR is already scheduled, and LLVM's code generator does its own strength reduction and hoisting.
 * Equal kernels are merged first, so that they are simplified once. */
const char *ingot_llvm_passes(bool optimize) {
    return optimize ? "mergefunc,function(early-cse,simplifycfg)" : "";
}
