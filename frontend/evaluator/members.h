/* The parts of a value: `x.name` and `x[key]`. */
#ifndef INGOT_FRONTEND_EVALUATOR_MEMBERS_H
#define INGOT_FRONTEND_EVALUATOR_MEMBERS_H

#include "frontend/library.h"

/* A method comes as a callable that remembers `x`. */
const ingot_value *ingot_attribute(ingot_library *library, const ingot_value *x, const char *name);
/* `key` is what stands between the brackets: a tuple if it has commas. */
const ingot_value *ingot_subscript(ingot_library *library, const ingot_value *x, const ingot_value *key);

#endif
