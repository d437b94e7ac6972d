/* Parses the command line and prints --help, both from one table. The options for data files and threads
 * are the runtime's, since built executables take them too. */
#include "codegen/identifier.h"
#include "driver/command.h"
#include <stddef.h>
#include <string.h>

typedef struct option {
    const char *letter, *name; /* either may be null */
    const char *value;         /* its name in --help; null for a flag */
    unsigned group;            /* 0 for every command */
    size_t field;              /* the offset of a `const char *` in ingot_invocation, or of `defines` */
    const char *help;
} option;

#define FIELD(name) offsetof(ingot_invocation, name)
static const option options[] = {
    {"-o", "--output", "FILE", INGOT_OUTPUT_OPTIONS, FIELD(output),
     "what to write; the default is named after the graph"},
    {"-o", "--output", "FILE", INGOT_IMPORT_OPTIONS, FIELD(output),
     "the graph file to write; the default is named after the model"},
    {nullptr, "--header", "FILE", INGOT_HEADER_OPTIONS, FIELD(header),
     "where the C header goes; the default is beside the output"},
    {nullptr, "--depfile", "FILE", INGOT_OUTPUT_OPTIONS, FIELD(depfile),
     "list the graph and its weight files, for Make and Ninja"},
    {nullptr, "--name", "NAME", INGOT_OUTPUT_OPTIONS, FIELD(name),
     "the prefix of the C symbols, in place of the graph's name"},
    {nullptr, "--target", "TRIPLE", INGOT_TARGET_OPTIONS, FIELD(target),
     "the system to compile for, such as aarch64-linux-gnu"},
    {nullptr, "--cpu", "CPU,...", INGOT_PASS_OPTIONS, FIELD(cpus),
     "the processors to hold code for; the default is this one"},
    {nullptr, "--cc", "PROGRAM", INGOT_OUTPUT_OPTIONS, FIELD(toolchain.cc), "the C compiler that links"},
    {nullptr, "--runtime", "DIR", INGOT_OUTPUT_OPTIONS, FIELD(toolchain.runtime_directory),
     "where the target's libingot_rt.a is"},
    {"-D", "--define", "NAME=VALUE", INGOT_GRAPH_OPTIONS, FIELD(defines),
     "override one of the graph's params"},
    {"-O", nullptr, "LEVEL", INGOT_PASS_OPTIONS, FIELD(level),
     "0 gives the unfused scalar reference; 1 to 3 are the default"},
    {nullptr, "--dump-after", "STEP", INGOT_PASS_OPTIONS, FIELD(settings.dump_after),
     "print the program after a step, on standard error"},
    {nullptr, "--dot", nullptr, INGOT_EXPLAIN_OPTIONS, FIELD(dot),
     "draw the graph and its kernels, in Graphviz's language"},
    {nullptr, "--svg", nullptr, INGOT_EXPLAIN_OPTIONS, FIELD(svg),
     "likewise as an SVG picture, through Graphviz"},
    {nullptr, "--profile", nullptr, INGOT_BENCH_OPTIONS, FIELD(profile),
     "give each kernel's time and speed, beside this machine's limits"},
    {nullptr, "--markdown", nullptr, INGOT_OPS_OPTIONS, FIELD(markdown), "print the whole op reference"},
    {"-h", "--help", nullptr, 0, FIELD(help), "print this help"},
    {nullptr, "--version", nullptr, 0, FIELD(version), "print the version"},
    {}};

static bool takes(const ingot_command *command, unsigned groups) {
    return groups == 0 || (command && command->option_groups & groups);
}

static void print_option(const option *o, FILE *out) {
    enum { HELP_COLUMN = 27 };
    int width = fprintf(out, "  %s%s%s %s", o->letter ? o->letter : "", o->letter && o->name ? ", " : "",
                        o->name ? o->name : "", o->value ? o->value : "");
    fprintf(out, "%*s %s\n", HELP_COLUMN - 1 - width, "", o->help);
}

