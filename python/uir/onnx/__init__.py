"""ONNX models as .uir. This needs the packages onnx and safetensors.

    files.py      reads a model and its weights
    census.py     finds what a model uses that is not supported
    translate.py  traces a graph, node by node, with a function from ops/ for each
    known.py      finds the values that decide shapes, and folds constants
    ranges.py     narrows the free sizes until the graph holds for all of them
    model.py      keeps a trace for each kind of input that it has met
"""
from .backend import Backend
from .model import Model, load
from .registry import Unsupported

__all__ = ["Backend", "Model", "Unsupported", "load"]
