/* Hash-consing of expressions and nodes. Hashes use ids and no addresses, so runs repeat exactly. */
#include "ir/intern.h"
#include <string.h>

enum {
    MAX_WEIGHT = 1 << 24,
    MAX_FREE_VARS = 4096,
    COMPARED_CONSTANT_BYTES = 4096,
    ANSWER_COUNT = 4096, /* that ingot_recall keeps, in the second-level cache */
    FETCHED_AHEAD = 4,
    WORK_A_NODE = 48 /* finding a node takes as long as this many expressions and operands do */
};

struct entry {
    void *item;
    uint32_t hash;
};

/* A large table misses the cache at every probe, so its slots are as small as can be. */
struct ingot_interner {
    INGOT_LIST(struct entry) entries;
    int last_found; /* as a slot's number */
    struct slot {
        uint32_t hash;
        int number; /* in `entries`, from 1 */
    } *slots;
    uint32_t capacity;
    ingot_session arena; /* of the slots alone, so that those outgrown are freed */
};

struct ingot_answer {
    ingot_solver *solve;
    ingot_expr *x, *y, *result;
    int64_t k;
};

static uint64_t mix(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 29;
}

/* A last round brings down the high bits, which are all that round floats differ in. */
static uint32_t short_hash(uint64_t hash) {
    return (uint32_t)mix(hash, 0);
}

static struct slot *probe(const struct ingot_interner *set, uint32_t at) {
    return &set->slots[at & (set->capacity - 1)];
}

typedef bool equality(const ingot_builder *b, const void *item, const void *pattern);

/* What is built again is asked for in the order in which it was made, so the entry after the last one found
 * is tried first, and a later one is fetched meanwhile. */
[[gnu::always_inline]] static inline void *find(const ingot_builder *b, struct ingot_interner *set,
                                                uint32_t hash, equality *equal, const void *pattern) {
    const struct entry *entries = set->entries.items;
    int next = set->last_found;
    if (next + FETCHED_AHEAD < set->entries.count && entries[next].hash == hash &&
        equal(b, entries[next].item, pattern)) {
        __builtin_prefetch(entries[next + FETCHED_AHEAD].item);
        return entries[set->last_found++].item;
    }
    uint32_t at = hash;
    for (const struct slot *slot; (slot = probe(set, at++))->number;)
        if (slot->hash == hash && equal(b, entries[slot->number - 1].item, pattern)) {
            set->last_found = slot->number;
            return entries[slot->number - 1].item;
        }
    return nullptr;
}

static void place(struct ingot_interner *set, struct slot slot) {
    uint32_t at = slot.hash;
    while (probe(set, at)->number)
        at++;
    *probe(set, at) = slot;
}

static void enlarge(struct ingot_interner *set) {
    struct ingot_interner larger = {set->entries, .capacity = 2 * set->capacity,
                                    .arena.owner = set->arena.owner};
    larger.slots = INGOT_NEW(&larger.arena, struct slot, larger.capacity);
    memset(larger.slots, 0,
           larger.capacity * sizeof *larger.slots); /* a page that is read first faults twice */
    for (uint32_t k = 0; k < set->capacity; k++)
        if (set->slots[k].number) place(&larger, set->slots[k]);
    ingot_session_release(&set->arena);
    *set = larger;
}

static void insert(ingot_builder *b, struct ingot_interner *set, uint32_t hash, void *item) {
    if (2 * (uint32_t)set->entries.count >= set->capacity) enlarge(set);
    INGOT_PUSH(b->session, set->entries, {item, hash});
    place(set, (struct slot){hash, set->entries.count});
}

static void release_arena(void *arena) {
    ingot_session_release(arena);
}

static struct ingot_interner *new_interner(ingot_session *session) {
    struct ingot_interner *set = INGOT_NEW(session, struct ingot_interner, 1);
    set->capacity = 256;
    set->slots = INGOT_NEW(session, struct slot, set->capacity);
    set->arena.owner = session;
    ingot_on_release(session, release_arena, &set->arena);
    return set;
}

