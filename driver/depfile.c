/* Writes a Make rule that lists the files from which an object was compiled. */
#include "driver/depfile.h"
#include <string.h>

static void write_path(ingot_session *session, const char *path, FILE *out) {
    /* Make and Ninja share no escape for these, and Make would run what follows a semicolon. */
    if (strpbrk(path, "\n\r\t;|\\"))
        ingot_session_fail(
            session, "a depfile cannot name %s: rename it without a tab, a line break, ';', '|' or '\\'",
            path);
    for (const char *c = path; *c; c++) {
        if (strchr(" #:", *c)) putc('\\', out);
        if (*c == '$') putc('$', out);
        putc(*c, out);
    }
}

void ingot_write_depfile(ingot_session *session, const char *target, const char *const *sources, int count,
                         FILE *out) {
    write_path(session, target, out);
    putc(':', out);
    for (int k = 0; k < count; k++) {
        fputs(" \\\n  ", out);
        write_path(session, sources[k], out);
    }
    putc('\n', out);
    /* An empty rule for each weight file lets Make go on once the graph has dropped it. With `=` or `%` the
     * line would be an assignment or a pattern instead. */
    for (int k = 1; k < count; k++) {
        if (strpbrk(sources[k], "=%")) continue;
        putc('\n', out);
        write_path(session, sources[k], out);
        fputs(":\n", out);
    }
}
