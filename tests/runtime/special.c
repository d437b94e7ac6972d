/* The special functions, at an argument in each regime of their algorithms. The values are mpmath's. */
#include "runtime/special.h"
#include "tests/support/test.h"
#include <math.h>

#define assert_close(call, wanted) assert_true(fabs((call) / (wanted) - 1) < 1e-13)

TEST(the_zeta_family_is_accurate) {
    assert_close(ingot_rt_digamma(0.001), -1000.5755719318103);
    assert_close(ingot_rt_digamma(1.4616), -3.110625123034165e-05);
    assert_close(ingot_rt_digamma(3), 0.9227843350984671);
    assert_close(ingot_rt_digamma(250), 5.519459584531046);
    assert_close(ingot_rt_digamma(-2.5), 1.103156640645243);
    assert_close(ingot_rt_polygamma(1, 0.5), 4.934802200544679);
    assert_close(ingot_rt_polygamma(4, 30), -7.914941340181023e-06);
    assert_close(ingot_rt_polygamma(2, -1.25), 123.72136678366236);
    assert_close(ingot_rt_zeta(1.001, 2), 999.5772884760116);
    assert_close(ingot_rt_zeta(2, 1), 1.6449340668482264);
    assert_close(ingot_rt_zeta(40, 0.75), 99437.33224819363);
    assert_close(ingot_rt_zeta(3, -2.5), 0.0541020258208637);
}

TEST(the_incomplete_functions_are_accurate) {
    assert_close(ingot_rt_igamma(0.5, 0.1), 0.345279153981423);
    assert_close(ingot_rt_igamma(3, 20), 0.9999995444850495);
    assert_close(ingot_rt_igamma(200, 150), 5.7096885742082446e-05);
    assert_close(ingot_rt_igammac(0.0001, 0.5), 5.5980292957401714e-05);
    assert_close(ingot_rt_igammac(2.5, 1), 0.8491450360846097);
    assert_close(ingot_rt_igammac(40, 90), 1.148080380148278e-09);
    assert_close(ingot_rt_igammac(2000000.0, 2001000.0), 0.23971343905306375);
    assert_close(ingot_rt_betainc(0.5, 0.5, 0.1), 0.20483276469913345);
    assert_close(ingot_rt_betainc(2, 30, 0.5), 0.9999999850988388);
    assert_close(ingot_rt_betainc(150, 80, 0.6), 0.05041210990738094);
}

TEST(the_modified_bessel_functions_are_accurate) {
    assert_close(ingot_rt_bessel_i0(-3), 4.8807925858650245);
    assert_close(ingot_rt_bessel_i0(712), 2.4684110577627523e+307);
    assert_close(ingot_rt_bessel_i0e(19.5), 0.09093943209515648);
    assert_close(ingot_rt_bessel_i0e(20.5), 0.08866442901574524);
    assert_close(ingot_rt_bessel_i1(-0.001), -0.0005000000625000026);
    assert_close(ingot_rt_bessel_i1e(1000000.0), 0.0003989421307980308);
    assert_close(ingot_rt_bessel_k0(1e-20), 46.167633375539324);
    assert_close(ingot_rt_bessel_k0(2), 0.11389387274953344);
    assert_close(ingot_rt_bessel_k0e(10000.0), 0.012532984717699286);
    assert_close(ingot_rt_bessel_k1(0.01), 99.97389411829624);
    assert_close(ingot_rt_bessel_k1e(50), 0.17856655855881556);
}

TEST(poles_and_arguments_outside_the_domain_give_infinity_or_nan) {
    assert_true(isnan(ingot_rt_digamma(0)) && isnan(ingot_rt_digamma(-0.)));
    assert_true(isnan(ingot_rt_digamma(-2)));
    assert_true(ingot_rt_zeta(1, 2) == INFINITY);
    assert_true(isnan(ingot_rt_zeta(0.5, 2)));
    assert_true(isnan(ingot_rt_polygamma(1.5, 2)));
    assert_true(isnan(ingot_rt_igamma(-1, 2)));
    assert_true(ingot_rt_igamma(2, INFINITY) == 1);
    assert_true(isnan(ingot_rt_betainc(1, 1, 1.5)));
    assert_true(ingot_rt_bessel_i1(-INFINITY) == -INFINITY);
    assert_true(isnan(ingot_rt_bessel_k0(-1)));
}

TEST(every_series_ends_on_extreme_arguments) {
    const double extremes[] = {0, 5e-324, 1e-300, 1, 1e17, 1.7e308, INFINITY, -INFINITY, -1e17, NAN};
    enum { COUNT = sizeof extremes / sizeof *extremes };
    for (int k = 0; k < COUNT * COUNT; k++) {
        double x = extremes[k / COUNT], y = extremes[k % COUNT];
        const double shares[] = {ingot_rt_igamma(x, y), ingot_rt_igammac(x, y), ingot_rt_betainc(x, y, 0.5),
                                 ingot_rt_bessel_i0e(x)};
        for (size_t s = 0; s < sizeof shares / sizeof *shares; s++)
            assert_false(shares[s] < 0 || shares[s] > 1);
        assert_false(ingot_rt_zeta(x, fabs(y)) < 0);
        assert_false(ingot_rt_bessel_k1e(x) < 0);
    }
}
