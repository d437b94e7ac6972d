/* Grows a graph node by node: fills in a recipe around a value that it has, and keeps the node if the
 * frontend accepts it and it is not too large. README.md describes the recipes. */
#include "ir/rewrite.h"
#include "tests/graphs/random_graph.h"
#include "tests/support/files.h"
#include "tests/support/random.h"
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_RECIPES = 512,
    MAX_NODES = 9,
    MAX_ELEMENTS = 300000,
    MAX_WORK = 12000000,
    ROOM_FOR_A_NODE = 12,
    SEEDS_OF_A_KIND = 1000000
};

typedef struct recipe {
    int weight, least_rank, most_rank;
    char kinds[12], text[MAX_EXPRESSION];
} recipe;

typedef struct generator {
    random_graph *graph;
    uint64_t random;
    bool is_large, is_tiny;
    bool *called;
    ingot_ops ops;
    /* The node being made. */
    ingot_session session;
    int subject, axis, small;
    dim letters[26]; /* a size of -1 until one is drawn */
    char text[MAX_EXPRESSION];
} generator;

static int pick(generator *g, int low, int high) {
    return random_in(&g->random, low, high);
}

static bool chance(generator *g, int percent) {
    return random_chance(&g->random, percent);
}

static const value *subject_of(const generator *g) {
    return &g->graph->values[g->subject];
}

/* ---- Dims and new tensors ---- */

static dim dim_of_size(generator *g, int64_t size, int percent_fixed) {
    random_graph *graph = g->graph;
    if (chance(g, percent_fixed) || graph->symbol_count == MAX_SYMBOLS) return (dim){FIXED, size};
    graph->sizes[graph->symbol_count] = size;
    return (dim){graph->symbol_count++, size};
}

/* Sizes lie around each vector width and tile. */
static dim random_dim(generator *g, int rank, int percent_fixed) {
    static const int small[] = {1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9},
                     medium[] = {12, 13, 15, 16, 16, 17, 23, 24, 31, 32, 32, 33, 48, 63, 64, 65},
                     large[] = {96, 100, 127, 128, 129, 200, 256, 257, 300, 513},
                     huge[] = {1023, 1100, 2048, 2500, 4097, 10000, 16385, 33000, 70000};
    if (g->is_tiny && chance(g, 70)) return dim_of_size(g, pick(g, 0, 4) / 2 + chance(g, 20), percent_fixed);
    int size = chance(g, 2)                                              ? 0
               : chance(g, g->is_large ? 10 + 6 * rank : 25 + 12 * rank) ? RANDOM_ITEM(&g->random, small)
               : !g->is_large || chance(g, 18 * rank)                    ? RANDOM_ITEM(&g->random, medium)
               : chance(g, rank > 1 ? 65 : 20)                           ? RANDOM_ITEM(&g->random, large)
                                                                         : RANDOM_ITEM(&g->random, huge);
    return dim_of_size(g, size, percent_fixed);
}

static double count_elements(const value *v) {
    double count = 1;
    for (int axis = 0; axis < v->rank; axis++)
        count *= (double)(v->dims[axis].size ? v->dims[axis].size : 1);
    return count;
}

/* Adds an input, or if its dims are fixed, perhaps a weight. A dim that an input cannot name becomes another
 * of the same size, which only the call can tell to be equal. */
static int add_tensor(generator *g, value v, int percent_weight) {
    bool is_fixed = v.dtype != INGOT_STRING && v.dtype != INGOT_BFLOAT16;
    if (count_elements(&v) > MAX_ELEMENTS || g->graph->count == MAX_VALUES - 1)
        ingot_session_fail(&g->session, "too large");
    for (int axis = 0; axis < v.rank; axis++) {
        dim *d = &v.dims[axis];
        bool is_misplaced = d->kind == RAGGED && (axis == 0 || (axis > 1 && d[-1].kind != RAGGED));
        if (d->kind == FROM_DATA || is_misplaced) ingot_session_fail(&g->session, "the size is not known");
        if (d->kind == DERIVED || (d->kind != RAGGED && chance(g, 4))) *d = dim_of_size(g, d->size, 50);
        is_fixed &= d->kind == FIXED;
    }
    v.role = is_fixed && chance(g, percent_weight) ? WEIGHT : INPUT;
    v.is_output = false;
    g->graph->values[g->graph->count] = v;
    return g->graph->count++;
}

