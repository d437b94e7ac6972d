/* The gamma function's family. Every loop ends within a bounded number of steps, whatever the arguments. */
#include "runtime/special.h"
#include <float.h>
#include <math.h>
#include <stdbool.h>

#define EPSILON (DBL_EPSILON / 2)
#define ASYMPTOTIC 10 /* from where the Bernoulli series reach full precision */
#define MAX_STEPS 100000

/* The Bernoulli numbers B(2), B(4), ... */
static const double bernoulli[] = {1. / 6,       -1. / 30,       1. / 42,       -1. / 30,
                                   5. / 66,      -691. / 2730,   7. / 6,        -3617. / 510,
                                   43867. / 798, -174611. / 330, 854513. / 138, -236364091. / 2730};
enum { BERNOULLI_COUNT = sizeof bernoulli / sizeof *bernoulli };

/* Plain lgamma writes the global signgam. */
double ingot_rt_lgamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

/* For s > 1 and q > 0: the first terms as they are, and the rest by Euler and Maclaurin's formula. */
static double hurwitz_sum(double s, double q) {
    double sum = 0, at = q;
    for (int k = 1; at < ASYMPTOTIC + s; k++) {
        double term = pow(at, -s);
        sum += term;
        if (term <= EPSILON / 4 * sum) return sum;
        at = q + k;
    }
    double tail = 1 / (s - 1) + 0.5 / at, factor = s / at / at / 2;
    for (int k = 0; k < BERNOULLI_COUNT; k++) {
        tail += bernoulli[k] * factor;
        factor *= (s + 2 * k + 1) / at * (s + 2 * k + 2) / at / ((2 * k + 3) * (2 * k + 4));
    }
    return sum + pow(at, 1 - s) * tail;
}

double ingot_rt_zeta(double s, double q) {
    if (s == 1) return INFINITY;
    if (!(s > 1) || isnan(q)) return NAN;
    if (q > 0) return isinf(q) ? 0 : hurwitz_sum(s, q);
    bool even = fmod(s, 2) == 0;
    if (q == floor(q)) return even ? INFINITY : NAN;
    if (s != floor(s)) return NAN;
    /* The terms with a negative base are a difference of two sums. */
    double negative = hurwitz_sum(s, ceil(q) - q) - hurwitz_sum(s, 1 - q);
    return hurwitz_sum(s, q - floor(q)) + (even ? negative : -negative);
}

double ingot_rt_digamma(double x) {
    if (x <= 0) return x == floor(x) ? NAN : ingot_rt_digamma(1 - x) - M_PI / tan(M_PI * (x - round(x)));

    double sum = 0, from_root = x - 1.4616321449683622 - 9.549995429965697e-17;
    if (fabs(from_root) < 0.02) { /* the recurrence would cancel: take Taylor's series about the root */
        for (int k = 9; k > 0; k--)
            sum = from_root * (hurwitz_sum(k + 1, 1.4616321449683622) - sum);
        return sum;
    }
    double shifted = x, series = 0;
    for (int k = 1; shifted < ASYMPTOTIC; k++) {
        sum += 1 / shifted;
        shifted = x + k;
    }
    double step = 1 / (shifted * shifted);
    for (int k = BERNOULLI_COUNT; k > 0; k--)
        series = (series + bernoulli[k - 1] / (2 * k)) * step;
    return log(shifted) - 0.5 / shifted - series - sum;
}

double ingot_rt_polygamma(double order, double x) {
    if (order < 0 || order != floor(order)) return NAN;
    if (order == 0) return ingot_rt_digamma(x);
    double size = tgamma(order + 1) * ingot_rt_zeta(order + 1, x);
    return fmod(order, 2) == 0 ? -size : size;
}

/* x / a - 1 - log(x / a), which is flat at x = a. */
static double log_gap(double a, double x) {
    double u = (x - a) / a;
    if (fabs(u) > 0.5) return isinf(u) ? u : u - log(x / a);
    double s = u / (2 + u), series = 0;
    for (int k = 37; k > 1; k -= 2)
        series = (series + 2. / k) * s * s;
    return s * (u - series);
}

/* x^a exp(-x) / gamma(a). For a large `a`, Stirling's series cancels the large parts exactly. */
static double gamma_weight(double a, double x) {
    if (a < ASYMPTOTIC) {
        double decay = exp(-x / 2);
        return decay == 0 ? 0 : pow(x, a) * decay * (a / tgamma(a + 1)) * decay;
    }
    double series = 0;
    for (int k = BERNOULLI_COUNT; k > 0; k--)
        series = series / (a * a) + bernoulli[k - 1] / (2 * k * (2 * k - 1));
    return sqrt(a / (2 * M_PI)) * exp(-a * log_gap(a, x) - series / a);
}

/* A continued fraction, evaluated from the top by Lentz's method. */
typedef struct fraction {
    double value, above, below;
} fraction;

