/* The tensor IR: a graph of a few primitives, each a loop nest around scalar expressions.
 *
 * A node's operands are the nodes that its expressions load. Nodes are interned as they are built, and
 * every load is in bounds wherever it is evaluated: an op that takes an index from data first states a
 * check, and a region runs its checks in order, each before anything that was built after it.
 *
 * A dim may depend on the axes before it, and that is all a ragged tensor is: `x[i, j]` for
 * `j < length(i)`. So one definition of an op serves dense and ragged operands, and they fuse alike. Row
 * splits come into being only for a node that is stored. */
#ifndef INGOT_IR_GRAPH_H
#define INGOT_IR_GRAPH_H

#include "ir/expr.h"
#include "runtime/abi.h"

constexpr int INGOT_MAX_AXES = 20; /* of any loop nest; a user's tensor has at most INGOT_MAX_RANK */
constexpr int INGOT_WIDEST_MAP =
    32; /* operands; an op of more is several maps, so that fusion can bound a kernel */
constexpr int INGOT_CHECK_VALUES = 4; /* that a check's message can quote */

/* A loop nest. It starts as all zeros and grows by ingot_add_axis; lowering `rank` gives a prefix. */
typedef struct ingot_shape {
    int rank;
    /* Users see dims 1 to ragged_rank as ragged, even one whose rows are all alike. A node raises it to
     * cover every dim that depends on an axis, and caps it at rank - 1. */
    int ragged_rank;
    ingot_expr *dims[INGOT_MAX_AXES]; /* never negative; dims[k] may use at[0] to at[k - 1] */
    ingot_expr *at[INGOT_MAX_AXES];   /* the axes; shapes with the same leading dims share them */
} ingot_shape;

typedef enum ingot_primitive {
    INGOT_INPUT,
    INGOT_CONSTANT,
    INGOT_MAP,
    INGOT_VIEW,
    INGOT_REDUCE,
    INGOT_SCAN,
    INGOT_SCATTER,
    INGOT_COMPACT,
    INGOT_ROWS,
    INGOT_CHECK,
    INGOT_LOOP,
    INGOT_BRANCH,
    INGOT_STATE, /* a loop's counter or state, as its body sees it */
    INGOT_RESULT /* of a loop or a branch */
} ingot_primitive;

/* MAX and MIN are `or` and `and` on bools. */
typedef enum ingot_combiner {
    INGOT_COMBINE_ADD,
    INGOT_COMBINE_MUL,
    INGOT_COMBINE_MAX,
    INGOT_COMBINE_MIN,
    INGOT_COMBINE_REPLACE /* scatters only: the last update wins */
} ingot_combiner;

typedef INGOT_LIST(ingot_node *) ingot_nodes;
typedef INGOT_LIST(ingot_expr *) ingot_exprs;

/* Code that runs together: the graph's top level, a loop's body or a branch's arm. A node can be used in
 * its own region and those inside it. */
typedef struct ingot_region {
    struct ingot_region *parent;
    ingot_nodes effects; /* checks, loops and branches, which run in this order whether used or not */
    ingot_nodes states;  /* of a loop's body: the counter, then the state */
    ingot_nodes results;
} ingot_region;

/* A weight that stays in its file. */
typedef struct ingot_external {
    const char *path; /* as the graph spells it */
    const char *key;  /* Null for a .npy */
} ingot_external;

struct ingot_node {
    ingot_primitive primitive;
    ingot_type dtype;
    ingot_shape shape;
    int id;
    ingot_region *region;
    ingot_location location;
    int64_t min, max;   /* of the elements, as in ingot_expr */
    ingot_expr *offset; /* of the element shape.at, when the node is stored */
    ingot_expr *count;  /* of all elements */

    ingot_shape domain; /* the loop nest of `value`, `condition` and `arguments` */
    ingot_expr *value;
    ingot_expr *condition; /* SCATTER, COMPACT, CHECK, BRANCH; a LOOP's trip count */
    ingot_exprs arguments; /* a SCATTER's target, a CHECK's values, the scalars of ROWS, a product's excess */
    ingot_expr *finish;    /* over `shape`: a SCATTER's start; a REDUCE's element, given ingot_total */
    ingot_combiner combiner;
    int axis;            /* SCAN. INPUT: its part, as in ingot_rt_output. */
    int position;        /* INPUT, STATE, RESULT: which one */
    bool reverse;        /* SCAN, LOOP */
    bool is_variable;    /* computed at compile time, whatever its size */
    bool needs_call;     /* only a check at run time keeps its loads in bounds, whatever they depend on */
    bool is_partial;     /* its first axis is the blocks of a split fold, which another node combines */
    ingot_nodes sources; /* VIEW, ROWS, RESULT: the operand. LOOP: the initial state. */
    const ingot_routine *routine;
    const char *message;            /* CHECK */
    const void *data;               /* CONSTANT */
    const ingot_external *external; /* CONSTANT */
    ingot_region *bodies[2];        /* LOOP, BRANCH */
    ingot_nodes results;            /* LOOP, BRANCH */
    int panel;                      /* REDUCE: if not 0, its weights are packed in panels this wide */
    INGOT_LIST(const char *) fused; /* the graph nodes that were inlined into it */
    int goes_on;                    /* LOOP: as given to ingot_end_loop */
};

