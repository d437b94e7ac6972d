/* A graph as a picture: its named values with their types, and a box for each kernel. */
#ifndef INGOT_DRIVER_DRAWING_H
#define INGOT_DRIVER_DRAWING_H

#include "frontend/frontend.h"
#include "ir/loop.h"

typedef struct ingot_drawing ingot_drawing;

/* Call it before the passes, which rewrite the graph. */
ingot_drawing *ingot_sketch_graph(const ingot_graph_file *file);
/* In Graphviz's language. */
void ingot_print_dot(ingot_drawing *drawing, const ingot_program *program, FILE *out);
/* Through Graphviz, to standard output. */
void ingot_print_svg(ingot_drawing *drawing, const ingot_program *program);

#endif
