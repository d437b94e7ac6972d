/* Canonical polynomials over atoms: variables, sizes, loads, quotients, remainders, minima and maxima.
 *
 * A polynomial that grows too large stays a plain ADD or MUL, which is then an atom like any other. */
#include "ir/index.h"
#include "ir/intern.h"
#include <stdckdint.h>

enum { MAX_TERMS = 32, MAX_ATOMS = 16 };

typedef struct {
    int64_t constant;
    int count;
    bool overflowed;
    ingot_expr *products[MAX_TERMS];
    int64_t factors[MAX_TERMS];
} polynomial;

/* Zero. An initializer would clear every unused term, which takes longer than most sums. */
static void clear(polynomial *p) {
    p->constant = p->count = 0;
    p->overflowed = false;
}

/* The axis of a dim of size 1 is a constant too. */
static bool is_fixed(const ingot_expr *e) {
    return e->min == e->max;
}

int ingot_term_count(const ingot_expr *e) {
    return is_fixed(e) ? 0 : e->op == INGOT_SUM ? e->count : 1;
}

ingot_term ingot_term_at(ingot_expr *e, int k) {
    return e->op == INGOT_SUM ? (ingot_term){e->factors[k], e->operands[k]} : (ingot_term){1, e};
}

int64_t ingot_constant_term(const ingot_expr *e) {
    return is_fixed(e) ? e->min : e->op == INGOT_SUM ? e->integer : 0;
}

int ingot_atom_count(const ingot_expr *product) {
    return !product ? 0 : product->op == INGOT_PRODUCT ? product->count : 1;
}

ingot_expr *ingot_atom_at(ingot_expr *product, int k) {
    return product->op == INGOT_PRODUCT ? product->operands[k] : product;
}

/* Here and below, a null product is 1. */
static ingot_expr *make_product(ingot_builder *b, int count, ingot_expr **atoms) {
    return count > 1 ? ingot_make(b, INGOT_PRODUCT, INGOT_INDEX, count, atoms) : count ? atoms[0] : nullptr;
}

static void add_term(polynomial *p, int64_t x, int64_t y, ingot_expr *product) {
    int64_t factor;
    p->overflowed |= ckd_mul(&factor, x, y);
    if (!factor) return;
    if (!product) {
        p->overflowed |= ckd_add(&p->constant, p->constant, factor);
        return;
    }
    int at = p->count; /* terms mostly come in order */
    while (at > 0 && p->products[at - 1]->id >= product->id)
        at--;
    if (at == p->count || p->products[at] != product) {
        p->overflowed |= p->count == MAX_TERMS;
        if (p->count == MAX_TERMS) return;
        for (int k = p->count++; k > at; k--) {
            p->products[k] = p->products[k - 1];
            p->factors[k] = p->factors[k - 1];
        }
        p->products[at] = product;
        p->factors[at] = 0;
    }
    p->overflowed |= ckd_add(&p->factors[at], p->factors[at], factor);
    if (p->factors[at]) return;
    for (p->count--; at < p->count; at++) {
        p->products[at] = p->products[at + 1];
        p->factors[at] = p->factors[at + 1];
    }
}

static ingot_expr *multiply_products(ingot_builder *b, polynomial *p, ingot_expr *x, ingot_expr *y) {
    if (!x || !y) return x ? x : y;
    int x_count = ingot_atom_count(x), y_count = ingot_atom_count(y), count = 0;
    p->overflowed |= x_count + y_count > MAX_ATOMS;
    if (p->overflowed) return x;
    ingot_expr *atoms[MAX_ATOMS];
    for (int i = 0, j = 0; i < x_count || j < y_count;) {
        bool from_x = j == y_count || (i < x_count && ingot_atom_at(x, i)->id < ingot_atom_at(y, j)->id);
        atoms[count++] = from_x ? ingot_atom_at(x, i++) : ingot_atom_at(y, j++);
    }
    return make_product(b, count, atoms);
}