/* An input or output, as users see it. */
typedef struct ingot_port {
    const char *name;
    ingot_node *tensor;
    ingot_nodes splits; /* of an output's ragged dims */
} ingot_port;
typedef INGOT_LIST(ingot_port) ingot_ports;

struct ingot_builder {
    ingot_session *session;
    /* For the sets and tables of ir/rewrite.h, which last only until the end of a pass or of a kernel. */
    ingot_session *scratch;
    const char *name;     /* the model's: a C identifier */
    ingot_region *top;    /* the graph's top level */
    ingot_region *region; /* where nodes go now */
    ingot_ports inputs, outputs;
    struct ingot_interner *exprs, *nodes;
    struct ingot_answer *answers;     /* of ingot_recall */
    ingot_expr *recent_integers[256]; /* constants, by their low bits: most lookups would be of these */
    int expr_count, node_count, var_count;
    int64_t work; /* expressions and their operands, new or not: a measure of the time spent building */
    struct ingot_build_limits {
        int exprs, nodes, work, depth;
    } most;               /* a frontend's limits on those counts and on an expression's depth; 0 for none */
    int stream_count;     /* of random ops, each of which draws from a stream of its own */
    ingot_table elements; /* loads of small tensors, and the expressions that they stand for */
    int element_depth;
    ingot_table quotients; /* of indices: by divisor, a table by dividend */
    bool lacks_fma;        /* set while lowering for such a target, where math functions take longer forms */
};

ingot_builder *ingot_new_builder(ingot_session *session);
#define ingot_fail(b, ...) ingot_session_fail((b)->session, __VA_ARGS__)
/* Fails the session if a live node uses an axis that is not its own, or a node that is out of scope. */
void ingot_verify_graph(ingot_builder *b);

/* ---- Shapes ---- */

/* Appends a dim and returns its axis. */
ingot_expr *ingot_add_axis(ingot_builder *b, ingot_shape *shape, ingot_expr *dim);
ingot_shape ingot_make_shape(ingot_builder *b, int rank, ingot_expr *const *dims);
ingot_shape ingot_fixed_shape(ingot_builder *b, int rank, const int64_t *dims);
/* The first `rank` dims of a shape. */
ingot_shape ingot_outer_shape(const ingot_shape *shape, int rank);
/* Dim `axis` in the row that index[0 .. axis) picks. */
ingot_expr *ingot_dim_at(ingot_builder *b, const ingot_shape *shape, int axis, ingot_expr *const *index);
/* Appends dims [first, end) of `from`, and writes their axes to index[first .. end); the caller has filled
 * the index before them. This is how an op passes dims through, ragged ones too. */
void ingot_copy_axes(ingot_builder *b, ingot_shape *shape, const ingot_shape *from, int first, int end,
                     ingot_expr **index);
/* Whether dim `axis` differs from row to row. */
bool ingot_dim_varies(const ingot_shape *shape, int axis);
/* Whether any dim from `first` on does, and whether any depends on the axis `var`. */
bool ingot_dims_vary(const ingot_shape *shape, int first);
bool ingot_dims_use(const ingot_shape *shape, int first, const ingot_expr *var);
/* Whether `e` uses any of the axes [first, end). */
bool ingot_uses_axes(const ingot_shape *shape, int first, int end, const ingot_expr *e);
/* How many index tuples the first `rank` dims have, and the row-major position of one of them. */
ingot_expr *ingot_flat_count(ingot_builder *b, const ingot_shape *shape, int rank);
ingot_expr *ingot_flat_index(ingot_builder *b, const ingot_shape *shape, int rank, ingot_expr *const *index);
/* The row splits (int64) of dim `axis`, for axis >= 1. */
ingot_node *ingot_row_splits(ingot_builder *b, const ingot_shape *shape, int axis);
/* Appends the ragged dim that `splits` (int64, already checked) cuts, with a row for each of the shape's
 * index tuples. */
