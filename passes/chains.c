/* Cuts a map whose value is a long chain of dependent operations into several. A processor overlaps the steps
 * of a loop only as far as it can look ahead, so it waits for each link of a long chain, and not of a short
 * one. The pieces then share a kernel, and pass each other a few rows in the cache. */
#include "ir/rewrite.h"
#include "passes/usage.h"
#include <stdlib.h>

enum {
    PIECE = 16,      /* operations in a row; cuts gain nothing below this */
    MOST_PIECES = 8, /* which leaves a kernel room for other stages */
    CHEAP = 3,       /* operations that two pieces may both compute */
    FEW_ELEMENTS = 1024
};

typedef struct link {
    ingot_expr *e;
    int length;          /* of the longest chain that ends here */
    struct link *before; /* in that chain */

    int position, last_use, last_need; /* the last is for all that it is made from, unless that is cheap */
} link;

static int greatest(int x, int y) {
    return x > y ? x : y;
}

static void attach(link *user, link *operand) {
    operand->last_use = user->position;
    if (!user->before || operand->length > user->before->length) user->before = operand;
}

/* Returns the link of the whole value. What is the same all along a row runs before the loop, and has none.
 */
static link *find_links(ingot_builder *b, ingot_expr *value, const ingot_expr *axis) {
    ingot_expr_set set = {0};
    ingot_collect(b, &set, value);
    ingot_table links = {0};
    for (int n = 0; n < set.list.count; n++) {
        ingot_expr *e = set.list.items[n];
        if (!ingot_uses(e, axis)) continue;
        link *here = INGOT_NEW(b->scratch, link, 1);
        *here = (link){e, .position = n};
        ingot_table_put(b->scratch, &links, e, here);
        for (int k = 0; k < e->count; k++)
            if (ingot_uses(e->operands[k], axis)) attach(here, ingot_table_get(&links, e->operands[k]));
        here->length = ingot_op_cost(e) + (here->before ? here->before->length : 0);
    }
    for (int n = 0; n < set.list.count; n++) {
        link *here = ingot_table_get(&links, set.list.items[n]);
        for (int k = 0; here && k < here->e->count; k++) {
            const link *operand = ingot_table_get(&links, here->e->operands[k]);
            if (operand && operand->length > CHEAP)
                here->last_need = greatest(here->last_need, greatest(operand->last_use, operand->last_need));
        }
    }
    return ingot_table_get(&links, value);
}

typedef struct cut {
    ingot_expr *e;
    int work; /* of all that it is made from */
} cut;
typedef INGOT_LIST(cut) cuts;

/* The places on the longest chain where a cut would repeat no work, in order. The last is its end. */
static cuts find_cuts(ingot_builder *b, const link *last) {
    INGOT_LIST(const link *) chain = {0};
    for (const link *at = last; at; at = at->before)
        INGOT_PUSH(b->scratch, chain, at);
    cuts found = {0};
    ingot_expr_set done = {0};
    for (int k = chain.count - 1, counted = 0, work = 0; k >= 0; k--) {
        const link *at = chain.items[k];
        for (ingot_collect(b, &done, at->e); counted < done.list.count; counted++)
            work += ingot_op_cost(done.list.items[counted]);
        bool is_real = at->e->type == INGOT_FLOAT32 || at->e->type == INGOT_FLOAT64;
        if (at == last || (is_real && at->last_need <= at->position))
            INGOT_PUSH(b->scratch, found, (cut){at->e, work});
    }
    return found;
}

/* Into pieces of about equal work. */
static void cut_chain(ingot_builder *b, ingot_node *map, const ingot_expr *axis) {
    const link *last = find_links(b, map->value, axis);
    int pieces = last->length / PIECE < MOST_PIECES ? last->length / PIECE : MOST_PIECES;
    if (pieces < 2) return;
    cuts places = find_cuts(b, last);
    int share = places.items[places.count - 1].work / pieces;
    ingot_rewriter rewriter = {.b = b};
    for (int piece = 1, k = 0; piece < pieces; piece++) {
        int wanted = piece * share;
        while (k + 1 < places.count &&
               abs(places.items[k + 1].work - wanted) <= abs(places.items[k].work - wanted))
            k++;
        ingot_expr *e = places.items[k].e;
        if (2 * abs(places.items[k].work - wanted) >= share) continue;
        ingot_node *stored = ingot_map(b, &map->shape, ingot_rewrite(&rewriter, e));

        ingot_table_put(b->scratch, &rewriter.done, e, ingot_element(b, stored));
    }
    map->value = ingot_rewrite(&rewriter, map->value);
}

void ingot_cut_chains(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    ingot_nodes order = ingot_live_nodes(b);
    for (int n = 0; n < order.count; n++) {
        ingot_node *node = order.items[n];
        ingot_session_release(b->scratch);
        if (node->primitive != INGOT_MAP || node->count->max <= FEW_ELEMENTS || node->shape.ragged_rank)
            continue;
        const ingot_expr *axis = node->shape.at[node->shape.rank - 1];
        if (!ingot_uses(node->value, axis) || ingot_has_op(b, node->value, INGOT_CASES) ||
            ingot_has_op(b, node->value, INGOT_CALL))
            continue;
        ingot_build_beside(b, node);
        cut_chain(b, node, axis);
    }
}
