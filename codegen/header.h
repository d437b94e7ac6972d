/* The C header of a model. */
#ifndef INGOT_CODEGEN_HEADER_H
#define INGOT_CODEGEN_HEADER_H

#include "codegen/descriptor.h"
#include <stdio.h>

/* It compiles as C and as C++, and includes no other file of Ingot's. The caller checks the stream. */
void ingot_write_header(const ingot_descriptor *descriptor, FILE *out);

#endif
