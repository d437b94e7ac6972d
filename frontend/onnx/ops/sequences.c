/* Sequences, which are lists that exist only at import. */
#include "frontend/onnx/ops/ops.h"

enum { MAX_SEQUENCE_LENGTH = 4096 };

static void give_sequence(onnx_node *n, onnx_values items) {
    onnx_require_tensors(n, items);
    if (items.count > MAX_SEQUENCE_LENGTH)
        onnx_fail(n, "a sequence has at most %d items", MAX_SEQUENCE_LENGTH);
    onnx_value *sequence = INGOT_NEW(n->s->b->session, onnx_value, 1);
    *sequence = (onnx_value){.items = items, .is_sequence = true};
    onnx_give(n, sequence);
}

static onnx_values read_sequence(onnx_node *n) {
    const onnx_value *sequence = onnx_value_of(n, "sequence");
    if (!sequence || !sequence->is_sequence) onnx_fail(n, "the first input must be a sequence");
    return sequence->items;
}

/* From 0 to `last`, which is also the default. */
static int read_position(onnx_node *n, int last) {
    int count = read_sequence(n).count;
    int64_t position = onnx_has(n, "position") ? onnx_int(n, "position") : last;
    if (position < 0) position += count;
    if (position < 0 || position > last) onnx_fail(n, "the position is out of range for %d items", count);
    return (int)position;
}

static void convert_construct(onnx_node *n) {
    give_sequence(n, n->parts);
}

static void convert_at(onnx_node *n) {
    onnx_values items = read_sequence(n);
    onnx_give(n, items.items[read_position(n, items.count - 1)]);
}

static void convert_length(onnx_node *n) {
    onnx_run(n, "constant(%d, int64)", read_sequence(n).count);
}

/* Inserts `x` if there is one, and otherwise erases. */
static void convert_edit(onnx_node *n) {
    onnx_values items = read_sequence(n), edited = {};
    bool inserts = onnx_has(n, "x");
    int position = read_position(n, items.count - !inserts);
    for (int k = 0; k <= items.count; k++) {
        if (inserts && k == position) onnx_push(n, edited, onnx_value_of(n, "x"));
        if (k < items.count && (inserts || k != position)) onnx_push(n, edited, items.items[k]);
    }
    give_sequence(n, edited);
}

static void convert_split_to_sequence(onnx_node *n) {
    int axis = onnx_axis(n, "axis", onnx_rank(n, "x"));
    onnx_values items = {};
    if (onnx_has(n, "split") && onnx_rank(n, "split") > 0) {
        onnx_run(n, "parts = split($x, #split, %d)", axis);
        for (int k = 0, count = onnx_read_items(n, "split", -1).count; k < count; k++)
            onnx_push(n, items, onnx_let(n, "part", "$parts[%d]", k));
    } else {
        const ingot_expr *dim = onnx_tensor(n, "x")->shape.dims[axis];
        long long size = onnx_has(n, "split") ? onnx_int(n, "split") : 1;
        if (!ingot_is_constant(dim) || size < 1)
            onnx_fail(n, "the number of parts must be known at compile time");
        bool keeps_axis = onnx_has(n, "split") || onnx_is_set(n, "keepdims");
        for (long long at = 0; at < dim->integer && items.count <= MAX_SEQUENCE_LENGTH; at += size) {
            const char *span =
                keeps_axis ? onnx_format(n->s, "%lld:%lld", at, at + size) : onnx_format(n->s, "%lld", at);
            onnx_push(n, items, onnx_let(n, "part", "$x%s", onnx_at_axis(n->s, axis, span)));
        }
    }
    give_sequence(n, items);
}

static void convert_concat_from_sequence(onnx_node *n) {
    onnx_run(n, "%s(%s, $axis)", onnx_is_set(n, "new_axis") ? "stack" : "concat",
             onnx_list_of_tensors(n, read_sequence(n)));
}

const onnx_op onnx_sequence_ops[] = {
    {"SequenceEmpty", "; dtype?", .convert = convert_construct},
    {"SequenceConstruct", "parts*", .convert = convert_construct},
    {"SequenceAt", "sequence position", .convert = convert_at},
    {"SequenceLength", "sequence", .convert = convert_length},
    {"SequenceInsert", "sequence x position?", .convert = convert_edit},
    {"SequenceErase", "sequence position?", .convert = convert_edit},
    {"SplitToSequence", "x split? ; axis=0 keepdims=1", .convert = convert_split_to_sequence},
    {"ConcatFromSequence", "sequence ; axis new_axis=0", .convert = convert_concat_from_sequence},
    {}};
