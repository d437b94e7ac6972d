/* Runs a graph at -O0 and optimised, with all its memory against guard pages, and compares the results.
 *
 * The optimiser may reorder a float sum, and later ops can magnify the difference without bound. So where
 * results differ, the reference runs again with the terms of its sums nudged, which shows how much of a
 * difference rounding can explain. A nudge will not land on 0, where a quotient or a logarithm is at its
 * worst, so one more run flushes to 0 each sum that cancels to within a nudge of it. */
#include "driver/compile.h"
#include "ir/intern.h"
#include "ir/rewrite.h"
#include "runtime/context.h"
#include "runtime/cpu.h"
#include "tests/graphs/random_graph.h"
#include "tests/support/guarded.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 64 << 20, THREADS = 3 };

/* The runs of the reference: as it is, and then the rounds. */
enum { UNCHANGED = -1, NUDGES = 6, FLUSHED = NUDGES, ROUNDS };

typedef struct result {
    ingot_status status;
    const char *message;
    ingot_tensor *outputs;
    int count;
} result;

typedef struct trial {
    ingot_session session;
    const random_graph *graph;
    judgement *out;
    verdict verdict;
    result reference;
    bool has_product; /* of floats, which may overflow in one order and not in another */
} trial;

/* ---- Memory ---- */

static void *allocate(void *at_end, size_t bytes) {
    return bytes > MOST_BYTES ? nullptr : allocate_guarded(bytes, at_end != nullptr);
}

static void release(void *, void *block, size_t bytes) {
    release_guarded(block, bytes);
}

static void release_slot(void *argument) {
    const ingot_slot *slot = argument;
    release_guarded(slot->data, slot->bytes);
}

/* A guarded copy of `data`, or if that is null, guarded room. */
static void *guard(trial *t, const void *data, size_t bytes, bool at_end) {
    ingot_slot *slot = INGOT_NEW(&t->session, ingot_slot, 1);
    *slot = (ingot_slot){allocate_guarded(bytes, at_end), bytes};
    ingot_on_release(&t->session, release_slot, slot);
    return data ? memcpy(slot->data, data, bytes) : slot->data;
}

/* ---- Running ---- */

static void run_backwards(void *, ingot_job *job, void *argument, int32_t count) {
    while (count--)
        job(argument, count);
}

typedef enum manner { PLAINLY, INTO_BUFFERS, ON_THREADS, IN_FIXED_MEMORY, MANNER_COUNT } manner;
static const char *const manner_names[] = {"running", "running into the caller's buffers",
                                           "running on threads", "running in fixed memory"};

static ingot_context *context_for(trial *t, const ingot_model *model, manner how) {
    if (how == IN_FIXED_MEMORY) {
        size_t bytes = (size_t)ingot_buffer_bytes(model);
        ingot_context *context;
        if (ingot_context_create_in(guard(t, nullptr, bytes, true), bytes, &context) != INGOT_OK)
            ingot_session_fail(&t->session, "internal error: no room for a context");
        ingot_set_seed(context, 1);
        return context;
    }
    ingot_options options = {how == ON_THREADS ? THREADS : 1, .seed = 1,
                             .allocator = {allocate, release, how == ON_THREADS ? nullptr : t}};
    if (t->graph->seed % 7) options.parallel_for.run = run_backwards;
    return ingot_new_context(&t->session, &options);
}

