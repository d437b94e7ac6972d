/* What an ONNX op is written against: its row in the table, its arguments, and programs.
 *
 * A row's signature names the inputs, and after a `;` the attributes:
 *
 *     x            required             parts*             all the remaining inputs
 *     bias?        optional             alpha=0.2          with a default; True or False makes a flag
 *                                       mode=edge|wrap     one of these, as its number; by default the first
 *
 * An attribute may also stand in for an input of its name, as `axes` did before it became one. A node with
 * any other input or attribute is refused, so nothing is ever silently ignored.
 *
 * A program is statements parted by `;`, in the graph file's own expressions:
 *
 *     if bias: y = $x * $alpha + #bias; relu($y)
 *
 * `name = ...` gives an argument a value, and a statement with no name is the node's next output. `if name:`
 * and `if not name:` test that an argument is given and is no attribute of 0. `$name` is a tensor, but for
 * an attribute of one number, and `#name` is a Python number or list wherever that is known. */
#ifndef INGOT_FRONTEND_ONNX_NODE_H
#define INGOT_FRONTEND_ONNX_NODE_H

#include "frontend/onnx/model.h"
#include "frontend/onnx/script.h"

typedef struct onnx_node onnx_node;

/* Convolutions work with their channels last. Ops that do not mind leave them there, so a network is
 * transposed once on the way in and once on the way out. */
typedef enum onnx_layout {
    ONNX_AS_GIVEN,
    ONNX_ALL_FOLLOW,   /* if one input has its channels last, the others are given so too */
    ONNX_FIRST_STAYS,  /* the first input comes as it is */
    ONNX_CHANNELS_LAST /* the first input has its channels last */
} onnx_layout;

typedef struct onnx_op {
    const char *type, *signature;
    const char *program;
    void (*convert)(onnx_node *n); /* in place of the program, which it may run itself */
    onnx_layout layout;
    int since; /* the first opset that the row is right for; an op's rows rise */
} onnx_op;

/* An array of rows from each file under ops/, and then null. An array ends with {}. */
extern const onnx_op *const onnx_op_table[];

typedef struct onnx_argument {
    const char *name;
    const onnx_value *value;               /* Null if it is missing, or a graph */
    const Onnx__AttributeProto *attribute; /* if it is one */
    const char *source;                    /* an input's name in the model */
    bool is_python;                        /* an attribute or a default, and one number or text */
    bool is_step;                          /* a statement of this node made it */
} onnx_argument;

struct onnx_node {
    onnx_script *s;
    onnx_model *model;
    struct onnx_scope *scope;
    const Onnx__NodeProto *proto;
    const onnx_op *op;
    int opset;
    INGOT_LIST(onnx_argument) arguments;
    onnx_values parts;     /* the inputs of a `parts*` */
    onnx_values outputs;   /* so far; null for one that is not wanted */
    bool is_channels_last; /* of the first input, and of each output that has as many dims */
    int rank;              /* of the first input; of the widest if they all follow */
};

#define onnx_fail(n, ...) ingot_fail((n)->s->b, __VA_ARGS__)
#define onnx_push(n, list, ...) INGOT_PUSH((n)->s->b->session, list, __VA_ARGS__)

/* ---- signature.c ---- */

/* Matches inputs (null where one is left out) and attributes to the row's signature, in the row's layout. */
void onnx_bind(onnx_node *n, onnx_values inputs, int count, const Onnx__AttributeProto *const *attributes);

/* ---- arguments.c ---- */

/* Each takes the place of any argument of that name. */
void onnx_put(onnx_node *n, onnx_argument argument);
void onnx_set(onnx_node *n, const char *name, const onnx_value *value);
/* Gives an argument a Python value. */
void onnx_set_text(onnx_node *n, const char *name, const char *text);

