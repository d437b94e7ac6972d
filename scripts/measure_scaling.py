#!/usr/bin/env python3
"""Prints the CPU time and memory that build/ingot takes to compile large graphs of several shapes."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

INGOT = Path(__file__).resolve().parent.parent / "build" / "ingot"
INPUTS = {"x": "float32[n, 16]"}

Graph = dict[str, object]


def links(count: int, link: str) -> dict[str, str]:
    """Nodes v1 to v`count`. In `link`, {v} is the node before, and {k} is a number that no other has."""
    return {f"v{k}": link.format(v=f"v{k - 1}", k=1 + k / count) for k in range(1, count + 1)}


def chain(count: int, link: str) -> Graph:
    return {"inputs": INPUTS, "nodes": {"v0": "x", **links(count, link)}, "outputs": [f"v{count}"]}


def loop(count: int) -> Graph:
    body = {"args": ["v0", "row"], "nodes": links(count, "cumsum({v}[::-1])"), "outputs": [f"v{count}"]}
    return {"inputs": INPUTS, "functions": {"f": body}, "nodes": {"y": "foldl(f, x, x)"}, "outputs": ["y"]}


def outputs(count: int) -> Graph:
    nodes = links(count, "x * {k}")
    return {"inputs": INPUTS, "nodes": nodes, "outputs": list(nodes)}


def fan_in(count: int, each: str, join: str) -> Graph:
    nodes = {f"v{k}": each.format(f"x{k}") for k in range(count)}
    inputs = {f"x{k}": "float32[n, 4]" for k in range(count)}
    return {"inputs": inputs, "nodes": {**nodes, "y": join.format(", ".join(nodes))}, "outputs": ["y"]}


SHAPES: dict[str, Callable[[int], Graph]] = {
    "fused": lambda count: chain(count, "relu({v}) * {k} - x"),
    "repeated": lambda count: chain(count, "cumsum({v}[::-1])"),
    "distinct": lambda count: chain(count, "cumsum({v}[::-1] * {k})"),
    "softmax": lambda count: chain(count, "softmax({v})"),
    "loop": loop,
    "outputs": outputs,
    "concat": lambda count: fan_in(count, "relu({})", "concat([{}], axis=1)"),
    "sum": lambda count: fan_in(count, "reduce_sum({}, axis=0)", "add_n([{}])"),
}


def measure(graph: Graph) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "graph.yaml").write_text(json.dumps(graph, indent=0))
        compiler = subprocess.Popen([INGOT, "compile", "graph.yaml"], cwd=folder)
        _, status, usage = os.wait4(compiler.pid, 0)
    if status:
        sys.exit("the graph did not compile")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss // 1024} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--nodes", nargs="+", type=int, default=[1000, 10000])
    options = parser.parse_args()
    for shape in options.shapes:
        print(shape, *(measure(SHAPES[shape](count)) for count in options.nodes), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
