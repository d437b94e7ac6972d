/* Loops whose value is a long chain of dependent operations. A processor overlaps the steps of a loop only as
 * far as it can look ahead, so it waits for each link of a long chain, and not of a short one. Such a chain
 * is cut into *legs*, each a loop of its own over a small block, and they pass their values through the
 * cache. */
#include "ir/index.h"
#include "passes/lower/schedules.h"
#include <stdlib.h>

enum {
    LEG = 12, /* operations in a row; cuts gain nothing below this */
    MOST_LEGS = 8,
    MOST_PASSED = 1 + INGOT_OTHER_RESULTS, /* values, at one cut */
    PASSING_COST = 4,
    CHEAP = 3,            /* operations in a row, which two legs may both compute */
    BLOCK = 512,          /* elements */
    FURTHER_BYTES = 4096, /* that streams go ahead, since each is fetched in bursts */
    FEW_ELEMENTS = 128    /* with fewer, each leg would wait for the stores of the one before */
};

typedef struct link {
    ingot_expr *e;
    int length;             /* of the longest chain that ends here */
    int position, last_use; /* in the order; from 1 */
    int work;               /* of all the links up to here */
} link;

typedef struct chain {
    ingot_table links;
    INGOT_LIST(link *) order;
} chain;

/* Null for a leaf, for what is the same along a row, and for the arms of a CASES, which may not run early. */
static link *operand_link(const chain *c, const ingot_expr *e, int k) {
    return e->op == INGOT_CASES && k ? nullptr : ingot_table_get(&c->links, e->operands[k]);
}

static link *longest_unplaced(const chain *c, const ingot_expr *e) {
    link *longest = nullptr;
    for (int k = 0; k < e->count; k++) {
        link *operand = operand_link(c, e, k);
        if (operand && !operand->position && (!longest || operand->length > longest->length))
            longest = operand;
    }
    return longest;
}

/* Long operands go first, so that short ones come just before their use and pass no cut. */
static void place(ingot_builder *b, chain *c, link *at) {
    for (link *operand; (operand = longest_unplaced(c, at->e));)
        place(b, c, operand);
    at->work = ingot_op_cost(at->e) + (c->order.count ? c->order.items[c->order.count - 1]->work : 0);
    INGOT_PUSH(b->scratch, c->order, at);
    at->position = c->order.count;
    for (int k = 0; k < at->e->count; k++)
        if (operand_link(c, at->e, k)) operand_link(c, at->e, k)->last_use = at->position;
}

/* Returns the link of the whole value, or null. */
static link *measure_chain(ingot_builder *b, const ingot_nest *nest, chain *c) {
    ingot_exprs exprs = ingot_eager_exprs(b, nest).list;
    for (int k = 0; k < exprs.count; k++) {
        ingot_expr *e = exprs.items[k];
        if (!ingot_uses(e, nest->vars[nest->rank - 1])) continue;
        const link *before = longest_unplaced(c, e);
        link *at = INGOT_NEW(b->scratch, link, 1);
        *at = (link){e, ingot_op_cost(e) + (before ? before->length : 0)};
        ingot_table_put(b->scratch, &c->links, e, at);
    }
    return ingot_table_get(&c->links, nest->finish);
}

/* The values that pass a cut, and have not passed the one before. */
typedef struct cut {
    int position, count;
    ingot_expr *passed[MOST_PASSED];
} cut;

/* Has none if too many would, or one that is not worth storing. */
static cut cut_after(const chain *c, int earlier, int position) {
    cut found = {position};
    for (int k = earlier; k < position; k++) {
        const link *at = c->order.items[k];
        if (at->last_use <= position || at->length <= CHEAP) continue;
        if (found.count == MOST_PASSED || at->e->type == INGOT_BOOL || at->e->type == INGOT_INDEX ||
            ingot_is_pair(at->e->type))
            return (cut){};
        found.passed[found.count++] = at->e;
    }
    return found;
}

