/* Ops that work on each element alone: arithmetic, logic, activations and casts. */
#include "frontend/onnx/ops/ops.h"
#include <float.h>

static bool is_integer(onnx_node *n, const char *name) {
    return ingot_is_integer(onnx_tensor(n, name)->dtype);
}

static bool is_never_negative(onnx_node *n, const char *name) {
    if (!onnx_value_of(n, name)->bare) return onnx_tensor(n, name)->min >= 0;
    onnx_items items = onnx_read_items(n, name, -1);
    for (int k = 0; k < items.count; k++)
        if (items.items[k].value->min < 0) return false;
    return true;
}

/* Rounding down, where that is the same, keeps sizes symbolic. */
static void convert_div(onnx_node *n) {
    if (is_integer(n, "a"))
        onnx_run(n,
                 is_never_negative(n, "a") && is_never_negative(n, "b") ? "$a // #b" : "truncatediv($a, #b)");
    else
        onnx_run(n, "$a / #b");
}

/* An odd exponent that `dtype` cannot hold becomes even, which loses a negative base's sign. */
static void raise_to_integer(onnx_node *n, ingot_type dtype) {
    const char *name = ingot_type_name(dtype);
    onnx_run(n,
             "base = cast($x, %s); "
             "e = cast($y, %s); "
             "power = $base ** #e; "
             "is_lost = (abs($e) >= 2.0 ** %d) & equal($y %% 2, 1); "
             "cast(where($is_lost & (($base < 0) | (1 / $base < 0)), -$power, $power), $x.dtype)",
             name, name, dtype == INGOT_FLOAT64 ? DBL_MANT_DIG : FLT_MANT_DIG);
}

/* The exponent may have any dtype, and is not cut to an integer or to 16 bits. */
static void convert_pow(onnx_node *n) {
    ingot_type dtype = onnx_tensor(n, "x")->dtype;
    if (dtype == onnx_tensor(n, "y")->dtype)
        onnx_run(n, "$x ** #y");
    else if (is_integer(n, "x") && !is_integer(n, "y"))
        onnx_run(n, "cast(cast($x, float64) ** cast($y, float64), $x.dtype)");
    else if (!is_integer(n, "x") && is_integer(n, "y") && ingot_type_bytes(onnx_tensor(n, "y")->dtype) >= 4)
        raise_to_integer(n, dtype == INGOT_FLOAT64 ? INGOT_FLOAT64 : INGOT_FLOAT32);
    else if (ingot_is_half(dtype))
        onnx_run(n, "y = cast($y, float32); cast(cast($x, float32) ** #y, $x.dtype)");
    else
        onnx_run(n, "y = cast($y, $x.dtype); $x ** #y");
}

/* The op library takes these of signed numbers alone. */
static void convert_abs(onnx_node *n) {
    onnx_run(n, ingot_is_unsigned(onnx_tensor(n, "x")->dtype) ? "$x" : "abs($x)");
}

static void convert_sign(onnx_node *n) {
    onnx_run(n, ingot_is_unsigned(onnx_tensor(n, "x")->dtype) ? "minimum($x, 1)" : "sign($x)");
}

static void convert_bit_shift(onnx_node *n) {
    onnx_run(n, "where($y < %d, %s_shift($x, #y), 0)", 8 * ingot_type_bytes(onnx_tensor(n, "x")->dtype),
             onnx_int(n, "direction") ? "right" : "left");
}

/* The row's program combines `y` with the next `x`. */
static void fold_parts(onnx_node *n) {
    for (int k = 0; k < n->parts.count; k++) {
        onnx_set(n, k ? "x" : "y", n->parts.items[k]);
        if (k) onnx_run(n, "y = %s", n->op->program);
    }
}

static void convert_variadic(onnx_node *n) {
    fold_parts(n);
    onnx_run(n, "$y");
}

static void convert_mean(onnx_node *n) {
    fold_parts(n);
    onnx_run(n, "$y / %d", n->parts.count);
}

static void cast_to(onnx_node *n, ingot_type dtype) {
    ingot_type from = onnx_tensor(n, "x")->dtype;
    if (from == dtype)
        onnx_run(n, "$x");
    else if (from == INGOT_STRING)
        onnx_run(n, "cast(to_number($x, %s), %s)",
                 ingot_is_float(dtype)   ? "float64"
                 : dtype == INGOT_UINT64 ? "uint64"
                                         : "int64",
                 ingot_type_name(dtype));
    else if (dtype != INGOT_STRING)
        onnx_run(n, "cast($x, %s)", ingot_type_name(dtype));
    else if (ingot_is_integer(from))
        onnx_run(n, "as_string($x)");
    else
        onnx_fail(n, "writing %s as text is not supported", ingot_type_name(from));
}

