/* Functions and their control flow. */
#include "codegen/emit/emitter.h"
#include <string.h>

enum { MAX_STATEMENTS = 400 }; /* in a part of the entry, since LLVM's time grows faster than they do */

static void emit_statements(ingot_emitter *em, const ingot_block *block);

/* ---- Functions ---- */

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

/* A part tells its caller whether to leave too. */
static LLVMValueRef emit_return(const ingot_emitter *em, bool has_failed) {
    if (em->scope->frame->kind != INGOT_PART_FRAME) return LLVMBuildRetVoid(em->builder);
    return LLVMBuildRet(em->builder, ingot_llvm_int(em->i64, has_failed));
}

/* Ends the current function, and goes back to `caller`, which may be NULL. */
static void close_function(ingot_emitter *em, LLVMBasicBlockRef caller) {
    ingot_frame *frame = em->scope->frame;
    frame->exit = emit_return(em, false);
    LLVMPositionBuilderAtEnd(em->builder, frame->prologue);
    LLVMBuildBr(em->builder, LLVMGetNextBasicBlock(frame->prologue));
    ingot_close_scope(em);
    if (caller) LLVMPositionBuilderAtEnd(em->builder, caller);
}

/* Stores what a function captures, and gives the address. `kernel` is the statement that runs it, or NULL. */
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

/* Tells LLVM that the branch just written seldom goes to its first target. */
static void mark_unlikely(const ingot_emitter *em, LLVMValueRef branch) {
    static const char kind[] = "prof", label[] = "branch_weights";
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(em->context, label, strlen(label)),
                                 LLVMValueAsMetadata(ingot_llvm_int(em->i32, 1)),
                                 LLVMValueAsMetadata(ingot_llvm_int(em->i32, 1 << 20))};
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(em->context, kind, strlen(kind)),
                    LLVMMetadataAsValue(em->context, LLVMMDNodeInContext2(em->context, weights, 3)));
}

static void leave_unless_zero(const ingot_emitter *em, LLVMValueRef status) {
    LLVMBasicBlockRef failed = ingot_llvm_block(em), next = ingot_llvm_block(em);
    mark_unlikely(em,
                  LLVMBuildCondBr(em->builder, LLVMBuildIsNotNull(em->builder, status, ""), failed, next));
    ingot_llvm_continue_at(em, failed);
    emit_return(em, true);
    ingot_llvm_continue_at(em, next);
}

