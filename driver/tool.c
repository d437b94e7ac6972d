/* Starts a program and waits for it. */
#include "driver/tool.h"
#include "driver/outputs.h"
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* An interrupt reaches the child even while this process puts it off. */
static int spawn(pid_t *child, const char *const *arguments, int input) {
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (input != STDIN_FILENO) posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    int error = posix_spawnp(child, arguments[0], &actions, &attributes, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

void ingot_run_tool(ingot_session *session, const char *role, const char *const *arguments, int input) {
    const char *name = ingot_format(session, "%s (%s)", arguments[0], role);
    pid_t child;
    int status;
    errno = spawn(&child, arguments, input);
    if (errno || waitpid(child, &status, 0) < 0) ingot_fail_on_file(session, "run", name);
    session->at = (ingot_location){};
    if (status != 0) ingot_session_fail(session, "%s failed", name);
}
