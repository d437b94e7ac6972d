/* The ops of ai.onnx.ml that turn raw features into numbers. */
#include "frontend/onnx/ops/ops.h"
#include <string.h>

/* The one argument that is given among those whose names start with `prefix`, or null. */
static const onnx_value *one_of(onnx_node *n, const char *prefix) {
    for (int k = 0; k < n->arguments.count; k++)
        if (n->arguments.items[k].value && strncmp(n->arguments.items[k].name, prefix, strlen(prefix)) == 0)
            return n->arguments.items[k].value;
    return nullptr;
}

/* A key that is not found has the position -1, and so takes the default from the front. */
static void translate(onnx_node *n, const onnx_value *keys, const onnx_value *values) {
    onnx_set(n, "keys", keys);
    onnx_set(n, "values", values);
    ingot_type dtype = onnx_tensor(n, "values")->dtype;
    const char *fallback = dtype == INGOT_STRING ? "string" : "int64";
    if (ingot_is_float(dtype)) fallback = "float";
    if (!onnx_has(n, "default_string")) onnx_set_text(n, "default_string", "\"_Unused\"");
    onnx_run(n, "if not default_tensor: default_tensor = constant([#default_%s], $values.dtype)", fallback);
    onnx_run(n, "gather(concat([$default_tensor, $values], 0), lookup($x, $keys) + 1)");
}

static void convert_label_encoder(onnx_node *n) {
    translate(n, one_of(n, "keys_"), one_of(n, "values_"));
}

static void convert_category_mapper(onnx_node *n) {
    const onnx_value *strings = one_of(n, "cats_strings"), *integers = one_of(n, "cats_int64s");
    bool takes_strings = onnx_tensor(n, "x")->dtype == INGOT_STRING;
    translate(n, takes_strings ? strings : integers, takes_strings ? integers : strings);
}

const onnx_op onnx_feature_ops[] = {
    {"ai.onnx.ml.LabelEncoder",
     "x ; keys_strings? keys_int64s? keys_tensor? values_strings? values_int64s? values_floats? "
     "values_tensor? default_string? default_int64=-1 default_float=-0.0 default_tensor?",
     .convert = convert_label_encoder},
    {"ai.onnx.ml.CategoryMapper", "x ; cats_strings cats_int64s default_string? default_int64=-1",
     .convert = convert_category_mapper},
    {"ai.onnx.ml.Binarizer", "x ; threshold=0.0", "cast(cast($x, float64) > $threshold, $x.dtype)"},
    {"ai.onnx.ml.Scaler", "x ; offset scale", "(cast($x, float32) - $offset) * $scale"},
    {"StringConcat", "a b", "$a + $b"},
    {}};
