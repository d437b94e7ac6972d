/* Puts calls of the three routines below into a loop program: one at its start, and two around each kernel.
 * They get the profile's address as a constant. */
#include "driver/profile.h"
#include "frontend/names.h"
#include "ir/rewrite.h"
#include "runtime/io/clock.h"
#include <math.h>

enum { SAMPLES = 1024 };

typedef struct tally {
    double ns[SAMPLES];  /* in each of the latest calls, as a ring */
    double bytes, flops; /* of all calls together */
} tally;

struct ingot_profile {
    const ingot_program *program;
    ingot_dictionary kernels; /* the summaries, by name */
    ingot_table estimates;    /* by array of inputs: what one run of each kernel does */
    tally *tallies;
    const ingot_kernel_profile *current; /* the running call's estimates; null in a warm-up */
    int64_t calls, started_ns;
    int sample; /* the running call's place in the rings */
};

/* ---- Estimates ---- */

/* Replaces what an estimate reads from the inputs' row splits by its value. */
static ingot_expr *read_splits(ingot_rewriter *rewriter, ingot_expr *e) {
    if (!ingot_reads_node(e) || e->count != 1 || e->node->primitive != INGOT_INPUT || e->node->axis == 0)
        return nullptr;
    const ingot_tensor *inputs = rewriter->context;
    const ingot_expr *row = ingot_rewrite(rewriter, e->operands[0]);
    if (!ingot_is_constant(row)) return nullptr;
    const int64_t *split = inputs[e->node->position].row_splits[e->node->axis - 1] + row->integer;
    return ingot_int(rewriter->b, e->type, e->op == INGOT_ROW_LENGTH ? split[1] - split[0] : split[0]);
}

static double evaluate(ingot_rewriter *sizes, ingot_expr *estimate) {
    const ingot_expr *value = estimate ? ingot_rewrite(sizes, estimate) : nullptr;
    return value && ingot_is_constant(value) ? value->real : NAN;
}

static ingot_kernel_profile *estimate_kernels(const ingot_program *program, const ingot_tensor *inputs) {
    ingot_builder *b = program->graph;
    ingot_rewriter sizes = {b, read_splits, (void *)inputs};
    for (int k = 0; k < b->inputs.count; k++) {
        const ingot_shape *shape = &b->inputs.items[k].tensor->shape;
        for (int axis = 0; axis < shape->rank; axis++)
            if (shape->dims[axis]->op == INGOT_SYMBOL)
                ingot_table_put(b->session, &sizes.done, shape->dims[axis],
                                ingot_index(b, inputs[k].shape[axis]));
    }
    ingot_kernel_profile *estimates = INGOT_NEW(b->session, ingot_kernel_profile, program->kernels.count);
    for (int k = 0; k < program->kernels.count; k++) {
        estimates[k].bytes = evaluate(&sizes, program->kernels.items[k].bytes);
        estimates[k].flops = evaluate(&sizes, program->kernels.items[k].flops);
    }
    return estimates;
}

/* ---- What the generated code calls ---- */

void ingot_profile_call(ingot_profile *profile, const ingot_tensor *inputs) {
    const void *key = inputs ? (const void *)inputs : profile;
    profile->current = ingot_table_get(&profile->estimates, key);
    if (!profile->current) {
        ingot_table_put(profile->program->graph->session, &profile->estimates, key,
                        estimate_kernels(profile->program, inputs));
        return;
    }
    profile->sample = (int)(profile->calls++ % SAMPLES);
    for (int k = 0; k < profile->program->kernels.count; k++)
        profile->tallies[k].ns[profile->sample] = 0;
}

void ingot_profile_start(ingot_profile *profile) {
    profile->started_ns = ingot_now_ns();
}

void ingot_profile_stop(ingot_profile *profile, int64_t kernel) {
    if (!profile->current) return;
    tally *t = &profile->tallies[kernel];
    t->ns[profile->sample] += (double)(ingot_now_ns() - profile->started_ns); /* a loop runs it many times */
    t->bytes += profile->current[kernel].bytes;
    t->flops += profile->current[kernel].flops;
}

/* ---- Adding those calls ---- */

static const ingot_routine on_call = {"ingot_profile_call"}, on_start = {"ingot_profile_start"},
                           on_stop = {"ingot_profile_stop"};

/* `argument` may be null. */
static void append_call(ingot_profile *profile, ingot_block *block, const ingot_routine *routine,
                        ingot_expr *argument) {
    ingot_builder *b = profile->program->graph;
    ingot_expr *operands[] = {ingot_index(b, (intptr_t)profile), argument};
    ingot_statement *call = INGOT_NEW(b->session, ingot_statement, 1);
    *call = (ingot_statement){INGOT_LET,
                              .value = ingot_call_routine(b, routine, INGOT_INDEX, 1 + !!argument, operands)};
    INGOT_PUSH(b->session, *block, call);
}

/* Appends a copy of `from`, with clocks around its kernels. */
static void append_timed(ingot_profile *profile, ingot_block *block, const ingot_block *from) {
    ingot_builder *b = profile->program->graph;
    for (int k = 0; k < from->count; k++) {
        ingot_statement *copy = INGOT_NEW(b->session, ingot_statement, 1);
        *copy = *from->items[k];
        const ingot_kernel_summary *kernel =
            copy->kind == INGOT_KERNEL ? ingot_lookup(&profile->kernels, copy->name) : nullptr;
        if (kernel) {
            append_call(profile, block, &on_start, nullptr);
            INGOT_PUSH(b->session, *block, copy);
            append_call(profile, block, &on_stop, ingot_index(b, kernel - profile->program->kernels.items));
            continue;
        }
        copy->body = copy->otherwise = (ingot_block){};
        append_timed(profile, &copy->body, &from->items[k]->body);
        append_timed(profile, &copy->otherwise, &from->items[k]->otherwise);
        INGOT_PUSH(b->session, *block, copy);
    }
}

ingot_profile *ingot_add_clocks(ingot_compilation *compilation) {
    const ingot_program *program = compilation->program;
    ingot_session *session = program->graph->session;
    ingot_profile *profile = INGOT_NEW(session, ingot_profile, 1);
    profile->program = program;
    profile->tallies = INGOT_NEW(session, tally, program->kernels.count);
    for (int k = 0; k < program->kernels.count; k++)
        ingot_define(session, &profile->kernels, program->kernels.items[k].name, &program->kernels.items[k]);

    int target_count = compilation->settings.machine->cpus.count;
    ingot_program *timed = INGOT_NEW(session, ingot_program, 1);
    *timed = *program;
    timed->entries = INGOT_NEW(session, ingot_block, target_count);
    for (int k = 0; k < target_count; k++) {
        append_call(profile, &timed->entries[k], &on_call, program->parameters[0]);
        append_timed(profile, &timed->entries[k], &program->entries[k]);
    }
    compilation->program = timed;
    return profile;
}

ingot_kernel_profiles ingot_read_profile(ingot_profile *profile) {
    const ingot_program *program = profile->program;
    double calls = (double)profile->calls;
    ingot_kernel_profiles figures = {};
    for (int k = 0; k < program->kernels.count; k++) {
        tally *t = &profile->tallies[k];
        double ns = ingot_sort_for_median(t->ns, profile->calls < SAMPLES ? profile->calls : SAMPLES);
        INGOT_PUSH(
            program->graph->session, figures,
            (ingot_kernel_profile){&program->kernels.items[k], ns, t->bytes / calls, t->flops / calls});
    }
    return figures;
}
