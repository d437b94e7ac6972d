/* Packs the lanes that a mask keeps at the start of a vector. */
#include "codegen/emit/emitter.h"

enum { TABLE_LANES = 8, MASKS = 1 << TABLE_LANES, AVX2_BYTES = 32 };

/* For each mask, the numbers of its set bits, a byte each. */
static LLVMValueRef order_table(const ingot_emitter *em) {
    static const char name[] = "ingot.kept_lanes";
    LLVMValueRef table = LLVMGetNamedGlobal(em->module, name);
    if (table) return table;
    char orders[MASKS][TABLE_LANES] = {};
    for (int mask = 0; mask < MASKS; mask++)
        for (int lane = 0, kept = 0; lane < TABLE_LANES; lane++)
            if (mask >> lane & 1) orders[mask][kept++] = (char)lane;
    LLVMValueRef bytes = LLVMConstStringInContext(em->context, (const char *)orders, sizeof orders, true);
    table = ingot_llvm_table(em, name, bytes);
    LLVMSetAlignment(table, TABLE_LANES);
    return table;
}

static LLVMValueRef permute_words(const ingot_emitter *em, LLVMValueRef words, LLVMValueRef order) {
    return ingot_llvm_intrinsic(em, "llvm.x86.avx2.permd", nullptr, nullptr, INGOT_VALUES(words, order));
}

/* AVX2 permutes eight 32-bit words, so wider elements go as their low and their high halves. */
static LLVMValueRef permute_avx2(const ingot_emitter *em, LLVMValueRef x, int bytes, LLVMValueRef order) {
    LLVMTypeRef type = LLVMTypeOf(x);
    order = LLVMBuildZExt(em->builder, order, LLVMVectorType(em->i32, TABLE_LANES), "");
    x = LLVMBuildBitCast(em->builder, x, LLVMVectorType(em->i32, (unsigned)bytes / 4 * TABLE_LANES), "");
    if (bytes == 4) return LLVMBuildBitCast(em->builder, permute_words(em, x, order), type, "");
    int64_t sources[2 * TABLE_LANES];
    LLVMValueRef halves[2];
    for (int half = 0; half < 2; half++) {
        for (int k = 0; k < TABLE_LANES; k++)
            sources[k] = 2 * k + half;
        halves[half] = permute_words(em, ingot_llvm_shuffle(em, x, x, TABLE_LANES, sources), order);
    }
    for (int k = 0; k < 2 * TABLE_LANES; k++)
        sources[k] = k / 2 + k % 2 * TABLE_LANES;
    x = ingot_llvm_shuffle(em, halves[0], halves[1], 2 * TABLE_LANES, sources);
    return LLVMBuildBitCast(em->builder, x, type, "");
}

LLVMValueRef ingot_emit_compress(ingot_emitter *em, const ingot_expr *e) {
    LLVMBuilderRef builder = em->builder;
    LLVMValueRef x = ingot_emit_value(em, e->operands[0], e->lanes);
    if (e->operands[0]->lanes == 1) return x;
    LLVMValueRef mask = ingot_emit_value(em, e->operands[1], e->lanes), result = x;
    int bytes = ingot_type_bytes(e->type), total = bytes * e->lanes;
    bool is_words = bytes >= 4 && e->type != INGOT_POINTER;
    if (em->target->has_compress && is_words && (total == 32 || total == 64))
        return ingot_llvm_intrinsic(em, "llvm.x86.avx512.mask.compress", LLVMTypeOf(x), nullptr,
                                    INGOT_VALUES(x, x, mask));
    if (e->lanes > TABLE_LANES) ingot_session_fail(em->session, "internal error: a compress is too wide");

    LLVMValueRef bits = ingot_llvm_mask_bits(em, mask);
    LLVMValueRef row = LLVMBuildGEP2(builder, em->i64, order_table(em), &bits, 1, "");
    LLVMValueRef order = LLVMBuildLoad2(builder, LLVMVectorType(em->i8, TABLE_LANES), row, "");
    if (em->is_x86 && em->target->vector_bytes >= AVX2_BYTES && is_words && e->lanes == TABLE_LANES)
        return permute_avx2(em, x, bytes, order);
    for (int k = 0; k < e->lanes; k++) {
        LLVMValueRef element = LLVMBuildExtractElement(builder, x, ingot_llvm_lane(em, order, k), "");
        result = LLVMBuildInsertElement(builder, result, element, ingot_llvm_int(em->i32, k), "");
    }
    return result;
}
