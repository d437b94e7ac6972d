/* What an op is written against: its row in the op table, and its arguments.
 *
 *     static ingot_node *op_softmax(ingot_builder *b, const ingot_args *args) {
 *         ingot_node *logits = ingot_arg_tensor(args, "logits", INGOT_FLOATS);
 *         int axis = ingot_arg_axis_or(args, "axis", logits->shape.rank, logits->shape.rank - 1);
 *         ...
 *     }
 *     const ingot_op ingot_softmax_ops[] = {
 *         {"nn.softmax", "logits, axis=None", "Exponentials scaled to sum to 1 along an axis.",
 *          .tensor = op_softmax, .aliases = "math.softmax", .ragged = true},
 *         {}};
 *
 * Each file under frontend/ops/FAMILY/ keeps its own rows, and frontend/ops/tables.def lists them. Every row
 * needs a case in tests/frontend/ops/, whose README.md gives the format.
 *
 * Syntax reaches the table under these names, each a row's path or one of its aliases. The evaluator has
 * already dealt with operators between Python values, and with indexing a list.
 *
 *     x + y, - * / // % **   Tensor.__add__ __sub__ __mul__ __truediv__ __floordiv__ __mod__ __pow__
 *     x < y, <= > >= == !=   Tensor.__lt__ __le__ __gt__ __ge__ __eq__ __ne__
 *     x & y, | ^ @           Tensor.__and__ __or__ __xor__ __matmul__
 *     -x, ~x                 Tensor.__neg__ __invert__
 *     x[...]                 Tensor.__getitem__(tensor, key); `key` is a tuple, even of one item
 *     x.name, x.name(...)    RaggedTensor.name(self, ...) if x is ragged, else Tensor.name(self, ...)
 *
 * Operands come in the order written, so either may be a Python value. `.shape`, `.dtype` and `.ndim` are
 * the evaluator's own. */
#ifndef INGOT_FRONTEND_OP_H
#define INGOT_FRONTEND_OP_H

#include "frontend/value.h"

typedef struct ingot_args ingot_args;

typedef struct ingot_op {
    const char *path; /* TensorFlow's, less "tf.": "math.top_k", "RaggedTensor.from_row_splits" */
    /* As in Python, less `name` and `validate_indices`: "input, k=1, index_type=int32", "op, *args".
     * A mapping node passes text as it is to a parameter that has a quoted default or the mark `str`
     * ("padding: str", "sep: str=None"); to one marked `literal`, unless it spells a number or a bool. */
    const char *signature;
    const char *summary; /* one sentence */
    /* The definition: set `tensor` if the result is always one tensor, and otherwise `value`. */
    ingot_node *(*tensor)(ingot_builder *b, const ingot_args *args);
    const ingot_value *(*value)(ingot_builder *b, const ingot_args *args);
    /* Other full paths, parted by spaces: "add Tensor.__add__". The last part of a path in math, nn, linalg,
     * strings, ragged, random or bitwise finds the op with no alias. */
    const char *aliases;
    bool ragged;      /* if false, a ragged tensor in any argument is refused before the op is called */
    bool property;    /* an attribute, read with no call: `x.values` */
    int variant;      /* for rows that share a function, as args->op->variant */
    const void *data; /* likewise */
} ingot_op;

/* A call, with a value for each parameter. `*args` is a tuple, and `**kwargs` a tuple with fields. */
struct ingot_args {
    ingot_builder *b;
    const ingot_op *op;
    struct ingot_library *library;
    int count;
    const ingot_argument *items; /* in the signature's order, each with its parameter's name */
};

/* Sets of dtypes. */
typedef unsigned ingot_dtypes;
#define INGOT_ONLY(dtype) (1U << (dtype))
enum {
    INGOT_BOOLS = INGOT_ONLY(INGOT_BOOL),
    INGOT_INDICES = INGOT_ONLY(INGOT_INT32) | INGOT_ONLY(INGOT_INT64),
    INGOT_SIGNED = INGOT_ONLY(INGOT_INT8) | INGOT_ONLY(INGOT_INT16) | INGOT_INDICES,
    INGOT_UNSIGNED = INGOT_ONLY(INGOT_UINT8) | INGOT_ONLY(INGOT_UINT16) | INGOT_ONLY(INGOT_UINT32) |
                     INGOT_ONLY(INGOT_UINT64),
    INGOT_INTEGERS = INGOT_SIGNED | INGOT_UNSIGNED,
    INGOT_FLOATS = INGOT_ONLY(INGOT_FLOAT16) | INGOT_ONLY(INGOT_BFLOAT16) | INGOT_ONLY(INGOT_FLOAT32) |
                   INGOT_ONLY(INGOT_FLOAT64),
    INGOT_COMPLEXES = INGOT_ONLY(INGOT_COMPLEX64) | INGOT_ONLY(INGOT_COMPLEX128),
    INGOT_STRINGS = INGOT_ONLY(INGOT_STRING),
    INGOT_INEXACT = INGOT_FLOATS | INGOT_COMPLEXES,
    INGOT_REALS = INGOT_INTEGERS | INGOT_FLOATS,
    INGOT_NUMBERS = INGOT_REALS | INGOT_COMPLEXES,
    INGOT_ANY_DTYPE = INGOT_NUMBERS | INGOT_BOOLS | INGOT_STRINGS
};

/* A set of axes, in which bit k stands for axis k. */
typedef uint32_t ingot_axis_set;
#define INGOT_AXIS(k) ((ingot_axis_set)1 << (k))
#define INGOT_AXES_BETWEEN(first, end) (INGOT_AXIS(end) - INGOT_AXIS(first))

