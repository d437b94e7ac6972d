/* Evaluates each expression once in a scope, and keeps the arms of a CASES lazy. */
#include "codegen/emit/emitter.h"
#include <llvm-c/Target.h>

ingot_memo *ingot_memo_of(const ingot_emitter *em, const ingot_expr *e) {
    if (!em->memos[e->id]) em->memos[e->id] = INGOT_NEW(em->session, ingot_memo, 1);
    return em->memos[e->id];
}

void ingot_open_scope(ingot_emitter *em, ingot_frame *frame) {
    ingot_scope *scope = INGOT_NEW(em->session, ingot_scope, 1), *outer = em->scope;
    *scope = frame ? (ingot_scope){outer, frame} : (ingot_scope){outer, outer->frame, outer->depth + 1};
    em->scope = scope;
}

/* The variables of a part outlive it. */
void ingot_close_scope(ingot_emitter *em) {
    em->scope->is_closed = em->scope->depth || em->scope->frame->kind != INGOT_PART_FRAME;
    em->scope = em->scope->outer;
}

static bool is_open(const ingot_scope *scope) {
    return scope && !scope->is_closed;
}

static bool encloses_here(const ingot_emitter *em, const ingot_scope *scope) {
    return is_open(scope) && scope->frame == em->scope->frame;
}

bool ingot_has_value(const ingot_emitter *em, const ingot_expr *e) {
    const ingot_scope *scope = ingot_memo_of(em, e)->scope;
    return ingot_is_variable(e) ? is_open(scope) : !e->count || encloses_here(em, scope);
}

void ingot_bind_value(ingot_emitter *em, const ingot_expr *var, LLVMValueRef value) {
    value = ingot_llvm_broadcast(em, value, var->lanes);
    ingot_memo_of(em, var)->value = value;
    ingot_memo_of(em, var)->scope = em->scope;
}

/* ---- Variables of other functions ---- */

static int64_t bytes_of(const ingot_emitter *em, LLVMValueRef value) {
    return (int64_t)(LLVMABISizeOfType(LLVMGetModuleDataLayout(em->module), LLVMTypeOf(value)) + 7) / 8 * 8;
}

static LLVMValueRef load_like(const ingot_emitter *em, LLVMValueRef like, LLVMValueRef pointer,
                              int64_t offset) {
    LLVMValueRef load =
        LLVMBuildLoad2(em->builder, LLVMTypeOf(like), ingot_llvm_offset(em, pointer, offset), "");
    LLVMSetAlignment(load, 8);
    return load;
}

/* A kernel's captures are in order of first use, so that kernels that differ only in them come out equal. */
static LLVMValueRef capture(ingot_emitter *em, const ingot_expr *var) {
    ingot_frame *frame = em->scope->frame;
    LLVMValueRef outside = ingot_memo_of(em, var)->value, inside = ingot_table_get(&frame->captured, var);
    if (inside) return inside;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(em->builder);
    LLVMPositionBuilderAtEnd(em->builder, frame->prologue);
    inside = load_like(em, outside, LLVMGetParam(frame->function, 1), frame->capture_bytes);
    LLVMPositionBuilderAtEnd(em->builder, here);
    ingot_table_put(em->session, &frame->captured, var, inside);
    INGOT_PUSH(em->session, frame->captures, (ingot_capture){var, frame->capture_bytes});
    frame->capture_bytes += bytes_of(em, outside);
    return inside;
}

LLVMValueRef ingot_common_memory(ingot_emitter *em) {
    if (em->scope->frame->kind == INGOT_PART_FRAME) return LLVMGetParam(em->scope->frame->function, 2);
    if (!em->common) em->common = ingot_llvm_stack(em, 0, 64);
    return em->common;
}

int64_t ingot_take_common(ingot_emitter *em, int64_t bytes, int alignment) {
    int64_t offset = (em->common_bytes + alignment - 1) / alignment * alignment;
    em->common_bytes = offset + bytes;
    LLVMSetOperand(em->common, 0, ingot_llvm_int(em->i64, em->common_bytes));
    return offset;
}

/* A variable of a part that has returned. On its first use, the part is made to store it. */
static LLVMValueRef inherit(ingot_emitter *em, const ingot_expr *var) {
    const ingot_memo *memo = ingot_memo_of(em, var);
    ingot_frame *part = memo->scope->frame;
    int64_t *offset = ingot_table_get(&part->left, var);
    if (!offset) {
        offset = INGOT_NEW(em->session, int64_t, 1);
        *offset = ingot_take_common(em, bytes_of(em, memo->value), 8);
        ingot_table_put(em->session, &part->left, var, offset);
        LLVMBasicBlockRef here = LLVMGetInsertBlock(em->builder);
        LLVMPositionBuilderBefore(em->builder, part->exit);
        LLVMValueRef address = ingot_llvm_offset(em, LLVMGetParam(part->function, 2), *offset);
        LLVMSetAlignment(LLVMBuildStore(em->builder, memo->value, address), 8);
        LLVMPositionBuilderAtEnd(em->builder, here);
    }
    return load_like(em, memo->value, ingot_common_memory(em), *offset);
}

