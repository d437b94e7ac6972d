/* Runs the passes. */
#include "ir/print.h"
#include "passes/passes.h"
#include "passes/plan.h"
#include <string.h>

static void dump_graph(const ingot_passes *passes, FILE *out) {
    ingot_verify_graph(passes->b);
    ingot_print_graph(passes->b, out);
}

static void dump_plan(const ingot_passes *passes, FILE *out) {
    ingot_print_plan(passes->b, passes->plan, out);
}

static void dump_program(const ingot_passes *passes, FILE *out) {
    for (int k = 0; k < passes->pipeline->target_count; k++)
        ingot_print_block(passes->b, &passes->program->entries[k], out);
}

static void verify(ingot_passes *passes) {
    ingot_verify_graph(passes->b);
}

static const struct pass {
    const char *name;
    void (*run)(ingot_passes *passes);
    bool is_optional;
    void (*dump)(const ingot_passes *passes, FILE *out);
} PASSES[] = {
    {"graph", verify, false, dump_graph},
    {"inline", ingot_inline_maps, true, dump_graph},
    {"winograd", ingot_use_winograd, true, dump_graph},
    {"shortlist", ingot_shortlist_products, true, dump_graph},
    {"tall", ingot_split_products, true, dump_graph},
    {"words", ingot_multiply_in_words, true, dump_graph},
    {"contract", ingot_prepare_contractions, true, dump_graph}, /* inlining uncovers contractions */
    {"widen", ingot_widen_folds, true, dump_graph},
    {"split", ingot_split_folds, true, dump_graph},
    {"variance", ingot_centre_variances, true, dump_graph},
    {"fold", ingot_fold_constants, false, dump_graph}, /* late, so that one evaluation packs weights too */
    {"pair", ingot_pair_products, true, dump_graph},   /* it looks at the weights' values */

    {"copy", ingot_copy_results, false, dump_graph},
    {"group", ingot_group_kernels, false, dump_plan},
    {"memory", ingot_plan_memory, false, dump_plan},
    {"lower", ingot_lower_program, false, dump_program},
};

const char *ingot_pass_name(int index) {
    return index < (int)INGOT_COUNT_OF(PASSES) ? PASSES[index].name : nullptr;
}

/* Weights are laid out once for all the targets. */
static ingot_target common_target(const ingot_pipeline *pipeline) {
    ingot_target common = pipeline->targets[pipeline->target_count - 1];
    for (int k = 0; k < pipeline->target_count; k++) {
        common.has_byte_dot &= pipeline->targets[k].has_byte_dot;
        common.has_half_dot &= pipeline->targets[k].has_half_dot;
        common.has_spare_adders &= pipeline->targets[k].has_spare_adders;
    }
    return common;
}

ingot_program *ingot_run_passes(ingot_builder *graph, const ingot_pipeline *pipeline) {
    const ingot_target target = common_target(pipeline);
    ingot_passes passes = {graph, pipeline, &target, .program = INGOT_NEW(graph->session, ingot_program, 1)};
    passes.program->graph = graph;
    ingot_location at = graph->session->at;
    const char *wanted = pipeline->dump_after ? pipeline->dump_after : "";
    for (const struct pass *pass = PASSES; pass < PASSES + INGOT_COUNT_OF(PASSES); pass++) {
        if (pipeline->optimize || !pass->is_optional) pass->run(&passes);
        ingot_session_release(graph->scratch);
        graph->region = graph->top;
        graph->session->at = at;
        bool dumps_all = !strcmp(wanted, "all");
        if (dumps_all) fprintf(pipeline->dump, "== after %s ==\n", pass->name);
        if (dumps_all || !strcmp(wanted, pass->name)) pass->dump(&passes, pipeline->dump);
    }
    return passes.program;
}
