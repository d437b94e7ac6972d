/* Parses Python's expression syntax by precedence climbing. */
#include "frontend/limits.h"
#include "frontend/syntax/lexer.h"
#include "frontend/syntax/syntax.h"
#include <string.h>

typedef struct parser {
    ingot_parsing *parsing;
    ingot_session *session;
    ingot_lexer lexer;
    int depth;
    bool in_type;
} parser;

ingot_syntax *ingot_new_syntax(ingot_session *session, ingot_syntax_kind kind, ingot_location at) {
    ingot_syntax *syntax = INGOT_NEW(session, ingot_syntax, 1);
    syntax->kind = kind;
    syntax->at = at;
    return syntax;
}

ingot_syntax *ingot_new_literal(ingot_session *session, const ingot_value *value, ingot_location at) {
    ingot_syntax *syntax = ingot_new_syntax(session, INGOT_SYNTAX_LITERAL, at);
    syntax->value = value;
    return syntax;
}

/* ---- Tokens ---- */

static parser start_parser(ingot_parsing *parsing, const ingot_yaml *scalar) {
    return (parser){parsing, parsing->b->session, ingot_start_lexer(parsing->b, scalar)};
}

static ingot_location here(const parser *p) {
    return p->lexer.token.at;
}

static void advance(parser *p) {
    if (++p->parsing->tokens > INGOT_MAX_TOKENS)
        ingot_fail_at(p->session, here(p), "the file's expressions hold more than %d tokens",
                      INGOT_MAX_TOKENS);
    ingot_next_token(&p->lexer);
}

static bool spells(const ingot_token *token, const char *text) {
    return *token->text == *text && !strncmp(token->text, text, (size_t)token->length) &&
           !text[token->length];
}

static bool sees(const parser *p, const char *symbol) {
    return p->lexer.token.kind == INGOT_TOKEN_SYMBOL && spells(&p->lexer.token, symbol);
}

static bool at_end(const parser *p) {
    return p->lexer.token.kind == INGOT_TOKEN_END;
}

static bool accept(parser *p, const char *symbol) {
    if (!sees(p, symbol)) return false;
    advance(p);
    return true;
}

[[noreturn]] static void expected(const parser *p, const char *what) {
    const ingot_token *token = &p->lexer.token;
    const ingot_yaml *scalar = p->lexer.scalar;
    if (at_end(p))
        ingot_fail_at(p->session, here(p), "expected %s, but the text ends%s", what,
                      scalar->is_plain && scalar->is_in_flow
                          ? "; inside [ ] or { } YAML cuts it at a comma, so put it in quotes"
                          : "");
    ingot_fail_at(p->session, here(p), "expected %s, but found '%.*s'%s", what, token->length, token->text,
                  spells(token, "if") ? "; use where() or cond() to choose a value" : "");
}

static void expect(parser *p, const char *symbol) {
    if (!accept(p, symbol)) expected(p, ingot_format(p->session, "'%s'", symbol));
}

static ingot_name take_name(parser *p) {
    const ingot_token *token = &p->lexer.token;
    if (token->kind != INGOT_TOKEN_NAME) expected(p, "a name");
    ingot_name name = {ingot_format(p->session, "%.*s", token->length, token->text), here(p)};
    advance(p);
    return name;
}

/* After an item of a list that `close` ends, whether another follows. */
static bool list_goes_on(parser *p, const char *close) {
    if (accept(p, ",")) return !accept(p, close);
    if (!accept(p, close)) expected(p, ingot_format(p->session, "',' or '%s'", close));
    return false;
}

static void descend(parser *p) {
    if (++p->depth > INGOT_MAX_SYNTAX_DEPTH)
        ingot_fail_at(p->session, here(p), "this expression is nested more than %d deep; split it into nodes",
                      INGOT_MAX_SYNTAX_DEPTH);
}

/* ---- Expressions ---- */

static const ingot_syntax *parse_expression(parser *p);
static const ingot_syntax *parse_binary(parser *p, ingot_precedence loosest);

static ingot_item parse_item(parser *p) {
    ingot_location at = here(p);
    return (ingot_item){parse_expression(p), at};
}

