/* Holds the vector math functions to the error bounds in docs/numerics.md, against libm's long doubles.
 *
 * Each is compiled for this processor and for the baseline one, which on x86-64 has no fused multiply-add.
 * SAMPLES=N in the environment sets how many arguments it gets, and prints the largest errors. */
#include "driver/compile.h"
#include "frontend/frontend.h"
#include "tests/support/files.h"
#include "tests/support/graph.h"
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef long double real;

static real sigmoid_of(real x) {
    return 1 / (1 + expl(-x));
}

static real softplus_of(real x) {
    return fmaxl(x, 0) + log1pl(expl(-fabsl(x)));
}

static real rsqrt_of(real x) {
    return 1 / sqrtl(x);
}

/* erfc magnifies the rounding of its argument, so that is corrected to first order. */
static real gelu_of(real x) {
    real u = -x * M_SQRT1_2l, lost = fabsl(x) < 64 ? fmal(u, u, -x * x / 2) / (2 * u) : 0;
    return x * (erfcl(u) + (u == 0 ? 0 : M_2_SQRTPIl * expl(-u * u) * lost)) / 2;
}

/* Newton's method on log erfc, which is concave, so it converges from any start. */
static real erfcinv_of(real p) {
    if (!(p > 0 && p < 2)) return p == 0 ? INFINITY : p == 2 ? -INFINITY : NAN;
    if (p > 1) return -erfcinv_of(2 - p);
    real y = sqrtl(-logl(p));
    for (int k = 0; k < 8; k++) {
        real gap = p > 0.5L ? log1pl((1 - p - erfl(y)) / p) : logl(erfcl(y) / p);
        y += gap * erfcl(y) * expl(y * y) / M_2_SQRTPIl;
    }
    return fabsl(y);
}

static real erfinv_of(real x) {
    if (!(fabsl(x) < 0.5L)) return copysignl(erfcinv_of(1 - fabsl(x)), x);
    real y = x / M_2_SQRTPIl;
    for (int k = 0; k < 6; k++)
        y -= (erfl(y) - x) * expl(y * y) / M_2_SQRTPIl;
    return y;
}

static real floormod_of(real x, real y) {
    real rest = fmodl(x, y);
    return rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
}

typedef struct function {
    const char *name, *expression;
    real (*unary)(real);
    real (*binary)(real, real);
} function;

#define UNARY(name, reference) {#name, #name "(x)", .unary = (reference)}
#define BINARY(name, reference) {#name, #name "(x, z)", .binary = (reference)}

static const function functions[] = {UNARY(exp, expl),
                                     UNARY(expm1, expm1l),
                                     UNARY(log, logl),
                                     UNARY(log1p, log1pl),
                                     BINARY(pow, powl),
                                     UNARY(sqrt, sqrtl),
                                     UNARY(rsqrt, rsqrt_of),
                                     UNARY(sin, sinl),
                                     UNARY(cos, cosl),
                                     UNARY(tan, tanl),
                                     UNARY(asin, asinl),
                                     UNARY(acos, acosl),
                                     UNARY(atan, atanl),
                                     BINARY(atan2, atan2l),
                                     UNARY(sinh, sinhl),
                                     UNARY(cosh, coshl),
                                     UNARY(tanh, tanhl),
                                     UNARY(asinh, asinhl),
                                     UNARY(acosh, acoshl),
                                     UNARY(atanh, atanhl),
                                     UNARY(erf, erfl),
                                     UNARY(erfc, erfcl),
                                     UNARY(erfinv, erfinv_of),
                                     UNARY(erfcinv, erfcinv_of),
                                     UNARY(sigmoid, sigmoid_of),
                                     UNARY(softplus, softplus_of),
                                     UNARY(gelu, gelu_of),
                                     BINARY(floormod, floormod_of),
                                     {"abs", "abs(complex(x, z))", .binary = hypotl}};

/* ---- The two float types, behind one interface ---- */

static real load(const ingot_tensor *tensor, int64_t at) {
    return tensor->dtype == INGOT_FLOAT32 ? ((float *)tensor->data)[at] : ((double *)tensor->data)[at];
}

static real rounded(int dtype, real value) {
    return dtype == INGOT_FLOAT32 ? (float)value : (double)value;
}

/* In units of the last place of `wanted`, which for a subnormal is the least float. */
static double error_ulps(int dtype, real got, real wanted) {
    if (isnan(got) || isnan(wanted)) return isnan(got) && isnan(wanted) ? 0 : INFINITY;
    if (wanted == 0) return got == 0 && !signbit(got) == !signbit(wanted) ? 0 : INFINITY;
    bool is_single = dtype == INGOT_FLOAT32;
    real overflow = ldexpl(1, is_single ? FLT_MAX_EXP : DBL_MAX_EXP);
    if (isinf(wanted) && got != wanted) return INFINITY;
    got = fminl(fmaxl(got, -overflow), overflow);
    wanted = fminl(fmaxl(wanted, -overflow), overflow);
    int exponent = ilogbl(fmaxl(fabsl(wanted), is_single ? FLT_MIN : DBL_MIN));
    return (double)ldexpl(fabsl(got - wanted), (is_single ? FLT_MANT_DIG : DBL_MANT_DIG) - 1 - exponent);
}

/* ---- Arguments ---- */

static const real edges[] = {0, 0x1p-1074L, 0x1p-149L, DBL_MIN, FLT_MIN, 0.5,     1,        2,
                             3, M_PI_2,     M_PI,      1e6,     FLT_MAX, DBL_MAX, INFINITY, NAN};
enum { EDGE_COUNT = 2 * INGOT_COUNT_OF(edges) };

