/* Checks of the loop IR's scopes, types and lanes. A failure is the compiler's own fault. */
#include "ir/loop.h"
#include "ir/print.h"

typedef struct scope {
    bool is_closed;
} scope;

typedef struct verifier {
    ingot_builder *b;
    scope *scope;
    const char *kernel;
    const scope **known; /* by id: the scope in which a variable is bound, or an expression sound */
} verifier;

static void require(const verifier *v, bool holds, const ingot_expr *e, const char *fault) {
    if (holds) return;
    ingot_fail(v->b, "internal error: in %s, %s %s", v->kernel ? v->kernel : "the entry",
               e ? ingot_expr_text(v->b, e) : "a statement", fault);
}

static bool is_known(const verifier *v, const ingot_expr *e) {
    const scope *where = v->known[e->id];
    return where && !where->is_closed;
}

static bool broadcasts(const ingot_expr *e, int lanes) {
    return e->lanes == 1 || e->lanes == lanes;
}

static void verify_op(const verifier *v, const ingot_expr *e) {
    ingot_expr *const *x = e->operands;
    require(v, !ingot_is_variable(e), e, "is not bound");
    require(v,
            !ingot_reads_node(e) && e->op != INGOT_SEED && e->op != INGOT_CALL_COUNT && e->op != INGOT_APPLY,
            e, "belongs to the tensor IR");
    require(v, e->lanes <= INGOT_MAX_LANES, e, "has too many lanes");
    if (e->op == INGOT_CASES) require(v, x[0]->lanes == 1, e, "has a vector for its condition");
    if (e->op == INGOT_CALL) require(v, e->lanes == 1, e, "is a call of vectors");
    if (e->op == INGOT_READ && e->count > 2)
        require(v, x[2]->type == INGOT_BOOL, e, "has a mask that is no bool");
    if (e->op == INGOT_SHUFFLE) {
        int width = x[0]->lanes > x[1]->lanes ? x[0]->lanes : x[1]->lanes;
        require(v, broadcasts(x[0], width) && broadcasts(x[1], width), e, "mixes widths");
        for (int k = 0; k < e->lanes; k++)
            require(v, e->factors[k] >= 0 && (e->factors[k] < INT64_C(2) * width || x[0] == x[1]), e,
                    "takes a lane that is not there");
    } else if (e->op != INGOT_MASK_BITS) {
        for (int k = 0; k < e->count; k++)
            require(v, broadcasts(x[k], e->lanes), e, "mixes widths");
    }
}

static void verify_expr(verifier *v, const ingot_expr *e) {
    require(v, e != nullptr, nullptr, "lacks an expression");
    if (is_known(v, e)) return;
    for (int k = 0; k < e->count; k++)
        verify_expr(v, e->operands[k]);
    verify_op(v, e);
    v->known[e->id] = v->scope;
}

static void verify_as(verifier *v, const ingot_expr *e, ingot_type type, int lanes) {
    verify_expr(v, e);
    require(v, e->type == type, e, "has the wrong type");
    require(v, broadcasts(e, lanes), e, "has the wrong number of lanes");
}

static void bind(verifier *v, const ingot_expr *var, ingot_type type, int lanes) {
    require(v, var && ingot_is_variable(var), var, "is bound, but is no variable");
    require(v, !is_known(v, var), var, "is bound twice");
    require(v, var->type == type && var->lanes == lanes, var, "has the wrong type");
    v->known[var->id] = v->scope;
}

static void verify_store(verifier *v, const ingot_statement *s) {
    const ingot_expr *parts[] = {s->pointer, s->offset, s->value, s->condition};
    int lanes = 1;
    for (size_t k = 0; k < INGOT_COUNT_OF(parts); k++)
        if (parts[k] && parts[k]->lanes > lanes) lanes = parts[k]->lanes;
    verify_as(v, s->pointer, INGOT_POINTER, lanes);
    verify_as(v, s->offset, INGOT_INDEX, lanes);
    verify_expr(v, s->value);
    require(v, !ingot_is_pair(s->value->type) && broadcasts(s->value, lanes), s->value, "cannot be stored");
    if (s->condition) verify_as(v, s->condition, INGOT_BOOL, lanes);
}

