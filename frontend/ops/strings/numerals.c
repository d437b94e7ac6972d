/* Numbers as strings, and strings as numbers. */
#include "frontend/ops/strings/common.h"
#include "runtime/strings.h"
#include <string.h>

enum { WIDEST_FIELD = 4096 }; /* of a width or a precision */

static const ingot_routine decimal = {"ingot_rt_decimal", 40, .takes_worker = true};
static const ingot_routine format_integer = {"ingot_rt_format_integer", 300, .takes_worker = true};
static const ingot_routine format_real = {"ingot_rt_format_real", 800, .takes_worker = true};
static const ingot_routine is_integer = {"ingot_rt_is_integer", 40},
                           parse_integer = {"ingot_rt_parse_integer", 40};
static const ingot_routine parse_real = {"ingot_rt_parse_real", 300, .takes_worker = true};

/* ---- as_string ---- */

ingot_expr *ingot_spelling(ingot_builder *b, ingot_expr *x) {
    if (x->type == INGOT_STRING) return x;
    return ingot_call_routine(b, &decimal, INGOT_STRING, INGOT_EXPRS(ingot_cast(b, INGOT_INT64, x)));
}

/* The parts of a printf conversion. A width or precision that is not given is -1. */
typedef struct field {
    const char *flag;
    int width, precision;
    char notation;
} field;

static int arg_digits(const ingot_args *args, const char *name) {
    int64_t count = ingot_arg_int(args, name);
    if (count > WIDEST_FIELD) ingot_fail_arg(args, name, "must be at most %d", WIDEST_FIELD);
    return count < 0 ? -1 : (int)count;
}

static field arg_field(const ingot_args *args, ingot_type dtype) {
    ingot_string fill = ingot_arg_text(args, "fill");
    if (fill.length > 1 || (fill.length && !strchr(" +-0#", *fill.bytes)))
        ingot_fail_arg(args, "fill", "must be empty or one of ' ', '+', '-', '0' and '#'");
    bool scientific = ingot_arg_bool(args, "scientific"), shortest = ingot_arg_bool(args, "shortest");
    if (scientific && shortest) ingot_fail_arg(args, "shortest", "cannot be given with 'scientific'");
    field f = {fill.bytes, arg_digits(args, "width"), arg_digits(args, "precision"), 'f'};
    const char *for_floats = scientific         ? "scientific"
                             : shortest         ? "shortest"
                             : f.precision >= 0 ? "precision"
                                                : nullptr;
    if (for_floats && !ingot_is_float(dtype) && !ingot_is_complex(dtype))
        ingot_fail_arg(args, for_floats, "does not apply to %s", ingot_type_name(dtype));
    if (scientific || shortest) f.notation = scientific ? 'e' : 'g';
    return f;
}

static ingot_expr *format_number(ingot_builder *b, ingot_expr *x, field f) {
    bool is_float = ingot_is_float(x->type);
    if (!is_float && x->type != INGOT_UINT64 && f.width < 1 && !*f.flag) return ingot_spelling(b, x);
    const char *width = f.width > 0 ? ingot_format(b->session, "%d", f.width) : "";
    const char *conversion =
        is_float ? ingot_format(b->session, ".%d%c", f.precision < 0 ? 6 : f.precision, f.notation)
        : ingot_is_unsigned(x->type) ? "llu"
                                     : "lld";
    const char *format =
        ingot_format(b->session, "%%%s%s%s", is_float || *f.flag != '#' ? f.flag : "", width, conversion);
    ingot_expr *terminated = ingot_text(b, format, (int64_t)strlen(format) + 1);
    ingot_expr *widened = ingot_cast(b, is_float ? INGOT_FLOAT64 : INGOT_INT64, x);
    return ingot_call_routine(b, is_float ? &format_real : &format_integer, INGOT_STRING,
                              INGOT_EXPRS(terminated, widened));
}

