/* A file appears whole or not at all. */
#include "runtime/io/replace.h"
#include "tests/runtime/io/echo.h"
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void replace(const char *path, int mode) {
    ingot_replacement file;
    assert_true(ingot_begin_replacement(&file, path, mode));
    fputs("new", file.stream);
    assert_true(ingot_finish_replacement(&file));
    ingot_abandon_replacement(&file);
}

TEST(links_are_followed_and_permissions_kept) {
    shell(0,
          "mkdir d && echo old >d/file && chmod 640 d/file && ln -s file d/link && ln -s d/absent dangling");
    replace("d/link", 0666);
    replace("dangling", 0666);
    assert_string_equal(shell(0, "cat d/file d/absent; stat -c %a d/file; ls -A d; readlink d/link"),
                        "newnew640\nabsent\nfile\nlink\nfile\n");
    replace("d/file", 0777);
    assert_string_equal(shell(0, "stat -c %a d/file"), "750\n");
}

TEST(a_file_that_is_already_open_is_appended_to) {
    FILE *log = fopen("log", "a");
    write_text("log", "old ");
    replace(text_of("/dev/fd/%d", fileno(log)), 0666);
    fclose(log);
    assert_string_equal(read_text("log"), "old new");
}

TEST(a_path_that_cannot_be_written_gives_its_reason) {
    ingot_replacement file;
    shell(0, "mkdir d && ln -s loop loop");
    assert_true(!ingot_begin_replacement(&file, "absent/file", 0666) && errno == ENOENT);
    assert_true(!ingot_begin_replacement(&file, "d", 0666) && errno == EISDIR);
    assert_true(!ingot_begin_replacement(&file, "loop", 0666) && errno == ELOOP);
}

TEST(a_taken_temporary_name_is_left_alone) {
    const char *taken = text_of(".ingot-%d-0", getpid());
    write_text(taken, "someone's");
    replace("file", 0666);
    assert_string_equal(shell(0, "cat .ingot-* file"), "someone'snew");
}

TEST(a_killed_program_leaves_the_old_file_and_no_other) {
    write_text("file", "old");
    pid_t child = fork();
    if (!child) {
        ingot_replacement file;
        if (ingot_begin_replacement(&file, "file", 0666) && fputs("new", file.stream) >= 0 &&
            !fflush(file.stream))
            raise(SIGKILL);
        _exit(1);
    }
    int status;
    waitpid(child, &status, 0);
    assert_true(WIFSIGNALED(status));
    assert_string_equal(shell(0, "ls -A; cat file"), "file\nold");
}

TEST(a_full_disk_leaves_the_old_file_in_every_format) {
    static const char *const paths[] = {"d/t.json", "d/t.npy", "d/t.npz", "d/t.safetensors"};
    static const int32_t values[100000];
    const ingot_tensor_type *type = type_of(INGOT_INT32, "?");
    write_npy("x.npy", "<i4", "(100000,)", values, sizeof values);
    shell(0, "mkdir d && for f in json npy npz safetensors; do printf old >d/t.$f; done");
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    for (int i = 0; i < 4; i++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){50000, limit.rlim_max});
        const char *error = convert(type, nullptr, "x=x.npy", paths[i]);
        setrlimit(RLIMIT_FSIZE, &limit);
        assert_contains(error, "cannot write it: File too large");
    }
    signal(SIGXFSZ, SIG_DFL);
    assert_string_equal(shell(0, "ls -A d | wc -l; cat d/*"), "4\noldoldoldold");
}