onnx_argument *onnx_argument_of(onnx_node *n, const char *name); /* Null if there is none */
const onnx_value *onnx_value_of(onnx_node *n, const char *name); /* Null if it is not given */
/* Whether it is given, and is not an attribute of 0. */
bool onnx_is_set(onnx_node *n, const char *name);
bool onnx_has(onnx_node *n, const char *name);
ingot_node *onnx_tensor(onnx_node *n, const char *name);
int onnx_rank(onnx_node *n, const char *name);
/* Fails unless the rank lies in this range. */
int onnx_require_rank(onnx_node *n, const char *name, int least, int most);
/* A dim's size, as a Python number. */
const char *onnx_dim(onnx_node *n, const char *name, int axis);
ingot_words onnx_dims(onnx_node *n, const char *name);
/* The product of the dims [first, end). */
const char *onnx_product_of_dims(onnx_node *n, const char *name, int first, int end);
/* Both fail on a sequence. The list is "[a, b]". */
void onnx_require_tensors(onnx_node *n, onnx_values values);
const char *onnx_list_of_tensors(onnx_node *n, onnx_values values);

/* An element of a short vector, perhaps known only at run time. */
typedef struct onnx_item {
    const char *text;
    ingot_expr *value; /* an INGOT_INDEX if it is an integer */
    bool is_python;    /* a constant, or made of dims */
} onnx_item;
typedef INGOT_LIST(onnx_item) onnx_items;
/* None if the argument is missing; a scalar is one. `count` is how many there must be otherwise, or -1. */
onnx_items onnx_read_items(onnx_node *n, const char *name, int count);

/* These must be known at compile time. */
onnx_items onnx_constant_items(onnx_node *n, const char *name, int count);
ingot_ints onnx_ints(onnx_node *n, const char *name, int count);
int64_t onnx_int(onnx_node *n, const char *name);
double onnx_float(onnx_node *n, const char *name);
ingot_type onnx_named_dtype(onnx_node *n, const char *name); /* by its number in TensorProto.DataType */
/* Distinct axes in [-rank, rank), as axes of the tensor that the op is given. */
ingot_ints onnx_axes(onnx_node *n, const char *name, int rank);
int onnx_axis(onnx_node *n, const char *name, int rank);
/* The argument `axes` of the argument `x`, or else its first `count`. */
ingot_ints onnx_axes_or_first(onnx_node *n, int count);

/* ---- layout.c ---- */

/* Replaces each input by the same in the row's layout, and sets the node's `rank` and `is_channels_last`. */
void onnx_lay_out(onnx_node *n, onnx_values inputs);
/* Where the model's axis lies in the tensor that the op is given. */
int onnx_place(const onnx_node *n, int axis);
/* The tensor as ONNX sees it. */
const onnx_value *onnx_as_given(onnx_script *s, const onnx_value *value);
/* Puts an argument in that order, and makes it the order of the outputs. */
void onnx_leave_layout(onnx_node *n, const char *name);
/* The `perm` that moves one of `rank` axes. */
const char *onnx_moving(onnx_script *s, int rank, int from, int to);
/* `[:, :, subscript]`, for that axis. */
const char *onnx_at_axis(onnx_script *s, int axis, const char *subscript);
/* `[:, None, None]`, which lines a vector up with `axis` of `rank`; or "" if it is the last. */
const char *onnx_along(onnx_script *s, int axis, int rank);

/* ---- program.c ---- */

void onnx_run(onnx_node *n, const char *format, ...) INGOT_PRINTF(2, 3);
/* The value of an expression, as a node named after `hint`. */
const onnx_value *onnx_let(onnx_node *n, const char *hint, const char *format, ...) INGOT_PRINTF(3, 4);
/* Makes a value, as it is, the next output. */
void onnx_give(onnx_node *n, const onnx_value *value);
bool onnx_wants(const onnx_node *n, int output);

/* ---- walk.c ---- */

ingot_import onnx_import(onnx_model model, const char *weight_file);
/* An identifier for the node's output. `suffix` is null for the output itself, or names a step towards it. */
const char *onnx_name(onnx_node *n, int output, const char *suffix);
const Onnx__GraphProto *onnx_graph(onnx_node *n, const char *name);
/* Converts a subgraph into the current block, and returns its outputs as ONNX sees them. */
onnx_values onnx_walk(onnx_node *n, const Onnx__GraphProto *graph, onnx_values inputs);

#endif
