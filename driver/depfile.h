/* Dependency files, in the syntax that Make, Ninja and CMake all read. */
#ifndef INGOT_DRIVER_DEPFILE_H
#define INGOT_DRIVER_DEPFILE_H

#include "ir/session.h"
#include <stdio.h>

/* Fails on a path that the syntax cannot spell. The caller checks the stream. */
void ingot_write_depfile(ingot_session *session, const char *target, const char *const *sources, int count,
                         FILE *out);

#endif