static void emit_kernel(ingot_emitter *em, const ingot_statement *s) {
    LLVMValueRef tasks = ingot_emit_value(em, s->value, 1), cycles = ingot_emit_value(em, s->cycles, 1);
    const ingot_frame *kernel = ingot_table_get(&em->kernels, s->original);
    if (!kernel) {
        LLVMBasicBlockRef here = LLVMGetInsertBlock(em->builder);
        kernel = open_function(em, INGOT_KERNEL_FRAME, s->name);
        ingot_bind_value(em, s->begin, LLVMGetParam(kernel->function, 2));
        ingot_bind_value(em, s->end, LLVMGetParam(kernel->function, 3));
        emit_statements(em, &s->body);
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
    emit_statements(em, statements);
    close_function(em, here);
    LLVMValueRef arguments[] = {worker, pass_captures(em, part, NULL), common, LLVMGetUndef(em->pointer)};
    leave_unless_zero(em, LLVMBuildCall2(em->builder, LLVMGlobalGetValueType(part->function), part->function,
                                         arguments, 4, ""));
}

/* With those nested in them, but for a kernel's. */
static int count_statements(const ingot_block *block) {
    int count = block->count;
    for (int k = 0; k < block->count; k++)
        if (block->items[k]->kind != INGOT_KERNEL)
            count += count_statements(&block->items[k]->body) + count_statements(&block->items[k]->otherwise);
    return count;
}

static void emit_block(ingot_emitter *em, const ingot_block *block) {
    if (em->scope->frame->kind == INGOT_KERNEL_FRAME || count_statements(block) <= MAX_STATEMENTS) {
        emit_statements(em, block);
        return;
    }
    for (int first = 0, end = 0; first < block->count; first = end) {
        for (int count = 0; end < block->count && count < MAX_STATEMENTS; end++)
            count += count_statements(&(ingot_block){&block->items[end], 1});
        emit_part(em, &(ingot_block){&block->items[first], end - first});
    }
}

/* ---- Loops and branches ---- */

/* The values of a statement's carries, as they are at the end of one block. */
typedef struct edge {
    LLVMValueRef *values;
    LLVMBasicBlockRef from;
} edge;

typedef enum { FIRST, VAR, NEXT } carry_part;

static edge evaluate_carries(ingot_emitter *em, const ingot_statement *s, carry_part part) {
    LLVMValueRef *values = INGOT_NEW(em->session, LLVMValueRef, (size_t)s->carries.count);
    for (int k = 0; k < s->carries.count; k++) {
        const ingot_carry *carry = &s->carries.items[k];
        const ingot_expr *e = part == FIRST ? carry->first : part == VAR ? carry->var : carry->next;
        values[k] = ingot_emit_value(em, e, carry->result->lanes);
    }
    return (edge){values, LLVMGetInsertBlock(em->builder)};
}

static LLVMValueRef start_phi(const ingot_emitter *em, LLVMValueRef value, LLVMBasicBlockRef from) {
    LLVMValueRef phi = LLVMBuildPhi(em->builder, LLVMTypeOf(value), "");
    LLVMAddIncoming(phi, &value, &from, 1);
    return phi;
}

static void bind_results(ingot_emitter *em, const ingot_statement *s, int count, edge *edges) {
    for (int k = 0; k < s->carries.count; k++) {
        LLVMValueRef phi = start_phi(em, edges[0].values[k], edges[0].from);
        for (int j = 1; j < count; j++)
            LLVMAddIncoming(phi, &edges[j].values[k], &edges[j].from, 1);
        ingot_bind_value(em, s->carries.items[k].result, phi);
    }
}

/* The test comes first and then after each step, so that invariants run only if a step does. */
static void emit_for(ingot_emitter *em, const ingot_statement *s) {
    LLVMBuilderRef builder = em->builder;
    LLVMValueRef begin = ingot_emit_value(em, s->begin, 1), end = ingot_emit_value(em, s->end, 1);
    edge exits[3] = {evaluate_carries(em, s, FIRST)};
    int exit_count = 1;
    LLVMBasicBlockRef head = ingot_llvm_block(em), exit = ingot_llvm_block(em);
    ingot_llvm_branch(em, LLVMBuildICmp(builder, LLVMIntSLT, begin, end, ""), ingot_llvm_block(em), exit);
    ingot_open_scope(em, NULL);
    ingot_hoist(em, s);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMValueRef entry = LLVMBuildBr(builder, head);

    ingot_llvm_continue_at(em, head);
    ingot_open_scope(em, NULL);
    em->scope->loop_entry = entry;
    LLVMValueRef counter = start_phi(em, begin, before);
    ingot_bind_value(em, s->var, counter);
    for (int k = 0; k < s->carries.count; k++)
        ingot_bind_value(em, s->carries.items[k].var, start_phi(em, exits[0].values[k], before));
    LLVMValueRef *phis = evaluate_carries(em, s, VAR).values;
    if (s->condition) {
        LLVMValueRef goes_on = ingot_emit_value(em, s->condition, 1);
        exits[exit_count++] = (edge){phis, LLVMGetInsertBlock(builder)};
        ingot_llvm_branch(em, goes_on, ingot_llvm_block(em), exit);
    }
    emit_block(em, &s->body);

    edge back = exits[exit_count++] = evaluate_carries(em, s, NEXT);
    LLVMValueRef next = LLVMBuildNSWAdd(builder, counter, ingot_llvm_int(LLVMTypeOf(counter), s->step), "");
    LLVMAddIncoming(counter, &next, &back.from, 1);
    for (int k = 0; k < s->carries.count; k++)
        LLVMAddIncoming(phis[k], &back.values[k], &back.from, 1);
    LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntSLT, next, end, ""), head, exit);
    ingot_close_scope(em);
    ingot_close_scope(em);
    ingot_llvm_continue_at(em, exit);
    bind_results(em, s, exit_count, exits);
}