/* ---- Arguments, by their parameter's name ----
 *
 * A reader that cannot take what it finds, None included, fails at the argument, naming the op and the
 * parameter. One whose name ends in `_or` gives `otherwise` for None. */

const ingot_value *ingot_arg(const ingot_args *args, const char *name);
bool ingot_has_arg(const ingot_args *args, const char *name);                /* not None */
const ingot_value *ingot_arg_list(const ingot_args *args, const char *name); /* or a tuple */
/* The same call with another value for one parameter: how to use a reader on the items of a list. */
const ingot_args *ingot_rebind(const ingot_args *args, const char *name, const ingot_value *value);
/* Fails with "OP: 'NAME' MESSAGE". */
[[noreturn]] void ingot_fail_arg(const ingot_args *args, const char *name, const char *format, ...)
    INGOT_PRINTF(3, 4);

/* A tensor of an `allowed` dtype. Python values take their natural dtype; `[]` takes one that is allowed. */
ingot_node *ingot_arg_tensor(const ingot_args *args, const char *name, ingot_dtypes allowed);
/* The same, of a rank from `low` to `high`. */
ingot_node *ingot_arg_ranked(const ingot_args *args, const char *name, ingot_dtypes allowed, int low,
                             int high);
/* That check alone, of a tensor `x` that another reader gave. Returns `x`. */
ingot_node *ingot_require_rank(const ingot_args *args, const char *name, ingot_node *x, int low, int high);
/* As ingot_arg_tensor, but Python values take the dtype `hint` if it can hold them. */
ingot_node *ingot_arg_hinted(const ingot_args *args, const char *name, ingot_dtypes allowed, ingot_type hint);
/* A tensor of just this dtype. */
ingot_node *ingot_arg_typed(const ingot_args *args, const char *name, ingot_type dtype);
/* Operands of one dtype, which Python values take from the tensors among them. `names` is parted by spaces:
 * ingot_arg_operands(args, "x y", INGOT_NUMBERS, operands). */
void ingot_arg_operands(const ingot_args *args, const char *names, ingot_dtypes allowed,
                        ingot_node **out_operands);
/* A list of at least one tensor, of one dtype in the same way. A lone tensor is a list of one. */
ingot_nodes ingot_arg_tensors(const ingot_args *args, const char *name, ingot_dtypes allowed);
/* The same, of any one dtype and one rank: the parts of a concatenation. */
ingot_nodes ingot_arg_parts(const ingot_args *args, const char *name);

/* Known at compile time: Python values, or tensors whose elements are constants. */
bool ingot_arg_bool(const ingot_args *args, const char *name); /* None is false */
int64_t ingot_arg_int(const ingot_args *args, const char *name);
double ingot_arg_float(const ingot_args *args, const char *name);
ingot_string ingot_arg_text(const ingot_args *args, const char *name); /* terminated, too */
/* Which of `choices` ("SAME VALID", parted by spaces) the text is, from 0. */
int ingot_arg_choice(const ingot_args *args, const char *name, const char *choices);
ingot_type ingot_arg_dtype(const ingot_args *args, const char *name, ingot_dtypes allowed);
ingot_type ingot_arg_dtype_or(const ingot_args *args, const char *name, ingot_dtypes allowed,
                              ingot_type otherwise);
/* An integer or a vector of them. */
typedef INGOT_LIST(int64_t) ingot_ints;
ingot_ints ingot_arg_ints(const ingot_args *args, const char *name);
/* An axis in [-rank, rank), returned as one in [0, rank). */
int ingot_arg_axis(const ingot_args *args, const char *name, int rank);
int ingot_arg_axis_or(const ingot_args *args, const char *name, int rank, int otherwise);
/* An axis or a vector of distinct ones, in the order given. */
ingot_ints ingot_arg_axis_list(const ingot_args *args, const char *name, int rank);
/* The same as a set; None is all of them. */
ingot_axis_set ingot_arg_axes(const ingot_args *args, const char *name, int rank);

/* Perhaps known only at run time: Python values or tensors. */
ingot_expr *ingot_arg_scalar(const ingot_args *args, const char *name, ingot_type dtype);
/* An integer scalar of any dtype, through ingot_as_size. It may be negative, and one read from data is
 * not checked. */
ingot_expr *ingot_arg_index(const ingot_args *args, const char *name);
/* The same, through ingot_require_size. */
ingot_expr *ingot_arg_size(const ingot_args *args, const char *name);
/* A vector, of fixed length, of what ingot_arg_index reads; a scalar is a vector of one. */
ingot_exprs ingot_arg_indices(const ingot_args *args, const char *name);
/* A vector of at most INGOT_MAX_RANK sizes, which together are addressable. */
ingot_shape ingot_arg_shape(const ingot_args *args, const char *name);

/* ---- Calling ---- */

/* Calls the op, function or lambda in argument `name`. `keywords` is null or a tuple with fields. */
const ingot_value *ingot_call_arg(const ingot_args *args, const char *name, const ingot_value *keywords,
                                  int count, const ingot_value *const *positional);
/* Calls another op: ingot_call_op(args, "concat", INGOT_VALUES(parts, ingot_int_value(b, 0))). */
const ingot_value *ingot_call_op(const ingot_args *args, const char *path, int count,
                                 const ingot_value *const *positional);
/* The same from tensors to a tensor: ingot_tensor_op(args, "math.add", INGOT_TENSORS(x, y)). */
ingot_node *ingot_tensor_op(const ingot_args *args, const char *path, int count, ingot_node *const *operands);

#endif
