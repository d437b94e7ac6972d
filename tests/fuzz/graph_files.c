/* The fuzz targets of the graph file. */
#include "tests/fuzz/graph_files.h"
#include "frontend/frontend.h"
#include <stdlib.h>
#include <string.h>

typedef struct reading {
    ingot_session session;
    ingot_read_options options;
} reading;

static void read_graph(void *argument) {
    reading *r = argument;
    ingot_read_graph(&r->session, "fuzzed.yaml", &r->options);
}

bool try_graph_file(const void *bytes, size_t size) {
    reading r = {.options = {size ? bytes : "", size}};
    bool is_valid = ingot_try(&r.session, read_graph, &r);
    if (!is_valid && (!r.session.error_at.line || !*r.session.error)) abort();
    if (!is_valid) free(ingot_diagnostic(&r.session.error_at, r.session.error, false));
    ingot_session_release(&r.session);
    return is_valid;
}

int fuzz_graph(const uint8_t *bytes, size_t size) {
    try_graph_file(bytes, size);
    return 0;
}

int fuzz_expression(const uint8_t *bytes, size_t size) {
    static const char head[] = "inputs:\n"
                               "  a: float32[2, 3]\n"
                               "  b: bool[n]\n"
                               "  c: complex64[n]\n"
                               "  i: int64[n]\n"
                               "  k: int32\n"
                               "  m: int32[n, 2]\n"
                               "  r: float32[n, ragged]\n"
                               "  s: string[n]\n"
                               "  w: string[n, ragged, ragged]\n"
                               "  x: float32[n, d]\n"
                               "  y: float32[n]\n"
                               "  z: float16[n, 4, d, 2]\n"
                               "outputs: [result]\n"
                               "nodes:\n"
                               "  result: |-\n"
                               "    ";
    char *text = malloc(sizeof head + size);
    if (!text) abort();
    memcpy(text, head, sizeof head);
    for (size_t k = 0; k < size; k++)
        text[strlen(head) + k] = (char)(bytes[k] == '\n' ? ' ' : bytes[k]);
    try_graph_file(text, strlen(head) + size);
    free(text);
    return 0;
}
