/* Runs a graph file's syntax as Python would run it, which builds the tensor graph.
 *
 * Scopes nest: the dims; the params and weights; then either the inputs and the graph's nodes, or one
 * call's arguments and nodes. A lambda's scope lies inside the one where it was written. */
#ifndef INGOT_FRONTEND_EVALUATOR_EVALUATOR_H
#define INGOT_FRONTEND_EVALUATOR_EVALUATOR_H

#include "frontend/library.h"
#include "frontend/limits.h"

typedef struct ingot_binding {
    ingot_name name;
    const char *role;         /* "an input" */
    const ingot_value *value; /* Null until its node is evaluated */
} ingot_binding;

typedef struct ingot_environment {
    const struct ingot_environment *outer;
    ingot_dictionary bindings;
    INGOT_LIST(const char *) names;
} ingot_environment;

typedef struct ingot_evaluator {
    ingot_builder *b;
    ingot_session *session;
    ingot_library *library;
    ingot_environment dims, globals, graph;
    ingot_environment functions; /* apart, since a name that is called is a function before it is a value */
    ingot_dictionary builtins;   /* the constants, dtypes and ops that were named so far */
    const ingot_procedure *calls[INGOT_MAX_CALL_DEPTH];
    int call_depth, depth;
    int64_t steps;
} ingot_evaluator;

ingot_evaluator *ingot_new_evaluator(ingot_builder *b);

/* ---- Names ---- */

/* Fails if the scope already has the name. */
ingot_binding *ingot_declare(ingot_evaluator *e, ingot_environment *scope, ingot_name name, const char *role,
                             const ingot_value *value);
/* The innermost binding of a name, or null. */
const ingot_binding *ingot_binding_of(const ingot_environment *scope, const char *name);
/* The function or op that a name or a dotted path stands for where it is called, or null. */
const ingot_value *ingot_find_callee(ingot_evaluator *e, const char *path);
/* What a name or a dotted path stands for where it is not called, and no binding has its first part. */
const ingot_value *ingot_resolve(ingot_evaluator *e, const ingot_environment *scope, const char *path);
[[noreturn]] void ingot_fail_to_call(ingot_evaluator *e, const char *path);
/* Whether a path is `tf` or `np`, lies under `tf`, or has ops under it, as `math` has. A dtype is no module.
 */
bool ingot_is_module(const ingot_library *library, const char *path);
/* "; did you mean 'NAME'?" for the binding that is nearest, or "". */
const char *ingot_suggest_binding(ingot_evaluator *e, const ingot_environment *scope, const char *name);
/* The value of `true`, `null`, `inf` and the like, or null. */
const ingot_value *ingot_word_value(ingot_builder *b, const char *word);

/* ---- Expressions ---- */

/* Counts work against INGOT_MAX_STEPS. */
void ingot_spend(ingot_evaluator *e, int64_t steps);
/* Looking a name up takes time by its length. `name` may be null. */
void ingot_spend_on_name(ingot_evaluator *e, const char *name);
const ingot_value *ingot_evaluate(ingot_evaluator *e, const ingot_environment *scope,
                                  const ingot_syntax *syntax);

/* ---- Nodes and functions ---- */

/* Gives the scope a binding, as yet with no value, for each name that the nodes define. */
void ingot_declare_nodes(ingot_evaluator *e, ingot_environment *scope, ingot_definitions nodes,
                         const char *role);
/* Evaluates nodes that are declared, in the order given. */
void ingot_evaluate_nodes(ingot_evaluator *e, const ingot_environment *scope, ingot_definitions nodes);
/* The same in a region that never runs. */
void ingot_check_nodes(ingot_evaluator *e, const ingot_environment *scope, ingot_definitions nodes);
/* A function or lambda as a value. `scope` holds the names around it. */
const ingot_value *ingot_procedure_value(ingot_evaluator *e, const ingot_environment *scope,
                                         const ingot_procedure *procedure);

#endif
