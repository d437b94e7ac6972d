/* The syntax tree of an expression or a mapping node, and the parser that makes it from text.
 *
 * A run of operators of one precedence is one CHAIN, so a long sum is a shallow tree. The parser bounds
 * the depth, and a walk may therefore recurse. */
#ifndef INGOT_FRONTEND_SYNTAX_SYNTAX_H
#define INGOT_FRONTEND_SYNTAX_SYNTAX_H

#include "frontend/syntax/operators.h"
#include "frontend/syntax/yaml.h"
#include "frontend/value.h"

typedef enum ingot_syntax_kind {
    INGOT_SYNTAX_LITERAL,   /* value */
    INGOT_SYNTAX_NAME,      /* name */
    INGOT_SYNTAX_ATTRIBUTE, /* base.name */
    INGOT_SYNTAX_CALL,      /* base(items) */
    INGOT_SYNTAX_INDEX,     /* base[items] */
    INGOT_SYNTAX_LIST,      /* [items] */
    INGOT_SYNTAX_TUPLE,     /* (items) */
    INGOT_SYNTAX_SLICE,     /* three items */
    INGOT_SYNTAX_UNARY,     /* one item, with its operator */
    INGOT_SYNTAX_CHAIN,     /* base, then each item with its operator */
    INGOT_SYNTAX_LAMBDA     /* procedure */
} ingot_syntax_kind;

typedef struct ingot_syntax ingot_syntax;

typedef struct ingot_item {
    const ingot_syntax *syntax;
    ingot_location at;   /* of the operator, or of the whole item */
    const char *keyword; /* of an argument */
    ingot_operator op;
    bool is_starred; /* in a call, a list or a tuple: `*items` */
} ingot_item;

typedef INGOT_LIST(ingot_item) ingot_items;

struct ingot_syntax {
    ingot_syntax_kind kind;
    ingot_location at;
    const ingot_value *value;
    const char *name;
    const char *path; /* "tf.math.add", if the whole is a dotted name */
    const ingot_syntax *base;
    ingot_items items;
    const char *const *fields; /* of a tuple, or null */
    const struct ingot_procedure *procedure;
};

typedef struct ingot_name {
    const char *text;
    ingot_location at;
} ingot_name;

typedef INGOT_LIST(ingot_name) ingot_names;

typedef enum ingot_parameter_kind {
    INGOT_TAKES_VALUE,
    INGOT_TAKES_TEXT,
    INGOT_TAKES_LITERAL,
    INGOT_TAKES_POSITIONALS, /* *args */
    INGOT_TAKES_KEYWORDS     /* **kwargs */
} ingot_parameter_kind;

typedef struct ingot_parameter {
    ingot_name name;
    ingot_parameter_kind kind;
    bool is_keyword_only;
    const ingot_syntax *fallback; /* its default, or null */
} ingot_parameter;

typedef INGOT_LIST(ingot_parameter) ingot_parameters;

/* A node of the graph file: `best, at: top_k(x, 3)`. */
typedef struct ingot_definition {
    const char *label; /* its key */
    ingot_names names;
    bool unpacks; /* the key holds a comma */
    const ingot_syntax *syntax;
} ingot_definition;

typedef INGOT_LIST(ingot_definition) ingot_definitions;

/* A function, or a lambda, which has no nodes. */
typedef struct ingot_procedure {
    const char *name;
    ingot_parameters parameters;
    ingot_definitions nodes, unused; /* those that the result needs and the others, each in order */
    const ingot_syntax *result;
} ingot_procedure;

ingot_syntax *ingot_new_syntax(ingot_session *session, ingot_syntax_kind kind, ingot_location at);
ingot_syntax *ingot_new_literal(ingot_session *session, const ingot_value *value, ingot_location at);

/* What all the expressions of one graph share. */
typedef struct ingot_parsing {
    ingot_builder *b;
    int tokens; /* so far, against INGOT_MAX_TOKENS */
} ingot_parsing;

/* Each parses the whole of a scalar. */
const ingot_syntax *ingot_parse_expression(ingot_parsing *parsing, const ingot_yaml *scalar);
/* The same, but that `?` is None. */
const ingot_syntax *ingot_parse_type(ingot_parsing *parsing, const ingot_yaml *scalar);
/* Appends "x, axis=None" to `parameters`. */
void ingot_parse_parameters(ingot_parsing *parsing, const ingot_yaml *scalar, ingot_parameters *parameters);
/* "a" or "a, b", as a definition that has no syntax yet. */
ingot_definition ingot_parse_key(ingot_parsing *parsing, const ingot_yaml *scalar);
/* `what` is the name's role: "an input". */
ingot_name ingot_parse_name(ingot_parsing *parsing, const ingot_yaml *scalar, const char *what);

#endif
