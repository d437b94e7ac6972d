from typing import Any, NewType

import numpy as np

Library = NewType("Library", object)
Context = NewType("Context", object)
_Types = tuple[tuple[str, str, tuple[int | str, ...], int], ...]

class Error(Exception): ...

def open_library(path: bytes, /) -> Library: ...

# The model's name, then the name, dtype, dims and ragged rank of each input and each output.
def describe(library: Library, /) -> tuple[str, _Types, _Types]: ...
def new_context(library: Library, threads: int, seed: int, weights: bytes, /) -> Context: ...

# An input is its values, its row splits and then anything that they point into. An output is an array, or
# (values, row splits). One thread at a time may use a context.
def call(
    context: Context, inputs: list[tuple[Any, ...]], dtypes: tuple[np.dtype[Any], ...], /
) -> tuple[Any, ...]: ...

# The address and length of each one's UTF-8, valid while the tuple lives.
def point_at_strings(texts: tuple[str | bytes, ...], /) -> bytes: ...
