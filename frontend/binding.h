/* Matching a call's arguments to parameters, by Python's rules, for ops and functions alike. */
#ifndef INGOT_FRONTEND_BINDING_H
#define INGOT_FRONTEND_BINDING_H

#include "frontend/syntax/syntax.h"

/* The parameter that takes a keyword, or else (if that is null) a position; null if there is none. */
const ingot_parameter *ingot_find_parameter(const ingot_parameters *parameters, const char *keyword,
                                            int position);
/* An argument for each parameter, in their order and under their names. The value is null where the
 * parameter's default applies. `callee` is for messages. */
ingot_argument *ingot_bind_arguments(ingot_builder *b, const char *callee, const ingot_parameters *parameters,
                                     int count, const ingot_argument *arguments);

#endif
