"""Calls a compiled library through runtime/ingot.h, with its arguments prepared once, as C would."""

import ctypes
import math
from collections.abc import Callable, Sequence
from ctypes import byref, c_char_p, c_int32, c_int64, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

MAX_RANK = 8
CACHE_LINE = 64
DTYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES += ["float16", "bfloat16", "float32", "float64"]


class Tensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("ragged_rank", c_int32),
        ("shape", c_int64 * MAX_RANK),
        ("row_splits", c_void_p * (MAX_RANK - 1)),
        ("capacity_bytes", c_int64),
    ]


class Options(ctypes.Structure):
    _fields_ = [("threads", c_int32), ("seed", c_int64), ("hooks", c_void_p * 5)]


class Library:
    """A model with dense inputs and one dense output, on one thread. The inputs must outlive it."""

    def __init__(self, path: Path, inputs: Sequence[Any]) -> None:
        self._code = ctypes.PyDLL(str(path))
        self._code.ingot_error_message.restype = c_char_p
        self._context, self._output = c_void_p(), Tensor()
        if self._code.ingot_context_create(byref(Options(threads=1)), byref(self._context)):
            raise MemoryError
        model = byref(ctypes.c_char.in_dll(self._code, f"{path.stem}_model"))
        tensors = (Tensor * len(inputs))(
            *(Tensor(a.ctypes.data, DTYPES.index(a.dtype.name), a.ndim, 0, a.shape) for a in inputs)
        )
        self._arguments = self._context, model, tensors

    def __enter__(self) -> "Library":
        return self

    def __exit__(self, *_: object) -> None:
        self._code.ingot_context_destroy(self._context)

    def call_for_error(self) -> str:
        self._code.ingot_call(*self._arguments, byref(self._output))
        return str(self._code.ingot_error_message(self._context).decode())

    def call_into_heap(self) -> Callable[[], int]:
        """A call like the last, which writes to a block of the heap and holds it until it is dropped."""
        count = math.prod(self._output.shape[: self._output.rank])
        size = count * np.dtype(DTYPES[self._output.dtype]).itemsize
        block = np.empty(size + CACHE_LINE, np.uint8)
        output = Tensor(block.ctypes.data + -block.ctypes.data % CACHE_LINE, capacity_bytes=size)
        output.block = block
        call = partial(self._code.ingot_call, *self._arguments, byref(output))
        if call():
            raise RuntimeError(self._code.ingot_error_message(self._context).decode())
        return call

    def output(self) -> Any:
        """A copy of the last call's."""
        result = np.empty(self._output.shape[: self._output.rank], DTYPES[self._output.dtype])
        ctypes.memmove(result.ctypes.data, self._output.data, result.nbytes)
        return result
