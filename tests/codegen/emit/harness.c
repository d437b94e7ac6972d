#include "tests/codegen/emit/harness.h"
#include "runtime/cpu.h"
#include <string.h>

typedef struct machine_kind {
    const char *triple, *cpu;
    bool optimize;
    bool is_widened; /* takes AVX-512's paths through emission, and leaves it to LLVM to split the vectors */
} machine_kind;

static const machine_kind kinds[] = {{"x86_64", "x86-64", true},          {"x86_64", "x86-64-v2", true},
                                     {"x86_64", "x86-64-v3", false},      {"x86_64", "x86-64-v3", true},
                                     {"x86_64", "x86-64-v3", true, true}, {"x86_64", "x86-64-v4", true},
                                     {"aarch64", "armv8-a", true}};

harness *start_harness() {
    ingot_builder *b = start_building();
    harness *h = INGOT_NEW(b->session, harness, 1);
    *h = (harness){b, .program = {.graph = b, .entries = &h->block}};
    for (int k = 0; k < 3; k++)
        h->program.parameters[k] = ingot_new_var(b, INGOT_POINTER, 1, nullptr);
    return h;
}

/* The buffers travel as the model's table of weights. Their variables are bound before all else. */
ingot_expr *pointer_to(harness *h, const void *memory) {
    ingot_expr *position = ingot_index(h->b, h->buffers.count);
    ingot_expr *var = add_let(h->b, &h->block,
                              ingot_read(h->b, INGOT_POINTER, h->program.parameters[2], position, nullptr));
    ingot_statement **items = h->block.items, *let = items[h->block.count - 1];
    memmove(items + 1, items, (size_t)(h->block.count - 1) * sizeof(ingot_statement *));
    items[0] = let;
    INGOT_PUSH(h->b->session, h->buffers, memory);
    return var;
}

ingot_expr *hidden_index(harness *h, int64_t value) {
    int64_t *memory = INGOT_NEW(h->b->session, int64_t, 1);
    *memory = value;
    return ingot_read(h->b, INGOT_INDEX, pointer_to(h, memory), ingot_index(h->b, 0), nullptr);
}

static ingot_object compile(harness *h, machine_kind kind, const char *stage, FILE *dump) {
    const ingot_machine *machine = ingot_select_machine(h->b->session, kind.triple, kind.cpu);
    if (kind.is_widened) {
        machine->targets->vector_bytes = 64;
        machine->targets->masked_bytes = 1;
        machine->targets->has_mask_registers = true;
    }
    ingot_verify_block(&h->program, &h->block);
    ingot_descriptor *descriptor = ingot_describe_graph(h->b);
    ingot_describe_program(descriptor, &h->program, machine);
    return ingot_generate_object(
        &h->program, descriptor,
        &(ingot_object_options){machine, INGOT_PLAIN_OBJECT, kind.optimize, stage, dump});
}

static void run(const harness *h, const ingot_object *object) {
    ingot_model model = *ingot_load_object(object);
    ingot_code code = *model.code;
    code.weights = h->buffers.items;
    model.code = &code;
    ingot_context *context;
    assert_int_equal(ingot_context_create(&(ingot_options){.threads = 2}, &context), INGOT_OK);
    ingot_status status = ingot_call(context, &model, nullptr, nullptr);
    ingot_context_destroy(context);
    assert_int_equal(status, INGOT_OK);
}

bool run_on_next_machine(harness *h) {
    while (h->next_machine < (int)INGOT_COUNT_OF(kinds)) {
        ingot_object object = compile(h, kinds[h->next_machine++], nullptr, nullptr);
        /* The functions of a compiler's support library, such as __truncsfhf2, are named so. */
        assert_null(memmem(object.bytes, object.size, "\0__", 3));
        if (!object.machine->is_host || object.machine->cpus.items->features & ~ingot_cpu_features())
            continue;
        run(h, &object);
        return true;
    }
    finish_building(h->b);
    return false;
}

const char *generated_text(harness *h, const char *triple, const char *cpu, const char *stage) {
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    compile(h, (machine_kind){triple, cpu, true}, stage, out);
    fclose(out);
    return until_test_ends(text);
}
