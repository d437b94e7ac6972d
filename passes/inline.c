/* The first level of fusion: a map is replaced by its value wherever that repeats little work, and a
 * reduction takes over the map that follows it as its `finish`.
 *
 * Consumers are visited first, so all the places that load a node are known when its turn comes. Expansions
 * are only recorded then, and each body is rewritten once at the end, which keeps long chains linear. */
#include "ir/index.h"
#include "ir/intern.h"
#include "ir/rewrite.h"
#include "passes/contraction.h"
#include "passes/estimate.h"

enum {
    CHEAP = 6,       /* operations and loads; storing an element and loading it again costs about as much */
    MAX_BODY = 1000, /* expressions, to bound recursion and LLVM's time on one loop */
    MAX_LAYERS = 8,  /* of pads or concatenations; lowering rebuilds all of them for each piece of a loop */
};
static const double SLACK = 1.5; /* evaluations per element that still count as one */

/* The expressions of a stored node that share a loop nest. */
typedef struct body {
    ingot_node *node;
    bool is_finish;
    ingot_contraction contraction; /* all zeros if this is not one's product */
    ingot_expr_set seen;
    ingot_table expansions; /* of loads */
    int size, arms;
} body;

typedef struct site {
    body *in;
    ingot_expr *load;
    int layers; /* of inlined pads and concatenations around it */
} site;

typedef struct candidate {
    INGOT_LIST(site) sites;
    int chain_cost;   /* of its value, with the maps before it inlined */
    bool is_epilogue; /* it could be a reduction's finish */
} candidate;

typedef struct inliner {
    ingot_builder *b;
    ingot_usage usage;
    candidate *of;
    INGOT_LIST(body *) bodies;
} inliner;

static void add_sites(inliner *s, body *in, ingot_expr *e, int layers) {
    int first = in->seen.list.count;
    ingot_collect(s->b, &in->seen, e);
    in->size += 1 + in->seen.list.count - first;
    for (int k = first; k < in->seen.list.count; k++) {
        ingot_expr *part = in->seen.list.items[k];
        in->arms += part->op == INGOT_CASES;
        if (part->op == INGOT_LOAD)
            INGOT_PUSH(s->b->session, s->of[part->node->id].sites, (site){in, part, layers});
    }
}

static void add_body(inliner *s, ingot_node *node, bool is_finish) {
    body *in = INGOT_NEW(s->b->session, body, 1);
    *in = (body){node, is_finish, .arms = 1};
    if (!is_finish && !ingot_match_contraction(s->b, &s->usage, node, &in->contraction))
        in->contraction = (ingot_contraction){};
    INGOT_PUSH(s->b->session, s->bodies, in);
    ingot_bodies bodies = ingot_bodies_of(node);
    for (int k = 0; k < bodies.count; k++)
        if ((bodies.at[k] == &node->finish) == is_finish) add_sites(s, in, *bodies.at[k], 0);
}

static bool must_be_stored(const inliner *s, const ingot_node *node) {
    const ingot_use *use = &s->usage.of[node->id];
    return use->is_whole || use->is_layout || (node->is_variable && use->folds);
}

static void weigh(inliner *s, ingot_node *map) {
    candidate *c = &s->of[map->id];
    ingot_expr_set set = {};
    ingot_collect(s->b, &set, map->value);
    c->chain_cost = ingot_cost(&set);
    for (int k = 0; k < set.list.count; k++) {
        const ingot_expr *e = set.list.items[k];
        c->chain_cost += e->op == INGOT_CASES;
        if (e->op != INGOT_LOAD) continue;
        const candidate *before = &s->of[e->node->id];
        bool may_fuse = !must_be_stored(s, e->node) && !s->usage.of[e->node->id].folds;
        bool is_broadcast = SLACK * ingot_guess_count(&e->node->shape, 0) < ingot_guess_count(&map->shape, 0);
        /* Behind a move, such as a window's padding, a finish is best left with its reduction. */
        bool is_finished = before->is_epilogue && !ingot_is_identity(e, &map->shape);
        c->chain_cost +=
            may_fuse && !is_broadcast && !is_finished && before->chain_cost ? before->chain_cost : 1;
        c->is_epilogue |= may_fuse && ingot_is_identity(e, &map->shape) &&
                          s->usage.of[e->node->id].users.count == 1 &&
                          (e->node->primitive == INGOT_REDUCE || before->is_epilogue);
    }
    if (c->chain_cost > CHEAP) c->chain_cost = CHEAP + 1;
}

static bool is_gather(ingot_builder *b, const ingot_expr *load) {
    for (int k = 0; k < load->count; k++)
        if (load->operands[k]->var_count && ingot_has_op(b, load->operands[k], INGOT_LOAD)) return true;
    return false;
}

/* Whether the site reads each element about once. An arm of a concatenation covers only its share. */
static bool reads_once(ingot_builder *b, site at) {
    const ingot_node *user = at.in->node, *map = at.load->node;
    const ingot_shape *nest = at.in->is_finish ? &user->shape : &user->domain;
    for (int axis = 0; axis < nest->rank && at.in->arms == 1; axis++)
        if (nest->dims[axis]->max > 1 && !ingot_uses(at.load, nest->at[axis])) return false;
    return user->region == map->region &&
           (ingot_fixed_count(nest, 0, nest->rank) >= 0 || !is_gather(b, at.load)) &&
           ingot_guess_count(nest, 0) <= SLACK * at.in->arms * ingot_guess_count(&map->shape, 0);
}

