/* The new file has no name while it is written, so the system discards it if the program stops. It gets a
 * temporary name, and at once the real one, only while signals are held back. */
#include "runtime/io/replace.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_LINKS = 40, MAX_ATTEMPTS = 100 };

static int directory_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

/* The path of `name` in the directory that holds `path`. */
static bool beside(char out_path[PATH_MAX], const char *path, const char *name) {
    errno = ENAMETOOLONG;
    return snprintf(out_path, PATH_MAX, "%.*s%s", *name == '/' ? 0 : directory_length(path), path, name) <
           PATH_MAX;
}

/* Such a link stands for a file that is already open, perhaps for appending. */
static bool names_descriptor(const char *path) {
    return !strncmp(path, "/proc/", 6) || !strncmp(path, "/dev/fd/", 8);
}

static bool follow_links(char path[PATH_MAX]) {
    for (int links = 0; links < MAX_LINKS; links++) {
        char target[PATH_MAX], next[PATH_MAX];
        ssize_t length = names_descriptor(path) ? -1 : readlink(path, target, sizeof target - 1);
        if (length < 0) return true;
        target[length] = '\0';
        if (!beside(next, path, target)) return false;
        memcpy(path, next, PATH_MAX);
    }
    errno = ELOOP;
    return false;
}

static sigset_t hold_signals(void) {
    sigset_t all, old;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    return old;
}

static bool temporary_name(char out_name[PATH_MAX], const char *path, int attempt) {
    char name[48];
    snprintf(name, sizeof name, ".ingot-%ld-%d", (long)getpid(), attempt);
    return beside(out_name, path, name);
}

static int create_temporary(char out_name[PATH_MAX], const char *path, mode_t mode) {
    for (int attempt = 0; attempt < MAX_ATTEMPTS && temporary_name(out_name, path, attempt); attempt++) {
        int file = open(out_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file >= 0 || errno != EEXIST) return file;
    }
    return -1;
}

static int create_nameless(const char *path, mode_t mode) {
    char name[PATH_MAX];
    if (!beside(name, path, ".")) return -1;
    int file = open(name, O_RDWR | O_TMPFILE | O_CLOEXEC, mode);
    if (file >= 0) return file;
    sigset_t signals = hold_signals(); /* NFS, for one, has no O_TMPFILE */
    file = create_temporary(name, path, mode);
    if (file >= 0) unlink(name);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    return file;
}

bool ingot_begin_replacement(ingot_replacement *replacement, const char *path, int mode) {
    replacement->stream = NULL;
    if (!beside(replacement->path, "", path) || !follow_links(replacement->path)) return false;
    struct stat old;
    bool exists = !stat(replacement->path, &old);
    replacement->is_direct = exists && (!S_ISREG(old.st_mode) || names_descriptor(replacement->path));
    int file = replacement->is_direct ? open(replacement->path, O_WRONLY | O_APPEND | O_CLOEXEC)
                                      : create_nameless(replacement->path, (mode_t)mode);
    if (file < 0) return false;
    /* Whoever could read the old file may run the new one, if that is a program. */
    if (exists && !replacement->is_direct)
        fchmod(file, (old.st_mode & 0777) | ((old.st_mode & 0444) >> 2 & (mode_t)mode));
    replacement->stream = fdopen(file, "wb");
    if (!replacement->stream) close(file);
    return replacement->stream != NULL;
}

/* A file that has once had a name cannot be linked again. */
static bool copy_to_temporary(int file, char out_name[PATH_MAX], const char *path) {
    struct stat status;
    int copy = fstat(file, &status) ? -1 : create_temporary(out_name, path, 0600);
    if (copy < 0) return false;
    off_t done = 0;
    while (done < status.st_size && sendfile(copy, file, &done, 1 << 30) > 0)
        continue;
    fchmod(copy, status.st_mode & 0777);
    if (!close(copy) && done == status.st_size) return true;
    unlink(out_name);
    return false;
}

static bool put_in_place(int file, const char *path) {
    char open_file[32], name[PATH_MAX];
    snprintf(open_file, sizeof open_file, "/proc/self/fd/%d", file);
    sigset_t signals = hold_signals();
    bool has_name =
        (temporary_name(name, path, 0) && !linkat(AT_FDCWD, open_file, AT_FDCWD, name, AT_SYMLINK_FOLLOW)) ||
        copy_to_temporary(file, name, path);
    bool is_in_place = has_name && !rename(name, path);
    int error = errno;
    if (has_name && !is_in_place) unlink(name);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    errno = error;
    return is_in_place;
}

bool ingot_finish_replacement(ingot_replacement *replacement) {
    FILE *stream = replacement->stream;
    bool is_done = !fflush(stream) && !ferror(stream) &&
                   (replacement->is_direct || put_in_place(fileno(stream), replacement->path));
    int error = errno;
    ingot_abandon_replacement(replacement);
    errno = error;
    return is_done;
}

void ingot_abandon_replacement(ingot_replacement *replacement) {
    if (replacement->stream) fclose(replacement->stream);
    replacement->stream = NULL;
}
