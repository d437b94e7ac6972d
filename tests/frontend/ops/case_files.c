/* Parses .cases files. */
#include "tests/frontend/ops/case_files.h"
#include "tests/support/files.h"
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ends `text` at the first `separator` that is not in quotes, and returns what follows it, or null. */
static char *cut(char *text, const char *separator) {
    char quote = 0;
    for (char *c = text; *c; c++) {
        if (quote && *c == '\\' && c[1]) {
            c++;
        } else if (quote || *c == '"' || *c == '\'') {
            quote = (char)(!quote ? *c : *c == quote ? 0 : quote);
        } else if (strncmp(c, separator, strlen(separator)) == 0) {
            *c = 0;
            return c + strlen(separator);
        }
    }
    return nullptr;
}

static char *must_cut(const char *place, char *text, const char *separator) {
    char *rest = cut(text, separator);
    if (!rest) fail_msg("%s: expected '%s'", place, separator);
    return rest;
}

static const case_input *parse_input(const char *place, char *text, const case_input *previous) {
    case_input *input = until_test_ends(malloc(sizeof *input));
    char *type = must_cut(place, text, ": ");
    *input = (case_input){text, type, must_cut(place, type, " = "), previous};
    return input;
}

/* From "int32[2, ragged] [[1], []]". */
static const char *parse_result(const char *place, char *text) {
    bool has_dims = text[strcspn(text, "[ ")] == '[';
    char *dims = has_dims ? must_cut(place, text, "[") : nullptr;
    const char *values = has_dims ? must_cut(place, dims, "] ") : must_cut(place, text, " ");
    const char *shape = "";
    for (const char *dim; (dim = strsep(&dims, ","));)
        shape = text_of("%s%s%s", shape, *shape ? "," : "", strstr(dim, "ragged") ? "null" : dim);
    return text_of("{\"dtype\": \"%s\", \"shape\": [%s], \"values\": %s}", text, shape, values);
}

static op_case parse_case(const char *place, char *line, const case_input *inputs) {
    op_case parsed = {place, inputs, line};
    char *result = must_cut(place, line, " -> ");
    if (strncmp(result, "error: ", strlen("error: ")) == 0) parsed.error = result + strlen("error: ");
    while (result && !parsed.error) {
        char *next = cut(result, " ; ");
        if (parsed.result_count == MAX_CASE_RESULTS) fail_msg("%s: too many results", place);
        parsed.results[parsed.result_count++] = parse_result(place, result);
        result = next;
    }
    return parsed;
}

static void read_file(const char *path, FILE *cases) {
    char *rest = until_test_ends(strdup(read_text(path)));
    const case_input *inputs = nullptr;
    for (int number = 1; rest; number++) {
        char *line = strsep(&rest, "\n");
        if (!*line || *line == '#') continue;
        const char *place = text_of("%s:%d", strrchr(path, '/') + 1, number);
        if (strncmp(line, "input ", strlen("input ")) == 0) {
            inputs = parse_input(place, line + strlen("input "), inputs);
        } else {
            op_case parsed = parse_case(place, line, inputs);
            fwrite(&parsed, sizeof parsed, 1, cases);
        }
    }
}

op_cases read_cases(const char *pattern) {
    glob_t files;
    if (glob(text_of(INGOT_SOURCE_DIR "/tests/frontend/ops/%s.cases", pattern), 0, nullptr, &files) != 0)
        fail_msg("no file matches %s.cases", pattern);
    char *bytes = nullptr;
    size_t size = 0;
    FILE *cases = open_memstream(&bytes, &size);
    for (size_t k = 0; k < files.gl_pathc; k++)
        read_file(files.gl_pathv[k], cases);
    fclose(cases);
    globfree(&files);
    return (op_cases){until_test_ends(bytes), (int)(size / sizeof(op_case))};
}

op_cases first_batch(op_cases cases) {
    enum { MAX_BATCH = 32 }; /* enough to hide the fixed cost of a compilation */
    const op_case *first = cases.items;
    int count = 1;
    while (count < cases.count && count < MAX_BATCH && !first->error && !first[count].error &&
           first[count].inputs == first->inputs)
        count++;
    return (op_cases){cases.items, count};
}

op_cases cases_after(op_cases cases, int count) {
    return (op_cases){cases.items + count, cases.count - count};
}

/* A later input replaces an earlier one of its name. */
static bool is_replaced(const case_input *input, const case_input *last) {
    while (strcmp(last->name, input->name) != 0)
        last = last->previous;
    return last != input;
}

/* "y3_0, y3_1" */
static const char *result_names(op_cases batch, int position) {
    const char *names = text_of("y%d_0", position);
    for (int k = 1; k < batch.items[position].result_count; k++)
        names = text_of("%s, y%d_%d", names, position, k);
    return names;
}

const char *graph_of(op_cases batch) {
    const char *inputs = "", *nodes = "", *outputs = "";
    const case_input *last = batch.items->inputs;
    for (const case_input *input = last; input; input = input->previous)
        if (!is_replaced(input, last)) inputs = text_of("  %s: %s\n%s", input->name, input->type, inputs);
    for (int k = 0; k < batch.count; k++) {
        const char *names = result_names(batch, k);
        nodes = text_of("%s  %s: |-\n    %s\n", nodes, names, batch.items[k].expression);
        outputs = text_of("%s%s%s", outputs, k ? ", " : "", names);
    }
    return text_of("%s%snodes:\n%soutputs: [%s]\n", last ? "inputs:\n" : "", inputs, nodes, outputs);
}

static const char *with_member(const char *members, const char *key, const char *json) {
    return text_of("%s%s\"%s\": %s", members, *members ? ", " : "", key, json);
}

const char *inputs_of(op_cases batch) {
    const char *members = "";
    for (const case_input *input = batch.items->inputs; input; input = input->previous)
        if (!is_replaced(input, batch.items->inputs))
            members = with_member(members, input->name, input->json);
    return text_of("{%s}", members);
}

const char *results_of(op_cases batch) {
    const char *members = "";
    for (int k = 0; k < batch.count; k++)
        for (int r = 0; r < batch.items[k].result_count; r++)
            members = with_member(members, text_of("y%d_%d", k, r), batch.items[k].results[r]);
    return text_of("{%s}", members);
}
