"""The types of a model's inputs and outputs, and ragged tensors."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ingot._native import Error

Array = NDArray[Any]


@dataclass(frozen=True)
class TensorType:
    """An input or an output. A dim is a size, a name, "?" or "ragged", as in the graph."""

    name: str
    dtype: str
    dims: tuple[int | str, ...]
    ragged_rank: int

    def __str__(self) -> str:
        return f"{self.dtype}[{', '.join(map(str, self.dims))}]"

    def numpy_dtype(self) -> np.dtype[Any]:
        if self.dtype != "bfloat16":
            return np.dtype(object if self.dtype == "string" else self.dtype)
        try:
            import ml_dtypes
        except ImportError:
            raise Error(f"'{self.name}' is bfloat16, which NumPy gets from the package ml_dtypes") from None
        dtype: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return dtype


@dataclass(frozen=True, eq=False)
class Ragged:
    """Flat values, and for each ragged dim, outermost first, where its rows start and the last one ends."""

    values: Array
    row_splits: tuple[Array, ...]

    def __len__(self) -> int:
        return len(self.row_splits[0]) - 1

    def tolist(self) -> list[Any]:
        rows: list[Any] = np.asarray(self.values).tolist()
        for splits in reversed(self.row_splits):
            rows = [rows[start:end] for start, end in pairwise(splits)]
        return rows

    def to_arrow(self) -> Any:
        """A `pyarrow.LargeListArray`, in which fixed dims are fixed-size lists. Numbers are not copied."""
        import pyarrow as pa

        values = np.asarray(self.values)
        rows = pa.array(values.reshape(-1), pa.large_binary() if values.dtype == object else None)
        for size in reversed(values.shape[1:]):
            rows = pa.FixedSizeListArray.from_arrays(rows, size)
        for splits in reversed(self.row_splits):
            rows = pa.LargeListArray.from_arrays(splits, rows)
        return rows
