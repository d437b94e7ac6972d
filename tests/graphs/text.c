/* A random graph as a file, and its data. */
#include "frontend/names.h"
#include "tests/graphs/random_graph.h"
#include "tests/support/random.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int64_t size_of(const random_graph *graph, dim d) {
    return d.kind >= 0 ? graph->sizes[d.kind] : d.size;
}

void find_needed(const random_graph *graph, bool *needed) {
    for (int k = 0; k < graph->count; k++)
        needed[k] = graph->values[k].is_output;
    for (int k = graph->count - 1; k >= 0; k--) {
        const char *text = graph->values[k].expression;
        if (!needed[k] || graph->values[k].role != NODE) continue;
        for (const char *at = text; (at = strchr(at, 'v')); at++)
            if (isdigit((unsigned char)at[1]) && (at == text || !isalpha((unsigned char)at[-1])))
                needed[strtol(at + 1, nullptr, 10)] = true;
    }
}

static const char *definition(ingot_session *session, const value *v, int index) {
    if (v->role == NODE) return ingot_format(session, "\"%s\"", v->expression);
    if (v->role == WEIGHT) return ingot_format(session, "v%d.npy", index);
    const char *dims = "";
    for (int axis = 0; axis < v->rank; axis++) {
        dim d = v->dims[axis];
        dims = ingot_format(session, "%s%s%s", dims, axis ? ", " : "",
                            d.kind == RAGGED ? "ragged"
                            : d.kind >= 0    ? ingot_format(session, "n%d", d.kind)
                                             : ingot_format(session, "%" PRId64, d.size));
    }
    return ingot_format(session, "%s[%s]", ingot_type_name(v->dtype), dims);
}

bool uses_symbol(const random_graph *graph, int symbol) {
    bool needed[MAX_VALUES];
    find_needed(graph, needed);
    for (int k = 0; k < graph->count; k++)
        for (int axis = 0; needed[k] && graph->values[k].role == INPUT && axis < graph->values[k].rank;
             axis++)
            if (graph->values[k].dims[axis].kind == symbol) return true;
    return false;
}

/* A third of the graphs bound their dims, tightly or not. */
static const char *bounds_text(ingot_session *session, const random_graph *graph) {
    const char *text = "";
    for (int k = 0; graph->seed % 3 == 0 && k < graph->symbol_count; k++) {
        uint64_t random = graph->seed * MAX_SYMBOLS + (uint64_t)k;
        int64_t size = graph->sizes[k], lows[] = {0, 0, size > 0, size / 2},
                highs[] = {size, size + 1, 2 * size + 30};
        int64_t low = RANDOM_ITEM(&random, lows), high = RANDOM_ITEM(&random, highs);
        if (uses_symbol(graph, k))
            text = ingot_format(session, "%s  n%d: %" PRId64 "..%" PRId64 "\n", text, k, low, high);
    }
    return text;
}

static const char *section(ingot_session *session, const char *name, const char *lines) {
    return *lines ? ingot_format(session, "%s:\n%s", name, lines) : "";
}

const char *graph_text(ingot_session *session, const random_graph *graph) {
    const char *sections[] = {[NODE] = "", [INPUT] = "", [WEIGHT] = ""}, *outputs = "";
    bool needed[MAX_VALUES];
    find_needed(graph, needed);
    for (int k = 0; k < graph->count; k++) {
        const value *v = &graph->values[k];
        if (needed[k])
            sections[v->role] =
                ingot_format(session, "%s  v%d: %s\n", sections[v->role], k, definition(session, v, k));
        if (v->is_output) outputs = ingot_format(session, "%s%sv%d", outputs, *outputs ? ", " : "", k);
    }
    return ingot_format(session, "%s%s%s%soutputs: [%s]\n", section(session, "inputs", sections[INPUT]),
                        section(session, "dims", bounds_text(session, graph)),
                        section(session, "weights", sections[WEIGHT]),
                        section(session, "nodes", sections[NODE]), outputs);
}

/* ---- Data. Each tensor has a style, from 0 to 99. ---- */

/* Sums of quarters are exact in any order, so that most results must match to the bit. */
static double random_real(uint64_t *random, int style) {
    static const double specials[] = {NAN, INFINITY, -INFINITY, 0, 1e4};
    if (style < 6 && random_chance(random, 4)) return RANDOM_ITEM(random, specials);
    if (style < 70) return random_in(random, -8, 8) / 4.0;
    return random_in(random, style < 85 ? -2000 : 1, 2000) / 1000.0;
}

