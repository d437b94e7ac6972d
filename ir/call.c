/* Expressions whose values come from outside: routines, functions, and what the caller supplies. */
#include "ir/intern.h"
#include <string.h>

static const ingot_routine join = {
    .symbol = "ingot_rt_join", .cost = 30, .takes_worker = true, .takes_parts = true};

static bool is_join(const ingot_expr *e) {
    return e->op == INGOT_CALL && e->routine == &join;
}

ingot_expr *ingot_apply(ingot_builder *b, const ingot_function *function, ingot_type type, int count,
                        ingot_expr *const *operands) {
    bool all_constant = true;
    for (int k = 0; k < count; k++)
        all_constant &= ingot_is_constant(operands[k]);
    ingot_expr *folded = all_constant ? function->expand(b, operands) : nullptr;
    if (folded && ingot_is_constant(folded)) return folded;
    return ingot_intern(b, &(ingot_expr){.op = INGOT_APPLY,
                                         .type = type,
                                         .function = function,
                                         .count = count,
                                         .operands = (ingot_expr **)operands});
}

/* The same text in parts that are neither empty nor, within reason, joins themselves. */
static ingot_exprs plain_parts(ingot_builder *b, int count, ingot_expr *const *strings) {
    enum { MAX_PARTS = 64 }; /* or joining a string to itself again and again would explode */
    ingot_exprs parts = {};
    INGOT_RESERVE(b->scratch, parts, count);
    for (int k = 0; k < count; k++) {
        ingot_expr *x = strings[k];
        if (ingot_is_int(ingot_second(b, x), 0)) continue;
        bool spreads = is_join(x) && parts.count + x->count <= MAX_PARTS;
        for (int j = 0; j < (spreads ? x->count : 1); j++)
            INGOT_PUSH(b->scratch, parts, spreads ? x->operands[j] : x);
    }
    return parts;
}

ingot_expr *ingot_call_routine(ingot_builder *b, const ingot_routine *routine, ingot_type type, int count,
                               ingot_expr *const *operands) {
    if (routine->of_parts && count == 1 && is_join(operands[0]))
        return ingot_call_routine(b, routine->of_parts, type, operands[0]->count, operands[0]->operands);
    ingot_mark mark = ingot_mark_arena(b->scratch);
    ingot_exprs given = {(ingot_expr **)operands, count};
    if (routine->takes_parts) given = plain_parts(b, count, operands);
    /* Where all are empty, one of them serves, since the loop IR could not take a new constant. */
    if (routine == &join && given.count < 2)
        return given.count ? given.items[0] : count ? operands[0] : ingot_zero(b, INGOT_STRING);
    ingot_expr *call = ingot_intern(b, &(ingot_expr){.op = INGOT_CALL,
                                                     .type = type,
                                                     .routine = routine,
                                                     .count = given.count,
                                                     .operands = given.items});
    ingot_rewind(b->scratch, mark);
    return call;
}

ingot_expr *ingot_join(ingot_builder *b, int count, ingot_expr *const *strings) {
    return ingot_call_routine(b, &join, INGOT_STRING, count, strings);
}

ingot_expr *ingot_text(ingot_builder *b, const char *bytes, int64_t length) {
    int64_t room = length + 1; /* so that even "" has an address */
    char *copy = INGOT_NEW(b->session, char, (size_t)room);
    if (length) memcpy(copy, bytes, (size_t)length);
    ingot_expr *address = ingot_address(b, ingot_constant(b, INGOT_UINT8, 1, &room, copy));
    return ingot_pair(b, INGOT_STRING, address, ingot_index(b, length));
}

ingot_expr *ingot_symbol(ingot_builder *b, const char *name) {
    return ingot_intern(
        b, &(ingot_expr){.op = INGOT_SYMBOL, .type = INGOT_INDEX, .integer = b->var_count++, .name = name});
}

ingot_expr *ingot_seed(ingot_builder *b) {
    return ingot_make(b, INGOT_SEED, INGOT_UINT64, 0, nullptr);
}

ingot_expr *ingot_call_count(ingot_builder *b) {
    return ingot_make(b, INGOT_CALL_COUNT, INGOT_UINT64, 0, nullptr);
}