/* Every pair of edges comes first. Then, in turn: any magnitude; evenly over the ranges where functions
 * change; and ever nearer to 1 and to the zeros of sin and cos. */
static real argument(int dtype, int64_t at, int operand, unsigned short *seed) {
    int64_t edge = operand ? at / EDGE_COUNT : at % EDGE_COUNT;
    if (at < (int64_t)EDGE_COUNT * EDGE_COUNT) return edge % 2 ? -edges[edge / 2] : edges[edge / 2];
    bool is_single = dtype == INGOT_FLOAT32;
    real u = erand48(seed) + 0x1p-48L * erand48(seed), v = erand48(seed), sign = erand48(seed) < 0.5 ? -1 : 1;
    switch ((int)(erand48(seed) * 8)) {
    case 0:
    case 1: return sign * ldexpl(1 + u, (int)((2 * v - 1) * (is_single ? 150 : 1075)));
    case 2: return sign * u * (is_single ? 110 : 750);
    case 3: return sign * u * 40;
    case 4: return sign * u * 10;
    case 5: return sign * u * 2;
    case 6: return sign * (1 + ldexpl(u - 0.5, (int)(-v * (is_single ? 24 : 53))));
    default: return sign * (operand ? floorl(u * 200) : floorl(exp2l(u * 21)) * M_PI_2l);
    }
}

static ingot_tensor arguments(int dtype, int64_t count, int operand) {
    void *data = until_test_ends(calloc((size_t)count, sizeof(double)));
    unsigned short seed[3] = {1, 2, (unsigned short)operand};
    for (int64_t at = 0; at < count; at++) {
        real value = rounded(dtype, argument(dtype, at, operand, seed));
        if (dtype == INGOT_FLOAT32)
            ((float *)data)[at] = (float)value;
        else
            ((double *)data)[at] = (double)value;
    }
    return (ingot_tensor){data, dtype, 1, .shape = {count}};
}

/* ---- Measuring ---- */

typedef struct trial {
    ingot_session session;
    const function *function;
    const ingot_tensor *inputs;
    double worst_ulps;
    int64_t worst_at;
} trial;

static ingot_tensor results_on(trial *t, const char *cpu) {
    const char *dtype = ingot_dtype_name(t->inputs->dtype);
    const char *graph =
        expression_graph(text_of("x: %s[n], z: %s[n]", dtype, dtype), t->function->expression);
    ingot_graph_file *file =
        ingot_read_graph(&t->session, "test.yaml", &(ingot_read_options){graph, strlen(graph)});
    ingot_settings settings = {ingot_select_machine(&t->session, nullptr, cpu)};
    ingot_compilation compilation = ingot_lower(file->graph, &settings);
    const ingot_model *model = ingot_load_model(&compilation);
    ingot_tensor results = {};
    assert_int_equal(ingot_call(ingot_new_context(&t->session, nullptr), model, t->inputs, &results),
                     INGOT_OK);
    return results;
}

static void measure(void *argument) {
    trial *t = argument;
    const function *f = t->function;
    ingot_tensor native = results_on(t, nullptr);
    ingot_tensor baseline =
        results_on(t, ingot_select_machine(&t->session, nullptr, nullptr)->architecture->baseline);
    for (int64_t at = 0; at < native.shape[0]; at++) {
        real x = load(&t->inputs[0], at),
             wanted = f->unary ? f->unary(x) : f->binary(x, load(&t->inputs[1], at));
        double ulps = fmax(error_ulps(native.dtype, load(&native, at), wanted),
                           error_ulps(native.dtype, load(&baseline, at), wanted));
        if (ulps <= t->worst_ulps) continue;
        t->worst_ulps = ulps;
        t->worst_at = at;
    }
}

/* From the row "| `NAME`... | FLOAT32 | FLOAT64 |". */
static double stated_ulps(const char *name, int dtype) {
    const char *cell = strstr(read_text(INGOT_SOURCE_DIR "/docs/numerics.md"), text_of("\n| `%s`", name));
    assert_non_null(cell);
    for (int column = dtype == INGOT_FLOAT32 ? 2 : 3; column > 0; column--)
        cell = strchr(cell, '|') + 1;
    return strtod(cell, nullptr);
}

static void expect_stated_bounds(int dtype) {
    const char *asked = getenv("SAMPLES");
    int64_t count = asked ? strtoll(asked, nullptr, 10) : 50000;
    ingot_tensor inputs[] = {arguments(dtype, count, 0), arguments(dtype, count, 1)};
    int failures = 0;
    for (size_t k = 0; k < INGOT_COUNT_OF(functions); k++) {
        trial t = {.function = &functions[k], .inputs = inputs};
        bool ran = ingot_try(&t.session, measure, &t);
        const char *error = text_of("%s", t.session.error);
        ingot_session_release(&t.session);
        if (!ran) fail_msg("%s: %s", functions[k].expression, error);
        double bound = stated_ulps(functions[k].name, dtype);
        failures += t.worst_ulps > bound;
        if (asked || t.worst_ulps > bound)
            print_message("%s is off by %.2f ulp at x = %.17Lg, z = %.17Lg; the bound is %g\n",
                          functions[k].expression, t.worst_ulps, load(&inputs[0], t.worst_at),
                          load(&inputs[1], t.worst_at), bound);
    }
    assert_int_equal(failures, 0);
}

TEST(float32_functions_keep_their_stated_bounds) {
    expect_stated_bounds(INGOT_FLOAT32);
}

TEST(float64_functions_keep_their_stated_bounds) {
    expect_stated_bounds(INGOT_FLOAT64);
}
