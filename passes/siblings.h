/* Folds that read the same large tensor, such as a minimum and a maximum. In one kernel, they would bring it
 * from memory once. */
#ifndef INGOT_PASSES_SIBLINGS_H
#define INGOT_PASSES_SIBLINGS_H

#include "passes/usage.h"

/* Moves each up in the order, to just after the one before it, if its operands allow. Returns, by node id,
 * the sibling that then follows a node, or null. */
ingot_node **ingot_gather_siblings(const ingot_passes *passes, ingot_usage *usage);

#endif
