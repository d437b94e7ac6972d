"""Turns what a caller passes into the buffers that the runtime reads, copying only where it must.

Sizes and row splits are left for the runtime to check. A fault found here is a ValueError.
"""

import sys
from itertools import chain
from typing import Any

import numpy as np

from ingot import _native
from ingot._tensors import Array, Ragged, TensorType

STRING = np.dtype([("address", np.uintp), ("length", np.int64)], align=True)

# Values, and the object that must outlive them because they point into it.
Values = tuple[Array, object]


class Input:
    def __init__(self, tensor_type: TensorType) -> None:
        self.type = tensor_type
        self.dtype = tensor_type.numpy_dtype()
        self.value_dims = tensor_type.dims[tensor_type.ragged_rank :]
        self.is_plain = not tensor_type.ragged_rank and tensor_type.dtype != "string"

    def buffers(self, given: Any) -> tuple[Any, ...]:
        """The values, the row splits, and whatever keeps them valid."""
        if self.is_plain and type(given) is np.ndarray and given.dtype == self.dtype:
            flags = given.flags
            if flags.c_contiguous and flags.aligned and given.ndim == len(self.value_dims):
                return (given,)
        try:
            (values, owner), splits = self._parts(given)
            if values.ndim != len(self.value_dims):
                raise ValueError(f"expected {self.type}, got values of shape {list(values.shape)}")
        except (ValueError, TypeError, OverflowError) as error:
            raise _native.Error(f"input '{self.type.name}': {error}") from None
        return (np.require(values, requirements=["C", "A"]), *splits, owner)

    def _parts(self, given: Any) -> tuple[Values, list[Array]]:
        arrow = sys.modules.get("pyarrow")
        if arrow and isinstance(given, (arrow.Array, arrow.ChunkedArray)):
            return self._from_arrow(arrow, given)
        if isinstance(given, Ragged):
            if len(given.row_splits) != self.type.ragged_rank:
                raise ValueError(f"expected {self.type}, got {len(given.row_splits)} arrays of row splits")
            return self._values(given.values), [_row_splits(splits) for splits in given.row_splits]
        splits = []
        for _ in range(self.type.ragged_rank):
            rows = _rows(given)
            splits.append(np.cumsum([0, *map(len, rows)], dtype=np.int64))
            are_arrays = rows and all(isinstance(row, np.ndarray) and row.dtype == self.dtype for row in rows)
            given = np.concatenate(rows) if are_arrays else list(chain.from_iterable(rows))
        return self._values(given), splits

    def _values(self, given: Any) -> Values:
        if self.type.dtype == "string":
            array = self._with_inner_dims(np.asarray(given, object))
            texts = tuple(array.ravel().tolist())
            return np.frombuffer(_native.point_at_strings(texts), STRING).reshape(array.shape), texts
        array = np.asarray(given)
        if array.dtype == object and array.ndim and self.value_dims[1:]:  # as pandas holds a column of rows
            given = array.tolist()
            array = np.asarray(given)
        if not isinstance(given, (list, tuple, range, int, float, complex)) and array.size:
            if array.dtype.name != self.dtype.name:
                raise ValueError(f"expected {self.type}, got {array.dtype.name}; convert it with astype")
            return array.astype(self.dtype, copy=False), None
        return self._with_inner_dims(self._from_numbers(given, array)), None

    def _from_numbers(self, given: Any, inferred: Array) -> Array:
        """Python's numbers have no dtype, so they take the input's, if that can hold them."""
        if self.dtype.kind in "biu":
            exact = np.asarray(given, object)
            if np.array_equal(converted := exact.astype(self.dtype), exact):
                return converted
        elif not inferred.size or inferred.dtype.kind in ("biufc" if self.dtype.kind == "c" else "biufV"):
            return inferred.astype(self.dtype)
        raise ValueError(f"{self.type.dtype} cannot hold all of these values")

    def _with_inner_dims(self, array: Array) -> Array:
        """An empty list does not show the dims inside it."""
        hidden = self.value_dims[array.ndim :] if array.shape[-1:] == (0,) else ()
        return array.reshape(*array.shape, *map(_least_size, hidden)) if hidden else array

    def _from_arrow(self, arrow: Any, array: Any) -> tuple[Values, list[Array]]:
        if isinstance(array, arrow.ChunkedArray):
            array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
        splits, shape = [], [len(array)]
        for axis, dim in enumerate(self.type.dims[1:], 1):
            offsets = _arrow_offsets(arrow, array)
            array = array.flatten()
            if axis <= self.type.ragged_rank:
                splits.append(offsets)
                shape = [len(array)]
                continue
            lengths = np.diff(offsets)
            shape.append(int(lengths[0]) if len(lengths) else _least_size(dim))
            if (lengths != shape[-1]).any():
                raise ValueError(f"dim {axis} of {self.type} is not ragged, but its rows differ in length")
        if arrow.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        _refuse_nulls(array)
        if hasattr(array.type, "value_type"):
            raise ValueError(f"expected {self.type}, got lists nested more deeply")
        if self.type.dtype != "string" or not len(array):
            return self._values(array.to_numpy(zero_copy_only=False).reshape(shape)), splits
        strings, owner = _arrow_strings(arrow, array)
        return (strings.reshape(shape), owner), splits


def _least_size(dim: int | str) -> int:
    return dim if isinstance(dim, int) else 0


def _rows(given: Any) -> list[Any]:
    rows = list(given)
    if isinstance(given, (str, bytes)) or any(
        issubclass(t, (str, bytes, dict)) for t in set(map(type, rows))
    ):
        raise ValueError("a ragged dim takes a list of lists")
    return rows


def _row_splits(given: Any) -> Array:
    splits = np.asarray(given)
    if splits.dtype.kind not in "iu" or splits.ndim != 1 or not splits.size:
        raise ValueError("row splits are a vector of integers that starts with 0")
    return np.require(splits, np.int64, ["C", "A"])


def _refuse_nulls(array: Any) -> None:
    if array.null_count:
        raise ValueError("the Arrow array has nulls; replace them with fill_null")


def _arrow_offsets(arrow: Any, array: Any) -> Array:
    """As row splits, which start at 0 even in a slice."""
    _refuse_nulls(array)
    if arrow.types.is_fixed_size_list(array.type):
        return np.arange(len(array) + 1, dtype=np.int64) * int(array.type.list_size)
    if not isinstance(array, (arrow.ListArray, arrow.LargeListArray)):
        raise ValueError(f"expected lists, got Arrow's {array.type}")
    offsets = _row_splits(array.offsets.to_numpy() if len(array) else [0])
    return offsets - offsets[0] if offsets[0] else offsets


def _arrow_strings(arrow: Any, array: Any) -> Values:
    """Points into the array's own characters."""
    if not any(word in str(array.type) for word in ("string", "binary")):
        raise ValueError(f"expected strings, got Arrow's {array.type}")
    array = array.cast(arrow.large_binary())
    _, offset_buffer, characters = array.buffers()
    offsets = np.frombuffer(offset_buffer, np.int64, len(array) + 1, 8 * array.offset)
    strings = np.empty(len(array), STRING)
    strings["address"] = offsets[:-1] + (characters.address if characters else 0)
    strings["length"] = np.diff(offsets)
    return strings, array