static ingot_expr *pad_string(ingot_builder *b, ingot_expr *x, field f) {
    if (f.width < 1) return x;
    ingot_expr *spaces = ingot_first(b, ingot_text(b, ingot_format(b->session, "%*s", f.width, ""), f.width));
    ingot_expr *missing = ingot_sub(b, ingot_index(b, f.width), ingot_second(b, x));
    ingot_expr *padding = ingot_pair(b, INGOT_STRING, spaces, ingot_max(b, missing, ingot_index(b, 0)));
    return *f.flag == '-' ? ingot_join(b, INGOT_EXPRS(x, padding)) : ingot_join(b, INGOT_EXPRS(padding, x));
}

static ingot_expr *format_element(ingot_builder *b, ingot_expr *x, field f) {
    if (x->type == INGOT_STRING) return pad_string(b, x, f);
    if (x->type == INGOT_BOOL) {
        ingot_expr *yes = ingot_text(b, "true", 4), *no = ingot_text(b, "false", 5);
        return ingot_select(b, x, yes, no);
    }
    if (!ingot_is_complex(x->type)) return format_number(b, x, f);
    ingot_exprs parts = {};
    INGOT_PUSH(b->session, parts, ingot_text(b, "(", 1));
    INGOT_PUSH(b->session, parts, format_number(b, ingot_first(b, x), f));
    INGOT_PUSH(b->session, parts, ingot_text(b, ",", 1));
    INGOT_PUSH(b->session, parts, format_number(b, ingot_second(b, x), f));
    INGOT_PUSH(b->session, parts, ingot_text(b, ")", 1));
    return ingot_join(b, parts.count, parts.items);
}

static ingot_node *op_as_string(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_tensor(args, "input", INGOT_ANY_DTYPE);
    return ingot_map(b, &x->shape, format_element(b, ingot_element(b, x), arg_field(args, x->dtype)));
}

/* ---- to_number ---- */

static ingot_node *op_to_number(ingot_builder *b, const ingot_args *args) {
    ingot_node *x = ingot_arg_strings(args, "input");
    ingot_dtypes wide = INGOT_INDICES | INGOT_ONLY(INGOT_UINT32) | INGOT_ONLY(INGOT_UINT64) |
                        INGOT_ONLY(INGOT_FLOAT32) | INGOT_ONLY(INGOT_FLOAT64);
    ingot_type dtype = ingot_arg_dtype(args, "out_type", wide);
    ingot_expr *text = ingot_element(b, x), *valid, *number;
    if (ingot_is_float(dtype)) {
        ingot_expr *single = ingot_int(b, INGOT_INT32, dtype == INGOT_FLOAT32);
        ingot_expr *parsed = ingot_call_routine(b, &parse_real, INGOT_UINT64, INGOT_EXPRS(text, single));
        ingot_expr *bits = ingot_element(b, ingot_map(b, &x->shape, parsed));
        valid = ingot_ne(b, bits, ingot_int(b, INGOT_UINT64, (int64_t)INGOT_NOT_A_REAL));
        number = ingot_bitcast(b, INGOT_FLOAT64, bits);
    } else {
        ingot_expr *lowest = ingot_cast(b, INGOT_INT64, ingot_lowest(b, dtype));
        ingot_expr *highest = ingot_cast(b, INGOT_UINT64, ingot_highest(b, dtype));
        valid =
            ingot_cast(b, INGOT_BOOL,
                       ingot_call_routine(b, &is_integer, INGOT_INT32, INGOT_EXPRS(text, lowest, highest)));
        number = ingot_call_routine(b, &parse_integer, INGOT_UINT64, 1, &text);
    }
    ingot_require(
        b, &x->shape, valid,
        ingot_format(b->session, "string {} does not spell a number of type %s", ingot_type_name(dtype)),
        INGOT_EXPRS(ingot_flat_index(b, &x->shape, x->shape.rank, x->shape.at)));
    return ingot_map(b, &x->shape, ingot_cast(b, dtype, number));
}

const ingot_op ingot_numeral_ops[] = {
    {"strings.as_string", "input, precision=-1, scientific=False, shortest=False, width=-1, fill=''",
     "Writes each element as text.", .tensor = op_as_string, .aliases = "as_string", .ragged = true},
    {"strings.to_number", "input, out_type=float32", "Reads each string as a number.", .tensor = op_to_number,
     .aliases = "string_to_number", .ragged = true},
    {}};
