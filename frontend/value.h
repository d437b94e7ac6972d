/* What an expression evaluates to: Python's values, and tensors.
 *
 * Values are immutable and live in the session. A Python number has no dtype until it meets a tensor or
 * an op. One made of dims (`2 * batch`, `n ** -0.5`) is still a Python number, known only at run time. */
#ifndef INGOT_FRONTEND_VALUE_H
#define INGOT_FRONTEND_VALUE_H

#include "frontend/names.h"
#include "ir/graph.h"

__extension__ typedef __int128 ingot_wide; /* holds any int64 or uint64 */

typedef enum ingot_value_kind {
    INGOT_VALUE_NONE,
    INGOT_VALUE_BOOL,
    INGOT_VALUE_INT,
    INGOT_VALUE_FLOAT,
    INGOT_VALUE_COMPLEX,
    INGOT_VALUE_TEXT,
    INGOT_VALUE_LIST, /* or a tuple */
    INGOT_VALUE_DTYPE,
    INGOT_VALUE_SLICE, /* its items are start, stop and step, each perhaps None */
    INGOT_VALUE_ELLIPSIS,
    INGOT_VALUE_TENSOR,
    INGOT_VALUE_CALLABLE
} ingot_value_kind;

typedef struct ingot_value ingot_value;
typedef struct ingot_callable ingot_callable;

struct ingot_value {
    ingot_value_kind kind;
    /* Of a bool, int or float known only at run time: an INGOT_BOOL, INGOT_INDEX or INGOT_FLOAT64. */
    ingot_expr *symbolic;
    union {
        ingot_wide integer; /* BOOL, INT */
        struct {            /* FLOAT, COMPLEX */
            double real, imaginary;
        };
        struct { /* TEXT: terminated, but it may hold zeros */
            const char *text;
            int64_t length;
        };
        struct { /* LIST, SLICE */
            const ingot_value *const *items;
            const char *const *fields; /* Null, or a name for each item */
            int64_t size;              /* the items at every depth */
            int count;
            int16_t depth; /* of nesting; 1 if no item is a list */
            bool is_tuple; /* matters to indexing alone: x[(0, 1)] is x[0, 1] */
        };
        ingot_type dtype;
        ingot_node *tensor;
        const ingot_callable *callable;
    };
};

typedef struct ingot_argument {
    const char *name; /* a keyword; null for a positional argument */
    const ingot_value *value;
    ingot_location at; /* all zeros if it has no place of its own */
} ingot_argument;

/* What a value of kind INGOT_VALUE_CALLABLE points to. The evaluator makes its own for functions and
 * lambdas, with this as their first member. */
struct ingot_callable {
    const char *name; /* for messages */
    const ingot_value *(*call)(const ingot_callable *self, int count, const ingot_argument *arguments);
};

extern const ingot_value ingot_none, ingot_ellipsis;

const ingot_value *ingot_bool_value(ingot_builder *b, bool value);
const ingot_value *ingot_int_value(ingot_builder *b, ingot_wide value);
const ingot_value *ingot_float_value(ingot_builder *b, double value);
const ingot_value *ingot_complex_value(ingot_builder *b, double real, double imaginary);
/* The Python bool, int or float that a scalar expression stands for, constant or not. */
const ingot_value *ingot_number_value(ingot_builder *b, ingot_expr *number);
const ingot_value *ingot_text_value(ingot_builder *b, const char *text, int64_t length);
const ingot_value *ingot_dtype_value(ingot_builder *b, ingot_type dtype);
const ingot_value *ingot_tensor_value(ingot_builder *b, ingot_node *tensor);
const ingot_value *ingot_callable_value(ingot_builder *b, const ingot_callable *callable);
/* These copy the array of items. `fields` may be null, and must outlive the session. */
const ingot_value *ingot_list_value(ingot_builder *b, int count, const ingot_value *const *items);
const ingot_value *ingot_tuple_value(ingot_builder *b, const char *const *fields, int count,
                                     const ingot_value *const *items);
const ingot_value *ingot_tensors_value(ingot_builder *b, const char *const *fields, int count,
                                       ingot_node *const *tensors);
const ingot_value *ingot_slice_value(ingot_builder *b, const ingot_value *start, const ingot_value *stop,
                                     const ingot_value *step);
/* A list or a tuple, as `like` is, with its fields and other items. */
const ingot_value *ingot_with_items(ingot_builder *b, const ingot_value *like,
                                    const ingot_value *const *items);
/* Spread values or tensors as `count, items`. */
#define INGOT_VALUES(...)                                                                                    \
    (int)(sizeof((const ingot_value *[]){__VA_ARGS__}) / sizeof(const ingot_value *)),                       \
        ((const ingot_value *[]){__VA_ARGS__})
#define INGOT_TENSORS(...)                                                                                   \
    (int)(sizeof((ingot_node *[]){__VA_ARGS__}) / sizeof(ingot_node *)), ((ingot_node *[]){__VA_ARGS__})

bool ingot_is_number(const ingot_value *value); /* a Python bool, int, float or complex */
/* Of such a number that is not symbolic. */
double ingot_real_part(const ingot_value *number);
double ingot_imaginary_part(const ingot_value *number);
/* For messages: "float32[batch, 3]", "the integer 3", "a list of 2 items", "None". */
const char *ingot_value_text(ingot_builder *b, const ingot_value *value);

/* ---- Conversion, as tf.convert_to_tensor ---- */

/* The dtype of the first tensor in a value, at any depth, or INGOT_NO_DTYPE if it holds none. */
ingot_type ingot_tensor_dtype(const ingot_value *value);
/* That, or else the dtype that TensorFlow gives Python values: bool, int32 (int64 if need be), float32,
 * complex128 or string. INGOT_NO_DTYPE if the value has no elements. */
ingot_type ingot_natural_dtype(const ingot_value *value);
/* A Python number, text or scalar tensor as a scalar of `dtype`. Fails on a value of another kind,
 * such as 1.5 as an int8 or 1 as a bool, and on a tensor of another dtype. Integers wrap. */
ingot_expr *ingot_to_scalar(ingot_builder *b, const ingot_value *value, ingot_type dtype);
/* Likewise for any tensor or rectangular nest of lists, whose items may be tensors. INGOT_NO_DTYPE asks for
 * the natural dtype, or float32 if there is none. */
ingot_node *ingot_to_tensor(ingot_builder *b, const ingot_value *value, ingot_type dtype);
/* Why ingot_to_tensor would refuse a value in this dtype, or null if it would not. */
const char *ingot_conversion_fault(ingot_builder *b, const ingot_value *value, ingot_type dtype);

#endif
