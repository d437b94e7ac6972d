"""Times graphs of several ops beside PyTorch's own fused kernels for them, on one thread, and checks each.

python bench/fused.py [WORD...]        for example: bag
"""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from harness import Fill, Line, Operand, between, new_parser, normal, report, sweep
from op_table import Peer, on_arrays
from torch.nn import functional

MEAN_BAG = 40


def batch(name: str, *sizes: int, dtype: str = "float32", fill: Fill = normal) -> Operand:
    """An input whose first dim is known only at run time."""
    return Operand(name, dtype, ((f"n{sizes[0]}", sizes[0]), *(("", size) for size in sizes[1:])), fill)


def weight(name: str, *sizes: int, fill: Fill = normal) -> Operand:
    return Operand(name, "float32", tuple(("", size) for size in sizes), fill, is_weight=True)


def line(name: str, formula: str, operands: list[Operand], pytorch: Peer) -> Line:
    peer = partial(on_arrays, pytorch)
    return Line(name, formula, operands, lambda *arrays: peer(*arrays)(), {"PyTorch": peer})


def row_splits(random: np.random.Generator, shape: tuple[int, ...]) -> Any:
    items = (shape[0] - 1) * MEAN_BAG
    return np.concatenate([[0], np.sort(random.integers(0, items, shape[0] - 2)), [items]])


def bag(rows: int, width: int, bags: int) -> Line:
    ids = batch("ids", bags * MEAN_BAG, dtype="int64", fill=between(0, rows))
    splits = batch("splits", bags + 1, dtype="int64", fill=row_splits)
    return line(
        f"bag: {bags} bags from a table of {rows}x{width}",
        "reduce_sum(gather(table, RaggedTensor.from_row_splits(ids, splits)), axis=1)",
        [ids, weight("table", rows, width), splits],
        partial(functional.embedding_bag, mode="sum", include_last_offset=True),
    )


def layer_norm(rows: int, width: int) -> Line:
    mean, variance = (f"reduce_{what}(x + skip, 1, True)" for what in ("mean", "variance"))
    return line(
        f"residual, layer norm and gelu: {rows}x{width}",
        f"gelu((x + skip - {mean}) * rsqrt({variance} + 1e-5) * gain + bias)",
        [batch("x", rows, width), batch("skip", rows, width), weight("gain", width), weight("bias", width)],
        lambda x, skip, gain, bias: functional.gelu(functional.layer_norm(x + skip, [width], gain, bias)),
    )


def group_norm(images: int, side: int, groups: int, channels: int) -> Line:
    """The channels are last, and PyTorch sees them in its own layout for that."""
    mean, variance = (f"reduce_{what}(x, [1, 2, 4], True)" for what in ("mean", "variance"))

    def pytorch(x: torch.Tensor) -> torch.Tensor:
        planes = x.flatten(3).permute(0, 3, 1, 2)
        return functional.group_norm(planes, groups).permute(0, 2, 3, 1).view(x.shape)

    return line(
        f"group norm: {images} images of {side}x{side}, {groups} groups of {channels}",
        f"(x - {mean}) * rsqrt({variance} + 1e-5)",
        [batch("x", images, side, side, groups, channels)],
        pytorch,
    )


def standardise(rows: int, width: int) -> Line:
    return line(
        f"standardised columns: {rows}x{width}",
        "(x - reduce_mean(x, 0)) * rsqrt(reduce_variance(x, 0) + 1e-5)",
        [batch("x", rows, width)],
        lambda x: functional.batch_norm(x, None, None, training=True),
    )


def cross_entropy(rows: int, classes: int) -> Line:
    return line(
        f"cross-entropy: {rows}x{classes}",
        "sparse_softmax_cross_entropy_with_logits(labels, x)",
        [batch("x", rows, classes), batch("labels", rows, dtype="int64", fill=between(0, classes))],
        partial(functional.cross_entropy, reduction="none"),
    )


def attention(heads: int, length: int, width: int) -> Line:
    return line(
        f"attention: {heads} heads of {length}x{width}",
        f"softmax(matmul(q, k, transpose_b=True) * {width**-0.5}) @ v",
        [batch(name, 1, heads, length, width) for name in "qkv"],
        functional.scaled_dot_product_attention,
    )


def perceptron(rows: int, width: int, hidden: int) -> Line:
    layers = [weight("w1", width, hidden), weight("b1", hidden), weight("w2", hidden, 10), weight("b2", 10)]
    return line(
        f"perceptron: {rows} rows through {width}-{hidden}-10",
        "relu(x @ w1 + b1) @ w2 + b2",
        [batch("x", rows, width), *layers],
        lambda x, w1, b1, w2, b2: torch.addmm(b2, torch.addmm(b1, x, w1).relu_(), w2),
    )


def retrieval(queries: int, items: int, width: int) -> Line:
    return line(
        f"retrieval: the best 10 of {items}x{width} for {queries} queries",
        "top_k(matmul(q, items, transpose_b=True), 10).values",
        [batch("q", queries, width), weight("items", items, width)],
        lambda q, items: (q @ items.T).topk(10).values,
    )


def lines() -> Iterator[Line]:
    yield from (bag(*sizes) for sizes in [(500_000, 64, 4096), (10_000, 17, 4096), (100_000, 256, 512)])
    yield from (layer_norm(*sizes) for sizes in [(2048, 768), (20_000, 50), (1, 4096)])
    yield from (group_norm(*sizes) for sizes in [(2, 64, 32, 10), (16, 28, 8, 24)])
    yield from (standardise(*sizes) for sizes in [(50_000, 100), (500, 2000)])
    yield from (cross_entropy(*sizes) for sizes in [(64, 32_000), (100_000, 10)])
    yield from (attention(*sizes) for sizes in [(12, 128, 64), (4, 2048, 32), (32, 17, 80)])
    yield from (perceptron(*sizes) for sizes in [(1, 32, 64), (4096, 32, 64), (256, 784, 512)])
    yield from (retrieval(*sizes) for sizes in [(1, 100_000, 64), (64, 20_000, 128)])


def main() -> int:
    arguments = new_parser(__doc__, seconds=0.2).parse_args()
    torch.set_num_threads(1)
    return report(sweep(lines(), arguments), "line", lambda _: "")


if __name__ == "__main__":
    sys.exit(main())
