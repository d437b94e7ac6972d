/* Builds the tree of yaml.h from libyaml's events, and finds where a scalar's characters are written. */
#include "frontend/syntax/yaml.h"
#include "frontend/limits.h"
#include "frontend/names.h"
#include <string.h>
#include <yaml.h>

/* ---- Places ---- */

static bool continues_character(char byte) {
    return (byte & 0xC0) == 0x80;
}

static bool is_one_of(char c, const char *set) {
    return c && strchr(set, c);
}

static bool is_blank(char c) {
    return is_one_of(c, " \t\r\n");
}

/* The bytes of the line break at `raw`, by YAML 1.1's list, or 0. */
static size_t line_break_bytes(const char *raw) {
    static const char *const breaks[] = {"\r\n", "\n", "\r", "\xC2\x85", "\xE2\x80\xA8", "\xE2\x80\xA9"};
    if (*raw >= ' ' && *raw <= '~') return 0;
    for (size_t k = 0; k < INGOT_COUNT_OF(breaks); k++)
        if (!strncmp(raw, breaks[k], strlen(breaks[k]))) return strlen(breaks[k]);
    return 0;
}

static void step(ingot_cursor *cursor) {
    size_t line_break = line_break_bytes(cursor->raw);
    if (line_break) {
        cursor->raw += line_break;
        cursor->at.line++;
        cursor->at.column = 1;
    } else if (*cursor->raw) {
        while (continues_character(*++cursor->raw)) {
        }
        cursor->at.column++;
    }
}

static void skip_blanks(ingot_cursor *cursor) {
    while (is_blank(*cursor->raw))
        step(cursor);
}

static void skip_until(ingot_cursor *cursor, const char *ends) {
    while (*cursor->raw && !is_one_of(*cursor->raw, ends))
        step(cursor);
}

/* How many characters the escape at `raw` has. */
static int escape_length(const char *raw) {
    return raw[1] == 'x' ? 4 : raw[1] == 'u' ? 6 : raw[1] == 'U' ? 10 : 2;
}

static void skip_escape(ingot_cursor *cursor) {
    for (int count = escape_length(cursor->raw); count > 0; count--)
        step(cursor);
}

/* Folding and indentation change only blanks, so the text and its source agree on everything else, but for
 * escapes and for the doubled quote of a single-quoted scalar. */
void ingot_yaml_follow(const ingot_yaml *scalar, ingot_cursor *cursor, int from, int to) {
    if (!cursor->raw) return;
    bool doubles_quotes = !scalar->is_plain && scalar->start.raw[-1] == '\'';
    for (int k = from; k <= to && k < scalar->length; k++) {
        if (is_blank(scalar->text[k]) || continues_character(scalar->text[k])) continue;
        skip_blanks(cursor);
        while (scalar->has_escapes && *cursor->raw == '\\' && is_one_of(cursor->raw[1], "nrt \t\r\n")) {
            skip_escape(cursor);
            skip_blanks(cursor);
        }
        if (k == to) break;
        if (scalar->has_escapes && *cursor->raw == '\\') {
            skip_escape(cursor);
        } else {
            if (doubles_quotes && *cursor->raw == '\'') step(cursor);
            step(cursor);
        }
    }
}

/* ---- Reading ---- */

typedef struct reader {
    ingot_session *session;
    const char *text; /* past any byte order mark */
    ingot_source source;
    yaml_parser_t parser;
    yaml_event_t event;
    ingot_cursor cursor; /* only moves forwards, so finding every scalar takes one pass */
    ingot_dictionary anchors;
} reader;

static void release_reader(void *argument) {
    reader *r = argument;
    yaml_event_delete(&r->event);
    yaml_parser_delete(&r->parser);
}

static ingot_location place_of(reader *r, yaml_mark_t mark) {
    return (ingot_location){&r->source, (int)mark.line + 1, (int)mark.column + 1};
}

