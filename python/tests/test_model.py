"""Compiling, loading, pickling and calling from several threads."""

import doctest
import gc
import os
import pickle
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ingot
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_inputs_go_in_order_or_by_name(write_graph):
    graph = write_graph({"a": "int32[n]", "self": "int32"}, {"c": "a * k - self"}, "params: {k: 1}")
    model = ingot.compile(graph, params={"k": 10})
    assert repr(model) == "<ingot.Model g0(a: int32[n], self: int32[]) -> c: int32[n]>"
    for results in (model([2], 1), model([2], self=1), model(self=1, a=[2])):
        assert results["c"].tolist() == [19]
    for ordered, named in ((([2],), {}), (([2], 1, 1), {}), (([2], 1), {"a": [2]}), (([2],), {"b": 1})):
        with pytest.raises(TypeError, match="takes the inputs"):
            model(*ordered, **named)


def test_errors_carry_ingots_message(write_graph):
    with pytest.raises(ingot.Error, match=r"g0.yaml:6:.*reduce_summ"):
        ingot.compile(write_graph({"x": "int32[n]"}, {"y": "reduce_summ(x)"}))
    model = ingot.compile(write_graph({"x": "int32[n]"}, {"picked": "gather([5, 6], x)"}))
    with pytest.raises(ingot.Error, match=r"g1.yaml:6:\d+: picked: .*77") as caught:
        model([77])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)
    assert model([1])["picked"].tolist() == [6]


def test_a_library_that_is_compiled_again_loads_anew(write_graph, tmp_path):
    library, models = tmp_path / "m.so", []
    for factor in (2, 3):
        graph = write_graph({"x": "int32"}, {"y": f"x * {factor}"})
        subprocess.run([os.environ["INGOT"], "compile", graph, "-o", library], check=True)
        models.append(ingot.load(library))
    models += pickle.loads(pickle.dumps(models))
    assert [model(1)["y"] for model in models] == [2, 3, 2, 3]


def test_another_file_is_refused(write_graph):
    with pytest.raises(ingot.Error, match="g0.yaml: (invalid ELF header|file too short)"):
        ingot.load(write_graph({"x": "int32"}))
    with pytest.raises(ingot.Error, match="holds no model"):
        ingot.load(sys.modules["ingot._native"].__file__)


def test_external_weights_are_found_beside_the_graph(write_graph, tmp_path):
    np.save(tmp_path / "t.npy", np.float32([1, 2]))
    graph = write_graph({"i": "int32"}, {"y": "gather(t, i)"}, "weights: {t: {file: t.npy, external: true}}")
    assert pickle.loads(pickle.dumps(ingot.compile(graph)))(1)["y"] == 2
    with pytest.raises(ingot.Error, match="absent/t.npy: No such file"):
        ingot.compile(graph, weights=tmp_path / "absent")


def test_the_seed_repeats_random_values(write_graph):
    graph = write_graph({}, {"y": "random.uniform([4])"})
    first, same, other = (ingot.compile(graph, seed=seed)()["y"].tolist() for seed in (-1, -1, 2))
    assert first == same != other


def test_threads_share_a_model(write_graph):
    model = ingot.compile(write_graph({"x": "int64[n]"}, {"y": "sort(x)"}), threads=2)
    rows = [np.random.default_rng(seed).integers(1000, size=20000) for seed in range(64)]
    with ThreadPoolExecutor(8) as pool:
        for x, results in zip(rows, pool.map(model, rows), strict=True):
            assert np.array_equal(results["y"], np.sort(x))


def test_a_call_releases_the_gil(write_graph):
    model = ingot.compile(write_graph({"x": "float32[n]"}, {"y": "sort(x)"}), threads=1)
    x, stop, calls = np.ones(100000, "f"), threading.Event(), []

    def call_until_stopped():
        while not stop.is_set() and len(calls) < 5000:
            calls.append(model(x)["y"][0])

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so the main thread runs again only if a call lets it
    caller = threading.Thread(target=call_until_stopped)
    caller.start()
    stop.set()
    caller.join()
    sys.setswitchinterval(interval)
    assert len(calls) < 5000


def test_nothing_leaks(write_graph):
    graph = write_graph({"x": "string[n, ragged]", "i": "int32"}, {"y": "x + '!'", "z": "gather([1], i)"})
    pickled = pickle.dumps(ingot.compile(graph))
    gc.collect()
    files = len(os.listdir("/proc/self/fd"))

    def use():
        model = pickle.loads(pickled)
        for _ in range(200):
            assert model([["word"] * 10], 0)["z"] == 1
            with pytest.raises(ingot.Error):
                model([["word"]], 1)

    use()
    tracemalloc.start()
    for _ in range(10):
        use()
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 50000
    assert len(os.listdir("/proc/self/fd")) == files


def test_the_dask_example_scores_every_row_group(tmp_path):
    queries = [["word", str(i)][: 1 + i % 2] for i in range(50)]
    pq.write_table(pa.table({"queries": queries}), tmp_path / "in.parquet", row_group_size=20)
    graph = EXAMPLES / "sentence/sentence.yaml"
    command = [sys.executable, EXAMPLES / "dask/score.py", graph, tmp_path / "in.parquet", tmp_path / "out"]
    assert subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout == "scored 50 rows\n"
    assert (
        pq.read_table(tmp_path / "out")["mean"].to_pylist() == ingot.compile(graph)(queries)["mean"].tolist()
    )


def test_the_manuals_example(monkeypatch):
    monkeypatch.chdir(EXAMPLES.parent)
    failed, attempted = doctest.testfile(
        "docs/python.md", module_relative=False, optionflags=doctest.ELLIPSIS
    )
    assert attempted and not failed
