"""Compiles real ONNX models to static executables, checks them against ONNX Runtime and times both.

    pip install -r bench/requirements.txt
    python bench/models.py [--check-only] [NAME...]

Models are downloaded or exported once, into --folder.
"""

import argparse
import json
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from harness import ROOT, open_session, output_of, sample

TOLERANCE = 1e-4  # of the largest result
ROUNDS = 3  # the two sides take turns, and each keeps its best

Arrays = dict[str, Any]

# ONNX Runtime's clock starts after Python and its imports have loaded; Ingot's covers its whole process.
FIRST_RESULT = """
import sys, time, numpy, onnxruntime
start = time.perf_counter()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
onnxruntime.InferenceSession(sys.argv[1], options).run(None, dict(numpy.load(sys.argv[2])))
print(time.perf_counter() - start)
"""


def download_minilm(path: Path) -> None:
    from huggingface_hub import hf_hub_download

    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


def export_resnet(path: Path) -> None:
    import timm
    import torch

    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), path, input_names=["image"])


def export_transformer(path: Path) -> None:
    import torch
    import transformers

    name = f"distilbert/{path.stem}"
    if "gpt" in name:
        model = transformers.AutoModelForCausalLM.from_pretrained(name, use_cache=False)
    else:
        model = transformers.AutoModel.from_pretrained(name)
    example = {key: torch.from_numpy(value) for key, value in tokens(2, 9).items() if key != "token_type_ids"}
    dims = {key: {0: "batch", 1: "sequence"} for key in example}
    torch.onnx.export(model.eval(), (), path, kwargs=example, dynamic_shapes=dims)


def tokens(batch: int, length: int) -> Arrays:
    ids = np.random.default_rng(0).integers(1000, 20000, (batch, length))
    mask = np.ones_like(ids)
    mask[1::2, length * 3 // 4 :] = 0
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def image() -> Arrays:
    return {"image": np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)}


@dataclass
class Model:
    fetch: Callable[[Path], None]
    cases: dict[str, Arrays]


MODELS = {
    "minilm": Model(download_minilm, {f"{b}x{n}": tokens(b, n) for b, n in [(1, 16), (1, 128), (32, 128)]}),
    "resnet18": Model(export_resnet, {"1x224x224": image()}),
    "distilbert-base-uncased": Model(export_transformer, {"2x64": tokens(2, 64)}),
    "distilgpt2": Model(export_transformer, {"2x64": tokens(2, 64)}),
}


def seconds_for(*command: object) -> float:
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def relative_error(session: Any, inputs: Arrays, results: Path) -> float:
    with np.load(results) as ours:
        pairs = zip(ours.values(), session.run(None, inputs), strict=True)
        return float(
            np.max(
                [np.abs(x - y).max() / np.abs(y).max() if x.shape == y.shape else np.inf for x, y in pairs]
            )
        )


def median_ms(session: Any, inputs: Arrays) -> float:
    session.run(None, inputs)
    return statistics.median(sample(lambda: session.run(None, inputs), 0.5, at_least=3)) * 1e3


def print_row(label: str, ours_ms: float, theirs_ms: float) -> None:
    print(
        f"    {label:<14} {ours_ms:9.2f} ms, ONNX Runtime {theirs_ms:9.2f} ms: {theirs_ms / ours_ms:.2f}x",
        flush=True,
    )


def race(path: Path, executable: Path, data: Path, inputs: Arrays) -> None:
    for threads in (1, 2):
        ours, theirs = [], []
        for _ in range(ROUNDS):
            report = output_of(executable, "bench", "--inputs", data, "--threads", threads, "--json")
            ours.append(json.loads(report)["median_us"] / 1e3)
            theirs.append(
                median_ms(open_session(path, threads), inputs)
            )  # closed at once, or its threads spin
        print_row(f"{threads} thread{'s' * (threads > 1)}", min(ours), min(theirs))


def race_to_first_result(path: Path, executable: Path, data: Path, results: Path) -> None:
    command = [executable, "--inputs", data, "--outputs", results, "--threads", 1]
    ours = min(seconds_for(*command) for _ in range(ROUNDS))
    theirs = min(float(output_of(sys.executable, "-c", FIRST_RESULT, path, data)) for _ in range(ROUNDS))
    print_row("first result", ours * 1e3, theirs * 1e3)


def measure(name: str, arguments: argparse.Namespace) -> bool:
    """Prints a model's figures, and returns whether its results match."""
    path, executable = arguments.folder / f"{name}.onnx", arguments.folder / name
    if not path.exists():
        MODELS[name].fetch(path)
    print(
        f"{name}: built in {seconds_for(arguments.ingot, 'build', path, '-o', executable):.2f} s", flush=True
    )
    session, matches = open_session(path, 1), True
    for number, (case, arrays) in enumerate(MODELS[name].cases.items()):
        inputs = {port.name: arrays[port.name] for port in session.get_inputs()}
        data, results = arguments.folder / f"{name}-{case}.npz", arguments.folder / f"{name}-results.npz"
        np.savez(data, **inputs)
        output_of(executable, "--inputs", data, "--outputs", results)
        error = relative_error(session, inputs, results)
        matches &= error <= TOLERANCE
        print(f"  {case}: results differ by {error:.1e} of their scale", flush=True)
        if not arguments.check_only:
            race(path, executable, data, inputs)
            if number == 0:
                race_to_first_result(path, executable, data, results)
    return matches


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(MODELS)}; the default is all"
    )
    parser.add_argument("--ingot", type=Path, default=ROOT / "build/ingot")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/models")
    parser.add_argument("--check-only", action="store_true", help="compare the results, and time nothing")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(MODELS):
        parser.error(f"unknown model {unknown.pop()}")
    arguments.folder = arguments.folder.resolve()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    matches = [measure(name, arguments) for name in arguments.names or MODELS]
    return 0 if all(matches) else 1


if __name__ == "__main__":
    sys.exit(main())
