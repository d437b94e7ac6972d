/* Reads a text file whole. */
#include "frontend/file/sections.h"
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_descriptor(void *descriptor) {
    if (*(int *)descriptor >= 0) close(*(int *)descriptor);
    *(int *)descriptor = -1;
}

ingot_string ingot_read_file(ingot_session *session, const char *path, size_t most_bytes) {
    int *descriptor = INGOT_NEW(session, int, 1);
    *descriptor = -1;
    ingot_on_release(session, close_descriptor, descriptor);
    *descriptor = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (*descriptor < 0 || fstat(*descriptor, &status) != 0)
        ingot_session_fail(session, "cannot read %s: %s", path, strerror(errno));

    /* A pipe has no size, but room that is never written costs nothing. */
    size_t room = S_ISREG(status.st_mode) ? (size_t)status.st_size : most_bytes, length = room;
    char *bytes = nullptr;
    if (room <= most_bytes) {
        bytes = INGOT_NEW(session, char, room + 2);
        ssize_t count = 0;
        for (length = 0; (count = read(*descriptor, bytes + length, room + 1 - length)) > 0;)
            length += (size_t)count;
        if (count < 0) ingot_session_fail(session, "cannot read %s: %s", path, strerror(errno));
    }
    if (length > most_bytes)
        ingot_session_fail(session, "%s is larger than the limit of %zu MiB", path, most_bytes >> 20);
    close_descriptor(descriptor);
    return (ingot_string){bytes, (int64_t)length};
}
