/* Gathers the op families into one table, finds a row by any of its spellings, and calls it. */
#include "frontend/library.h"
#include "frontend/binding.h"
#include "frontend/limits.h"
#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* ---- The table ---- */

#define INGOT_OPS(name) extern const ingot_op ingot_##name##_ops[];
#include "frontend/ops/tables.def"
#undef INGOT_OPS

static const ingot_op *const tables[] = {
#define INGOT_OPS(name) ingot_##name##_ops,
#include "frontend/ops/tables.def"
#undef INGOT_OPS
};

static int compare_paths(const void *x, const void *y) {
    return strcmp((*(const ingot_op *const *)x)->path, (*(const ingot_op *const *)y)->path);
}

static void add_spelling(ingot_library *library, const char *name, const ingot_op *op) {
    ingot_session *session = library->b->session;
    ingot_define(session, &library->names, name, op);
    INGOT_PUSH(session, library->spellings, name);
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        const char *module = ingot_format(session, "%.*s", (int)(dot - name), name);
        if (!ingot_lookup(&library->modules, module))
            ingot_define(session, &library->modules, module, module);
    }
}

static void add_op(ingot_library *library, const ingot_op *op) {
    ingot_session *session = library->b->session;
    INGOT_PUSH(session, library->ops, op);
    ingot_words paths = ingot_split_words(session, op->aliases ? op->aliases : "");
    INGOT_PUSH(session, paths, op->path);
    for (int k = 0; k < paths.count; k++) {
        assert(!ingot_lookup(&library->names, paths.items[k]));
        add_spelling(library, paths.items[k], op);
    }
}

/* `top_k` for `math.top_k`, unless a full path or an earlier module has that name. */
static void add_short_spellings(ingot_library *library) {
    static const char *const modules[] = {"math.",   "nn.",     "linalg.", "strings.",
                                          "ragged.", "random.", "bitwise."};
    int path_count = library->spellings.count;
    for (size_t m = 0; m < INGOT_COUNT_OF(modules); m++) {
        size_t length = strlen(modules[m]);
        for (int k = 0; k < path_count; k++) {
            const char *path = library->spellings.items[k];
            if (!strncmp(path, modules[m], length) && !ingot_lookup(&library->names, path + length))
                add_spelling(library, path + length, ingot_lookup(&library->names, path));
        }
    }
}

ingot_library *ingot_new_library(ingot_builder *b) {
    ingot_library *library = INGOT_NEW(b->session, ingot_library, 1);
    library->b = library->parsing.b = b;
    for (size_t k = 0; k < INGOT_COUNT_OF(tables); k++)
        for (const ingot_op *op = tables[k]; op->path; op++)
            add_op(library, op);
    add_short_spellings(library);
    qsort(library->ops.items, (size_t)library->ops.count, sizeof(const ingot_op *), compare_paths);
    return library;
}

ingot_ops ingot_list_ops(const ingot_library *library) {
    return library->ops;
}

const ingot_op *ingot_find_op(const ingot_library *library, const char *name) {
    return ingot_lookup(&library->names, ingot_without_tf(name));
}

const char *ingot_nearest_op(const ingot_library *library, const char *name) {
    const char *dot = strrchr(name, '.');
    const ingot_op *elsewhere = dot ? ingot_find_op(library, dot + 1) : nullptr;
    if (elsewhere) return elsewhere->path; /* the right name in the wrong module */
    ingot_suggestion suggestion = {.wanted = ingot_without_tf(name)};
    for (int k = 0; k < library->spellings.count; k++)
        ingot_suggest(&suggestion, library->spellings.items[k]);
    return suggestion.best;
}

/* ---- Parameters ---- */

static const ingot_parameters *parameters_of(ingot_library *library, const ingot_op *op) {
    ingot_parameters *parameters = ingot_table_get(&library->signatures, op);
    if (parameters) return parameters;
    parameters = INGOT_NEW(library->b->session, ingot_parameters, 1);
    ingot_yaml signature = ingot_yaml_text(op->signature, (ingot_location){});
    ingot_parse_parameters(&library->parsing, &signature, parameters);
    ingot_table_put(library->b->session, &library->signatures, op, parameters);
    return parameters;
}

static bool declares(const ingot_parameters *parameters, const char *keyword) {
    const ingot_parameter *parameter = ingot_find_parameter(parameters, keyword, 0);
    return parameter && parameter->kind != INGOT_TAKES_KEYWORDS;
}

static bool is_ignored(const char *keyword) {
    return keyword && (!strcmp(keyword, "name") || !strcmp(keyword, "validate_indices"));
}