static ingot_expr *expansion_at(ingot_builder *b, const ingot_expr *load) {
    return ingot_substitute(b, load->node->value, load->count, load->node->shape.at, load->operands);
}

/* A contraction reads its rows in place, many times over, and evaluates its columns as it packs them. */
static bool suits_contraction(const inliner *s, site at) {
    const ingot_node *user = at.in->node;
    ingot_expr *value = expansion_at(s->b, at.load);
    if (ingot_uses(at.load, user->domain.at[at.in->contraction.column_axis]))
        return !ingot_has_op(s->b, value, INGOT_CASES);
    return ingot_is_strided_load(s->b, user, value);
}

/* Whether a move lays weights along the last axis of a user that reads them many times, as a depthwise
 * filter's transpose does. A contraction packs its own. */
static bool straightens(const inliner *s, site at) {
    const ingot_shape *shape = &at.in->node->shape;
    if (at.in->contraction.rows || !shape->rank || reads_once(s->b, at)) return false;
    const ingot_expr *last = shape->at[shape->rank - 1];
    const ingot_expr *moved = expansion_at(s->b, at.load);
    return moved->op == INGOT_LOAD && ingot_is_unit_slope(s->b, ingot_offset_of(s->b, at.load), last) &&
           !ingot_is_unit_slope(s->b, ingot_offset_of(s->b, moved), last);
}

static bool can_inline(const inliner *s, site at) {
    ingot_node *map = at.load->node;
    const candidate *c = &s->of[map->id];
    bool is_move = map->value->op == INGOT_LOAD;
    if (at.layers >= MAX_LAYERS && map->value->op == INGOT_CASES) return false;
    if (at.in->size > MAX_BODY || (at.in->contraction.rows && !suits_contraction(s, at))) return false;
    if (s->usage.of[map->id].folds && !s->usage.of[at.in->node->id].folds)
        return is_move ? !is_gather(s->b, map->value) && !straightens(s, at)
                       : !s->usage.of[map->id].operands.count && c->chain_cost <= CHEAP;
    if (is_move || (c->chain_cost <= CHEAP && !c->is_epilogue)) return true;
    return c->sites.count == 1 && reads_once(s->b, at);
}

static void expand(inliner *s, site at, ingot_expr *value) {
    ingot_table_put(s->b->session, &at.in->expansions, at.load, value);
    at.in->node->needs_call |= s->usage.of[at.load->node->id].constancy == INGOT_VARYING;
    INGOT_PUSH(s->b->session, at.in->node->fused, at.load->node->location.node);
    add_sites(s, at.in, value, at.layers + (value->op == INGOT_CASES));
}

/* Returns whether no site is left. If one is, only moves are still worth inlining at the others. */
static bool inline_map(inliner *s, ingot_node *map) {
    const candidate *c = &s->of[map->id];
    bool everywhere = true;
    for (int k = 0; k < c->sites.count && everywhere; k++)
        everywhere = can_inline(s, c->sites.items[k]);
    for (int k = 0; k < c->sites.count; k++) {
        site at = c->sites.items[k];
        if (everywhere || (map->value->op == INGOT_LOAD && can_inline(s, at)))
            expand(s, at, expansion_at(s->b, at.load));
    }
    return everywhere;
}

static bool merge_reduction(inliner *s, const ingot_node *reduce) {
    if (s->of[reduce->id].sites.count != 1) return false;
    site at = s->of[reduce->id].sites.items[0];
    ingot_node *map = at.in->node;
    if (map->primitive != INGOT_MAP || map->region != reduce->region || map->dtype == INGOT_STRING ||
        !ingot_is_identity(at.load, &map->shape) ||
        s->usage.of[reduce->id].folds != s->usage.of[map->id].folds)
        return false;
    at.in->is_finish = true;
    map->primitive = INGOT_REDUCE;
    map->finish = map->value;
    map->value = reduce->value;
    map->domain = reduce->domain;
    map->combiner = reduce->combiner;
    expand(s, at, reduce->finish);
    add_body(s, map, false);
    return true;
}

static ingot_expr *expand_load(ingot_rewriter *rewriter, ingot_expr *e) {
    ingot_expr *value = ingot_table_get(rewriter->context, e);
    return value ? ingot_rewrite(rewriter, value) : nullptr;
}

static void rewrite_body(ingot_builder *b, body *in) {
    ingot_rewriter rewriter = {b, expand_load, &in->expansions};
    ingot_bodies bodies = ingot_bodies_of(in->node);
    for (int k = 0; k < bodies.count && in->expansions.count; k++)
        if ((bodies.at[k] == &in->node->finish) == in->is_finish)
            *bodies.at[k] = ingot_rewrite(&rewriter, *bodies.at[k]);
}

void ingot_inline_maps(ingot_passes *passes) {
    ingot_builder *b = passes->b;
    inliner s = {b, ingot_find_usage(passes), INGOT_NEW(b->session, candidate, (size_t)b->node_count)};
    ingot_nodes order = s.usage.order;
    for (int n = 0; n < order.count; n++)
        if (order.items[n]->primitive == INGOT_MAP) weigh(&s, order.items[n]);
    for (int n = order.count - 1; n >= 0; n--) {
        ingot_node *node = order.items[n];
        if (!must_be_stored(&s, node)) {
            if (node->primitive == INGOT_MAP && inline_map(&s, node)) continue;
            if (node->primitive == INGOT_REDUCE && merge_reduction(&s, node)) continue;
        }
        add_body(&s, node, false);
        if (node->finish) add_body(&s, node, true);
    }
    for (int k = 0; k < s.bodies.count; k++)
        rewrite_body(b, s.bodies.items[k]);
}