static void verify_carries(verifier *v, const ingot_statement *s, bool is_next) {
    for (int k = 0; k < s->carries.count; k++) {
        const ingot_carry *carry = &s->carries.items[k];
        require(v, carry->result != nullptr, nullptr, "has a carry with no result");
        verify_as(v, is_next ? carry->next : carry->first, carry->result->type, carry->result->lanes);
    }
}

static void verify_statement(verifier *v, const ingot_statement *s);

/* One of the statement's blocks, with what the statement binds in it and takes from it. */
static void verify_body(verifier *v, const ingot_statement *s, const ingot_block *block) {
    scope *outer = v->scope;
    v->scope = INGOT_NEW(v->b->session, scope, 1);
    if (s->kind == INGOT_KERNEL) {
        bind(v, s->begin, INGOT_INDEX, 1);
        bind(v, s->end, INGOT_INDEX, 1);
    } else if (s->kind == INGOT_FOR) {
        bind(v, s->var, INGOT_INDEX, 1);
        for (int k = 0; k < s->carries.count; k++)
            bind(v, s->carries.items[k].var, s->carries.items[k].result->type,
                 s->carries.items[k].result->lanes);
        if (s->condition) verify_as(v, s->condition, INGOT_BOOL, 1);
    }
    for (int k = 0; k < block->count; k++)
        verify_statement(v, block->items[k]);
    verify_carries(v, s, block == &s->body);
    v->scope->is_closed = true;
    v->scope = outer;
}

static void verify_statement(verifier *v, const ingot_statement *s) {
    switch (s->kind) {
    case INGOT_LET:
        verify_expr(v, s->value);
        require(v, s->var || s->value->op == INGOT_CALL, s->value, "is evaluated for nothing");
        if (s->var) bind(v, s->var, s->value->type, (s->value->lanes > 1 ? s->value : s->var)->lanes);
        break;
    case INGOT_ALLOCATE:
        require(v, s->bytes >= 0, s->var, "has a negative size");
        bind(v, s->var, INGOT_POINTER, 1);
        break;
    case INGOT_STORE:
    case INGOT_STREAM: verify_store(v, s); break;
    case INGOT_PREFETCH:
        verify_as(v, s->pointer, INGOT_POINTER, 1);
        verify_as(v, s->offset, INGOT_INDEX, 1);
        break;
    case INGOT_FOR:
        require(v, s->step > 0, s->var, "does not advance");
        verify_as(v, s->begin, INGOT_INDEX, 1);
        verify_as(v, s->end, INGOT_INDEX, 1);
        verify_carries(v, s, false);
        verify_body(v, s, &s->body);
        break;
    case INGOT_IF:
        verify_as(v, s->condition, INGOT_BOOL, 1);
        verify_body(v, s, &s->body);
        verify_body(v, s, &s->otherwise);
        break;
    case INGOT_KERNEL:
        require(v, !v->kernel && s->name && !s->carries.count, nullptr,
                "is a kernel that is nested or malformed");
        verify_as(v, s->value, INGOT_INDEX, 1);
        verify_expr(v, s->cycles);
        v->kernel = s->name;
        verify_body(v, s, &s->body);
        v->kernel = nullptr;
        break;
    case INGOT_FENCE:
    case INGOT_RETURN: break;
    }
    for (int k = 0; k < s->carries.count; k++) {
        const ingot_expr *result = s->carries.items[k].result;
        bind(v, result, result->type, result->lanes);
    }
}

void ingot_verify_block(const ingot_program *program, const ingot_block *block) {
    ingot_builder *b = program->graph;
    verifier v = {b, INGOT_NEW(b->scratch, scope, 1),
                  .known = INGOT_NEW(b->scratch, const scope *, (size_t)b->expr_count)};
    for (size_t k = 0; k < INGOT_COUNT_OF(program->parameters); k++)
        if (program->parameters[k]) bind(&v, program->parameters[k], INGOT_POINTER, 1);
    for (int k = 0; k < block->count; k++)
        verify_statement(&v, block->items[k]);
}
