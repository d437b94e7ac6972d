/* Ragged tensors, strings and lookups: the rows of each file in this folder. */
#include "frontend/op.h"

extern const ingot_op ingot_ragged_constructor_ops[], ingot_ragged_attribute_ops[],
    ingot_ragged_function_ops[], ingot_string_ops[], ingot_string_piece_ops[], ingot_unicode_ops[],
    ingot_numeral_ops[], ingot_vocabulary_ops[], ingot_embedding_ops[];

const ingot_op *const ingot_ragged_family[] = {ingot_ragged_constructor_ops,
                                               ingot_ragged_attribute_ops,
                                               ingot_ragged_function_ops,
                                               ingot_string_ops,
                                               ingot_string_piece_ops,
                                               ingot_unicode_ops,
                                               ingot_numeral_ops,
                                               ingot_vocabulary_ops,
                                               ingot_embedding_ops,
                                               NULL};
