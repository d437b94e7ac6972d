/* Writes a command's files beside their old versions, and swaps them in together. */
#include "driver/outputs.h"
#include "runtime/io/replace.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct ingot_output {
    const char *path;
    ingot_replacement replacement;
} ingot_output;

void ingot_fail_on_file(ingot_session *session, const char *action, const char *path) {
    session->at = (ingot_location){};
    ingot_session_fail(session, "cannot %s %s: %s", action, path, strerror(errno));
}

static void close_stream(void *stream) {
    fclose(stream);
}

FILE *ingot_own_stream(ingot_session *session, FILE *stream, const char *path) {
    if (!stream) ingot_fail_on_file(session, "open", path);
    ingot_on_release(session, close_stream, stream);
    return stream;
}

void ingot_check_written(ingot_session *session, FILE *stream, const char *path) {
    if (fflush(stream) != 0 || ferror(stream)) ingot_fail_on_file(session, "write", path);
}

static bool is_same_file(const char *first, const char *second) {
    struct stat x, y;
    return strcmp(first, second) == 0 ||
           (stat(first, &x) == 0 && stat(second, &y) == 0 && x.st_dev == y.st_dev && x.st_ino == y.st_ino);
}

/* A directory that cannot be made shows as a file that cannot be written. */
static void make_parents(ingot_session *session, const char *path) {
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));)
        mkdir(ingot_format(session, "%.*s", (int)(slash - path), path), 0777);
}

static void abandon(void *replacement) {
    ingot_abandon_replacement(replacement);
}

FILE *ingot_open_output(ingot_outputs *outputs, const char *path, bool is_executable) {
    ingot_session *session = outputs->session;
    for (int k = 0; k < outputs->source_count; k++)
        if (is_same_file(path, outputs->sources[k]))
            ingot_session_fail(session, "cannot write %s: the model is read from it", path);
    for (int k = 0; k < outputs->files.count; k++)
        if (is_same_file(path, outputs->files.items[k]->path))
            ingot_session_fail(session, "cannot write two different outputs to %s", path);
    make_parents(session, path);
    ingot_output *file = INGOT_NEW(session, ingot_output, 1);
    file->path = path;
    if (!ingot_begin_replacement(&file->replacement, path, is_executable ? 0777 : 0666))
        ingot_fail_on_file(session, "write", path);
    ingot_on_release(session, abandon, &file->replacement);
    INGOT_PUSH(session, outputs->files, file);
    return file->replacement.stream;
}

void ingot_finish_outputs(ingot_outputs *outputs) {
    ingot_output **files = outputs->files.items;
    for (int k = 0; k < outputs->files.count; k++)
        ingot_check_written(outputs->session, files[k]->replacement.stream, files[k]->path);
    for (int k = 0; k < outputs->files.count; k++)
        if (!ingot_finish_replacement(&files[k]->replacement))
            ingot_fail_on_file(outputs->session, "write", files[k]->path);
}