static ingot_cursor seek(ingot_cursor cursor, ingot_location at) {
    while (*cursor.raw &&
           (cursor.at.line < at.line || (cursor.at.line == at.line && cursor.at.column < at.column)))
        step(&cursor);
    return cursor;
}

static const char *line_text(reader *r, int number) {
    ingot_cursor top = {r->source.text, {&r->source, 1, 1}};
    const char *line = seek(top, (ingot_location){.line = number, .column = 1}).raw;
    return ingot_format(r->session, "%.*s", (int)strcspn(line, "\r\n"), line);
}

static const char colon_advice[] = "; a key is followed by an ASCII ':' and a plain space";

/* Whether a word and a colon start the text, and yet YAML sees no key there. */
static bool has_false_key(const char *text) {
    text += strspn(text, " ");
    const char *end = text + strcspn(text, ": ([{\"'#\xEF");
    return end > text && (*end == ':' ? end[1] && !is_blank(end[1]) : !strncmp(end, "\xEF\xBC\x9A", 3));
}

/* What most likely made YAML stumble on the line of `at`. */
static const char *advice(reader *r, ingot_location at) {
    if (!r->source.text) return "";
    const char *line = line_text(r, at.line);
    if (has_false_key(line) || has_false_key(line_text(r, at.line - 1))) return colon_advice;
    if (!strncmp(line, "```", 3)) return "; remove Markdown's ``` lines";
    if (line[strspn(line, " ")] == '\t') return "; indent with spaces, since YAML takes no tabs";
    const char *value = strstr(line, ": ");
    value = value ? value + 1 : line + strspn(line, " -");
    value += strspn(value, " ");
    if (*value == '[' || *value == '{' || strstr(value, ": "))
        return "; an expression or type needs quotes if it starts with '[', holds ': ', or has brackets or "
               "commas inside [ ] or { }";
    if (*value == '\'' || *value == '"') return "; quotes must go around the whole expression";
    return "";
}

[[noreturn]] static void fail_to_parse(reader *r) {
    const yaml_parser_t *parser = &r->parser;
    const char *problem = parser->problem ? parser->problem : "out of memory";
    if (parser->error == YAML_READER_ERROR) {
        if (parser->encoding == YAML_UTF8_ENCODING) r->source.text = r->text;
        ingot_cursor cursor = {r->source.text, {&r->source, 1, 1}};
        while (cursor.raw && *cursor.raw && (size_t)(cursor.raw - r->source.text) < parser->problem_offset)
            step(&cursor);
        ingot_fail_at(r->session, cursor.at, "the file is not UTF-8 text: %s", problem);
    }
    ingot_location at = place_of(r, parser->problem_mark);
    ingot_fail_at(r->session, at, "invalid YAML: %s%s%s%s", problem, parser->context ? " " : "",
                  parser->context ? parser->context : "", advice(r, at));
}

static yaml_event_type_t next_event(reader *r) {
    yaml_event_delete(&r->event);
    if (!yaml_parser_parse(&r->parser, &r->event)) fail_to_parse(r);
    return r->event.type;
}

static ingot_yaml *new_value(reader *r, ingot_yaml_kind kind, const yaml_char_t *anchor,
                             const yaml_char_t *tag) {
    static const char standard_tags[] = "tag:yaml.org,2002:";
    ingot_yaml *yaml = INGOT_NEW(r->session, ingot_yaml, 1);
    yaml->kind = kind;
    yaml->at = place_of(r, r->event.start_mark);
    if (tag && strncmp((const char *)tag, standard_tags, strlen(standard_tags)) != 0)
        ingot_fail_at(r->session, yaml->at, "unknown YAML tag '%s'", (const char *)tag);
    if (anchor)
        ingot_define(r->session, &r->anchors, ingot_format(r->session, "%s", (const char *)anchor), yaml);
    return yaml;
}

