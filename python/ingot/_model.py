"""A loaded model."""

from __future__ import annotations

import os
import tempfile
import weakref
from collections.abc import Callable
from itertools import count
from mmap import PROT_READ, mmap
from pathlib import Path
from typing import Any

from ingot import _native
from ingot._inputs import Input
from ingot._tensors import Ragged, TensorType

StrPath = str | os.PathLike[str]

_SEED_STEP = 0x9E3779B97F4A7C15


def _open_library(descriptor: int, shown_as: str) -> _native.Library:
    """Loads through a new name each time, since the loader would answer a known one with the old library."""
    with tempfile.TemporaryDirectory() as folder:
        link = Path(folder, "model.so")
        link.symlink_to(f"/proc/self/fd/{descriptor}")
        try:
            return _native.open_library(bytes(link))
        except _native.Error as error:
            raise _native.Error(f"{shown_as}: {str(error).removeprefix(f'{link}: ')}") from None


class Model:
    """A compiled model, from `ingot.compile` or `ingot.load`.

    Call it with its inputs, in order or by name, for a dict of its outputs. Any number of threads may call
    it at once, and it pickles with its code and embedded weights.
    """

    name: str
    inputs: tuple[TensorType, ...]
    outputs: tuple[TensorType, ...]

    def __init__(self, descriptor: int, shown_as: str, threads: int, seed: int, weights: str) -> None:
        self._descriptor = descriptor
        weakref.finalize(self, os.close, descriptor)
        if threads < 0:
            raise ValueError("threads is a count, or 0 for as many as the process may use")
        self._options = threads, seed, weights
        self._library = _open_library(descriptor, shown_as)
        self.name, inputs, outputs = _native.describe(self._library)
        self.inputs = tuple(TensorType(*fields) for fields in inputs)
        self.outputs = tuple(TensorType(*fields) for fields in outputs)
        self._readers = [Input(tensor_type).buffers for tensor_type in self.inputs]
        self._input_names = [tensor_type.name for tensor_type in self.inputs]
        self._output_names = [tensor_type.name for tensor_type in self.outputs]
        self._dtypes = tuple(tensor_type.numpy_dtype() for tensor_type in self.outputs)
        self._ragged_names = [tensor_type.name for tensor_type in self.outputs if tensor_type.ragged_rank]
        self._context_numbers = count()
        self._idle_contexts = [self._new_context()]

    def _new_context(self) -> _native.Context:
        """Each has a seed of its own, or calls that overlap would draw the same random numbers."""
        threads, seed, weights = self._options
        seed += next(self._context_numbers) * _SEED_STEP
        return _native.new_context(self._library, threads, seed, os.fsencode(weights))

    def _in_order(self, ordered: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        rest = self._input_names[len(ordered) :]
        if len(ordered) > len(self._input_names) or named.keys() != set(rest):
            raise TypeError(
                f"{self.name} takes the inputs {self._input_names}; got {len(ordered)} in order "
                f"and {list(named)} by name"
            )
        return (*ordered, *[named[name] for name in rest])

    def __call__(self, /, *ordered: Any, **named: Any) -> dict[str, Any]:
        """Gives a new NumPy array for each dense output, and a `Ragged` for each ragged one."""
        if named or len(ordered) != len(self._readers):
            ordered = self._in_order(ordered, named)
        inputs = [read(given) for read, given in zip(self._readers, ordered, strict=False)]
        try:
            context = self._idle_contexts.pop()
        except IndexError:
            context = self._new_context()
        try:
            results = dict(zip(self._output_names, _native.call(context, inputs, self._dtypes), strict=False))
        finally:
            self._idle_contexts.append(context)
        for name in self._ragged_names:
            results[name] = Ragged(*results[name])
        return results

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(f"{t.name}: {t}" for t in ts) for ts in (self.inputs, self.outputs))
        return f"<ingot.Model {self.name}({inputs}) -> {outputs}>"

    def __reduce__(self) -> tuple[Callable[..., Model], tuple[Any, ...]]:
        with mmap(self._descriptor, 0, prot=PROT_READ) as library:
            return from_bytes, (library[:], *self._options)


def from_bytes(library: bytes, threads: int, seed: int, weights: str) -> Model:
    with open(os.memfd_create("ingot"), "wb") as file:
        file.write(library)
        file.flush()
        return Model(os.dup(file.fileno()), "the model's library", threads, seed, weights)


def load(library: StrPath, *, threads: int = 0, seed: int = 0, weights: StrPath | None = None) -> Model:
    """Loads what `ingot compile GRAPH -o NAME.so` wrote. As with any library, that runs the code in it.

    `threads` is 0 for as many as the process may use, and `seed` is that of the random ops. The paths of
    external weights start at `weights`, by default the library's directory.
    """
    directory = Path(weights if weights is not None else Path(library).parent).absolute()
    return Model(os.open(library, os.O_RDONLY), os.fspath(library), threads, seed, str(directory))
