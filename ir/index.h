/* The algebra of INGOT_INDEX: canonical polynomials, floor division, and proofs of order. */
#ifndef INGOT_IR_INDEX_H
#define INGOT_IR_INDEX_H

#include "ir/expr.h"

/* What ingot_add, ingot_mul, ingot_div and ingot_mod do with indices. A sum is x + factor * y. */
ingot_expr *ingot_index_add(ingot_builder *b, ingot_expr *x, int64_t factor, ingot_expr *y);
ingot_expr *ingot_index_mul(ingot_builder *b, ingot_expr *x, ingot_expr *y);
ingot_expr *ingot_index_div(ingot_builder *b, ingot_expr *x, ingot_expr *divisor);
ingot_expr *ingot_index_mod(ingot_builder *b, ingot_expr *x, ingot_expr *divisor);

/* Whether x + gap <= y is sure to hold, for a gap of 0 or 1. Any real type will do, but only for indices does
 * it look beyond ranges, to the extents of the variables. */
bool ingot_prove_le(ingot_builder *b, ingot_expr *x, int64_t gap, ingot_expr *y);

/* The c for which e = c * var + (what does not use var), or null if there is none. */
ingot_expr *ingot_slope(ingot_builder *b, ingot_expr *e, const ingot_expr *var);

/* Whether that c is 1. */
bool ingot_is_unit_slope(ingot_builder *b, ingot_expr *e, const ingot_expr *var);

/* A polynomial is its constant plus its terms, each a factor times a product of atoms. */
typedef struct ingot_term {
    int64_t factor;
    ingot_expr *product;
} ingot_term;
int ingot_term_count(const ingot_expr *e);
ingot_term ingot_term_at(ingot_expr *e, int k);
int64_t ingot_constant_term(const ingot_expr *e);
int ingot_atom_count(const ingot_expr *product);
ingot_expr *ingot_atom_at(ingot_expr *product, int k);
/* The term without its atom number k. */
ingot_expr *ingot_cofactor(ingot_builder *b, ingot_term term, int k);

#endif