ingot_builder *ingot_new_builder(ingot_session *session) {
    ingot_builder *b = INGOT_NEW(session, ingot_builder, 1);
    b->session = session;
    b->scratch = INGOT_NEW(session, ingot_session, 1);
    b->scratch->owner = session;
    ingot_on_release(session, release_arena, b->scratch);
    b->name = "model";
    b->top = b->region = INGOT_NEW(session, ingot_region, 1);
    b->exprs = new_interner(session);
    b->nodes = new_interner(session);
    b->answers = INGOT_NEW(session, struct ingot_answer, ANSWER_COUNT);
    return b;
}

static void *copy(ingot_builder *b, const void *items, int count, size_t size) {
    return count ? memcpy(ingot_allocate(b->session, (size_t)count, size), items, (size_t)count * size)
                 : nullptr;
}

static bool same_bytes(const void *x, const void *y, int64_t count, size_t size) {
    return !count || !memcmp(x, y, (size_t)count * size);
}

static int next_id(ingot_builder *b, int *count, int most, const char *what) {
    if (most && *count == most) ingot_fail(b, "the graph's ops come to more than %d %s", most, what);
    return (*count)++;
}

void ingot_count_work(ingot_builder *b, int work) {
    b->work += work;
    if (b->most.work && b->work > b->most.work)
        ingot_fail(b, "the graph's ops build more than %d scalar expressions and operands, with repeats",
                   b->most.work);
}

/* ---- Expressions ---- */

static int factor_count(const ingot_expr *e) {
    return e->op == INGOT_SUM ? e->count : e->op == INGOT_SHUFFLE ? e->lanes : 0;
}

static uint64_t hash_expr(const ingot_expr *e) {
    uint64_t hash =
        mix(mix((uint64_t)e->op << 8 | (uint64_t)e->type, (uint64_t)e->lanes), (uint64_t)e->integer);
    if (e->op == INGOT_VAR && e->extent) hash = mix(hash, (uint64_t)e->extent->id);
    if (ingot_reads_node(e)) hash = mix(hash, (uint64_t)e->node->id);
    for (int k = 0; k < e->count; k++)
        hash = mix(hash, (uint64_t)e->operands[k]->id);
    for (int k = 0; k < factor_count(e); k++)
        hash = mix(hash, (uint64_t)e->factors[k]);
    return hash;
}

static bool same_expr(const ingot_builder *, const void *item, const void *pattern) {
    const ingot_expr *x = item, *y = pattern;
    bool same = x->op == y->op && x->type == y->type && x->lanes == y->lanes && x->integer == y->integer &&
                x->payload == y->payload && x->count == y->count;
    for (int k = 0; same && k < x->count; k++)
        same = x->operands[k] == y->operands[k];
    for (int k = 0; same && k < factor_count(x); k++)
        same = x->factors[k] == y->factors[k];
    return same;
}

/* Adds the operand's variables to the expression's, sharing either list if it holds them all. */
static void merge_vars(ingot_builder *b, ingot_expr *e, const ingot_expr *operand) {
    if (!operand->var_count || operand->vars == e->vars) return;
    if (e->var_count + operand->var_count > MAX_FREE_VARS) ingot_fail(b, "an expression is too large");
    ingot_expr *merged[MAX_FREE_VARS];
    int count = 0;
    for (int i = 0, j = 0; i < e->var_count || j < operand->var_count;) {
        bool ours = j == operand->var_count || (i < e->var_count && e->vars[i]->id <= operand->vars[j]->id);
        merged[count] = ours ? e->vars[i++] : operand->vars[j];
        j += j < operand->var_count && operand->vars[j] == merged[count];
        count++;
    }
    if (count == e->var_count) return;
    e->vars = count == operand->var_count ? operand->vars : copy(b, merged, count, sizeof(ingot_expr *));
    e->var_count = count;
}

