/* Statements and their control flow. */
#include "codegen/emit/emitter.h"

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
    ingot_open_scope(em, nullptr);
    ingot_hoist(em, s);
    LLVMBasicBlockRef before = LLVMGetInsertBlock(builder);
    LLVMValueRef entry = LLVMBuildBr(builder, head);

    ingot_llvm_continue_at(em, head);
    ingot_open_scope(em, nullptr);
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
    ingot_emit_block(em, &s->body);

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
    if (s->body.count && s->body.items[s->body.count - 1]->kind == INGOT_RETURN)
        ingot_llvm_mark_unlikely(em, branch, false);
    edge edges[2];
    for (int k = 0; k < 2; k++) {
        ingot_llvm_continue_at(em, arms[k]);
        ingot_open_scope(em, nullptr);
        ingot_emit_block(em, k ? &s->otherwise : &s->body);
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
    (s->kind == INGOT_STREAM ? ingot_emit_stream : ingot_emit_store)(em, s->pointer, value);
}

void ingot_emit_statements(ingot_emitter *em, const ingot_block *block) {
    for (int k = 0; k < block->count; k++) {
        const ingot_statement *s = block->items[k];
        switch (s->kind) {
        case INGOT_LET: emit_let(em, s); break;
        case INGOT_ALLOCATE: ingot_emit_allocate(em, s); break;
        case INGOT_STORE:
        case INGOT_STREAM: emit_store(em, s); break;
        case INGOT_FENCE: ingot_emit_fence(em); break;
        case INGOT_PREFETCH:
            ingot_emit_operands(em, s->pointer);
            ingot_emit_prefetch(em, s->pointer);
            break;
        case INGOT_FOR: emit_for(em, s); break;
        case INGOT_IF: emit_if(em, s); break;
        case INGOT_KERNEL: ingot_emit_kernel(em, s); break;
        case INGOT_RETURN:
            ingot_emit_return(em, true);
            ingot_llvm_continue_at(em, ingot_llvm_block(em));
            break;
        }
    }
}
