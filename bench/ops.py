"""Sweeps every op family beside the faster of NumPy and PyTorch, on one thread, and checks each result.

    python bench/ops.py [WORD...]          for example: reduce float16

Each op runs at a few points of a grid: small and large inputs, dtypes, inner widths, and sizes that are
fixed or known only at run time. A line shows a run-time dim as `n=1000`.
"""

import math
import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from harness import Call, Fill, Line, Operand, between, new_parser, normal, report, sweep
from op_table import FAMILIES, Op, on_arrays

WIDTHS = (1, 3, 17, 100, 1000)
SMALL, LARGE = 4000, 1_500_000  # elements
SLOW_FAMILIES = {"sort": 4, "depthwise": 2}  # their large inputs are so many times smaller
RUN_TIME_DIMS = ("", "enbh", "enbhmw")  # none, the outer ones, or all

Random = np.random.Generator
Shape = tuple[int, ...]

INDEX_FILLS: dict[str, Fill] = {
    "ids": lambda random, shape: random.integers(0, shape[-1], shape),
    "order": lambda random, shape: random.permutation(shape[0]),
    "groups": lambda random, shape: random.integers(0, 100, shape),
    "runs": lambda random, shape: np.append(0, np.cumsum(random.random(shape[0] - 1) < 0.1)),
}


def coin(random: Random, shape: Shape) -> Any:
    return random.random(shape) < 0.5


def operand_of(name: str, dtype: str, dims: tuple[tuple[str, int], ...]) -> Operand:
    if name in INDEX_FILLS:
        return Operand(name, "int64", dims, INDEX_FILLS[name])
    if name == "mask":
        return Operand(name, "bool", dims, coin)
    if name == "positive":
        return Operand(name, dtype, dims, between(1, 100))
    if "float" in dtype:
        return Operand(name, dtype, dims, normal)
    limit = min(np.iinfo(dtype).max, 30_000)
    return Operand(name, dtype, dims, between(-limit, limit))


def sizes_of(elements: int, width: int) -> dict[str, int]:
    rows = elements // width
    middle, side = min(rows, 50), max(math.isqrt(rows), 4)
    return {"e": elements, "w": width, "n": rows, "b": rows // middle, "m": middle, "h": side, "k": 3, "1": 1}


def line_of(family: str, op: Op, dtype: str, sizes: dict[str, int], run_time: str) -> Line:
    operands = []
    for spelling in op.operands.split():
        name, letters = spelling.split(":")
        operands.append(operand_of(name, dtype, tuple((d * (d in run_time), sizes[d]) for d in letters)))
    peers: dict[str, Callable[..., Call]] = {}
    if op.numpy:
        peers["NumPy"] = partial(partial, op.numpy)
    if op.pytorch:
        peers["PyTorch"] = partial(on_arrays, op.pytorch)
    first = next(iter(peers.values()))
    name = f"{family}: {op.formula} {operands[0]}"
    return Line(name, op.formula, operands, lambda *arrays: first(*arrays)(), peers)


def lines_of(family: str, op: Op, count: int) -> Iterator[Line]:
    """Of each three, one is large in the commonest dtype, one large in another, and one small."""
    choose = random.Random(op.formula + op.operands)  # so that a new op moves no other's points
    widths, run_times = choose.sample(WIDTHS, len(WIDTHS)), choose.sample(RUN_TIME_DIMS, len(RUN_TIME_DIMS))
    for k in range(count):
        dtype = choose.choice((op.dtypes[:1], op.dtypes[1:] or op.dtypes, op.dtypes)[k % 3])
        elements = SMALL if k % 3 == 2 else LARGE // SLOW_FAMILIES.get(family, 1)
        sizes = sizes_of(elements, widths[k % len(widths)])
        yield line_of(family, op, dtype, sizes, run_times[(k + k // 3) % len(run_times)])


def main() -> int:
    parser = new_parser(__doc__, seconds=0.015)
    parser.add_argument(
        "--per-op", type=int, default=3, help="lines for each op; 15 gives every width thrice"
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    ops = [(family, op) for family, members in FAMILIES.items() for op in members]
    lines = [line for family, op in ops for line in lines_of(family, op, arguments.per_op)]
    return report(sweep(lines, arguments), "line", lambda _: "")


if __name__ == "__main__":
    sys.exit(main())
