/* What a name stands for, and what to say when it stands for nothing. */
#include "frontend/evaluator/evaluator.h"
#include <math.h>
#include <string.h>
#include <strings.h>

ingot_evaluator *ingot_new_evaluator(ingot_builder *b) {
    ingot_evaluator *e = INGOT_NEW(b->session, ingot_evaluator, 1);
    e->b = b;
    e->session = b->session;
    e->library = ingot_new_library(b);
    e->globals.outer = &e->dims;
    e->graph.outer = &e->globals;
    return e;
}

ingot_binding *ingot_declare(ingot_evaluator *e, ingot_environment *scope, ingot_name name, const char *role,
                             const ingot_value *value) {
    ingot_spend_on_name(e, name.text);
    const ingot_binding *earlier = ingot_lookup(&scope->bindings, name.text);
    if (!earlier && scope == &e->graph) earlier = ingot_lookup(&e->globals.bindings, name.text);
    if (earlier)
        ingot_fail_at(e->session, name.at, "'%s' already names %s, on line %d", name.text, earlier->role,
                      earlier->name.at.line);
    ingot_binding *binding = INGOT_NEW(e->session, ingot_binding, 1);
    *binding = (ingot_binding){name, role, value};
    ingot_define(e->session, &scope->bindings, name.text, binding);
    INGOT_PUSH(e->session, scope->names, name.text);
    return binding;
}

const ingot_binding *ingot_binding_of(const ingot_environment *scope, const char *name) {
    const ingot_binding *binding = nullptr;
    for (; scope && !binding; scope = scope->outer)
        binding = ingot_lookup(&scope->bindings, name);
    return binding;
}

const ingot_value *ingot_word_value(ingot_builder *b, const char *word) {
    if (!strcasecmp(word, "true") || !strcasecmp(word, "false"))
        return ingot_bool_value(b, !strcasecmp(word, "true"));
    if (!strcasecmp(word, "null")) return &ingot_none;
    if (!strcasecmp(word, "inf") || !strcasecmp(word, "infinity")) return ingot_float_value(b, INFINITY);
    return strcasecmp(word, "nan") ? nullptr : ingot_float_value(b, NAN);
}

/* Words that are constants in an expression, but that a list of strings may well hold, and the constants
 * that TensorFlow programs take from NumPy and Python's math. */
static const ingot_value *other_constant(ingot_builder *b, const char *word) {
    if (!strcasecmp(word, "yes") || !strcasecmp(word, "on")) return ingot_bool_value(b, true);
    if (!strcasecmp(word, "no") || !strcasecmp(word, "off")) return ingot_bool_value(b, false);
    word = ingot_without_tf(word);
    const char *member =
        !strncmp(word, "np.", 3) || !strncmp(word, "math.", 5) ? strchr(word, '.') + 1 : nullptr;
    if (!strcmp(member ? member : word, "newaxis")) return &ingot_none;
    if (!member) return nullptr;
    return strcmp(member, "pi") ? ingot_word_value(b, member) : ingot_float_value(b, M_PI);
}

bool ingot_is_module(const ingot_library *library, const char *path) {
    const char *within_tf = ingot_without_tf(path);
    if (!strcmp(path, "tf") || !strcmp(path, "np") || ingot_lookup(&library->modules, within_tf)) return true;
    return within_tf != path && ingot_find_dtype(path) == INGOT_NO_DTYPE;
}

const ingot_value *ingot_find_callee(ingot_evaluator *e, const char *path) {
    const ingot_binding *function = ingot_binding_of(&e->functions, path);
    if (function) return function->value;
    const ingot_op *op = ingot_find_op(e->library, path);
    return op ? ingot_op_value(e->library, op) : nullptr;
}

static void suggest_names(ingot_suggestion *suggestion, const ingot_environment *scope) {
    for (; scope; scope = scope->outer)
        for (int k = 0; k < scope->names.count; k++)
            ingot_suggest(suggestion, scope->names.items[k]);
}

const char *ingot_suggest_binding(ingot_evaluator *e, const ingot_environment *scope, const char *name) {
    ingot_suggestion suggestion = {.wanted = name};
    suggest_names(&suggestion, scope);
    return ingot_suggestion_text(e->session, &suggestion);
}

/* Ops are suggested only where nothing of the file's own is close. */
static const char *suggestion_or_op(ingot_evaluator *e, ingot_suggestion *suggestion) {
    suggest_names(suggestion, &e->functions);
    if (!suggestion->best) suggestion->best = ingot_nearest_op(e->library, suggestion->wanted);
    return ingot_suggestion_text(e->session, suggestion);
}

void ingot_fail_to_call(ingot_evaluator *e, const char *path) {
    static const char *const builtins[][2] = {
        {"len", "x.shape[0] or x.ndim"},  {"sum", "reduce_sum or add_n"}, {"max", "reduce_max or maximum"},
        {"min", "reduce_min or minimum"}, {"mean", "reduce_mean"},        {"int", "cast(x, int32) or //"}};
    for (size_t k = 0; k < INGOT_COUNT_OF(builtins); k++)
        if (!strcmp(ingot_without_tf(path), builtins[k][0]))
            ingot_fail(e->b, "unknown op '%s'; use %s", path, builtins[k][1]);
    ingot_suggestion suggestion = {.wanted = path};
    const char *advice = suggestion_or_op(e, &suggestion);
    if (ingot_find_dtype(path) != INGOT_NO_DTYPE)
        advice = ingot_format(e->session, "; to convert, write cast(x, %s)", path);
    ingot_fail(e->b, "unknown op '%s'%s", path, *advice ? advice : "; 'ingot ops' lists them");
}

/* The constant, dtype or op that a path stands for in any file, or null. */
static const ingot_value *find_builtin(ingot_evaluator *e, const char *path) {
    const ingot_value *value = ingot_lookup(&e->builtins, path);
    if (value) return value;
    value = ingot_word_value(e->b, path);
    if (!value) value = other_constant(e->b, path);
    ingot_type dtype = value ? INGOT_NO_DTYPE : ingot_find_dtype(path);
    if (dtype != INGOT_NO_DTYPE) value = ingot_dtype_value(e->b, dtype);
    if (!value) value = ingot_find_callee(e, path);
    if (value) ingot_define(e->session, &e->builtins, path, value);
    return value;
}

const ingot_value *ingot_resolve(ingot_evaluator *e, const ingot_environment *scope, const char *path) {
    const ingot_binding *function = ingot_binding_of(&e->functions, path);
    const ingot_value *value = function ? function->value : find_builtin(e, path);
    if (value) return value;

    const ingot_binding *hidden = ingot_binding_of(&e->graph, path);
    if (hidden)
        ingot_fail(e->b, "'%s' is %s of the graph, which a function does not see; pass it as an argument",
                   path, hidden->role);
    ingot_suggestion suggestion = {.wanted = path};
    suggest_names(&suggestion, scope);
    ingot_suggest_dtypes(&suggestion);
    ingot_fail(e->b, "unknown name '%s'%s", path, suggestion_or_op(e, &suggestion));
}
