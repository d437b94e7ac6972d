/* The instructions for each op. No float instruction has a fast-math flag. */
#include "codegen/emit/emitter.h"
#include "ir/print.h"
#include <string.h>

/* Operand `k`, with as many lanes as `e`. */
static LLVMValueRef operand(ingot_emitter *em, const ingot_expr *e, int k) {
    return ingot_emit_value(em, e->operands[k], e->lanes);
}

static bool is_signed(ingot_type type) {
    return ingot_is_integer(type) && !ingot_is_unsigned(type);
}

static LLVMValueRef emit_constant(const ingot_emitter *em, const ingot_expr *e) {
    LLVMTypeRef type = ingot_llvm_type(em, e->type, 1);
    if (e->type == INGOT_POINTER) return LLVMConstIntToPtr(ingot_llvm_int(em->i64, e->integer), type);
    if (ingot_is_half(e->type)) return ingot_llvm_int(type, (int64_t)ingot_float_bits(e->type, e->real));
    return ingot_is_float(e->type) ? LLVMConstReal(type, e->real) : ingot_llvm_int(type, e->integer);
}

static LLVMValueRef emit_lane_numbers(const ingot_emitter *em, int lanes) {
    LLVMValueRef numbers[INGOT_MAX_LANES] = {};
    for (int k = 0; k < lanes; k++)
        numbers[k] = ingot_llvm_int(em->i64, k);
    return lanes == 1 ? numbers[0] : LLVMConstVector(numbers, (unsigned)lanes);
}

/* ---- Arithmetic ---- */

static LLVMValueRef multiply_capped(const ingot_emitter *em, LLVMValueRef x, LLVMValueRef y) {
    LLVMValueRef both =
        ingot_llvm_intrinsic(em, "llvm.smul.with.overflow", LLVMTypeOf(x), nullptr, INGOT_VALUES(x, y));
    LLVMValueRef product = LLVMBuildExtractValue(em->builder, both, 0, "");
    LLVMValueRef overflows = LLVMBuildExtractValue(em->builder, both, 1, "");
    return LLVMBuildSelect(em->builder, overflows, ingot_llvm_int(LLVMTypeOf(x), INT64_MAX), product, "");
}

/* x86's instruction gives x if either operand is NaN, so only a NaN in y needs more. */
static LLVMValueRef emit_extreme(const ingot_emitter *em, const ingot_expr *e, LLVMValueRef x,
                                 LLVMValueRef y) {
    bool is_min = e->op == INGOT_MIN;
    const char *name = ingot_is_float(e->type) ? (is_min ? "llvm.minimum" : "llvm.maximum")
                       : is_signed(e->type)    ? (is_min ? "llvm.smin" : "llvm.smax")
                                               : (is_min ? "llvm.umin" : "llvm.umax");
    if (!ingot_is_float(e->type) || !em->is_x86)
        return ingot_llvm_intrinsic(em, name, LLVMTypeOf(x), nullptr, INGOT_VALUES(x, y));
    LLVMValueRef y_wins = LLVMBuildFCmp(em->builder, is_min ? LLVMRealOLT : LLVMRealOGT, y, x, "");
    LLVMValueRef extreme = LLVMBuildSelect(em->builder, y_wins, y, x, "");
    LLVMValueRef y_is_nan = LLVMBuildFCmp(em->builder, LLVMRealUNO, y, y, "");
    if (LLVMIsNull(y_is_nan)) return extreme;
    /* All ones is a NaN, and without mask registers, choosing it is an OR where choosing y is a slower blend.
     */
    LLVMValueRef nan = em->target->has_mask_registers ? y : LLVMConstAllOnes(LLVMTypeOf(y));
    return LLVMBuildSelect(em->builder, y_is_nan, nan, extreme, "");
}

