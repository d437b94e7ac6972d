/* Sums and products of indices. Terms from outer scopes come first, and each step is written before the loops
 * that it does not vary in, so an inner loop is left with `base + step * counter + constant`. */
#include "codegen/emit/emitter.h"
#include <limits.h>

/* Moves the builder out of every loop that lies inside scope number `depth`. */
static void leave_loops(const ingot_emitter *em, int depth) {
    for (const ingot_scope *scope = em->scope; scope->depth > depth; scope = scope->outer)
        if (scope->loop_entry) LLVMPositionBuilderBefore(em->builder, scope->loop_entry);
}

/* Scalars come before vectors, and then outer scopes before inner ones. */
static int64_t rank_of_term(const ingot_emitter *em, const ingot_expr *e, int k) {
    return (int64_t)(e->operands[k]->lanes > 1) << 48 | (int64_t)ingot_operand_depth(em, e, k) << 16 | k;
}

/* The term that follows `previous`, which is -1 at first; -1 after the last. */
static int next_term(const ingot_emitter *em, const ingot_expr *e, int previous) {
    int next = -1;
    for (int k = 0; k < e->count; k++)
        if ((previous < 0 || rank_of_term(em, e, k) > rank_of_term(em, e, previous)) &&
            (next < 0 || rank_of_term(em, e, k) < rank_of_term(em, e, next)))
            next = k;
    return next;
}

/* Combines the terms from scopes [first, end), or gives null if there are none. */
static LLVMValueRef combine_terms(ingot_emitter *em, const ingot_expr *e, int first, int end) {
    LLVMBuilderRef builder = em->builder;
    LLVMBasicBlockRef here = LLVMGetInsertBlock(builder);
    LLVMValueRef total = nullptr;
    int deepest = 0;
    for (int k = next_term(em, e, -1); k >= 0; k = next_term(em, e, k)) {
        int depth = ingot_operand_depth(em, e, k);
        if (depth < first || depth >= end) continue;
        LLVMValueRef term = ingot_operand_value(em, e, k);
        if (depth > deepest) deepest = depth;
        leave_loops(em, deepest);
        if (e->op == INGOT_SUM && e->factors[k] != 1)
            term = LLVMBuildNSWMul(builder, term, ingot_llvm_int(LLVMTypeOf(term), e->factors[k]), "");
        if (total) total = ingot_llvm_broadcast(em, total, e->operands[k]->lanes);
        total =
            total ? (e->op == INGOT_SUM ? LLVMBuildNSWAdd : LLVMBuildNSWMul)(builder, total, term, "") : term;
        LLVMPositionBuilderAtEnd(builder, here);
    }
    return total;
}

LLVMValueRef ingot_emit_polynomial(ingot_emitter *em, const ingot_expr *e) {
    LLVMValueRef total = combine_terms(em, e, 0, INT_MAX);
    if (e->op == INGOT_PRODUCT || !e->integer) return total;
    return LLVMBuildNSWAdd(em->builder, total, ingot_llvm_int(LLVMTypeOf(total), e->integer), "");
}

LLVMValueRef ingot_emit_base_address(ingot_emitter *em, const ingot_expr *place, LLVMTypeRef element) {
    const ingot_expr *base = place->operands[INGOT_AT_BASE];
    LLVMValueRef address = ingot_operand_value(em, place, INGOT_AT_POINTER);
    LLVMValueRef whole = ingot_operand_value(em, place, INGOT_AT_BASE), outer = nullptr, inner = whole;
    const ingot_scope *loop = em->scope;
    while (loop->depth && !loop->loop_entry)
        loop = loop->outer;
    if (ingot_operand_depth(em, place, INGOT_AT_POINTER) < loop->depth && base->op == INGOT_SUM &&
        !base->integer) {
        outer = combine_terms(em, base, 0, loop->depth);
        inner = combine_terms(em, base, loop->depth, INT_MAX);
    }
    if (outer) {
        LLVMBasicBlockRef here = LLVMGetInsertBlock(em->builder);
        leave_loops(em, loop->depth - 1);
        address = ingot_llvm_advance(em, element, address, outer);
        LLVMPositionBuilderAtEnd(em->builder, here);
    }
    return inner ? ingot_llvm_advance(em, element, address, inner) : address;
}
