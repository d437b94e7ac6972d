/* Dictionaries, spelling suggestions and the names of dtypes. */
#include "frontend/names.h"
#include <ctype.h>
#include <string.h>
#include <strings.h>

typedef struct entry {
    const char *key;
    const void *value;
    struct entry *next;
} entry;

static const void *hash_of(const char *key) {
    uint64_t hash = 0xcbf29ce484222325; /* FNV-1a */
    for (; *key; key++)
        hash = (hash ^ (unsigned char)*key) * 0x100000001b3;
    return (const void *)(uintptr_t)(hash | 1); // NOLINT(performance-no-int-to-ptr): only ever compared
}

void *ingot_lookup(const ingot_dictionary *dictionary, const char *key) {
    for (const entry *e = ingot_table_get(&dictionary->chains, hash_of(key)); e; e = e->next)
        if (!strcmp(e->key, key)) return (void *)e->value;
    return nullptr;
}

void ingot_define(ingot_session *session, ingot_dictionary *dictionary, const char *key, const void *value) {
    const void *hash = hash_of(key);
    entry *e = INGOT_NEW(session, entry, 1);
    *e = (entry){key, value, ingot_table_get(&dictionary->chains, hash)};
    ingot_table_put(session, &dictionary->chains, hash, e);
}

enum { LONGEST_COMPARED = 63 };

static int smaller(int x, int y) {
    return x < y ? x : y;
}

static bool same_letter(char x, char y) {
    return tolower((unsigned char)x) == tolower((unsigned char)y);
}

/* How many insertions, deletions, substitutions and swaps of neighbours turn one text into the other. */
static int edit_distance(const char *x, int x_length, const char *y, int y_length) {
    /* Generated names differ in a few characters, and there may be many of them. */
    for (; x_length && y_length && same_letter(*x, *y); x_length--, y_length--)
        x++, y++;
    while (x_length && y_length && same_letter(x[x_length - 1], y[y_length - 1]))
        x_length--, y_length--;
    int rows[3][LONGEST_COMPARED + 1] = {{}};
    for (int i = 0; i <= x_length; i++) {
        int *row = rows[i % 3];
        const int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        for (int j = 0; j <= y_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] =
                smaller(smaller(above[j], row[j - 1]) + 1, above[j - 1] + !same_letter(x[i - 1], y[j - 1]));
            if (i > 1 && j > 1 && same_letter(x[i - 1], y[j - 2]) && same_letter(x[i - 2], y[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[x_length % 3][y_length];
}

void ingot_suggest(ingot_suggestion *suggestion, const char *candidate) {
    size_t wanted_length = strlen(suggestion->wanted), length = strlen(candidate);
    if (wanted_length > LONGEST_COMPARED || length > LONGEST_COMPARED) return;
    int distance = edit_distance(suggestion->wanted, (int)wanted_length, candidate, (int)length);
    if (distance > (int)wanted_length / 3 || (suggestion->best && distance >= suggestion->distance)) return;
    suggestion->best = candidate;
    suggestion->distance = distance;
}

const char *ingot_suggestion_text(ingot_session *session, const ingot_suggestion *suggestion) {
    return suggestion->best ? ingot_format(session, "; did you mean '%s'?", suggestion->best) : "";
}

ingot_words ingot_split_words(ingot_session *session, const char *text) {
    ingot_words words = {};
    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        int length = (int)strcspn(text, " ");
        INGOT_PUSH(session, words, ingot_format(session, "%.*s", length, text));
        text += length;
    }
    return words;
}

const char *ingot_join_words(ingot_session *session, ingot_words words, const char *separator) {
    size_t bytes = 1;
    for (int k = 0; k < words.count; k++)
        bytes += strlen(separator) + strlen(words.items[k]);
    char *text = INGOT_NEW(session, char, bytes), *end = text;
    for (int k = 0; k < words.count; k++)
        end = stpcpy(k ? stpcpy(end, separator) : end, words.items[k]);
    return text;
}

const char *ingot_alternatives_text(ingot_session *session, ingot_words words) {
    if (words.count < 2) return words.count ? words.items[0] : "nothing";
    const char *last = words.items[--words.count];
    return ingot_format(session, "%s or %s", ingot_join_words(session, words, ", "), last);
}

const char *ingot_without_tf(const char *name) {
    return strncmp(name, "tf.", 3) ? name : name + 3;
}

ingot_type ingot_find_dtype(const char *name) {
    static const struct {
        const char *name;
        ingot_type dtype;
    } synonyms[] = {{"half", INGOT_FLOAT16}, {"float", INGOT_FLOAT32}, {"double", INGOT_FLOAT64}};
    name = ingot_without_tf(name);
    for (ingot_type dtype = 0; dtype < INGOT_DTYPE_COUNT; dtype++)
        if (!strcasecmp(name, ingot_type_name(dtype))) return dtype;
    for (size_t k = 0; k < INGOT_COUNT_OF(synonyms); k++)
        if (!strcasecmp(name, synonyms[k].name)) return synonyms[k].dtype;
    return INGOT_NO_DTYPE;
}

void ingot_suggest_dtypes(ingot_suggestion *suggestion) {
    for (ingot_type dtype = 0; dtype < INGOT_DTYPE_COUNT; dtype++)
        ingot_suggest(suggestion, ingot_type_name(dtype));
}
