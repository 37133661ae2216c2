"""Activations and norms."""
import functools

from ... import std
from ...trace import formulas, reductions
from ...trace.elementwise import absolute, clip, expm1, sqrt, where, widened
from ...trace.graph import axis_in
from ...trace.shaping import along, moveaxis, ones, windows
from ...trace.tensor import Tensor
from ..files import dtype_for
from ..known import known
from ..registry import Node, Unsupported, operator, require
from .shapes import padded


def _apply(function: std.Standard[Tensor], x: Tensor, **attributes: object) -> Tensor:
    """For a function that keeps the shape."""
    return x if x.is_empty else function(x, **attributes)


operator("Relu")(lambda x: _apply(std.relu, x))
operator("Sigmoid")(lambda x: _apply(std.sigmoid, x))
operator("Softplus")(lambda x: _apply(std.softplus, x))
operator("Softsign")(lambda x: x / (1 + absolute(x)))


@operator("PRelu")
def parametric_relu(x: Tensor, slope: Tensor, *, node: Node) -> Tensor:
    return where(x < 0, x * (along(slope, 1, x.ndim) if node.version < 7 and x.ndim > 1 else slope), x)


@operator("LeakyRelu")
def leaky_relu(x: Tensor, *, alpha: float = 0.01) -> Tensor:
    return _apply(std.leaky_relu, x, negative_slope=alpha)


@operator("Elu")
def elu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return _apply(std.elu, x, alpha=alpha)


@operator("Selu")
def selu(x: Tensor, *, alpha: float = 1.67326319217681884765625,
         gamma: float = 1.05070102214813232421875) -> Tensor:
    return gamma * elu(x, alpha=alpha)


@operator("Celu")
def celu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return where(x > 0, x, alpha * expm1(x / alpha))


@operator("Gelu")
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    require(approximate, "approximate", "none", "tanh")
    return _apply(std.gelu if approximate == "none" else std.gelu_tanh, x)


@operator("HardSigmoid")
def hard_sigmoid(x: Tensor, *, alpha: float = 0.2, beta: float = 0.5) -> Tensor:
    return clip(alpha * x + beta, 0, 1)


@operator("HardSwish")
def hard_swish(x: Tensor) -> Tensor:
    return x * hard_sigmoid(x, alpha=1 / 6)


@operator("ThresholdedRelu")
def thresholded_relu(x: Tensor, *, alpha: float = 1.0) -> Tensor:
    return where(x > alpha, x, 0)


@operator("Shrink")
def shrink(x: Tensor, *, bias: float = 0.0, lambd: float = 0.5) -> Tensor:
    return where(x < -lambd, x + bias, where(x > lambd, x - bias, 0)).astype(x.dtype)


def _from_axis(x: Tensor, axis: int) -> int | list[int]:
    axes = list(range(axis_in(axis, x.ndim) - x.ndim, 0))
    return axes if len(axes) > 1 else -1


def _softmax(function: std.Standard[Tensor], x: Tensor, *, axis: int | None = None, node: Node) -> Tensor:
    if node.version < 13:
        return _apply(function, x, axis=_from_axis(x, 1 if axis is None else axis))
    return _apply(function, x, axis=-1 if axis is None else axis)


operator("Softmax")(functools.partial(_softmax, std.softmax))
operator("LogSoftmax")(functools.partial(_softmax, std.log_softmax))


@operator("Dropout")
def dropout(x: Tensor, given: Tensor | None = None, training: Tensor | None = None, *, ratio: float = 0.5,
            seed: int = 0, is_test: int = 1, node: Node) -> list[Tensor]:
    if training is not None and known(training) and (given is None or known(given)):
        raise Unsupported("training_mode, which is random")
    return [x, ones(x.shape, bool if node.version >= 10 else x.dtype)]


@operator("BatchNormalization")
def batch_norm(x: Tensor, scale: Tensor, bias: Tensor, mean: Tensor, variance: Tensor, *,
               epsilon: float = 1e-5, momentum: float = 0.9, training_mode: int = 0,
               spatial: int = 1) -> list[Tensor]:
    require(spatial, "spatial", 1)
    if not training_mode:
        return [x if x.is_empty else std.batch_norm(x, mean, variance, weight=scale, bias=bias, eps=epsilon)]
    axes = [0, *range(2, x.ndim)]
    now = [statistic(x, axes).astype(mean.dtype) for statistic in (reductions.mean, reductions.var)]
    return [*batch_norm(x, scale, bias, *now, epsilon=epsilon),
            *(old * momentum + new * (1 - momentum) for old, new in zip((mean, variance), now))]


@operator("InstanceNormalization")
def instance_norm(x: Tensor, scale: Tensor, bias: Tensor, *, epsilon: float = 1e-5) -> Tensor:
    return _apply(std.layer_norm, x, weight=along(scale, 1, x.ndim), bias=along(bias, 1, x.ndim), eps=epsilon,
                  axis=_from_axis(x, 2))


@operator("GroupNormalization")
def group_norm(x: Tensor, scale: Tensor, bias: Tensor, *, num_groups: int, epsilon: float = 1e-5,
               stash_type: int = 1) -> Tensor:
    # Before opset 21 they have one element for each group, and since then one for each channel.
    scale, bias = (each.repeat(x.shape[1] // each.shape[0]) for each in (scale, bias))
    return _apply(std.group_norm, x, groups=num_groups, weight=scale, bias=bias, eps=epsilon)


@operator("LayerNormalization")
def layer_norm(x: Tensor, scale: Tensor, bias: Tensor | None = None, *, axis: int = -1, epsilon: float = 1e-5,
               stash_type: int = 1) -> list[Tensor]:
    axes, stashed = _from_axis(x, axis), x.astype(dtype_for(stash_type))
    return [_apply(std.layer_norm, x, weight=scale, bias=bias, eps=epsilon, axis=axes),
            stashed.mean(axes, keepdims=True), 1 / sqrt(stashed.var(axes, keepdims=True) + epsilon)]


@operator("RMSNormalization")
def rms_norm(x: Tensor, scale: Tensor, *, axis: int = -1, epsilon: float = 1e-5,
             stash_type: int = 1) -> Tensor:
    return _apply(std.rms_norm, x, weight=scale, eps=epsilon, axis=_from_axis(x, axis)).astype(scale.dtype)


@operator("LpNormalization")
def lp_norm(x: Tensor, *, axis: int = -1, p: int = 2) -> Tensor:
    require(p, "p", 1, 2)
    length = reductions.norm(widened(x), p, axis, keepdims=True)
    return where(length == 0, 0, x / length).astype(x.dtype)


@operator("LRN")
def local_response_norm(x: Tensor, *, size: int, alpha: float = 0.0001, beta: float = 0.75,
                        bias: float = 1.0) -> Tensor:
    wide, others = widened(x), [0] * (x.ndim - 1)
    squares = padded(moveaxis(wide * wide, 1, -1), [*others, (size - 1) // 2], [*others, size // 2])
    near = moveaxis(windows(squares, [size]).sum(-1), -1, 1)
    return (wide / formulas.power(bias + alpha / size * near, beta)).astype(x.dtype)