static LLVMValueRef emit_comparison(const ingot_emitter *em, const ingot_expr *e, LLVMValueRef x,
                                    LLVMValueRef y) {
    static const struct {
        LLVMRealPredicate real;
        LLVMIntPredicate with_sign, without_sign;
    } predicates[] = {[INGOT_EQ] = {LLVMRealOEQ, LLVMIntEQ, LLVMIntEQ},
                      [INGOT_LT] = {LLVMRealOLT, LLVMIntSLT, LLVMIntULT},
                      [INGOT_LE] = {LLVMRealOLE, LLVMIntSLE, LLVMIntULE}};
    ingot_type type = e->operands[0]->type;
    if (ingot_is_float(type)) return LLVMBuildFCmp(em->builder, predicates[e->op].real, x, y, "");
    return LLVMBuildICmp(em->builder,
                         is_signed(type) ? predicates[e->op].with_sign : predicates[e->op].without_sign, x, y,
                         "");
}

static LLVMOpcode instruction_of(const ingot_expr *e) {
    bool is_float = ingot_is_float(e->type);
    switch (e->op) {
    case INGOT_ADD: return is_float ? LLVMFAdd : e->type == INGOT_BOOL ? LLVMOr : LLVMAdd;
    case INGOT_SUB: return is_float ? LLVMFSub : LLVMSub;
    case INGOT_MUL: return is_float ? LLVMFMul : LLVMMul;
    case INGOT_DIV: return is_float ? LLVMFDiv : LLVMUDiv;
    case INGOT_AND: return LLVMAnd;
    case INGOT_OR: return LLVMOr;
    case INGOT_XOR: return LLVMXor;
    case INGOT_SHL: return LLVMShl;
    default: return is_signed(e->type) ? LLVMAShr : LLVMLShr;
    }
}

static LLVMValueRef emit_intrinsic(const ingot_emitter *em, const ingot_expr *e, LLVMValueRef *x) {
    static const char *const names[] = {[INGOT_ABS] = "llvm.fabs",  [INGOT_FMA] = "llvm.fma",
                                        [INGOT_SQRT] = "llvm.sqrt", [INGOT_FLOOR] = "llvm.floor",
                                        [INGOT_CEIL] = "llvm.ceil", [INGOT_TRUNC] = "llvm.trunc",
                                        [INGOT_RINT] = "llvm.rint"};
    LLVMTypeRef type = LLVMTypeOf(x[0]);
    if (ingot_is_float(e->type)) return ingot_llvm_intrinsic(em, names[e->op], type, nullptr, e->count, x);
    LLVMValueRef lowest_is_poison = LLVMConstNull(ingot_llvm_type(em, INGOT_BOOL, 1));
    return ingot_llvm_intrinsic(em, "llvm.abs", type, nullptr, INGOT_VALUES(x[0], lowest_is_poison));
}

/* x86's dot products, of 4, 8 or 16 lanes. That of bytes also adds `total`. */
static LLVMValueRef emit_dot(ingot_emitter *em, const ingot_expr *e, LLVMValueRef total) {
    static const char *const names[2][3] = {
        {"llvm.x86.sse2.pmadd.wd", "llvm.x86.avx2.pmadd.wd", "llvm.x86.avx512.pmaddw.d.512"},
        {"llvm.x86.avx512.vpdpbusd.128", "llvm.x86.avx512.vpdpbusd.256", "llvm.x86.avx512.vpdpbusd.512"}};
    int adds = e->op == INGOT_DOT_BYTES;
    const char *name = names[adds][e->lanes / 8];
    LLVMTypeRef types[3];
    LLVMGetParamTypes(
        LLVMIntrinsicGetType(em->context, LLVMLookupIntrinsicID(name, strlen(name)), nullptr, 0), types);
    LLVMValueRef x[3] = {total};
    for (int k = 0; k < 2; k++)
        x[adds + k] = operand(em, e, k);
    if (!adds) {
        x[1] = LLVMBuildTrunc(em->builder, x[1], ingot_llvm_type(em, INGOT_INT16, e->lanes), "");
        x[1] = LLVMBuildBitCast(em->builder, x[1], ingot_llvm_type(em, INGOT_INT8, 2 * e->lanes), "");
        x[1] = LLVMBuildSExt(em->builder, x[1], types[1], "");
    }
    for (int k = adds; k < adds + 2; k++)
        x[k] = LLVMBuildBitCast(em->builder, x[k], types[k], "");
    return ingot_llvm_intrinsic(em, name, nullptr, nullptr, adds + 2, x);
}

