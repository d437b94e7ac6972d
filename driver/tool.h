/* Other programs that the command runs. No shell is involved, so an argument is only ever text. */
#ifndef INGOT_DRIVER_TOOL_H
#define INGOT_DRIVER_TOOL_H

#include "ir/session.h"

/* Runs `arguments`, which end in null, with the descriptor `input` as standard input, and fails the session
 * unless that succeeds. `role` tells the user what to install: "the C compiler". */
void ingot_run_tool(ingot_session *session, const char *role, const char *const *arguments, int input);

#endif