void ingot_print_help(const ingot_command *command, FILE *out) {
    if (command) {
        fprintf(out, "Usage: ingot %s %s [OPTION...]\n\n%s\n", command->name, command->operands,
                command->summary);
    } else {
        fputs(
            "Usage: ingot COMMAND GRAPH [OPTION...]\n\n"
            "Ingot compiles a YAML graph of TensorFlow ops, or an ONNX model, to native code.\n\nCommands:\n",
            out);
        for (const ingot_command *c = ingot_commands; c->name; c++)
            fprintf(out, "  %-9s %s\n", c->name, c->summary);
    }
    fputs("\nOptions:\n", out);
    if (takes(command, INGOT_RUN_OPTIONS | INGOT_BENCH_OPTIONS)) fputs(ingot_data_options_help, out);
    if (takes(command, INGOT_RUN_OPTIONS)) fputs(ingot_run_options_help, out);
    if (takes(command, INGOT_BENCH_OPTIONS)) fputs(ingot_bench_options_help, out);
    for (const option *o = options; o->help; o++)
        if (takes(command, o->group)) print_option(o, out);
    if (takes(command, INGOT_PASS_OPTIONS)) {
        fputs("\nSteps:", out);
        for (int k = 0; ingot_step_name(k); k++)
            fprintf(out, " %s", ingot_step_name(k));
        fputs(" all\n", out);
        ingot_print_cpus(out);
    }
    if (!command) fputs("\n`ingot COMMAND --help` lists a command's options.\n", out);
}

/* What follows the option's name in `argument` (`-Dn=1`, `--cpu=znver3`), "" for nothing, or null if this is
 * another option. */
static const char *match(const option *o, const char *argument) {
    if (o->letter && strncmp(argument, o->letter, 2) == 0 && (o->value || !argument[2])) return argument + 2;
    size_t length = strcspn(argument, o->value ? "=" : "");
    if (!o->name || strlen(o->name) != length || strncmp(argument, o->name, length) != 0) return nullptr;
    return argument + length;
}

/* Takes the option at arguments[0], and returns how many arguments that used. */
static int parse_option(ingot_invocation *in, char *const *arguments) {
    for (const option *o = options; o->help; o++) {
        const char *rest = takes(in->command, o->group) ? match(o, arguments[0]) : nullptr;
        if (!rest) continue;
        bool is_apart = o->value && !*rest;
        const char *value = is_apart ? arguments[1] : rest + (*rest == '=' && arguments[0][1] == '-');
        if (o->value && (!value || !*value))
            ingot_session_fail(in->session, "%s needs a value, %s", o->name ? o->name : o->letter, o->value);
        if (o->field == FIELD(defines))
            INGOT_PUSH(in->session, in->defines, value);
        else
            *(const char **)((char *)in + o->field) = value;
        return is_apart ? 2 : 1;
    }
    int used = takes(in->command, INGOT_RUN_OPTIONS | INGOT_BENCH_OPTIONS)
                   ? ingot_parse_run_option(&in->run, arguments)
                   : 0;
    if (used < 0) ingot_session_fail(in->session, "%s", "");
    if (used == 0) ingot_session_fail(in->session, "unknown option '%s'", arguments[0]);
    return used;
}

static void parse_operand(ingot_invocation *in, const char *argument) {
    if (in->operand) ingot_session_fail(in->session, "unexpected argument '%s'", argument);
    if (in->command) {
        in->operand = argument;
    } else if (strcmp(argument, "help") == 0) {
        in->help = argument;
    } else {
        for (in->command = ingot_commands; in->command->name; in->command++) {
            in->run.is_bench = takes(in->command, INGOT_BENCH_OPTIONS);
            if (strcmp(argument, in->command->name) == 0) return;
        }
        in->command = nullptr;
        ingot_session_fail(in->session, "unknown command '%s'", argument);
    }
}

