/* Prints tensors as JSON, an output a line. */
#include "runtime/io/support.h"
#include "runtime/strings.h"
#include "runtime/tensor.h"
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_gen.h>

typedef struct writer {
    ingot_io *io;
    FILE *out;
    yajl_gen generator;
    ingot_buffer sequences, repaired;
} writer;

static void free_generator(void *generator, size_t bytes) {
    (void)bytes;
    yajl_gen_free(generator);
}

static writer new_writer(ingot_io *io, FILE *out) {
    return (writer){io, out, ingot_io_own(io, yajl_gen_alloc(NULL), 0, free_generator)};
}

/* Puts U+FFFD for each sequence that is not UTF-8. */
static ingot_string repair(writer *w, ingot_string text) {
    int64_t count = ingot_rt_count_sequences(text);
    w->sequences.bytes = w->repaired.bytes = 0;
    ingot_string *sequences = ingot_extend(w->io, &w->sequences, (size_t)count * sizeof *sequences);
    ingot_rt_split_sequences(NULL, &text, 1, sequences, count);
    ingot_extend(w->io, &w->repaired, 0);
    for (int64_t i = 0; i < count; i++) {
        ingot_string sound =
            ingot_rt_code_point(sequences[i]) < 0 ? (ingot_string){"\xef\xbf\xbd", 3} : sequences[i];
        ingot_io_append(w->io, &w->repaired, sound.bytes, (size_t)sound.length);
    }
    return (ingot_string){w->repaired.data, (int64_t)w->repaired.bytes};
}

/* The result lasts until the next call. */
static const char *quote(writer *w, ingot_string text) {
    const unsigned char *quoted;
    size_t length;
    text = repair(w, text);
    yajl_gen_reset(w->generator, NULL);
    yajl_gen_clear(w->generator);
    yajl_gen_string(w->generator, (const unsigned char *)text.bytes, (size_t)text.length);
    yajl_gen_get_buf(w->generator, &quoted, &length);
    return (const char *)quoted;
}

const char *ingot_json_quote(ingot_io *io, const char *text) {
    writer w = new_writer(io, NULL);
    return quote(&w, (ingot_string){text, (int64_t)strlen(text)});
}

/* A whole number in full; otherwise the fewest digits that read back as the same double, or float. */
static void print_float(FILE *out, double value, bool is_double) {
    if (!isfinite(value)) {
        fputs(isnan(value) ? "\"NaN\"" : value < 0 ? "\"-Infinity\"" : "\"Infinity\"", out);
        return;
    }
    if (fabs(value) < 1e16 && value == trunc(value)) {
        fprintf(out, "%.1f", value);
        return;
    }
    char text[32];
    int digits = is_double ? DBL_DIG : FLT_DIG, enough = is_double ? DBL_DECIMAL_DIG : FLT_DECIMAL_DIG;
    do
        snprintf(text, sizeof text, "%.*g", digits, value);
    while (digits++ < enough && (is_double ? strtod(text, NULL) : (float)strtod(text, NULL)) != value);
    fputs(text, out);
    if (!strpbrk(text, ".e")) fputs(".0", out);
}

static void print_complex(FILE *out, double real, double imaginary, bool is_double) {
    fputc('[', out);
    print_float(out, real, is_double);
    fputs(", ", out);
    print_float(out, imaginary, is_double);
    fputc(']', out);
}

static void print_element(writer *w, const ingot_tensor *tensor, int64_t i) {
#define AT(type, index) ((const type *)tensor->data)[index]
    FILE *out = w->out;
    switch (tensor->dtype) {
    case INGOT_BOOL: fputs(AT(uint8_t, i) ? "true" : "false", out); break;
    case INGOT_INT8: fprintf(out, "%d", AT(int8_t, i)); break;
    case INGOT_INT16: fprintf(out, "%d", AT(int16_t, i)); break;
    case INGOT_INT32: fprintf(out, "%d", AT(int32_t, i)); break;
    case INGOT_INT64: fprintf(out, "%lld", (long long)AT(int64_t, i)); break;
    case INGOT_UINT8: fprintf(out, "%u", AT(uint8_t, i)); break;
    case INGOT_UINT16: fprintf(out, "%u", AT(uint16_t, i)); break;
    case INGOT_UINT32: fprintf(out, "%u", AT(uint32_t, i)); break;
    case INGOT_UINT64: fprintf(out, "%llu", (unsigned long long)AT(uint64_t, i)); break;
    case INGOT_FLOAT16:
    case INGOT_BFLOAT16: print_float(out, ingot_widen_float(tensor->dtype, AT(uint16_t, i)), false); break;
    case INGOT_FLOAT32: print_float(out, AT(float, i), false); break;
    case INGOT_FLOAT64: print_float(out, AT(double, i), true); break;
    case INGOT_COMPLEX64: print_complex(out, AT(float, 2 * i), AT(float, 2 * i + 1), false); break;
    case INGOT_COMPLEX128: print_complex(out, AT(double, 2 * i), AT(double, 2 * i + 1), true); break;
    default: fputs(quote(w, AT(ingot_string, i)), out); break;
    }
#undef AT
}

/* `item` counts the lists at this depth, or at the last depth the elements. */
static void print_values(writer *w, const ingot_tensor *tensor, int axis, int64_t item) {
    if (axis == tensor->rank) {
        print_element(w, tensor, item);
        return;
    }
    const int64_t *splits = ingot_is_ragged_axis(tensor, axis) ? tensor->row_splits[axis - 1] : NULL;
    int64_t begin = splits ? splits[item] : item * tensor->shape[axis];
    int64_t end = splits ? splits[item + 1] : begin + tensor->shape[axis];
    fputc('[', w->out);
    for (int64_t i = begin; i < end && !ferror(w->out); i++) {
        if (i > begin) fputs(", ", w->out);
        print_values(w, tensor, axis + 1, i);
    }
    fputc(']', w->out);
}

static void print_tensor(writer *w, const char *name, const ingot_tensor *tensor) {
    fprintf(w->out, "%s: {\"dtype\": \"%s\", \"shape\": [",
            quote(w, (ingot_string){name, (int64_t)strlen(name)}), ingot_dtype_name(tensor->dtype));
    for (int axis = 0; axis < tensor->rank; axis++) {
        if (axis) fputs(", ", w->out);
        if (ingot_is_ragged_axis(tensor, axis))
            fputs("null", w->out);
        else
            fprintf(w->out, "%lld", (long long)tensor->shape[axis]);
    }
    fputs("], \"values\": ", w->out);
    print_values(w, tensor, 0, 0);
    fputc('}', w->out);
}

void ingot_write_json(ingot_io *io, FILE *out, const ingot_tensor_type *types, const ingot_tensor *tensors,
                      int64_t count) {
    writer w = new_writer(io, out);
    fputc('{', out);
    for (int64_t i = 0; i < count; i++) {
        if (i) fputs(",\n ", out);
        print_tensor(&w, types[i].name, &tensors[i]);
    }
    fputs("}\n", out);
}
