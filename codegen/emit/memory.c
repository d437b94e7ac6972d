/* Reads and stores of scalars and vectors. None touches a byte before its first element or after its last.
 *
 * Where no instruction takes the mask, it selects the address instead: a read that is masked off finds
 * zeros, and a store lands on the stack. That needs no branch, and so no prediction. */
#include "codegen/emit/emitter.h"
#include <stdlib.h>

/* Up to this stride, reading the gaps too and shuffling beats reading lane by lane. */
enum { MAX_DENSE_STRIDE = 4, GATHERING_VECTOR_BYTES = 64 };

typedef struct access {
    ingot_emitter *em;
    const ingot_expr *place;
    int lanes, bytes;
    LLVMTypeRef element, whole; /* as memory holds them */
    LLVMValueRef start;         /* the address at position 0 */
    LLVMValueRef mask;          /* or null */
    bool has_lane_masks;
    int64_t step; /* from each lane's element to the next's, if that is constant; otherwise 0 */
} access;

static access begin_access(ingot_emitter *em, const ingot_expr *place) {
    ingot_expr *const *x = place->operands;
    ingot_type type = place->type == INGOT_BOOL ? INGOT_UINT8 : place->type;
    access a = {em,
                place,
                place->lanes,
                ingot_type_bytes(type),
                ingot_llvm_type(em, type, 1),
                ingot_llvm_type(em, type, place->lanes)};
    a.start = ingot_emit_base_address(em, place, a.element);
    a.start = ingot_llvm_advance(em, a.element, a.start, ingot_operand_value(em, place, INGOT_AT_CONSTANT));
    if (!ingot_is_int(x[INGOT_AT_MASK], 1)) a.mask = ingot_operand_value(em, place, INGOT_AT_MASK);
    a.has_lane_masks = x[INGOT_AT_MASK]->lanes > 1;
    bool is_regular = x[INGOT_AT_POSITIONS]->op == INGOT_LANE && x[INGOT_AT_POINTER]->lanes == 1;
    if (is_regular && ingot_is_constant(x[INGOT_AT_STRIDE])) a.step = x[INGOT_AT_STRIDE]->integer;
    if (a.lanes == 1) a.step = 1;
    return a;
}

/* Whether one instruction can reach all the lanes. */
static bool is_contiguous(const access *a) {
    int narrowest = a->em->target->masked_bytes;
    return llabs(a->step) == 1 && (!a->has_lane_masks || (narrowest && a->bytes >= narrowest));
}

static LLVMValueRef lowest_address(const access *a) {
    return ingot_llvm_offset(a->em, a->start, a->step < 0 ? a->step * (a->lanes - 1) * a->bytes : 0);
}

/* Turns lanes into the order of their addresses, or back. */
static LLVMValueRef in_memory_order(const access *a, LLVMValueRef x) {
    if (a->step > 0) return x;
    int64_t sources[INGOT_MAX_LANES];
    for (int k = 0; k < a->lanes; k++)
        sources[k] = a->lanes - 1 - k;
    return ingot_llvm_shuffle(a->em, x, x, a->lanes, sources);
}

/* The address of one lane, or with a `lane` of -1 a vector of them all. */
static LLVMValueRef address_of(const access *a, int lane) {
    ingot_emitter *em = a->em;
    int lanes = lane < 0 ? a->lanes : 1;
    LLVMValueRef position = ingot_emit_value(em, a->place->operands[INGOT_AT_POSITIONS], lanes),
                 start = a->start;
    if (lane >= 0) {
        position = ingot_llvm_lane(em, position, lane);
        start = ingot_llvm_lane(em, start, lane);
    }
    position = LLVMBuildSExtOrBitCast(em->builder, position, ingot_llvm_type(em, INGOT_INDEX, lanes), "");
    const ingot_expr *stride = a->place->operands[INGOT_AT_STRIDE];
    if (!ingot_is_int(stride, 1))
        position = LLVMBuildMul(em->builder, position, ingot_emit_value(em, stride, lanes), "");
    return ingot_llvm_broadcast(em, ingot_llvm_advance(em, a->element, start, position), lanes);
}

/* Testing the bits of an integer is cheaper than taking lanes from a vector of bools. */
static LLVMValueRef mask_of(const access *a, int lane) {
    if (!a->has_lane_masks) return a->mask;
    ingot_emitter *em = a->em;
    LLVMValueRef bit = ingot_llvm_int(em->i64, (int64_t)(UINT64_C(1) << lane));
    bit = LLVMBuildAnd(em->builder, ingot_llvm_mask_bits(em, a->mask), bit, "");
    return LLVMBuildIsNotNull(em->builder, bit, "");
}

/* ---- Reads ---- */