/* Buffers end at a guard page, but on threads they start at one. `like` gives the outputs' sizes. */
static result call(trial *t, const ingot_model *model, manner how, const result *like) {
    ingot_session *session = &t->session;
    bool at_end = how != ON_THREADS;
    ingot_tensor *inputs = INGOT_NEW(session, ingot_tensor, (size_t)model->input_count);
    for (int k = 0; k < model->input_count; k++) {
        ingot_tensor *x = &inputs[k];
        *x = make_tensor(session, t->graph, (int)strtol(model->inputs[k].name + 1, nullptr, 10));
        x->data = guard(t, x->data, ingot_part_bytes(x, 0), at_end);
        for (int j = 0; j < x->ragged_rank; j++)
            x->row_splits[j] = guard(t, x->row_splits[j], ingot_part_bytes(x, j + 1), at_end);
    }
    result r = {.outputs = INGOT_NEW(session, ingot_tensor, (size_t)model->output_count),
                (int)model->output_count};
    for (int k = 0; like && !like->status && k < r.count; k++) {
        r.outputs[k].capacity_bytes = (int64_t)ingot_part_bytes(&like->outputs[k], 0);
        r.outputs[k].data = guard(t, nullptr, (size_t)r.outputs[k].capacity_bytes, at_end);
    }
    ingot_context *context = context_for(t, model, how);
    r.status = ingot_call(context, model, inputs, r.outputs);
    r.message = ingot_format(session, "%s", ingot_error_message(context));
    return r;
}

/* ---- Compiling ---- */

/* Those "like" another are this processor with the other's schedules; LLVM fits their vectors to its own. */
const char *cpu_of(const random_graph *graph) {
    static const char *const cpus[] = {"native",
                                       "native",
                                       "native",
                                       "like AVX-512",
                                       "like NEON",
#ifdef __x86_64__
                                       "x86-64-v2",
                                       "x86-64",
                                       "x86-64-v2,x86-64-v3,x86-64-v4"
#endif
    };
    return cpus[graph->seed / 21 % INGOT_COUNT_OF(cpus)];
}

static const ingot_machine *machine_of(trial *t) {
    const char *cpu = cpu_of(t->graph);
    bool is_imitated = strstr(cpu, "like"), is_wide = strstr(cpu, "AVX-512");
    const ingot_machine *machine = ingot_select_machine(&t->session, nullptr, is_imitated ? nullptr : cpu);
    if (is_imitated) {
        machine->targets->vector_bytes = is_wide ? 64 : 16;
        machine->targets->vector_registers = 32;
        machine->targets->masked_bytes = machine->targets->has_mask_registers = is_wide;
        machine->targets->has_spare_adders = is_wide;
        machine->targets->has_byte_dot = machine->targets->has_half_dot = false;
    }
    /* Small caches bring out blocking and prefetching in small graphs. */
    for (int k = 0; t->graph->seed % 4 == 0 && k < machine->cpus.count; k++) {
        machine->targets[k].l1_bytes /= 32;
        machine->targets[k].l2_bytes /= 256;
        machine->targets[k].cached_bytes /= 4096;
    }
    return machine;
}

/* Makes every kernel seem worth threads, so that small graphs test the splitting of work too. */
static void inflate_costs(ingot_builder *b, const ingot_block *block) {
    for (int k = 0; k < block->count; k++) {
        ingot_statement *s = block->items[k];
        if (s->kind == INGOT_KERNEL) s->cycles = ingot_index(b, INT32_MAX);
        inflate_costs(b, &s->body);
        inflate_costs(b, &s->otherwise);
    }
}

static const ingot_model *load(ingot_builder *b, const ingot_settings *settings) {
    ingot_compilation compilation = ingot_lower(b, settings);
    for (int k = 0; k < compilation.settings.machine->cpus.count; k++) {
        ingot_verify_block(compilation.program, &compilation.program->entries[k]);
        inflate_costs(b, &compilation.program->entries[k]);
    }
    return ingot_load_model(&compilation);
}

/* The relative change in a term that rounding may stand for. */
static ingot_expr *nudge_size(ingot_builder *b, ingot_type type) {
    return ingot_real(b, type, type == INGOT_FLOAT64 ? 0x1p-46 : 0x1p-18);
}

/* x times a little more than 1 where `is_up`, and otherwise a little less. The errors of a `chain` of
 * additions, one after another, grow with its length. */
