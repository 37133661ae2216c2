"""Times a call from Python of a kernel that does next to nothing, and calls from one thread and from two."""
import functools
import timeit
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable

import jax.numpy as jnp
import numpy as np
import torch

import uir
from common import print_header, print_row

ADD = """%n = size 4 max=1000
%x = param slot=0 dtype=f32 shape=[%n]
%w = param slot=1 dtype=f32 shape=[%n]
%y = param slot=2 dtype=f32 shape=[%n]
%a = load %x
%b = load %w
%sum = add %a %b
%done = store %y %sum
"""


def microseconds(call: Callable[[], object], count: int = 20_000) -> float:
    call()
    return min(timeit.repeat(call, number=count, repeat=7)) / count * 1e6


def main() -> None:
    kernel, traced = uir.parse(ADD), uir.jit(lambda x, w: x + w)
    print_header(["µs a call", "into an array", "by name", "making the result", "traced"])
    makers: dict[str, Any] = {"NumPy": np.ones, "PyTorch": torch.ones, "JAX": jnp.ones}
    for name, ones in makers.items():
        x, w = (ones(4, dtype=torch.float32 if name == "PyTorch" else np.float32) for _ in range(2))
        y = torch.ones(4) if name == "PyTorch" else np.ones(4, np.float32)
        calls = (functools.partial(kernel, x, w, y), functools.partial(kernel, x=x, w=w, y=y),
                 functools.partial(kernel, x, w), functools.partial(traced, x, w))
        print_row([name, *map(microseconds, calls)])

    serial, data = uir.jit(lambda x: np.cumsum(np.sin(x))[-1], optimize=False), np.ones(100_000)
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(2) as two:
        times = [microseconds(lambda: list(pool.map(serial, [data] * 100)), 1) for pool in (one, two)]
    print(f"\nTwo threads take {times[1] / times[0]:.2f} of the time of one.")


if __name__ == "__main__":
    main()
