/* Runs the manual's examples. A `console` block holds commands after "$ ", each followed by what it prints,
 * if the page shows that; "..." stands for any text. A YAML block that opens with the comment
 * "# NAME.yaml" is that file, and any other block of code quotes one of the files in examples/. */
#include "tests/support/examples.h"
#include <string.h>

static bool matches(const char *text, const char *pattern) {
    const char *gap = strstr(pattern, "...");
    if (!gap) return strcmp(text, pattern) == 0;
    if (strncmp(text, pattern, (size_t)(gap - pattern)) != 0) return false;
    for (text += gap - pattern; !matches(text, gap + 3); text++)
        if (!*text) return false;
    return true;
}

static const char *between(const char *start, const char *end) {
    return end ? text_of("%.*s", (int)(end - start), start) : start;
}

static void run_console(const char *block) {
    for (const char *prompt = block; prompt;) {
        const char *line_end = strchr(prompt, '\n'), *next = strstr(line_end, "\n$ ");
        const char *command = between(prompt + strlen("$ "), line_end);
        prompt = next ? next + 1 : nullptr;
        const char *shown = between(line_end + 1, prompt);
        const char *printed = shell(strstr(shown, "error: ") ? 1 : 0,
                                    text_of("export PATH=\"$PWD/prefix/bin:$PATH\"; "
                                            "export PKG_CONFIG_PATH=\"$PWD/prefix/lib/pkgconfig\"; %s",
                                            command));
        if (*shown && !matches(printed, shown)) fail_msg("$ %s\nprints\n%snot\n%s", command, printed, shown);
    }
}

static const char *file_named_by(const char *block) {
    const char *line = between(block, strchr(block, '\n')), *space = strrchr(line, ' ');
    return line[0] == '#' && space == line + 1 && strstr(line, ".yaml") ? space + 1 : nullptr;
}

static void run_page(const char *page) {
    install_ingot();
    shell(0, "cp -r \"$SOURCE/examples\" . && mkdir build && ln -s \"$BUILD/ingot\" \"$BUILD\"/*.a build");
    const char *examples = shell(0, "grep -rIh '' examples");
    const char *text = read_text(text_of("%s/%s", INGOT_SOURCE_DIR, page));
    int count = 0;
    for (const char *fence; (fence = strstr(text, "\n```")); count++) {
        const char *start = strchr(fence + 1, '\n') + 1, *end = strstr(start, "```\n");
        const char *language = between(fence + strlen("\n```"), start - 1), *block = between(start, end);
        if (strcmp(language, "console") == 0)
            run_console(block);
        else if (file_named_by(block))
            write_text(file_named_by(block), block);
        else if (strcmp(language, "sh") != 0) /* those change the system, or run these tests */
            assert_contains(examples, block);
        text = end;
    }
    assert_true(count > 0);
}

TEST(the_readme_is_true) {
    run_page("README.md");
}

TEST(the_page_on_the_graph_file_is_true) {
    run_page("docs/graph-file.md");
}

TEST(the_page_on_ragged_tensors_and_strings_is_true) {
    run_page("docs/ragged-and-strings.md");
}

TEST(the_page_on_the_command_is_true) {
    run_page("docs/command.md");
}

TEST(the_page_on_importing_is_true) {
    run_page("docs/importing.md");
}

TEST(the_page_on_data_files_is_true) {
    run_page("docs/data-files.md");
}

TEST(the_page_on_the_c_interface_is_true) {
    run_page("docs/c-interface.md");
}

TEST(the_page_on_build_systems_is_true) {
    run_page("docs/build-systems.md");
}

TEST(the_page_on_the_architecture_is_true) {
    run_page("docs/architecture.md");
}

#ifdef __x86_64__
TEST(the_page_on_targets_is_true) {
    run_page("docs/targets.md");
}
#endif

TEST(the_manual_and_the_man_page_have_every_command_and_option) {
    assert_string_equal(shell(0, "groff -man -ww -z \"$SOURCE/docs/ingot.1\""), "");
    const char *man_page = shell(0, "sed 's/\\\\-/-/g' \"$SOURCE/docs/ingot.1\"");
    const char *manual = read_text(INGOT_SOURCE_DIR "/docs/command.md");
    char *words =
        (char *)shell(0, "for command in $(ingot --help | sed -n 's/^  \\([a-z]\\+\\) .*/\\1/p'); do "
                         "echo $command; ingot $command --help | grep -oe '--[a-z-]*'; done");
    for (const char *word; (word = strsep(&words, "\n"));) {
        assert_contains(man_page, word);
        assert_contains(manual, word);
    }
}

TEST(the_man_pages_examples_run) {
    copy_example("bag");
    shell(0,
          "sed -n '/^\\.EX/,/^\\.EE/{/^\\.E[XE]/d; s/\\\\-/-/g; p}' \"$SOURCE/docs/ingot.1\" >examples.sh");
    assert_contains(shell(0, "sh -e examples.sh"), "1600");
}
