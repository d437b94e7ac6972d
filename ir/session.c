/* The arena, its containers, and error reporting. */
#include "ir/session.h"
#include "runtime/basics.h"
#include "runtime/system.h"
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Chunks grow, so that a large graph lies on huge pages and its walks seldom miss the TLB. */
enum { FIRST_CHUNK_BYTES = 1 << 16, LAST_CHUNK_BYTES = 4 << 20, ALIGNMENT = 16, QUOTED_CHARACTERS = 120 };

struct ingot_chunk {
    struct ingot_chunk *next;
    size_t used; /* of `bytes` */
    size_t size; /* with this header */
    alignas(ALIGNMENT) char bytes[];
};

struct ingot_cleanup {
    struct ingot_cleanup *next;
    void (*run)(void *);
    void *argument;
};

struct ingot_table_entry {
    const void *key, *value;
};

void ingot_session_release(ingot_session *session) {
    for (struct ingot_cleanup *c = session->cleanups; c; c = c->next)
        c->run(c->argument);
    while (session->chunks) {
        struct ingot_chunk *next = session->chunks->next;
        ingot_system_release(nullptr, session->chunks, session->chunks->size);
        session->chunks = next;
    }
    session->cleanups = nullptr;
}

void ingot_on_release(ingot_session *session, void (*cleanup)(void *), void *argument) {
    struct ingot_cleanup *c = INGOT_NEW(session, struct ingot_cleanup, 1);
    *c = (struct ingot_cleanup){session->cleanups, cleanup, argument};
    session->cleanups = c;
}

bool ingot_try(ingot_session *session, void (*step)(void *), void *argument) {
    jmp_buf here, *outer = session->on_error;
    session->on_error = &here;
    if (setjmp(here)) {
        session->on_error = outer;
        return false;
    }
    step(argument);
    session->on_error = outer;
    return true;
}

void ingot_session_fail(ingot_session *session, const char *format, ...) {
    if (session->owner) session = session->owner;
    char message[sizeof session->error]; /* an argument may be the previous error */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    memcpy(session->error, message, strlen(message) + 1);
    session->error_at = session->at;
    if (!session->on_error) {
        fprintf(stderr, "error outside ingot_try: %s\n", message);
        abort();
    }
    longjmp(*session->on_error, 1);
}

void ingot_move_to(ingot_session *session, ingot_location at) {
    if (!at.source) return;
    at.node = session->at.node;
    session->at = at;
}

[[noreturn]] void ingot_fail_at(ingot_session *session, ingot_location at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *message = ingot_vformat(session, format, arguments);
    va_end(arguments);
    ingot_move_to(session, at);
    ingot_session_fail(session, "%s", message);
}

static const char *skip_characters(const char *text, const char *end, int count) {
    for (; text < end && count > 0; count--)
        do
            text++;
        while (text < end && (*text & 0xC0) == 0x80);
    return text;
}

/* A long line is cut to a window around the caret. */
static void quote_line(FILE *out, const ingot_location *at, bool colour) {
    const char *line = at->source->text;
    if (strncmp(line, "\xEF\xBB\xBF", 3) == 0) line += 3;
    for (int number = 1; number < at->line; number++) {
        line += strcspn(line, "\r\n");
        if (!*line) return;
        line += line[0] == '\r' && line[1] == '\n' ? 2 : 1;
    }
    const char *end = line + strcspn(line, "\r\n");
    int hidden = at->column > QUOTED_CHARACTERS ? at->column - QUOTED_CHARACTERS / 2 : 0;
    line = skip_characters(line, end, hidden);
    end = skip_characters(line, end, QUOTED_CHARACTERS);
    fputs("  ", out);
    for (const char *c = line; c < end; c++)
        fputc((unsigned char)*c < ' ' ? ' ' : *c, out);
    int indent = at->column > hidden ? at->column - hidden - 1 : 0;
    fprintf(out, "\n  %*s%s\n", indent, "", colour ? "\033[1;32m^\033[0m" : "^");
}

char *ingot_diagnostic(const ingot_location *at, const char *message, bool colour) {
    char *text = nullptr;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return nullptr;
    if (colour) fputs("\033[1m", out);
    fputs(at->source ? at->source->path : "ingot", out);
    if (at->source && at->line) fprintf(out, ":%d:%d", at->line, at->column ? at->column : 1);
    fputs(colour ? ": \033[31merror:\033[0m " : ": error: ", out);
    if (at->node) fprintf(out, "%s: ", at->node);
    fprintf(out, "%s\n", message);
    if (at->source && at->source->text && at->line) quote_line(out, at, colour);
    fclose(out);
    return text;
}

