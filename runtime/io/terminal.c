/* Colour follows the terminal and NO_COLOR. */
#include "runtime/io/terminal.h"
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool ingot_is_terminal(void) {
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

bool ingot_wants_colour(void) {
    const char *no_colour = getenv("NO_COLOR");
    return ingot_is_terminal() && !(no_colour && *no_colour);
}

void ingot_begin_error(const char *place_format, ...) {
    bool colour = ingot_wants_colour();
    if (colour) fputs("\033[1m", stderr);
    va_list arguments;
    va_start(arguments, place_format);
    vfprintf(stderr, place_format, arguments);
    va_end(arguments);
    fputs(colour ? ": \033[31merror:\033[0m " : ": error: ", stderr);
}

bool ingot_complain(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ingot_begin_error("%s", program_invocation_short_name);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    return false;
}
