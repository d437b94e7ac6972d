"""The command's tensor files, against the libraries that define the formats."""

import os
import subprocess
import zipfile

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

TYPES = {"a": "float16[n, m]", "b": "bool", "c": "int64[k, ragged]", "large": "uint8[size]"}
ARRAYS = {
    "a": np.float16([[1, 2, 3], [4, 5, 6]]),
    "b": np.array(True),
    "c.values": np.int64([7, 8, 9]),
    "c.row_splits": np.int64([0, 0, 3]),
    "large": np.random.default_rng(0).integers(256, size=17 << 20, dtype=np.uint8),
}


def run(graph, source, target):
    subprocess.run([os.environ["INGOT"], "run", graph, "--inputs", source, "--outputs", target], check=True)
    return load_file(target) if target.suffix == ".safetensors" else dict(np.load(target))


@pytest.mark.parametrize(
    ("name", "save"),
    [
        (
            "t.npz",
            lambda path: np.savez(path, **ARRAYS | {"a": np.asfortranarray(ARRAYS["a"].astype(">f2"))}),
        ),
        ("t.npz", lambda path: np.savez_compressed(path, unused=[None], **ARRAYS)),
        ("t.safetensors", lambda path: save_file(ARRAYS, path, {"note": 'a "quoted" é'})),
    ],
)
def test_arrays_come_back_the_same(write_graph, tmp_path, name, save):
    save(tmp_path / name)
    results = run(write_graph(TYPES), tmp_path / name, tmp_path / name)
    assert results.keys() == ARRAYS.keys()
    for key, x in ARRAYS.items():
        assert results[key].dtype == x.dtype
        assert np.array_equal(results[key], x)


def test_zip64_fields_and_a_comment_are_read(write_graph, tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 0)  # as for arrays of 2 GiB
    np.savez(tmp_path / "in.npz", **ARRAYS)
    with zipfile.ZipFile(tmp_path / "in.npz", "a") as archive:
        archive.comment = b"a comment"
    results = run(write_graph(TYPES), tmp_path / "in.npz", tmp_path / "out.npz")
    assert all(np.array_equal(results[key], x) for key, x in ARRAYS.items())


def test_text_comes_back_as_utf8(write_graph, tmp_path):
    np.savez(tmp_path / "in.npz", words=np.array([["é😀", ""]]))
    results = run(write_graph({"words": "string[n, m]"}), tmp_path / "in.npz", tmp_path / "out.npz")
    assert results["words"].tolist() == [["é😀".encode(), b""]]
