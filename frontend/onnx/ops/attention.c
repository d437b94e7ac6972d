/* The transformer ops of opset 23. */
#include "frontend/onnx/ops/ops.h"

/* Gives argument `name` the dims [batch, sequence, heads, width]. */
static void split_heads(onnx_node *n, const char *name, const char *heads) {
    if (onnx_require_rank(n, name, 3, 4) == 4)
        onnx_run(n, "%s = transpose($%s, [0, 2, 1, 3])", name, name);
    else
        onnx_run(n, "%s = reshape($%s, [%s, %s, $%s, %s // $%s])", name, name, onnx_dim(n, name, 0),
                 onnx_dim(n, name, 1), heads, onnx_dim(n, name, 2), heads);
}

/* Gives `y`, which has such dims, in the form that the input had. */
static void join_heads(onnx_node *n, int rank) {
    if (rank == 4)
        onnx_run(n, "transpose($y, [0, 2, 1, 3])");
    else
        onnx_run(n, "reshape($y, [%s, %s, %s])", onnx_dim(n, "y", 0), onnx_dim(n, "y", 1),
                 onnx_product_of_dims(n, "y", 2, 4));
}

/* A mask may be shorter than the keys, and then hides the rest. */
static void mask_scores(onnx_node *n) {
    onnx_run(n, "key_at = range(%s, dtype=int64)", onnx_dim(n, "k", 2));
    if (onnx_has(n, "mask")) {
        int last = onnx_require_rank(n, "mask", 1, 4) - 1;
        if (onnx_tensor(n, "mask")->dtype == INGOT_BOOL)
            onnx_run(n, "mask = where($mask, constant(0, $q.dtype), -inf)");
        onnx_run(n, "widths = constant([0, %s - %s], int64)", onnx_dim(n, "k", 2), onnx_dim(n, "mask", last));
        onnx_pad(n, "mask", (ingot_ints){&(int64_t){last}, 1}, onnx_read_items(n, "widths", 2),
                 ONNX_PAD_CONSTANT, "-inf");
        onnx_run(n, "scores = $scores + $mask");
    }
    if (onnx_is_set(n, "is_causal"))
        onnx_run(n, "scores = where($key_at <= range(%s, dtype=int64)[:, None] + %s, $scores, -inf)",
                 onnx_dim(n, "q", 2), onnx_has(n, "past_key") ? onnx_dim(n, "past_key", 2) : "0");
    onnx_run(n, "if key_counts: scores = where($key_at < $key_counts[:, None, None, None], $scores, -inf)");
}

static void convert_attention(onnx_node *n) {
    static const char *const stages[] = {"$products", "$masked", "$scores", "$weights"};
    int rank = onnx_rank(n, "q");
    int64_t stage = onnx_int(n, "qk_matmul_output_mode");
    bool caps = onnx_float(n, "softcap") != 0,
         masks = onnx_has(n, "mask") || onnx_is_set(n, "is_causal") || onnx_has(n, "key_counts");
    if (stage < 0 || stage > 3) onnx_fail(n, "'qk_matmul_output_mode' is out of range");
    /* ONNX's reference caps after masking, which lets masked keys through, and ONNX Runtime does not. */
    if (caps && masks) onnx_fail(n, "a softcap together with a mask is ambiguous");
    if (rank == 3) {
        split_heads(n, "q", "q_num_heads");
        split_heads(n, "k", "kv_num_heads");
        split_heads(n, "v", "kv_num_heads");
        onnx_run(n, "q = transpose($q, [0, 2, 1, 3]); "
                    "k = transpose($k, [0, 2, 1, 3]); "
                    "v = transpose($v, [0, 2, 1, 3])");
    }
    onnx_run(n, "if past_key: k = concat([$past_key, $k], 2); "
                "if past_value: v = concat([$past_value, $v], 2); "
                "present_key = $k; "
                "present_value = $v");
    onnx_require_rank(n, "q", 4, 4);
    onnx_require_rank(n, "k", 4, 4);
    if (onnx_tensor(n, "q")->shape.dims[1] != onnx_tensor(n, "k")->shape.dims[1])
        onnx_run(
            n, "head = range(%s) // (%s // %s); k = gather($k, $head, axis=1); v = gather($v, $head, axis=1)",
            onnx_dim(n, "q", 1), onnx_dim(n, "q", 1), onnx_dim(n, "k", 1));
    onnx_run(n, "products = matmul($q, $k, transpose_b=True) * %s; scores = $products",
             onnx_has(n, "scale") ? "$scale" : onnx_format(n->s, "%s ** -0.5", onnx_dim(n, "q", 3)));
    mask_scores(n);
    onnx_run(n, "masked = $scores");
    if (caps) onnx_run(n, "scores = tanh($scores / $softcap) * $softcap");
    onnx_run(n, "weights = softmax($scores); y = transpose($weights @ $v, [0, 2, 1, 3])");
    join_heads(n, rank);
    onnx_run(n, "$present_key; $present_value; %s", stages[stage]);
}

static void convert_rotary_embedding(onnx_node *n) {
    int rank = onnx_rank(n, "x");
    split_heads(n, "x", "num_heads");
    if (!onnx_is_set(n, "rotary_embedding_dim"))
        onnx_set_text(n, "rotary_embedding_dim", onnx_dim(n, "x", 3));
    onnx_run(n, "if positions: cos = gather($cos, $positions); "
                "if positions: sin = gather($sin, $positions); "
                "cos = $cos[:, :, None]; "
                "sin = $sin[:, :, None]; "
                "turned = $x[..., :$rotary_embedding_dim]; "
                "if interleaved: pair = [$turned[..., ::2], $turned[..., 1::2]]; "
                "if not interleaved: pair = split($turned, 2, -1); "
                "pair = [$cos * $pair[0] - $sin * $pair[1], $sin * $pair[0] + $cos * $pair[1]]; "
                "if interleaved: turned = reshape(stack($pair, -1), shape($turned)); "
                "if not interleaved: turned = concat($pair, -1); "
                "y = concat([$turned, $x[..., $rotary_embedding_dim:]], -1)");
    join_heads(n, rank);
}

const onnx_op onnx_attention_ops[] = {
    {"Attention",
     "q k v mask? past_key? past_value? key_counts? ; is_causal=0 q_num_heads? kv_num_heads? scale? "
     "softcap=0.0 qk_matmul_output_mode=0 softmax_precision?",
     .convert = convert_attention, .since = 23},
    {"RotaryEmbedding", "x cos sin positions? ; interleaved=0 num_heads? rotary_embedding_dim=0",
     .convert = convert_rotary_embedding, .since = 23},
    {}};
