/* What a graph file may ask of the frontend. Each limit lies well above real use, and bounds the stack,
 * the time or the memory that a file can cost. docs/graph-file.md lists them. */
#ifndef INGOT_FRONTEND_LIMITS_H
#define INGOT_FRONTEND_LIMITS_H

enum {
    INGOT_MAX_FILE_BYTES = 16 << 20,      /* of the graph file */
    INGOT_MAX_VOCABULARY_BYTES = 1 << 28, /* of a .txt weight */
    INGOT_MAX_VOCABULARY_WORDS = 1 << 24, /* its lines */
    INGOT_MAX_YAML_DEPTH = 64,            /* lists and mappings, one inside another */
    INGOT_MAX_YAML_SIZE = 1 << 21,        /* values in the file, with its aliases expanded */
    INGOT_MAX_TOKENS = 1 << 21,           /* in all its expressions, likewise */
    INGOT_MAX_SYNTAX_DEPTH = 200,         /* of one expression, as in Python */
    INGOT_MAX_PARAMETERS = 255,           /* of a function or a lambda */
    INGOT_MAX_LIST_SIZE = 1 << 20,        /* the items of a list value, at every depth */
    INGOT_MAX_CALL_DEPTH = 64,            /* functions and lambdas, one inside another */
    INGOT_MAX_EVALUATION_DEPTH = 1000,    /* expressions, through all those calls */
    INGOT_MAX_CALLS = 100000,             /* of ops and functions, after inlining */
    INGOT_MAX_STEPS = 1 << 22             /* values computed, after inlining */
};

#endif