static bool is_inherited(const ingot_emitter *em, const ingot_expr *e) {
    const ingot_scope *scope = ingot_memo_of(em, e)->scope;
    return ingot_is_variable(e) && is_open(scope) && scope->frame->exit &&
           em->scope->frame->kind != INGOT_KERNEL_FRAME;
}

static LLVMValueRef foreign_value(ingot_emitter *em, const ingot_expr *var) {
    return is_inherited(em, var) ? inherit(em, var) : capture(em, var);
}

/* ---- Expressions ---- */

LLVMValueRef ingot_operand_value(ingot_emitter *em, const ingot_expr *e, int k) {
    return ingot_emit_value(em, e->operands[k], 1);
}

int ingot_operand_depth(const ingot_emitter *em, const ingot_expr *e, int k) {
    const ingot_scope *scope = ingot_memo_of(em, e->operands[k])->scope;
    if (encloses_here(em, scope)) return scope->depth;
    return is_inherited(em, e->operands[k]) ? em->scope->depth : 0; /* it is loaded where it is used */
}

static int eager_operand_count(const ingot_expr *e) {
    return e->op == INGOT_CASES ? 1 : e->count;
}

/* Notes all that evaluating `e` is sure to evaluate. */
static void promise(ingot_emitter *em, const ingot_expr *e) {
    if (ingot_has_value(em, e) || encloses_here(em, ingot_memo_of(em, e)->promised)) return;
    ingot_memo_of(em, e)->promised = em->scope;
    for (int k = 0; k < eager_operand_count(e); k++)
        promise(em, e->operands[k]);
}

static void find_promised(ingot_emitter *em, const ingot_expr *e, bool in_arms_too, ingot_expr_list *found) {
    ingot_memo *memo = ingot_memo_of(em, e);
    if (ingot_has_value(em, e) || memo->visited == em->walk) return;
    memo->visited = em->walk;
    if (encloses_here(em, memo->promised)) {
        INGOT_PUSH(em->session, *found, e);
        return;
    }
    for (int k = 0; k < (in_arms_too ? e->count : eager_operand_count(e)); k++)
        find_promised(em, e->operands[k], in_arms_too, found);
}

/* What the arms need is evaluated before them if it is needed anyway, or by both. Otherwise a chain of CASES
 * would double in size with each link. */
static void evaluate_shared_parts(ingot_emitter *em, const ingot_expr *cases) {
    ingot_expr_list shared = {};
    em->walk++;
    find_promised(em, cases->operands[1], true, &shared);
    find_promised(em, cases->operands[2], true, &shared);
    ingot_open_scope(em, nullptr);
    promise(em, cases->operands[1]);
    em->walk++;
    find_promised(em, cases->operands[2], false, &shared);
    ingot_close_scope(em);
    for (int k = 0; k < shared.count; k++)
        ingot_emit_value(em, shared.items[k], 1);
}

static LLVMValueRef emit_cases(ingot_emitter *em, const ingot_expr *e) {
    evaluate_shared_parts(em, e);
    LLVMBasicBlockRef arms[] = {ingot_llvm_block(em), ingot_llvm_block(em)}, join = ingot_llvm_block(em);
    LLVMValueRef values[2];
    LLVMValueRef branch = LLVMBuildCondBr(em->builder, ingot_operand_value(em, e, 0), arms[0], arms[1]);
    for (int k = 0; k < 2; k++) {
        int earlier_calls = em->call_count;
        ingot_llvm_continue_at(em, arms[k]);
        ingot_open_scope(em, nullptr);
        values[k] = ingot_emit_value(em, e->operands[1 + k], e->lanes);
        ingot_close_scope(em);
        /* A loop is in vectors only if its calls are rare, and their spills should not slow the rest. */
        if (e->lanes > 1 && em->call_count > earlier_calls) ingot_llvm_mark_unlikely(em, branch, k == 1);
        arms[k] = LLVMGetInsertBlock(em->builder);
        LLVMBuildBr(em->builder, join);
    }
    ingot_llvm_continue_at(em, join);
    LLVMValueRef phi = LLVMBuildPhi(em->builder, LLVMTypeOf(values[0]), "");
    LLVMAddIncoming(phi, values, arms, 2);
    return phi;
}

static void evaluate(ingot_emitter *em, const ingot_expr *e) {
    if (!e->count || ingot_has_value(em, e)) return;
    for (int k = 0; k < eager_operand_count(e); k++)
        evaluate(em, e->operands[k]);
    ingot_bind_value(em, e, e->op == INGOT_CASES ? emit_cases(em, e) : ingot_emit_op(em, e));
}

void ingot_emit_operands(ingot_emitter *em, const ingot_expr *e) {
    for (int k = 0; k < e->count; k++)
        promise(em, e->operands[k]);
    for (int k = 0; k < e->count; k++)
        evaluate(em, e->operands[k]);
}

LLVMValueRef ingot_emit_value(ingot_emitter *em, const ingot_expr *e, int lanes) {
    promise(em, e);
    evaluate(em, e);
    const ingot_memo *memo = ingot_memo_of(em, e);
    LLVMValueRef value = encloses_here(em, memo->scope)                 ? memo->value
                         : ingot_is_variable(e) && is_open(memo->scope) ? foreign_value(em, e)
                                                                        : ingot_emit_op(em, e);
    return ingot_llvm_broadcast(em, value, lanes);
}
