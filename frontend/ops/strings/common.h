/* What the files of this folder share. */
#ifndef INGOT_FRONTEND_OPS_STRINGS_COMMON_H
#define INGOT_FRONTEND_OPS_STRINGS_COMMON_H

#include "frontend/op.h"

constexpr int64_t INGOT_DEFAULT_HASH_SEED = 0xdecafcaffe; /* TensorFlow's */

/* A string tensor, from any value that can be one. */
ingot_node *ingot_arg_strings(const ingot_args *args, const char *name);
/* Cuts each string into a row of `count` pieces, by a row routine that reads that one string. */
ingot_node *ingot_cut_strings(ingot_builder *b, ingot_node *strings, ingot_expr *count,
                              const ingot_routine *routine, int argument_count, ingot_expr *const *arguments);
/* Makes one string of each row along the last dim, by a row routine. */
ingot_node *ingot_string_of_rows(ingot_builder *b, ingot_node *x, const ingot_routine *routine,
                                 int argument_count, ingot_expr *const *arguments);
/* The strings, with a separator between each two. */
ingot_expr *ingot_join_with(ingot_builder *b, ingot_expr *separator, int count, ingot_expr *const *strings);
/* A string itself, or a signed integer in decimal. */
ingot_expr *ingot_spelling(ingot_builder *b, ingot_expr *x);
/* FarmHash's Fingerprint64 of a string. */
ingot_expr *ingot_fingerprint(ingot_builder *b, ingot_expr *string);
/* A uint64 hash modulo a positive count, as an int64 whose range is known. */
ingot_expr *ingot_bucket(ingot_builder *b, ingot_expr *hash, int64_t count);

#endif
