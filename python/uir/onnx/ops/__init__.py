"""A function for each of ONNX's operators. One that the standard defines by others is expanded instead."""
from . import (control, elementwise, images, indexing, layers, linear, quantized, recurrent, reductions,
               shapes, sliding)

__all__ = ["control", "elementwise", "images", "indexing", "layers", "linear", "quantized", "recurrent",
           "reductions", "shapes", "sliding"]
