/* The files that a command makes. None appears until all are complete, and a failure keeps the old ones. */
#ifndef INGOT_DRIVER_OUTPUTS_H
#define INGOT_DRIVER_OUTPUTS_H

#include "ir/session.h"
#include <stdio.h>

typedef struct ingot_outputs {
    ingot_session *session;
    const char *const *sources; /* files that were read, which no output may replace */
    int source_count;
    INGOT_LIST(struct ingot_output *) files;
} ingot_outputs;

/* Makes any missing directories. The stream's errors are checked by ingot_finish_outputs. */
FILE *ingot_open_output(ingot_outputs *outputs, const char *path, bool is_executable);
void ingot_finish_outputs(ingot_outputs *outputs);

/* Takes the result of fopen: fails if it is null, and otherwise closes it with the session. */
FILE *ingot_own_stream(ingot_session *session, FILE *stream, const char *path);
/* Flushes the stream, and fails if anything written to it was lost. */
void ingot_check_written(ingot_session *session, FILE *stream, const char *path);
/* Fails with "cannot ACTION PATH" and errno's reason. */
[[noreturn]] void ingot_fail_on_file(ingot_session *session, const char *action, const char *path);

#endif