/* The best within `leeway` of that much work. */
static cut cut_near(const chain *c, int earlier, int work, int leeway) {
    cut best = {};
    int least = INT32_MAX;
    for (int k = earlier; k < c->order.count; k++) {
        int distance = abs(c->order.items[k]->work - work);
        cut here = distance < leeway ? cut_after(c, earlier, k + 1) : (cut){};
        if (!here.count || distance + PASSING_COST * here.count >= least) continue;
        least = distance + PASSING_COST * here.count;
        best = here;
    }
    return best;
}

/* Opens loops over blocks of at most BLOCK elements, and returns an element's place in one. */
static ingot_expr *enter_block(ingot_lowering *l, ingot_nest *nest, ingot_flow flow,
                               ingot_scope out_loops[2]) {
    ingot_builder *b = l->b;
    int last = nest->rank - 1;
    ingot_expr *one = ingot_index(b, 1), *size = ingot_index(b, BLOCK), *rows = nest->extents[0];
    out_loops[0] = (ingot_scope){};
    ingot_expr *width = ingot_clamp(b, nest->extents[last], one, size);
    if (last && rows->max > size->integer / width->max) {
        ingot_expr *height = ingot_let_within(l, ingot_div(b, size, width), 1, size->integer);
        out_loops[0] = ingot_enter_blocks_of(l, nest, 0, height, INGOT_NO_FLOW);
    }
    out_loops[1] = ingot_enter_blocks(l, nest, last, size->integer, flow);
    return last ? ingot_add(b, ingot_mul(b, nest->vars[0], nest->extents[1]), nest->vars[1]) : nest->vars[0];
}

/* Into legs of about equal work. Returns how many cuts there are. */
static int choose_cuts(ingot_builder *b, const ingot_nest *nest, cut *out_cuts) {
    chain c = {};
    link *last = measure_chain(b, nest, &c);
    int legs = last ? last->length / LEG : 0, count = 0;
    if (legs < 2) return 0;
    if (legs > MOST_LEGS) legs = MOST_LEGS;
    place(b, &c, last);
    for (int leg = 1, share = last->work / legs; leg < legs; leg++) {
        out_cuts[count] = cut_near(&c, count ? out_cuts[count - 1].position : 0, leg * share, share / 2);
        count += out_cuts[count].count > 0;
    }
    return count;
}

/* The legs take the nest's streams in turn. */
static void keep_streams(ingot_builder *b, ingot_nest *leg, int number, int count) {
    for (int k = 0, kept = 0; k < INGOT_MAX_STREAMS; k++) {
        ingot_expr *stream = leg->ahead[k];
        leg->ahead[k] = nullptr;
        if (stream && k % count == number) leg->ahead[kept++] = ingot_plus(b, stream, FURTHER_BYTES);
    }
}

static void lower_leg(ingot_lowering *l, ingot_nest leg) {
    ingot_scope rows = {};
    if (leg.rank > 1) rows = ingot_enter_prefetching(l, &leg, INGOT_NO_COLUMNS, INGOT_NO_FLOW);
    ingot_lower_row(l, &leg);
    ingot_close(l, &rows, INGOT_NO_FLOW);
}

/* Writes all the legs of a block but the last, which the nest becomes. */
static void lower_first_legs(ingot_lowering *l, ingot_nest *nest, ingot_expr *place) {
    ingot_builder *b = l->b;
    cut cuts[MOST_LEGS];
    int count = choose_cuts(b, nest, cuts);
    ingot_rewriter passed = {.b = b};
    for (int k = 0; k < count; k++) {
        ingot_nest leg = *nest;
        leg.offset = place;
        leg.bypasses_caches = false;
        keep_streams(b, &leg, k, count + 1);
        ingot_expr *pointers[MOST_PASSED];
        for (int j = 0; j < cuts[k].count; j++) {
            ingot_expr *e = cuts[k].passed[j];
            pointers[j] = ingot_reserve_local(l, e->type, ingot_index(b, BLOCK));
            *(j ? &leg.others[j - 1] : &leg.finish) = ingot_rewrite(&passed, e);
            *(j ? &leg.other_pointers[j - 1] : &leg.pointer) = pointers[j];
        }
        lower_leg(l, leg);
        for (int j = 0; j < cuts[k].count; j++) {
            ingot_expr *e = cuts[k].passed[j], *pointer = ingot_let(l, pointers[j]);
            ingot_table_put(b->scratch, &passed.done, e, ingot_get(b, e->type, pointer, place));
        }
    }
    nest->finish = ingot_rewrite(&passed, nest->finish);
    keep_streams(b, nest, count, count + 1);
}

