"""Compiles one-formula graphs, checks their results and times them beside peers, all in one process.

Everything runs on one thread and reads the same input arrays. A figure is the shortest of several samples of
that thread's processor time, which other programs disturb less than they do the wall clock. The contenders
take turns, and each is called from Python, so small lines include that call's cost.
"""

import argparse
import ctypes
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from library import Library
from threadpoolctl import threadpool_limits

ROOT = Path(__file__).resolve().parent.parent
ROUNDS, MOST_ROUNDS = 3, 12
AGREEMENT = 1.05
SAMPLE_SECONDS = 100e-6  # shorter calls are timed together, so the clock costs them nothing
WARMING_CALLS, WARMING_SECONDS = 12, 0.1  # the last-level cache takes several calls to give up a rival's data
TOLERANCES = {"float16": 1e-2, "float32": 3e-4, "float64": 1e-10}

Call = Callable[[], Any]
Fill = Callable[[np.random.Generator, tuple[int, ...]], Any]


def normal(random: np.random.Generator, shape: tuple[int, ...]) -> Any:
    return random.standard_normal(shape)


@cache
def between(low: float, high: float) -> Fill:
    return lambda random, shape: random.uniform(low, high, shape)


@dataclass(frozen=True)
class Operand:
    name: str
    dtype: str
    dims: tuple[tuple[str, int], ...]  # each size, after its name if it is known only at run time, or ""
    fill: Fill = normal
    is_weight: bool = False

    def __str__(self) -> str:
        dims = ",".join(f"{name}={size}" if name else str(size) for name, size in self.dims)
        return f"{self.dtype}[{dims}]"

    def declaration(self) -> str:
        dims = ", ".join(name or str(size) for name, size in self.dims)
        return f"{self.name}: {self.name}.npy" if self.is_weight else f"{self.name}: {self.dtype}[{dims}]"

    def array(self) -> Any:
        shape = tuple(size for _, size in self.dims)
        return filled(self.name, self.fill, shape).astype(self.dtype)


@lru_cache(maxsize=16)
def filled(seed: str, fill: Fill, shape: tuple[int, ...]) -> Any:
    return fill(np.random.default_rng(list(seed.encode())), shape)


@dataclass
class Line:
    """`reference` computes the formula from the operands' arrays; each peer makes a call on them."""

    name: str
    formula: str
    operands: Sequence[Operand]
    reference: Callable[..., Any]
    peers: Mapping[str, Callable[..., Call]]


@dataclass
class Result:
    line: Line
    fault: str = ""
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def peer(self) -> str:
        return min(self.line.peers, key=self.seconds.__getitem__)

    @property
    def ratio(self) -> float:
        return self.seconds[self.peer] / self.seconds["Ingot"]


def output_of(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True).stdout


def open_session(model: Path | bytes, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model, options)


# ---- Timing ----


def sample(
    call: Call, budget_seconds: float, at_least: int = 1, clock: Call = time.perf_counter
) -> list[float]:
    """The seconds that one call takes, measured many times."""
    samples, calls = [], 1
    end = clock() + budget_seconds
    while True:
        start = clock()
        for _ in range(calls):
            call()
        now = clock()
        samples.append((now - start) / calls)
        if now >= end and len(samples) >= at_least:
            return samples
        if now - start < SAMPLE_SECONDS:
            calls *= 2


def take_turn(call: Call, budget_seconds: float) -> float:
    first = sample(call, 0, clock=time.thread_time)[0]
    calls = min(WARMING_CALLS, int(WARMING_SECONDS / max(first, SAMPLE_SECONDS)))
    return min(first, *sample(call, budget_seconds, calls, time.thread_time))


def is_repeated(turns: Sequence[float]) -> bool:
    return len(turns) >= ROUNDS and sorted(turns)[1] <= AGREEMENT * min(turns)


def race(calls: Mapping[str, Callable[[], Call]], budget_seconds: float) -> dict[str, float]:
    """Rounds go on until each contender that could matter has come close to its best time twice.

    Each contender makes a call for its turn alone.
    """
    turns: dict[str, list[float]] = {name: [] for name in calls}
    running = list(calls)
    for _ in range(MOST_ROUNDS):
        for name in running:
            turns[name].append(take_turn(calls[name](), budget_seconds / ROUNDS))
        hopeless = 4 * min(min(turns[name]) for name in calls if name != "Ingot")
        running = [name for name in running if name == "Ingot" or min(turns[name]) < hopeless]
        if all(is_repeated(turns[name]) for name in running):
            break
    return {name: min(seconds) for name, seconds in turns.items()}


def keep_freed_memory() -> None:
    """All contenders then write to one block of the heap: none pays for fresh pages, or gets slower ones."""
    trim_threshold, mmap_max = -1, -4  # from <malloc.h>
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(trim_threshold, 2**31 - 1)
    mallopt(mmap_max, 0)


# ---- One line ----


