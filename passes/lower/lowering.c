#include "passes/lower/lowering.h"
#include "ir/intern.h"

void ingot_begin_step(ingot_lowering *l) {
    l->setup = l->block;
    l->preloaded = (ingot_table){};
}

static ingot_statement *new_statement(ingot_lowering *l, ingot_statement pattern) {
    ingot_statement *statement = INGOT_NEW(l->b->session, ingot_statement, 1);
    *statement = pattern;
    return statement;
}

ingot_statement *ingot_append(ingot_lowering *l, ingot_statement statement) {
    INGOT_PUSH(l->b->session, *l->block, new_statement(l, statement));
    return l->block->items[l->block->count - 1];
}

ingot_expr *ingot_let(ingot_lowering *l, ingot_expr *value) {
    if (ingot_is_constant(value)) return value;
    ingot_expr *var = ingot_new_var(l->b, value->type, value->lanes, nullptr);
    var->min = value->min;
    var->max = value->max;
    ingot_append(l, (ingot_statement){INGOT_LET, var, value});
    return var;
}

ingot_expr *ingot_let_in_setup(ingot_lowering *l, ingot_expr *value) {
    if (ingot_is_variable(value)) return value;
    ingot_expr *var = ingot_table_get(&l->preloaded, value);
    if (var) return var;
    ingot_block *block = l->block;
    l->block = l->setup;
    var = ingot_let(l, value);
    l->block = block;
    ingot_table_put(l->b->session, &l->preloaded, value, var);
    return var;
}

ingot_expr *ingot_let_within(ingot_lowering *l, ingot_expr *value, int64_t min, int64_t max) {
    if (value->min >= min && value->max <= max && value->weight == 1) return value;
    if (min == max) return ingot_index(l->b, min);
    ingot_expr *var = ingot_let(l, value);
    if (var == value) return var;
    if (var->min < min) var->min = min;
    if (var->max > max) var->max = max;
    return var;
}

ingot_expr *ingot_run(ingot_lowering *l, const ingot_routine *routine, ingot_type type, int count,
                      ingot_expr *const *operands) {
    ingot_expr *call =
        ingot_call_routine(l->b, routine, type == INGOT_VOID ? INGOT_INDEX : type, count, operands);
    if (type != INGOT_VOID) return ingot_let(l, call);
    ingot_append(l, (ingot_statement){INGOT_LET, .value = call});
    return nullptr;
}

void ingot_return_if(ingot_lowering *l, ingot_expr *condition) {
    ingot_scope failed = ingot_open_if(l, condition, INGOT_NO_FLOW);
    ingot_append(l, (ingot_statement){INGOT_RETURN});
    ingot_close(l, &failed, INGOT_NO_FLOW);
}

/* ---- Memory ---- */

static ingot_expr *part_offset(ingot_builder *b, ingot_expr *offset, int part) {
    return ingot_plus(b, ingot_times(b, offset, 2), part);
}

ingot_expr *ingot_get(ingot_builder *b, ingot_type type, ingot_expr *pointer, ingot_expr *offset) {
    if (!ingot_is_pair(type)) return ingot_read(b, type, pointer, offset, nullptr);
    ingot_expr *first = ingot_read(b, ingot_part_type(type), pointer, part_offset(b, offset, 0), nullptr);
    return ingot_pair(b, type, first,
                      ingot_read(b, first->type, pointer, part_offset(b, offset, 1), nullptr));
}

ingot_expr *ingot_get_now(ingot_lowering *l, ingot_type type, ingot_expr *pointer, ingot_expr *offset) {
    return ingot_let(l, ingot_get(l->b, type, ingot_let(l, pointer), offset));
}

