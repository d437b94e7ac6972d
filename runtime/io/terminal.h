/* Errors for people, on standard error. */
#ifndef INGOT_RUNTIME_IO_TERMINAL_H
#define INGOT_RUNTIME_IO_TERMINAL_H

#include <stdbool.h>

/* Whether standard error is a terminal that takes escape sequences. */
bool ingot_is_terminal(void);
/* Likewise, unless the user has set NO_COLOR. */
bool ingot_wants_colour(void);

/* Prints "PLACE: error: ", for the message to follow. */
void ingot_begin_error(const char *place_format, ...) __attribute__((format(printf, 1, 2)));
/* Prints a whole error, with the program as its place. Returns false, for the caller to pass on. */
bool ingot_complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