static void check_step(ingot_session *session, const char *step) {
    const char *known = "";
    for (int k = 0; ingot_step_name(k); k++) {
        if (strcmp(step, ingot_step_name(k)) == 0) return;
        known = ingot_format(session, "%s%s, ", known, ingot_step_name(k));
    }
    if (strcmp(step, "all") != 0)
        ingot_session_fail(session, "unknown step '%s'; choose from %sall", step, known);
}

static void choose_settings(ingot_invocation *in) {
    if (in->level && (in->level[1] || !strchr("0123", in->level[0])))
        ingot_session_fail(in->session, "-O takes 0, 1, 2 or 3, not '%s'", in->level);
    if (in->settings.dump_after) check_step(in->session, in->settings.dump_after);
    in->settings.is_reference = in->level && in->level[0] == '0';
    in->settings.machine = ingot_select_machine(in->session, in->target, in->cpus);
    in->settings.dump = stderr;
}

/* The last dot of a path's file name, or the path's end. */
static const char *extension_of(const char *path) {
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : path + strlen(path);
}

static const char *with_extension(ingot_session *session, const char *path, const char *extension) {
    return ingot_format(session, "%.*s%s", (int)(extension_of(path) - path), path, extension);
}

static void choose_outputs(ingot_invocation *in) {
    static const char *const extensions[] = {
        [INGOT_OBJECT_FILE] = ".o", [INGOT_STATIC_LIBRARY] = ".a", [INGOT_SHARED_LIBRARY] = ".so"};
    bool has_header = takes(in->command, INGOT_HEADER_OPTIONS);
    if (in->name && !ingot_is_identifier(in->name))
        ingot_session_fail(in->session, "--name takes a C identifier, not '%s'", in->name);
    if (!in->output) in->output = with_extension(in->session, basename(in->operand), has_header ? ".o" : "");
    in->product = INGOT_EXECUTABLE;
    if (!has_header) return;
    for (size_t k = 0; k < INGOT_COUNT_OF(extensions); k++)
        if (strcmp(extension_of(in->output), extensions[k]) == 0) in->product = (ingot_product)k;
    if (in->product == INGOT_EXECUTABLE)
        ingot_session_fail(in->session,
                           "the output '%s' must end in .o, .a or .so; `ingot build` makes executables",
                           in->output);
    if (!in->header) in->header = with_extension(in->session, in->output, ".h");
}

static void choose_imported_files(ingot_invocation *in) {
    if (!in->operand) ingot_session_fail(in->session, "no model file");
    if (!in->output) in->output = with_extension(in->session, basename(in->operand), ".yaml");
    if (strcmp(extension_of(in->output), ".yaml") != 0 && strcmp(extension_of(in->output), ".yml") != 0)
        ingot_session_fail(in->session, "the output '%s' must end in .yaml", in->output);
    in->weight_file = with_extension(in->session, in->output, ".safetensors");
}

void ingot_parse_command_line(ingot_invocation *in) {
    bool options_ended = false;
    for (char **argument = in->arguments; *argument;) {
        if (options_ended || **argument != '-')
            parse_operand(in, *argument++);
        else if (strcmp(*argument, "--") == 0)
            options_ended = *argument++;
        else
            argument += parse_option(in, argument);
    }
    if (in->help || in->version) return;
    if (!in->command) ingot_session_fail(in->session, "no command");
    if (takes(in->command, INGOT_GRAPH_OPTIONS) && !in->operand)
        ingot_session_fail(in->session, "no graph file");
    for (int k = 0; k < in->defines.count; k++)
        if (!strchr(in->defines.items[k], '='))
            ingot_session_fail(in->session, "-D takes NAME=VALUE, not '%s'", in->defines.items[k]);
    if (in->dot && in->svg) ingot_session_fail(in->session, "choose one of --dot and --svg");
    if (takes(in->command, INGOT_PASS_OPTIONS)) choose_settings(in);
    if (takes(in->command, INGOT_OUTPUT_OPTIONS)) choose_outputs(in);
    if (takes(in->command, INGOT_IMPORT_OPTIONS)) choose_imported_files(in);
}
