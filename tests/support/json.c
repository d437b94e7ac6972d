/* Walks two JSON trees of results side by side. */
#include "tests/support/json.h"
#include "tests/support/files.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_tree.h>

typedef struct tolerance {
    const char *dtypes;
    double relative, absolute;
} tolerance;

static const tolerance tolerances[] = {{"float32 complex64", 1e-5, 1e-6},
                                       {"float64 complex128", 1e-12, 1e-14},
                                       {"float16 bfloat16", 1e-2, 1e-3}};

const char *with_double_quotes(const char *text) {
    char *copy = until_test_ends(strdup(text));
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static const char *show(yajl_val value) {
    if (YAJL_IS_NUMBER(value)) return YAJL_GET_NUMBER(value);
    if (YAJL_IS_STRING(value)) return text_of("\"%s\"", value->u.string);
    if (YAJL_IS_ARRAY(value)) return text_of("%zu items", value->u.array.len);
    return YAJL_IS_TRUE(value) ? "true" : YAJL_IS_FALSE(value) ? "false" : "null";
}

static bool leaves_agree(yajl_val actual, yajl_val expected, const tolerance *within) {
    if (within && YAJL_IS_NUMBER(actual) && YAJL_IS_NUMBER(expected)) {
        double wanted = expected->u.number.d;
        return fabs(actual->u.number.d - wanted) <= within->absolute + within->relative * fabs(wanted);
    }
    return strcmp(show(actual), show(expected)) == 0;
}

/* `within` is null for an exact comparison. */
static const char *difference(yajl_val actual, yajl_val expected, const tolerance *within) {
    if (!leaves_agree(actual, expected, within))
        return text_of(" is %s, not %s", show(actual), show(expected));
    for (size_t k = 0; YAJL_IS_ARRAY(expected) && k < expected->u.array.len; k++) {
        const char *found = difference(actual->u.array.values[k], expected->u.array.values[k], within);
        if (found) return text_of("[%zu]%s", k, found);
    }
    return nullptr;
}

static yajl_val member(yajl_val object, const char *key) {
    return yajl_tree_get(object, (const char *[]){key, nullptr}, yajl_t_any);
}

static const char *tensor_difference(yajl_val actual, yajl_val expected) {
    if (!actual) return " is missing";
    const tolerance *within = nullptr;
    for (size_t k = 0; k < sizeof tolerances / sizeof *tolerances; k++)
        if (strstr(tolerances[k].dtypes, member(actual, "dtype")->u.string)) within = &tolerances[k];
    if (!YAJL_IS_OBJECT(expected)) return difference(member(actual, "values"), expected, within);
    for (size_t k = 0; k < expected->u.object.len; k++) {
        const char *key = expected->u.object.keys[k];
        const char *found = difference(member(actual, key), expected->u.object.values[k],
                                       strcmp(key, "values") == 0 ? within : nullptr);
        if (found) return text_of(".%s%s", key, found);
    }
    return nullptr;
}

const char *results_difference(const char *actual, const char *expected) {
    char error[256];
    yajl_val got = yajl_tree_parse(actual, error, sizeof error);
    yajl_val wanted = got ? yajl_tree_parse(expected, error, sizeof error) : nullptr;
    const char *found =
        YAJL_IS_OBJECT(wanted) ? nullptr : text_of("not a JSON object: %s", got ? expected : actual);
    for (size_t k = 0; !found && wanted && k < wanted->u.object.len; k++) {
        const char *name = wanted->u.object.keys[k];
        found = tensor_difference(member(got, name), wanted->u.object.values[k]);
        if (found) found = text_of("%s%s", name, found);
    }
    yajl_tree_free(got);
    yajl_tree_free(wanted);
    return found;
}

void assert_results(const char *actual, const char *expected) {
    const char *found = results_difference(actual, with_double_quotes(expected));
    if (found) fail_msg("%s\nin: %.2000s", found, actual);
}