/* TensorFlow 2's spelling of a keyword. */
static const char *modern_keyword(const ingot_parameters *parameters, const char *keyword) {
    static const char *const renamed[][2] = {
        {"keep_dims", "keepdims"}, {"reduction_indices", "axis"}, {"dimension", "axis"}};
    for (size_t k = 0; keyword && k < INGOT_COUNT_OF(renamed); k++)
        if (!strcmp(keyword, renamed[k][0]) && declares(parameters, renamed[k][1])) return renamed[k][1];
    return keyword;
}

const ingot_parameter *ingot_op_parameter(ingot_library *library, const ingot_op *op, const char *keyword,
                                          int position) {
    static const ingot_parameter ignored = {.kind = INGOT_TAKES_TEXT};
    if (is_ignored(keyword)) return &ignored;
    const ingot_parameters *parameters = parameters_of(library, op);
    return ingot_find_parameter(parameters, modern_keyword(parameters, keyword), position);
}

/* A row's default is a literal, a negative integer or a dtype. */
static const ingot_value *default_of(ingot_builder *b, const ingot_syntax *syntax) {
    if (syntax->kind == INGOT_SYNTAX_LITERAL) return syntax->value;
    if (syntax->kind == INGOT_SYNTAX_UNARY)
        return ingot_int_value(b, -default_of(b, syntax->items.items[0].syntax)->integer);
    assert(syntax->kind == INGOT_SYNTAX_NAME && ingot_find_dtype(syntax->name) != INGOT_NO_DTYPE);
    return ingot_dtype_value(b, ingot_find_dtype(syntax->name));
}

static ingot_args bind_op(ingot_library *library, const ingot_op *op, int count,
                          const ingot_argument *given) {
    ingot_builder *b = library->b;
    const ingot_parameters *parameters = parameters_of(library, op);
    INGOT_LIST(ingot_argument) arguments = {};
    for (int k = 0; k < count; k++) {
        ingot_argument argument = given[k];
        argument.name = modern_keyword(parameters, argument.name);
        if (!is_ignored(argument.name)) INGOT_PUSH(b->session, arguments, argument);
    }
    ingot_argument *bound = ingot_bind_arguments(b, op->path, parameters, arguments.count, arguments.items);
    for (int k = 0; k < parameters->count; k++)
        if (!bound[k].value) bound[k].value = default_of(b, parameters->items[k].fallback);
    return (ingot_args){b, op, library, parameters->count, bound};
}

/* ---- Calling ---- */

/* The first tensor in a value that passes the test, or null. */
static const ingot_node *find_tensor(const ingot_value *value, bool (*test)(const ingot_node *)) {
    if (value->kind == INGOT_VALUE_TENSOR) return test(value->tensor) ? value->tensor : nullptr;
    const ingot_node *found = nullptr;
    for (int k = 0; value->kind == INGOT_VALUE_LIST && !found && k < value->count; k++)
        found = find_tensor(value->items[k], test);
    return found;
}

static bool is_ragged(const ingot_node *tensor) {
    return tensor->shape.ragged_rank > 0;
}

static bool exceeds_rank(const ingot_node *tensor) {
    return tensor->shape.rank > INGOT_MAX_RANK;
}

static const ingot_value *run_op(ingot_library *library, const ingot_op *op, int count,
                                 const ingot_argument *arguments) {
    ingot_builder *b = library->b;
    ingot_args args = bind_op(library, op, count, arguments);
    for (int k = 0; !op->ragged && k < args.count; k++) {
        const ingot_node *ragged = find_tensor(args.items[k].value, is_ragged);
        if (ragged)
            ingot_fail_arg(&args, args.items[k].name, "must be dense, but is the ragged %s",
                           ingot_tensor_text(b, ragged));
    }
    return op->tensor ? ingot_tensor_value(b, ingot_store_deep_dims(b, op->tensor(b, &args)))
                      : op->value(b, &args);
}

typedef struct application {
    ingot_library *library;
    const ingot_op *op;
    int count;
    const ingot_argument *arguments;
    const ingot_value *result;
} application;

static void apply(void *argument) {
    application *a = argument;
    a->result = run_op(a->library, a->op, a->count, a->arguments);
}

/* Appends the types of the first few tensors that are not scalars. */
static void gather_types(ingot_builder *b, const ingot_value *value, ingot_words *types) {
    enum { MOST_NAMED = 4 };
    if (value->kind == INGOT_VALUE_TENSOR && value->tensor->shape.rank && types->count <= MOST_NAMED)
        INGOT_PUSH(b->session, *types, types->count < MOST_NAMED ? ingot_value_text(b, value) : "...");
    for (int k = 0; value->kind == INGOT_VALUE_LIST && k < value->count; k++)
        gather_types(b, value->items[k], types);
}