static ingot_expr *new_expr(ingot_builder *b, const ingot_expr *pattern) {
    ingot_expr *e = copy(b, pattern, 1, sizeof *pattern);
    e->id = next_id(b, &b->expr_count, b->most.exprs, "scalar expressions");
    e->operands = copy(b, pattern->operands, e->count, sizeof(ingot_expr *));
    e->factors = copy(b, pattern->factors, factor_count(e), sizeof(int64_t));
    e->weight = e->depth = 1;
    e->var_count = e->op == INGOT_VAR || e->op == INGOT_LANE;
    e->vars = copy(b, &e, e->var_count, sizeof(ingot_expr *));
    for (int k = 0; k < e->count; k++) {
        merge_vars(b, e, e->operands[k]);
        e->weight += e->operands[k]->weight;
        if (e->weight > MAX_WEIGHT) e->weight = MAX_WEIGHT;
        if (e->operands[k]->depth >= e->depth && e->operands[k]->depth < INT16_MAX)
            e->depth = e->operands[k]->depth + 1;
    }
    if (b->most.depth && e->depth > b->most.depth)
        ingot_fail(b, "this needs a scalar expression that is more than %d deep", b->most.depth);
    return e;
}

ingot_expr *ingot_intern(ingot_builder *b, ingot_expr *pattern) {
    ingot_count_work(b, 1 + pattern->count);
    if (!pattern->lanes) {
        int lanes = 1;
        for (int k = 0; k < pattern->count; k++)
            if (pattern->operands[k]->lanes > lanes) lanes = pattern->operands[k]->lanes;
        pattern->lanes = lanes;
    }
    uint32_t hash = short_hash(hash_expr(pattern));
    ingot_expr *e = find(b, b->exprs, hash, same_expr, pattern);
    if (e) return e;

    ingot_find_range(pattern);
    if (pattern->min == pattern->max && pattern->op != INGOT_CONST && pattern->op != INGOT_VAR)
        return ingot_int(b, pattern->type, pattern->min);
    e = new_expr(b, pattern);
    insert(b, b->exprs, hash, e);
    return e;
}

ingot_expr *ingot_make(ingot_builder *b, ingot_opcode op, ingot_type type, int count,
                       ingot_expr *const *operands) {
    return ingot_intern(
        b, &(ingot_expr){.op = op, .type = type, .count = count, .operands = (ingot_expr **)operands});
}

ingot_expr *ingot_new_var(ingot_builder *b, ingot_type type, int lanes, ingot_expr *extent) {
    int number = INGOT_MAX_AXES + b->var_count++; /* lower numbers are the axes of nodes */
    return ingot_intern(
        b, &(ingot_expr){.op = INGOT_VAR, .type = type, .lanes = lanes, .integer = number, .extent = extent});
}

ingot_expr *ingot_recall(ingot_builder *b, ingot_solver *solve, ingot_expr *x, int64_t k, ingot_expr *y) {
    ingot_count_work(b, 1);
    struct ingot_answer *a =
        &b->answers[mix((uint64_t)x->id << 32 | (uint64_t)y->id, (uint64_t)k << 20) % ANSWER_COUNT];
    if (a->solve != solve || a->x != x || a->y != y || a->k != k)
        *a = (struct ingot_answer){solve, x, y, solve(b, x, k, y), k};
    return a->result;
}

/* ---- Nodes ---- */

static int64_t compared_bytes(const ingot_node *node) {
    if (!node->data || node->dtype == INGOT_STRING) return 0;
    int64_t count = ingot_fixed_count(&node->shape, 0, node->shape.rank);
    return count <= COMPARED_CONSTANT_BYTES / 8 ? count * ingot_type_bytes(node->dtype) : 0;
}

static uint64_t hash_node(const ingot_node *node) {
    uint64_t hash = mix(node->primitive, (uint64_t)node->dtype);
    const ingot_expr *exprs[] = {node->value, node->condition, node->finish};
    for (size_t k = 0; k < INGOT_COUNT_OF(exprs); k++)
        hash = mix(hash, exprs[k] ? (uint64_t)exprs[k]->id : 0);
    for (int k = 0; k < node->shape.rank; k++)
        hash = mix(hash, (uint64_t)node->shape.dims[k]->id);
    for (int k = 0; k < node->sources.count; k++)
        hash = mix(hash, (uint64_t)node->sources.items[k]->id);
    int64_t bytes = compared_bytes(node);
    for (int64_t k = 0; k < bytes; k++)
        hash = mix(hash, ((const uint8_t *)node->data)[k]);
    return hash;
}

