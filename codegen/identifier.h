/* A graph's names as identifiers of C and C++. */
#ifndef INGOT_CODEGEN_IDENTIFIER_H
#define INGOT_CODEGEN_IDENTIFIER_H

#include "ir/session.h"

/* Names that must differ. It starts as all zeros. */
typedef struct ingot_namespace {
    INGOT_LIST(const char *) names;
    bool is_suffix; /* each name follows a prefix, so none is reserved */
} ingot_namespace;

/* `wanted`, with `_` for any other character, and `_` appended while it is reserved or already taken. */
const char *ingot_new_identifier(ingot_session *session, ingot_namespace *space, const char *wanted);
bool ingot_is_identifier(const char *text);
const char *ingot_upper_case(ingot_session *session, const char *text);

#endif