/* A chunk with room for `bytes`. A large block gets its own, behind the current one, which still has room. */
static struct ingot_chunk *add_chunk(ingot_session *session, size_t bytes) {
    struct ingot_chunk *current = session->chunks;
    size_t usual = current ? 2 * current->size : FIRST_CHUNK_BYTES;
    if (usual > LAST_CHUNK_BYTES) usual = LAST_CHUNK_BYTES;
    bool is_large = bytes > usual / 4;
    size_t size = is_large ? ingot_round_up(sizeof *current + bytes, INGOT_LINE_BYTES) : usual;
    struct ingot_chunk *chunk = ingot_system_allocate(nullptr, size);
    if (!chunk) ingot_session_fail(session, "out of memory");
    if (size < INGOT_MAPPED_BYTES) memset(chunk, 0, size);
    struct ingot_chunk **link = is_large && current ? &current->next : &session->chunks;
    *chunk = (struct ingot_chunk){.next = *link, .size = size};
    return *link = chunk;
}

void *ingot_allocate(ingot_session *session, size_t count, size_t size) {
    size_t bytes;
    if (ckd_mul(&bytes, count, size) || bytes > SIZE_MAX / 4) ingot_session_fail(session, "out of memory");
    /* Most requests are for a few pointers. Bytes get the most alignment, since they may hold anything. */
    size_t alignment = size % ALIGNMENT == sizeof(void *) ? sizeof(void *) : ALIGNMENT;
    struct ingot_chunk *chunk = session->chunks;
    size_t start = chunk ? (chunk->used + alignment - 1) & ~(alignment - 1) : 0;
    if (!chunk || sizeof *chunk + start + bytes > chunk->size) {
        chunk = add_chunk(session, bytes);
        start = 0;
    }
    chunk->used = start + bytes;
    return chunk->bytes + start;
}

ingot_mark ingot_mark_arena(const ingot_session *session) {
    return (ingot_mark){session->chunks, session->chunks ? session->chunks->used : 0};
}

void ingot_rewind(ingot_session *session, ingot_mark mark) {
    struct ingot_chunk *chunk = session->chunks;
    if (!chunk) return;
    size_t kept = chunk == mark.chunk ? mark.used : 0;
    memset(chunk->bytes + kept, 0, chunk->used - kept);
    chunk->used = kept;
}

typedef struct pages {
    void *start;
    size_t bytes;
} pages;

static void release_pages(void *argument) {
    const pages *p = argument;
    if (p->start) ingot_system_release(nullptr, p->start, p->bytes);
}

void *ingot_allocate_weights(ingot_session *session, size_t bytes) {
    pages *p = INGOT_NEW(session, pages, 1);
    ingot_on_release(session, release_pages, p);
    *p = (pages){ingot_system_allocate(nullptr, bytes), bytes};
    if (!p->start) ingot_session_fail(session, "out of memory");
    return memset(p->start, 0, bytes);
}

char *ingot_vformat(ingot_session *session, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(nullptr, 0, format, again) + 1;
    va_end(again);
    char *text = INGOT_NEW(session, char, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *ingot_format(ingot_session *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = ingot_vformat(session, format, arguments);
    va_end(arguments);
    return text;
}

void *ingot_grow(ingot_session *session, void *items, int count, int *capacity, size_t size) {
    if (count > INT32_MAX / 2) ingot_session_fail(session, "out of memory");
    *capacity = count ? 2 * count : 4;
    void *larger = ingot_allocate(session, (size_t)*capacity, size);
    return count ? memcpy(larger, items, (size_t)count * size) : larger;
}

static struct ingot_table_entry *find_entry(const ingot_table *table, const void *key) {
    size_t at = (size_t)(((uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15)) >> 32);
    for (;; at++) {
        struct ingot_table_entry *entry = &table->entries[at & (table->capacity - 1)];
        if (entry->key == key || !entry->key) return entry;
    }
}

void *ingot_table_get(const ingot_table *table, const void *key) {
    return table->capacity ? (void *)find_entry(table, key)->value : nullptr;
}

void ingot_table_put(ingot_session *session, ingot_table *table, const void *key, const void *value) {
    if (2 * table->count >= table->capacity) {
        ingot_table larger = {.count = table->count, .capacity = table->capacity ? 4 * table->capacity : 8};
        larger.entries = INGOT_NEW(session, struct ingot_table_entry, larger.capacity);
        for (size_t k = 0; k < table->capacity; k++)
            if (table->entries[k].key) *find_entry(&larger, table->entries[k].key) = table->entries[k];
        *table = larger;
    }
    struct ingot_table_entry *entry = find_entry(table, key);
    table->count += !entry->key;
    *entry = (struct ingot_table_entry){key, value};
}
