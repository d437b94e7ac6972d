/* Who uses each live node and how, and which nodes are known at compile time. */
#ifndef INGOT_PASSES_USAGE_H
#define INGOT_PASSES_USAGE_H

#include "passes/passes.h"

typedef enum ingot_constancy {
    INGOT_KNOWN,
    INGOT_RANDOM, /* known, but for the seed */
    INGOT_VARYING
} ingot_constancy;

typedef struct ingot_use {
    ingot_nodes operands, users;
    bool is_layout; /* a size or a string refers to it, and so may anything that comes later */
    bool is_whole;  /* an output, a region's result or a node's source, so it lies in memory */
    bool is_output;
    ingot_constancy constancy;
    double known_bytes; /* of the constants that it is made from */
    bool folds;         /* it can be computed at compile time, and that does not enlarge the weights */
} ingot_use;

typedef struct ingot_usage {
    ingot_nodes order; /* as ingot_live_nodes gives it */
    ingot_use *of;     /* by node id */
} ingot_usage;

ingot_usage ingot_find_usage(const ingot_passes *passes);

/* Whether a loop nest fills the node's elements. */
bool ingot_is_computed(const ingot_node *node);
/* Whether it is a check, a loop or a branch. */
bool ingot_is_effect(const ingot_node *node);
/* Whether it is an input or a constant, and so lies in memory before the call. */
bool ingot_is_given(const ingot_node *node);
/* The loops over what a computed node works on. A row routine's own domain lacks the axis along its rows. */
const ingot_shape *ingot_loops_of(const ingot_node *node);
/* Whether a node reads something in order along its own last axis, and not along that of its fold. */
bool ingot_reads_across(ingot_builder *b, const ingot_node *node);
/* Whether a node reads at an index that comes from data, and changes along an axis of its domain. */
bool ingot_gathers_along(ingot_builder *b, const ingot_node *node, int axis);
/* Whether a loop's length varies without bound. That of a split fold's blocks varies only in the last. */
bool ingot_has_ragged_rows(const ingot_shape *loops);
/* The node whose memory a view shares, or the node itself. */
ingot_node *ingot_viewed(ingot_node *node);
/* Where the element that `load` reads lies in its node. */
ingot_expr *ingot_offset_of(ingot_builder *b, const ingot_expr *load);

#endif
