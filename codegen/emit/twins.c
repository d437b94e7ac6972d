/* A kernel is spelled as a list of numbers, in which an expression stands for its place in order of first
 * appearance. Ranges are part of the spelling, since the code that is chosen depends on them. */
#include "codegen/emit/twins.h"
#include <string.h>

typedef struct spelling {
    ingot_session *arena;
    INGOT_LIST(int64_t) words;
    ingot_table places; /* of expressions, in `words` */
    ingot_table bound;
    ingot_exprs captures; /* the variables that it does not bind */
} spelling;

static void put(spelling *s, int count, const int64_t *words) {
    for (int k = 0; k < count; k++)
        INGOT_PUSH(s->arena, s->words, words[k]);
}
#define PUT(s, ...) put(s, (int)INGOT_COUNT_OF(((int64_t[]){__VA_ARGS__})), (int64_t[]){__VA_ARGS__})

static void spell_expr(spelling *s, ingot_expr *e) {
    const int *known = e ? ingot_table_get(&s->places, e) : nullptr;
    if (known || !e) {
        PUT(s, known ? -2 - *known : -1);
        return;
    }
    int *place = INGOT_NEW(s->arena, int, 1);
    *place = s->words.count;
    ingot_table_put(s->arena, &s->places, e, place);
    PUT(s, e->op, e->type, e->lanes, e->min, e->max, e->count);
    if (ingot_is_variable(e)) {
        if (!ingot_table_get(&s->bound, e)) INGOT_PUSH(s->arena, s->captures, e);
        spell_expr(s, e->op == INGOT_VAR ? e->extent : nullptr);
        return;
    }
    PUT(s, e->integer, (intptr_t)e->payload);
    put(s, e->op == INGOT_SUM ? e->count : e->op == INGOT_SHUFFLE ? e->lanes : 0, e->factors);
    for (int k = 0; k < e->count; k++)
        spell_expr(s, e->operands[k]);
}

static void spell_binding(spelling *s, ingot_expr *var) {
    if (var) ingot_table_put(s->arena, &s->bound, var, var);
    spell_expr(s, var);
}

static void spell_block(spelling *s, const ingot_block *block) {
    PUT(s, block->count);
    for (int n = 0; n < block->count; n++) {
        const ingot_statement *t = block->items[n];
        PUT(s, t->kind, t->step, t->bytes, t->carries.count);
        spell_binding(s, t->var);
        for (int k = 0; k < t->carries.count; k++) {
            spell_binding(s, t->carries.items[k].var);
            spell_binding(s, t->carries.items[k].result);
        }
        ingot_expr *fields[] = {t->value, t->condition, t->pointer, t->offset, t->begin, t->end};
        for (size_t k = 0; k < INGOT_COUNT_OF(fields); k++)
            spell_expr(s, fields[k]);
        spell_block(s, &t->body);
        spell_block(s, &t->otherwise);
        for (int k = 0; k < t->carries.count; k++) {
            spell_expr(s, t->carries.items[k].first);
            spell_expr(s, t->carries.items[k].next);
        }
    }
}

static spelling spell_kernel(ingot_builder *b, const ingot_statement *kernel) {
    spelling s = {b->scratch};
    spell_binding(&s, kernel->begin);
    spell_binding(&s, kernel->end);
    spell_block(&s, &kernel->body);
    return s;
}

const ingot_statement *ingot_find_twin(ingot_builder *b, ingot_table *seen, const ingot_statement *kernel,
                                       ingot_statement *out_legal) {
    spelling own = spell_kernel(b, kernel);
    uintptr_t hash = 0;
    for (int k = 0; k < own.words.count; k++)
        hash = (hash ^ hash >> 29 ^ (uintptr_t)own.words.items[k]) * UINT64_C(0x9E3779B97F4A7C15);
    const void *key = (const void *)(hash | 1); /* NOLINT(performance-no-int-to-ptr) */
    const ingot_statement *earlier = ingot_table_get(seen, key);
    if (!earlier) {
        ingot_table_put(b->session, seen, key, kernel);
        return kernel;
    }
    spelling other = spell_kernel(b, earlier);
    if (own.words.count != other.words.count ||
        memcmp(own.words.items, other.words.items, (size_t)own.words.count * sizeof(int64_t)) != 0)
        return kernel;
    for (int k = 0; k < own.captures.count; k++)
        INGOT_PUSH(b->session, out_legal->carries,
                   (ingot_carry){.var = other.captures.items[k], .first = own.captures.items[k]});
    return earlier;
}
