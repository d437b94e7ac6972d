/* Scalar expressions: the elements, indices and dims of the tensor IR, and the values of the loop IR.
 *
 * Expressions are immutable, pure and interned, so equal computations are one pointer, and an operand's id
 * is lower than its user's. They simplify as they are built, by exact rules alone; INGOT_INDEX arithmetic
 * is kept as a canonical polynomial. The operands of an arithmetic op have one type, which is asserted.
 * No value makes arithmetic trap: a zero divisor or a long shift gives some number.
 *
 * Complex numbers and 16-bit floats become real arithmetic at once (the latter rounding after each op),
 * so later stages only load, store, select and cast them. */
#ifndef INGOT_IR_EXPR_H
#define INGOT_IR_EXPR_H

#include "ir/session.h"
#include "ir/type.h"

typedef struct ingot_builder ingot_builder;
typedef struct ingot_node ingot_node;
typedef struct ingot_expr ingot_expr;

typedef enum ingot_opcode {
#define INGOT_OPCODE(NAME, name, cost) INGOT_##NAME,
#include "ir/opcodes.def"
#undef INGOT_OPCODE
} ingot_opcode;

/* A function that is written in the IR itself, so that it vectorises and fuses. It stays one op until
 * lowering, when `expand` builds its body from the operands. */
typedef struct ingot_function {
    const char *name;
    int cost; /* about how many ops the body has */
    ingot_expr *(*expand)(ingot_builder *b, ingot_expr *const *operands);
} ingot_function;

/* A C function of the runtime or libm. Its parameters follow the operands' types: a string is an
 * ingot_string, INGOT_INDEX an int64_t. Only 32- and 64-bit numbers, strings and addresses may be passed. */
typedef struct ingot_routine {
    const char *symbol;
    int cost;          /* in cycles; for a row routine, per element read */
    bool takes_worker; /* as a first parameter; row routines always do */
    /* Optional: the same function of a string given as (parts, count), which saves joining them. */
    const struct ingot_routine *of_parts;
    bool takes_parts; /* the operands are strings, passed as an array and its length */
    bool selects;     /* a row routine that gives the positions of a row's first elements in a stable order */
} ingot_routine;

struct ingot_expr {
    ingot_opcode op : 16; /* narrow, since a large graph has millions of expressions */
    ingot_type type : 16;
    int id;
    int depth : 16;       /* of the tree, capped */
    int lanes : 16;       /* 1, but in the loop IR, where scalar operands broadcast */
    int weight;           /* the size as a tree, capped */
    int count, var_count; /* of `operands` and of `vars` */
    int64_t min, max;     /* of an integer or bool; a uint64 with min < 0 may be anything */
    union {
        int64_t integer; /* a constant's bits, extended by its sign; a sum's constant; an op's parameter */
        double real;     /* a float constant */
    };
    union {
        const void *payload;
        ingot_node *node;               /* LOAD, ROW_START, ROW_LENGTH, ADDRESS */
        ingot_expr *extent;             /* VAR: if set, 0 <= var < extent. A fact, and not an operand. */
        const char *name;               /* SYMBOL; may be null */
        const ingot_function *function; /* APPLY */
        const ingot_routine *routine;   /* CALL */
    };
    const int64_t *factors; /* SUM: each operand's coefficient. SHUFFLE: each lane's source. */
    ingot_expr **vars;      /* the VARs and LANEs below, by id */
    ingot_expr **operands;
};

/* Constants. Each converts its argument to `type`, which may be any number type or bool. */
ingot_expr *ingot_int(ingot_builder *b, ingot_type type, int64_t value);
ingot_expr *ingot_real(ingot_builder *b, ingot_type type, double value);
ingot_expr *ingot_index(ingot_builder *b, int64_t value);
ingot_expr *ingot_bool(ingot_builder *b, bool value);
ingot_expr *ingot_text(ingot_builder *b, const char *bytes, int64_t length);
ingot_expr *ingot_zero(ingot_builder *b, ingot_type type);    /* "" for a string */
ingot_expr *ingot_lowest(ingot_builder *b, ingot_type type);  /* -inf for a float */
ingot_expr *ingot_highest(ingot_builder *b, ingot_type type); /* inf for a float */
static inline bool ingot_is_constant(const ingot_expr *e) {
    return e->op == INGOT_CONST;
}
bool ingot_is_int(const ingot_expr *e, int64_t value); /* an integer or bool constant of that value */

