/* Scales a matrix of weights by powers of two, so that all its rows and columns are of one size. */
#ifndef INGOT_PASSES_BALANCE_H
#define INGOT_PASSES_BALANCE_H

#include "ir/session.h"
#include <stdint.h>

/* Elements in the layout [panel, row, column in the panel]. */
typedef struct ingot_panels {
    const float *elements;
    int64_t rows, columns;
    int width;
} ingot_panels;

static inline const float *ingot_panel_row(const ingot_panels *m, int64_t row, int64_t column) {
    return m->elements + (column / m->width * m->rows + row) * m->width + column % m->width;
}

/* Finds a size for each row and column, such that the elements divided by both have a root mean square from
 * 1 to 2. A line of zeros has size 0. Returns false unless the matrix is dense, as trained weights are: no
 * other line has many elements far below that, and not all elements are integers. */
bool ingot_balance(ingot_session *scratch, const ingot_panels *m, float *out_row_sizes,
                   float *out_column_sizes);

/* 1 / size, or 0 for a line of zeros. */
static inline float ingot_inverse_size(float size) {
    return size != 0 ? 1 / size : 0;
}

#endif