static LLVMValueRef zeros(const ingot_emitter *em) {
    static const char name[] = "ingot.zeros";
    LLVMValueRef global = LLVMGetNamedGlobal(em->module, name);
    return global ? global
                  : ingot_llvm_table(em, name, LLVMConstNull(LLVMArrayType2(em->i64, INGOT_MAX_LANES)));
}

static LLVMValueRef load(const access *a, LLVMTypeRef type, LLVMValueRef address, LLVMValueRef mask) {
    if (mask) address = LLVMBuildSelect(a->em->builder, mask, address, zeros(a->em), "");
    LLVMValueRef value = LLVMBuildLoad2(a->em->builder, type, address, "");
    LLVMSetAlignment(value, (unsigned)a->bytes);
    /* LLVM's quick instruction selector would fold the load of one float into a blend that reads 16 bytes. */
    LLVMSetVolatile(value, !a->em->variant->optimize);
    return value;
}

static LLVMValueRef load_masked(const access *a, const char *intrinsic, LLVMValueRef address,
                                LLVMValueRef mask) {
    return ingot_llvm_intrinsic(a->em, intrinsic, a->whole, LLVMTypeOf(address),
                                INGOT_VALUES(address, mask, LLVMConstNull(a->whole)));
}

/* LLVM 22 folds a masked load into any AVX-512 instruction with the same mask, even one that then reads the
 * whole vector, as vpmaddwd and vpermd do. A fence, which takes floats and is no instruction, parts them. */
static LLVMValueRef keep_apart(const access *a, LLVMValueRef loaded) {
    ingot_emitter *em = a->em;
    if (!em->target->has_mask_registers) return loaded;
    bool is_whole = a->lanes * a->bytes % 4 == 0;
    LLVMTypeRef floats = ingot_llvm_type(em, INGOT_FLOAT32, is_whole ? a->lanes * a->bytes / 4 : a->lanes);
    LLVMTypeRef bits = is_whole ? a->whole : ingot_llvm_type(em, INGOT_INT32, a->lanes);
    LLVMValueRef x =
        LLVMBuildBitCast(em->builder, LLVMBuildZExtOrBitCast(em->builder, loaded, bits, ""), floats, "");
    x = ingot_llvm_intrinsic(em, "llvm.arithmetic.fence", floats, nullptr, INGOT_VALUES(x));
    return LLVMBuildTruncOrBitCast(em->builder, LLVMBuildBitCast(em->builder, x, bits, ""), a->whole, "");
}

static LLVMValueRef read_contiguous(const access *a) {
    LLVMValueRef address = lowest_address(a);
    if (!a->has_lane_masks) return in_memory_order(a, load(a, a->whole, address, a->mask));
    return in_memory_order(
        a, keep_apart(a, load_masked(a, "llvm.masked.load", address, in_memory_order(a, a->mask))));
}

/* Covers the elements with whole vectors, the last of them moved back to end on the last element. */
static LLVMValueRef read_with_gaps(const access *a) {
    int64_t step = llabs(a->step), last_start = step * (a->lanes - 1) + 1 - a->lanes,
            sources[INGOT_MAX_LANES];
    LLVMValueRef address = lowest_address(a), result = nullptr;
    for (int filled = 0; filled < a->lanes;) {
        int64_t start = filled * step < last_start ? filled * step : last_start;
        LLVMValueRef part = load(a, a->whole, ingot_llvm_offset(a->em, address, start * a->bytes), a->mask);
        for (int k = 0; k < a->lanes; k++)
            sources[k] = k < filled ? a->lanes + k : -1;
        for (; filled < a->lanes && filled * step < start + a->lanes; filled++)
            sources[filled] = filled * step - start;
        result = ingot_llvm_shuffle(a->em, part, result ? result : part, a->lanes, sources);
    }
    return in_memory_order(a, result);
}

/* Gathering instructions narrower than AVX-512's are no faster than scalar loads, and on Zen far slower. */
static LLVMValueRef read_scattered(const access *a) {
    ingot_emitter *em = a->em;
    if (em->target->vector_bytes >= GATHERING_VECTOR_BYTES && a->bytes >= 4 && a->lanes >= 8) {
        LLVMValueRef addresses = address_of(a, -1);
        return load_masked(a, "llvm.masked.gather", addresses,
                           ingot_emit_value(em, a->place->operands[INGOT_AT_MASK], a->lanes));
    }
    LLVMValueRef result = LLVMGetPoison(a->whole);
    for (int k = 0; k < a->lanes; k++) {
        LLVMValueRef address = address_of(a, k), element = load(a, a->element, address, mask_of(a, k));
        result = LLVMBuildInsertElement(em->builder, result, element, ingot_llvm_int(em->i32, k), "");
    }
    return result;
}