static ingot_type random_dtype(generator *g) {
    static const ingot_type common[] = {INGOT_FLOAT32, INGOT_FLOAT32, INGOT_FLOAT32,
                                        INGOT_FLOAT32, INGOT_FLOAT32, INGOT_FLOAT32,
                                        INGOT_INT32,   INGOT_INT64,   INGOT_FLOAT64};
    return chance(g, 70) ? RANDOM_ITEM(&g->random, common) : pick(g, 0, INGOT_STRING - 1);
}

static int add_source(generator *g, const recipe *r) {
    static const int ranks[] = {0, 1, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 4, 4, 5};
    bool is_text = strchr(r->kinds, 's') && (strlen(r->kinds) <= 2 || chance(g, 8));
    value v = {.dtype = is_text              ? INGOT_STRING
                        : r->kinds[0] == 'b' ? INGOT_BOOL
                                             : random_dtype(g),
               .rank = RANDOM_ITEM(&g->random, ranks)};
    if (v.rank < r->least_rank || v.rank > r->most_rank) v.rank = r->least_rank;
    int ragged_rank =
        strchr(r->kinds, 'R') || (strchr(r->kinds, 'r') && chance(g, 20)) ? 1 + chance(g, 20) : 0;
    for (int axis = 0; axis < v.rank; axis++)
        v.dims[axis] = axis && axis <= ragged_rank ? (dim){RAGGED, pick(g, 1, chance(g, 70) ? 4 : 24)}
                                                   : random_dim(g, v.rank, axis ? 65 : 30);
    return add_tensor(g, v, 12);
}

static bool is_ragged(const value *v) {
    return v->rank > 1 && v->dims[1].kind == RAGGED;
}

static bool is_alike(const value *x, const value *y) {
    bool same = x->dtype == y->dtype && x->rank == y->rank;
    for (int axis = 0; same && axis < x->rank; axis++)
        same = x->dims[axis].kind == y->dims[axis].kind && x->dims[axis].size == y->dims[axis].size;
    return same;
}

/* A value with the subject's dtype, and its shape or one that broadcasts to it. */
static int find_partner(generator *g, bool may_broadcast) {
    value v = *subject_of(g);
    bool is_nameable = !is_ragged(&v);
    for (int axis = 0; axis < v.rank; axis++)
        is_nameable &= v.dims[axis].kind != FROM_DATA;
    for (int k = 0; k < g->graph->count; k++)
        if (k != g->subject && is_alike(&v, &g->graph->values[k]) && chance(g, 40)) return k;
    if (may_broadcast && chance(g, 50)) {
        for (int axis = 0; axis < v.rank; axis++)
            if (v.dims[axis].kind == RAGGED || v.dims[axis].kind == FROM_DATA || chance(g, 30))
                v.dims[axis] = dim_of_size(g, 1, 80);
        int dropped = chance(g, 50) ? pick(g, 0, v.rank) : 0;
        v.rank -= dropped;
        memmove(v.dims, v.dims + dropped, (size_t)v.rank * sizeof *v.dims);
    } else if (!is_nameable) {
        return g->subject;
    }
    v.contents = ANYTHING;
    return add_tensor(g, v, 30);
}

/* ---- Choosing recipes ---- */

static int read_number(const char **at) {
    return (int)strtol(*at, (char **)at, 10);
}

static const recipe *random_recipe(generator *g) {
    static recipe recipes[MAX_RECIPES];
    static int total;
    if (!total) {
        FILE *file = fopen(INGOT_SOURCE_DIR "/tests/graphs/recipes.txt", "r");
        char line[MAX_EXPRESSION];
        for (recipe *r = recipes; r < recipes + MAX_RECIPES && fgets(line, sizeof line, file);) {
            const char *at = line;
            if (!isdigit((unsigned char)*at)) continue;
            total += r->weight = read_number(&at);
            int length;
            if (sscanf(at, " %11s%n", r->kinds, &length) != 1) abort();
            at += length;
            r->least_rank = read_number(&at);
            r->most_rank = -read_number(&at);
            if (sscanf(at, " %511[^\n]", r++->text) != 1) abort();
        }
        fclose(file);
    }
    const recipe *r = recipes;
    for (int left = pick(g, 0, total - 1); left >= r->weight; r++)
        left -= r->weight;
    return r;
}