def compile_line(ingot: Path, line: Line, folder: Path) -> str:
    """Writes graph.yaml, its weights and graph.so. Returns the compiler's error, or ""."""
    folder.mkdir(parents=True, exist_ok=True)
    text = f'nodes:\n  result: "{line.formula}"\noutputs: [result]\n'
    for section, is_weight in (("weights", True), ("inputs", False)):
        if entries := [f"  {o.declaration()}\n" for o in line.operands if o.is_weight == is_weight]:
            text = f"{section}:\n{''.join(entries)}{text}"
    (folder / "graph.yaml").write_text(text)
    for operand in line.operands:
        if operand.is_weight:
            np.save(folder / operand.name, operand.array())
    command: list[str | Path] = [ingot, "compile", folder / "graph.yaml", "-o", folder / "graph.so"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stderr.strip() or f"the compiler ended with {done.returncode}" if done.returncode else ""


def difference(ours: Any, expected: Any) -> str:
    if ours.shape != expected.shape:
        return f"the shape is {ours.shape}, not {expected.shape}"
    if ours.dtype.kind == "f":
        scale = np.abs(expected)
        allowed = TOLERANCES[ours.dtype.name] * (scale + scale.mean()) + np.finfo(ours.dtype).tiny
        wrong = ~(np.abs(ours - expected) <= allowed)
    else:
        wrong = ours != expected
    if not wrong.any():
        return ""
    at = int(wrong.argmax())
    return f"{wrong.sum()} values are wrong; number {at} is {ours.flat[at]}, not {expected.flat[at]}"


def always(call: Call) -> Callable[[], Call]:
    return lambda: call


def measure(line: Line, folder: Path, arguments: argparse.Namespace) -> Result:
    arrays = [operand.array() for operand in line.operands]
    inputs = {o.name: array for o, array in zip(line.operands, arrays, strict=True) if not o.is_weight}
    if arguments.keep:
        np.savez(folder / "inputs.npz", **inputs)
    expected = np.asarray(line.reference(*(a.astype(float) if a.dtype.kind == "f" else a for a in arrays)))
    with Library(folder / "graph.so", list(inputs.values())) as library:
        if fault := library.call_for_error() or difference(library.output(), expected):
            return Result(line, fault)
        calls: dict[str, Callable[[], Call]] = {"Ingot": library.call_into_heap}
        calls |= {name: always(prepare(*arrays)) for name, prepare in line.peers.items()}
        return Result(line, seconds=race(calls, arguments.seconds))


# ---- A sweep ----


def new_parser(description: str | None, seconds: float) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", metavar="WORD", help="run the lines that hold all of these")
    parser.add_argument("--ingot", type=Path, default=ROOT / "build/ingot", help="the compiler to measure")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave each line's graph and inputs here")
    parser.add_argument("--seconds", type=float, default=seconds, help="for each contender on each line")
    return parser


def folder_name(line: Line) -> str:
    return re.sub(r"\W+", "_", line.name.replace("-", "minus")).strip("_")


def sweep(all_lines: Iterable[Line], arguments: argparse.Namespace) -> list[Result]:
    named = {line.name: line for line in all_lines}
    lines = [line for name, line in named.items() if all(word in name for word in arguments.words)]
    if not lines:
        sys.exit(f"no line holds {' and '.join(arguments.words)}")
    keep_freed_memory()
    results: list[Result] = []
    with tempfile.TemporaryDirectory() as temporary, threadpool_limits(1):
        root = (arguments.keep or Path(temporary)).resolve()
        folders = [root / f"{number:03}_{folder_name(line)}" for number, line in enumerate(lines)]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:  # all done before any clock starts
            errors = list(pool.map(compile_line, [arguments.ingot] * len(lines), lines, folders))
        for line, folder, error in zip(lines, folders, errors, strict=True):
            if sys.stderr.isatty():
                print(f"{len(results)} of {len(lines)}", end="\r", file=sys.stderr)
            results.append(Result(line, error) if error else measure(line, folder, arguments))
    return results


def report(results: Sequence[Result], heading: str, remark: Callable[[Result], str]) -> int:
    """Prints the worst ratios first, with `remark` as a column. Returns the exit status."""
    timed = sorted((result for result in results if not result.fault), key=lambda result: result.ratio)
    print(f"{'ratio':>6} {'Ingot us':>10} {'peer us':>10} {'peer':<12} {heading}")
    for result in timed:
        ours, theirs = result.seconds["Ingot"] * 1e6, result.seconds[result.peer] * 1e6
        figures = f"{result.ratio:6.2f} {ours:10.1f} {theirs:10.1f} {result.peer:<12}"
        print(figures, remark(result) + result.line.name)
    for result in results:
        if result.fault:
            print(f"FAILED {result.line.name}: {result.fault}")
    if ratios := [result.ratio for result in timed]:
        middle = f"geomean {statistics.geometric_mean(ratios):.2f}, median {statistics.median(ratios):.2f}"
        print(f"{len(ratios)} lines: {middle}, worst {ratios[0]:.2f}, {sum(r < 1 for r in ratios)} under 1")
    return 0 if len(timed) == len(results) else 1
