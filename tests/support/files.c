/* Gives each test a directory and memory that last as long as it does, and runs shell commands there. */
#include "tests/support/files.h"
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The running test's. A failed assertion jumps out of the test, so the test cannot release these itself. */
static struct {
    char *directory;
    void **blocks;
    size_t block_count;
} current;

void *until_test_ends(void *memory) {
    assert_non_null(memory);
    void **blocks = realloc(current.blocks, (current.block_count + 1) * sizeof(void *));
    assert_non_null(blocks);
    current.blocks = blocks;
    return current.blocks[current.block_count++] = memory;
}

const char *text_of(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = nullptr;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    return until_test_ends(text);
}

int ingot_begin_test(void **) {
    const char *parent = getenv("TMPDIR");
    current.directory = (char *)text_of("%s/ingot-test-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(current.directory) ? chdir(current.directory) : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int ingot_end_test(void **) {
    int failed = chdir("/") || nftw(current.directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    while (current.block_count)
        free(current.blocks[--current.block_count]);
    return failed;
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_text(const char *path, const char *text) {
    write_bytes(path, text, strlen(text));
}

void write_npy(const char *path, const char *descr, const char *shape, const void *values, size_t size) {
    enum { PREAMBLE_BYTES = 10, HEADER_BYTES = 118 };
    const char *header = text_of("{'descr': '%s', 'fortran_order': False, 'shape': %s, }", descr, shape);
    char *bytes = until_test_ends(malloc(PREAMBLE_BYTES + HEADER_BYTES + size + 1));
    sprintf(bytes, "\x93NUMPY\1%c%c%c%-*s\n", 0, HEADER_BYTES, 0, HEADER_BYTES - 1, header);
    memcpy(bytes + PREAMBLE_BYTES + HEADER_BYTES, values, size);
    write_bytes(path, bytes, PREAMBLE_BYTES + HEADER_BYTES + size);
}

static const char *read_all(FILE *file) {
    char *text = nullptr;
    size_t size = 0;
    FILE *copy = open_memstream(&text, &size);
    assert_non_null(file);
    for (int c; (c = getc(file)) != EOF;)
        putc(c, copy);
    fclose(copy);
    return until_test_ends(text);
}

const char *read_text(const char *path) {
    FILE *file = fopen(path, "rb");
    const char *text = read_all(file);
    fclose(file);
    return text;
}

bool file_exists(const char *path) {
    return access(path, F_OK) == 0;
}

const char *shell(int status, const char *command) {
    setenv("SOURCE", INGOT_SOURCE_DIR, 1);
    setenv("BUILD", INGOT_BUILD_DIR, 1);
    /* NOLINTNEXTLINE(bugprone-command-processor): tests give commands as users type them. */
    FILE *pipe = popen(text_of("exec 2>&1 </dev/null; PATH=\"$BUILD:$PATH\"; %s", command), "r");
    const char *output = read_all(pipe);
    int result = pclose(pipe);
    if (!WIFEXITED(result) || WEXITSTATUS(result) != status) {
        fprintf(stderr, "$ %s\n%s", command, output);
        fail_msg("expected exit status %d, not %d", status, WIFEXITED(result) ? WEXITSTATUS(result) : -1);
    }
    return output;
}