ingot_expr *ingot_add_ragged_axis(ingot_builder *b, ingot_shape *shape, ingot_node *splits);
/* splits[row], and splits[row + 1] - splits[row] */
ingot_expr *ingot_row_start(ingot_builder *b, ingot_node *splits, ingot_expr *row);
ingot_expr *ingot_row_length(ingot_builder *b, ingot_node *splits, ingot_expr *row);
/* A bool as the index 0 or 1; see INGOT_STRIDE. */
ingot_expr *ingot_stride(ingot_builder *b, ingot_expr *condition);
/* The index into a dense dim of size `dim` that is broadcast to `axis`, where `dim` is 1 or the axis's
 * extent, and perhaps only the call will tell which. */
ingot_expr *ingot_broadcast_index(ingot_builder *b, ingot_expr *dim, ingot_expr *axis);
/* "float32[batch, ragged, 3]" */
const char *ingot_tensor_text(ingot_builder *b, const ingot_node *node);

/* Whether two shapes have the same first `rank` dims, and whether they have all the same dims. */
bool ingot_same_dims(const ingot_shape *x, const ingot_shape *y, int rank);
bool ingot_equal_dims(const ingot_shape *x, const ingot_shape *y);
/* The product of dims [first, end) if they are all constant, capped at INT64_MAX; otherwise -1. */
int64_t ingot_fixed_count(const ingot_shape *shape, int first, int end);

/* ---- Reading ---- */

/* An element, at an INGOT_INDEX for each dim. A small integer tensor read at constant indices gives the
 * expression that defines the element, so that shapes stay symbolic. */
ingot_expr *ingot_load(ingot_builder *b, ingot_node *node, ingot_expr *const *index);
/* The element at the node's own axes. */
ingot_expr *ingot_element(ingot_builder *b, ingot_node *node);
/* An element of an integer tensor, as an INGOT_INDEX. */
ingot_expr *ingot_load_index(ingot_builder *b, ingot_node *node, ingot_expr *const *index);
/* Where a node's elements lie, for a routine or a string. */
ingot_expr *ingot_address(ingot_builder *b, ingot_node *node);

/* ---- Primitives. A value of type INGOT_INDEX makes an int64 tensor. ---- */

/* Adds an input. A dim is a constant, a symbol, or null for ragged. */
ingot_node *ingot_add_input(ingot_builder *b, const char *name, ingot_type dtype, int rank,
                            ingot_expr *const *dims);
void ingot_add_output(ingot_builder *b, const char *name, ingot_node *node);
/* `data` is laid out as the runtime has it, and must outlive the session. */
ingot_node *ingot_constant(ingot_builder *b, ingot_type dtype, int rank, const int64_t *dims,
                           const void *data);
ingot_node *ingot_external_constant(ingot_builder *b, ingot_type dtype, int rank, const int64_t *dims,
                                    const ingot_external *external);
ingot_node *ingot_scalar(ingot_builder *b, ingot_expr *value);
/* A vector of `count` scalars of type `dtype`, which may be symbolic. */
ingot_node *ingot_vector(ingot_builder *b, ingot_type dtype, int count, ingot_expr *const *elements);
/* `node`, computed at compile time if it depends on constants alone. */
ingot_node *ingot_variable(ingot_node *node);

/* out[at] = value */
ingot_node *ingot_map(ingot_builder *b, const ingot_shape *shape, ingot_expr *value);
/* The same elements in row-major order under another shape with as many: reshape, flat_values,
 * merge_dims, from_row_splits. It fuses unless it merges the rows of a computed ragged node. */
ingot_node *ingot_reshape(ingot_builder *b, ingot_node *node, const ingot_shape *shape);
/* Folds `value` over the domain's dims from `rank` on. An empty fold gives 0, 1, ingot_lowest or
 * ingot_highest. It accumulates in the value's type, which must not be a 16-bit float. A sum of
 * ingot_mul(x, y) is a contraction, and is scheduled as one. */
ingot_node *ingot_reduce(ingot_builder *b, const ingot_shape *domain, int rank, ingot_combiner combiner,
                         ingot_expr *value);
/* The variable that stands for a reduction's fold in its `finish`. */
ingot_expr *ingot_total(ingot_builder *b, ingot_type type);
ingot_expr *ingot_identity(ingot_builder *b, ingot_combiner combiner, ingot_type type);
ingot_expr *ingot_combine(ingot_builder *b, ingot_combiner combiner, ingot_expr *x, ingot_expr *y);
/* `x`, but the identity for a NaN. An extreme of such values is quicker than one that NaN spreads through. */
ingot_expr *ingot_skip_nan(ingot_builder *b, ingot_combiner combiner, ingot_expr *x);
/* The inclusive running fold along `axis`, on which no later dim may depend; types as in ingot_reduce. */
ingot_node *ingot_scan(ingot_builder *b, const ingot_shape *shape, int axis, ingot_combiner combiner,
                       bool reverse, ingot_expr *value);
/* out[shape.at] = start; then, over the domain in order and wherever `condition` (if not null) holds,
 * combines `value` into out[target]. */
