/* Small steps over LLVM's builder. */
#include "codegen/emit/emitter.h"
#include <string.h>

static LLVMTypeRef vector_of(LLVMTypeRef element, int lanes) {
    return lanes == 1 ? element : LLVMVectorType(element, (unsigned)lanes);
}

static LLVMTypeRef pair_of(const ingot_emitter *em, LLVMTypeRef part) {
    return LLVMStructTypeInContext(em->context, (LLVMTypeRef[]){part, part}, 2, false);
}

LLVMTypeRef ingot_llvm_type(const ingot_emitter *em, ingot_type type, int lanes) {
    if (ingot_is_pair(type)) return pair_of(em, ingot_llvm_type(em, ingot_part_type(type), lanes));
    unsigned bits = type == INGOT_BOOL ? 1 : 8 * (unsigned)ingot_type_bytes(type);
    return vector_of(type == INGOT_POINTER   ? em->pointer
                     : type == INGOT_FLOAT32 ? LLVMFloatTypeInContext(em->context)
                     : type == INGOT_FLOAT64 ? LLVMDoubleTypeInContext(em->context)
                                             : LLVMIntTypeInContext(em->context, bits),
                     lanes);
}

LLVMValueRef ingot_llvm_int(LLVMTypeRef type, int64_t value) {
    bool has_lanes = LLVMGetTypeKind(type) == LLVMVectorTypeKind;
    LLVMTypeRef element = has_lanes ? LLVMGetElementType(type) : type;
    uint64_t bits = (uint64_t)value & UINT64_MAX >> (64 - LLVMGetIntTypeWidth(element));
    LLVMValueRef scalar = LLVMConstInt(element, bits, false), lanes[INGOT_MAX_LANES];
    if (!has_lanes) return scalar;
    for (unsigned k = 0; k < LLVMGetVectorSize(type); k++)
        lanes[k] = scalar;
    return LLVMConstVector(lanes, LLVMGetVectorSize(type));
}

/* A pair of vectors counts too. */
static bool is_vector(LLVMValueRef x) {
    LLVMTypeRef type = LLVMTypeOf(x);
    if (LLVMGetTypeKind(type) == LLVMStructTypeKind) type = LLVMStructGetTypeAtIndex(type, 0);
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind;
}

LLVMValueRef ingot_llvm_broadcast(const ingot_emitter *em, LLVMValueRef x, int lanes) {
    if (lanes == 1 || is_vector(x)) return x;
    if (LLVMGetTypeKind(LLVMTypeOf(x)) == LLVMStructTypeKind) {
        LLVMValueRef first = ingot_llvm_broadcast(em, LLVMBuildExtractValue(em->builder, x, 0, ""), lanes);
        LLVMValueRef second = ingot_llvm_broadcast(em, LLVMBuildExtractValue(em->builder, x, 1, ""), lanes);
        return ingot_llvm_pair(em, first, second);
    }
    LLVMValueRef none = LLVMGetPoison(vector_of(LLVMTypeOf(x), lanes));
    x = LLVMBuildInsertElement(em->builder, none, x, LLVMConstNull(em->i32), "");
    return LLVMBuildShuffleVector(em->builder, x, none, LLVMConstNull(vector_of(em->i32, lanes)), "");
}

LLVMValueRef ingot_llvm_lane(const ingot_emitter *em, LLVMValueRef x, int lane) {
    return is_vector(x) ? LLVMBuildExtractElement(em->builder, x, ingot_llvm_int(em->i32, lane), "") : x;
}

LLVMValueRef ingot_llvm_shuffle(const ingot_emitter *em, LLVMValueRef x, LLVMValueRef y, int lanes,
                                const int64_t *sources) {
    LLVMValueRef mask[INGOT_MAX_LANES];
    for (int k = 0; k < lanes; k++)
        mask[k] = sources[k] < 0 ? LLVMGetPoison(em->i32) : ingot_llvm_int(em->i32, sources[k]);
    return LLVMBuildShuffleVector(em->builder, x, y, LLVMConstVector(mask, (unsigned)lanes), "");
}

LLVMValueRef ingot_llvm_mask_bits(const ingot_emitter *em, LLVMValueRef mask) {
    if (is_vector(mask))
        mask = LLVMBuildBitCast(em->builder, mask,
                                LLVMIntTypeInContext(em->context, LLVMGetVectorSize(LLVMTypeOf(mask))), "");
    return LLVMBuildZExtOrBitCast(em->builder, mask, em->i64, "");
}

