/* The fuzz target of the ONNX importer. */
#include "tests/fuzz/onnx_files.h"
#include "frontend/onnx/onnx.h"
#include <stdio.h>
#include <stdlib.h>

typedef struct reading {
    ingot_session session;
    ingot_read_options options;
} reading;

static void read_model(void *argument) {
    reading *r = argument;
    ingot_read_onnx(&r->session, "fuzzed.onnx", &r->options);
}

bool try_onnx_file(const void *bytes, size_t size) {
    reading r = {.options = {size ? bytes : "", size}};
    bool is_valid = ingot_try(&r.session, read_model, &r);
    /* An error on a line is one in the text that the importer wrote. */
    if (!is_valid && (r.session.error_at.line || !*r.session.error)) {
        fputs(ingot_diagnostic(&r.session.error_at, r.session.error, false), stderr);
        abort();
    }
    ingot_session_release(&r.session);
    return is_valid;
}

int fuzz_onnx(const uint8_t *bytes, size_t size) {
    try_onnx_file(bytes, size);
    return 0;
}
