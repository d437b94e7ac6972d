/* Parses the Python dict at the head of a .npy and the JSON object at the head of a .safetensors, which
 * are alike enough to share their tokens. */
#include "runtime/stored_array.h"
#include "runtime/tensor.h"
#include "runtime/utf8.h"
#include <stdlib.h>
#include <string.h>

/* V2 is how NumPy saves the bfloat16 of ml_dtypes. */
static const struct {
    char npy[4], safetensors[5];
} spellings[INGOT_DTYPE_COUNT] = {
    [INGOT_BOOL] = {"b1", "BOOL"},   [INGOT_INT8] = {"i1", "I8"},       [INGOT_INT16] = {"i2", "I16"},
    [INGOT_INT32] = {"i4", "I32"},   [INGOT_INT64] = {"i8", "I64"},     [INGOT_UINT8] = {"u1", "U8"},
    [INGOT_UINT16] = {"u2", "U16"},  [INGOT_UINT32] = {"u4", "U32"},    [INGOT_UINT64] = {"u8", "U64"},
    [INGOT_FLOAT16] = {"f2", "F16"}, [INGOT_BFLOAT16] = {"V2", "BF16"}, [INGOT_FLOAT32] = {"f4", "F32"},
    [INGOT_FLOAT64] = {"f8", "F64"}, [INGOT_COMPLEX64] = {"c8", "C64"}, [INGOT_COMPLEX128] = {"c16", ""},
};

const char *ingot_npy_dtype(int32_t dtype) {
    return spellings[dtype].npy;
}

const char *ingot_safetensors_dtype(int32_t dtype) {
    return spellings[dtype].safetensors;
}

static bool set_dtype(ingot_stored_array *array, const char *(*spell)(int32_t), const char *spelling) {
    for (int32_t dtype = 0; *spelling && dtype < INGOT_DTYPE_COUNT; dtype++)
        if (!strcmp(spell(dtype), spelling)) {
            array->tensor.dtype = dtype;
            array->item_bytes = ingot_dtype_bytes(dtype);
            return true;
        }
    return false;
}

/* ---- Tokens ---- */

typedef ingot_header_text header;

static bool take(header *text, const char *token) {
    while (text->at < text->end && *text->at && strchr(" \t\r\n", *text->at))
        text->at++;
    size_t length = strlen(token);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0) return false;
    text->at += length;
    return true;
}

/* The four digits of a \u. */
static uint32_t take_hex(header *text) {
    char digits[5] = "";
    for (int i = 0; i < 4 && text->at < text->end; i++)
        digits[i] = *text->at++;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static char *take_escape(header *text, char *to) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    char letter = *text->at++;
    const char *known = strchr(letters, letter);
    if (letter != 'u') return ingot_put_utf8(to, (unsigned char)(known ? controls[known - letters] : letter));
    uint32_t unit = take_hex(text);
    if (unit >> 10 == 0xd800 >> 10 && take(text, "\\u"))
        unit = 0x10000 + ((unit & 0x3ff) << 10 | (take_hex(text) & 0x3ff));
    return ingot_put_utf8(to, unit);
}

/* Fails on a string too long for `size` bytes, unless `to` is NULL, which skips it. */
static bool take_string(header *text, char *to, size_t size) {
    if (!take(text, "\"") && !take(text, "'")) return false;
    char quote = text->at[-1];
    for (size_t length = 0; text->at < text->end;) {
        char bytes[4] = {*text->at++}, *end = bytes + 1;
        if (to) to[length] = '\0';
        if (*bytes == quote) return true;
        if (*bytes == '\\' && text->at < text->end) end = take_escape(text, bytes);
        if (!to) continue;
        if (length + (size_t)(end - bytes) >= size) return false;
        memcpy(to + length, bytes, (size_t)(end - bytes));
        length += (size_t)(end - bytes);
    }
    return false;
}

