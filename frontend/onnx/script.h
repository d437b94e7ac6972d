/* The graph file being written.
 *
 * Each expression goes through the frontend's own evaluator as it is added, so the importer knows every
 * dtype and symbolic dim without a shape rule of its own. Identifiers are unique in the whole file, and only
 * the definitions that an output needs are printed. */
#ifndef INGOT_FRONTEND_ONNX_SCRIPT_H
#define INGOT_FRONTEND_ONNX_SCRIPT_H

#include "frontend/evaluator/evaluator.h"
#include "frontend/onnx/onnx.h"

typedef struct onnx_value onnx_value;
typedef INGOT_LIST(const onnx_value *) onnx_values;

struct onnx_value {
    const char *text;    /* an expression that needs no parentheses; null for a sequence */
    const char *bare;    /* the same as a Python number or list, if it can be one */
    const char *formula; /* what `text` is defined as, if it names a node */
    ingot_node *node;    /* Null if it is no tensor */
    onnx_values items;   /* of a sequence, which exists only at import */
    bool is_sequence;
    /* ONNX sees it as [batch, channels, spatial...], but `text` gives [batch, spatial..., channels]. */
    bool is_channels_last;
};

typedef INGOT_LIST(struct onnx_definition *) onnx_definitions;

/* The top level, or a function's body. */
typedef struct onnx_block {
    struct onnx_block *parent;
    onnx_definitions nodes;
    ingot_table dims; /* a text for each run-time dim seen here */
} onnx_block;

typedef struct onnx_script {
    ingot_builder *b;
    ingot_evaluator *evaluator;
    onnx_block *top, *block;
    ingot_dictionary identifiers; /* that are given out or set aside */
    ingot_dictionary definitions;
    onnx_definitions inputs, weights, functions;
    ingot_words outputs;
    int draws; /* random ops so far */
} onnx_script;

#define onnx_format(s, ...) ingot_format((s)->b->session, __VA_ARGS__)

onnx_script *onnx_new_script(ingot_session *session);

/* Sets a name aside if it is a valid identifier that is still free, and says whether it did. */
bool onnx_reserve(onnx_script *s, const char *name);
/* An identifier much like `name` that nothing else has. */
const char *onnx_new_identifier(onnx_script *s, const char *name);

/* A dim of an input; `identifier` is null if it has no name. */
ingot_expr *onnx_add_dim(onnx_script *s, const char *identifier);
onnx_value *onnx_add_input(onnx_script *s, const char *identifier, ingot_type dtype,
                           const ingot_shape *shape);
/* A literal if it is small, and otherwise a weight. */
onnx_value *onnx_add_constant(onnx_script *s, const char *identifier, const ingot_tensor *tensor);
/* A literal if the result is small and known, and otherwise a node. */
onnx_value *onnx_add_node(onnx_script *s, const char *identifier, const char *formula);
void onnx_add_output(onnx_script *s, const char *identifier, const onnx_value *value);
/* A value that is spelled out at each use. */
onnx_value *onnx_inline(onnx_script *s, const char *text);

/* Starts a function. Its parameters stand for nodes that the caller makes, in a region that never runs. */
void onnx_begin_function(onnx_script *s);
onnx_value *onnx_add_parameter(onnx_script *s, const char *name, ingot_node *node);
/* Ends it, and returns a lambda of the parameters that calls it with whatever else it uses. */
const char *onnx_end_function(onnx_script *s, const char *name, onnx_values parameters, onnx_values results);

/* The text and the weights. */
ingot_import onnx_finish_script(onnx_script *s, const char *model_name, const char *weight_file);

/* ---- literal.c ---- */

/* "a, b" and "[a, b]" */
const char *onnx_join(onnx_script *s, ingot_words words);
const char *onnx_list(onnx_script *s, ingot_words words);
const char *onnx_list_of_ints(onnx_script *s, int count, const int64_t *ints);
/* Element `position` of a tensor of fixed shape, as far as it is known. */
ingot_expr *onnx_element(onnx_script *s, ingot_node *node, int64_t position);
/* A constant, or an integer made of dims, as a Python number; otherwise null. */
const char *onnx_number_text(onnx_script *s, ingot_expr *number);
/* Null unless the tensor is small and all its elements are such numbers, or it is constant strings. */
onnx_value *onnx_literal(onnx_script *s, ingot_node *node);

#endif
