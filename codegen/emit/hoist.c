/* Moves invariant expressions out of loops. LLVM could not move the reads, since it does not know which
 * buffers a loop's stores leave alone.
 *
 * This runs before the loop binds anything, so an expression is invariant if all its variables are bound. */
#include "codegen/emit/emitter.h"

typedef enum { PURE, READS, VARIES } variance;

typedef struct hoister {
    ingot_emitter *em;
    bool is_certain; /* only code that is sure to run is walked, and so reads and calls may move */
} hoister;

static variance variance_of(ingot_emitter *em, const ingot_expr *e) {
    if (ingot_has_value(em, e)) return PURE;
    ingot_memo *memo = ingot_memo_of(em, e);
    if (memo->judged == em->walk) return memo->variance;
    variance result = e->op == INGOT_READ || e->op == INGOT_CALL ? READS : e->count ? PURE : VARIES;
    for (int k = 0; k < e->count; k++) {
        variance operand = variance_of(em, e->operands[k]);
        if (operand > result) result = operand;
    }
    memo->judged = em->walk;
    memo->variance = result;
    return result;
}

static void find(const hoister *h, const ingot_expr *e, ingot_expr_list *found);

static void find_in_operands(const hoister *h, const ingot_expr *e, ingot_expr_list *found) {
    for (int k = 0; k < (e->op == INGOT_CASES && h->is_certain ? 1 : e->count); k++)
        find(h, e->operands[k], found);
}

static void find(const hoister *h, const ingot_expr *e, ingot_expr_list *found) {
    ingot_emitter *em = h->em;
    if (!e || ingot_has_value(em, e) || ingot_memo_of(em, e)->visited == em->walk) return;
    ingot_memo_of(em, e)->visited = em->walk;
    if (variance_of(em, e) <= (h->is_certain ? READS : PURE))
        INGOT_PUSH(em->session, *found, e);
    else
        find_in_operands(h, e, found);
}

static bool may_return(const ingot_block *block) {
    for (int k = 0; k < block->count; k++) {
        const ingot_statement *s = block->items[k];
        if (s->kind == INGOT_RETURN || s->kind == INGOT_KERNEL || may_return(&s->body) ||
            may_return(&s->otherwise))
            return true;
    }
    return false;
}

static void find_in_body(const hoister *h, const ingot_statement *s, ingot_expr_list *found);

static void find_in_statement(const hoister *h, const ingot_statement *s, ingot_expr_list *found) {
    /* A LET's read or call stays where it is, and so does the place of a STORE or PREFETCH. */
    if (s->kind == INGOT_LET && (s->value->op == INGOT_READ || s->value->op == INGOT_CALL))
        find_in_operands(h, s->value, found);
    else
        find(h, s->value, found);
    if (s->pointer) find_in_operands(h, s->pointer, found);
    if (s->kind == INGOT_IF || !h->is_certain) find(h, s->condition, found);
    if (s->kind == INGOT_KERNEL) return;
    find(h, s->begin, found);
    find(h, s->end, found);
    if (s->kind == INGOT_FOR || !h->is_certain)
        for (int k = 0; k < s->carries.count; k++)
            find(h, s->carries.items[k].first, found);
    if (!h->is_certain) find_in_body(h, s, found);
}

/* False if the block may leave early. */
static bool find_in_block(const hoister *h, const ingot_block *block, ingot_expr_list *found) {
    if (block->count && block->items[block->count - 1]->kind == INGOT_RETURN) return false; /* runs once */
    for (int k = 0; k < block->count; k++) {
        find_in_statement(h, block->items[k], found);
        if (h->is_certain && may_return(&(ingot_block){&block->items[k], 1})) return false;
    }
    return true;
}

static void find_in_body(const hoister *h, const ingot_statement *s, ingot_expr_list *found) {
    if (find_in_block(h, &s->body, found))
        for (int k = 0; k < s->carries.count; k++)
            find(h, s->carries.items[k].next, found);
    find_in_block(h, &s->otherwise, found);
}

static void hoist(const hoister *h, const ingot_statement *loop) {
    ingot_expr_list found = {};
    h->em->walk++;
    find(h, loop->condition, &found);
    if (!h->is_certain || !loop->condition) find_in_body(h, loop, &found);
    for (int k = 0; k < found.count; k++)
        ingot_emit_value(h->em, found.items[k], 1);
}

void ingot_hoist(ingot_emitter *em, const ingot_statement *loop) {
    hoist(&(hoister){em, true}, loop);
    hoist(&(hoister){em, false}, loop);
}
