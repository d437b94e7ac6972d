/* The plan as text: briefly for users, and in full for those who work on the passes. */
#include "ir/print.h"
#include "passes/plan.h"

static void print_region(ingot_builder *b, const ingot_plan *plan, const ingot_region *region, int indent,
                         FILE *out) {
    static const char *const storages[] = {"", " local", " stack", " scratch", " output", " step"};
    ingot_nodes steps = ingot_steps_of(plan, region);
    for (int n = 0; n < steps.count; n++) {
        const ingot_node *step = steps.items[n];
        const ingot_kernel *kernel = plan->of[step->id].kernel;
        for (int k = 0; k < 2 && step->bodies[k]; k++) {
            fprintf(out, "%*s%s %%%d\n", indent, "", k ? "else" : ingot_primitive_name(step->primitive),
                    step->id);
            print_region(b, plan, step->bodies[k], indent + 2, out);
        }
        if (kernel) fprintf(out, "%*skernel over %d axes\n", indent, "", kernel->shared);
        if (kernel && kernel->guard) fprintf(out, "%*s  %%%d = check\n", indent, "", kernel->guard->id);
        for (int k = 0; kernel && k < kernel->stages.count; k++) {
            const ingot_node *stage = kernel->stages.items[k];
            const ingot_placement *place = &plan->of[stage->id];
            fprintf(out, "%*s  %%%d = %s %s%s", indent, "", stage->id, ingot_primitive_name(stage->primitive),
                    ingot_tensor_text(b, stage), storages[place->storage]);
            if (place->storage == INGOT_SCRATCH || place->storage == INGOT_OUTPUT)
                fprintf(out, " %d", place->slot);
            fputc('\n', out);
        }
    }
}

void ingot_print_plan(ingot_builder *b, const ingot_plan *plan, FILE *out) {
    print_region(b, plan, b->top, 0, out);
}

static const char *plural(int count) {
    return count == 1 ? "" : "s";
}

static void print_tensors(ingot_builder *b, ingot_nodes nodes, const char *label, FILE *out) {
    for (int k = 0; k < nodes.count; k++) {
        const ingot_node *node = nodes.items[k];
        fprintf(out, "  %s%s: %s\n", label, node->location.node ? node->location.node : "temporary",
                ingot_tensor_text(b, node));
    }
}

void ingot_explain(const ingot_program *program, FILE *out) {
    int checks = 0, count = program->kernels.count;
    for (int n = 0; n < count; n++)
        checks += program->kernels.items[n].is_check;
    fprintf(out, "%d compute kernel%s, %d check%s\n", count - checks, plural(count - checks), checks,
            plural(checks));
    for (int n = 0; n < count; n++) {
        const ingot_kernel_summary *kernel = &program->kernels.items[n];
        fprintf(out, "%s %s:", kernel->is_check ? "check" : "kernel", kernel->name);
        for (int k = 0; k < kernel->nodes.count; k++)
            fprintf(out, "%s %s", k ? "," : "", kernel->nodes.items[k]);
        fputc('\n', out);
        print_tensors(program->graph, kernel->locals, "a few rows of ", out);
    }
    if (!program->scratch.count) {
        fputs("scratch: none\n", out);
        return;
    }
    fprintf(out, "scratch: %d tensor%s in %d slot%s\n", program->scratch.count,
            plural(program->scratch.count), program->scratch_slots, plural(program->scratch_slots));
    print_tensors(program->graph, program->scratch, "", out);
}
