/* Cuts a YAML scalar into the tokens of Python's expressions. */
#ifndef INGOT_FRONTEND_SYNTAX_LEXER_H
#define INGOT_FRONTEND_SYNTAX_LEXER_H

#include "frontend/syntax/yaml.h"
#include "frontend/value.h"

typedef enum ingot_token_kind {
    INGOT_TOKEN_END,
    INGOT_TOKEN_NAME,
    INGOT_TOKEN_LITERAL, /* a number, a string, True, False, None or ... */
    INGOT_TOKEN_SYMBOL   /* punctuation, an operator or `lambda` */
} ingot_token_kind;

typedef struct ingot_token {
    ingot_token_kind kind;
    const char *text; /* as written; not terminated */
    int length;
    const ingot_value *value; /* of a literal */
    ingot_location at;
} ingot_token;

typedef struct ingot_lexer {
    ingot_builder *b;
    const ingot_yaml *scalar;
    ingot_token token; /* the current one */
    ingot_cursor cursor;
} ingot_lexer;

/* A lexer at the first token. */
ingot_lexer ingot_start_lexer(ingot_builder *b, const ingot_yaml *scalar);
void ingot_next_token(ingot_lexer *lexer);

#endif
