"""What a model takes and gives."""

import tracemalloc

import ingot
import ml_dtypes
import numpy as np
import pyarrow as pa
import pytest

DTYPES = ["bool", "int8", "uint16", "int64", "float16", "bfloat16", "float32", "float64", "complex64"]


@pytest.mark.parametrize("name", DTYPES)
def test_arrays_and_lists_of_each_dtype(identity, name):
    dtype = np.dtype(ml_dtypes.bfloat16 if name == "bfloat16" else name)
    echo, x = identity(f"{name}[n, 2]"), np.array([[1, 0], [0, 1], [1, 1]]).astype(dtype)
    for given in (x, np.asfortranarray(x), x.repeat(2, 0)[::2], [[1, 0], [0, 1], [1, 1]], list(x)):
        result = echo(given)
        assert result.dtype == dtype
        assert np.array_equal(result, x)
    assert echo([]).shape == (0, 2)


def test_scalars_and_awkward_memory(identity):
    assert identity("float32")(0.5) == 0.5
    assert identity("uint64[n]")([2**64 - 1, 0]).tolist() == [2**64 - 1, 0]
    assert identity("string")("é") == "é".encode()
    echo = identity("int32[n]")
    assert echo(np.array([1, 256], ">i4")).tolist() == [1, 256]
    assert echo(np.frombuffer(b"?\7\0\0\0", np.int32, offset=1)).tolist() == [7]


@pytest.mark.parametrize(
    ("tensor_type", "given", "message"),
    [
        ("float32[n]", np.zeros(2), r"expected float32\[n\], got float64"),
        ("float32[n]", np.zeros((2, 2), "f"), r"got values of shape \[2, 2\]"),
        ("float32[n, 2]", np.zeros((2, 3), "f"), r"got float32\[2, 3\]"),
        ("float32[n]", ["1.5", None], "cannot hold"),
        ("float32[n]", [1j], "cannot hold"),
        ("int8[n]", [1.5], "cannot hold"),
        ("int8[n]", [128], "int8"),
        ("int8[n]", ["1"], "cannot hold"),
        ("int8[n, m]", [[1], [2, 3]], "shape"),
        ("string[n]", ["a", None], "expected str or bytes, got NoneType"),
        ("string[n, ragged]", ["ab", "c"], "a list of lists"),
        ("int8[n, ragged]", [1, 2], "int"),
        ("int8[n, ragged]", ingot.Ragged([1, 2], ([0, 3],)), "end at 3, but there are 2 items"),
        ("int8[n, ragged]", ingot.Ragged([1, 2], ([],)), "row splits are a vector of integers"),
        ("int64[n]", pa.array([1, None]), "nulls"),
        ("int64[n, ragged]", pa.array([[1], None]), "nulls"),
        ("int64[n, ragged]", pa.array([1]), "expected lists"),
        ("int64[n]", pa.array([[1]]), "nested more deeply"),
        ("int64[n, m]", pa.array([[1], [2, 3]]), "rows differ in length"),
        ("string[n]", pa.array([1]), "expected strings"),
    ],
)
def test_what_does_not_fit_is_refused(identity, tensor_type, given, message):
    echo = identity(tensor_type)
    with pytest.raises(ingot.Error, match=f"^input 'x': .*{message}"):
        echo(given)


def test_ragged_numbers(identity):
    echo, rows = identity("int32[n, ragged, ragged, 2]"), [[[[1, 2]], []], [], [[[3, 4], [5, 6]]]]
    result = echo(rows)
    assert (len(result), result.tolist(), result.values.shape) == (3, rows, (3, 2))
    assert echo(result).tolist() == rows
    assert echo(result.to_arrow()[1:]).tolist() == rows[1:]
    assert echo([[], []]).tolist() == [[], []]
    assert identity("int32[n, ragged]")([np.int32([1, 2]), np.int32([])]).tolist() == [[1, 2], []]


def test_strings_from_every_source(identity):
    echo, words = identity("string[n, ragged]"), [["skipped"], ["今天", ""], [], ["a\0"]]
    expected = [[word.encode() for word in row] for row in words]
    assert echo(words).tolist() == echo(expected).tolist() == expected
    for kind in (pa.string(), pa.large_binary(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())):
        column = pa.array(words, pa.list_(kind))
        assert echo(column[1:]).tolist() == expected[1:]
        assert echo(column[2:3]).tolist() == [[]]
        assert echo(column[:0]).tolist() == []
    assert echo(pa.chunked_array([words[:1], words[1:]])).to_arrow().to_pylist() == expected
    assert echo(np.array([["a", "é"]])).tolist() == echo(np.array([[b"a", "é".encode()]])).tolist()


def test_contiguous_data_is_not_copied(write_graph):
    model = ingot.compile(
        write_graph({"x": "float32[n, ragged]", "y": "float32[m]"}, {"s": "x.values[0] + y[0]"})
    )
    large = np.ones(1 << 22, "f")
    column = pa.ListArray.from_arrays([0, len(large)], large)
    model(column, large)
    tracemalloc.start()
    results = [model(column, large), model(ingot.Ragged(large, ([0, len(large)],)), pa.array(large))]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [result["s"] for result in results] == [2, 2]
    assert peak < large.nbytes / 10


def test_results_outlive_later_calls_and_the_model(write_graph):
    model = ingot.compile(
        write_graph({"x": "int32[n]"}, {"double": "x * 2", "odd": "boolean_mask(x, x % 2 == 1)"})
    )
    first = model([1, 2, 3])
    model([7, 9, 11])
    del model
    assert {name: x.tolist() for name, x in first.items()} == {"double": [2, 4, 6], "odd": [1, 3]}
