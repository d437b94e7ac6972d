/* Strings as rows of Unicode characters. The runtime cuts and decodes; what becomes of an ill-formed
 * character is decided here. */
#include "frontend/ops/array.h"
#include "frontend/ops/ragged.h"
#include "frontend/ops/reduce.h"
#include "frontend/ops/strings/common.h"
#include <strings.h>

static const ingot_routine count_sequences = {"ingot_rt_count_sequences", 100};
static const ingot_routine split_sequences = {"ingot_rt_split_sequences", 100, .takes_worker = true};
static const ingot_routine code_point = {"ingot_rt_code_point", 10};
static const ingot_routine encode_row = {"ingot_rt_encode_row", 8, .takes_worker = true};

typedef enum error_policy { REPLACE, IGNORE, STRICT } error_policy;
enum { DECODES = 1, WITH_OFFSETS = 2 }; /* a row's variant */
enum { REPLACEMENT = 0xfffd, LAST_CONTROL = 0x1f };

static void require_utf8(const ingot_args *args, const char *name) {
    const char *encoding = ingot_arg_text(args, name).bytes;
    if (strcasecmp(encoding, "UTF-8") != 0 && strcasecmp(encoding, "UTF8") != 0)
        ingot_fail_arg(args, name, "must be 'UTF-8', not '%s'", encoding);
}

static error_policy arg_policy(const ingot_args *args) {
    return (error_policy)ingot_arg_choice(args, "errors", "replace ignore strict");
}

static ingot_expr *int32(ingot_builder *b, int64_t value) {
    return ingot_int(b, INGOT_INT32, value);
}

static ingot_expr *between(ingot_builder *b, ingot_expr *point, int low, int high) {
    ingot_expr *from_low = ingot_le(b, int32(b, low), point);
    return ingot_and(b, from_low, ingot_le(b, point, int32(b, high)));
}

static ingot_expr *is_scalar_value(ingot_builder *b, ingot_expr *point) {
    ingot_expr *below_surrogates = between(b, point, 0, 0xd7ff);
    return ingot_or(b, below_surrogates, between(b, point, 0xe000, 0x10ffff));
}

static ingot_expr *is_noncharacter(ingot_builder *b, ingot_expr *point) {
    ingot_expr *ends_plane = ingot_eq(b, ingot_and(b, point, int32(b, 0xfffe)), int32(b, 0xfffe));
    return ingot_or(b, ends_plane, between(b, point, 0xfdd0, 0xfdef));
}

static ingot_expr *arg_replacement(ingot_builder *b, const ingot_args *args) {
    ingot_expr *point = ingot_arg_scalar(args, "replacement_char", INGOT_INT32);
    ingot_require(b, nullptr, is_scalar_value(b, point), "replacement_char {} is not a Unicode character",
                  INGOT_EXPRS(point));
    return point;
}

static ingot_node *encode_last_axis(ingot_builder *b, const ingot_shape *shape, ingot_expr *point) {
    return ingot_string_of_rows(b, ingot_map(b, shape, point), &encode_row, 0, nullptr);
}

static ingot_node *op_encode(ingot_builder *b, const ingot_args *args) {
    require_utf8(args, "output_encoding");
    ingot_node *x =
        ingot_require_rank(args, "input", ingot_arg_typed(args, "input", INGOT_INT32), 1, INGOT_MAX_RANK);
    ingot_expr *point = ingot_element(b, x), *is_scalar = is_scalar_value(b, point);
    ingot_expr *valid = ingot_and(b, is_scalar, ingot_not(b, is_noncharacter(b, point)));
    error_policy policy = arg_policy(args);
    if (policy == STRICT)
        ingot_require_of_data(b, &x->shape, valid, "{} is not a Unicode character", INGOT_EXPRS(point));
    /* When it ignores errors, TensorFlow keeps noncharacters, drops negative numbers and marks the rest. */
    ingot_expr *ignored = ingot_select(b, ingot_lt(b, point, int32(b, 0)), point, int32(b, REPLACEMENT));
    point = policy == IGNORE ? ingot_select(b, is_scalar, point, ignored)
                             : ingot_select(b, valid, point, arg_replacement(b, args));
    return encode_last_axis(b, &x->shape, point);
}

