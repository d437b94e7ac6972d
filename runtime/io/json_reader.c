/* Reads tensors of known types from JSON. yajl reports each token, and elements go straight into place. */
#include "runtime/io/support.h"
#include "runtime/tensor.h"
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

/* What the next token belongs to. */
typedef enum section { DOCUMENT, NAMES, TENSOR, FIELDS, DTYPE, SHAPE, SIZES, VALUES } section;

/* A tensor being read. A complex number is a last dim of two. */
typedef struct partial_tensor {
    const ingot_tensor_type *type;
    int depth, leaf_depth;
    int64_t lengths[INGOT_MAX_RANK + 1]; /* of the open lists */
    int64_t sizes[INGOT_MAX_RANK + 1];   /* of dense dims once known; of ragged dims, the items so far */
    ingot_buffer elements, characters, splits[INGOT_MAX_RANK];
    bool is_object, has_field[VALUES + 1];
    const char *other_dtype; /* if the one stated is not the input's */
    int stated_rank;
    int64_t stated_shape[INGOT_MAX_RANK];
} partial_tensor;

typedef struct reader {
    ingot_io *io;
    const char *path;
    ingot_string text;
    yajl_handle parser;
    const ingot_tensor_type *types;
    int64_t count;
    ingot_tensor *tensors;
    bool *is_given;
    section section;
    partial_tensor tensor;
    ingot_buffer token;
} reader;

