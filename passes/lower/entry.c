/* The entry: reads the inputs' sizes, runs the top region, and writes the outputs' shapes. */
#include "ir/intern.h"
#include "passes/lower/schedules.h"

static void read_input_sizes(ingot_lowering *l) {
    ingot_table bound = {};
    for (int k = 0; k < l->b->inputs.count; k++) {
        const ingot_shape *shape = &l->b->inputs.items[k].tensor->shape;
        for (int axis = 0; axis < shape->rank; axis++) {
            ingot_expr *dim = shape->dims[axis],
                       *word = ingot_index(l->b, INGOT_TENSOR_WORD(k, shape) + axis);
            if (dim->op != INGOT_SYMBOL || ingot_table_get(&bound, dim)) continue;
            ingot_table_put(l->b->session, &bound, dim, dim);
            ingot_append(l, (ingot_statement){INGOT_LET, dim,
                                              ingot_get(l->b, INGOT_INDEX, l->program->parameters[0], word)});
        }
    }
}

static void write_output_shapes(ingot_lowering *l) {
    ingot_begin_step(l);
    for (int k = 0; k < l->b->outputs.count; k++) {
        const ingot_port *port = &l->b->outputs.items[k];
        ingot_expr *size = nullptr;
        for (int axis = 0; axis < port->tensor->shape.rank; axis++) {
            if (axis >= 1 && axis <= port->splits.count)
                size = ingot_get(l->b, INGOT_INDEX, ingot_pointer_to(l, port->splits.items[axis - 1]), size);
            else
                size = ingot_flatten_scalar(l, port->tensor->shape.dims[axis]);
            ingot_put(l, l->program->parameters[1], ingot_index(l->b, INGOT_TENSOR_WORD(k, shape) + axis),
                      size, nullptr);
        }
    }
}

static bool is_bounded(const int64_t *bytes, int count) {
    for (int k = 0; k < count; k++)
        if (bytes[k] == INT64_MAX) return false;
    return true;
}

void ingot_lower_program(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_program *program = passes->program;
    int parts = 0, targets = passes->pipeline->target_count;
    for (int k = 0; k < b->outputs.count; k++)
        parts += 1 + b->outputs.items[k].splits.count;
    ingot_ledger ledger = {.scratch_bytes = INGOT_NEW(b->session, int64_t, (size_t)program->scratch_slots),
                           .output_bytes = INGOT_NEW(b->session, int64_t, (size_t)parts)};
    for (size_t k = 0; k < INGOT_COUNT_OF(program->parameters); k++)
        program->parameters[k] = ingot_new_var(b, INGOT_POINTER, 1, nullptr);
    program->entries = INGOT_NEW(b->session, ingot_block, (size_t)targets);
    for (int k = 0; k < targets; k++) {
        ingot_lowering l = {b,
                            passes->plan,
                            program,
                            &ledger,
                            &passes->pipeline->targets[k],
                            passes->pipeline->optimize,
                            &program->entries[k]};
        b->lacks_fma = !l.target->has_fma;
        read_input_sizes(&l);
        ingot_lower_region(&l, b->top);
        write_output_shapes(&l);
        ingot_verify_block(program, &program->entries[k]);
    }
    b->lacks_fma = false;
    program->local_slots = ledger.local_bytes.count;
    if (ledger.makes_strings || ledger.longest_row >= INGOT_MAX_SIZE ||
        !is_bounded(ledger.output_bytes, parts) ||
        !is_bounded(ledger.scratch_bytes, program->scratch_slots) ||
        !is_bounded(ledger.local_bytes.items, program->local_slots))
        return;
    ingot_memory_bounds *bounds = INGOT_NEW(b->session, ingot_memory_bounds, 1);
    *bounds = (ingot_memory_bounds){ledger.scratch_bytes, ledger.local_bytes.items, ledger.output_bytes,
                                    ledger.longest_row};
    program->bounds = bounds;
}
