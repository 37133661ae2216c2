"""What the functions of std should give, from NumPy and SciPy, where that takes more than a line."""
import numpy as np
from scipy import ndimage, signal, special

YCBCR = np.array([[0.299, 0.587, 0.114],
                  np.array([-0.299, -0.587, 0.886]) / 1.772,
                  np.array([0.701, -0.587, -0.114]) / 1.402])
GREY = np.array([0, 0.5, 0.5])


def along(vector, rank, axis):
    return np.moveaxis(np.reshape(vector, [-1] + [1] * (rank - 1)), 0, axis)


def stuffed(x, steps):
    """With zeros between the elements."""
    result = np.zeros((np.array(x.shape) - 1) * steps + 1)
    result[tuple(slice(None, None, step) for step in np.broadcast_to(steps, x.ndim))] = x
    return result


def conv(x, weight, bias=0, stride=1, padding=0, dilation=1, groups=1):
    rank = weight.ndim - 2
    if x.ndim > rank + 1:
        return np.array([conv(each, weight, bias, stride, padding, dilation, groups) for each in x])
    padded = np.pad(x, [(0, 0)] + [(p, p) for p in np.broadcast_to(padding, rank)])
    kept = tuple(slice(None, None, step) for step in np.broadcast_to(stride, rank))
    planes = [sum(signal.correlate(plane, stuffed(taps, dilation), "valid", "direct")
                  for plane, taps in zip(inputs, kernel))[kept]
              for inputs, kernels in zip(np.split(padded, groups), np.split(weight, groups))
              for kernel in kernels]
    return np.array(planes) + along(bias, rank + 1, 0)


def conv_transpose(x, weight, bias=0, stride=1, padding=0, output_padding=0, dilation=1, groups=1):
    """Each element of x adds its multiple of the kernel to the result."""
    rank = weight.ndim - 2
    if x.ndim > rank + 1:
        return np.array([conv_transpose(each, weight, bias, stride, padding, output_padding, dilation, groups)
                         for each in x])
    size = (np.array(x.shape[1:]) - 1) * stride + (np.array(weight.shape[2:]) - 1) * dilation + 1
    full = np.zeros([groups, weight.shape[1], *(size + output_padding)])
    for channel, *place in np.ndindex(x.shape):
        group = channel * groups // len(x)
        for tap in np.ndindex(weight.shape[2:]):
            to = np.multiply(place, stride) + np.multiply(tap, dilation)
            full[(group, ..., *to)] += x[(channel, *place)] * weight[(channel, ..., *tap)]
    kept = [slice(p, n - p) for p, n in zip(np.broadcast_to(padding, rank), full.shape[2:])]
    return np.concatenate(full)[(..., *kept)] + along(bias, rank + 1, 0)


def windows(x, kernel, stride, padding, fill=0):
    padded = np.pad(x, [(0, 0)] * (x.ndim - len(kernel)) + [(p, p) for p in padding], constant_values=fill)
    every = np.lib.stride_tricks.sliding_window_view(padded, kernel, tuple(range(-len(kernel), 0)))
    return every[(..., *(slice(None, None, step) for step in stride), *[slice(None)] * len(kernel))]


def standardized(x, axis, eps=1e-5):
    return (x - x.mean(axis, keepdims=True)) / np.sqrt(x.var(axis, keepdims=True) + eps)


def group_norm(x, groups, eps=1e-5):
    return standardized(x.reshape(len(x), groups, -1), 2, eps).reshape(x.shape)


def attention(q, k, v, causal=False, mask=True, bias=0):
    scores = np.einsum("...qd,...kd->...qk", q, k) / np.sqrt(q.shape[-1]) + bias
    queries, keys = scores.shape[-2:]
    seen = mask & np.tri(queries, keys, keys - queries if causal else keys, bool)
    weights = np.exp(scores) * seen
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1e-300) @ v


def multi_head(q, k, v, heads, **options):
    parts = zip(*(np.split(x, heads, -1) for x in (q, k, v)))
    return np.concatenate([attention(*part, **options) for part in parts], -1)


def self_attention(x, in_weight, out_weight, heads, in_bias=0, out_bias=0, **options):
    return multi_head(*np.split(x @ in_weight.T + in_bias, 3, -1), heads, **options) @ out_weight.T + out_bias


def argsort(x, axis=-1, descending=False):
    if not descending:
        return np.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)


def topk(x, k, axis=-1, largest=True):
    indices = np.take(argsort(x, axis, largest), range(k), axis)
    return np.take_along_axis(x, indices, axis), indices


def nearest_places(old, new):
    return (2 * np.arange(new) + 1) * old // (2 * new)


def zoom(x, shape):
    return ndimage.zoom(x, np.divide(shape, x.shape), order=1, mode="nearest", grid_mode=True)


def separable(x, down, across, mode):
    return ndimage.correlate1d(ndimage.correlate1d(x, across, -1, mode=mode), down, -2, mode=mode)


def gaussian_weights(taps, sigma):
    weights = signal.windows.gaussian(taps, sigma)
    return weights / weights.sum()


def gelu(x):
    return x * special.ndtr(x)


def gelu_tanh(x):
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x ** 3))) / 2


def pixelwise(function, x, axis):
    return np.moveaxis(function(np.moveaxis(x, axis, -1)), -1, axis)


def srgb_to_linear(x):
    return np.where(x <= 0.04045, x / 12.92, np.abs((x + 0.055) / 1.055) ** 2.4)


def linear_to_srgb(x):
    return np.where(x <= 0.0031308, x * 12.92, 1.055 * np.abs(x) ** (1 / 2.4) - 0.055)
