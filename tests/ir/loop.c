/* Printing and verifying both IRs. */
#include "ir/print.h"
#include "tests/support/builder.h"
#include "tests/support/files.h"
#include <string.h>

static const char *printed(ingot_builder *b, const ingot_block *block) {
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (block)
        ingot_print_block(b, block, out);
    else
        ingot_print_graph(b, out);
    fclose(out);
    return until_test_ends(text);
}

TEST(a_graph_prints_its_live_nodes) {
    ingot_builder *b = start_building();
    ingot_node *x =
        ingot_add_input(b, "x", INGOT_FLOAT32, INGOT_EXPRS(ingot_symbol(b, "n"), ingot_index(b, 3)));
    ingot_expr *element = ingot_load(b, x, x->shape.at);
    ingot_map(b, &x->shape, ingot_neg(b, element));
    ingot_add_output(b, "y",
                     ingot_reduce(b, &x->shape, 1, INGOT_COMBINE_ADD, ingot_mul(b, element, element)));
    ingot_verify_graph(b);
    assert_string_equal(printed(b, nullptr),
                        "%0 = input float32[n, 3]\n"
                        "%2 = reduce add float32[n] over [n, 3] of %0[i0, i1] * %0[i0, i1]\n"
                        "output y = %2\n");
    finish_building(b);
}

TEST(a_shared_part_is_printed_once) {
    ingot_builder *b = start_building();
    ingot_block block = {};
    ingot_expr *x = ingot_new_var(b, INGOT_FLOAT32, 1, nullptr);
    for (int k = 0; k < 40; k++)
        x = ingot_add(b, ingot_mul(b, x, x), x);
    add_let(b, &block, x);
    assert_true(strlen(printed(b, &block)) < 4000);
    finish_building(b);
}

/* A kernel that sums vectors, with the statements that tests spoil. */
typedef struct sample {
    ingot_program program;
    ingot_block block;
    ingot_statement *kernel, *loop, *store;
} sample;

static sample *start_sample() {
    ingot_builder *b = start_building();
    sample *s = INGOT_NEW(b->session, sample, 1);
    ingot_expr *data = ingot_new_var(b, INGOT_POINTER, 1, nullptr), *lane = ingot_lane(b, 4),
               *n = ingot_symbol(b, "n");
    s->program = (ingot_program){b, .parameters = {data}};
    ADD_STATEMENT(b, &s->block, INGOT_LET, n, ingot_read(b, INGOT_INDEX, data, ingot_index(b, 2), nullptr));
    ingot_statement *check =
        ADD_STATEMENT(b, &s->block, INGOT_IF, .condition = ingot_lt(b, n, ingot_index(b, 4)));
    ADD_STATEMENT(b, &check->body, INGOT_RETURN);
    s->kernel =
        ADD_STATEMENT(b, &s->block, INGOT_KERNEL, .name = "sum", .value = ingot_index(b, 1), .cycles = n);
    s->kernel->begin = ingot_new_var(b, INGOT_INDEX, 1, nullptr);
    s->kernel->end = ingot_new_var(b, INGOT_INDEX, 1, nullptr);
    s->loop = add_loop(b, &s->kernel->body, n, 4);
    ADD_STATEMENT(b, &s->loop->body, INGOT_PREFETCH, .pointer = data, .offset = s->loop->var);
    ingot_carry *sum = add_carry(b, s->loop, ingot_zero(b, INGOT_FLOAT32), 4);
    sum->next =
        ingot_add(b, sum->var, ingot_read(b, INGOT_FLOAT32, data, ingot_add(b, lane, s->loop->var), nullptr));
    s->store = ADD_STATEMENT(b, &s->kernel->body, INGOT_STORE, .pointer = data, .offset = lane,
                             .value = sum->result);
    return s;
}

static void verify(void *argument) {
    sample *s = argument;
    ingot_verify_block(&s->program, &s->block);
}

static void expect_refusal(sample *s, const char *part) {
    assert_false(ingot_try(s->program.graph->session, verify, s));
    assert_contains(s->program.graph->session->error, part);
    finish_building(s->program.graph);
}

TEST(a_block_prints_as_nested_lines) {
    sample *s = start_sample();
    verify(s);
    assert_string_equal(printed(s->program.graph, &s->block),
                        "n: index = read<index>(v20, 2)\n"
                        "if n < 4\n"
                        "  return\n"
                        "kernel sum\n"
                        "  tasks [v22, v23) of 1, in n cycles\n"
                        "  carry v25: float32<4> = 0\n"
                        "  for v24 in [0, n) by 4\n"
                        "    prefetch v20, v24\n"
                        "    next v25 = v25 + read<float32>(v20, lane<4> + v24)\n"
                        "  v26 = last v25\n"
                        "  v20[lane<4>] = v26\n");
    finish_building(s->program.graph);
}

TEST(the_verifier_refuses_broken_scopes_and_widths) {
    sample *s = start_sample();
    s->store->value = s->loop->carries.items->next;
    expect_refusal(s, "in sum, v25 is not bound");
    s = start_sample();
    s->loop->var = s->kernel->begin;
    expect_refusal(s, "is bound twice");
    s = start_sample();
    s->store->offset = ingot_lane(s->program.graph, 8);
    expect_refusal(s, "cannot be stored");
    s = start_sample();
    s->loop->carries.items->first = ingot_index(s->program.graph, 0);
    expect_refusal(s, "has the wrong type");
    s = start_sample();
    s->store->value = ingot_seed(s->program.graph);
    expect_refusal(s, "belongs to the tensor IR");
}