/* p = e, whose terms are in order already. */
static void from_expr(polynomial *p, ingot_expr *e) {
    clear(p);
    p->constant = ingot_constant_term(e);
    for (int count = ingot_term_count(e); p->count < count; p->count++) {
        ingot_term term = ingot_term_at(e, p->count);
        p->factors[p->count] = term.factor;
        p->products[p->count] = term.product;
    }
}

/* p += term * e */
static void add_multiple(ingot_builder *b, polynomial *p, ingot_term term, ingot_expr *e) {
    add_term(p, term.factor, ingot_constant_term(e), term.product);
    for (int k = 0, count = ingot_term_count(e); k < count; k++) {
        ingot_term other = ingot_term_at(e, k);
        add_term(p, term.factor, other.factor, multiply_products(b, p, term.product, other.product));
    }
}

static ingot_expr *without_atom(ingot_builder *b, ingot_expr *product, int dropped) {
    ingot_expr *atoms[MAX_ATOMS];
    int count = 0;
    for (int k = 0; k < ingot_atom_count(product); k++)
        if (k != dropped) atoms[count++] = ingot_atom_at(product, k);
    return make_product(b, count, atoms);
}

static int count_divisions(const polynomial *p) {
    int count = 0;
    for (int k = 0; k < p->count; k++)
        for (int j = 0; j < ingot_atom_count(p->products[k]); j++) {
            ingot_opcode op = ingot_atom_at(p->products[k], j)->op;
            count += op == INGOT_DIV || op == INGOT_MOD;
        }
    return count;
}

/* (x / d) * d + x % d => x, the identity that cancels what reshapes leave. It writes one remainder as
 * x - (x / d) * d, and keeps the result if that removes divisions. */
static bool rejoin_quotient(ingot_builder *b, polynomial *p) {
    int divisions = count_divisions(p);
    for (int k = 0; divisions > 1 && k < p->count; k++)
        for (int j = 0; j < ingot_atom_count(p->products[k]); j++) {
            ingot_expr *atom = ingot_atom_at(p->products[k], j);
            if (atom->op != INGOT_MOD || p->factors[k] == INT64_MIN) continue;
            ingot_expr *x = atom->operands[0], *d = atom->operands[1];
            ingot_term rest = {p->factors[k], without_atom(b, p->products[k], j)};
            polynomial joined = *p;
            ingot_count_work(b, 2 * (p->count + ingot_term_count(x))); /* a failed try interns nothing */
            add_term(&joined, -1, rest.factor, p->products[k]);
            add_multiple(b, &joined, rest, x);
            rest.factor = -rest.factor;
            add_multiple(b, &joined, rest, ingot_index_mul(b, ingot_index_div(b, x, d), d));
            if (joined.overflowed || count_divisions(&joined) >= divisions) continue;
            *p = joined;
            return true;
        }
    return false;
}

static ingot_expr *to_expr(ingot_builder *b, polynomial *p) {
    if (!p->count) return ingot_index(b, p->constant);
    if (p->count == 1 && p->factors[0] == 1 && !p->constant) return p->products[0];
    return ingot_intern(b, &(ingot_expr){.op = INGOT_SUM,
                                         .type = INGOT_INDEX,
                                         .integer = p->constant,
                                         .factors = p->factors,
                                         .count = p->count,
                                         .operands = p->products});
}

static ingot_expr *term_expr(ingot_builder *b, ingot_term term) {
    polynomial p;
    clear(&p);
    add_term(&p, term.factor, 1, term.product);
    return to_expr(b, &p);
}

ingot_expr *ingot_cofactor(ingot_builder *b, ingot_term term, int k) {
    return term_expr(b, (ingot_term){term.factor, without_atom(b, term.product, k)});
}

static ingot_expr *add(ingot_builder *b, ingot_expr *x, int64_t factor, ingot_expr *y) {
    polynomial p;
    from_expr(&p, x);
    add_multiple(b, &p, (ingot_term){factor, nullptr}, y);
    if (p.overflowed) {
        if (factor != 1) y = ingot_index_mul(b, y, ingot_index(b, factor));
        return ingot_make(b, INGOT_ADD, INGOT_INDEX, INGOT_EXPRS(x, y));
    }
    while (rejoin_quotient(b, &p))
        continue;
    return to_expr(b, &p);
}