static ingot_expr *nudge(ingot_builder *b, ingot_expr *x, ingot_expr *is_up, ingot_expr *chain) {
    ingot_type part = ingot_part_type(x->type);
    if (!ingot_is_float(part)) return x;
    ingot_expr *steps = ingot_cast(b, part, ingot_plus(b, ingot_div(b, chain, ingot_index(b, 1024)), 1));
    ingot_expr *change = ingot_mul(b, steps, nudge_size(b, part));
    change = ingot_select(b, is_up, change, ingot_neg(b, change));
    return ingot_mul(b, x, ingot_cast(b, x->type, ingot_plus(b, change, 1)));
}

/* Math functions round differently on a processor that has no fused multiply-add. */
static ingot_expr *nudge_function(ingot_rewriter *rewriter, ingot_expr *e) {
    if (e->op != INGOT_APPLY && e->op != INGOT_FMA) return nullptr;
    int round = *(const int *)rewriter->context;
    ingot_expr *is_up = ingot_bool(rewriter->b, (round ^ (round < 2 ? 0 : e->id >> (round / 2 - 1))) & 1);
    return nudge(rewriter->b, ingot_rewrite_operands(rewriter, e), is_up, ingot_index(rewriter->b, 1));
}

static bool is_fold(const ingot_node *node) {
    return node->primitive == INGOT_REDUCE || node->primitive == INGOT_SCAN ||
           node->primitive == INGOT_SCATTER;
}

/* Round 0 nudges everything down and round 1 up. Each later pair of rounds scatters opposite nudges. */
static void nudge_graph(ingot_builder *b, int round) {
    ingot_nodes nodes = ingot_live_nodes(b);
    ingot_rewriter rewriter = {b, nudge_function, &round};
    for (int k = 0; k < nodes.count; k++) {
        ingot_node *node = nodes.items[k];
        ingot_bodies bodies = ingot_bodies_of(node);
        for (int j = 0; j < bodies.count; j++)
            *bodies.at[j] = ingot_rewrite(&rewriter, *bodies.at[j]);
        if (!is_fold(node) || node->combiner > INGOT_COMBINE_MUL) continue;
        ingot_expr *hash = ingot_int(b, INGOT_INT32, INT64_C(0x2545F491) * (round / 2) * (k + 1));
        for (int axis = 0; round >= 2 && axis < node->domain.rank; axis++) {
            hash = ingot_times(b, ingot_add(b, hash, ingot_cast(b, INGOT_INT32, node->domain.at[axis])),
                               0x61C88647);
            hash = ingot_times(b, ingot_xor(b, hash, ingot_shr(b, hash, ingot_int(b, INGOT_INT32, 15))),
                               0x2C1B3C6D);
        }
        ingot_expr *is_up = ingot_lt(b, hash, ingot_zero(b, INGOT_INT32));
        ingot_expr *chain = node->primitive == INGOT_REDUCE || !node->domain.rank
                                ? ingot_index(b, 1)
                                : node->domain.dims[node->axis];
        node->value = nudge(b, node->value, round % 2 ? ingot_not(b, is_up) : is_up, chain);
    }
}

/* Makes a sum of floats a map, which gives 0 where the sum is that small beside its terms' magnitudes. */
static void flush_sum(ingot_builder *b, ingot_node *node) {
    b->region = node->region;
    ingot_node magnitudes = *node;
    magnitudes.value = ingot_abs(b, node->value);
    if (node->primitive == INGOT_SCATTER) magnitudes.finish = ingot_abs(b, node->finish);
    ingot_expr *sum = ingot_element(b, ingot_new_node(b, node));
    ingot_expr *mass = ingot_element(b, ingot_new_node(b, &magnitudes));
    ingot_expr *cancels = ingot_lt(b, ingot_abs(b, sum), ingot_mul(b, mass, nudge_size(b, node->dtype)));
    ingot_node flushed =
        *ingot_map(b, &node->shape, ingot_select(b, cancels, ingot_zero(b, node->dtype), sum));
    flushed.id = node->id;
    *node = flushed;
    b->region = b->top;
}