static bool suits(const recipe *r, const value *v) {
    char kind = ingot_is_float(v->dtype)     ? 'f'
                : ingot_is_integer(v->dtype) ? 'i'
                : ingot_is_complex(v->dtype) ? 'c'
                : v->dtype == INGOT_BOOL     ? 'b'
                                             : 's';
    return strchr(r->kinds, kind) && v->rank >= r->least_rank && v->rank <= r->most_rank &&
           (is_ragged(v) ? strpbrk(r->kinds, "rR") != nullptr : !strchr(r->kinds, 'R'));
}

/* ---- Filling in a recipe ---- */

INGOT_PRINTF(2, 3) static void put(generator *g, const char *format, ...) {
    size_t length = strlen(g->text);
    va_list arguments;
    va_start(arguments, format);
    length += (size_t)vsnprintf(g->text + length, sizeof g->text - length, format, arguments);
    va_end(arguments);
    if (length >= sizeof g->text) ingot_session_fail(&g->session, "too long");
}

/* Appends the dims that one item of a shape stands for. */
static void read_dims(generator *g, const char **at, value *v) {
    const value *x = subject_of(g);
    int first = 0, end = 1;
    dim one = {FIXED, g->small};
    const dim *dims = &one;
    char letter = *(*at)++;
    if (isdigit((unsigned char)letter)) {
        --*at;
        one.size = read_number(at);
    } else if (letter == 'x') {
        bool is_prefix = **at == ':';
        *at += is_prefix;
        int axis = **at == 'a' ? (++*at, g->axis) : **at == '*' ? (++*at, x->rank) : read_number(at);
        axis += axis < 0 ? x->rank : 0;
        first = is_prefix ? 0 : axis;
        end = axis + !is_prefix;
        dims = x->dims;
        if (axis < 0 || end > x->rank) ingot_session_fail(&g->session, "no such dim");
    } else if (letter == 'r') {
        one = (dim){RAGGED, pick(g, 1, 12)};
    } else if (letter != 'k') {
        dim *drawn = &g->letters[letter - 'a'];
        if (drawn->size < 0) *drawn = random_dim(g, 2, letter == 'c' ? 100 : 50);
        one = *drawn;
    }
    for (; first < end && v->rank < INGOT_MAX_RANK; first++)
        v->dims[v->rank++] = dims[first];
}

/* @KIND(DIMS), where the first dim of ids is their bound. */
static void put_new_tensor(generator *g, const char **at) {
    char kind = *(*at)++;
    value v = {.dtype = kind == 'b' ? INGOT_BOOL : subject_of(g)->dtype};
    for (*at += kind != '('; **at != ')'; *at += strspn(*at, ",; "))
        read_dims(g, at, &v);
    ++*at;
    if (strchr("ils", kind)) {
        v.dtype = kind == 'l' || chance(g, 50) ? INGOT_INT64 : INGOT_INT32;
        v.contents = kind == 's' ? SORTED_IDS : IDS;
        v.bound = v.dims[0];
        memmove(v.dims, v.dims + 1, (size_t)--v.rank * sizeof *v.dims);
    }
    put(g, "v%d", add_tensor(g, v, kind == '(' ? 60 : 10));
}

static void put_axes(generator *g, bool is_permutation) {
    int rank = subject_of(g)->rank, order[INGOT_MAX_RANK];
    for (int k = 0; k < rank; k++) {
        int other = is_permutation ? pick(g, 0, k) : k;
        order[k] = k;
        order[k] = order[other];
        order[other] = k;
    }
    put(g, "[");
    for (int k = 0; k < rank; k++)
        if (is_permutation || k == g->axis || chance(g, 40)) put(g, "%d, ", order[k]);
    put(g, "]");
}

