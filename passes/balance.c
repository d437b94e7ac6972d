#include "passes/balance.h"
#include <math.h>

/* Scaling by a size in this range stays far from overflow and underflow. */
static const double LEAST_SIZE = 0x1p-24, MOST_SIZE = 0x1p24;
static const float TINY = 0x1p-7F; /* about 1 in 150 of normally distributed weights is smaller */

typedef struct line {
    double squares;
    int64_t large; /* elements that are not tiny */
    float scale;
} line;

typedef struct lines {
    line *each;
    int64_t count, live; /* the second leaves out lines of zeros, once they are known */
} lines;

static lines new_lines(ingot_session *scratch, int64_t count) {
    lines l = {INGOT_NEW(scratch, line, (size_t)count), count, count};
    for (int64_t k = 0; k < count; k++)
        l.each[k].scale = 1;
    return l;
}

static void clear(const lines *l) {
    for (int64_t k = 0; k < l->count; k++)
        l->each[k] = (line){.scale = l->each[k].scale};
}

/* Adds each element, scaled by its row and its column, to both. */
static void measure(const ingot_panels *m, const lines *rows, const lines *columns) {
    clear(rows);
    clear(columns);
    for (int64_t first = 0; first < m->columns; first += m->width) {
        int64_t count = m->columns - first < m->width ? m->columns - first : m->width;
        line *column = &columns->each[first];
        for (int64_t k = 0; k < m->rows; k++) {
            const float *elements = ingot_panel_row(m, k, first);
            line row = rows->each[k];
            for (int64_t j = 0; j < count; j++) {
                double x = elements[j] * row.scale * column[j].scale;
                bool is_large = fabs(x) >= TINY;
                row.squares += x * x;
                row.large += is_large;
                column[j].squares += x * x;
                column[j].large += is_large;
            }
            rows->each[k] = row;
        }
    }
}

/* Sets each line's size from its squares, of which it has `length`. */
static bool find_sizes(lines *l, int64_t length, float *out_sizes) {
    for (int64_t k = 0; k < l->count; k++) {
        double size = sqrt(l->each[k].squares / (double)length);
        if (size != 0 && !(size >= LEAST_SIZE && size <= MOST_SIZE)) return false;
        out_sizes[k] = size != 0 ? ldexpf(1, ilogb(size)) : 0;
        l->each[k].scale = ingot_inverse_size(out_sizes[k]);
        l->live -= size == 0;
    }
    return l->live > 0;
}

static bool are_dense(const lines *l, int64_t length) {
    int64_t most_tiny = 8 + length / 16; /* chance alone passes this in fewer than one line in 10^9 */
    for (int64_t k = 0; k < l->count; k++)
        if (l->each[k].scale != 0 && length - l->each[k].large > most_tiny) return false;
    return true;
}

static bool has_fractions(const ingot_panels *m) {
    for (int64_t column = 0; column < m->columns; column++)
        for (int64_t row = 0; row < m->rows; row++)
            if (fmodf(*ingot_panel_row(m, row, column), 1) != 0) return true;
    return false;
}

bool ingot_balance(ingot_session *scratch, const ingot_panels *m, float *out_row_sizes,
                   float *out_column_sizes) {
    lines rows = new_lines(scratch, m->rows), columns = new_lines(scratch, m->columns);
    measure(m, &rows, &columns);
    if (!find_sizes(&rows, columns.live, out_row_sizes)) return false;
    measure(m, &rows, &columns);
    if (!find_sizes(&columns, rows.live, out_column_sizes)) return false;
    measure(m, &rows, &columns);
    return are_dense(&rows, columns.live) && are_dense(&columns, rows.live) && has_fractions(m);
}
