"""uirc from Python: .uir programs and traced functions as kernels on arrays. docs/python.md is the manual."""
from . import _core, std
from .display import Picture
from .errors import BadIndex, Diagnostic, Error, LimitError, ProgramWarning, Rejected, TraceError, UsageError
from .gradients import grad
from .jitted import Jitted, jit
from .kernel import Kernel, load, parse
from .notebook import load_ipython_extension
from .sparse import Sparse
from .std import (attention, avg_pool1d, avg_pool2d, batch_norm, box_blur, closing, conv1d, conv2d,
                  conv_transpose1d, conv_transpose2d, dequantize, dilate, elu, erode, gaussian_blur, gelu,
                  gelu_tanh, group_norm, layer_norm, leaky_relu, linear, linear_to_srgb, log_softmax,
                  logsumexp, matvec, max_pool1d, max_pool2d, merge_heads, multi_head_attention, normalize,
                  opening, quantize, relu, resize_bilinear, resize_linear, resize_nearest, rgb_to_grayscale,
                  rgb_to_ycbcr, rms_norm, self_attention, separable_filter, sigmoid, silu, softmax, softplus,
                  split_heads, srgb_to_linear, take_along_dim, topk, ycbcr_to_rgb)
from .trace.elementwise import (absolute, arctan2, ceil, clip, cos, detach, erf, exp, expm1, floor, fma,
                                isfinite, isinf, isnan, log, log1p, maximum, minimum, round, sign, sin, sqrt,
                                square, tanh, trunc, where)
from .trace.formulas import log10, log2, power, tan
from .trace.indexing import take, take_along_axis
from .trace.products import dot, einsum, matmul, outer, tensordot
from .trace.reductions import (all, any, argmax, argmin, argsort, cumprod, cumsum, max, mean, min, prod, sort,
                               sum, var)
from .trace.shaping import (arange, broadcast_to, concatenate, expand_dims, flip, full, ones, pad, reshape,
                            split, squeeze, stack, transpose, tril, triu, zeros)
from .trace.sizes import Dim, Size
from .trace.tensor import Tensor

__version__ = _core.version
abs = absolute

__all__ = [
    "BadIndex", "Diagnostic", "Dim", "Error", "Jitted", "Kernel", "LimitError", "Picture",
    "ProgramWarning", "Rejected", "Size", "Sparse", "Tensor", "TraceError", "UsageError", "abs", "absolute",
    "all", "any", "arange", "arctan2", "argmax", "argmin", "argsort", "attention", "avg_pool1d", "avg_pool2d",
    "batch_norm", "box_blur", "broadcast_to", "ceil", "clip", "closing", "concatenate", "conv1d", "conv2d",
    "conv_transpose1d", "conv_transpose2d", "cos", "cumprod", "cumsum", "dequantize", "detach", "dilate",
    "dot", "einsum", "elu", "erf", "erode", "exp", "expand_dims", "expm1", "flip", "floor", "fma", "full",
    "gaussian_blur", "gelu", "gelu_tanh", "grad", "group_norm", "isfinite", "isinf", "isnan", "jit",
    "layer_norm", "leaky_relu", "linear", "linear_to_srgb", "load", "load_ipython_extension", "log", "log10",
    "log1p", "log2", "log_softmax", "logsumexp", "matmul", "matvec", "max", "max_pool1d", "max_pool2d",
    "maximum", "mean", "merge_heads", "min", "minimum", "multi_head_attention", "normalize", "ones",
    "opening", "outer", "pad", "parse", "power", "prod", "quantize", "relu", "reshape", "resize_bilinear",
    "resize_linear", "resize_nearest", "rgb_to_grayscale", "rgb_to_ycbcr", "rms_norm", "round",
    "self_attention", "separable_filter", "sigmoid", "sign", "silu", "sin", "softmax", "softplus", "sort",
    "split", "split_heads", "sqrt", "square", "squeeze", "srgb_to_linear", "stack", "std", "sum", "take",
    "take_along_axis", "take_along_dim", "tan", "tanh", "tensordot", "topk", "transpose", "tril", "triu",
    "trunc", "var", "where", "ycbcr_to_rgb", "zeros"]
