"""The ops that ops.py sweeps, each with its best form in NumPy and in PyTorch.

An operand is its name and its dims, a letter each:

    e  all the elements    w  the inner width    n  e / w    b, m  n, split in two
    h  an image's side     k  a window's side

The name says what it holds; see `operand_of` in ops.py. The peers copy where they would give a view.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from harness import Call
from torch.nn import functional

Peer = Callable[..., Any]

# The first dtype is the commonest.
WIDE = ("float32", "float64")
FLOATS = (*WIDE, "float16")
INTEGERS = ("int32", "int64", "int16", "int8")
EXACT = (*WIDE, "int32", "int64")
NUMBERS = (*FLOATS, "int32", "int64", "int8")


@dataclass
class Op:
    formula: str
    operands: str
    dtypes: tuple[str, ...]
    numpy: Peer | None
    pytorch: Peer | None


def on_arrays(pytorch: Peer, *arrays: Any) -> Call:
    return partial(pytorch, *map(torch.from_numpy, arrays))


def copied(x: Any) -> Any:
    return x.clone(memory_format=torch.contiguous_format)


def unary(name: str, numpy: Peer | None, pytorch: Peer, operand: str = "x") -> Op:
    return Op(f"{name}({operand})", f"{operand}:nw", FLOATS, numpy, pytorch)


def cast(dtype: str, *sources: str) -> Op:
    target = getattr(torch, dtype)
    return Op(f"cast(x, {dtype})", "x:nw", sources, lambda x: x.astype(dtype), lambda x: x.to(target))


def along(axis: int, call: str, dtypes: tuple[str, ...], numpy: Peer | None, pytorch: Peer | None) -> Op:
    """The peers take the axis after x."""
    return Op(
        f"{call}(x, axis={axis})",
        "x:bmw" if axis == 1 else "x:nw",
        dtypes,
        (lambda x: numpy(x, axis)) if numpy else None,
        (lambda x: pytorch(x, axis)) if pytorch else None,
    )


def each_axis(call: str, dtypes: tuple[str, ...], numpy: Peer | None, pytorch: Peer | None) -> list[Op]:
    return [along(axis, call, dtypes, numpy, pytorch) for axis in (0, 1, -1)]


def numpy_softmax(x: Any, axis: int) -> Any:
    e = np.exp(x - x.max(axis, keepdims=True))
    e /= e.sum(axis, keepdims=True)
    return e


def numpy_log_softmax(x: Any, axis: int) -> Any:
    shifted = x - x.max(axis, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis, keepdims=True))
    return shifted


def numpy_logsumexp(x: Any, axis: int) -> Any:
    peak = x.max(axis, keepdims=True)
    return np.log(np.exp(x - peak).sum(axis)) + peak.squeeze(axis)


def numpy_at(ufunc: Any, target: Any, ids: Any, x: Any) -> Any:
    ufunc.at(target, ids, x)
    return target


def numpy_put(table: Any, order: Any, x: Any) -> Any:
    result = table.copy()
    result[order] = x
    return result


def numpy_unique(x: Any) -> Any:
    return x[np.sort(np.unique(x, return_index=True)[1])]


def on_image(function: Peer) -> Peer:
    """PyTorch reads and writes channels last in place when the strides say so."""
    return lambda x, *rest: function(x.permute(0, 3, 1, 2), *rest).permute(0, 2, 3, 1)


def depthwise(stride: int) -> Op:
    def pytorch(x: Any, window: Any) -> Any:
        return functional.conv2d(x, window.permute(2, 3, 0, 1), stride=stride, padding=1, groups=x.shape[1])

    formula = f"depthwise_conv2d(x, y, [1, {stride}, {stride}, 1], [[0, 0], [1, 1], [1, 1], [0, 0]])"
    return Op(formula, "x:1hhw y:kkw1", WIDE, None, on_image(pytorch))


def pool(call: str, pytorch: Peer) -> Op:
    return Op(call, "x:1hhw", FLOATS, None, on_image(pytorch))


FAMILIES = {
    "elementwise": [
        Op("x + y", "x:nw y:nw", NUMBERS, np.add, torch.add),
        Op("x * y + x", "x:nw y:nw", NUMBERS, lambda x, y: x * y + x, lambda x, y: x.addcmul(x, y)),
        Op("x / positive", "x:nw positive:nw", FLOATS, np.divide, torch.div),
        Op("x // positive", "x:nw positive:nw", INTEGERS, np.floor_divide, torch.floor_divide),
        Op("x % 7", "x:nw", INTEGERS, lambda x: x % 7, lambda x: x % 7),
        Op("maximum(x, y)", "x:nw y:nw", NUMBERS, np.maximum, torch.maximum),
        Op("x < y", "x:nw y:nw", NUMBERS, np.less, torch.lt),
        Op("clip_by_value(x, 0, 1)", "x:nw", NUMBERS, lambda x: x.clip(0, 1), lambda x: x.clip(0, 1)),
    ],
    "broadcast": [
        Op("x + row", "x:nw row:w", NUMBERS, np.add, torch.add),
        Op("x * column", "x:nw column:n1", NUMBERS, np.multiply, torch.mul),
        Op("x - middle", "x:bmw middle:b1w", NUMBERS, np.subtract, torch.sub),
        Op("column * row", "column:n1 row:w", NUMBERS, np.multiply, torch.mul),
    ],
    "math": [
        unary("exp", np.exp, torch.exp),
        unary("log", np.log, torch.log, "positive"),
        unary("sqrt", np.sqrt, torch.sqrt, "positive"),
        unary("tanh", np.tanh, torch.tanh),
        unary("sin", np.sin, torch.sin),
        unary("atan", np.arctan, torch.atan),
        unary("sigmoid", None, torch.sigmoid),
        unary("erf", None, torch.erf),
        unary("gelu", None, functional.gelu),
        Op("positive ** x", "positive:nw x:nw", WIDE, np.power, torch.pow),
    ],
    "cast": [
        cast("float32", "float16", "float64", "int64", "int8"),
        cast("float16", "float32", "int32"),
        cast("int32", *FLOATS, "int64"),
    ],
    "reduce": [
        *each_axis(
            "reduce_sum", NUMBERS, lambda x, a: x.sum(a, x.dtype), lambda x, a: x.sum(a, dtype=x.dtype)
        ),
        *each_axis("reduce_max", NUMBERS, np.max, torch.amax),
        *each_axis("reduce_variance", WIDE, np.var, lambda x, a: x.var(a, correction=0)),
        along(-1, "reduce_logsumexp", FLOATS, numpy_logsumexp, torch.logsumexp),
        Op("reduce_mean(positive)", "positive:nw", FLOATS, np.mean, torch.mean),
        Op("reduce_any(mask, axis=-1)", "mask:nw", ("bool",), lambda m: m.any(-1), lambda m: m.any(-1)),
    ],
    "argmax": each_axis("argmax", NUMBERS, np.argmax, torch.argmax),
    "softmax": [
        *each_axis("softmax", FLOATS, numpy_softmax, torch.softmax),
        along(-1, "log_softmax", FLOATS, numpy_log_softmax, torch.log_softmax),
    ],
    "scan": each_axis(
        "cumsum", EXACT, lambda x, a: x.cumsum(a, x.dtype), lambda x, a: x.cumsum(a, dtype=x.dtype)
    ),
    "transpose": [
        Op("transpose(x)", "x:nw", NUMBERS, lambda x: x.T.copy(), lambda x: copied(x.T)),
        Op("transpose(x)", "x:wn", NUMBERS, lambda x: x.T.copy(), lambda x: copied(x.T)),
        Op("transpose(x, [0, 2, 1])", "x:bmw", NUMBERS, lambda x: x.mT.copy(), lambda x: copied(x.mT)),
        Op(
            "transpose(x, [1, 0, 2])",
            "x:bmw",
            NUMBERS,
            lambda x: x.swapaxes(0, 1).copy(),
            lambda x: copied(x.swapaxes(0, 1)),
        ),
    ],
    "slice": [
        Op("x[::2]", "x:nw", NUMBERS, lambda x: x[::2].copy(), lambda x: copied(x[::2])),
        Op("x[:, 1:]", "x:bmw", NUMBERS, lambda x: x[:, 1:].copy(), lambda x: copied(x[:, 1:])),
        Op("x[:, ::2]", "x:nw", NUMBERS, lambda x: x[:, ::2].copy(), lambda x: copied(x[:, ::2])),
        Op("x[:, ::-1]", "x:nw", NUMBERS, lambda x: x[:, ::-1].copy(), lambda x: x.flip(1)),
    ],
    "pad": [
        Op(
            "pad(x, [[1, 1], [2, 2]])",
            "x:nw",
            NUMBERS,
            lambda x: np.pad(x, [(1, 1), (2, 2)]),
            lambda x: functional.pad(x, (2, 2, 1, 1)),
        ),
        Op(
            "pad(x, [[0, 0], [1, 1], [0, 0]], 'REFLECT')",
            "x:bmw",
            FLOATS,
            lambda x: np.pad(x, [(0, 0), (1, 1), (0, 0)], "reflect"),
            lambda x: functional.pad(x, (0, 0, 1, 1), "reflect"),
        ),
    ],
    "concat": [
        Op("concat([x, y], 0)", "x:nw y:nw", NUMBERS, lambda *p: np.concat(p), lambda *p: torch.cat(p)),
        Op("concat([x, y], 1)", "x:nw y:nw", NUMBERS, lambda *p: np.concat(p, 1), lambda *p: torch.cat(p, 1)),
        Op("stack([x, y], 2)", "x:nw y:nw", NUMBERS, lambda *p: np.stack(p, 2), lambda *p: torch.stack(p, 2)),
    ],
    "tile": [
        Op("tile(x, [2, 1])", "x:nw", NUMBERS, lambda x: np.tile(x, (2, 1)), lambda x: x.repeat(2, 1)),
        Op("tile(x, [1, 3])", "x:nw", NUMBERS, lambda x: np.tile(x, (1, 3)), lambda x: x.repeat(1, 3)),
        Op("repeat(x, 2, 0)", "x:nw", NUMBERS, lambda x: x.repeat(2, 0), lambda x: x.repeat_interleave(2, 0)),
    ],
    "gather": [
        Op(
            "gather(x, ids)",
            "x:nw ids:n",
            NUMBERS,
            lambda x, i: x.take(i, 0),
            lambda x, i: x.index_select(0, i),
        ),
        Op(
            "gather(x, ids, axis=1)",
            "x:bmw ids:m",
            NUMBERS,
            lambda x, i: x.take(i, 1),
            lambda x, i: x.index_select(1, i),
        ),
        Op(
            "gather(x, ids, axis=1)",
            "x:nw ids:w",
            NUMBERS,
            lambda x, i: x.take(i, 1),
            lambda x, i: x.index_select(1, i),
        ),
        Op(
            "gather(x, ids, batch_dims=1)",
            "x:nw ids:nw",
            NUMBERS,
            lambda x, i: np.take_along_axis(x, i, 1),
            lambda x, i: x.gather(1, i),
        ),
    ],
    "scatter": [
        Op(
            "tensor_scatter_nd_add(x, ids[:, None], y)",
            "x:nw ids:n y:nw",
            EXACT,
            lambda x, i, y: numpy_at(np.add, x.copy(), i, y),
            lambda x, i, y: x.index_add(0, i, y),
        ),
        Op(
            "tensor_scatter_nd_update(x, order[:, None], y)",
            "x:nw order:n y:nw",
            NUMBERS,
            numpy_put,
            lambda x, i, y: x.index_copy(0, i, y),
        ),
        Op("bincount(groups, dtype=int64)", "groups:e", ("int64",), np.bincount, torch.bincount),
    ],
    "segment": [
        Op(
            "unsorted_segment_sum(x, groups, 100)",
            "x:nw groups:n",
            EXACT,
            lambda x, i: numpy_at(np.add, np.zeros((100, x.shape[1]), x.dtype), i, x),
            lambda x, i: x.new_zeros(100, x.shape[1]).index_add_(0, i, x),
        ),
        Op(
            "segment_sum(x, runs)",
            "x:nw runs:n",
            EXACT,
            lambda x, i: np.add.reduceat(x, np.flatnonzero(np.diff(i, prepend=-1)), dtype=x.dtype),
            lambda x, i: x.new_zeros(int(i[-1]) + 1, x.shape[1]).index_add_(0, i, x),
        ),
        Op(
            "segment_max(x, runs)",
            "x:nw runs:n",
            FLOATS,
            lambda x, i: np.maximum.reduceat(x, np.flatnonzero(np.diff(i, prepend=-1))),
            lambda x, i: torch.segment_reduce(x, "max", lengths=i.bincount(), unsafe=True),
        ),
    ],
    "mask": [
        Op(
            "where(mask, x, y)",
            "x:nw y:nw mask:nw",
            NUMBERS,
            lambda x, y, m: np.where(m, x, y),
            lambda x, y, m: x.where(m, y),
        ),
        Op("x[mask]", "x:nw mask:n", NUMBERS, lambda x, m: x.compress(m, 0), lambda x, m: x[m]),
        Op("x[x > 0]", "x:nw", NUMBERS, lambda x: np.extract(x > 0, x), lambda x: x[x > 0]),
        Op("where(mask)", "mask:nw", ("bool",), np.argwhere, torch.nonzero),
    ],
    "sort": [
        along(0, "sort", NUMBERS, np.sort, lambda x, a: x.sort(a).values),
        along(-1, "sort", NUMBERS, np.sort, lambda x, a: x.sort(a).values),
        along(
            -1,
            "argsort",
            NUMBERS,
            lambda x, a: x.argsort(a, "stable"),
            lambda x, a: x.argsort(dim=a, stable=True),
        ),
        Op("unique(x).y", "x:e", ("int32", "int64"), numpy_unique, None),
        Op(
            "searchsorted(runs, ids)",
            "runs:e ids:e",
            ("int64",),
            np.searchsorted,
            torch.searchsorted,
        ),
    ],
    "top_k": [
        Op("top_k(x, 1).values", "x:nw", NUMBERS, lambda x: x.max(-1)[:, None], lambda x: x.amax(-1, True)),
        Op(
            "top_k(x, 4).values",
            "x:wn",
            NUMBERS,
            lambda x: np.sort(np.partition(x, -4)[:, -4:])[:, ::-1],
            lambda x: x.topk(4).values,
        ),
    ],
    "pool": [
        pool("max_pool2d(x, 2, 2, 'VALID')", lambda x: functional.max_pool2d(x, 2)),
        pool("max_pool2d(x, 3, 1, 'SAME')", lambda x: functional.max_pool2d(x, 3, 1, 1)),
        pool("avg_pool2d(x, 3, 2, 'VALID')", lambda x: functional.avg_pool2d(x, 3, 2)),
    ],
    "depthwise": [depthwise(1), depthwise(2)],
}
