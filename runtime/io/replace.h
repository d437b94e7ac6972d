/* Writing a file so that it appears whole or not at all, whatever stops the program. */
#ifndef INGOT_RUNTIME_IO_REPLACE_H
#define INGOT_RUNTIME_IO_REPLACE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct ingot_replacement {
    FILE *stream; /* write here */
    char path[PATH_MAX];
    bool is_direct; /* `path` is a device or a pipe, which cannot be replaced */
} ingot_replacement;

/* These two return false with errno set, and then leave nothing to abandon. A link is followed, and an old
 * file's permissions are kept; `mode` is for a new one, less the umask. */
bool ingot_begin_replacement(ingot_replacement *replacement, const char *path, int mode);
bool ingot_finish_replacement(ingot_replacement *replacement);
/* Keeps the old file. Does nothing once the replacement is finished. */
void ingot_abandon_replacement(ingot_replacement *replacement);

#endif