static void convert_cast(onnx_node *n) {
    cast_to(n, onnx_named_dtype(n, "to"));
}

static void convert_cast_like(onnx_node *n) {
    cast_to(n, onnx_tensor(n, "like")->dtype);
}

static void convert_bit_cast(onnx_node *n) {
    ingot_type dtype = onnx_named_dtype(n, "to");
    if (ingot_type_bytes(dtype) != ingot_type_bytes(onnx_tensor(n, "x")->dtype))
        onnx_fail(n, "the widths differ");
    onnx_run(n, "bitcast($x, %s)", ingot_type_name(dtype));
}

/* The dtype that the attribute `dtype` names, or else that of `x`, or else float32. */
static void convert_with_dtype(onnx_node *n) {
    ingot_type dtype = onnx_has(n, "x") ? onnx_tensor(n, "x")->dtype : INGOT_FLOAT32;
    if (onnx_has(n, "dtype")) dtype = onnx_named_dtype(n, "dtype");
    onnx_set_text(n, "dtype", ingot_type_name(dtype));
    onnx_run(n, "%s", n->op->program);
}

static void convert_random(onnx_node *n) {
    n->s->draws++;
    convert_with_dtype(n);
}

static void convert_dropout(onnx_node *n) {
    if (onnx_int(n, "training_mode") && onnx_float(n, "ratio") != 0)
        onnx_fail(n, "training is not supported");
    onnx_run(n, "$x; ones_like($x, %s)", n->opset < 10 ? "$x.dtype" : "bool");
}

#define EACH(type, signature, program, ...) {type, signature, program, .layout = ONNX_ALL_FOLLOW, __VA_ARGS__}
#define UNARY(type, function) EACH(type, "x", function "($x)")
#define BINARY(type, symbol) EACH(type, "a b", "$a " symbol " #b")
#define CAST_ATTRIBUTES "saturate=1 round_mode=up|down|nearest" /* which only the 8-bit floats heed */

