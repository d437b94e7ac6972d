/* Drives LLVM: one module holds every processor's code and the descriptor, and becomes one object. */
#include "codegen/object.h"
#include "codegen/data.h"
#include "codegen/emit.h"
#include "codegen/error.h"
#include <llvm-c/Analysis.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <string.h>

enum { STAGE_EMIT, STAGE_LLVM, STAGE_ASM, STAGE_COUNT };

const char *ingot_stage_name(int index) {
    static const char *const names[STAGE_COUNT] = {"emit", "llvm", "asm"};
    return index < STAGE_COUNT ? names[index] : nullptr;
}

typedef struct backend {
    ingot_session *session;
    const ingot_object_options *options;
    LLVMContextRef context; /* owns the module */
    LLVMModuleRef module;
    LLVMTargetMachineRef target;
    LLVMMemoryBufferRef code;
} backend;

static void release_module(backend *b) {
    if (b->target) LLVMDisposeTargetMachine(b->target);
    if (b->context) LLVMContextDispose(b->context);
    b->target = nullptr;
    b->context = nullptr;
}

static void release_backend(void *argument) {
    backend *b = argument;
    release_module(b);
    if (b->code) LLVMDisposeMemoryBuffer(b->code);
}

/* Fails the session with a message that LLVM allocated. */
static void fail_in_llvm(const backend *b, char *message) {
    LLVMErrorRef error = LLVMCreateStringError(message);
    LLVMDisposeMessage(message);
    ingot_check_llvm(b->session, error);
}

static void start_module(backend *b, const char *name) {
    const ingot_machine *machine = b->options->machine;
    machine->architecture->initialize_llvm();
    LLVMTargetRef target;
    char *message;
    if (LLVMGetTargetFromTriple(machine->triple, &target, &message)) fail_in_llvm(b, message);
    b->target = LLVMCreateTargetMachine(target, machine->triple, machine->architecture->baseline, "",
                                        b->options->optimize ? LLVMCodeGenLevelDefault : LLVMCodeGenLevelNone,
                                        LLVMRelocPIC, LLVMCodeModelSmall);
    b->context = LLVMContextCreate();
    b->module = LLVMModuleCreateWithNameInContext(name, b->context);
    LLVMSetTarget(b->module, machine->triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(b->target);
    LLVMSetModuleDataLayout(b->module, layout);
    LLVMDisposeTargetData(layout);
}

/* Adds the code for processor number `index`, and returns its entry. */
static LLVMValueRef add_variant(const backend *b, const ingot_program *program, int index) {
    const ingot_machine *machine = b->options->machine;
    const ingot_cpu *cpu = &machine->cpus.items[index];
    ingot_variant variant = {machine->targets[index],
                             machine->architecture->baseline,
                             cpu->tune,
                             ingot_llvm_features(b->session, cpu->features),
                             b->options->optimize,
                             b->options->part_statements};
    return ingot_emit_entry(b->module, program, index, &variant);
}

/* int main(int argc, char **argv) { return ingot_main(&model, argc, argv); } */
static void add_main(const backend *b, LLVMValueRef model) {
    ingot_reserve_symbol(b->module, "main");
    LLVMTypeRef integer = LLVMInt32TypeInContext(b->context), pointer = LLVMTypeOf(model);
    LLVMTypeRef parameters[] = {pointer, integer, pointer};
    LLVMTypeRef callee_type = LLVMFunctionType(integer, parameters, 3, false);
    LLVMValueRef callee = LLVMAddFunction(b->module, "ingot_main", callee_type);
    LLVMValueRef start =
        LLVMAddFunction(b->module, "main", LLVMFunctionType(integer, parameters + 1, 2, false));
    LLVMValueRef arguments[] = {model, LLVMGetParam(start, 0), LLVMGetParam(start, 1)};
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(b->context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(b->context, start, ""));
    LLVMBuildRet(builder, LLVMBuildCall2(builder, callee_type, callee, arguments, 3, ""));
    LLVMDisposeBuilder(builder);
}

static void add_library_model(const backend *b, LLVMValueRef model) {
    LLVMValueRef pointer = LLVMAddGlobal(b->module, LLVMTypeOf(model), "ingot_library_model");
    LLVMSetInitializer(pointer, model);
    LLVMSetGlobalConstant(pointer, true);
}

static void optimize(const backend *b) {
    char *message;
    if (LLVMVerifyModule(b->module, LLVMReturnStatusAction, &message)) fail_in_llvm(b, message);
    LLVMDisposeMessage(message);
    const char *passes = ingot_llvm_passes(b->options->optimize);
    if (!*passes) return;
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef error = LLVMRunPasses(b->module, passes, b->target, options);
    LLVMDisposePassBuilderOptions(options);
    ingot_check_llvm(b->session, error);
}

static LLVMMemoryBufferRef select_instructions(const backend *b, LLVMModuleRef module,
                                               LLVMCodeGenFileType type) {
    LLVMMemoryBufferRef buffer;
    char *message;
    if (LLVMTargetMachineEmitToMemoryBuffer(b->target, module, type, &message, &buffer))
        fail_in_llvm(b, message);
    return buffer;
}

static void dump(const backend *b, int stage) {
    const char *wanted = b->options->dump_after;
    if (!wanted || (strcmp(wanted, "all") != 0 && strcmp(wanted, ingot_stage_name(stage)) != 0)) return;
    if (stage == STAGE_ASM) {
        LLVMModuleRef copy = LLVMCloneModule(b->module); /* selecting instructions changes a module */
        LLVMMemoryBufferRef text = select_instructions(b, copy, LLVMAssemblyFile);
        fwrite(LLVMGetBufferStart(text), 1, LLVMGetBufferSize(text), b->options->dump);
        LLVMDisposeMemoryBuffer(text);
    } else {
        char *text = LLVMPrintModuleToString(b->module);
        fputs(text, b->options->dump);
        LLVMDisposeMessage(text);
    }
}

ingot_object ingot_generate_object(const ingot_program *program, const ingot_descriptor *descriptor,
                                   const ingot_object_options *options) {
    backend *b = INGOT_NEW(descriptor->session, backend, 1);
    *b = (backend){descriptor->session, options};
    ingot_on_release(b->session, release_backend, b);
    start_module(b, descriptor->model.name);

    int count = options->machine->cpus.count;
    LLVMValueRef *entries = INGOT_NEW(b->session, LLVMValueRef, count);
    for (int k = 0; k < count; k++)
        entries[count - 1 - k] = add_variant(b, program, k); /* the best first */
    LLVMValueRef model =
        ingot_add_descriptor(b->module, descriptor, entries, options->machine->architecture->weight_section);
    if (options->kind == INGOT_FOR_EXECUTABLE) add_main(b, model);
    if (options->kind == INGOT_FOR_SHARED_LIBRARY) add_library_model(b, model);

    dump(b, STAGE_EMIT);
    optimize(b);
    dump(b, STAGE_LLVM);
    dump(b, STAGE_ASM);
    b->code = select_instructions(b, b->module, LLVMObjectFile);
    release_module(b);
    return (ingot_object){descriptor, options->machine, LLVMGetBufferStart(b->code),
                          LLVMGetBufferSize(b->code)};
}
