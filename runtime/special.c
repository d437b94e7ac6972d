/* The modified Bessel functions of orders 0 and 1, and integer powers. */
#include "runtime/special.h"
#include <float.h>
#include <math.h>

/* exp(-x) I(x) for x >= 0. From 20 on, the asymptotic series reaches full precision before it diverges. */
static double scaled_i(int order, double x) {
    double sum = 1, term = 1;
    for (int k = 1; fabs(term) > DBL_EPSILON / 2 * sum; k++) {
        term *=
            x < 20 ? x * x / (4 * k * (k + order)) : ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * x);
        sum += term;
    }
    return x < 20 ? sum * exp(-x) * (order ? x / 2 : 1) : sum / sqrt(2 * M_PI) / sqrt(x);
}

/* exp(x) K(x), the integral of exp(-x (cosh t - 1)) cosh(order t) over t >= 0. The integrand is even and
 * falls so fast that the trapezoid rule converges geometrically. */
static double scaled_k(int order, double x) {
    if (x < 1e-17) return order ? 1 / (x < 0 ? NAN : fabs(x)) : M_LN2 - log(x) + ingot_rt_digamma(1);
    if (isinf(x)) return 0;
    double step = fmin(0.2, 0.5 / sqrt(x)), sum = 0.5, term = 1;
    for (int k = 1; term > DBL_EPSILON / 2 * sum; k++) {
        double half = sinh(k * step / 2), rise = 2 * half * half;
        term = exp(-x * rise) * (1 + order * rise);
        sum += term;
    }
    return sum * step;
}

/* In two steps, since the product may be finite where exp(x) is not. */
static double times_exp(double scaled, double x) {
    double half = exp(x / 2);
    return isinf(half) ? half : scaled * half * half;
}

double ingot_rt_bessel_i0e(double x) {
    return scaled_i(0, fabs(x));
}

double ingot_rt_bessel_i1e(double x) {
    return copysign(scaled_i(1, fabs(x)), x);
}

double ingot_rt_bessel_i0(double x) {
    return times_exp(scaled_i(0, fabs(x)), fabs(x));
}

double ingot_rt_bessel_i1(double x) {
    return copysign(times_exp(scaled_i(1, fabs(x)), fabs(x)), x);
}

double ingot_rt_bessel_k0e(double x) {
    return scaled_k(0, x);
}

double ingot_rt_bessel_k1e(double x) {
    return scaled_k(1, x);
}

double ingot_rt_bessel_k0(double x) {
    return scaled_k(0, x) * exp(-x);
}

double ingot_rt_bessel_k1(double x) {
    return scaled_k(1, x) * exp(-x);
}

uint64_t ingot_rt_integer_power(uint64_t base, uint64_t exponent) {
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        if (exponent & 1) result *= base;
    return result;
}
