/* A YAML document as a tree whose every value knows its place in the file.
 *
 * Scalars stay text, since what `on` or `1e5` means depends on where it stands. An alias is the very value
 * that it names, merge keys are applied, and a mapping's keys are distinct scalars. */
#ifndef INGOT_FRONTEND_SYNTAX_YAML_H
#define INGOT_FRONTEND_SYNTAX_YAML_H

#include "ir/session.h"

typedef enum ingot_yaml_kind { INGOT_YAML_SCALAR, INGOT_YAML_SEQUENCE, INGOT_YAML_MAPPING } ingot_yaml_kind;

/* A place in the source. */
typedef struct ingot_cursor {
    const char *raw; /* Null if only `at` is known */
    ingot_location at;
} ingot_cursor;

typedef struct ingot_yaml ingot_yaml;

typedef struct ingot_yaml_entry {
    const ingot_yaml *key; /* Null in a sequence */
    const ingot_yaml *value;
} ingot_yaml_entry;

typedef INGOT_LIST(ingot_yaml_entry) ingot_yaml_entries;
typedef INGOT_LIST(const ingot_yaml *) ingot_yaml_items;

struct ingot_yaml {
    ingot_yaml_kind kind;
    ingot_location at;
    ingot_yaml_entries entries;
    int size, depth; /* with aliases expanded */

    const char *text; /* terminated, but it may hold zeros */
    int length;
    bool is_plain;      /* written with no quotes */
    bool is_in_flow;    /* between [ ] or { }, where a comma ends a plain scalar */
    bool has_escapes;   /* written in double quotes */
    ingot_cursor start; /* of the text itself, past any anchor or quote */
};

/* `text` is terminated and outlives the session. Returns null for a file with no document. */
const ingot_yaml *ingot_parse_yaml(ingot_session *session, const char *path, const char *text, size_t bytes);
/* A scalar that comes from elsewhere. If `at` has a source, `text` lies there as it is. */
ingot_yaml ingot_yaml_text(const char *text, ingot_location at);

bool ingot_yaml_is_null(const ingot_yaml *yaml); /* Null itself, nothing, `~` or `null` */
const ingot_yaml *ingot_yaml_get(const ingot_yaml *mapping, const char *key);
/* Fails unless the value is of that kind, which `what` describes: "'nodes' maps names to nodes". */
void ingot_yaml_expect(ingot_session *session, const ingot_yaml *yaml, ingot_yaml_kind kind,
                       const char *what);
/* The entries of a mapping, as ingot_yaml_expect requires it; a null has none. */
ingot_yaml_entries ingot_yaml_mapping(ingot_session *session, const ingot_yaml *yaml, const char *what);
/* The items of a list. A null has none, and any other value is a list of one. */
ingot_yaml_items ingot_yaml_list(ingot_session *session, const ingot_yaml *yaml);
/* Fails at a key that is not among `keys`, which spaces part. */
void ingot_yaml_allow_keys(ingot_session *session, const ingot_yaml *mapping, const char *keys);

/* Moves a cursor in a scalar's source over the text's bytes [from, to), to where text[to] is written. */
void ingot_yaml_follow(const ingot_yaml *scalar, ingot_cursor *cursor, int from, int to);

#endif