ingot_node *ingot_scatter(ingot_builder *b, const ingot_shape *shape, ingot_expr *start,
                          const ingot_shape *domain, ingot_expr *condition, ingot_expr *const *target,
                          ingot_combiner combiner, ingot_expr *value);
/* Keeps, along the last dim, the values where `condition` holds; `value` is evaluated everywhere. The new
 * last dim is their count, which is ragged if rank > 1. */
ingot_node *ingot_compact(ingot_builder *b, const ingot_shape *domain, ingot_expr *condition,
                          ingot_expr *value);
/* Calls a row routine (runtime/abi.h) on each row along the last dim of `node`, to fill a row of `length`
 * elements. `length` and the scalar arguments may use the node's other axes. */
ingot_node *ingot_apply_rows(ingot_builder *b, const ingot_routine *routine, ingot_type dtype,
                             ingot_node *node, ingot_expr *length, int count, ingot_expr *const *arguments);

/* ---- Formulas that are evaluated apart from their users ---- */

/* The outermost region that sees every node that a formula reads. */
ingot_region *ingot_home_of(ingot_builder *b, ingot_expr *formula);
/* The same value wherever the formula's reads are in bounds, but one that needs no check to keep them so. */
ingot_expr *ingot_guard_reads(ingot_builder *b, ingot_expr *formula);
/* The same scalar or tensor, but that a formula for it or for a dim that has grown deep is computed once and
 * stored. Each op would otherwise work through the sizes of all those before it. */
ingot_expr *ingot_store_if_deep(ingot_builder *b, ingot_expr *scalar);
ingot_node *ingot_store_deep_dims(ingot_builder *b, ingot_node *node);
/* The same for a running total, which grows long but not deep, and of which each step has its own users. */
ingot_expr *ingot_store_if_long(ingot_builder *b, ingot_expr *scalar);

/* ---- Checks. Each `{}` in a message stands for the next of the integer values. ---- */

/* Fails the call, naming the current node, unless `condition` holds over the whole domain (null for a
 * single condition). One that is proven costs nothing, and one that must fail is a compile error. */
void ingot_require(ingot_builder *b, const ingot_shape *domain, ingot_expr *condition, const char *message,
                   int count, ingot_expr *const *values);
/* Likewise, of an index, a divisor or other data. A wrong size is a mistake in types wherever it is, but
 * wrong data is none until it is used: in a loop, an arm or an unused node, only a call that gets there
 * fails. */
void ingot_require_of_data(ingot_builder *b, const ingot_shape *domain, ingot_expr *condition,
                           const char *message, int count, ingot_expr *const *values);
/* Requires that two dims are equal, and returns the one that says more. The message has two `{}`s. */
ingot_expr *ingot_require_equal(ingot_builder *b, const ingot_shape *domain, ingot_expr *x, ingot_expr *y,
                                const char *message);
/* Requires that an integer from the user is a size, from 0 to INGOT_MAX_SIZE, and returns it as a dim.
 * `what` names it: "a dim", "depth". */
ingot_expr *ingot_require_size(ingot_builder *b, const ingot_shape *domain, ingot_expr *size,
                               const char *what);
/* Requires that the product of two sizes is a size, and returns it. */
ingot_expr *ingot_require_product(ingot_builder *b, const ingot_shape *domain, ingot_expr *x, ingot_expr *y);
/* Requires that a shape whose dims came from the user has at most INGOT_MAX_SIZE elements. */
void ingot_require_addressable(ingot_builder *b, const ingot_shape *shape);

/* ---- Control flow, over dense tensors ---- */

/* Opens a region inside the current one; setting b->region to its parent leaves it. One that no loop or
 * branch takes never runs, which suits nodes that are only type-checked. */
ingot_region *ingot_begin_region(ingot_builder *b);
/* Opens a loop's body. Its `states` are an int64 counter, then a node shaped like each initial value. */
ingot_region *ingot_begin_loop(ingot_builder *b, int state_count, ingot_node *const *initial);
/* Closes it. The body's `results` are the next state, then any values to stack by counter; their dims
 * must not depend on the state. The counter runs over [0, trips), downwards if `reverse`. If `goes_on` is
 * not -1, the loop also ends when that state (from 0), a bool scalar, is false before a step; `trips` may
 * then be null if nothing is stacked. Returns the last state and the stacks, cut to the steps that ran. */
ingot_nodes ingot_end_loop(ingot_builder *b, ingot_region *body, ingot_node *const *initial,
                           ingot_expr *trips, bool reverse, int goes_on);
/* Runs one of two regions, whose `results` agree in dtype and rank. Call it in their parent. */
ingot_nodes ingot_branch(ingot_builder *b, ingot_expr *condition, ingot_region *if_true,
                         ingot_region *if_false);

#endif
