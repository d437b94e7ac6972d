/* What the passes share. Those on the tensor IR rewrite nodes in place, and keep their shapes. */
#ifndef INGOT_PASSES_PASSES_H
#define INGOT_PASSES_PASSES_H

#include "passes/pipeline.h"

typedef struct ingot_passes {
    ingot_builder *b;
    const ingot_pipeline *pipeline;
    const ingot_target *target; /* the widest, but with only the products that all can take */
    struct ingot_plan *plan;
    ingot_program *program;
} ingot_passes;

void ingot_inline_maps(ingot_passes *passes);
void ingot_use_winograd(ingot_passes *passes);
void ingot_shortlist_products(ingot_passes *passes);
void ingot_split_products(ingot_passes *passes);
void ingot_multiply_in_words(ingot_passes *passes);
void ingot_prepare_contractions(ingot_passes *passes);
void ingot_widen_folds(ingot_passes *passes);
void ingot_split_folds(ingot_passes *passes);
/* If a domain is one axis of size `dim` as that pass cuts it, the index on that axis; otherwise null. */
ingot_expr *ingot_uncut_index(ingot_builder *b, const ingot_shape *domain, ingot_expr *dim);
void ingot_centre_variances(ingot_passes *passes);
void ingot_fold_constants(ingot_passes *passes);
void ingot_pair_products(ingot_passes *passes);

void ingot_copy_results(ingot_passes *passes);
void ingot_group_kernels(ingot_passes *passes);
void ingot_plan_memory(ingot_passes *passes);
void ingot_lower_program(ingot_passes *passes);

/* Makes new nodes belong where `node` does, in its region and at its place in the graph file. */
void ingot_build_beside(ingot_builder *b, const ingot_node *node);

/* Turns `node` into a view of `source`, which has the same elements in the same order. */
void ingot_make_view(ingot_builder *b, ingot_node *node, ingot_node *source);

/* Turns `node` into the constant that it has been found to be. `data` may be null if it is empty. */
void ingot_make_constant(ingot_node *node, const void *data);

/* Marks a new fold as the part of `whole` that works on each block. */
void ingot_make_partial(ingot_node *partial, const ingot_node *whole);

/* Turns a reduction into the map of its finish, with another way to its total. */
void ingot_replace_total(ingot_builder *b, ingot_node *node, ingot_expr *total);

#endif