static ingot_item parse_starred_item(parser *p) {
    bool is_starred = accept(p, "*");
    ingot_item item = parse_item(p);
    item.is_starred = is_starred;
    return item;
}

static void parse_parameter(parser *p, ingot_parameters *parameters, bool is_lambda, bool *keyword_only) {
    ingot_parameter parameter = {.is_keyword_only = *keyword_only};
    if (accept(p, "**")) {
        parameter.kind = INGOT_TAKES_KEYWORDS;
    } else if (accept(p, "*")) {
        *keyword_only = true;
        if (sees(p, ",")) return;
        parameter.kind = INGOT_TAKES_POSITIONALS;
    }
    parameter.name = take_name(p);
    if (!is_lambda && accept(p, ":")) {
        bool is_text = spells(&p->lexer.token, "str");
        if (!is_text && !spells(&p->lexer.token, "literal")) expected(p, "'str' or 'literal'");
        parameter.kind = is_text ? INGOT_TAKES_TEXT : INGOT_TAKES_LITERAL;
        advance(p);
    }
    if (accept(p, "=")) {
        parameter.fallback = parse_expression(p);
        const ingot_value *value = parameter.fallback->value;
        if (!parameter.kind && value && value->kind == INGOT_VALUE_TEXT) parameter.kind = INGOT_TAKES_TEXT;
    }
    if (parameters->count == INGOT_MAX_PARAMETERS)
        ingot_fail_at(p->session, parameter.name.at, "a function has at most %d parameters",
                      INGOT_MAX_PARAMETERS);
    for (int k = 0; k < parameters->count; k++)
        if (!strcmp(parameters->items[k].name.text, parameter.name.text))
            ingot_fail_at(p->session, parameter.name.at, "two parameters are called '%s'",
                          parameter.name.text);
    INGOT_PUSH(p->session, *parameters, parameter);
}

static void parse_parameters(parser *p, ingot_parameters *parameters, bool is_lambda) {
    bool keyword_only = false;
    while (!at_end(p) && !sees(p, ":")) {
        parse_parameter(p, parameters, is_lambda, &keyword_only);
        if (!accept(p, ",")) break;
    }
}

static const ingot_syntax *parse_lambda(parser *p, ingot_location at) {
    ingot_procedure *procedure = INGOT_NEW(p->session, ingot_procedure, 1);
    procedure->name = "lambda";
    descend(p);
    parse_parameters(p, &procedure->parameters, true);
    expect(p, ":");
    procedure->result = parse_expression(p);
    p->depth--;
    ingot_syntax *lambda = ingot_new_syntax(p->session, INGOT_SYNTAX_LAMBDA, at);
    lambda->procedure = procedure;
    return lambda;
}

/* (), (x), (x,) or (x, y), after the first bracket. */
static const ingot_syntax *parse_parentheses(parser *p, ingot_location at) {
    ingot_syntax *tuple = ingot_new_syntax(p->session, INGOT_SYNTAX_TUPLE, at);
    for (bool more = !accept(p, ")"); more; more = list_goes_on(p, ")")) {
        ingot_item item = parse_starred_item(p);
        if (!tuple->items.count && !item.is_starred && accept(p, ")")) return item.syntax;
        INGOT_PUSH(p->session, tuple->items, item);
    }
    return tuple;
}

static const ingot_syntax *parse_atom(parser *p) {
    ingot_token token = p->lexer.token;
    if (token.kind == INGOT_TOKEN_NAME) {
        ingot_syntax *name = ingot_new_syntax(p->session, INGOT_SYNTAX_NAME, token.at);
        name->name = name->path = take_name(p).text;
        return name;
    }
    if (token.kind == INGOT_TOKEN_LITERAL || (p->in_type && sees(p, "?"))) {
        advance(p);
        return ingot_new_literal(p->session, token.value ? token.value : &ingot_none, token.at);
    }
    if (accept(p, "(")) return parse_parentheses(p, token.at);
    if (!accept(p, "[")) expected(p, "a value");
    ingot_syntax *list = ingot_new_syntax(p->session, INGOT_SYNTAX_LIST, token.at);
    for (bool more = !accept(p, "]"); more; more = list_goes_on(p, "]"))
        INGOT_PUSH(p->session, list->items, parse_starred_item(p));
    return list;
}