/* ---- Casts and lanes ---- */

static LLVMValueRef emit_cast(const ingot_emitter *em, const ingot_expr *e, LLVMValueRef x) {
    LLVMBuilderRef builder = em->builder;
    ingot_type from = e->operands[0]->type, to = e->type;
    LLVMTypeRef type = ingot_llvm_type(em, to, e->lanes), half = LLVMHalfTypeInContext(em->context);
    if (e->lanes > 1) half = LLVMVectorType(half, (unsigned)e->lanes);
    if (from == INGOT_FLOAT16)
        return LLVMBuildFPExt(builder, LLVMBuildBitCast(builder, x, half, ""), type, "");
    if (to == INGOT_FLOAT16)
        return LLVMBuildBitCast(builder, LLVMBuildFPTrunc(builder, x, half, ""), type, "");
    if (from == INGOT_POINTER) return LLVMBuildPtrToInt(builder, x, type, "");
    if (to == INGOT_POINTER) return LLVMBuildIntToPtr(builder, x, type, "");
    if (ingot_is_float(from) && ingot_is_float(to)) return LLVMBuildFPCast(builder, x, type, "");
    if (ingot_is_float(from))
        return (is_signed(to) ? LLVMBuildFPToSI : LLVMBuildFPToUI)(builder, x, type, "");
    if (ingot_is_float(to))
        return (is_signed(from) ? LLVMBuildSIToFP : LLVMBuildUIToFP)(builder, x, type, "");
    return LLVMBuildIntCast2(builder, x, type, is_signed(from), "");
}

static LLVMValueRef shuffle_lanes(const ingot_emitter *em, const ingot_expr *e, LLVMValueRef x,
                                  LLVMValueRef y) {
    int width = (int)e->integer;
    if (e->lanes == 1) return ingot_llvm_lane(em, e->factors[0] < width ? x : y, (int)e->factors[0] % width);
    if (width > 1) return ingot_llvm_shuffle(em, x, y, e->lanes, e->factors);
    int64_t sources[INGOT_MAX_LANES];
    for (int k = 0; k < e->lanes; k++)
        sources[k] = e->factors[k] ? 2 : 0;
    x = ingot_llvm_broadcast(em, x, 2);
    return ingot_llvm_shuffle(em, x, ingot_llvm_broadcast(em, y, 2), e->lanes, sources);
}

static LLVMValueRef emit_shuffle(ingot_emitter *em, const ingot_expr *e) {
    LLVMValueRef x = ingot_emit_value(em, e->operands[0], (int)e->integer), parts[2];
    LLVMValueRef y = ingot_emit_value(em, e->operands[1], (int)e->integer);
    if (!ingot_is_pair(e->type)) return shuffle_lanes(em, e, x, y);
    for (unsigned k = 0; k < 2; k++) {
        parts[k] = LLVMBuildExtractValue(em->builder, x, k, "");
        parts[k] = shuffle_lanes(em, e, parts[k], LLVMBuildExtractValue(em->builder, y, k, ""));
    }
    return ingot_llvm_pair(em, parts[0], parts[1]);
}

/* LLVM's strength reduction rebuilds an address from its parts, and will not move a division by a variable
 * out of the loop that it rebuilds it in. Freezing the quotient hides what it is made of. */
static LLVMValueRef emit_quotient(const ingot_emitter *em, const ingot_expr *e, LLVMValueRef x,
                                  LLVMValueRef y) {
    LLVMValueRef quotient = LLVMBuildBinOp(em->builder, instruction_of(e), x, y, "");
    return ingot_is_float(e->type) || LLVMIsConstant(y) ? quotient
                                                        : LLVMBuildFreeze(em->builder, quotient, "");
}