ingot_expr *ingot_index_add(ingot_builder *b, ingot_expr *x, int64_t factor, ingot_expr *y) {
    return ingot_recall(b, add, x, factor, y);
}

static ingot_expr *multiply(ingot_builder *b, ingot_expr *x, int64_t, ingot_expr *y) {
    polynomial p;
    clear(&p);
    if (ingot_constant_term(x)) add_multiple(b, &p, (ingot_term){ingot_constant_term(x), nullptr}, y);
    for (int k = 0; k < ingot_term_count(x); k++)
        add_multiple(b, &p, ingot_term_at(x, k), y);
    return p.overflowed ? ingot_make(b, INGOT_MUL, INGOT_INDEX, INGOT_EXPRS(x, y)) : to_expr(b, &p);
}

ingot_expr *ingot_index_mul(ingot_builder *b, ingot_expr *x, ingot_expr *y) {
    return ingot_recall(b, multiply, x, 0, y);
}

/* ---- Division ---- */

static bool as_single_term(ingot_expr *e, ingot_term *term) {
    *term = ingot_term_count(e) ? ingot_term_at(e, 0) : (ingot_term){e->min, nullptr};
    return term->factor > 0 && (!term->product || (ingot_term_count(e) == 1 && !ingot_constant_term(e)));
}

static bool divide_term(ingot_builder *b, ingot_term *x, ingot_term divisor) {
    if (x->factor % divisor.factor) return false;
    ingot_expr *product = x->product;
    for (int k = 0; k < ingot_atom_count(divisor.product); k++) {
        int at = ingot_atom_count(product) - 1;
        while (at >= 0 && ingot_atom_at(product, at) != ingot_atom_at(divisor.product, k))
            at--;
        if (at < 0) return false;
        product = without_atom(b, product, at);
    }
    *x = (ingot_term){x->factor / divisor.factor, product};
    return true;
}

typedef struct {
    ingot_expr *quotient, *rest;
} division;

/* x = quotient * divisor + rest, where the quotient takes what plainly divides. */
static division split(ingot_builder *b, ingot_expr *x, ingot_expr *divisor) {
    ingot_term single;
    bool is_single = as_single_term(divisor, &single);
    int last = ingot_term_count(divisor) - 1;
    if (!is_single && last >= 0) single = ingot_term_at(divisor, last);
    if (!is_single && (last < 0 || single.factor <= 0)) return (division){ingot_index(b, 0), x};
    polynomial p;
    clear(&p);
    for (int k = 0; k < ingot_term_count(x); k++) {
        ingot_term term = ingot_term_at(x, k);
        if (divide_term(b, &term, single)) add_term(&p, term.factor, 1, term.product);
    }
    int64_t constant = ingot_constant_term(x);
    if (!single.product) p.constant = constant / single.factor - (constant % single.factor < 0);
    ingot_expr *quotient = to_expr(b, &p);
    ingot_expr *rest = ingot_index_add(b, x, -1, ingot_index_mul(b, quotient, divisor));
    bool is_simpler = is_single || ingot_term_count(rest) < ingot_term_count(x);
    return is_simpler ? (division){quotient, rest} : (division){ingot_index(b, 0), x};
}

static bool is_remainder(ingot_builder *b, ingot_expr *x, ingot_expr *divisor) {
    return ingot_prove_le(b, ingot_index(b, 0), 0, x) && ingot_prove_le(b, x, 1, divisor);
}

static int64_t gcd(int64_t x, int64_t y) {
    return y ? gcd(y, x % y) : x < 0 ? -x : x;
}

/* A constant g > 1 that divides the divisor, such that x = g * quotient + rest with 0 <= rest < g. The rest
 * then cannot carry, which is what lets a vector's lanes share one quotient. */
