/* Runs the archiver or the C compiler in a temporary directory, and copies out what it made. The only name
 * from the graph that they see is the model's, which is an identifier. */
#include "driver/link.h"
#include "driver/outputs.h"
#include "driver/tool.h"
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct workshop {
    ingot_session *session;
    char *directory;
    const char *object, *product; /* the only files in it */
    sigset_t signals;             /* the mask to restore */
} workshop;

static void close_workshop(void *argument) {
    workshop *w = argument;
    if (!w->directory) return;
    unlink(w->object);
    unlink(w->product);
    rmdir(w->directory);
    w->directory = nullptr;
    pthread_sigmask(SIG_SETMASK, &w->signals, nullptr);
}

/* An interrupt stops the tool at once, but this process only after the directory is gone. */
static workshop *open_workshop(ingot_session *session, const char *model) {
    const char *parent = getenv("TMPDIR");
    workshop *w = INGOT_NEW(session, workshop, 1);
    char *directory = ingot_format(session, "%s/ingot-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    if (!mkdtemp(directory)) ingot_fail_on_file(session, "make", directory);
    *w = (workshop){session, directory, ingot_format(session, "%s/%.200s.o", directory, model),
                    ingot_format(session, "%s/product", directory)};
    sigset_t interrupts;
    sigemptyset(&interrupts);
    sigaddset(&interrupts, SIGINT);
    sigaddset(&interrupts, SIGTERM);
    sigaddset(&interrupts, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &interrupts, &w->signals);
    ingot_on_release(session, close_workshop, w);
    return w;
}

static FILE *open_file(ingot_session *session, const char *path, const char *mode) {
    return ingot_own_stream(session, fopen(path, mode), path);
}

static void copy_file(ingot_session *session, const char *path, FILE *out) {
    enum { BLOCK_BYTES = 1 << 18 };
    FILE *in = open_file(session, path, "rbe");
    char *block = ingot_allocate(session, BLOCK_BYTES, 1);
    for (size_t size; (size = fread(block, 1, BLOCK_BYTES, in)) > 0;)
        fwrite(block, 1, size, out);
    if (ferror(in)) ingot_fail_on_file(session, "read", path);
}

/* The libraries lie beside the command in a build tree, and in the library directory of an install. Those
 * for another architecture are in ingot-ARCHITECTURE there. */
static const char *find_runtime(ingot_session *session, const ingot_machine *machine) {
    char command[PATH_MAX];
    if (!realpath("/proc/self/exe", command)) ingot_fail_on_file(session, "read", "/proc/self/exe");
    *strrchr(command, '/') = '\0';
    const char *foreign =
        machine->is_host ? "" : ingot_format(session, "/ingot-%s", machine->architecture->name);
    const char *const places[] = {"", "/" INGOT_LIBRARIES_FROM_COMMAND};
    for (size_t k = 0; k < INGOT_COUNT_OF(places); k++) {
        const char *directory = ingot_format(session, "%s%s%s", command, places[k], foreign);
        if (access(ingot_format(session, "%s/libingot_rt.a", directory), R_OK) == 0) return directory;
    }
    ingot_session_fail(session,
                       "found no runtime for %s near %s; build one as docs/targets.md says, and name its "
                       "directory with --runtime",
                       machine->triple, command);
}

ingot_object_kind ingot_kind_for(ingot_product product) {
    if (product == INGOT_EXECUTABLE) return INGOT_FOR_EXECUTABLE;
    return product == INGOT_SHARED_LIBRARY ? INGOT_FOR_SHARED_LIBRARY : INGOT_PLAIN_OBJECT;
}

/* `directory` holds the runtime, and is searched first for the file formats' libraries. */
static void run_linker(const workshop *w, ingot_product product, const char *cc, const char *directory) {
    const char *runtime = ingot_format(w->session, "%s/libingot_rt.a", directory);
    const char *const archive[] = {"ar", "qsD", w->product, w->object, nullptr};
    /* The whole runtime, for callers that load the library by name; bound within the library, so that two
     * of them in one process never meet. */
    const char *const shared[] = {cc,        "-shared",
                                  "-o",      w->product,
                                  w->object, "-Wl,--whole-archive",
                                  runtime,   "-Wl,--no-whole-archive,-Bsymbolic,--no-undefined",
                                  "-lm",     "-pthread",
                                  nullptr};
    const char *const executable[] = {cc,         "-static",   "-o",         w->product, w->object,
                                      "-L",       directory,   "-lingot_io", runtime,    "-Wl,--gc-sections",
                                      "-lyajl_s", "-ldeflate", "-lm",        "-pthread", nullptr};
    if (product == INGOT_STATIC_LIBRARY) {
        FILE *file = open_file(w->session, w->product, "wbe");
        copy_file(w->session, runtime, file);
        ingot_check_written(w->session, file, w->product);
        ingot_run_tool(w->session, "the archiver", archive, STDIN_FILENO);
    } else {
        ingot_run_tool(w->session, "the C compiler", product == INGOT_EXECUTABLE ? executable : shared,
                       STDIN_FILENO);
    }
}

void ingot_write_product(const ingot_object *object, ingot_product product, const ingot_toolchain *toolchain,
                         FILE *out) {
    if (product == INGOT_OBJECT_FILE) {
        ingot_write_object(object, out);
        return;
    }
    ingot_session *session = object->descriptor->session;
    const ingot_machine *machine = object->machine;
    const char *directory = toolchain->runtime_directory, *cc = toolchain->cc;
    if (!directory) directory = find_runtime(session, machine);
    if (*directory != '/') directory = ingot_format(session, "./%s", directory); /* so it is no option */
    if (!cc)
        cc = machine->is_host ? "cc" : ingot_format(session, "%s-linux-gnu-gcc", machine->architecture->name);

    workshop *w = open_workshop(session, object->descriptor->model.name);
    FILE *object_file = open_file(session, w->object, "wbe");
    ingot_write_object(object, object_file);
    ingot_check_written(session, object_file, w->object);
    run_linker(w, product, cc, directory);
    copy_file(session, w->product, out);
    close_workshop(w);
}