static void flush_graph(ingot_builder *b) {
    ingot_nodes nodes = ingot_live_nodes(b);
    for (int k = 0; k < nodes.count; k++) {
        ingot_node *node = nodes.items[k];
        if (is_fold(node) && node->combiner == INGOT_COMBINE_ADD && ingot_is_float(node->dtype))
            flush_sum(b, node);
    }
}

static result run_reference(trial *t, int round) {
    ingot_builder *b = read_random_graph(&t->session, t->graph)->graph;
    ingot_nodes nodes = ingot_live_nodes(b);
    for (int k = 0; k < nodes.count; k++)
        t->has_product |= nodes.items[k]->primitive == INGOT_REDUCE &&
                          nodes.items[k]->combiner == INGOT_COMBINE_MUL &&
                          ingot_is_float(ingot_part_type(nodes.items[k]->dtype));
    if (round == FLUSHED)
        flush_graph(b);
    else if (round != UNCHANGED)
        nudge_graph(b, round);
    return call(t, load(b, &(ingot_settings){.is_reference = true}), PLAINLY, nullptr);
}

/* ---- Comparing ---- */

static double real_at(const ingot_tensor *tensor, int64_t k) {
    ingot_type part = ingot_part_type(tensor->dtype);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)tensor->data + k * ingot_type_bytes(part), (size_t)ingot_type_bytes(part));
    return ingot_is_float(part) ? ingot_float_from_bits(part, bits) : (double)bits;
}

static bool same_layout(const ingot_tensor *x, const ingot_tensor *y) {
    bool same = !memcmp(x->shape, y->shape, (size_t)x->rank * sizeof *x->shape);
    for (int k = 0; same && k < x->ragged_rank; k++)
        same = !memcmp(x->row_splits[k], y->row_splits[k], ingot_part_bytes(x, k + 1));
    return same;
}

static bool same_element(const ingot_tensor *x, const ingot_tensor *y, int64_t k) {
    size_t bytes = (size_t)ingot_type_bytes(ingot_part_type(x->dtype));
    if (x->dtype != INGOT_STRING)
        return !memcmp((const char *)x->data + k * bytes, (const char *)y->data + k * bytes, bytes);
    const ingot_string *p = (const ingot_string *)x->data + k, *q = (const ingot_string *)y->data + k;
    return ingot_rt_compare_strings(*p, *q) == 0;
}

typedef struct gap {
    double size; /* infinite unless both are finite floats */
    int64_t at;  /* or -1 for the status or the shape */
} gap;

/* The largest difference in one output. If `is_lenient`, the last few places of a float do not count. */
static gap measure(const result *found, const result *wanted, int output, bool is_lenient) {
    static const double tolerances[INGOT_DTYPE_COUNT] = {
        [INGOT_FLOAT16] = 2e-3, [INGOT_BFLOAT16] = 1.6e-2, [INGOT_FLOAT32] = 2e-5, [INGOT_FLOAT64] = 1e-12};
    const ingot_tensor *x = &found->outputs[output], *y = &wanted->outputs[output];
    if (found->status || wanted->status)
        return (gap){strcmp(found->message, wanted->message) ? INFINITY : 0, -1};
    if (!same_layout(x, y)) return (gap){INFINITY, -1};
    ingot_type part = ingot_part_type(x->dtype);
    gap widest = {};
    for (int64_t k = 0, count = ingot_element_count(x) * (ingot_is_complex(x->dtype) ? 2 : 1); k < count;
         k++) {
        if (same_element(x, y, k)) continue;
        if (!ingot_is_float(part)) return (gap){INFINITY, k};
        double p = real_at(x, k), q = real_at(y, k), size = fabs(p - q);
        if (isnan(p) && isnan(q)) continue;
        if (!isfinite(size)) return (gap){INFINITY, k};
        if (size > widest.size && (!is_lenient || size > tolerances[part] * fabs(q) + 1e-37))
            widest = (gap){size, k};
    }
    return widest;
}

