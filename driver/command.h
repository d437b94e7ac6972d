/* The `ingot` command: its subcommands, and what a command line asks of one. */
#ifndef INGOT_DRIVER_COMMAND_H
#define INGOT_DRIVER_COMMAND_H

#include "driver/compile.h"
#include "driver/link.h"
#include "driver/progress.h"
#include "runtime/io/command.h"

/* Options come in groups, and a subcommand takes some of the groups. */
enum {
    INGOT_GRAPH_OPTIONS = 1 << 0,
    INGOT_PASS_OPTIONS = 1 << 1,
    INGOT_TARGET_OPTIONS = 1 << 2,
    INGOT_OUTPUT_OPTIONS = 1 << 3,
    INGOT_HEADER_OPTIONS = 1 << 4,
    INGOT_RUN_OPTIONS = 1 << 5,
    INGOT_BENCH_OPTIONS = 1 << 6,
    INGOT_OPS_OPTIONS = 1 << 7,
    INGOT_EXPLAIN_OPTIONS = 1 << 8,
    INGOT_IMPORT_OPTIONS = 1 << 9
};

typedef struct ingot_invocation {
    ingot_session *session;
    char **arguments; /* after the program's name, and ending in null */
    const struct ingot_command *command;
    const char *operand; /* the graph file, or an op's name */
    INGOT_LIST(const char *) defines;
    const char *level, *target, *cpus, *name, *output, *header, *depfile, *weight_file;
    const char *help, *version, *markdown, *dot, *svg, *profile; /* not null if given */
    ingot_settings settings;
    ingot_product product;
    ingot_toolchain toolchain;
    ingot_run_options run;
    ingot_progress progress;
    int exit_status;
} ingot_invocation;

typedef struct ingot_command {
    const char *name, *operands, *summary;
    unsigned option_groups;
    void (*run)(ingot_invocation *invocation);
} ingot_command;

/* Ends with {}. */
extern const ingot_command ingot_commands[];

/* Fills in the invocation from its `arguments`. A bad command line fails the session, with an empty message
 * if one is already printed. There is no `command` only if `help` or `version` is set. */
void ingot_parse_command_line(ingot_invocation *invocation);
/* `command` is null for the list of commands. */
void ingot_print_help(const ingot_command *command, FILE *out);

#endif
