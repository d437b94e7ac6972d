/* The `ingot` command. It exits with 1 for a bad graph or bad data, and with 2 for a bad command line. */
#include "driver/command.h"
#include "driver/outputs.h"
#include "runtime/io/terminal.h"
#include <llvm/Config/llvm-config.h>
#include <signal.h>
#include <stdlib.h>

static void parse(void *invocation) {
    ingot_parse_command_line(invocation);
}

static void perform(void *invocation) {
    ingot_invocation *in = invocation;
    if (in->help)
        ingot_print_help(in->command, stdout);
    else if (in->version)
        puts("ingot " INGOT_VERSION " (LLVM " LLVM_VERSION_STRING ")");
    else
        in->command->run(in);
    if (in->exit_status == 0) ingot_check_written(in->session, stdout, "to standard output");
}

static void print_error(const ingot_session *session) {
    if (!*session->error) return;
    char *text = ingot_diagnostic(&session->error_at, session->error, ingot_wants_colour());
    fputs(text ? text : session->error, stderr);
    free(text);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        ingot_print_help(nullptr, stderr);
        return 2;
    }
    signal(SIGCHLD, SIG_DFL); /* if a parent left it ignored, the linker's exit status would be lost */
    ingot_session session = {};
    ingot_invocation in = {&session, argv + 1};
    if (!ingot_try(&session, parse, &in)) {
        print_error(&session);
        fprintf(stderr, "Try `ingot %s%s--help`.\n", in.command ? in.command->name : "",
                in.command ? " " : "");
        in.exit_status = 2;
    } else if (!ingot_try(&session, perform, &in)) {
        ingot_hide_progress(&in.progress);
        print_error(&session);
        in.exit_status = 1;
    }
    ingot_session_release(&session);
    return in.exit_status;
}
