/* The scalar functions that are too rare or too irregular to be generated inline. Generated code calls
 * them, so they are part of the ABI. An argument outside a function's domain gives NaN. */
#ifndef INGOT_RUNTIME_SPECIAL_H
#define INGOT_RUNTIME_SPECIAL_H

#include <stdint.h>

double ingot_rt_lgamma(double x);
double ingot_rt_digamma(double x);
double ingot_rt_polygamma(double order, double x);
double ingot_rt_zeta(double s, double q);

/* The regularised incomplete gamma and beta functions. */
double ingot_rt_igamma(double a, double x);
double ingot_rt_igammac(double a, double x);
double ingot_rt_betainc(double a, double b, double x);

/* The modified Bessel functions. An `e` divides I by exp(|x|), and multiplies K by exp(x). */
double ingot_rt_bessel_i0(double x);
double ingot_rt_bessel_i0e(double x);
double ingot_rt_bessel_i1(double x);
double ingot_rt_bessel_i1e(double x);
double ingot_rt_bessel_k0(double x);
double ingot_rt_bessel_k0e(double x);
double ingot_rt_bessel_k1(double x);
double ingot_rt_bessel_k1e(double x);

/* base^exponent, modulo 2^64. */
uint64_t ingot_rt_integer_power(uint64_t base, uint64_t exponent);

#endif
