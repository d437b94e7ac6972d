"""Sweeps matrix products beside the faster of NumPy and ONNX Runtime, on one thread, and checks each result.

    python bench/matmul.py [WORD...]       for example: weight float32

A line is M x K x N. The right operand is a weight, which both Ingot and ONNX Runtime pack beforehand, or an
input. M is known only at run time, and in a line marked `free` so are K and N.
"""

import argparse
import json
import math
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from harness import Call, Line, Operand, Result, new_parser, open_session, output_of, report, sweep

# Each is M, K, N and its words: `at` and `bt` transpose an operand.
SHAPES = """
    1 64 64 weight;  1 768 3072 weight;  1 4096 1000 weight bt;  1 1021 1031 weight;  1 1024 1024 input
    1 2039 509 input bt;  2 512 2048 weight;  3 769 771 weight;  4 1024 1024 input;  7 333 1001 weight
    8 4096 512 weight;  13 127 251 input free;  16 384 1536 weight;  16 1536 384 input bt
    17 17 17 input;  31 1009 997 weight;  32 32 32 input;  49 4608 512 weight;  64 64 64 input free
    64 2048 2048 weight;  97 101 103 input;  100 1000 10 weight;  128 768 768 weight bt;  128 64 128 input bt
    197 768 2304 weight;  255 257 259 input at;  256 256 256 input;  256 8191 64 input
    500 3 500 input;  509 521 523 input free;  512 512 512 weight;  512 512 512 input bt;  777 555 333 weight
    1000 1000 1 input;  1000 1000 3 weight;  1009 1013 1019 input;  384 384 384 input at bt
    1024 1024 1024 weight;  1024 1024 1024 input;  1024 1024 1024 input at;  2048 128 2048 input bt
    3136 64 256 weight;  4096 17 33 weight;  4096 256 7 input;  4096 1024 512 weight;  4093 511 257 input free
    1 1024 1024 weight float64;  19 257 263 input float64;  128 512 512 weight float64
    512 512 512 input bt float64;  761 769 773 input free float64
"""


@dataclass
class Product:
    m: int
    k: int
    n: int
    words: list[str]

    @property
    def dtype(self) -> str:
        return "float64" if "float64" in self.words else "float32"

    @property
    def name(self) -> str:
        words = [word for word in self.words if word != self.dtype]
        return " ".join([f"{self.m}x{self.k}x{self.n}", self.dtype, *words])

    def numpy(self, a: Any, b: Any) -> Call:
        return partial(np.matmul, a.T if "at" in self.words else a, b.T if "bt" in self.words else b)

    def onnx_runtime(self, a: Any, b: Any) -> Call:
        make = onnx.helper
        dtype = make.np_dtype_to_tensor_dtype(a.dtype)
        inputs = {"a": a} if "weight" in self.words else {"a": a, "b": b}
        node = make.make_node("Gemm", ["a", "b"], ["c"], transA="at" in self.words, transB="bt" in self.words)
        graph = make.make_graph(
            [node],
            "product",
            [make.make_tensor_value_info(name, dtype, array.shape) for name, array in inputs.items()],
            [make.make_tensor_value_info("c", dtype, (self.m, self.n))],
            [] if "b" in inputs else [onnx.numpy_helper.from_array(b, "b")],
        )
        model = make.make_model_gen_version(graph, opset_imports=[make.make_opsetid("", 17)])
        return partial(open_session(model.SerializeToString(), threads=1).run, ["c"], inputs)

    def line(self) -> Line:
        is_free, at, bt = ("free" in self.words, "at" in self.words, "bt" in self.words)
        m, k, n = ("m", self.m), ("k" * is_free, self.k), ("n" * is_free, self.n)
        a = Operand("a", self.dtype, (k, m) if at else (m, k))
        b = Operand("b", self.dtype, (n, k) if bt else (k, n), is_weight="weight" in self.words)
        peers = {"NumPy": self.numpy, "ONNX Runtime": self.onnx_runtime}
        formula = f"matmul(a, b, transpose_a={at}, transpose_b={bt})"
        return Line(self.name, formula, [a, b], lambda a, b: self.numpy(a, b)(), peers)


def read_products() -> dict[str, Product]:
    entries = [entry.split() for entry in SHAPES.strip().replace("\n", ";").split(";")]
    products = [Product(int(m), int(k), int(n), words) for m, k, n, *words in entries]
    return {product.name: product for product in products}


def measure_peak(arguments: argparse.Namespace) -> float:
    """In float32 GFLOP/s. Any graph's profile gives it."""
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, "graph.yaml")
        graph.write_text("nodes: {x: ones(1)}\noutputs: [x]\n")
        options = ["--threads", 1, "--seconds", 0.01, "--profile", "--json"]
        figures = json.loads(output_of(arguments.ingot, "bench", graph, *options))
    return float(figures["profile"]["peak_gflop_per_s"])


def main() -> int:
    arguments = new_parser(__doc__, seconds=0.1).parse_args()
    products = read_products()
    peak_before = measure_peak(arguments)
    results = sweep([product.line() for product in products.values()], arguments)
    peak = max(peak_before, measure_peak(arguments))

    def rate(result: Result) -> str:
        product = products[result.line.name]
        gflops = 2 * math.prod([product.m, product.k, product.n]) / result.seconds["Ingot"] / 1e9
        return f"{gflops:7.1f} {gflops / peak * np.dtype(product.dtype).itemsize / 4:5.0%} "

    print(f"the FMA peak is {peak:.1f} GFLOP/s in float32, and half that in float64")
    return report(results, "GFLOP/s  peak line", rate)


if __name__ == "__main__":
    sys.exit(main())
