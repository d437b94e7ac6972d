/* Matches a call's arguments to parameters. */
#include "frontend/binding.h"
#include "frontend/names.h"
#include <string.h>

static bool gathers(const ingot_parameter *parameter) {
    return parameter->kind == INGOT_TAKES_POSITIONALS || parameter->kind == INGOT_TAKES_KEYWORDS;
}

const ingot_parameter *ingot_find_parameter(const ingot_parameters *parameters, const char *keyword,
                                            int position) {
    for (int k = 0; k < parameters->count; k++) {
        const ingot_parameter *parameter = &parameters->items[k];
        if (parameter->kind == (keyword ? INGOT_TAKES_KEYWORDS : INGOT_TAKES_POSITIONALS)) return parameter;
        if (gathers(parameter)) continue;
        if (keyword ? !strcmp(keyword, parameter->name.text) : k == position && !parameter->is_keyword_only)
            return parameter;
    }
    return nullptr;
}

/* "x, axis" */
static const char *parameters_text(ingot_session *session, const ingot_parameters *parameters) {
    ingot_words names = {};
    for (int k = 0; k < parameters->count; k++)
        INGOT_PUSH(session, names, parameters->items[k].name.text);
    return ingot_join_words(session, names, ", ");
}

[[noreturn]] static void refuse(ingot_session *session, const char *callee,
                                const ingot_parameters *parameters, const ingot_argument *argument) {
    const char *known = parameters_text(session, parameters);
    if (!argument->name) ingot_fail_at(session, argument->at, "too many arguments for %s(%s)", callee, known);
    ingot_suggestion suggestion = {.wanted = argument->name};
    for (int k = 0; k < parameters->count; k++)
        ingot_suggest(&suggestion, parameters->items[k].name.text);
    ingot_fail_at(session, argument->at, "%s(%s) has no parameter '%s'%s", callee, known, argument->name,
                  ingot_suggestion_text(session, &suggestion));
}

ingot_argument *ingot_bind_arguments(ingot_builder *b, const char *callee, const ingot_parameters *parameters,
                                     int count, const ingot_argument *arguments) {
    ingot_session *session = b->session;
    ingot_argument *bound = INGOT_NEW(session, ingot_argument, (size_t)parameters->count);
    INGOT_LIST(const ingot_value *) positionals = {}, keywords = {};
    ingot_words fields = {};
    for (int k = 0; k < count; k++) {
        const ingot_argument *argument = &arguments[k];
        const ingot_parameter *parameter = ingot_find_parameter(parameters, argument->name, k);
        if (!parameter) refuse(session, callee, parameters, argument);
        ingot_argument *slot = &bound[parameter - parameters->items];
        if (parameter->kind == INGOT_TAKES_POSITIONALS) {
            INGOT_PUSH(session, positionals, argument->value);
        } else if (parameter->kind == INGOT_TAKES_KEYWORDS) {
            INGOT_PUSH(session, keywords, argument->value);
            INGOT_PUSH(session, fields, argument->name);
        } else if (slot->value) {
            ingot_fail_at(session, argument->at, "%s: '%s' is given twice", callee, parameter->name.text);
        } else {
            *slot = *argument;
        }
    }
    for (int k = 0; k < parameters->count; k++) {
        const ingot_parameter *parameter = &parameters->items[k];
        bound[k].name = parameter->name.text;
        if (parameter->kind == INGOT_TAKES_POSITIONALS)
            bound[k].value = ingot_tuple_value(b, nullptr, positionals.count, positionals.items);
        else if (parameter->kind == INGOT_TAKES_KEYWORDS)
            bound[k].value = ingot_tuple_value(b, fields.items, keywords.count, keywords.items);
        else if (!bound[k].value && !parameter->fallback)
            ingot_fail(b, "%s(%s) is missing its argument '%s'", callee, parameters_text(session, parameters),
                       bound[k].name);
    }
    return bound;
}