/* Every lane reads one element, if any of them is to. */
static LLVMValueRef read_shared(const access *a) {
    ingot_emitter *em = a->em;
    LLVMValueRef any = LLVMBuildIsNotNull(em->builder, ingot_llvm_mask_bits(em, a->mask), "");
    LLVMValueRef all = ingot_llvm_broadcast(em, load(a, a->element, a->start, any), a->lanes);
    return LLVMBuildSelect(em->builder, a->mask, all, LLVMConstNull(a->whole), "");
}

LLVMValueRef ingot_emit_read(ingot_emitter *em, const ingot_expr *place) {
    access a = begin_access(em, place);
    bool is_dense =
        a.step && llabs(a.step) <= MAX_DENSE_STRIDE && llabs(a.step) < a.lanes && !a.has_lane_masks;
    bool is_shared = a.has_lane_masks && ingot_is_int(place->operands[INGOT_AT_STRIDE], 0) &&
                     place->operands[INGOT_AT_POINTER]->lanes == 1;
    LLVMValueRef value = is_contiguous(&a) ? read_contiguous(&a)
                         : is_dense        ? read_with_gaps(&a)
                         : is_shared       ? read_shared(&a)
                                           : read_scattered(&a);
    return place->type == INGOT_BOOL ? LLVMBuildIsNotNull(em->builder, value, "") : value;
}

void ingot_emit_prefetch(ingot_emitter *em, const ingot_expr *place) {
    LLVMValueRef to_read = ingot_llvm_int(em->i32, 0), all_caches = ingot_llvm_int(em->i32, 3);
    LLVMValueRef as_data = ingot_llvm_int(em->i32, 1), address = begin_access(em, place).start;
    ingot_llvm_intrinsic(em, "llvm.prefetch", em->pointer, nullptr,
                         INGOT_VALUES(address, to_read, all_caches, as_data));
}

/* ---- Stores ---- */

/* LLVM would make a masked store of such a choice, and those are slow on many processors. */
static bool may_keep_old_lanes(LLVMValueRef value) {
    return LLVMIsASelectInst(value) && LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind &&
           (LLVMIsALoadInst(LLVMGetOperand(value, 1)) || LLVMIsALoadInst(LLVMGetOperand(value, 2)));
}

static void store(const access *a, LLVMValueRef value, LLVMValueRef address, LLVMValueRef mask) {
    ingot_emitter *em = a->em;
    if (mask)
        address = LLVMBuildSelect(em->builder, mask, address,
                                  ingot_llvm_temporary(em, (int64_t)a->lanes * a->bytes), "");
    LLVMValueRef stored = LLVMBuildStore(em->builder, value, address);
    LLVMSetAlignment(stored, (unsigned)a->bytes);
    LLVMSetVolatile(stored, may_keep_old_lanes(value));
}

static LLVMValueRef as_stored(const access *a, LLVMValueRef value) {
    value = ingot_llvm_broadcast(a->em, value, a->lanes);
    return a->place->type == INGOT_BOOL ? LLVMBuildZExt(a->em->builder, value, a->whole, "") : value;
}

void ingot_emit_store(ingot_emitter *em, const ingot_expr *place, LLVMValueRef value) {
    access a = begin_access(em, place);
    value = as_stored(&a, value);
    if (!is_contiguous(&a)) {
        for (int k = 0; k < a.lanes; k++) {
            LLVMValueRef address = address_of(&a, k), element = ingot_llvm_lane(em, value, k);
            store(&a, element, address, mask_of(&a, k));
        }
        return;
    }
    value = in_memory_order(&a, value);
    LLVMValueRef address = lowest_address(&a);
    if (a.has_lane_masks)
        ingot_llvm_intrinsic(em, "llvm.masked.store", a.whole, em->pointer,
                             INGOT_VALUES(value, address, in_memory_order(&a, a.mask)));
    else
        store(&a, value, address, a.mask);
}

void ingot_emit_stream(ingot_emitter *em, const ingot_expr *place, LLVMValueRef value) {
    static const char kind[] = "nontemporal";
    access a = begin_access(em, place);
    LLVMValueRef stored = LLVMBuildStore(em->builder, as_stored(&a, value), a.start);
    LLVMSetAlignment(stored, INGOT_CACHE_LINE);
    LLVMMetadataRef one = LLVMValueAsMetadata(ingot_llvm_int(em->i32, 1));
    LLVMSetMetadata(stored, LLVMGetMDKindIDInContext(em->context, kind, sizeof kind - 1),
                    LLVMMetadataAsValue(em->context, LLVMMDNodeInContext2(em->context, &one, 1)));
}

/* LLVM's own fences do not order x86's streaming stores. */
void ingot_emit_fence(ingot_emitter *em) {
    if (em->is_x86) ingot_llvm_intrinsic(em, "llvm.x86.sse.sfence", nullptr, nullptr, 0, nullptr);
}
