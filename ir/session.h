/* One compilation's memory and its way of failing.
 *
 * Everything is allocated in the session's arena and released with it, so the first error can unwind
 * straight to ingot_try: no caller checks a result, and one mistake gives one message. */
#ifndef INGOT_IR_SESSION_H
#define INGOT_IR_SESSION_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#define INGOT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define INGOT_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct ingot_source {
    const char *path;
    const char *text; /* the whole file, for quoting a line; may be null */
} ingot_source;

typedef struct ingot_location {
    const ingot_source *source; /* Null if no file is at fault */
    int line, column;           /* from 1, columns in characters; 0 for the file as a whole */
    const char *node;           /* the graph node being built, or null */
} ingot_location;

typedef struct ingot_session {
    struct ingot_chunk *chunks;
    struct ingot_cleanup *cleanups;
    struct ingot_session *owner; /* if set, this is only an arena, and the owner takes its failures */
    jmp_buf *on_error;
    ingot_location at; /* where an error would be reported now */
    ingot_location error_at;
    char error[4096];
} ingot_session;

/* A session starts as all zeros. Releasing runs the cleanups, last first, and frees the arena. */
void ingot_session_release(ingot_session *session);
void ingot_on_release(ingot_session *session, void (*cleanup)(void *), void *argument);

/* Runs `step`; false if it failed. Calls may nest. */
bool ingot_try(ingot_session *session, void (*step)(void *), void *argument);
[[noreturn]] void ingot_session_fail(ingot_session *session, const char *format, ...) INGOT_PRINTF(2, 3);
/* Makes `at`, if it is a place at all, where errors are reported. The node being built stays the same. */
void ingot_move_to(ingot_session *session, ingot_location at);
[[noreturn]] void ingot_fail_at(ingot_session *session, ingot_location at, const char *format, ...)
    INGOT_PRINTF(3, 4);
/* "FILE:LINE:COLUMN: error: NODE: MESSAGE", the source line and a caret. The caller frees it. */
char *ingot_diagnostic(const ingot_location *at, const char *message, bool colour);

/* Zeroed memory. */
void *ingot_allocate(ingot_session *session, size_t count, size_t size);
/* Rewinding takes back what was allocated since the mark, where that is easy, so that it is used again while
 * it is in the cache. */
typedef struct ingot_mark {
    struct ingot_chunk *chunk;
    size_t used;
} ingot_mark;
ingot_mark ingot_mark_arena(const ingot_session *session);
void ingot_rewind(ingot_session *session, ingot_mark mark);
/* Zeros, in a multiple of 64 bytes. They are aligned and on huge pages, so a loaded model can use them in
 * place. */
void *ingot_allocate_weights(ingot_session *session, size_t bytes);
#define INGOT_NEW(session, type, count) ((type *)ingot_allocate(session, count, sizeof(type)))
char *ingot_format(ingot_session *session, const char *format, ...) INGOT_PRINTF(2, 3);
char *ingot_vformat(ingot_session *session, const char *format, va_list arguments) INGOT_PRINTF(2, 0);

/* A growing array that starts as all zeros. */
#define INGOT_LIST(type)                                                                                     \
    struct {                                                                                                 \
        type *items;                                                                                         \
        int count, capacity;                                                                                 \
    }
#define INGOT_PUSH(session, list, ...)                                                                       \
    do {                                                                                                     \
        typeof(*(list).items) pushed_ = __VA_ARGS__;                                                         \
        if ((list).count >= (list).capacity)                                                                 \
            (list).items =                                                                                   \
                ingot_grow(session, (list).items, (list).count, &(list).capacity, sizeof pushed_);           \
        (list).items[(list).count++] = pushed_;                                                              \
    } while (0)
/* Makes room in an empty list. */
#define INGOT_RESERVE(session, list, room)                                                                   \
    ((list).items = ingot_allocate(session, (size_t)((list).capacity = (room)), sizeof *(list).items))
void *ingot_grow(ingot_session *session, void *items, int count, int *capacity, size_t size);

/* A hash table from pointers to pointers that starts as all zeros. A missing key reads as null. */
typedef struct ingot_table {
    struct ingot_table_entry *entries;
    size_t count, capacity;
} ingot_table;
void *ingot_table_get(const ingot_table *table, const void *key);
void ingot_table_put(ingot_session *session, ingot_table *table, const void *key, const void *value);

#endif
