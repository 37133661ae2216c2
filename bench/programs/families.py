"""Families of programs that do the same work in other spellings, and so should take the same time."""
import math
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np

import uir
from .program import Program, integers, normal

Spellings = dict[str, Program]


@dataclass
class Family:
    """The work is in proportion to the product of the sizes."""
    spellings: Callable[..., Spellings]
    sizes: tuple[int, ...]

    def members(self) -> dict[str, tuple[Program, int]]:
        """Each with its work: all the spellings, and the first with each size one more and one fewer."""
        found = {name: (program, math.prod(self.sizes))
                 for name, program in self.spellings(*self.sizes).items()}
        for step in (1, -1):
            sizes = [size + step for size in self.sizes]
            found[f"sizes {step:+}"] = next(iter(self.spellings(*sizes).values())), math.prod(sizes)
        return found


def of(function: Callable[..., Any], **inputs: Any) -> Program:
    return Program(inputs, function)


def product_in_loops(m: int, k: int, n: int) -> Program:
    return Program(dict(a=normal(m, k), b=normal(k, n)), f"""\
%a = param slot=0 dtype=f32 shape=[{m}, {k}]
%b = param slot=1 dtype=f32 shape=[{k}, {n}]
%y = param slot=2 dtype=f32 shape=[{m}, {n}]
%i = range {m}
%j = range {n}
%y_at = shrink %y %i %j shape=[]
%reset = store %y_at 0
%total = after %y_at %reset
%k = range {k}
%a_at = shrink %a %i %k shape=[]
%b_at = shrink %b %k %j shape=[]
%left = load %a_at
%right = load %b_at
%term = mul %left %right
%old = load %total
%new = add %old %term
%added = store %total %new
%terms = end %added %k
%row = end %terms %j
%rows = end %row %i
""")


def products(a: Callable[..., Any], m: int, k: int, n: int, wide: Any = np.float32) -> Spellings:
    def times(left: Any, right: Any) -> Any:
        return left.astype(wide) @ right.astype(wide)
    return {"a b": of(times, left=a(m, k), right=a(k, n)),
            "a b.T": of(lambda x, y: times(x, y.T), x=a(m, k), y=a(n, k)),
            "a.T b": of(lambda x, y: times(x.T, y), x=a(k, m), y=a(k, n)),
            "(b.T a.T).T": of(lambda x, y: times(y.T, x.T).T, x=a(m, k), y=a(k, n)),
            "flat b": of(lambda x, y: times(x, y.reshape(k, n)), x=a(m, k), y=a(k * n))}


def product(m: int, k: int, n: int) -> Spellings:
    return products(normal, m, k, n) | {"loops": product_in_loops(m, k, n)}


def thin_product(k: int, n: int) -> Spellings:
    return product(8, k, n)


def matrix_vector(k: int, n: int) -> Spellings:
    return product(1, k, n)


def byte_product(m: int, k: int, n: int) -> Spellings:
    return products(lambda *shape: integers(-128, 128, np.int8, *shape), m, k, n, np.int32)


def convolution(inputs: int, outputs: int, h: int, w: int) -> Spellings:
    x, k = normal(1, inputs, h, w), normal(outputs, inputs, 3, 3)
    return {"padded": of(lambda x, k: uir.conv2d(x, k, padding=1), x=x, k=k),
            "valid": of(lambda x, k: uir.conv2d(x, k), x=normal(1, inputs, h + 2, w + 2), k=k),
            "strided": of(lambda x, k: uir.conv2d(x, k, stride=2, padding=1),
                          x=normal(1, inputs, 2 * h, 2 * w), k=k),
            "dilated": of(lambda x, k: uir.conv2d(x, k, padding=2, dilation=2), x=x, k=k),
            "channels last": of(
                lambda x, k: uir.conv2d(x.transpose(0, 3, 1, 2), k.transpose(3, 2, 0, 1), padding=1)
                .transpose(0, 2, 3, 1), x=normal(1, h, w, inputs), k=normal(3, 3, inputs, outputs))}


def along_either_axis(function: Callable[[Any, int], Any], make: Callable[..., Any] = normal) -> Any:
    def spellings(m: int, n: int) -> Spellings:
        return {"rows": of(lambda x: function(x, 1), x=make(m, n)),
                "columns": of(lambda x: function(x, 0), x=make(n, m)),
                "flat": of(lambda x: function(x.reshape(m, n), 1), x=make(m * n))}
    return spellings


def octets(*shape: int) -> Any:
    return integers(0, 256, np.uint8, *shape)


def in_either_layout(function: Callable[[Any], Any], make: Callable[..., Any] = normal) -> Any:
    def spellings(h: int, w: int) -> Spellings:
        return {"planes": of(function, x=make(3, h, w)),
                "pixels": of(lambda x: function(x.transpose(2, 0, 1)).transpose(1, 2, 0), x=make(h, w, 3)),
                "transposed": of(lambda x: function(x.swapaxes(1, 2)).swapaxes(1, 2), x=make(3, h, w))}
    return spellings


def enlarged(x: Any) -> Any:
    height, width = x.shape[-2] * 3 // 2, x.shape[-1] * 3 // 2
    return uir.resize_bilinear(x.astype(np.float32), height, width).astype(x.dtype)


FAMILIES = {
    "product": Family(product, (256, 384, 320)),
    "thin_product": Family(thin_product, (768, 1024)),
    "matrix_vector": Family(matrix_vector, (768, 1024)),
    "byte_product": Family(byte_product, (256, 384, 320)),
    "convolution": Family(convolution, (48, 64, 32, 32)),
    "sum": Family(along_either_axis(lambda x, axis: x.sum(axis)), (768, 768)),
    "maximum": Family(along_either_axis(lambda x, axis: x.max(axis)), (768, 768)),
    "softmax": Family(along_either_axis(lambda x, axis: uir.softmax(x, axis=axis)), (768, 768)),
    "running_sum": Family(along_either_axis(lambda x, axis: x.cumsum(axis)), (768, 768)),
    "blur": Family(in_either_layout(lambda x: uir.gaussian_blur(x, kernel_size=5, sigma=1.0)), (512, 640)),
    "opening": Family(in_either_layout(lambda x: uir.opening(x, kernel_size=5), octets), (1024, 1280)),
    "resize": Family(in_either_layout(enlarged), (384, 512)),
    "byte_resize": Family(in_either_layout(enlarged, octets), (384, 512)),
}