void ingot_put(ingot_lowering *l, ingot_expr *pointer, ingot_expr *offset, ingot_expr *value,
               ingot_expr *mask) {
    if (!ingot_is_pair(value->type)) {
        ingot_append(l, (ingot_statement){INGOT_STORE, .value = value, .condition = mask, .pointer = pointer,
                                          .offset = offset});
        return;
    }
    ingot_expr *first = ingot_first(l->b, value), *second = ingot_second(l->b, value);
    ingot_put(l, pointer, part_offset(l->b, offset, 0), first, mask);
    ingot_put(l, pointer, part_offset(l->b, offset, 1), second, mask);
}

void ingot_prefetch(ingot_lowering *l, ingot_expr *pointer, ingot_expr *bytes) {
    ingot_append(l, (ingot_statement){INGOT_PREFETCH, .pointer = pointer, .offset = bytes});
}

void ingot_prefetch_run(ingot_lowering *l, ingot_expr *pointer, ingot_expr *bytes, int64_t length) {
    for (int64_t done = 0; done < length; done += INGOT_CACHE_LINE)
        ingot_prefetch(l, pointer, ingot_plus(l->b, bytes, done));
}

void ingot_prefetch_read(ingot_lowering *l, const ingot_expr *read, int64_t ahead, int64_t length) {
    ingot_expr *bytes = ingot_times(l->b, read->operands[1], ingot_type_bytes(read->type));
    ingot_prefetch_run(l, read->operands[0], ingot_plus(l->b, bytes, ahead), length);
}

/* ---- Scopes ---- */

ingot_scope ingot_open(ingot_lowering *l, ingot_statement statement) {
    ingot_scope scope = {new_statement(l, statement), l->block, statement.var};
    l->block = &scope.statement->body;
    return scope;
}

static ingot_expr *new_carried(ingot_lowering *l, ingot_flow flow, int k) {
    return ingot_new_var(l->b, flow.values[k]->type, flow.lanes ? flow.lanes[k] : 1, nullptr);
}

ingot_scope ingot_open_loop(ingot_lowering *l, ingot_expr *extent, ingot_flow flow) {
    if (ingot_is_int(extent, 1)) return (ingot_scope){.counter = ingot_index(l->b, 0)};
    return ingot_open_counting(l, extent, flow);
}

ingot_scope ingot_open_counting(ingot_lowering *l, ingot_expr *extent, ingot_flow flow) {
    ingot_expr *zero = ingot_index(l->b, 0);
    ingot_scope scope =
        ingot_open(l, (ingot_statement){INGOT_FOR, ingot_new_var(l->b, INGOT_INDEX, 1, extent), .begin = zero,
                                        .end = extent, .step = 1});
    for (int k = 0; k < flow.count; k++) {
        ingot_carry carry = {new_carried(l, flow, k), flow.values[k]};
        flow.values[k] = carry.var;
        INGOT_PUSH(l->b->session, scope.statement->carries, carry);
    }
    return scope;
}

ingot_scope ingot_open_if(ingot_lowering *l, ingot_expr *condition, ingot_flow flow) {
    ingot_scope scope = ingot_open(l, (ingot_statement){INGOT_IF, .condition = condition});
    for (int k = 0; k < flow.count; k++)
        INGOT_PUSH(l->b->session, scope.statement->carries, (ingot_carry){.first = flow.values[k]});
    return scope;
}

void ingot_open_else(ingot_lowering *l, const ingot_scope *scope, ingot_flow flow) {
    for (int k = 0; k < flow.count; k++) {
        ingot_carry *carry = &scope->statement->carries.items[k];
        carry->next = flow.values[k];
        flow.values[k] = carry->first;
    }
    l->block = &scope->statement->otherwise;
}

void ingot_close(ingot_lowering *l, const ingot_scope *scope, ingot_flow flow) {
    if (!scope->statement) return;
    for (int k = 0; k < flow.count; k++) {
        ingot_carry *carry = &scope->statement->carries.items[k];
        *(l->block == &scope->statement->otherwise ? &carry->first : &carry->next) = flow.values[k];
        flow.values[k] = carry->result = new_carried(l, flow, k);
    }
    l->block = scope->outer;
    INGOT_PUSH(l->b->session, *l->block, scope->statement);
}