const onnx_op onnx_elementwise_ops[] = {
    EACH("Abs", "x", nullptr, .convert = convert_abs),
    UNARY("Neg", "negative"),
    EACH("Sign", "x", nullptr, .convert = convert_sign),
    UNARY("Reciprocal", "reciprocal"),
    UNARY("Sqrt", "sqrt"),
    UNARY("Exp", "exp"),
    UNARY("Log", "log"),
    UNARY("Erf", "erf"),
    UNARY("Floor", "floor"),
    UNARY("Ceil", "ceil"),
    UNARY("Round", "round"),
    UNARY("Sin", "sin"),
    UNARY("Cos", "cos"),
    UNARY("Tan", "tan"),
    UNARY("Asin", "asin"),
    UNARY("Acos", "acos"),
    UNARY("Atan", "atan"),
    UNARY("Sinh", "sinh"),
    UNARY("Cosh", "cosh"),
    UNARY("Tanh", "tanh"),
    UNARY("Asinh", "asinh"),
    UNARY("Acosh", "acosh"),
    UNARY("Atanh", "atanh"),
    UNARY("Not", "logical_not"),
    UNARY("BitwiseNot", "invert"),
    UNARY("IsNaN", "is_nan"),
    EACH("IsInf", "x ; detect_negative=1 detect_positive=1",
         "y = is_inf($x); "
         "if not detect_negative: y = $y & ($x > 0); "
         "if not detect_positive: y = $y & ($x < 0); "
         "$y"),

    BINARY("Add", "+"),
    BINARY("Sub", "-"),
    BINARY("Mul", "*"),
    BINARY("Less", "<"),
    BINARY("LessOrEqual", "<="),
    BINARY("Greater", ">"),
    BINARY("GreaterOrEqual", ">="),
    BINARY("And", "&"),
    BINARY("Or", "|"),
    BINARY("Xor", "^"),
    BINARY("BitwiseAnd", "&"),
    BINARY("BitwiseOr", "|"),
    BINARY("BitwiseXor", "^"),
    EACH("Equal", "a b", "equal($a, #b)"),
    EACH("Div", "a b", nullptr, .convert = convert_div),
    EACH("Mod", "a b ; fmod=0", "if fmod: truncatemod($a, #b); if not fmod: $a % #b"),
    EACH("Pow", "x y", nullptr, .convert = convert_pow),
    EACH("BitShift", "x y ; direction=LEFT|RIGHT", nullptr, .convert = convert_bit_shift),
    EACH("Sum", "parts*", "$y + #x", .convert = convert_variadic),
    EACH("Max", "parts*", "maximum($y, #x)", .convert = convert_variadic),
    EACH("Min", "parts*", "minimum($y, #x)", .convert = convert_variadic),
    EACH("Mean", "parts*", "$y + #x", .convert = convert_mean),
    EACH("Clip", "x min? max?", "if min: x = maximum($x, #min); if max: x = minimum($x, #max); $x"),
    EACH("Where", "condition x y", "where($condition, $x, #y)"),

    UNARY("Relu", "relu"),
    UNARY("Sigmoid", "sigmoid"),
    UNARY("Softplus", "softplus"),
    UNARY("Softsign", "softsign"),
    EACH("LeakyRelu", "x ; alpha=0.01", "where($x < 0, $x * $alpha, $x)"),
    EACH("PRelu", "x slope", "where($x < 0, $x * #slope, $x)", .since = 7),
    EACH("ThresholdedRelu", "x ; alpha=1.0", "where($x > $alpha, $x, 0)"),
    EACH("Elu", "x ; alpha=1.0", "where($x < 0, expm1($x) * $alpha, $x)"),
    EACH("Celu", "x ; alpha=1.0", "maximum($x, 0) + minimum(expm1($x / $alpha) * $alpha, 0)"),
    EACH("Selu", "x ; alpha=1.67326319 gamma=1.05070102", "where($x > 0, $x, expm1($x) * $alpha) * $gamma",
         .since = 6),
    EACH("HardSigmoid", "x ; alpha=0.2 beta=0.5", "clip_by_value($x * $alpha + $beta, 0, 1)"),
    EACH("HardSwish", "x", "$x * clip_by_value($x * (1 / 6) + 0.5, 0, 1)"),
    EACH("Gelu", "x ; approximate=none|tanh", "if approximate: gelu($x, True); if not approximate: gelu($x)"),
    EACH("Mish", "x", "$x * tanh(softplus($x))"),
    EACH("Swish", "x ; alpha=1.0", "$x * sigmoid($x * $alpha)"),
    EACH("Shrink", "x ; lambd=0.5 bias=0.0",
         "wide = cast($x, float64); "
         "cast(where($wide < -$lambd, $wide + $bias, "
         "where($wide > $lambd, $wide - $bias, 0)), $x.dtype)"),

    EACH("Identity", "x", "$x"),
    EACH("Cast", "x ; to " CAST_ATTRIBUTES, nullptr, .convert = convert_cast),
    EACH("BitCast", "x ; to", nullptr, .convert = convert_bit_cast),
    {"CastLike", "x like ; " CAST_ATTRIBUTES, .convert = convert_cast_like, ONNX_FIRST_STAYS},
    {"Dropout", "x ratio=0.5 training_mode=False ; seed?", .convert = convert_dropout, ONNX_FIRST_STAYS, 7},

    /* The context's seed takes the place of each node's. */
    {"RandomUniform", "; shape dtype? seed? low=0.0 high=1.0",
     "tf.random.uniform($shape, $low, $high, $dtype)", convert_random},
    {"RandomUniformLike", "x ; dtype? seed? low=0.0 high=1.0",
     "tf.random.uniform(shape($x), $low, $high, $dtype)", convert_random},
    {"RandomNormal", "; shape dtype? seed? mean=0.0 scale=1.0",
     "tf.random.normal($shape, $mean, $scale, $dtype)", convert_random},
    {"RandomNormalLike", "x ; dtype? seed? mean=0.0 scale=1.0",
     "tf.random.normal(shape($x), $mean, $scale, $dtype)", convert_random},
    {"Bernoulli", "x ; dtype? seed?", "cast(tf.random.uniform(shape($x), 0, 1, $x.dtype) < $x, $dtype)",
     convert_random},
    {"Multinomial", "x ; dtype=6 seed? sample_size=1", "tf.random.categorical($x, $sample_size, $dtype)",
     convert_random},
    {"EyeLike", "x ; dtype? k=0", "cast(equal(range($x.shape[0])[:, None] + $k, range($x.shape[1])), $dtype)",
     convert_with_dtype},
    {}};