static void emit_if(ingot_emitter *em, const ingot_statement *s) {
    LLVMValueRef condition = ingot_emit_value(em, s->condition, 1);
    LLVMBasicBlockRef arms[] = {ingot_llvm_block(em), ingot_llvm_block(em)}, join = ingot_llvm_block(em);
    LLVMValueRef branch = LLVMBuildCondBr(em->builder, condition, arms[0], arms[1]);
    if (s->body.count && s->body.items[s->body.count - 1]->kind == INGOT_RETURN) mark_unlikely(em, branch);
    edge edges[2];
    for (int k = 0; k < 2; k++) {
        ingot_llvm_continue_at(em, arms[k]);
        ingot_open_scope(em, NULL);
        emit_block(em, k ? &s->otherwise : &s->body);
        edges[k] = evaluate_carries(em, s, k ? FIRST : NEXT);
        ingot_close_scope(em);
        LLVMBuildBr(em->builder, join);
    }
    ingot_llvm_continue_at(em, join);
    bind_results(em, s, 2, edges);
}

/* ---- Simple statements ---- */

static void emit_let(ingot_emitter *em, const ingot_statement *s) {
    const ingot_expr *e = s->value;
    bool is_fresh = e->op == INGOT_READ || e->op == INGOT_CALL;
    if (is_fresh) ingot_emit_operands(em, e);
    if (s->var)
        ingot_bind_value(em, s->var, is_fresh ? ingot_emit_op(em, e) : ingot_emit_value(em, e, 1));
    else
        ingot_emit_call(em, e, false);
}

static void emit_store(ingot_emitter *em, const ingot_statement *s) {
    LLVMValueRef value = ingot_emit_value(em, s->value, 1);
    ingot_emit_operands(em, s->pointer);
    ingot_emit_store(em, s->pointer, value);
}

/* What a part allocates must outlast it. */
static void emit_allocate(ingot_emitter *em, const ingot_statement *s) {
    bool is_in_part = em->scope->frame->kind == INGOT_PART_FRAME;
    ingot_bind_value(em, s->var,
                     is_in_part
                         ? ingot_llvm_offset(em, ingot_common_memory(em), ingot_take_common(em, s->bytes, 64))
                         : ingot_llvm_stack(em, s->bytes, 64));
}

static void emit_statements(ingot_emitter *em, const ingot_block *block) {
    for (int k = 0; k < block->count; k++) {
        const ingot_statement *s = block->items[k];
        switch (s->kind) {
        case INGOT_LET: emit_let(em, s); break;
        case INGOT_ALLOCATE: emit_allocate(em, s); break;
        case INGOT_STORE: emit_store(em, s); break;
        case INGOT_PREFETCH:
            ingot_emit_operands(em, s->pointer);
            ingot_emit_prefetch(em, s->pointer);
            break;
        case INGOT_FOR: emit_for(em, s); break;
        case INGOT_IF: emit_if(em, s); break;
        case INGOT_KERNEL: emit_kernel(em, s); break;
        case INGOT_RETURN:
            emit_return(em, true);
            ingot_llvm_continue_at(em, ingot_llvm_block(em));
            break;
        }
    }
}

static void release_builder(void *argument) {
    ingot_emitter *em = argument;
    if (em->builder) LLVMDisposeBuilder(em->builder);
    em->builder = NULL;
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
    emit_block(em, &body);
    close_function(em, NULL);
    release_builder(em);
    return entry;
}

/* The loop IR is already scheduled, and LLVM's code generator does its own strength reduction and hoisting.
 * Equal kernels are merged first, so that they are simplified once. */
const char *ingot_llvm_passes(bool optimize) {
    return optimize ? "mergefunc,function(early-cse,simplifycfg)" : "";
}
