"""Runs the `ingot` command."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote, urlparse

from ingot._model import Model, StrPath, from_bytes
from ingot._native import Error


def _command() -> str:
    if command := os.environ.get("INGOT") or shutil.which("ingot"):
        return command
    origin = json.loads(distribution("ingot").read_text("direct_url.json") or "{}")
    built = Path(unquote(urlparse(origin.get("url", "")).path)).parent / "build" / "ingot"
    if built.is_absolute() and built.is_file():
        return str(built)
    raise Error("found no ingot command: run scripts/build in the checkout, put it on PATH, or set INGOT")


def compile(
    graph: StrPath,
    *,
    params: Mapping[str, int | float] | None = None,
    cpu: str | None = None,
    threads: int = 0,
    seed: int = 0,
    weights: StrPath | None = None,
) -> Model:
    """Compiles a graph file and loads the result.

    `params` overrides the graph's, and `cpu` is the command's `--cpu`. The rest are as for `load`, but
    `weights` defaults to the graph's directory.
    """
    path = os.fspath(graph)
    options = [f"--define={name}={value}" for name, value in (params or {}).items()]
    options += [f"--cpu={cpu}"] if cpu else []
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder, "model.so")
        operand = f"./{path}" if path.startswith("-") else path
        command = [_command(), "compile", operand, "-o", str(library), *options]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise Error(done.stderr.rstrip() or f"{command[0]} ended with status {done.returncode}")
        directory = Path(weights if weights is not None else Path(path).parent).absolute()
        return from_bytes(library.read_bytes(), threads, seed, str(directory))