static void fill(generator *g, const char *at, const char *end);

/* Any op, with tensors for the parameters that it needs and a random choice of some others. */
static void put_any_op(generator *g) {
    const ingot_op *op = g->ops.items[pick(g, 0, g->ops.count - 1)];
    const char *method = strstr(op->path, "Tensor."), *arguments = "";
    bool is_method = method && strncmp(op->signature, "self", 4) == 0;
    int position = 0;
    for (const char *at = op->signature; *at; at += strcspn(at, ","), at += strspn(at, ", "), position++) {
        int length = (int)strcspn(at, ",=");
        const char *argument = nullptr;
        if (strncmp(at, "axis", 4) == 0)
            argument = "axis=$a";
        else if (at[length] != '=')
            argument = position ? "$y" : is_method ? nullptr : "$x";
        else if (strncmp(at + length, "=False", 6) == 0 && chance(g, 30))
            argument = ingot_format(&g->session, "%.*s=True", length, at);
        if (argument)
            arguments = ingot_format(&g->session, "%s%s%s", arguments, *arguments ? ", " : "", argument);
    }
    const char *callee = is_method ? ingot_format(&g->session, "$x%s", strchr(method, '.')) : op->path;
    const char *call = op->property ? callee : ingot_format(&g->session, "%s(%s)", callee, arguments);
    fill(g, call, call + strlen(call));
}

static void put_other_recipe(generator *g) {
    const recipe *r = random_recipe(g);
    while (!suits(r, subject_of(g)))
        r = random_recipe(g);
    put(g, "(");
    fill(g, r->text, r->text + strlen(r->text));
    put(g, ")");
}

static void put_variable(generator *g, char name) {
    switch (name) {
    case 'x': put(g, "v%d", g->subject); break;
    case 'y':
    case 'z': put(g, "v%d", find_partner(g, name == 'y')); break;
    case 'a': put(g, "%d", g->axis); break;
    case 'A':
    case 'p': put_axes(g, name == 'p'); break;
    case 'k': put(g, "%d", g->small); break;
    case 't': put(g, "%s", ingot_type_name(random_dtype(g))); break;
    case 'T': put(g, "%s", ingot_type_name(subject_of(g)->dtype)); break;
    case 'o': put_any_op(g); break;
    case 'n': put_other_recipe(g); break;
    case '_':
        for (int k = 0; k < g->axis; k++)
            put(g, ":, ");
        break;
    default: abort();
    }
}

/* Fills in one of {A|B|...}, and returns what follows. */
static const char *put_choice(generator *g, const char *at) {
    const char *start = nullptr, *end = nullptr, *item = at;
    for (int depth = 0, count = 0; depth >= 0; at++) {
        depth += (*at == '{') - (*at == '}');
        if (depth >= 0 && (depth || *at != '|')) continue;
        if (pick(g, 0, count++) == 0) start = item, end = at;
        item = at + 1;
    }
    fill(g, start, end);
    return at;
}

static void fill(generator *g, const char *at, const char *end) {
    while (at < end) {
        char c = *at++;
        if (c == '$')
            put_variable(g, *at++);
        else if (c == '{')
            at = put_choice(g, at);
        else if (c == '@')
            put_new_tensor(g, &at);
        else
            put(g, "%c", c);
    }
}

/* ---- Typing a node ---- */

/* Sizes that come from data are guessed. */
static ingot_expr *put_in_sizes(ingot_rewriter *rewriter, ingot_expr *e) {
    const random_graph *graph = rewriter->context;
    if (e->op == INGOT_SYMBOL && e->name)
        return ingot_index(rewriter->b, graph->sizes[strtol(e->name + 1, nullptr, 10)]);
    bool is_unknown = ingot_reads_node(e) || ingot_is_variable(e);
    return is_unknown && !ingot_is_pair(e->type) ? ingot_int(rewriter->b, e->type, 20) : nullptr;
}

