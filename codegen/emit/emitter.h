/* What the parts of emission share. They take loop IR that ingot_legalize has rewritten.
 *
 * A bool is an i1, a 16-bit float an i16, and a pair a struct of its two parts, which may be vectors. */
#ifndef INGOT_CODEGEN_EMIT_EMITTER_H
#define INGOT_CODEGEN_EMIT_EMITTER_H

#include "codegen/emit.h"
#include "codegen/emit/legalize.h"

/* A variable of an outer function that a kernel or a part uses, and where in its captures it lies. */
typedef struct ingot_capture {
    const ingot_expr *var;
    int64_t offset;
} ingot_capture;

/* A long block of the entry is cut into parts, each a function. A part gets the variables of its callers as
 * captures, and leaves its own for later code in the entry's common memory, which is its third parameter. */
typedef enum ingot_frame_kind { INGOT_ENTRY_FRAME, INGOT_PART_FRAME, INGOT_KERNEL_FRAME } ingot_frame_kind;

/* An LLVM function. */
typedef struct ingot_frame {
    ingot_frame_kind kind;
    LLVMValueRef function;
    LLVMValueRef exit;          /* its last return, once it is written */
    LLVMBasicBlockRef prologue; /* for stack slots and the loads of captures */
    LLVMValueRef temporary;
    int64_t temporary_bytes, capture_bytes;
    INGOT_LIST(ingot_capture) captures;
    ingot_table captured; /* variables, and their loads */
    ingot_table left;     /* a part's variables, and their offsets in the common memory */
} ingot_frame;

/* A stretch of code whose values are forgotten at its end: a function, a loop's body or an arm. */
typedef struct ingot_scope {
    struct ingot_scope *outer;
    ingot_frame *frame;
    int depth;
    LLVMValueRef loop_entry; /* of a loop's body: the branch that first enters it */
    bool is_closed;
} ingot_scope;

typedef struct ingot_memo {
    LLVMValueRef value;
    const ingot_scope *scope;    /* that `value` was made in */
    const ingot_scope *promised; /* a scope that is sure to evaluate the expression */
    int visited, judged;         /* the last walks to have done so */
    int variance;                /* what that judgement was */
} ingot_memo;

typedef struct ingot_emitter {
    ingot_session *session;
    const ingot_variant *variant;
    const ingot_target *target;
    bool is_x86;
    LLVMContextRef context;
    LLVMModuleRef module;
    LLVMBuilderRef builder;
    LLVMTypeRef i8, i32, i64, pointer;
    ingot_scope *scope;
    LLVMValueRef common; /* the entry's stack slot for its parts, or null */
    int64_t common_bytes;
    ingot_table kernels; /* the frame of each original */
    ingot_memo **memos;  /* by the expression's id, for those that have been met */
    int call_count;      /* so far */
    int walk;            /* counts walks over expressions */
} ingot_emitter;

typedef INGOT_LIST(const ingot_expr *) ingot_expr_list;

/* Spreads LLVM values as `count, values`. */
#define INGOT_VALUES(...)                                                                                    \
    (int)(sizeof((LLVMValueRef[]){__VA_ARGS__}) / sizeof(LLVMValueRef)), ((LLVMValueRef[]){__VA_ARGS__})

/* ---- build.c: LLVM's types, constants and vectors ---- */

LLVMTypeRef ingot_llvm_type(const ingot_emitter *em, ingot_type type, int lanes);
LLVMValueRef ingot_llvm_int(LLVMTypeRef type, int64_t value); /* in every lane */
/* `x` itself, unless it is a scalar and `lanes` is not 1. */
LLVMValueRef ingot_llvm_broadcast(const ingot_emitter *em, LLVMValueRef x, int lanes);
LLVMValueRef ingot_llvm_lane(const ingot_emitter *em, LLVMValueRef x, int lane); /* a scalar gives itself */
/* A source of -1 stands for any value. */
LLVMValueRef ingot_llvm_shuffle(const ingot_emitter *em, LLVMValueRef x, LLVMValueRef y, int lanes,
                                const int64_t *sources);
LLVMValueRef ingot_llvm_mask_bits(const ingot_emitter *em, LLVMValueRef mask);
LLVMValueRef ingot_llvm_pair(const ingot_emitter *em, LLVMValueRef first, LLVMValueRef second);
LLVMValueRef ingot_llvm_advance(const ingot_emitter *em, LLVMTypeRef element, LLVMValueRef pointer,
                                LLVMValueRef count);
LLVMValueRef ingot_llvm_offset(const ingot_emitter *em, LLVMValueRef pointer, int64_t bytes);
/* `overload` and `second_overload` are the types in the intrinsic's full name, or null. */
LLVMValueRef ingot_llvm_intrinsic(const ingot_emitter *em, const char *name, LLVMTypeRef overload,
                                  LLVMTypeRef second_overload, int count, LLVMValueRef *arguments);
