"""Linear algebra and simulations, on which -O may be tuned."""
import warnings
from typing import Any

import cv2
import jax.numpy as jnp
import numpy as np
import torch

from .program import Function, Program, normal, normals


def gram() -> Program:
    def product(x: Any) -> Any:
        return x.T @ x
    return Program(dict(x=normal(2048, 384)), product, torch=product, jax=product,
                   onnx="y = Gemm<transA=1>(x, x)")


def matvec() -> Program:
    return Program(dict(a=normal(4096, 2048), x=normal(2048)), lambda a, x: a @ x, torch=torch.mv,
                   jax=jnp.matmul, onnx="y = MatMul(a, x)", weights="a")


def distances() -> Program:
    def between(xp: Any) -> Function:
        return lambda a, b: xp.sqrt(((a[:, None] - b[None]) ** 2).sum(-1))
    return Program(normals("a b", 1024, 64), between(np), torch=torch.cdist, jax=between(jnp))


SPARSE_MATVEC = """\
%starts = param slot=0 dtype=i32 shape=[50001]
%columns = param slot=1 dtype=i32 shape=[1600000]
%values = param slot=2 dtype=f32 shape=[1600000]
%x = param slot=3 dtype=f32 shape=[50000]
%y = param slot=4 dtype=f32 shape=[50000]

%i = range 50000
%next = add %i 1
%start_at = shrink %starts %i shape=[]
%stop_at = shrink %starts %next shape=[]
%start = load %start_at
%stop = load %stop_at
%count = sub %stop %start
%y_at = shrink %y %i shape=[]
%reset = store %y_at 0
%total = after %y_at %reset
%j = range %count
%any_k = add %start %j
%k = clamp %any_k 0 1599999
%column_at = shrink %columns %k shape=[]
%any_column = load %column_at
%column = clamp %any_column 0 49999
%value_at = shrink %values %k shape=[]
%x_at = shrink %x %column shape=[]
%value = load %value_at
%factor = load %x_at
%term = mul %value %factor
%added = accumulate %total %term op=add
%row = end %added %j
%rows = end %row %i
"""


def sparse_matvec() -> Program:
    """Compressed rows, of 32 elements on average."""
    warnings.filterwarnings("ignore", "Sparse CSR tensor support is in beta")
    n, count = 50_000, 1_600_000
    places = np.sort(np.random.default_rng(0).choice(n * n, count, replace=False))
    starts = np.searchsorted(places, np.arange(n + 1) * n).astype(np.int32)
    return Program(
        dict(starts=starts, columns=(places % n).astype(np.int32), values=normal(count), x=normal(n)),
        SPARSE_MATVEC, torch=lambda starts, columns, values, x: torch.sparse_csr_tensor(
            starts, columns, values, (n, n), check_invariants=False) @ x)


def heat() -> Program:
    """Eight steps of diffusion on a plate with insulated edges."""
    def steps(step: Function) -> Function:
        def run(u: Any) -> Any:
            for _ in range(8):
                u = step(u)
            return u
        return run

    def diffuse(xp: Any) -> Function:
        def step(u: Any) -> Any:
            p = xp.pad(u, 1, mode="edge")
            return u + 0.2 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)
        return steps(step)
    taps = np.array([[0, 0.2, 0], [0.2, 0.2, 0.2], [0, 0.2, 0]], np.float32)
    return Program(dict(u=normal(1024, 1024)), diffuse(np), jax=diffuse(jnp),
                   opencv=steps(lambda u: cv2.filter2D(u, -1, taps, borderType=cv2.BORDER_REPLICATE)))


def n_body() -> Program:
    def accelerations(places: Any, masses: Any) -> Any:
        apart = places[None] - places[:, None]
        squared = (apart * apart).sum(-1) + 0.01
        return (apart * (masses / (squared * np.sqrt(squared)))[..., None]).sum(1)

    def by_axis(xp: Any) -> Function:
        """The libraries are slow along a last axis of 3."""
        def run(places: Any, masses: Any) -> Any:
            dx, dy, dz = (places[None, :, k] - places[:, None, k] for k in range(3))
            squared = dx * dx + dy * dy + dz * dz + 0.01
            pull = masses / (squared * xp.sqrt(squared))
            return xp.stack([(apart * pull).sum(1) for apart in (dx, dy, dz)], 1)
        return run
    return Program(dict(places=normal(1024, 3), masses=np.abs(normal(1024))), accelerations,
                   torch=by_axis(torch), jax=by_axis(jnp))


def nearest_centre() -> Program:
    """The squared distance from each point to its nearest centre."""
    def nearest(xp: Any) -> Function:
        return lambda x, c: xp.amin((x * x).sum(1)[:, None] - 2 * x @ c.T + (c * c).sum(1), 1)
    return Program(dict(x=normal(10000, 40), c=normal(200, 40)), nearest(np), torch=nearest(torch),
                   jax=nearest(jnp))


def wave() -> Program:
    """Three steps of a wave in a periodic box."""
    def wave(xp: Any) -> Function:
        def steps(before: Any, u: Any, speed: Any) -> Any:
            for _ in range(3):
                around = sum(xp.roll(u, shift, axis) for axis in range(3) for shift in (-1, 1))
                before, u = u, 2 * u - before + speed * (around - 6 * u)
            return before, u
        return steps
    return Program(normals("before u", 96, 96, 96) | dict(speed=np.abs(normal(96, 96, 96)) / 20), wave(np),
                   torch=wave(torch), jax=wave(jnp))


PROGRAMS = (gram, matvec, distances, sparse_matvec, heat, n_body, nearest_centre, wave)
