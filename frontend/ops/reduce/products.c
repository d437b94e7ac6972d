/* Matrix and tensor products. */
#include "frontend/math/math.h"
#include "frontend/ops/broadcast.h"
#include "frontend/ops/casts.h"
#include "frontend/ops/reduce/contraction.h"

/* Operand `name` of a matrix product, under its transpose_ and adjoint_ flags. */
static ingot_factor read_matrix(const ingot_args *args, const char *name, ingot_node *x, const char *labels,
                                const char *transposed) {
    ingot_builder *b = args->b;
    const char *transpose_flag = ingot_format(b->session, "transpose_%s", name);
    const char *adjoint_flag = ingot_format(b->session, "adjoint_%s", name);
    bool transpose = ingot_arg_bool(args, transpose_flag), adjoint = ingot_arg_bool(args, adjoint_flag);
    if (transpose && adjoint)
        ingot_fail_arg(args, adjoint_flag, "cannot be true as well as '%s'", transpose_flag);
    ingot_require_rank(args, name, x, 2, INGOT_MAX_RANK);
    if (adjoint && ingot_is_complex(x->dtype))
        x = ingot_map(b, &x->shape, ingot_conj(b, ingot_element(b, x)));
    return (ingot_factor){x, transpose || adjoint ? transposed : labels};
}

/* These only hint at how many zeros an operand has. */
static void read_sparsity(const ingot_args *args) {
    ingot_arg_bool(args, "a_is_sparse");
    ingot_arg_bool(args, "b_is_sparse");
}

/* Reads a and b, and returns the product's dtype. */
static ingot_type read_matmul_operands(const ingot_args *args, ingot_node **out_operands) {
    const ingot_dtypes bytes = INGOT_ONLY(INGOT_INT8) | INGOT_ONLY(INGOT_UINT8);
    if (!ingot_has_arg(args, "output_type")) {
        ingot_arg_operands(args, "a b", INGOT_NUMBERS, out_operands);
        return out_operands[0]->dtype;
    }
    ingot_type dtype = ingot_arg_dtype(args, "output_type", INGOT_NUMBERS);
    ingot_dtypes allowed = INGOT_ONLY(dtype);
    if (dtype == INGOT_INT32) allowed |= bytes;
    if (dtype == INGOT_FLOAT32) allowed |= INGOT_ONLY(INGOT_FLOAT16) | INGOT_ONLY(INGOT_BFLOAT16);
    out_operands[0] = ingot_arg_hinted(args, "a", allowed, dtype);
    out_operands[1] = ingot_arg_hinted(args, "b", allowed, dtype);
    return dtype;
}

static ingot_node *op_matmul(ingot_builder *b, const ingot_args *args) {
    ingot_node *operands[2];
    ingot_type dtype = read_matmul_operands(args, operands);
    ingot_factor factors[2];
    factors[0] = read_matrix(args, "a", operands[0], "mk", "km");
    factors[1] = read_matrix(args, "b", operands[1], "kn", "nk");
    read_sparsity(args);
    return ingot_contract(b, dtype, 2, factors, "mn");
}

static ingot_node *op_matvec(ingot_builder *b, const ingot_args *args) {
    ingot_node *operands[2];
    ingot_arg_operands(args, "a b", INGOT_NUMBERS, operands);
    ingot_factor matrix = read_matrix(args, "a", operands[0], "mk", "km");
    ingot_factor vector = {ingot_require_rank(args, "b", operands[1], 1, INGOT_MAX_RANK), "k"};
    read_sparsity(args);
    return ingot_contract(b, matrix.node->dtype, 2, (ingot_factor[]){matrix, vector}, "m");
}

/* The axes that tensordot sums over, in pairs: a list for each operand. */
static void read_paired_axes(const ingot_args *args, ingot_node *const *operands, ingot_ints *out_axes) {
    ingot_builder *b = args->b;
    const ingot_value *axes = ingot_arg(args, "axes");
    if (axes->kind != INGOT_VALUE_LIST) {
        int64_t count = ingot_arg_int(args, "axes");
        if (count < 0 || count > operands[0]->shape.rank || count > operands[1]->shape.rank)
            ingot_fail_arg(args, "axes", "must be from 0 to the lower of the ranks, not %lld",
                           (long long)count);
        for (int64_t k = 0; k < count; k++) {
            INGOT_PUSH(b->session, out_axes[0], operands[0]->shape.rank - count + k);
            INGOT_PUSH(b->session, out_axes[1], k);
        }
        return;
    }
    if (axes->count != 2) ingot_fail_arg(args, "axes", "must be a count, or the axes of a and those of b");
    for (int f = 0; f < 2; f++)
        out_axes[f] =
            ingot_arg_axis_list(ingot_rebind(args, "axes", axes->items[f]), "axes", operands[f]->shape.rank);
    if (out_axes[0].count != out_axes[1].count)
        ingot_fail_arg(args, "axes", "has %d axes of a, but %d of b", out_axes[0].count, out_axes[1].count);
}