/* The result for each character of `sequences`, and whether it is well-formed. */
static ingot_expr *character(ingot_builder *b, const ingot_args *args, ingot_node *sequences,
                             ingot_expr **out_valid) {
    ingot_expr *sequence = ingot_element(b, sequences), *replacement = arg_replacement(b, args);
    ingot_node *points =
        ingot_map(b, &sequences->shape, ingot_call_routine(b, &code_point, INGOT_INT32, 1, &sequence));
    ingot_expr *point = ingot_element(b, points);
    bool decodes = args->op->variant & DECODES;
    bool refuses_controls = decodes && ingot_arg_bool(args, "replace_control_characters");
    *out_valid = ingot_lt(b, int32(b, refuses_controls ? LAST_CONTROL : -1), point);
    if (decodes) return ingot_select(b, *out_valid, point, replacement);

    ingot_shape one = ingot_fixed_shape(b, 1, (int64_t[]){1});
    ingot_expr *mark = ingot_element(b, encode_last_axis(b, &one, replacement));
    ingot_expr *is_character = ingot_and(b, *out_valid, ingot_not(b, is_noncharacter(b, point)));
    return ingot_select(b, arg_policy(args) == REPLACE ? is_character : *out_valid, sequence, mark);
}

static const ingot_value *op_characters(ingot_builder *b, const ingot_args *args) {
    require_utf8(args, "input_encoding");
    ingot_node *x = ingot_arg_strings(args, "input");
    int rank = x->shape.rank;
    ingot_expr *count =
        ingot_call_routine(b, &count_sequences, INGOT_INDEX, INGOT_EXPRS(ingot_element(b, x)));
    ingot_node *sequences = ingot_cut_strings(b, x, count, &split_sequences, 0, nullptr);
    const ingot_shape *shape = &sequences->shape;

    ingot_expr *valid, *value = character(b, args, sequences, &valid);
    ingot_node *sizes = ingot_map(b, shape, ingot_second(b, ingot_element(b, sequences)));
    ingot_node *offsets = ingot_running_fold(b, sizes, rank, INGOT_COMBINE_ADD, true, false);
    ingot_node *results[] = {ingot_map(b, shape, value), offsets};
    error_policy policy = arg_policy(args);
    if (policy == STRICT)
        ingot_require(b, shape, valid, "character {} of a string is not valid UTF-8",
                      INGOT_EXPRS(shape->at[rank]));
    if (policy == IGNORE) {
        ingot_node *kept = ingot_with_ragged_rank(b, ingot_compact(b, shape, valid, shape->at[rank]), rank);
        for (int k = 0; k < 2; k++)
            results[k] = ingot_take(b, results[k], kept, rank, rank);
    }
    return args->op->variant & WITH_OFFSETS ? ingot_tensors_value(b, nullptr, 2, results)
                                            : ingot_tensor_value(b, results[0]);
}

#define SPLIT_SIGNATURE "input, input_encoding: str, errors='replace', replacement_char=65533"
#define DECODE_SIGNATURE SPLIT_SIGNATURE ", replace_control_characters=False"

const ingot_op ingot_unicode_ops[] = {
    {"strings.unicode_split", SPLIT_SIGNATURE, "Cuts each string into its characters.",
     .value = op_characters, .ragged = true},
    {"strings.unicode_split_with_offsets", SPLIT_SIGNATURE,
     "Each string's characters, and the bytes at which they start.", .value = op_characters, .ragged = true,
     .variant = WITH_OFFSETS},
    {"strings.unicode_decode", DECODE_SIGNATURE, "Each string's code points.", .value = op_characters,
     .ragged = true, .variant = DECODES},
    {"strings.unicode_decode_with_offsets", DECODE_SIGNATURE,
     "Each string's code points, and the bytes at which they start.", .value = op_characters, .ragged = true,
     .variant = DECODES | WITH_OFFSETS},
    {"strings.unicode_encode", "input, output_encoding: str, errors='replace', replacement_char=65533",
     "A string from each row of code points.", .tensor = op_encode, .ragged = true},
    {}};