/* From where a scalar's event starts to where its text does. */
static ingot_cursor start_of_text(ingot_cursor cursor, yaml_scalar_style_t style) {
    while (is_one_of(*cursor.raw, "&!#")) { /* an anchor, a tag, or a comment after one */
        skip_until(&cursor, *cursor.raw == '#' ? "\r\n" : " \t\r\n");
        skip_blanks(&cursor);
    }
    if (style == YAML_LITERAL_SCALAR_STYLE || style == YAML_FOLDED_SCALAR_STYLE) skip_until(&cursor, "\r\n");
    if (style != YAML_PLAIN_SCALAR_STYLE) step(&cursor);
    return cursor;
}

static const ingot_yaml *read_scalar(reader *r, bool in_flow) {
    const yaml_char_t *tag = r->event.data.scalar.tag;
    yaml_scalar_style_t style = r->event.data.scalar.style;
    ingot_yaml *yaml = new_value(r, INGOT_YAML_SCALAR, r->event.data.scalar.anchor, tag);
    yaml->length = (int)r->event.data.scalar.length;
    yaml->text = memcpy(INGOT_NEW(r->session, char, (size_t)yaml->length + 1), r->event.data.scalar.value,
                        (size_t)yaml->length);
    yaml->size = 1 + yaml->length / INGOT_TEXT_BYTES_AN_ITEM; /* so that aliases of a long text count too */
    yaml->is_plain = style == YAML_PLAIN_SCALAR_STYLE && !(tag && !strcmp((const char *)tag, YAML_STR_TAG));
    yaml->is_in_flow = in_flow;
    yaml->has_escapes = style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
    yaml->start.at = yaml->at;
    if (r->cursor.raw && yaml->length) {
        r->cursor = seek(r->cursor, yaml->at);
        yaml->start = start_of_text(r->cursor, style);
    }
    return yaml;
}

static const ingot_yaml *read_alias(reader *r) {
    const char *name = (const char *)r->event.data.alias.anchor;
    ingot_location at = place_of(r, r->event.start_mark);
    const ingot_yaml *yaml = ingot_lookup(&r->anchors, name);
    if (!yaml) ingot_fail_at(r->session, at, "the alias '*%s' has no anchor '&%s' before it", name, name);
    if (!yaml->size)
        ingot_fail_at(r->session, at, "the alias '*%s' stands inside the value that it names", name);
    return yaml;
}

static void add_entry(reader *r, ingot_yaml *mapping, ingot_dictionary *keys, ingot_yaml_entry entry) {
    if (mapping->entries.count == INGOT_MAX_ENTRIES)
        ingot_fail_at(r->session, entry.key->at, "a mapping has at most %d entries", INGOT_MAX_ENTRIES);
    ingot_define(r->session, keys, entry.key->text, entry.key);
    INGOT_PUSH(r->session, mapping->entries, entry);
}

/* Applies `<<: source`: its entries fill in for the keys that the mapping lacks. */
static void merge(reader *r, ingot_yaml *mapping, ingot_dictionary *keys, const ingot_yaml *source) {
    if (source->kind == INGOT_YAML_SCALAR) ingot_fail_at(r->session, source->at, "'<<' merges only mappings");
    for (int k = 0; k < source->entries.count; k++) {
        ingot_yaml_entry entry = source->entries.items[k];
        if (!entry.key)
            merge(r, mapping, keys, entry.value);
        else if (!ingot_lookup(keys, entry.key->text))
            add_entry(r, mapping, keys, entry);
    }
}

static const ingot_yaml *read_value(reader *r, int depth, bool in_flow);

/* Reads a value inside `parent`, whose size so far is `*size`. */
static const ingot_yaml *read_child(reader *r, ingot_yaml *parent, int *size, int depth, bool in_flow) {
    const ingot_yaml *child = read_value(r, depth + 1, in_flow);
    *size += child->size;
    if (child->depth >= parent->depth) parent->depth = child->depth + 1;
    if (*size > INGOT_MAX_YAML_SIZE)
        ingot_fail_at(r->session, parent->at, "the file holds more than %d values, with its aliases expanded",
                      INGOT_MAX_YAML_SIZE);
    return child;
}