static ingot_syntax *parse_arguments(parser *p, ingot_location at) {
    ingot_syntax *call = ingot_new_syntax(p->session, INGOT_SYNTAX_CALL, at);
    bool had_keyword = false;
    for (bool more = !accept(p, ")"); more; more = list_goes_on(p, ")")) {
        ingot_item item = parse_starred_item(p);
        if (item.syntax->kind == INGOT_SYNTAX_NAME && !item.is_starred && accept(p, "=")) {
            item.keyword = item.syntax->name;
            item.syntax = parse_expression(p);
            had_keyword = true;
        } else if (had_keyword) {
            ingot_fail_at(p->session, item.at, "a positional argument cannot follow a keyword argument");
        }
        INGOT_PUSH(p->session, call->items, item);
    }
    return call;
}

static ingot_item parse_slice_part(parser *p) {
    if (!sees(p, ":") && !sees(p, ",") && !sees(p, "]")) return parse_item(p);
    return (ingot_item){ingot_new_literal(p->session, &ingot_none, here(p)), here(p)};
}

static ingot_item parse_subscript(parser *p) {
    ingot_item first = sees(p, ":") ? parse_slice_part(p) : parse_item(p);
    if (!sees(p, ":")) return first;
    ingot_syntax *slice = ingot_new_syntax(p->session, INGOT_SYNTAX_SLICE, first.at);
    INGOT_PUSH(p->session, slice->items, first);
    while (slice->items.count < 3) {
        bool is_given = accept(p, ":");
        INGOT_PUSH(p->session, slice->items,
                   is_given ? parse_slice_part(p)
                            : (ingot_item){ingot_new_literal(p->session, &ingot_none, here(p)), here(p)});
    }
    return (ingot_item){slice, first.at};
}

static ingot_syntax *parse_index(parser *p, ingot_location at) {
    ingot_syntax *index = ingot_new_syntax(p->session, INGOT_SYNTAX_INDEX, at);
    for (bool more = !(p->in_type && accept(p, "]")); more; more = list_goes_on(p, "]"))
        INGOT_PUSH(p->session, index->items, parse_subscript(p));
    return index;
}

static ingot_syntax *parse_attribute(parser *p, const ingot_syntax *base) {
    ingot_name name = take_name(p);
    ingot_syntax *attribute = ingot_new_syntax(p->session, INGOT_SYNTAX_ATTRIBUTE, name.at);
    attribute->name = name.text;
    if (base->path) attribute->path = ingot_format(p->session, "%.200s.%s", base->path, name.text);
    return attribute;
}

static const ingot_syntax *parse_postfix(parser *p) {
    int depth = p->depth;
    const ingot_syntax *syntax = parse_atom(p);
    for (ingot_syntax *outer = nullptr;; syntax = outer) {
        ingot_location at = here(p);
        if (accept(p, "("))
            outer = parse_arguments(p, syntax->at);
        else if (accept(p, "["))
            outer = parse_index(p, at);
        else if (accept(p, "."))
            outer = parse_attribute(p, syntax);
        else
            break;
        outer->base = syntax;
        descend(p);
    }
    p->depth = depth;
    return syntax;
}

/* Takes the next token as an item's operator, if it is one of that many operands and that binds between
 * `loosest` and `tightest`. */
static bool accept_operator(parser *p, int operands, ingot_precedence loosest, ingot_precedence tightest,
                            ingot_item *out_item) {
    if (p->lexer.token.kind != INGOT_TOKEN_SYMBOL) return false;
    for (ingot_operator op = 0; op < INGOT_OPERATOR_COUNT; op++) {
        const ingot_operator_row *row = &ingot_operators[op];
        if (row->operands != operands || row->precedence < loosest || row->precedence > tightest) continue;
        *out_item = (ingot_item){.at = here(p), .op = op};
        if (accept(p, row->symbol)) return true;
    }
    return false;
}

static const ingot_syntax *parse_unary(parser *p, ingot_precedence loosest) {
    ingot_item item;
    if (!accept_operator(p, 1, loosest, INGOT_BINDS_POWER, &item)) return parse_postfix(p);
    item.syntax = parse_binary(p, ingot_operators[item.op].precedence);
    ingot_syntax *unary = ingot_new_syntax(p->session, INGOT_SYNTAX_UNARY, item.at);
    INGOT_PUSH(p->session, unary->items, item);
    return unary;
}

