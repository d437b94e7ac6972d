/* Finding things by name, and the nearest name when that fails. */
#ifndef INGOT_FRONTEND_NAMES_H
#define INGOT_FRONTEND_NAMES_H

#include "ir/session.h"
#include "ir/type.h"

/* A hash table from text to pointers that starts as all zeros. Keys are not copied. */
typedef struct ingot_dictionary {
    ingot_table chains; /* by the key's hash */
} ingot_dictionary;

void *ingot_lookup(const ingot_dictionary *dictionary, const char *key); /* Null if it is missing */
void ingot_define(ingot_session *session, ingot_dictionary *dictionary, const char *key, const void *value);

/* The search for what a misspelt name was meant to be. It starts as {.wanted = name}. */
typedef struct ingot_suggestion {
    const char *wanted;
    const char *best; /* Null until a candidate is close enough */
    int distance;
} ingot_suggestion;

void ingot_suggest(ingot_suggestion *suggestion, const char *candidate);
/* "; did you mean 'BEST'?", or "". */
const char *ingot_suggestion_text(ingot_session *session, const ingot_suggestion *suggestion);

/* The words of a text that spaces part. */
typedef INGOT_LIST(const char *) ingot_words;
ingot_words ingot_split_words(ingot_session *session, const char *text);
/* The words, with `separator` between each two. */
const char *ingot_join_words(ingot_session *session, ingot_words words, const char *separator);
/* "a, b or c" */
const char *ingot_alternatives_text(ingot_session *session, ingot_words words);

enum { INGOT_NO_DTYPE = -1 };

/* The dtype of that name, such as "float32", "half" or "tf.int64", or INGOT_NO_DTYPE. */
ingot_type ingot_find_dtype(const char *name);
void ingot_suggest_dtypes(ingot_suggestion *suggestion);
/* `name` less a leading "tf.". */
const char *ingot_without_tf(const char *name);

#endif