static ingot_node *op_tensordot(ingot_builder *b, const ingot_args *args) {
    ingot_node *operands[2];
    ingot_arg_operands(args, "a b", INGOT_NUMBERS, operands);
    ingot_ints axes[2] = {};
    read_paired_axes(args, operands, axes);
    char labels[2][INGOT_MAX_RANK + 1] = {}, output[2 * INGOT_MAX_RANK + 1] = {};
    int rank = 0;
    for (int f = 0; f < 2; f++) {
        for (int k = 0; k < axes[f].count; k++)
            labels[f][axes[f].items[k]] = (char)('A' + k);
        for (int k = 0; k < operands[f]->shape.rank; k++) {
            if (labels[f][k]) continue;
            labels[f][k] = output[rank] = (char)('a' + rank);
            rank++;
        }
    }
    return ingot_contract(b, operands[0]->dtype, 2,
                          (ingot_factor[]){{operands[0], labels[0]}, {operands[1], labels[1]}}, output);
}

static ingot_node *op_trace(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_ranked(args, "x", INGOT_NUMBERS, 2, INGOT_MAX_RANK);
    int rank = x->shape.rank - 2;
    ingot_shape domain = ingot_outer_shape(&x->shape, rank), diagonal = x->shape;
    ingot_expr *length = ingot_min(b, x->shape.dims[rank], x->shape.dims[rank + 1]);
    diagonal.at[rank] = diagonal.at[rank + 1] = ingot_add_axis(b, &domain, length);
    ingot_expr *value = ingot_widen(b, ingot_load(b, x, diagonal.at));
    return converted(b, x->dtype, ingot_reduce(b, &domain, rank, INGOT_COMBINE_ADD, value));
}

static ingot_node *op_cross(ingot_builder *b, const ingot_args *args) {
    ingot_node *operands[2];
    ingot_arg_operands(args, "a b", INGOT_REALS, operands);
    ingot_shape shape = ingot_require_rank(args, "a", operands[0], 1, INGOT_MAX_RANK)->shape;
    int last = shape.rank - 1;
    ingot_expr *three = ingot_index(b, 3), *x[2], *y[2];
    ingot_require_equal(b, nullptr, shape.dims[last], three, "the last dim is {}, and must be {}");
    ingot_expr *left = ingot_element(b, operands[0]), *right = ingot_matching_load(b, operands[1], &shape);
    for (int k = 0; k < 2; k++) {
        ingot_expr *later = ingot_mod(b, ingot_plus(b, shape.at[last], k + 1), three);
        x[k] = ingot_substitute(b, left, 1, &shape.at[last], &later);
        y[k] = ingot_substitute(b, right, 1, &shape.at[last], &later);
    }
    ingot_expr *forward = ingot_mul(b, x[0], y[1]);
    return ingot_map(b, &shape, ingot_sub(b, forward, ingot_mul(b, x[1], y[0])));
}

const ingot_op ingot_product_ops[] = {
    {"linalg.matmul",
     "a, b, transpose_a=False, transpose_b=False, adjoint_a=False, adjoint_b=False, a_is_sparse=False, "
     "b_is_sparse=False, output_type=None",
     "The matrix product over the last two dims; the others broadcast. `output_type` widens 8-bit integers "
     "to int32 or 16-bit floats to float32.",
     .tensor = op_matmul, .aliases = "Tensor.__matmul__", .ragged = true},
    {"linalg.matvec", "a, b, transpose_a=False, adjoint_a=False, a_is_sparse=False, b_is_sparse=False",
     "Matrices times vectors; the leading dims broadcast.", .tensor = op_matvec, .ragged = true},
    {"linalg.tensordot", "a, b, axes", "The sum of products over pairs of axes.", .tensor = op_tensordot,
     .ragged = true},
    {"linalg.trace", "x", "The sum of the diagonal of the last two dims.", .tensor = op_trace},
    {"linalg.cross", "a, b", "The cross product of vectors of three along the last dim.", .tensor = op_cross},
    {}};
