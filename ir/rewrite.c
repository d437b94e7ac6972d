/* Walking and rewriting expressions and graphs. */
#include "ir/rewrite.h"
#include "ir/index.h"
#include "ir/intern.h"
#include <string.h>

bool ingot_is_variable(const ingot_expr *e) {
    return e->op == INGOT_VAR || e->op == INGOT_SYMBOL;
}

bool ingot_reads_node(const ingot_expr *e) {
    return e->op == INGOT_LOAD || e->op == INGOT_ROW_START || e->op == INGOT_ROW_LENGTH ||
           e->op == INGOT_ADDRESS;
}

bool ingot_uses(const ingot_expr *e, const ingot_expr *var) {
    for (int k = 0; k < e->var_count; k++)
        if (e->vars[k] == var) return true;
    return false;
}

/* `e` with the operands `x`, simplified. */
static ingot_expr *rebuild(ingot_builder *b, ingot_expr *e, ingot_expr *const *x) {
    ingot_expr *result, pattern = *e;
    switch (e->op) {
    case INGOT_CONST:
    case INGOT_VAR:
    case INGOT_SYMBOL:
    case INGOT_SEED:
    case INGOT_CALL_COUNT:
    case INGOT_ADDRESS:
    case INGOT_LANE: return e;
    case INGOT_LOAD: return ingot_load(b, e->node, x);
    case INGOT_ROW_START: return ingot_row_start(b, e->node, x[0]);
    case INGOT_ROW_LENGTH: return ingot_row_length(b, e->node, x[0]);
    case INGOT_SUM:
        result = ingot_index(b, e->integer);
        for (int k = 0; k < e->count; k++)
            result = ingot_index_add(b, result, e->factors[k], x[k]);
        return result;
    case INGOT_PRODUCT:
        result = x[0];
        for (int k = 1; k < e->count; k++)
            result = ingot_mul(b, result, x[k]);
        return result;
    case INGOT_STRIDE: return ingot_stride(b, x[0]);
    case INGOT_ADD: return ingot_add(b, x[0], x[1]);
    case INGOT_SUB: return ingot_sub(b, x[0], x[1]);
    case INGOT_MUL: return ingot_mul(b, x[0], x[1]);
    case INGOT_DIV: return ingot_div(b, x[0], x[1]);
    case INGOT_MOD: return ingot_mod(b, x[0], x[1]);
    case INGOT_MIN: return ingot_min(b, x[0], x[1]);
    case INGOT_MAX: return ingot_max(b, x[0], x[1]);
    case INGOT_NEG: return ingot_neg(b, x[0]);
    case INGOT_ABS: return ingot_abs(b, x[0]);
    case INGOT_FMA: return ingot_fma(b, x[0], x[1], x[2]);
    case INGOT_SQRT:
    case INGOT_FLOOR:
    case INGOT_CEIL:
    case INGOT_TRUNC:
    case INGOT_RINT: return ingot_unary(b, e->op, x[0]);
    case INGOT_AND: return ingot_and(b, x[0], x[1]);
    case INGOT_OR: return ingot_or(b, x[0], x[1]);
    case INGOT_XOR: return ingot_xor(b, x[0], x[1]);
    case INGOT_SHL: return ingot_shl(b, x[0], x[1]);
    case INGOT_SHR: return ingot_shr(b, x[0], x[1]);
    case INGOT_EQ: return ingot_eq(b, x[0], x[1]);
    case INGOT_LT: return ingot_lt(b, x[0], x[1]);
    case INGOT_LE: return ingot_le(b, x[0], x[1]);
    case INGOT_SELECT: return ingot_select(b, x[0], x[1], x[2]);
    case INGOT_CASES: return ingot_cases(b, x[0], x[1], x[2]);
    case INGOT_CAST: return ingot_cast(b, e->type, x[0]);
    case INGOT_BITCAST: return ingot_bitcast(b, e->type, x[0]);
    case INGOT_PAIR: return ingot_pair(b, e->type, x[0], x[1]);
    case INGOT_FIRST: return ingot_first(b, x[0]);
    case INGOT_SECOND: return ingot_second(b, x[0]);
    case INGOT_APPLY: return ingot_apply(b, e->function, e->type, e->count, x);
    case INGOT_CALL: return ingot_call_routine(b, e->routine, e->type, e->count, x);
    case INGOT_READ:
    case INGOT_DOT_BYTES:
    case INGOT_DOT_HALVES:
    case INGOT_COMPRESS:
    case INGOT_POPCOUNT:
    case INGOT_MUL_CAPPED: pattern.lanes = 0; break;
    case INGOT_SHUFFLE:
    case INGOT_MASK_BITS: break;
    }
    pattern.operands = (ingot_expr **)x;
    return ingot_intern(b, &pattern);
}

