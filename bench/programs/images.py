"""Image operations, on which -O may be tuned."""
from typing import Any

import cv2
import jax.numpy as jnp
import numpy as np
import torch
import torch.nn.functional as F

import uir
from .program import Function, Program, integers, normal


def median3() -> Program:
    """With each column of three in order, the median of nine is that of three candidates."""
    def median(xp: Any) -> Function:
        def ordered(a: Any, b: Any, c: Any) -> tuple[Any, Any, Any]:
            low, high = xp.minimum(a, b), xp.maximum(a, b)
            return xp.minimum(low, c), xp.maximum(low, xp.minimum(high, c)), xp.maximum(high, c)

        def filtered(x: Any) -> Any:
            p = xp.pad(x, 1, mode="edge")
            columns = ordered(p[:-2], p[1:-1], p[2:])
            low, mid, high = (ordered(t[:, :-2], t[:, 1:-1], t[:, 2:]) for t in columns)
            return ordered(low[2], mid[1], high[0])[1]
        return filtered
    return Program(dict(x=integers(0, 256, np.uint8, 2160, 3840)), median(np), jax=median(jnp),
                   opencv=lambda x: cv2.medianBlur(x, 3))


def opening() -> Program:
    return Program(dict(x=integers(0, 256, np.uint8, 1080, 1920)), lambda x: uir.opening(x, kernel_size=7),
                   opencv=lambda x: cv2.morphologyEx(x, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8)))


def integral_image() -> Program:
    def sums(x: Any) -> Any:
        return x.cumsum(1, dtype=np.int32).cumsum(0, dtype=np.int32)
    return Program(dict(x=integers(0, 256, np.uint8, 1080, 1920)), sums, jax=sums,
                   torch=lambda x: x.cumsum(1, dtype=torch.int32).cumsum(0, dtype=torch.int32),
                   opencv=lambda x: cv2.integral(x)[1:, 1:])


def resize() -> Program:
    return Program(
        dict(x=normal(720, 1280)), lambda x: uir.resize_bilinear(x, 1080, 1920),
        torch=lambda x: F.interpolate(x[None, None], (1080, 1920), mode="bilinear")[0, 0],
        opencv=lambda x: cv2.resize(x, (1920, 1080)), tolerance=1e-3,
        onnx="""size = Constant<value_ints=[1080, 1920]>()
                y = Resize<mode="linear">(x, , , size)""")


def blur_then_warp() -> Program:
    """A lens correction, which reads the blurred image at the places that two maps give."""
    down, across = np.mgrid[-1:1:1080j, -1:1:1920j]
    shrink = 1 - 0.1 * (down ** 2 + across ** 2)
    rows, columns = ((1 + place * shrink) * (n - 1) / 2 for place, n in ((down, 1080), (across, 1920)))
    return Program(
        dict(x=normal(1080, 1920), places=np.stack([columns, rows], -1).astype(np.int16)),
        lambda x, places: uir.gaussian_blur(x, kernel_size=5, sigma=1.0)[places[..., 1], places[..., 0]],
        opencv=lambda x, places: cv2.remap(
            cv2.GaussianBlur(x, (5, 5), 1), places, np.empty(0), cv2.INTER_NEAREST))


def edge_strength() -> Program:
    def sobel(xp: Any) -> Function:
        def magnitude(x: Any) -> Any:
            p = xp.pad(x, 1, mode="reflect")
            across, down = p[:, 2:] - p[:, :-2], p[2:] - p[:-2]
            dx = across[:-2] + 2 * across[1:-1] + across[2:]
            dy = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
            return xp.sqrt(dx * dx + dy * dy)
        return magnitude
    return Program(dict(x=normal(1080, 1920)), sobel(np), jax=sobel(jnp),
                   opencv=lambda x: cv2.magnitude(cv2.Sobel(x, -1, 1, 0), cv2.Sobel(x, -1, 0, 1)))


def colour_gradient() -> Program:
    """The morphological gradient of interleaved colour."""
    def spread(x: Any) -> Any:
        padded = np.pad(x, ((2, 2), (2, 2), (0, 0)), mode="edge")
        windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1))
        return windows.max((-2, -1)) - windows.min((-2, -1))
    return Program(dict(x=integers(0, 256, np.uint8, 900, 1600, 3)), spread,
                   opencv=lambda x: cv2.morphologyEx(x, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)))


def thumbnail() -> Program:
    """A thumbnail: smoothing, and then shrinking by a ratio that is not whole."""
    return Program(
        dict(x=normal(1200, 1600)), lambda x: uir.resize_bilinear(uir.box_blur(x, kernel_size=3), 480, 640),
        opencv=lambda x: cv2.resize(cv2.blur(x, (3, 3)), (640, 480)), tolerance=1e-3)


PROGRAMS = (median3, opening, integral_image, resize, blur_then_warp, edge_strength, colour_gradient,
            thumbnail)
