#!/usr/bin/env python3
"""Fit the polynomials of the vector math functions, and print frontend/math/series.h.

    scripts/fit_series.py | clang-format > frontend/math/series.h

Needs mpmath. Each fit is near minimax in relative error: least squares on Chebyshev points, reweighted
by the last round's errors (Lawson) and, for a ratio, by its last denominator (Sanathanan and Koerner).
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from dataclasses import dataclass

from mpmath import mp, mpf

mp.dps = 90
POINTS = 120
ROUNDS = 14


@dataclass(frozen=True)
class Size:
    """One precision's interval, and how many terms its numerator and denominator have."""

    low: float
    high: float
    above: int
    below: int = 1


@dataclass(frozen=True)
class Series:
    name: str
    meaning: str
    function: Callable[[mpf], mpf]
    single: Size
    double: Size
    exact_at_zero: bool = True


def of_root(function: Callable[[mpf], mpf]) -> Callable[[mpf], mpf]:
    """An odd function divided by its argument, in terms of the argument's square."""
    return lambda z: function(mp.sqrt(z)) / mp.sqrt(z)


def erfinv_ratio(u: mpf) -> mpf:
    x = mp.sqrt(-mp.expm1(-u * u))
    if u < 3:
        return mp.erfinv(x) / x
    log_complement = -u * u - mp.log1p(x)
    return mp.findroot(lambda y: mp.log(mp.erfc(y)) - log_complement, u, tol=1e-60) / x


def erfcx(x: mpf) -> mpf:
    return mp.erfc(x) * mp.exp(x * x)


HALF_LN2 = 0.3467  # with room for a quotient that rounds the other way
SERIES = [
    Series("exp", "exp(x)", mp.exp, Size(-HALF_LN2, HALF_LN2, 6), Size(-HALF_LN2, HALF_LN2, 12)),
    Series("expm1", "expm1(x) / x", lambda x: mp.expm1(x) / x,
           Size(-HALF_LN2, HALF_LN2, 6), Size(-HALF_LN2, HALF_LN2, 12)),
    Series("log", "atanh(x) / x, in x^2", of_root(mp.atanh), Size(0, 0.0295, 4), Size(0, 0.0295, 8)),
    Series("softplus", "atanh(x) / x, in x^2", of_root(mp.atanh), Size(0, 0.1112, 5), Size(0, 0.1112, 11)),
    Series("sinh", "sinh(x) / x, in x^2", of_root(mp.sinh), Size(0, 1, 4), Size(0, 1, 8)),
    Series("sin", "sin(x) / x, in x^2", of_root(mp.sin), Size(0, 0.617, 4), Size(0, 0.617, 7)),
    Series("cos", "cos(x), in x^2", lambda z: mp.cos(mp.sqrt(z)), Size(0, 0.617, 4), Size(0, 0.617, 8)),
    Series("atan", "atan(x) / x, in x^2", of_root(mp.atan), Size(0, 1, 9), Size(0, 1, 21)),
    Series("tanh", "tanh(x) / x, in x^2", of_root(mp.tanh), Size(0, 64, 5, 4), Size(0, 365, 10, 10)),
    Series("erf", "erf(x) / x, in x^2", of_root(mp.erf), Size(0, 14.4, 5, 6), Size(0, 35.2, 13, 13), False),
    Series("erfc", "erfc(x) exp(x^2)", erfcx, Size(0, 10.2, 5, 6), Size(0, 27.4, 10, 11)),
    Series("gelu", "erfc(x / sqrt(2)) exp(x^2 / 2)", lambda x: erfcx(x / mp.sqrt(2)),
           Size(0, 14.4, 4, 5), Size(0, 38.7, 10, 11)),
    Series("erfinv", "erfinv(x) / x, in w = -log(1 - x^2)", lambda w: erfinv_ratio(mp.sqrt(w)),
           Size(0, 6.25, 5, 5), Size(0, 6.25, 9, 10), False),
    Series("erfinv_tail", "erfinv(x) / x, in sqrt(w) - 2.5", lambda u: erfinv_ratio(u + 2.5),
           Size(0, 7.7, 6, 5), Size(0, 24.8, 17, 16), False),
]  # fmt: skip


def fit(series: Series, size: Size) -> tuple[list[mpf], list[mpf], mpf]:
    """The numerator, the denominator and the largest relative error; constant terms come first."""
    middle, radius = mpf(size.high + size.low) / 2, mpf(size.high - size.low) / 2
    xs = [middle + radius * mp.cospi((k + mpf(0.5)) / POINTS) for k in range(POINTS)]
    ys = [series.function(x) for x in xs]
    fixed = int(series.exact_at_zero)
    columns = [[x**k / y for x, y in zip(xs, ys, strict=True)] for k in range(fixed, size.above)]
    columns += [[-(x**k) for x in xs] for k in range(1, size.below)]
    wanted = [1 - fixed / y for y in ys]
    emphasis, divisors = [mpf(1)] * POINTS, [mpf(1)] * POINTS
    fits = []
    for number in range(ROUNDS):
        weights = [e / d**2 for e, d in zip(emphasis, divisors, strict=True)]
        weighted = [[w * c for w, c in zip(weights, column, strict=True)] for column in columns]
        normal = mp.matrix([[mp.fdot(row, column) for column in columns] for row in weighted])
        solution = list(mp.lu_solve(normal, [mp.fdot(row, wanted) for row in weighted]))
        above = [mpf(1)] * fixed + solution[: size.above - fixed]
        below = [mpf(1)] + solution[size.above - fixed :]
        divisors = [mp.polyval(below[::-1], x) for x in xs]
        errors = [
            abs(mp.polyval(above[::-1], x) / d / y - 1) for x, y, d in zip(xs, ys, divisors, strict=True)
        ]
        if min(divisors) > 0:
            fits.append((above, below, max(errors)))
        if number >= 3:  # by when the denominator has settled
            emphasis = [e * error / max(errors) for e, error in zip(emphasis, errors, strict=True)]
    return min(fits, key=lambda found: found[2])


def terms_text(terms: list[mpf], single: bool) -> str:
    values = [float(term) for term in terms]
    texts = [f"{struct.unpack('f', struct.pack('f', v))[0]:.9g}" if single else repr(v) for v in values]
    return f"{{{len(terms)}, {{{', '.join(texts)}}}}}"


def main() -> None:
    print("/* Generated by scripts/fit_series.py. Each table has a float32 fit, then a float64 one. */")
    print("#ifndef INGOT_FRONTEND_MATH_SERIES_H\n#define INGOT_FRONTEND_MATH_SERIES_H\n")
    print('#include "frontend/math/formula.h"\n')
    for series in SERIES:
        single, double = fit(series, series.single), fit(series, series.double)
        print(f"/* {series.meaning}, to {float(single[2]):.1e} and {float(double[2]):.1e} */")
        for part, suffix in enumerate(["series", "divisor"][: 1 + (series.single.below > 1)]):
            both = f"{terms_text(single[part], True)}, {terms_text(double[part], False)}"
            print(f"static const ingot_series {series.name}_{suffix}[] = {{{both}}};")
        print()
    print("#endif")


if __name__ == "__main__":
    main()