ingot_expr *ingot_rewrite_operands(ingot_rewriter *rewriter, ingot_expr *e) {
    ingot_expr *few[4];
    ingot_expr **operands =
        e->count <= 4 ? few : INGOT_NEW(rewriter->b->scratch, ingot_expr *, (size_t)e->count);
    bool changed = false;
    for (int k = 0; k < e->count; k++) {
        operands[k] = ingot_rewrite(rewriter, e->operands[k]);
        changed |= operands[k] != e->operands[k];
    }
    return changed ? rebuild(rewriter->b, e, operands) : e;
}

ingot_expr *ingot_rewrite(ingot_rewriter *rewriter, ingot_expr *e) {
    if (!e || e->op == INGOT_CONST) return e;
    ingot_expr *result = ingot_table_get(&rewriter->done, e);
    if (result) return result;
    if (rewriter->rule) result = rewriter->rule(rewriter, e);
    if (!result) result = ingot_rewrite_operands(rewriter, e);
    ingot_table_put(rewriter->b->scratch, &rewriter->done, e, result);
    return result;
}

ingot_expr *ingot_substitute(ingot_builder *b, ingot_expr *e, int count, ingot_expr *const *from,
                             ingot_expr *const *to) {
    if (!e || e->op == INGOT_CONST || !count || !memcmp(from, to, (size_t)count * sizeof(ingot_expr *)))
        return e;
    ingot_mark mark = ingot_mark_arena(b->scratch);
    ingot_rewriter rewriter = {.b = b};
    for (int k = 0; k < count; k++)
        ingot_table_put(b->scratch, &rewriter.done, from[k], to[k]);
    e = ingot_rewrite(&rewriter, e);
    ingot_rewind(b->scratch, mark);
    return e;
}

void ingot_collect(ingot_builder *b, ingot_expr_set *set, ingot_expr *e) {
    if (!e || e->op == INGOT_CONST || ingot_table_get(&set->members, e)) return;
    for (int k = 0; k < e->count; k++)
        ingot_collect(b, set, e->operands[k]);
    ingot_table_put(b->scratch, &set->members, e, e);
    INGOT_PUSH(b->scratch, set->list, e);
}

bool ingot_has_op(ingot_builder *b, ingot_expr *e, ingot_opcode op) {
    ingot_expr_set set = {};
    ingot_collect(b, &set, e);
    for (int k = 0; k < set.list.count; k++)
        if (set.list.items[k]->op == op) return true;
    return false;
}

static ingot_exprs keep_loads(ingot_exprs exprs) {
    int count = 0;
    for (int k = 0; k < exprs.count; k++)
        if (exprs.items[k]->op == INGOT_LOAD) exprs.items[count++] = exprs.items[k];
    exprs.count = count;
    return exprs;
}

ingot_exprs ingot_loads_in(ingot_builder *b, ingot_expr *e) {
    ingot_expr_set set = {};
    ingot_collect(b, &set, e);
    return keep_loads(set.list);
}

int ingot_op_cost(const ingot_expr *e) {
    static const int costs[] = {
#define INGOT_OPCODE(NAME, name, cost) cost,
#include "ir/opcodes.def"
#undef INGOT_OPCODE
    };
    if (e->op == INGOT_APPLY) return e->function->cost;
    if (e->op == INGOT_CALL) return e->routine->cost;
    bool is_addressing =
        e->type == INGOT_INDEX || (e->count && e->operands[0]->type == INGOT_INDEX && e->type == INGOT_BOOL);
    return is_addressing ? 0 : costs[e->op];
}