/* Arithmetic. Integers wrap. */
ingot_expr *ingot_add(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_sub(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_mul(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_neg(ingot_builder *b, ingot_expr *x);
/* Integers round towards -inf, as in Python; an INGOT_INDEX divisor must be positive where it is used. */
ingot_expr *ingot_div(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_mod(ingot_builder *b, ingot_expr *x, ingot_expr *y); /* integers only */
ingot_expr *ingot_min(ingot_builder *b, ingot_expr *x, ingot_expr *y); /* NaN propagates; real or bool */
ingot_expr *ingot_max(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_abs(ingot_builder *b, ingot_expr *x); /* real only */
/* x * y + z, rounded once where the target can. Only for sums and inside an ingot_function. */
ingot_expr *ingot_fma(ingot_builder *b, ingot_expr *x, ingot_expr *y, ingot_expr *z);
/* SQRT, FLOOR, CEIL, TRUNC or RINT of a real float. */
ingot_expr *ingot_unary(ingot_builder *b, ingot_opcode op, ingot_expr *x);

/* Shorthands for an integer `x` and a constant. */
ingot_expr *ingot_plus(ingot_builder *b, ingot_expr *x, int64_t k);
ingot_expr *ingot_times(ingot_builder *b, ingot_expr *x, int64_t k);
ingot_expr *ingot_ceil_div(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_clamp(ingot_builder *b, ingot_expr *x, ingot_expr *low, ingot_expr *high);

/* Logic on bools, bitwise on integers. A right shift is arithmetic if the type is signed. */
ingot_expr *ingot_and(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_or(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_xor(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_not(ingot_builder *b, ingot_expr *x);
ingot_expr *ingot_shl(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_shr(ingot_builder *b, ingot_expr *x, ingot_expr *y);

/* Comparisons, of strings too; complex numbers have only eq and ne. NaN makes all but ne false. */
ingot_expr *ingot_eq(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_ne(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_lt(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_le(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_gt(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_ge(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_within(ingot_builder *b, ingot_expr *x, ingot_expr *size); /* 0 <= x < size */

/* `select` may evaluate both arms. `cases` is lazy: the arm not taken may load out of bounds. */
ingot_expr *ingot_select(ingot_builder *b, ingot_expr *condition, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_cases(ingot_builder *b, ingot_expr *condition, ingot_expr *x, ingot_expr *y);

/* As tf.cast. A float saturates in an integer, with NaN as 0; complex to real drops the imaginary part. */
ingot_expr *ingot_cast(ingot_builder *b, ingot_type type, ingot_expr *x);
ingot_expr *ingot_bitcast(ingot_builder *b, ingot_type type, ingot_expr *x); /* real, of one width */
/* An integer as an INGOT_INDEX in the role of a size: sums, products and quotients of dims are taken as
 * exact, so that `shape(x)[0] * 2` is the dim `2 * batch`. */
ingot_expr *ingot_as_size(ingot_builder *b, ingot_expr *x);

/* A complex number is (real, imaginary); a string is (address, length), both INGOT_INDEX. */
ingot_expr *ingot_pair(ingot_builder *b, ingot_type type, ingot_expr *first, ingot_expr *second);
ingot_expr *ingot_first(ingot_builder *b, ingot_expr *pair);
ingot_expr *ingot_second(ingot_builder *b, ingot_expr *pair);
ingot_expr *ingot_join(ingot_builder *b, int count, ingot_expr *const *strings);

ingot_expr *ingot_apply(ingot_builder *b, const ingot_function *function, ingot_type type, int count,
                        ingot_expr *const *operands);
ingot_expr *ingot_call_routine(ingot_builder *b, const ingot_routine *routine, ingot_type type, int count,
                               ingot_expr *const *operands);
/* Spreads expressions as `count, operands`. */
#define INGOT_EXPRS(...)                                                                                     \
    (int)(sizeof((ingot_expr *[]){__VA_ARGS__}) / sizeof(ingot_expr *)), ((ingot_expr *[]){__VA_ARGS__})

/* A new size that is known at run time. `name` may be null. */
ingot_expr *ingot_symbol(ingot_builder *b, const char *name);
/* The context's seed and call counter, as uint64; nothing that uses them is folded at compile time. */
ingot_expr *ingot_seed(ingot_builder *b);
ingot_expr *ingot_call_count(ingot_builder *b);

/* Whether `e` is a VAR or a SYMBOL. */
bool ingot_is_variable(const ingot_expr *e);
/* Whether `e` is one of the ops that have a `node`. */
bool ingot_reads_node(const ingot_expr *e);
/* Whether `e` depends on the VAR or LANE `var`. */
bool ingot_uses(const ingot_expr *e, const ingot_expr *var);
/* `e` with each `from[k]` replaced by `to[k]`, all at once. */
ingot_expr *ingot_substitute(ingot_builder *b, ingot_expr *e, int count, ingot_expr *const *from,
                             ingot_expr *const *to);
/* Readable text, such as "2 * batch + 1". */
const char *ingot_expr_text(ingot_builder *b, const ingot_expr *e);

#endif