static double nonzero(double x) {
    return x == 0 ? DBL_MIN : x;
}

static fraction begin_fraction(double first) {
    return (fraction){nonzero(first), nonzero(first), 0};
}

/* Appends numerator / (denominator + ...); false once that no longer changes the value. */
static bool extend_fraction(fraction *f, double numerator, double denominator) {
    f->below = 1 / nonzero(denominator + numerator * f->below);
    f->above = nonzero(denominator + numerator / f->above);
    double change = f->above * f->below;
    f->value *= change;
    return fabs(change - 1) > DBL_EPSILON;
}

static double lower_gamma_series(double a, double x) {
    double sum = 1, term = 1;
    for (int k = 1; k < MAX_STEPS && term > EPSILON * sum; k++) {
        term *= x / (a + k);
        sum += term;
    }
    return gamma_weight(a, x) / a * sum;
}

static double upper_gamma_fraction(double a, double x) {
    fraction f = begin_fraction(x - a + 1);
    int k = 1;
    while (k < MAX_STEPS && extend_fraction(&f, k * (a - k), x - a + 1 + 2 * k))
        k++;
    return gamma_weight(a, x) / f.value;
}

/* For a small `a` and x < a + 1, where the lower function is too close to 1 to subtract. */
static double upper_gamma_series(double a, double x) {
    double log_factorial = 0; /* of a, by Taylor's series, since 1 + a would round */
    for (int k = 9; k > 1; k--)
        log_factorial = a * (hurwitz_sum(k, 1) / k - log_factorial);
    log_factorial = a * (log_factorial + ingot_rt_digamma(1));
    double sum = 0, term = 1, exponent = a * log(x) - log_factorial;
    for (int k = 1; k < 24; k++) {
        term *= -x / k;
        sum += term / (a + k);
    }
    return -expm1(exponent) - a * exp(exponent) * sum;
}

/* Temme's expansion, for an `a` so large that the series would need thousands of terms. Unless the result
 * is 0 or 1, eta is below 0.04. */
static double large_gamma(double a, double x, bool upper) {
    double gap = log_gap(a, x), eta = copysign(sqrt(2 * gap), x - a), side = upper ? 1 : -1;
    double normal = erfc(side * eta * sqrt(a / 2)) / 2, bell = exp(-a * gap) / sqrt(2 * M_PI * a);
    if (bell == 0) return normal;
    double first = 1. / 864 + eta * (1. / 2835 - eta * 139 / 777600);
    first = -1. / 3 + eta * (1. / 12 + eta * (-2. / 135 + eta * first));
    double second = -1. / 540 + eta * (-1. / 288 + eta / 378);
    return normal + side * bell * (first + second / a);
}

static double incomplete_gamma(double a, double x, bool upper) {
    if (!(a > 0 && x >= 0) || (isinf(a) && isinf(x))) return NAN;
    if (x == 0 || isinf(a)) return upper;
    if (isinf(x)) return !upper;
    if (a > 1e6) return large_gamma(a, x, upper);
    if (x >= a + 1) return upper ? upper_gamma_fraction(a, x) : 1 - upper_gamma_fraction(a, x);
    if (upper && a < 0.01) return upper_gamma_series(a, x);
    double lower = fmin(lower_gamma_series(a, x), 1);
    return upper ? 1 - lower : lower;
}

double ingot_rt_igamma(double a, double x) {
    return x == 0 && !isnan(a) ? 0 : incomplete_gamma(a, x, false);
}

double ingot_rt_igammac(double a, double x) {
    return incomplete_gamma(a, x, true);
}

/* For x + y = 1, with x below the mean, where the fraction converges quickly. */
static double beta_fraction(double a, double b, double x, double y) {
    fraction f = begin_fraction(1);
    extend_fraction(&f, -(a + b) / (a + 1) * x, 1);
    for (int k = 1; k < MAX_STEPS; k++) {
        double at = a + 2 * k;
        bool moved = extend_fraction(&f, k / (at - 1) * (b - k) / at * x, 1);
        if (!extend_fraction(&f, -(a + k) / at * (a + b + k) / (at + 1) * x, 1) && !moved) break;
    }
    double total = a + b; /* x^a y^b / B(a, b) is made of three weights, whose exponentials cancel */
    double weight = gamma_weight(a, total * x) * (gamma_weight(b, total * y) / gamma_weight(total, total));
    return weight / a / f.value;
}

double ingot_rt_betainc(double a, double b, double x) {
    if (!(a > 0 && b > 0 && x >= 0 && x <= 1)) return NAN;
    if (x == 0 || x == 1) return x;
    if (x < (a + 1) / (a + b + 2)) return beta_fraction(a, b, x, 1 - x);
    return 1 - beta_fraction(b, a, 1 - x, x);
}