/* An op that works on each lane alone. */
static LLVMValueRef emit_lanewise(ingot_emitter *em, const ingot_expr *e) {
    LLVMBuilderRef builder = em->builder;
    LLVMTypeRef type = ingot_llvm_type(em, e->type, e->lanes);
    LLVMValueRef x[3] = {};
    for (int k = 0; k < e->count && k < 3; k++)
        x[k] = operand(em, e, k);
    for (int k = 0; k < 2 && e->op == INGOT_ADD; k++)
        if (e->operands[k]->op == INGOT_DOT_BYTES && e->operands[k]->lanes == e->lanes)
            return emit_dot(em, e->operands[k], x[!k]);
    switch (e->op) {
    case INGOT_DOT_BYTES:
    case INGOT_DOT_HALVES: return emit_dot(em, e, LLVMConstNull(type));
    case INGOT_ADD:
    case INGOT_SUB:
    case INGOT_MUL:
    case INGOT_AND:
    case INGOT_OR:
    case INGOT_XOR:
    case INGOT_SHL:
    case INGOT_SHR: return LLVMBuildBinOp(builder, instruction_of(e), x[0], x[1], "");
    case INGOT_DIV: return emit_quotient(em, e, x[0], x[1]);
    case INGOT_MIN:
    case INGOT_MAX: return emit_extreme(em, e, x[0], x[1]);
    case INGOT_NEG: return LLVMBuildFNeg(builder, x[0], "");
    case INGOT_ABS:
    case INGOT_FMA:
    case INGOT_SQRT:
    case INGOT_FLOOR:
    case INGOT_CEIL:
    case INGOT_TRUNC:
    case INGOT_RINT: return emit_intrinsic(em, e, x);
    case INGOT_EQ:
    case INGOT_LT:
    case INGOT_LE: return emit_comparison(em, e, x[0], x[1]);
    case INGOT_SELECT: return LLVMBuildSelect(builder, x[0], x[1], x[2], "");
    case INGOT_STRIDE:
    case INGOT_CAST: return emit_cast(em, e, x[0]);
    case INGOT_BITCAST: return LLVMBuildBitCast(builder, x[0], type, "");
    case INGOT_PAIR: return ingot_llvm_pair(em, x[0], x[1]);
    case INGOT_FIRST:
    case INGOT_SECOND: return LLVMBuildExtractValue(builder, x[0], e->op == INGOT_SECOND, "");
    case INGOT_POPCOUNT:
        x[0] = ingot_llvm_intrinsic(em, "llvm.ctpop", LLVMTypeOf(x[0]), nullptr, 1, x);
        return LLVMBuildIntCast2(builder, x[0], type, false, "");
    case INGOT_MUL_CAPPED: return multiply_capped(em, x[0], x[1]);
    default:
        ingot_session_fail(em->session, "internal error: the loop IR has a stray '%s'", ingot_op_name(e->op));
    }
}

LLVMValueRef ingot_emit_op(ingot_emitter *em, const ingot_expr *e) {
    switch (e->op) {
    case INGOT_CONST: return emit_constant(em, e);
    case INGOT_LANE: return emit_lane_numbers(em, e->lanes);
    case INGOT_SUM:
    case INGOT_PRODUCT: return ingot_emit_polynomial(em, e);
    case INGOT_CALL: em->call_count++; return ingot_emit_call(em, e, true);
    case INGOT_READ: return ingot_emit_read(em, e);
    case INGOT_SHUFFLE: return emit_shuffle(em, e);
    case INGOT_MASK_BITS:
        return ingot_llvm_mask_bits(em, ingot_emit_value(em, e->operands[0], (int)e->integer));
    case INGOT_COMPRESS: return ingot_emit_compress(em, e);
    default: return emit_lanewise(em, e);
    }
}