static bool same_shape(const ingot_shape *x, const ingot_shape *y) {
    return x->ragged_rank == y->ragged_rank && ingot_equal_dims(x, y);
}

/* Checks of one condition are equal whatever they say, since only the first can fail. */
static bool same_node(const ingot_node *x, const ingot_node *y) {
    if (x->primitive != y->primitive || x->condition != y->condition || !same_shape(&x->domain, &y->domain))
        return false;
    if (x->primitive == INGOT_CHECK) return true;
    return x->dtype == y->dtype && same_shape(&x->shape, &y->shape) && x->value == y->value &&
           x->finish == y->finish && x->combiner == y->combiner && x->axis == y->axis &&
           x->reverse == y->reverse && x->routine == y->routine && x->external == y->external &&
           x->arguments.count == y->arguments.count && x->sources.count == y->sources.count &&
           same_bytes(x->arguments.items, y->arguments.items, x->arguments.count, sizeof(ingot_expr *)) &&
           same_bytes(x->sources.items, y->sources.items, x->sources.count, sizeof(ingot_node *)) &&
           (x->data == y->data ||
            (compared_bytes(x) && y->data && same_bytes(x->data, y->data, compared_bytes(x), 1)));
}

bool ingot_region_encloses(const ingot_region *outer, const ingot_region *inner) {
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != nullptr;
}

static bool same_node_in_scope(const ingot_builder *b, const void *item, const void *pattern) {
    const ingot_node *node = item;
    return same_node(node, pattern) && ingot_region_encloses(node->region, b->region);
}

static void settle_ragged_rank(ingot_shape *shape) {
    for (int axis = shape->ragged_rank + 1; axis < shape->rank; axis++)
        if (ingot_dim_varies(shape, axis)) shape->ragged_rank = axis;
    if (shape->ragged_rank >= shape->rank) shape->ragged_rank = shape->rank ? shape->rank - 1 : 0;
}

ingot_node *ingot_new_node(ingot_builder *b, const ingot_node *pattern) {
    ingot_node *node = copy(b, pattern, 1, sizeof *node);
    settle_ragged_rank(&node->shape);
    if (ingot_fixed_count(&node->shape, 0, node->shape.rank) > INGOT_MAX_SIZE)
        ingot_fail(b, "%s has too many elements; the limit is 2^48", ingot_tensor_text(b, node));
    node->offset = ingot_flat_index(b, &node->shape, node->shape.rank, node->shape.at);
    node->count = ingot_flat_count(b, &node->shape, node->shape.rank);
    node->id = next_id(b, &b->node_count, b->most.nodes, "primitives");
    node->region = node->primitive == INGOT_CONSTANT ? b->top : b->region;
    node->location = b->session->at;
    node->arguments.items = copy(b, node->arguments.items, node->arguments.count, sizeof(ingot_expr *));
    node->arguments.capacity = node->arguments.count;
    node->sources.items = copy(b, node->sources.items, node->sources.count, sizeof(ingot_node *));
    node->sources.capacity = node->sources.count;
    if (!node->min && !node->max) {
        node->min = ingot_type_min(node->dtype);
        node->max = ingot_type_max(node->dtype);
    }
    return node;
}

ingot_node *ingot_intern_node(ingot_builder *b, const ingot_node *pattern) {
    ingot_count_work(b, WORK_A_NODE);
    ingot_node settled = *pattern;
    settle_ragged_rank(&settled.shape);
    settled.domain.ragged_rank = 0;
    uint32_t hash = short_hash(hash_node(&settled));
    ingot_node *node = find(b, b->nodes, hash, same_node_in_scope, &settled);
    if (node) return node;
    node = ingot_new_node(b, &settled);
    insert(b, b->nodes, hash, node);
    return node;
}