__attribute__((format(printf, 3, 4))) static _Noreturn void fail_at(const reader *r, int64_t offset,
                                                                    const char *format, ...) {
    long long line = 1, column = 1;
    for (int64_t at = 0; at < offset && at < r->text.length; at++)
        if (r->text.bytes[at] == '\n')
            line++, column = 1;
        else
            column += (r->text.bytes[at] & 0xc0) != 0x80;
    char reason[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const char *place =
        ingot_io_format(r->io, "%s:%lld:%lld", strcmp(r->path, "-") ? r->path : "<stdin>", line, column);
    if (r->tensor.type) ingot_io_fail(r->io, place, "input '%s': %s", r->tensor.type->name, reason);
    ingot_io_fail(r->io, place, "%s", reason);
}

/* At the last character of the current token. */
#define FAIL(r, ...) fail_at(r, (int64_t)yajl_get_bytes_consumed((r)->parser) - 1, __VA_ARGS__)

static _Noreturn void fail_on_token(const reader *r, const char *token) {
    const partial_tensor *t = &r->tensor;
    if (r->section == DOCUMENT) FAIL(r, "expected an object that maps the inputs' names to their values");
    if (r->section == DTYPE) FAIL(r, "expected the name of a dtype, got %.40s", token);
    if (r->section == SHAPE || r->section == SIZES) FAIL(r, "expected a list of sizes, got %.40s", token);
    const char *expected = t->depth < t->type->rank   ? "a list"
                           : t->depth < t->leaf_depth ? "[real, imaginary]"
                                                      : ingot_dtype_name((int32_t)t->type->dtype);
    FAIL(r, "expected %s at depth %d of %s, got %.40s", expected, t->depth, ingot_describe_type(t->type).text,
         token);
}

static const char *terminated(reader *r, const void *text, size_t length) {
    r->token.bytes = 0;
    char *copy = memcpy(ingot_extend(r->io, &r->token, length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

/* ---- Tensors ---- */

static void push_split(reader *r, int axis) {
    ingot_io_append(r->io, &r->tensor.splits[axis], &r->tensor.sizes[axis], sizeof(int64_t));
}

static bool is_ragged(const partial_tensor *t, int axis) {
    return axis > 0 && axis <= t->type->ragged_rank;
}

static void begin_tensor(reader *r, const ingot_tensor_type *type) {
    partial_tensor *t = &r->tensor;
    bool is_complex = type->dtype == INGOT_COMPLEX64 || type->dtype == INGOT_COMPLEX128;
    *t = (partial_tensor){type, .leaf_depth = (int)type->rank + is_complex};
    for (int axis = 0; axis < type->rank; axis++)
        if (is_ragged(t, axis))
            push_split(r, axis);
        else
            t->sizes[axis] = INGOT_DIM_VARIABLE;
    t->sizes[type->rank] = 2;
    r->section = TENSOR;
}

static void apply_stated_shape(reader *r) {
    partial_tensor *t = &r->tensor;
    if (t->stated_rank != t->type->rank)
        FAIL(r, "the shape has %d dims, but the type is %s", t->stated_rank,
             ingot_describe_type(t->type).text);
    for (int axis = 0; axis < t->stated_rank; axis++) {
        long long stated = t->stated_shape[axis];
        if (stated < 0 || is_ragged(t, axis)) continue;
        if (t->sizes[axis] >= 0 && t->sizes[axis] != stated)
            FAIL(r, "dim %d is %lld in the shape, but %lld in the values", axis, stated,
                 (long long)t->sizes[axis]);
        t->sizes[axis] = stated;
    }
}

/* An empty array's dtype is often a library's default, and says nothing. */
static void refuse_other_dtype(const reader *r, bool has_element) {
    if (r->tensor.other_dtype && (has_element || r->tensor.elements.bytes))
        FAIL(r, "expected %s, got dtype %s", ingot_describe_type(r->tensor.type).text, r->tensor.other_dtype);
}

static void finish_tensor(reader *r) {
    partial_tensor *t = &r->tensor;
    if (t->has_field[SHAPE]) apply_stated_shape(r);
    ingot_extend(r->io, &t->elements, 0);
    ingot_tensor *tensor = &r->tensors[t->type - r->types];
    *tensor = (ingot_tensor){t->elements.data, (int32_t)t->type->dtype, (int32_t)t->type->rank,
                             (int32_t)t->type->ragged_rank};
    memcpy(tensor->shape, t->sizes, (size_t)tensor->rank * sizeof(int64_t));
    for (int axis = 1; axis <= tensor->ragged_rank; axis++)
        tensor->row_splits[axis - 1] = (const int64_t *)t->splits[axis].data;
    if (tensor->dtype == INGOT_STRING) { /* now that the characters have stopped moving */
        ingot_string *strings = tensor->data;
        for (size_t i = 0, at = 0; i < t->elements.bytes / sizeof *strings; at += (size_t)strings[i++].length)
            strings[i].bytes = t->characters.data + at;
    }
    t->type = NULL;
    r->section = NAMES;
}

static bool expects_values(const reader *r) {
    return r->section == TENSOR || r->section == VALUES;
}

/* After an element or a list. */
static int end_item(reader *r) {
    partial_tensor *t = &r->tensor;
    if (t->depth)
        t->lengths[t->depth - 1]++;
    else if (t->is_object)
        r->section = FIELDS;
    else
        finish_tensor(r);
    return true;
}

static int on_list_start(void *context) {
    reader *r = context;
    if (r->section == SHAPE) {
        r->section = SIZES;
        return true;
    }
    if (!expects_values(r) || r->tensor.depth == r->tensor.leaf_depth) fail_on_token(r, "a list");
    r->section = VALUES;
    r->tensor.lengths[r->tensor.depth++] = 0;
    return true;
}

static int on_list_end(void *context) {
    reader *r = context;
    partial_tensor *t = &r->tensor;
    if (r->section == SIZES) {
        r->section = FIELDS;
        return true;
    }
    int axis = --t->depth;
    long long length = t->lengths[axis], size = t->sizes[axis];
    if (is_ragged(t, axis)) {
        t->sizes[axis] += length;
        push_split(r, axis);
    } else if (size < 0 || size == length) {
        t->sizes[axis] = length;
    } else if (axis == t->type->rank) {
        FAIL(r, "a complex number is [real, imaginary], not a list of %lld", length);
    } else {
        FAIL(r, "dim %d of %s is not ragged, but has rows of %lld and of %lld", axis,
             ingot_describe_type(t->type).text, size, length);
    }
    return end_item(r);
}

/* ---- Elements ---- */

static bool expects_element(const reader *r) {
    if (expects_values(r)) refuse_other_dtype(r, true);
    return expects_values(r) && r->tensor.depth == r->tensor.leaf_depth;
}

static int push_element(reader *r, const void *element, size_t bytes) {
    ingot_io_append(r->io, &r->tensor.elements, element, bytes);
    return end_item(r);
}

static bool expects_float(const reader *r) {
    return expects_element(r) && r->tensor.type->dtype >= INGOT_FLOAT16 &&
           r->tensor.type->dtype < INGOT_STRING;
}

static int push_float(reader *r, double value) {
    int32_t dtype = (int32_t)r->tensor.type->dtype;
    if (dtype == INGOT_FLOAT64 || dtype == INGOT_COMPLEX128) return push_element(r, &value, sizeof value);
    if (dtype == INGOT_FLOAT32 || dtype == INGOT_COMPLEX64)
        return push_element(r, &(float){(float)value}, sizeof(float));
    return push_element(r, &(uint16_t){ingot_narrow_float(dtype, value)}, sizeof(uint16_t));
}

/* Takes 3.0 and 1e3 too, as far as a double counts exactly. */
static bool parse_magnitude(const char *digits, uint64_t *out_magnitude) {
    char *end;
    errno = 0;
    *out_magnitude = strtoull(digits, &end, 10);
    if (!*end) return errno == 0;
    double value = strtod(digits, NULL);
    if (value >= 0x1p53 || value != floor(value)) return false;
    *out_magnitude = (uint64_t)value;
    return true;
}

/* Returns its bits in two's complement. */
static uint64_t parse_integer(const reader *r, const char *number, int32_t dtype) {
    bool is_negative = *number == '-', is_signed = dtype >= INGOT_INT8 && dtype <= INGOT_INT64;
    uint64_t highest =
        dtype == INGOT_BOOL ? 1 : UINT64_MAX >> (64 - 8 * ingot_dtype_bytes(dtype) + is_signed);
    uint64_t limit = !is_negative ? highest : is_signed ? highest + 1 : 0, magnitude;
    if (!parse_magnitude(number + is_negative, &magnitude) || magnitude > limit)
        FAIL(r, "%s cannot hold %.40s", ingot_dtype_name(dtype), number);
    return is_negative ? -magnitude : magnitude;
}

static int push_size(reader *r, int64_t size) {
    if (r->tensor.stated_rank == INGOT_MAX_RANK) FAIL(r, "the shape has more than %d dims", INGOT_MAX_RANK);
    r->tensor.stated_shape[r->tensor.stated_rank++] = size;
    return true;
}

static int on_number(void *context, const char *text, size_t length) {
    reader *r = context;
    const char *number = terminated(r, text, length);
    if (r->section == SIZES && *number != '-')
        return push_size(r, (int64_t)parse_integer(r, number, INGOT_INT64));
    if (expects_float(r)) return push_float(r, strtod(number, NULL));
    if (!expects_element(r) || r->tensor.type->dtype == INGOT_STRING) fail_on_token(r, number);
    int32_t dtype = (int32_t)r->tensor.type->dtype;
    uint64_t bits = parse_integer(r, number, dtype); /* little-endian, like every target */
    return push_element(r, &bits, (size_t)ingot_dtype_bytes(dtype));
}

static int on_string(void *context, const unsigned char *text, size_t length) {
    reader *r = context;
    if (expects_element(r) && r->tensor.type->dtype == INGOT_STRING) {
        ingot_io_append(r->io, &r->tensor.characters, text, length);
        return push_element(r, &(ingot_string){NULL, (int64_t)length}, sizeof(ingot_string));
    }
    const char *word = terminated(r, text, length);
    if (r->section == DTYPE) {
        if (strcasecmp(word, ingot_dtype_name((int32_t)r->tensor.type->dtype)) != 0)
            r->tensor.other_dtype = ingot_io_format(r->io, "%.40s", word);
        refuse_other_dtype(r, false);
        r->section = FIELDS;
        return true;
    }
    const char *name = word + (*word == '-' || *word == '+');
    if (!expects_float(r) ||
        (strcasecmp(name, "NaN") != 0 && strcasecmp(name, "Infinity") != 0 && strcasecmp(name, "Inf") != 0))
        fail_on_token(r, ingot_io_format(r->io, "\"%.36s\"", word));
    return push_float(r, strtod(word, NULL));
}

static int on_boolean(void *context, int value) {
    reader *r = context;
    if (!expects_element(r) || r->tensor.type->dtype != INGOT_BOOL)
        fail_on_token(r, value ? "true" : "false");
    return push_element(r, &(uint8_t){value != 0}, 1);
}

static int on_null(void *context) {
    reader *r = context;
    if (r->section != SIZES) fail_on_token(r, "null");
    return push_size(r, INGOT_DIM_RAGGED);
}

/* ---- Objects ---- */

static int on_object_start(void *context) {
    reader *r = context;
    if (r->section != DOCUMENT && r->section != TENSOR) fail_on_token(r, "an object");
    r->tensor.is_object = r->section == TENSOR;
    r->section = r->section == TENSOR ? FIELDS : NAMES;
    return true;
}

static void begin_input(reader *r, const char *name) {
    for (int64_t i = 0; i < r->count; i++) {
        if (strcmp(r->types[i].name, name) != 0) continue;
        if (r->is_given[i]) FAIL(r, "input '%s' is given twice", name);
        r->is_given[i] = true;
        begin_tensor(r, &r->types[i]);
        return;
    }
    const char *names = "none";
    for (int64_t i = 0; i < r->count && strlen(names) < 300; i++)
        names = ingot_io_format(r->io, "%s%s%s", i ? names : "", i ? ", " : "", r->types[i].name);
    FAIL(r, "the model has no input '%.80s'; it has %s", name, names);
}

static int on_key(void *context, const unsigned char *text, size_t length) {
    reader *r = context;
    const char *key = terminated(r, text, length);
    if (r->section == NAMES) {
        begin_input(r, key);
        return true;
    }
    r->section = !strcmp(key, "dtype") ? DTYPE : !strcmp(key, "shape") ? SHAPE : VALUES;
    if (r->section == VALUES && strcmp(key, "values") != 0)
        FAIL(r, "expected \"dtype\", \"shape\" or \"values\", got \"%.40s\"", key);
    if (r->tensor.has_field[r->section]) FAIL(r, "\"%s\" is given twice", key);
    r->tensor.has_field[r->section] = true;
    return true;
}

static int on_object_end(void *context) {
    reader *r = context;
    if (r->section == NAMES) return true;
    if (!r->tensor.has_field[VALUES]) FAIL(r, "\"values\" is missing");
    finish_tensor(r);
    return true;
}

/* ---- The document ---- */

static bool has_at(ingot_string text, int64_t offset, const char *word) {
    int64_t length = (int64_t)strlen(word);
    return offset >= 0 && offset + length <= text.length &&
           !strncasecmp(text.bytes + offset, word, (size_t)length);
}

static bool is_surrogate_at(ingot_string text, int64_t offset, const char *second_digits) {
    return has_at(text, offset, "\\ud") && offset + 3 < text.length &&
           strchr(second_digits, text.bytes[offset + 3]);
}

/* yajl would turn half of a surrogate pair into some other character, without a word. */
static void refuse_lone_surrogates(const reader *r) {
    static const char high[] = "89abAB", low[] = "cdefCDEF";
    for (int64_t at = 0; at < r->text.length; at += 2) {
        const char *escape = memchr(r->text.bytes + at, '\\', (size_t)(r->text.length - at));
        if (!escape) return;
        at = escape - r->text.bytes;
        if (is_surrogate_at(r->text, at, high) && is_surrogate_at(r->text, at + 6, low))
            at += 6;
        else if (is_surrogate_at(r->text, at, high) || is_surrogate_at(r->text, at, low))
            fail_at(r, at, "this escape is half of a surrogate pair, and no character");
    }
}

static _Noreturn void fail_on_syntax(reader *r, int64_t offset) {
    r->tensor.type = NULL;
    if (has_at(r->text, 0, "\xff\xfe") || has_at(r->text, 0, "\xfe\xff"))
        fail_at(r, 0, "the file is in UTF-16; save it in UTF-8");
    for (int64_t at = offset - 1; at <= offset + 1; at++)
        if (has_at(r->text, at, "NaN") || has_at(r->text, at, "Inf"))
            fail_at(r, at, "JSON needs quotes around \"NaN\", \"Infinity\" and \"-Infinity\"");
    int64_t before = offset - 1;
    while (before > 0 && isspace((unsigned char)r->text.bytes[before]))
        before--;
    if (has_at(r->text, before, ",") && (has_at(r->text, offset, "]") || has_at(r->text, offset, "}")))
        fail_at(r, before, "JSON allows no comma after the last item");
    unsigned char *message = yajl_get_error(r->parser, false, NULL, 0);
    char reason[200];
    snprintf(reason, sizeof reason, "%s", message ? (const char *)message : "");
    yajl_free_error(r->parser, message);
    const char *colon = strstr(reason, ": "), *start = colon ? colon + 2 : reason;
    fail_at(r, offset, "not valid JSON: %.*s", (int)strcspn(start, "\n"), start);
}

static void free_parser(void *parser, size_t bytes) {
    (void)bytes;
    yajl_free(parser);
}

static void parse(reader *r) {
    static const yajl_callbacks callbacks = {
        on_null,         on_boolean, NULL,          NULL,          on_number,  on_string,
        on_object_start, on_key,     on_object_end, on_list_start, on_list_end};
    r->text = ingot_file_contents(r->io, r->path);
    if (has_at(r->text, 0, "\xef\xbb\xbf")) r->text = (ingot_string){r->text.bytes + 3, r->text.length - 3};
    refuse_lone_surrogates(r);
    r->parser = ingot_io_own(r->io, yajl_alloc(&callbacks, NULL, r), 0, free_parser);
    yajl_config(r->parser, yajl_allow_comments, true);
    if (yajl_parse(r->parser, (const unsigned char *)r->text.bytes, (size_t)r->text.length) != yajl_status_ok)
        fail_on_syntax(r, (int64_t)yajl_get_bytes_consumed(r->parser) - 1);
    if (yajl_complete_parse(r->parser) != yajl_status_ok) fail_on_syntax(r, r->text.length);
}

void ingot_read_json_object(ingot_io *io, const char *path, const ingot_tensor_type *types, int64_t count,
                            ingot_tensor *tensors, bool *is_given) {
    parse(&(reader){io, path, .types = types, .count = count, .tensors = tensors, .is_given = is_given});
}

ingot_tensor ingot_read_json_value(ingot_io *io, const char *path, const ingot_tensor_type *type) {
    ingot_tensor tensor;
    reader r = {io, path, .types = type, .count = 1, .tensors = &tensor};
    begin_tensor(&r, type);
    parse(&r);
    return tensor;
}