LLVMValueRef ingot_llvm_pair(const ingot_emitter *em, LLVMValueRef first, LLVMValueRef second) {
    LLVMValueRef pair = LLVMGetPoison(pair_of(em, LLVMTypeOf(first)));
    return LLVMBuildInsertValue(em->builder, LLVMBuildInsertValue(em->builder, pair, first, 0, ""), second, 1,
                                "");
}

LLVMValueRef ingot_llvm_advance(const ingot_emitter *em, LLVMTypeRef element, LLVMValueRef pointer,
                                LLVMValueRef count) {
    return LLVMIsNull(count) ? pointer : LLVMBuildGEP2(em->builder, element, pointer, &count, 1, "");
}

LLVMValueRef ingot_llvm_offset(const ingot_emitter *em, LLVMValueRef pointer, int64_t bytes) {
    return ingot_llvm_advance(em, em->i8, pointer, ingot_llvm_int(em->i64, bytes));
}

LLVMValueRef ingot_llvm_intrinsic(const ingot_emitter *em, const char *name, LLVMTypeRef overload,
                                  LLVMTypeRef second_overload, int count, LLVMValueRef *arguments) {
    LLVMTypeRef overloads[] = {overload, second_overload};
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(em->module, LLVMLookupIntrinsicID(name, strlen(name)),
                                                        overloads, (size_t)!!overload + !!second_overload);
    return LLVMBuildCall2(em->builder, LLVMGlobalGetValueType(function), function, arguments, (unsigned)count,
                          "");
}

LLVMValueRef ingot_llvm_table(const ingot_emitter *em, const char *name, LLVMValueRef contents) {
    LLVMValueRef table = LLVMAddGlobal(em->module, LLVMTypeOf(contents), name);
    LLVMSetInitializer(table, contents);
    LLVMSetGlobalConstant(table, true);
    LLVMSetLinkage(table, LLVMPrivateLinkage);
    return table;
}

LLVMAttributeRef ingot_llvm_attribute(const ingot_emitter *em, const char *name) {
    return LLVMCreateEnumAttribute(em->context, LLVMGetEnumAttributeKindForName(name, strlen(name)), 0);
}

LLVMBasicBlockRef ingot_llvm_block(const ingot_emitter *em) {
    return LLVMAppendBasicBlockInContext(em->context, em->scope->frame->function, "");
}

/* Blocks lie in the order that they are written, which is the order that unoptimised code keeps. */
void ingot_llvm_continue_at(const ingot_emitter *em, LLVMBasicBlockRef block) {
    LLVMMoveBasicBlockAfter(block, LLVMGetInsertBlock(em->builder));
    LLVMPositionBuilderAtEnd(em->builder, block);
}

void ingot_llvm_branch(const ingot_emitter *em, LLVMValueRef condition, LLVMBasicBlockRef next,
                       LLVMBasicBlockRef otherwise) {
    LLVMBuildCondBr(em->builder, condition, next, otherwise);
    ingot_llvm_continue_at(em, next);
}

LLVMValueRef ingot_llvm_stack(const ingot_emitter *em, int64_t bytes, int alignment) {
    LLVMBasicBlockRef here = LLVMGetInsertBlock(em->builder);
    LLVMPositionBuilderAtEnd(em->builder, em->scope->frame->prologue);
    LLVMValueRef slot = LLVMBuildArrayAlloca(em->builder, em->i8, ingot_llvm_int(em->i64, bytes), "");
    LLVMSetAlignment(slot, (unsigned)alignment);
    LLVMPositionBuilderAtEnd(em->builder, here);
    return slot;
}

LLVMValueRef ingot_llvm_temporary(const ingot_emitter *em, int64_t bytes) {
    ingot_frame *frame = em->scope->frame;
    if (!frame->temporary) frame->temporary = ingot_llvm_stack(em, 0, 16);
    if (bytes > frame->temporary_bytes) {
        frame->temporary_bytes = bytes;
        LLVMSetOperand(frame->temporary, 0, ingot_llvm_int(em->i64, bytes));
    }
    return frame->temporary;
}

void ingot_llvm_mark_unlikely(const ingot_emitter *em, LLVMValueRef branch, bool is_second) {
    enum { USUAL = 1 << 20 };
    static const char kind[] = "prof", label[] = "branch_weights";
    LLVMMetadataRef weights[] = {LLVMMDStringInContext2(em->context, label, strlen(label)),
                                 LLVMValueAsMetadata(ingot_llvm_int(em->i32, is_second ? USUAL : 1)),
                                 LLVMValueAsMetadata(ingot_llvm_int(em->i32, is_second ? 1 : USUAL))};
    LLVMSetMetadata(branch, LLVMGetMDKindIDInContext(em->context, kind, strlen(kind)),
                    LLVMMetadataAsValue(em->context, LLVMMDNodeInContext2(em->context, weights, 3)));
}