static dim describe_dim(generator *g, ingot_builder *b, ingot_expr *e) {
    const ingot_expr *size = ingot_rewrite(&(ingot_rewriter){b, put_in_sizes, g->graph}, e);
    dim d = {e == size ? FIXED : DERIVED, ingot_is_constant(size) ? size->integer : 20};
    if (e->op == INGOT_SYMBOL && e->name) d.kind = (int)strtol(e->name + 1, nullptr, 10);
    ingot_expr_set parts = {};
    ingot_collect(b, &parts, e);
    for (int k = 0; k < parts.list.count; k++)
        if (ingot_reads_node(parts.list.items[k])) d.kind = FROM_DATA;
    return d;
}

static double count_points(generator *g, ingot_builder *b, const ingot_shape *shape) {
    double count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= (double)describe_dim(g, b, shape->dims[axis]).size;
    return count;
}

static void type_node(generator *g, value *v) {
    const ingot_graph_file *file = read_random_graph(&g->session, g->graph);
    ingot_builder *b = file->graph;
    if (b->outputs.count != 1) ingot_fail(b, "several results");
    const ingot_node *node = b->outputs.items->tensor;
    v->dtype = node->dtype;
    v->rank = node->shape.rank;
    for (int axis = 0; axis < v->rank; axis++) {
        v->dims[axis] = describe_dim(g, b, node->shape.dims[axis]);
        if (axis && axis <= node->shape.ragged_rank) v->dims[axis].kind = RAGGED;
    }
    ingot_nodes live = ingot_live_nodes(b);
    double work = 0;
    for (int k = 0; k < live.count; k++)
        work += count_points(g, b, &live.items[k]->domain);
    if (count_elements(v) > MAX_ELEMENTS || work > MAX_WORK) ingot_fail(b, "too large");
    for (int k = 0; k < g->ops.count; k++)
        for (int j = 0; j < file->ops.count; j++)
            g->called[k] |= g->ops.items[k] == file->ops.items[j];
}

/* ---- Growing the graph ---- */

static void add_node(void *argument) {
    generator *g = argument;
    random_graph *graph = g->graph;
    const recipe *r = random_recipe(g);
    g->subject = !graph->count || chance(g, 2) ? add_source(g, r)
                 : chance(g, 75)               ? graph->count - 1
                                               : pick(g, 0, graph->count - 1);
    const value *x = subject_of(g);
    if (!suits(r, x)) ingot_session_fail(&g->session, "the recipe does not apply");
    g->axis = x->rank && chance(g, 35) ? x->rank - 1 : pick(g, 0, x->rank ? x->rank - 1 : 0);
    g->small = pick(g, 1, 4);
    g->text[0] = '\0';
    for (size_t k = 0; k < INGOT_COUNT_OF(g->letters); k++)
        g->letters[k].size = -1;
    fill(g, r->text, r->text + strlen(r->text));
    value *v = &graph->values[graph->count++];
    *v = (value){NODE, .is_output = true};
    memcpy(v->expression, g->text, sizeof g->text);
    type_node(g, v);
    v->is_output = false;
}

void generate_graph(random_graph *graph, uint64_t seed, bool *called) {
    *graph = (random_graph){seed};
    ingot_session session = {};
    generator g = {graph, seed, .called = called,
                   .ops = ingot_list_ops(ingot_new_library(ingot_new_builder(&session)))};
    uint64_t kind = seed / SEEDS_OF_A_KIND;
    g.is_large = kind ? kind == 1 : chance(&g, 15);
    g.is_tiny = kind ? kind == 2 : !g.is_large && chance(&g, 15);
    int wanted = pick(&g, 1, MAX_NODES);
    for (int nodes = 0; nodes < wanted && graph->count < MAX_VALUES - ROOM_FOR_A_NODE;) {
        int count = graph->count, symbol_count = graph->symbol_count;
        if (ingot_try(&g.session, add_node, &g)) {
            nodes++;
        } else {
            graph->count = count;
            graph->symbol_count = symbol_count;
        }
        ingot_session_release(&g.session);
    }
    ingot_session_release(&session);
    /* Every node is needed, and now and then one that has a user is an output too. */
    for (int k = graph->count - 1; k >= 0; k--) {
        bool needed[MAX_VALUES];
        find_needed(graph, needed);
        graph->values[k].is_output = graph->values[k].role == NODE && (!needed[k] || chance(&g, 8));
    }
}