static int64_t random_integer(uint64_t *random, int style) {
    return style < 10 ? (int64_t)random_bits(random) : random_in(random, style < 50 ? -9 : 1, 9);
}

static void fill_anything(ingot_tensor *tensor, uint64_t *random) {
    static const char *const words[] = {
        "",
        "a",
        "b",
        "12",
        "-7",
        "the",
        "Cat",
        " two  words ",
        "a,b,,c",
        "na\xC3\xAFve",
        "a string that is longer than sixty-four bytes, as some hashes treat apart"};
    ingot_type part = ingot_part_type(tensor->dtype);
    int style = random_in(random, 0, 99), bytes = ingot_type_bytes(part);
    int64_t count = ingot_element_count(tensor) * (ingot_is_complex(tensor->dtype) ? 2 : 1);
    for (int64_t k = 0; k < count; k++) {
        if (tensor->dtype == INGOT_STRING) {
            const char *word = RANDOM_ITEM(random, words);
            ((ingot_string *)tensor->data)[k] = (ingot_string){word, (int64_t)strlen(word)};
            continue;
        }
        uint64_t bits = part == INGOT_BOOL ? random_chance(random, style)
                        : ingot_is_float(part)
                            ? ingot_float_bits(part, ingot_round_to(part, random_real(random, style)))
                            : (uint64_t)random_integer(random, style);
        memcpy((char *)tensor->data + k * bytes, &bits, (size_t)bytes);
    }
}

static void fill_ids(ingot_tensor *tensor, uint64_t *random, int64_t bound, bool is_sorted) {
    int64_t count = ingot_element_count(tensor), bytes = ingot_type_bytes(tensor->dtype), id = 0;
    bool has_strays = random_chance(random, 3);
    for (int64_t k = 0; k < count; k++) {
        int64_t any = bound ? (int64_t)(random_bits(random) % (uint64_t)bound) : 0;
        id = !is_sorted ? any : random_chance(random, 50) ? id : (k * bound + any) / count;
        int64_t stored = has_strays && random_chance(random, 10) ? (k % 2 ? bound + k : -1 - k) : id;
        memcpy((char *)tensor->data + k * bytes, &stored, (size_t)bytes);
    }
}

ingot_tensor make_tensor(ingot_session *session, const random_graph *graph, int index) {
    const value *v = &graph->values[index];
    uint64_t random = graph->seed * MAX_VALUES + (uint64_t)index;
    ingot_tensor tensor = {.dtype = v->dtype, .rank = v->rank};
    for (int axis = 0; axis < v->rank; axis++) {
        tensor.shape[axis] = size_of(graph, v->dims[axis]);
        if (v->dims[axis].kind != RAGGED) continue;
        int64_t rows = tensor.shape[axis - 1], *splits = INGOT_NEW(session, int64_t, (size_t)rows + 1);
        for (int64_t row = 0; row < rows; row++)
            splits[row + 1] =
                splits[row] +
                (random_chance(&random, 15) ? 0 : random_in(&random, 0, 2 * (int)v->dims[axis].size));
        tensor.row_splits[tensor.ragged_rank++] = splits;
        tensor.shape[axis] = splits[rows];
    }
    tensor.data =
        ingot_allocate(session, (size_t)ingot_element_count(&tensor) + 1, (size_t)ingot_type_bytes(v->dtype));
    if (v->contents == ANYTHING)
        fill_anything(&tensor, &random);
    else
        fill_ids(&tensor, &random, size_of(graph, v->bound), v->contents == SORTED_IDS);
    return tensor;
}

ingot_graph_file *read_random_graph(ingot_session *session, const random_graph *graph) {
    ingot_dictionary *weights = INGOT_NEW(session, ingot_dictionary, 1);
    bool needed[MAX_VALUES];
    find_needed(graph, needed);
    for (int k = 0; k < graph->count; k++) {
        if (!needed[k] || graph->values[k].role != WEIGHT) continue;
        ingot_tensor *tensor = INGOT_NEW(session, ingot_tensor, 1);
        *tensor = make_tensor(session, graph, k);
        ingot_define(session, weights, ingot_format(session, "v%d", k), tensor);
    }
    const char *text = graph_text(session, graph);
    return ingot_read_graph(session, "graph.yaml",
                            &(ingot_read_options){text, strlen(text), .weights = weights});
}