static const ingot_yaml *read_sequence(reader *r, int depth) {
    bool in_flow = r->event.data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    ingot_yaml *yaml = new_value(r, INGOT_YAML_SEQUENCE, r->event.data.sequence_start.anchor,
                                 r->event.data.sequence_start.tag);
    int size = 1;
    while (next_event(r) != YAML_SEQUENCE_END_EVENT)
        INGOT_PUSH(r->session, yaml->entries, {nullptr, read_child(r, yaml, &size, depth, in_flow)});
    yaml->size = size;
    return yaml;
}

static const ingot_yaml *read_mapping(reader *r, int depth) {
    bool in_flow = r->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    ingot_yaml *yaml =
        new_value(r, INGOT_YAML_MAPPING, r->event.data.mapping_start.anchor, r->event.data.mapping_start.tag);
    ingot_dictionary keys = {};
    const ingot_yaml *merged = nullptr;
    int size = 1;
    while (next_event(r) != YAML_MAPPING_END_EVENT) {
        const ingot_yaml *key = read_child(r, yaml, &size, depth, in_flow);
        if (key->kind != INGOT_YAML_SCALAR || strlen(key->text) != (size_t)key->length)
            ingot_fail_at(r->session, key->at, "a key must be a name%s", advice(r, key->at));
        const ingot_yaml *earlier = ingot_lookup(&keys, key->text);
        if (earlier)
            ingot_fail_at(r->session, key->at, "'%s' is given twice; the first is on line %d", key->text,
                          earlier->at.line);
        next_event(r);
        const ingot_yaml *value = read_child(r, yaml, &size, depth, in_flow);
        if (key->is_plain && !strcmp(key->text, "<<")) {
            ingot_define(r->session, &keys, key->text, key);
            merged = value;
        } else {
            add_entry(r, yaml, &keys, (ingot_yaml_entry){key, value});
        }
    }
    if (merged) merge(r, yaml, &keys, merged);
    yaml->size = size;
    return yaml;
}

/* Reads the value that the current event starts. Its size is 0 until it is whole. */
static const ingot_yaml *read_value(reader *r, int depth, bool in_flow) {
    const ingot_yaml *alias = r->event.type == YAML_ALIAS_EVENT ? read_alias(r) : nullptr;
    if (depth + (alias ? alias->depth : 0) > INGOT_MAX_YAML_DEPTH)
        ingot_fail_at(r->session, place_of(r, r->event.start_mark),
                      "lists and mappings are nested more than %d deep", INGOT_MAX_YAML_DEPTH);
    if (alias) return alias;
    if (r->event.type == YAML_SEQUENCE_START_EVENT) return read_sequence(r, depth);
    if (r->event.type == YAML_MAPPING_START_EVENT) return read_mapping(r, depth);
    return read_scalar(r, in_flow);
}

const ingot_yaml *ingot_parse_yaml(ingot_session *session, const char *path, const char *text, size_t bytes) {
    size_t mark_bytes = strncmp(text, "\xEF\xBB\xBF", 3) ? 0 : 3;
    reader *r = INGOT_NEW(session, reader, 1);
    r->session = session;
    r->text = text + mark_bytes;
    if (!yaml_parser_initialize(&r->parser)) ingot_session_fail(session, "out of memory");
    ingot_on_release(session, release_reader, r);
    yaml_parser_set_input_string(&r->parser, (const unsigned char *)r->text, bytes - mark_bytes);
    r->source.path = path;
    next_event(r);
    /* libyaml reads UTF-16 too, whose lines cannot be quoted. */
    if (r->event.data.stream_start.encoding == YAML_UTF8_ENCODING) r->source.text = r->text;
    r->cursor = (ingot_cursor){r->source.text, {&r->source, 1, 1}};

    const ingot_yaml *root = nullptr;
    while (next_event(r) == YAML_DOCUMENT_START_EVENT) {
        next_event(r);
        const ingot_yaml *document = read_value(r, 0, false);
        next_event(r);
        if (ingot_yaml_is_null(document)) continue;
        if (root)
            ingot_fail_at(session, document->at,
                          "a graph file holds one YAML document, and this is a second");
        root = document;
    }
    return root;
}