/* A number too large to be a size gives INT64_MAX. */
static bool take_number(header *text, int64_t *out_number) {
    take(text, "");
    const char *start = text->at;
    int64_t number = 0;
    for (; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
        number = number >= INT64_MAX / 10 ? INT64_MAX : number * 10 + (*text->at - '0');
    *out_number = number;
    if (text->at == start) return false;
    take(text, "L"); /* from Python 2 */
    return true;
}

/* Counts all of a list's numbers, and keeps the first `capacity`. */
static bool take_numbers(header *text, int64_t *numbers, int32_t capacity, int32_t *out_count) {
    const char *closer = take(text, "(") ? ")" : take(text, "[") ? "]" : NULL;
    int32_t count = 0;
    for (int64_t number; closer && count < INT32_MAX && take_number(text, &number); take(text, ","))
        if (count++ < capacity) numbers[count - 1] = number;
    *out_count = count;
    return closer && take(text, closer);
}

static bool take_key(header *text, char *key, size_t size) {
    take(text, ",");
    return take_string(text, key, size) && take(text, ":");
}

static bool take_shape(header *text, ingot_tensor *tensor) {
    return take_numbers(text, tensor->shape, INGOT_MAX_RANK, &tensor->rank);
}

static const char *measure(const ingot_stored_array *array, int64_t *out_bytes) {
    if (array->tensor.rank > INGOT_MAX_RANK) return "the array has more than 8 dims";
    int64_t count = ingot_element_count(&array->tensor);
    if (count > 0 && !array->item_bytes) return "the strings' length is not valid";
    bool overflows = count < 0 || __builtin_mul_overflow(count, array->item_bytes, out_bytes);
    return overflows ? "the array's shape is too large" : NULL;
}

static uint64_t little_endian(const char *bytes, size_t count) {
    uint64_t value = 0;
    while (count--)
        value = value << 8 | (unsigned char)bytes[count];
    return value;
}

/* ---- .npy ---- */

static const char *take_descr(header *text, ingot_stored_array *array) {
    char descr[24];
    if (!take_string(text, descr, sizeof descr)) return "arrays of records are not supported";
    const char *kind = descr + strspn(descr, "<>|=");
    array->is_byte_swapped = *descr == '>';
    if (*kind == 'O') return "the array holds Python objects; save it with a numeric or string dtype";
    if (*kind != 'S' && *kind != 'U')
        return set_dtype(array, ingot_npy_dtype, kind) ? NULL : "the array's dtype is not supported";
    header length = {kind + 1, kind + strlen(kind)};
    if (!take_number(&length, &array->item_bytes) || array->item_bytes > INT32_MAX)
        return "the strings' length is not valid";
    array->tensor.dtype = INGOT_STRING;
    array->is_utf32 = *kind == 'U';
    array->item_bytes *= array->is_utf32 ? 4 : 1;
    return NULL;
}

const char *ingot_parse_npy(const void *file, size_t bytes, ingot_stored_array *out_array) {
    static const char malformed[] = "the .npy header is malformed", cut[] = "the file is cut short";
    const char *start = file;
    if (bytes < 8 || memcmp(start, "\x93NUMPY", 6) != 0) return "it is not a .npy file";
    if (start[6] < 1 || start[6] > 3) return "this version of .npy is not supported";
    size_t prefix = start[6] == 1 ? 10 : 12;
    if (bytes < prefix || little_endian(start + 8, prefix - 8) > bytes - prefix) return cut;
    header text = {start + prefix, start + prefix + little_endian(start + 8, prefix - 8)};

    *out_array = (ingot_stored_array){.tensor = {.data = (void *)text.end, .dtype = -1, .rank = -1}};
    const char *problem = take(&text, "{") ? NULL : malformed;
    for (char key[16]; !problem && take_key(&text, key, sizeof key);) {
        if (!strcmp(key, "descr"))
            problem = take_descr(&text, out_array);
        else if (!strcmp(key, "shape"))
            problem = take_shape(&text, &out_array->tensor) ? NULL : malformed;
        else if (!strcmp(key, "fortran_order") && take(&text, "True"))
            out_array->is_column_major = true;
        else if (!take(&text, "False"))
            problem = malformed;
    }
    if (problem) return problem;
    if (!take(&text, "}") || out_array->tensor.dtype < 0 || out_array->tensor.rank < 0) return malformed;
    int64_t data_bytes;
    problem = measure(out_array, &data_bytes);
    if (problem) return problem;
    return data_bytes > start + bytes - text.end ? cut : NULL;
}

/* ---- .safetensors ---- */

void ingot_open_safetensors(ingot_safetensors *reader, const void *file, size_t bytes) {
    const char *start = file;
    *reader = (ingot_safetensors){0};
    if (bytes < 9 || start[8] != '{')
        reader->problem = "it is not a .safetensors file";
    else if (little_endian(start, 8) > bytes - 8)
        reader->problem = "the file is cut short";
    if (reader->problem) return;
    reader->data = start + 8 + little_endian(start, 8);
    reader->data_bytes = start + bytes - reader->data;
    reader->text = (header){start + 9, reader->data};
}

static bool skip_metadata(header *text) {
    if (take(text, "null")) return true;
    if (!take(text, "{")) return false;
    while (take_key(text, NULL, 0))
        if (!take_string(text, NULL, 0)) return false;
    return take(text, "}");
}

static bool take_entry(ingot_safetensors *reader, ingot_stored_array *array) {
    header *text = &reader->text;
    char key[16], dtype[16] = "";
    int64_t offsets[2], bytes = 0;
    int32_t offset_count = 0;
    *array = (ingot_stored_array){.tensor.rank = -1};
    bool is_valid = take(text, "{");
    while (is_valid && take_key(text, key, sizeof key))
        is_valid = !strcmp(key, "dtype") ? take_string(text, dtype, sizeof dtype)
                   : !strcmp(key, "shape")
                       ? take_shape(text, &array->tensor)
                       : !strcmp(key, "data_offsets") && take_numbers(text, offsets, 2, &offset_count);
    if (!is_valid || !take(text, "}") || array->tensor.rank < 0 || offset_count != 2 ||
        offsets[0] > offsets[1])
        return false;

    if (offsets[1] > reader->data_bytes) {
        reader->problem = "the file is cut short";
        return true;
    }
    array->tensor.data = (void *)(reader->data + offsets[0]);
    bool is_known = set_dtype(array, ingot_safetensors_dtype, dtype);
    reader->entry_problem = is_known ? measure(array, &bytes) : "the array's dtype is not supported";
    if (!reader->entry_problem && bytes != offsets[1] - offsets[0])
        reader->entry_problem = "the array's shape disagrees with its data_offsets";
    return true;
}

bool ingot_next_safetensor(ingot_safetensors *reader, ingot_stored_array *out_array) {
    while (!reader->problem && !take(&reader->text, "}")) {
        bool has_name = take_key(&reader->text, reader->name, sizeof reader->name);
        bool is_metadata = has_name && !strcmp(reader->name, "__metadata__");
        if (!has_name || !(is_metadata ? skip_metadata(&reader->text) : take_entry(reader, out_array)))
            reader->problem = "the .safetensors header is malformed";
        else if (!is_metadata)
            return !reader->problem;
    }
    return false;
}

const char *ingot_why_not_in_place(const ingot_stored_array *array) {
    const ingot_tensor *tensor = &array->tensor;
    if (tensor->dtype == INGOT_STRING) return "strings cannot be used in place";
    if (array->is_byte_swapped) return "a big-endian array cannot be used in place";
    if (array->is_column_major && tensor->rank > 1)
        return "an array in Fortran order cannot be used in place";
    if ((uintptr_t)tensor->data % (uintptr_t)ingot_dtype_alignment(tensor->dtype))
        return "the array is not aligned in its file, so it cannot be used in place";
    return NULL;
}