static int64_t split_common_factor(ingot_builder *b, ingot_expr *x, ingot_expr *divisor, division *parts) {
    ingot_term single;
    for (int k = 0; as_single_term(divisor, &single) && k < ingot_term_count(x); k++) {
        int64_t g = gcd(single.factor, ingot_term_at(x, k).factor % single.factor);
        if (g == 1 || (g == single.factor && !single.product)) continue;
        *parts = split(b, x, ingot_index(b, g));
        if (is_remainder(b, parts->rest, ingot_index(b, g))) return g;
    }
    return 0;
}

static ingot_expr *divide(ingot_builder *b, ingot_expr *x, ingot_expr *divisor) {
    division whole = split(b, x, divisor), parts;
    x = whole.rest;
    if (ingot_is_int(x, 0) || is_remainder(b, x, divisor)) return whole.quotient;
    int64_t g = split_common_factor(b, x, divisor, &parts);
    ingot_expr *quotient =
        g ? ingot_index_div(b, parts.quotient, ingot_index_div(b, divisor, ingot_index(b, g)))
        : x->op == INGOT_DIV && x->operands[1]->max <= INT64_MAX / divisor->max
            ? ingot_index_div(b, x->operands[0], ingot_index_mul(b, x->operands[1], divisor))
            : ingot_make(b, INGOT_DIV, INGOT_INDEX, INGOT_EXPRS(x, divisor));
    return ingot_index_add(b, whole.quotient, 1, quotient);
}

/* Sums try divisions and divisions build sums, which would take exponential time if nothing were kept. */
ingot_expr *ingot_index_div(ingot_builder *b, ingot_expr *x, ingot_expr *divisor) {
    if (divisor->max <= 0) return ingot_index(b, 0);
    if (x == divisor) return ingot_index(b, 1);
    ingot_table *by_dividend = ingot_table_get(&b->quotients, divisor);
    if (!by_dividend) {
        by_dividend = INGOT_NEW(b->session, ingot_table, 1);
        ingot_table_put(b->session, &b->quotients, divisor, by_dividend);
    }
    ingot_expr *quotient = ingot_table_get(by_dividend, x);
    if (!quotient) {
        quotient = divide(b, x, divisor);
        ingot_table_put(b->session, by_dividend, x, quotient);
    }
    return quotient;
}

ingot_expr *ingot_index_mod(ingot_builder *b, ingot_expr *x, ingot_expr *divisor) {
    if (divisor->max <= 0 || x == divisor) return ingot_index(b, 0);
    x = split(b, x, divisor).rest;
    if (ingot_is_int(x, 0) || is_remainder(b, x, divisor)) return x;
    division parts;
    int64_t g = split_common_factor(b, x, divisor, &parts);
    if (g) {
        ingot_expr *high = ingot_index_mod(b, parts.quotient, ingot_index_div(b, divisor, ingot_index(b, g)));
        return ingot_index_add(b, parts.rest, g, high);
    }
    if (x->op == INGOT_MOD && ingot_is_int(split(b, x->operands[1], divisor).rest, 0))
        return ingot_index_mod(b, x->operands[0], divisor);
    return ingot_make(b, INGOT_MOD, INGOT_INDEX, INGOT_EXPRS(x, divisor));
}

ingot_expr *ingot_slope(ingot_builder *b, ingot_expr *e, const ingot_expr *var) {
    ingot_expr *slope = ingot_index(b, 0);
    for (int k = 0; k < ingot_term_count(e); k++) {
        ingot_term term = ingot_term_at(e, k);
        for (int j = 0; j < ingot_atom_count(term.product); j++) {
            ingot_expr *atom = ingot_atom_at(term.product, j);
            if (!ingot_uses(atom, var)) continue;
            ingot_expr *cofactor = ingot_cofactor(b, term, j);
            if (atom != var || ingot_uses(cofactor, var)) return nullptr;
            slope = ingot_index_add(b, slope, 1, cofactor);
        }
    }
    return slope;
}

bool ingot_is_unit_slope(ingot_builder *b, ingot_expr *e, const ingot_expr *var) {
    return ingot_slope(b, e, var) == ingot_index(b, 1);
}
