"""Compiles Ingot graphs, and calls compiled models on NumPy arrays, lists and Arrow arrays."""

from ingot._compiler import compile
from ingot._model import Model, load
from ingot._native import Error
from ingot._tensors import Ragged, TensorType

__all__ = ["Error", "Model", "Ragged", "TensorType", "compile", "load"]