/* An op that fails on one dim knows no more than that dim, so its operands' shapes are added here. A message
 * that names a shape stays as it is, as does one about an argument or from inside a function. */
[[noreturn]] static void fail_with_shapes(const application *a, ingot_location call) {
    ingot_session *session = a->library->b->session;
    ingot_location at = session->at = session->error_at;
    ingot_words types = {};
    bool needs_shapes = at.line == call.line && at.column == call.column && !strchr(session->error, '[');
    for (int k = 0; needs_shapes && k < a->count; k++)
        gather_types(a->library->b, a->arguments[k].value, &types);
    if (!types.count) ingot_session_fail(session, "%s", session->error);
    ingot_session_fail(session, "%s (given %s)", session->error, ingot_join_words(session, types, ", "));
}

void ingot_count_call(ingot_library *library) {
    if (++library->calls > INGOT_MAX_CALLS)
        ingot_fail(library->b, "the graph makes more than %d calls, with its functions inlined",
                   INGOT_MAX_CALLS);
}

const ingot_value *ingot_apply_op(ingot_library *library, const ingot_op *op, int count,
                                  const ingot_argument *arguments) {
    ingot_count_call(library);
    int seen = 0;
    while (seen < library->called.count && library->called.items[seen] != op)
        seen++;
    if (seen == library->called.count) INGOT_PUSH(library->b->session, library->called, op);
    ingot_location call = library->b->session->at;
    application a = {library, op, count, arguments};
    if (!ingot_try(library->b->session, apply, &a)) fail_with_shapes(&a, call);
    const ingot_value *result = a.result;
    const ingot_node *deep = find_tensor(result, exceeds_rank);
    if (deep)
        ingot_fail(library->b, "%s: the result's rank, %d, is above the limit of %d", op->path,
                   deep->shape.rank, INGOT_MAX_RANK);
    return result;
}

typedef struct op_callable {
    ingot_callable callable;
    ingot_library *library;
    const ingot_op *op;
} op_callable;

static const ingot_value *call_op_value(const ingot_callable *callable, int count,
                                        const ingot_argument *arguments) {
    const op_callable *self = (const op_callable *)callable;
    return ingot_apply_op(self->library, self->op, count, arguments);
}

const ingot_value *ingot_op_value(ingot_library *library, const ingot_op *op) {
    op_callable *self = INGOT_NEW(library->b->session, op_callable, 1);
    *self = (op_callable){{.name = op->path, .call = call_op_value}, library, op};
    return ingot_callable_value(library->b, &self->callable);
}

/* With room for `more` after them. */
static ingot_argument *positional_arguments(ingot_builder *b, int count, const ingot_value *const *values,
                                            int more) {
    ingot_argument *arguments = INGOT_NEW(b->session, ingot_argument, (size_t)count + (size_t)more);
    for (int k = 0; k < count; k++)
        arguments[k].value = values[k];
    return arguments;
}

const ingot_value *ingot_call_arg(const ingot_args *args, const char *name, const ingot_value *keywords,
                                  int count, const ingot_value *const *positional) {
    const ingot_value *callee = ingot_arg(args, name);
    if (callee->kind != INGOT_VALUE_CALLABLE)
        ingot_fail_arg(args, name, "must be a function, a lambda or an op, not %s",
                       ingot_value_text(args->b, callee));
    int keyword_count = keywords ? keywords->count : 0;
    ingot_argument *arguments = positional_arguments(args->b, count, positional, keyword_count);
    for (int k = 0; k < keyword_count; k++)
        arguments[count + k] = (ingot_argument){keywords->fields[k], keywords->items[k]};
    ingot_location at = args->b->session->at;
    const ingot_value *result = callee->callable->call(callee->callable, count + keyword_count, arguments);
    args->b->session->at = at;
    return result;
}

const ingot_value *ingot_call_op(const ingot_args *args, const char *path, int count,
                                 const ingot_value *const *positional) {
    const ingot_op *op = ingot_find_op(args->library, path);
    assert(op);
    return run_op(args->library, op, count, positional_arguments(args->b, count, positional, 0));
}

ingot_node *ingot_tensor_op(const ingot_args *args, const char *path, int count,
                            ingot_node *const *operands) {
    const ingot_value *values = ingot_tensors_value(args->b, nullptr, count, operands);
    const ingot_value *result = ingot_call_op(args, path, count, values->items);
    assert(result->kind == INGOT_VALUE_TENSOR);
    return result->tensor;
}
