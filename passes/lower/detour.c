#include "passes/lower/detour.h"
#include "ir/index.h"
#include "passes/lower/bypass.h"
#include "passes/lower/vectors.h"

enum { DETOUR_BYTES = 1 << 18 }; /* the most in a task */

void ingot_begin_detour(ingot_lowering *l, ingot_detour *d, ingot_nest *nest, const ingot_rows *rows) {
    ingot_builder *b = l->b;
    if (!d->pays) return;
    ingot_type type = d->node->dtype;
    ingot_expr *last[INGOT_MAX_LOOPS], *count = ingot_index(b, 1),
                                       *most = ingot_index(b, DETOUR_BYTES / ingot_type_bytes(type));
    for (int loop = 0; loop < nest->rank; loop++) {
        last[loop] = ingot_plus(b, ingot_add(b, rows->first[loop], rows->length[loop]), -1);
        count = ingot_mul(b, count, rows->length[loop]);
    }
    ingot_expr *pointer = d->result = nest->pointer;
    d->first = ingot_let(l, ingot_substitute(b, nest->offset, nest->rank, nest->vars, rows->first));
    ingot_expr *end = ingot_plus(b, ingot_substitute(b, nest->offset, nest->rank, nest->vars, last), 1);
    ingot_expr *has_no_gap = ingot_eq(b, ingot_sub(b, end, d->first), count);
    d->is_taken = ingot_let(l, ingot_and(b, d->pays, ingot_and(b, has_no_gap, ingot_le(b, count, most))));
    d->count = ingot_let(l, ingot_clamp(b, count, ingot_index(b, 0), most));

    /* The buffer lies in its lines as the result does, and takes the same offsets. */
    ingot_flow flow = {1, &pointer};
    ingot_scope taken = ingot_open_if(l, d->is_taken, flow);
    ingot_expr *line = ingot_line_of(b, type), *skipped = ingot_mul(b, ingot_div(b, d->first, line), line);
    ingot_expr *buffer =
        ingot_cast(b, INGOT_INDEX, ingot_reserve_local(l, type, ingot_add(b, d->count, line)));
    pointer = ingot_cast(b, INGOT_POINTER, ingot_index_add(b, buffer, -ingot_type_bytes(type), skipped));
    ingot_close(l, &taken, flow);
    ingot_set_pointer(l, d->node, nest->pointer = pointer);
}

static void copy_elements(ingot_lowering *l, const ingot_detour *d, ingot_expr *from, ingot_expr *first,
                          ingot_expr *end) {
    ingot_scope loop = ingot_open_loop(l, ingot_sub(l->b, end, first), INGOT_NO_FLOW);
    ingot_expr *offset = ingot_add(l->b, first, loop.counter);
    ingot_put(l, d->result, offset, ingot_get(l->b, d->node->dtype, from, offset), nullptr);
    ingot_close(l, &loop, INGOT_NO_FLOW);
}

void ingot_end_detour(ingot_lowering *l, const ingot_detour *d) {
    ingot_builder *b = l->b;
    if (!d->pays) return;
    ingot_scope taken = ingot_open_if(l, d->is_taken, INGOT_NO_FLOW);
    ingot_expr *from = ingot_let(l, ingot_pointer_to(l, d->node)), *line = ingot_line_of(b, d->node->dtype);
    ingot_expr *end = ingot_add(b, d->first, d->count);
    ingot_expr *first_line = ingot_let(l, ingot_ceil_div(b, d->first, line)),
               *end_line = ingot_let(l, ingot_max(b, ingot_div(b, end, line), first_line));
    copy_elements(l, d, from, d->first, ingot_min(b, ingot_mul(b, first_line, line), end));
    ingot_scope loop = ingot_open_loop(l, ingot_sub(b, end_line, first_line), INGOT_NO_FLOW);
    ingot_expr *offset =
        ingot_lanes_from(b, ingot_mul(b, ingot_add(b, first_line, loop.counter), line), (int)line->integer);
    ingot_append(l, (ingot_statement){INGOT_STREAM, .value = ingot_get(b, d->node->dtype, from, offset),
                                      .pointer = d->result, .offset = offset});
    ingot_close(l, &loop, INGOT_NO_FLOW);
    copy_elements(l, d, from, ingot_mul(b, end_line, line), end);
    ingot_close(l, &taken, INGOT_NO_FLOW);
    ingot_set_pointer(l, d->node, d->result);
}