int ingot_cost(const ingot_expr_set *set) {
    int cost = 0;
    for (int k = 0; k < set->list.count; k++)
        cost += ingot_op_cost(set->list.items[k]);
    return cost;
}

/* ---- Graphs ---- */

ingot_bodies ingot_bodies_of(ingot_node *node) {
    ingot_bodies bodies = {};
    if (node->value) bodies.at[bodies.count++] = &node->value;
    if (node->condition) bodies.at[bodies.count++] = &node->condition;
    if (node->finish) bodies.at[bodies.count++] = &node->finish;
    for (int k = 0; k < node->arguments.count; k++)
        bodies.at[bodies.count++] = &node->arguments.items[k];
    return bodies;
}

void ingot_collect_bodies(ingot_builder *b, ingot_expr_set *set, ingot_node *node) {
    ingot_bodies bodies = ingot_bodies_of(node);
    for (int k = 0; k < bodies.count; k++)
        ingot_collect(b, set, *bodies.at[k]);
}

ingot_exprs ingot_loads_of(ingot_builder *b, ingot_node *node) {
    ingot_expr_set set = {};
    ingot_collect_bodies(b, &set, node);
    return keep_loads(set.list);
}

void ingot_collect_sizes(ingot_builder *b, ingot_expr_set *set, const ingot_node *node) {
    for (int k = 0; k < node->shape.rank; k++)
        ingot_collect(b, set, node->shape.dims[k]);
    for (int k = 0; k < node->domain.rank; k++)
        ingot_collect(b, set, node->domain.dims[k]);
    ingot_collect(b, set, node->offset);
    ingot_collect(b, set, node->count);
}

static void append(ingot_builder *b, ingot_nodes *list, ingot_nodes more) {
    for (int k = 0; k < more.count; k++)
        INGOT_PUSH(b->session, *list, more.items[k]);
}

ingot_nodes ingot_operands_of(ingot_builder *b, ingot_node *node) {
    ingot_expr_set set = {};
    ingot_collect_sizes(b, &set, node);
    ingot_collect_bodies(b, &set, node);
    ingot_nodes operands = {};
    append(b, &operands, node->sources);
    for (int k = 0; k < set.list.count; k++)
        if (ingot_reads_node(set.list.items[k])) INGOT_PUSH(b->session, operands, set.list.items[k]->node);
    for (int k = 0; k < 2 && node->bodies[k]; k++) {
        append(b, &operands, node->bodies[k]->states);
        append(b, &operands, node->bodies[k]->effects);
        append(b, &operands, node->bodies[k]->results);
    }
    return operands;
}

/* A depth-first walk with its own stack, since graphs can be very deep. */
ingot_nodes ingot_live_nodes(ingot_builder *b) {
    typedef struct {
        ingot_node *node;
        ingot_nodes operands;
        int next;
    } visit;
    visit root = {};
    append(b, &root.operands, b->top->effects);
    for (int k = 0; k < b->outputs.count; k++) {
        ingot_node *output = b->outputs.items[k].tensor;
        append(b, &root.operands, b->outputs.items[k].splits);
        INGOT_PUSH(b->session, root.operands, output);
    }
    INGOT_LIST(visit) stack = {};
    INGOT_PUSH(b->session, stack, root);
    bool *seen = INGOT_NEW(b->session, bool, (size_t)b->node_count);
    ingot_nodes order = {};
    while (stack.count) {
        visit *top = &stack.items[stack.count - 1];
        if (top->next == top->operands.count) {
            if (--stack.count) INGOT_PUSH(b->session, order, top->node);
            continue;
        }
        ingot_node *node = top->operands.items[top->next++];
        if (seen[node->id]) continue;
        seen[node->id] = true;
        INGOT_PUSH(b->session, stack, (visit){node, ingot_operands_of(b, node), 0});
    }
    return order;
}