static bool has_long_chain(ingot_lowering *l, const ingot_nest *nest) {
    double most = 1;
    for (int loop = 0; loop < nest->rank; loop++)
        most *= (double)nest->extents[loop]->max;
    cut cuts[MOST_LEGS];
    return !nest->value && nest->rank && nest->rank <= 2 && most >= FEW_ELEMENTS &&
           !ingot_extents_use(nest, nest->vars[0]) && choose_cuts(l->b, nest, cuts) &&
           ingot_fit_vectors(l, nest, nest->rank - 1).lanes > 1;
}

/* A nest that runs many times gets a second version, with its chain whole, for when it has few elements. */
static ingot_scope unless_few_elements(ingot_lowering *l, const ingot_nest *nest) {
    ingot_builder *b = l->b;
    ingot_expr *count = nest->extents[0];
    if (nest->rank > 1) count = ingot_capped_product(b, count, nest->extents[1]);
    if (!nest->is_in_loop || count->min >= FEW_ELEMENTS) return (ingot_scope){};
    ingot_scope choice = ingot_open_if(l, ingot_lt(b, count, ingot_index(b, FEW_ELEMENTS)), INGOT_NO_FLOW);
    lower_leg(l, *nest);
    ingot_open_else(l, &choice, INGOT_NO_FLOW);
    return choice;
}

bool ingot_lower_chain(ingot_lowering *l, ingot_nest nest) {
    /* Rows are first cut at their conditions, which would otherwise become masks. */
    if (!has_long_chain(l, &nest) || ingot_can_split_nest(l, &nest, nest.rank - 1)) return false;
    ingot_scope choice = unless_few_elements(l, &nest), blocks[2];
    ingot_expr *place = enter_block(l, &nest, INGOT_NO_FLOW, blocks);
    lower_first_legs(l, &nest, place);
    lower_leg(l, nest);
    ingot_close(l, &blocks[1], INGOT_NO_FLOW);
    ingot_close(l, &blocks[0], INGOT_NO_FLOW);
    ingot_close(l, &choice, INGOT_NO_FLOW);
    return true;
}

static ingot_nest map_of_folded_values(ingot_nest fold) {
    fold.rank = 1;
    fold.finish = fold.value;
    fold.value = nullptr;
    return fold;
}

ingot_scope ingot_open_short_chain(ingot_lowering *l, const ingot_nest *fold, ingot_flow flow,
                                   ingot_nest out_versions[2]) {
    ingot_nest map = map_of_folded_values(*fold);
    if (!has_long_chain(l, &map)) return (ingot_scope){};
    return ingot_open_versions(l, fold, 0, FEW_ELEMENTS - 1, flow, out_versions);
}

ingot_scope ingot_enter_folded_chain(ingot_lowering *l, ingot_nest *nest, ingot_flow flow) {
    ingot_nest map = map_of_folded_values(*nest);
    ingot_scope blocks[2] = {};
    if (!has_long_chain(l, &map)) return blocks[1];
    ingot_expr *place = enter_block(l, &map, flow, blocks);
    lower_first_legs(l, &map, place);
    *nest = map;
    nest->rank = 0;
    nest->value = map.finish;
    nest->finish = nullptr;
    return blocks[1];
}
