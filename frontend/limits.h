/* What a graph file may ask of the frontend. Each limit lies well above real use, and bounds the stack,
 * the time or the memory that a file can cost. docs/graph-file.md lists them. */
#ifndef INGOT_FRONTEND_LIMITS_H
#define INGOT_FRONTEND_LIMITS_H

/* As written */
enum {
    INGOT_MAX_FILE_BYTES = 16 << 20,      /* of the graph file */
    INGOT_MAX_VOCABULARY_BYTES = 1 << 28, /* of a .txt weight */
    INGOT_MAX_VOCABULARY_WORDS = 1 << 24, /* its lines */
    INGOT_MAX_YAML_DEPTH = 64,            /* lists and mappings, one inside another */
    INGOT_MAX_YAML_SIZE = 1000000,        /* values in the file, with its aliases expanded */
    INGOT_MAX_ENTRIES = 100000,           /* of a mapping, or of a list such as `checks` */
    INGOT_MAX_TOKENS = 1000000,           /* in all expressions, with aliases expanded */
    INGOT_MAX_SYNTAX_DEPTH = 200,         /* of one expression, as in Python */
    INGOT_MAX_PARAMETERS = 255            /* of a function or a lambda */
};

/* As evaluated, with functions inlined */
enum {
    INGOT_MAX_LIST_SIZE = 1 << 20,     /* the items of a list value, at every depth */
    INGOT_TEXT_BYTES_AN_ITEM = 32,     /* a long text or name counts as several items or values */
    INGOT_STEPS_A_NAME = 8,            /* the cost of a lambda, an attribute, or a call's argument or node */
    INGOT_FIELDS_A_STEP = 32,          /* that a search by name passes in the time of one value */
    INGOT_MAX_PARTS = 65536,           /* the tensors that one op takes or gives */
    INGOT_MAX_CALL_DEPTH = 64,         /* functions and lambdas, one inside another */
    INGOT_MAX_EVALUATION_DEPTH = 1000, /* expressions, through all those calls */
    INGOT_MAX_CALLS = 100000,          /* of ops and functions */
    INGOT_MAX_STEPS = 4000000,         /* values computed, and list items read */
    INGOT_MAX_PRIMITIVES = 250000,     /* that the ops build */
    INGOT_MAX_SCALARS = 750000,        /* the scalar expressions inside those */
    INGOT_MAX_SCALAR_WORK = 40000000,  /* those and their operands, each time that they are built */
    INGOT_MAX_SCALAR_DEPTH = 10000     /* of one of them, since every walk recurses */
};

#endif