/* Constant data that is private to the module. */
LLVMValueRef ingot_llvm_table(const ingot_emitter *em, const char *name, LLVMValueRef contents);
LLVMAttributeRef ingot_llvm_attribute(const ingot_emitter *em, const char *name);
LLVMBasicBlockRef ingot_llvm_block(const ingot_emitter *em);
/* Ends the current block, and moves to `next`. */
void ingot_llvm_branch(const ingot_emitter *em, LLVMValueRef condition, LLVMBasicBlockRef next,
                       LLVMBasicBlockRef otherwise);
void ingot_llvm_continue_at(const ingot_emitter *em, LLVMBasicBlockRef block);
/* Tells LLVM that a branch seldom goes to its first target, or to its second. */
void ingot_llvm_mark_unlikely(const ingot_emitter *em, LLVMValueRef branch, bool is_second);
LLVMValueRef ingot_llvm_stack(const ingot_emitter *em, int64_t bytes, int alignment);
/* Stack that the whole function shares, so its contents last only until the next request. */
LLVMValueRef ingot_llvm_temporary(const ingot_emitter *em, int64_t bytes);

/* ---- values.c: where and how often each expression is evaluated ---- */

ingot_memo *ingot_memo_of(const ingot_emitter *em, const ingot_expr *e);
/* `frame` is null but for a function's outermost scope. */
void ingot_open_scope(ingot_emitter *em, ingot_frame *frame);
void ingot_close_scope(ingot_emitter *em);
void ingot_bind_value(ingot_emitter *em, const ingot_expr *var, LLVMValueRef value);
/* The address of the common memory, in the entry or a part; and the offset of new room in it. */
LLVMValueRef ingot_common_memory(ingot_emitter *em);
int64_t ingot_take_common(ingot_emitter *em, int64_t bytes, int alignment);
/* The value of `e`, broadcast to `lanes`. */
LLVMValueRef ingot_emit_value(ingot_emitter *em, const ingot_expr *e, int lanes);
/* Evaluates the operands of `e` alone. */
void ingot_emit_operands(ingot_emitter *em, const ingot_expr *e);
/* Operand `k` of an expression whose operands have been evaluated, and how many scopes deep that was. */
LLVMValueRef ingot_operand_value(ingot_emitter *em, const ingot_expr *e, int k);
int ingot_operand_depth(const ingot_emitter *em, const ingot_expr *e, int k);
/* Whether using `e` here takes no more code. */
bool ingot_has_value(const ingot_emitter *em, const ingot_expr *e);

/* ---- statements.c and functions.c ---- */

void ingot_emit_statements(ingot_emitter *em, const ingot_block *block);
/* Likewise, but in parts if the block is long and in no kernel. */
void ingot_emit_block(ingot_emitter *em, const ingot_block *block);
void ingot_emit_kernel(ingot_emitter *em, const ingot_statement *s);
void ingot_emit_allocate(ingot_emitter *em, const ingot_statement *s);
/* A part tells its caller whether to leave too. */
LLVMValueRef ingot_emit_return(const ingot_emitter *em, bool has_failed);

/* ---- hoist.c ---- */

/* Evaluates what the loop would compute alike in every step, given that it takes at least one. */
void ingot_hoist(ingot_emitter *em, const ingot_statement *loop);

/* ---- The other files: one op each, once its operands have been evaluated ---- */

LLVMValueRef ingot_emit_op(ingot_emitter *em, const ingot_expr *e);
LLVMValueRef ingot_emit_polynomial(ingot_emitter *em, const ingot_expr *e); /* a SUM or a PRODUCT */
/* &pointer[base], of a READ */
LLVMValueRef ingot_emit_base_address(ingot_emitter *em, const ingot_expr *place, LLVMTypeRef element);
LLVMValueRef ingot_emit_read(ingot_emitter *em, const ingot_expr *place);
void ingot_emit_prefetch(ingot_emitter *em, const ingot_expr *place);
void ingot_emit_store(ingot_emitter *em, const ingot_expr *place, LLVMValueRef value);
void ingot_emit_stream(ingot_emitter *em, const ingot_expr *place, LLVMValueRef value);
void ingot_emit_fence(ingot_emitter *em);
LLVMValueRef ingot_emit_compress(ingot_emitter *em, const ingot_expr *e);
LLVMValueRef ingot_emit_call(ingot_emitter *em, const ingot_expr *e, bool returns);
/* Calls a C function whose parameters are scalars. */
LLVMValueRef ingot_llvm_call(const ingot_emitter *em, const char *symbol, LLVMTypeRef result, int count,
                             LLVMValueRef *arguments);

#endif
