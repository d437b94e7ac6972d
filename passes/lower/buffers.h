/* Where tensors lie while the program runs, and their loads as reads of that memory. */
#ifndef INGOT_PASSES_LOWER_BUFFERS_H
#define INGOT_PASSES_LOWER_BUFFERS_H

#include "ir/rewrite.h"
#include "passes/lower/lowering.h"
#include <stddef.h>

const ingot_buffer *ingot_buffer_of(ingot_lowering *l, ingot_node *node);
ingot_expr *ingot_pointer_to(ingot_lowering *l, ingot_node *node);
/* The buffer at a pointer, or null if that is no node's. */
const ingot_buffer *ingot_buffer_at(const ingot_lowering *l, const ingot_expr *pointer);
void ingot_set_buffer(ingot_lowering *l, ingot_buffer buffer);
/* Says that the whole of a node lies at `pointer`. */
void ingot_set_pointer(ingot_lowering *l, ingot_node *node, ingot_expr *pointer);
/* Says that a node's buffer has been filled, and may now be read. */
void ingot_seal_buffer(ingot_lowering *l, ingot_node *node);
ingot_expr *ingot_address_of(ingot_lowering *l, ingot_node *node, ingot_expr *offset);

/* Each of these gives a pointer, and leaves if there is no memory. */
ingot_expr *ingot_reserve_scratch(ingot_lowering *l, const ingot_node *node, int slot);
ingot_expr *ingot_reserve_local(ingot_lowering *l, ingot_type type, ingot_expr *count);
/* Makes room for a node that the plan puts on the stack, in scratch or in an output. */
void ingot_reserve_node(ingot_lowering *l, ingot_node *node);

/* The place of a weight or a check in its list, to which it is added if it is new. */
int ingot_number_of(ingot_lowering *l, ingot_nodes *list, ingot_node *node);
/* The offset, in words, of a member of tensor number `position` in an array of ingot_tensor. */
#define INGOT_TENSOR_WORD(position, member)                                                                  \
    (((int64_t)(position) * (int64_t)sizeof(ingot_tensor) + (int64_t)offsetof(ingot_tensor, member)) / 8)

/* A rewriter from the tensor IR's expressions to the loop IR's. The caller enters each axis in `done`. */
ingot_rewriter ingot_flattener(ingot_lowering *l);
/* The same for an expression over the first `rank` axes of `shape`, at `index`. */
ingot_expr *ingot_flatten_at(ingot_lowering *l, ingot_expr *e, const ingot_shape *shape, int rank,
                             ingot_expr *const *index);
ingot_expr *ingot_flatten_scalar(ingot_lowering *l, ingot_expr *e);
/* The offset of the row of `node` that the first `rank` of the flattener's axes pick. */
ingot_expr *ingot_row_offset(ingot_rewriter *flattener, const ingot_node *node, const ingot_shape *axes,
                             int rank);
/* The product of dims [first, rank), none of which varies, or INT64_MAX if that overflows. */
ingot_expr *ingot_capped_count(ingot_lowering *l, const ingot_shape *shape, int first);
ingot_expr *ingot_capped_product(ingot_builder *b, ingot_expr *x, ingot_expr *y);

#endif