/* An expression whose operators bind at least as tightly as `loosest`. */
static const ingot_syntax *parse_binary(parser *p, ingot_precedence loosest) {
    descend(p);
    const ingot_syntax *syntax = parse_unary(p, loosest);
    for (ingot_item item; accept_operator(p, 2, loosest, INGOT_BINDS_POWER, &item);) {
        ingot_precedence precedence = ingot_operators[item.op].precedence;
        ingot_syntax *chain = ingot_new_syntax(p->session, INGOT_SYNTAX_CHAIN, item.at);
        chain->base = syntax;
        INGOT_RESERVE(p->session, chain->items, 1); /* most have one operator */
        do { /* `**` groups to the right, and takes a sign there: 2 ** -3 ** 2 */
            item.syntax =
                parse_binary(p, precedence == INGOT_BINDS_POWER ? INGOT_BINDS_SIGN : precedence + 1);
            INGOT_PUSH(p->session, chain->items, item);
        } while (accept_operator(p, 2, precedence, precedence, &item));
        syntax = chain;
    }
    p->depth--;
    return syntax;
}

static const ingot_syntax *parse_expression(parser *p) {
    ingot_location at = here(p);
    return accept(p, "lambda") ? parse_lambda(p, at) : parse_binary(p, INGOT_BINDS_OR);
}

/* ---- Whole scalars ---- */

/* An expression, or several that commas make a tuple. */
static const ingot_syntax *parse_whole(parser *p) {
    ingot_item first = parse_item(p);
    if (at_end(p)) return first.syntax;
    ingot_syntax *tuple = ingot_new_syntax(p->session, INGOT_SYNTAX_TUPLE, first.at);
    INGOT_PUSH(p->session, tuple->items, first);
    while (accept(p, ",") && !at_end(p))
        INGOT_PUSH(p->session, tuple->items, parse_item(p));
    if (!at_end(p)) expected(p, "an operator");
    return tuple;
}

const ingot_syntax *ingot_parse_expression(ingot_parsing *parsing, const ingot_yaml *scalar) {
    parser p = start_parser(parsing, scalar);
    return parse_whole(&p);
}

const ingot_syntax *ingot_parse_type(ingot_parsing *parsing, const ingot_yaml *scalar) {
    parser p = start_parser(parsing, scalar);
    p.in_type = true;
    return parse_whole(&p);
}

void ingot_parse_parameters(ingot_parsing *parsing, const ingot_yaml *scalar, ingot_parameters *parameters) {
    parser p = start_parser(parsing, scalar);
    parse_parameters(&p, parameters, false);
    if (!at_end(&p)) expected(&p, "','");
}

[[noreturn]] static void fail_to_name(parser *p, const char *what) {
    ingot_fail_at(
        p->session, here(p),
        "'%s' cannot name %s; a name is made of letters, digits and '_', starts with no digit, and is "
        "none of True, False, None, and, or, not and lambda",
        p->lexer.scalar->text, what);
}

ingot_definition ingot_parse_key(ingot_parsing *parsing, const ingot_yaml *scalar) {
    parser p = start_parser(parsing, scalar);
    ingot_definition definition = {.label = scalar->text};
    do {
        if (p.lexer.token.kind != INGOT_TOKEN_NAME) fail_to_name(&p, "a node");
        INGOT_PUSH(p.session, definition.names, take_name(&p));
        if (!accept(&p, ",")) break;
        definition.unpacks = true;
    } while (!at_end(&p));
    if (!at_end(&p)) fail_to_name(&p, "a node");
    return definition;
}

ingot_name ingot_parse_name(ingot_parsing *parsing, const ingot_yaml *scalar, const char *what) {
    parser p = start_parser(parsing, scalar);
    if (p.lexer.token.kind != INGOT_TOKEN_NAME) fail_to_name(&p, what);
    ingot_name name = take_name(&p);
    if (!at_end(&p)) fail_to_name(&p, what);
    return name;
}