/* ---- Looking at the tree ---- */

ingot_yaml ingot_yaml_text(const char *text, ingot_location at) {
    return (ingot_yaml){.at = at,
                        .text = text,
                        .length = (int)strlen(text),
                        .is_plain = true,
                        .start = {at.source ? text : nullptr, at}};
}

bool ingot_yaml_is_null(const ingot_yaml *yaml) {
    return !yaml ||
           (yaml->is_plain && (!yaml->length || !strcmp(yaml->text, "~") || !strcmp(yaml->text, "null")));
}

const ingot_yaml *ingot_yaml_get(const ingot_yaml *mapping, const char *key) {
    for (int k = 0; k < mapping->entries.count; k++)
        if (!strcmp(mapping->entries.items[k].key->text, key)) return mapping->entries.items[k].value;
    return nullptr;
}

void ingot_yaml_expect(ingot_session *session, const ingot_yaml *yaml, ingot_yaml_kind kind,
                       const char *what) {
    static const char *const kinds[] = {"text", "a list", "a mapping"};
    bool is_empty = yaml->is_plain && !yaml->length;
    if (yaml->kind != kind || is_empty)
        ingot_fail_at(session, yaml->at, "%s, but this is %s%s", what, is_empty ? "empty" : kinds[yaml->kind],
                      yaml->text && has_false_key(yaml->text) ? colon_advice : "");
    if (kind == INGOT_YAML_SCALAR && strlen(yaml->text) != (size_t)yaml->length)
        ingot_fail_at(session, yaml->at, "%s, but this holds a zero byte", what);
}

ingot_yaml_entries ingot_yaml_mapping(ingot_session *session, const ingot_yaml *yaml, const char *what) {
    if (ingot_yaml_is_null(yaml)) return (ingot_yaml_entries){};
    ingot_yaml_expect(session, yaml, INGOT_YAML_MAPPING, what);
    return yaml->entries;
}

ingot_yaml_items ingot_yaml_list(ingot_session *session, const ingot_yaml *yaml) {
    ingot_yaml_items items = {};
    if (ingot_yaml_is_null(yaml)) return items;
    if (yaml->entries.count > INGOT_MAX_ENTRIES)
        ingot_fail_at(session, yaml->at, "this list has more than %d entries", INGOT_MAX_ENTRIES);
    if (yaml->kind != INGOT_YAML_SEQUENCE) INGOT_PUSH(session, items, yaml);
    for (int k = 0; yaml->kind == INGOT_YAML_SEQUENCE && k < yaml->entries.count; k++)
        INGOT_PUSH(session, items, yaml->entries.items[k].value);
    return items;
}

void ingot_yaml_allow_keys(ingot_session *session, const ingot_yaml *mapping, const char *keys) {
    ingot_words allowed = ingot_split_words(session, keys);
    for (int k = 0; k < mapping->entries.count; k++) {
        const ingot_yaml *key = mapping->entries.items[k].key;
        ingot_suggestion suggestion = {.wanted = key->text};
        for (int word = 0; word < allowed.count; word++)
            ingot_suggest(&suggestion, allowed.items[word]);
        if (suggestion.best && !strcmp(suggestion.best, key->text)) continue;
        ingot_fail_at(session, key->at, "unknown key '%s'%s", key->text,
                      suggestion.best ? ingot_suggestion_text(session, &suggestion)
                                      : ingot_format(session, "; expected %s",
                                                     ingot_alternatives_text(session, allowed)));
    }
}