[[noreturn]] static void report(trial *t, const char *what, const result *found, const result *wanted,
                                int output, gap g) {
    ingot_session *session = &t->session;
    const ingot_tensor *x = &found->outputs[output], *y = &wanted->outputs[output];
    if (found->status || wanted->status)
        ingot_session_fail(session, "%s: the call says \"%s\", not \"%s\"", what, found->message,
                           wanted->message);
    if (g.at < 0) ingot_session_fail(session, "%s: output %d has another shape", what, output);
    if (x->dtype == INGOT_STRING) {
        ingot_string p = ((const ingot_string *)x->data)[g.at], q = ((const ingot_string *)y->data)[g.at];
        ingot_session_fail(session, "%s: element %lld of output %d is \"%.*s\", not \"%.*s\"", what,
                           (long long)g.at, output, (int)p.length, p.bytes, (int)q.length, q.bytes);
    }
    ingot_session_fail(session, "%s: element %lld of output %d is %.9g, not %.9g", what, (long long)g.at,
                       output, real_at(x, g.at), real_at(y, g.at));
}

static verdict compare(trial *t, const result *found) {
    const result *wanted = &t->reference;
    result nudged[ROUNDS];
    int rounds = 0;
    verdict v = wanted->status ? BOTH_REFUSED : AGREED;
    t->out->step = "running nudged references";
    for (int k = 0; k < wanted->count; k++) {
        gap g = measure(found, wanted, k, true);
        double noise = g.size > 0 && t->has_product ? INFINITY : 0;
        for (int round = 0; round < ROUNDS && g.size > 4 * noise; round++) {
            if (round == rounds) nudged[rounds++] = run_reference(t, round);
            noise = fmax(noise, measure(&nudged[round], wanted, k, false).size);
        }
        if (g.size > 4 * noise) report(t, "optimised", found, wanted, k, g);
        if (isinf(noise)) v = ILL_CONDITIONED;
    }
    return v;
}

static void judge(void *argument) {
    trial *t = argument;
    t->out->step = "at -O0";
    t->reference = run_reference(t, UNCHANGED);
    t->verdict = TOO_LARGE;
    if (t->reference.status == INGOT_OUT_OF_MEMORY) return;
    t->out->step = "compiling";
    /* Short parts bring out the cutting of long entries. */
    ingot_settings settings = {machine_of(t),
                               .part_statements = t->graph->seed % 5 ? 0 : 1 + (int)(t->graph->seed % 23)};
    const ingot_model *model = load(read_random_graph(&t->session, t->graph)->graph, &settings);
    t->out->step = manner_names[PLAINLY];
    result first = call(t, model, PLAINLY, nullptr);
    t->verdict = compare(t, &first);
    int64_t fixed_bytes = ingot_buffer_bytes(model);
    for (manner how = INTO_BUFFERS; how < MANNER_COUNT; how++) {
        if (how == IN_FIXED_MEMORY && (!fixed_bytes || fixed_bytes > MOST_BYTES)) continue;
        t->out->step = manner_names[how];
        result again = call(t, model, how, how == IN_FIXED_MEMORY ? nullptr : &first);
        for (int k = 0; k < again.count; k++) {
            gap g = measure(&again, &first, k, false);
            if (g.size > 0) report(t, manner_names[how], &again, &first, k, g);
        }
    }
}

verdict judge_graph(const random_graph *graph, judgement *out) {
    trial t = {.graph = graph, .out = out};
    if (!ingot_try(&t.session, judge, &t)) {
        /* A check that fails on constants stops the compiler, where they are folded. */
        bool is_refusal = t.session.error_at.source && !strstr(t.session.error, "internal error") &&
                          (!t.reference.outputs || t.reference.status);
        t.verdict = is_refusal ? BOTH_REFUSED : FAULTY;
        snprintf(out->fault, sizeof out->fault, "%.1000s", t.session.error);
    }
    ingot_session_release(&t.session);
    return t.verdict;
}
