import itertools

import ingot
import pytest


@pytest.fixture
def write_graph(tmp_path):
    """Writes a graph of the given inputs and nodes. Its outputs are the nodes, or with none the inputs."""
    numbers = itertools.count()

    def write(inputs, nodes=None, rest=""):
        path = tmp_path / f"g{next(numbers)}.yaml"
        lines = [rest, f"outputs: [{', '.join(nodes or inputs)}]"]
        for title, section in (("inputs", inputs), ("nodes", nodes)):
            if section:
                lines += [f"{title}:", *(f"  {name}: {text}" for name, text in section.items())]
        path.write_text("\n".join(lines) + "\n")
        return path

    return write


@pytest.fixture
def identity(write_graph):
    """The function of a model that returns its input."""

    def make(tensor_type):
        model = ingot.compile(write_graph({"x": tensor_type}))
        return lambda x: model(x)["x"]

    return make
