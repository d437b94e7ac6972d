/* Calls to the runtime and libm. LLVM leaves it to us to pass a struct as C does. */
#include "codegen/data.h"
#include "codegen/emit/emitter.h"
#include <string.h>

enum { X86_ARGUMENT_REGISTERS = 6, STRING_BYTES = 16 };

LLVMValueRef ingot_llvm_call(const ingot_emitter *em, const char *symbol, LLVMTypeRef result, int count,
                             LLVMValueRef *arguments) {
    LLVMTypeRef *parameters = INGOT_NEW(em->session, LLVMTypeRef, (size_t)count);
    for (int k = 0; k < count; k++)
        parameters[k] = LLVMTypeOf(arguments[k]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, (unsigned)count, false);
    LLVMValueRef function = LLVMGetNamedFunction(em->module, symbol);
    if (!function || !LLVMIsDeclaration(function)) {
        ingot_reserve_symbol(em->module, symbol);
        function = LLVMAddFunction(em->module, symbol, type);
        LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, ingot_llvm_attribute(em, "nounwind"));
    }
    return LLVMBuildCall2(em->builder, type, function, arguments, (unsigned)count, "");
}

typedef struct argument_list {
    INGOT_LIST(LLVMValueRef) values;
    INGOT_LIST(int) copied; /* the positions of those that point to a struct which goes on the stack */
    int integer_registers;
} argument_list;

static void pass(const ingot_emitter *em, argument_list *list, LLVMValueRef value) {
    LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
    list->integer_registers += kind == LLVMIntegerTypeKind || kind == LLVMPointerTypeKind;
    INGOT_PUSH(em->session, list->values, value);
}

/* The address of a copy, which is string number `position` in the temporary. */
static LLVMValueRef spill_string(const ingot_emitter *em, LLVMValueRef string, int position) {
    int64_t offset = (int64_t)position * STRING_BYTES;
    LLVMValueRef address = ingot_llvm_offset(em, ingot_llvm_temporary(em, offset + STRING_BYTES), offset);
    LLVMBuildStore(em->builder, string, address);
    return address;
}

/* A string takes two registers, or else goes wholly on the stack. On aarch64, LLVM does that for an array. */
static void pass_string(const ingot_emitter *em, argument_list *list, LLVMValueRef string) {
    if (em->is_x86 && list->integer_registers + 2 > X86_ARGUMENT_REGISTERS) {
        INGOT_PUSH(em->session, list->values, spill_string(em, string, list->copied.count));
        INGOT_PUSH(em->session, list->copied, list->values.count - 1);
        return;
    }
    LLVMValueRef array = LLVMGetPoison(LLVMArrayType2(em->i64, 2));
    for (unsigned k = 0; k < 2; k++)
        array = LLVMBuildInsertValue(em->builder, array, LLVMBuildExtractValue(em->builder, string, k, ""), k,
                                     "");
    list->integer_registers += 2;
    pass(em, list, array);
}

LLVMValueRef ingot_emit_call(ingot_emitter *em, const ingot_expr *e, bool returns) {
    const ingot_routine *routine = e->routine;
    argument_list list = {};
    if (routine->takes_worker) pass(em, &list, LLVMGetParam(em->scope->frame->function, 0));
    for (int k = 0; k < e->count; k++) {
        LLVMValueRef value = ingot_operand_value(em, e, k);
        if (routine->takes_parts)
            spill_string(em, value, k);
        else
            (e->operands[k]->type == INGOT_STRING ? pass_string : pass)(em, &list, value);
    }
    if (routine->takes_parts) {
        pass(em, &list, ingot_llvm_temporary(em, STRING_BYTES));
        pass(em, &list, ingot_llvm_int(em->i64, e->count));
    }
    LLVMTypeRef result = returns ? ingot_llvm_type(em, e->type, 1) : LLVMVoidTypeInContext(em->context);
    LLVMValueRef call = ingot_llvm_call(em, routine->symbol, result, list.values.count, list.values.items);
    for (int k = 0; k < list.copied.count; k++) {
        unsigned by_value = LLVMGetEnumAttributeKindForName("byval", strlen("byval"));
        LLVMAddCallSiteAttribute(
            call, 1 + (unsigned)list.copied.items[k],
            LLVMCreateTypeAttribute(em->context, by_value, ingot_llvm_type(em, INGOT_STRING, 1)));
    }
    return call;
}
