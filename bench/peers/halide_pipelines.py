"""Hand-scheduled Halide versions of the workloads in workloads.py.

Each pipeline's keyword arguments are its schedule's knobs. At the default sizes,
the defaults won a sweep on a 2-core Zen 4, and AVX2_KNOBS one on a Zen 3, both under
Halide 14; sweep again on another machine with `halide_peers.Peer(name, knob=value)`.
"""
import functools
import operator
from typing import Any, Callable, Iterable, Sequence

import halide as hl
import numpy as np

import workloads
from workloads import Shape

Tap = Callable[[Any], Any]  # an offset -> the expression there
Stencil = tuple[Any, Callable[[Any], object]]  # a Func, and what schedules it at a loop level

x, y, z, c, xo, yo, xi, yi, yt = (hl.Var(n) for n in "x y z c xo yo xi yi yt".split())
STACK = hl.MemoryType.Stack
ROUND_UP = hl.TailStrategy.RoundUp


def f32(value: hl.Expr) -> hl.Expr:
    return hl.f32(float(np.float32(value))) if isinstance(value, (int, float)) else hl.f32(value)


def total(terms: Iterable[hl.Expr]) -> hl.Expr:
    return functools.reduce(operator.add, terms)


def func(name: str, args: Any, value: hl.Expr) -> hl.Func:
    f = hl.Func(name)
    f[args] = value
    return f


def edge(v: hl.Expr, size: int) -> hl.Expr:
    """Clamp, and ask for a separate loop over the unclamped interior."""
    return hl.clamp(hl.likely(v), 0, size - 1)


def clamp(v: hl.Expr, size: int) -> hl.Expr:
    """Clamp without splitting the loop; for a row index this is nearly free."""
    return hl.clamp(v, 0, size - 1)


def gray(r: hl.Expr, g: hl.Expr, b: hl.Expr) -> hl.Expr:
    return f32(0.299) * r + f32(0.587) * g + f32(0.114) * b


def strips(out: hl.Func, height: int, rows: int, lanes: int) -> None:
    """Parallel strips (yo) of row groups (yt); a group's rows are unrolled inside x."""
    out.split(y, yo, yt, height).split(yt, yt, yi, rows).split(x, xo, xi, lanes)
    out.reorder(xi, yi, xo, yt, yo).vectorize(xi).unroll(yi).parallel(yo)


def slide(f: hl.Func, out: hl.Func, lanes: int) -> None:
    """Keep `f` in a few line buffers that roll down each of out's strips."""
    f.store_at(out, yo).compute_at(out, yt).store_in(STACK).vectorize(x, lanes, ROUND_UP)


def peeled(stencil: Callable[[hl.Func], Stencil], interior: hl.Func, padded: hl.Func, w: int, lanes: int,
           height: int, rows: int) -> hl.Func:
    """Run a stencil in two passes: the interior columns with no test on x, then
    one vector's width at each side, from a small padded copy.

    stencil(source) returns a Func and a function that schedules it at a loop level."""
    fast, place_fast = stencil(interior)
    slow, place_slow = stencil(padded)
    middle, sides = hl.RDom([(0, w - 2 * lanes)]), hl.RDom([(0, lanes), (0, 2)])
    column = sides.x + sides.y * (w - lanes)
    out = func("out", (x, y), hl.undef(hl.Float(32)))
    out[middle.x + lanes, y] = fast[middle.x + lanes, y]
    out[column, y] = slow[column, y]

    ro, ri, ys = hl.RVar("ro"), hl.RVar("ri"), hl.Var("ys")
    for n, group in enumerate((yt, ys)):  # every output element is written exactly once
        out.update(n).allow_race_conditions().split(y, yo, y, height).split(y, group, yi, rows)
    out.update(0).split(middle.x, ro, ri, lanes).reorder(ri, yi, ro, yt, yo)
    out.update(0).vectorize(ri).unroll(yi).parallel(yo)
    out.update(1).reorder(sides.x, yi, ys, sides.y, yo).unroll(sides.y)
    out.update(1).vectorize(sides.x).unroll(yi).parallel(yo)
    place_fast(hl.LoopLevel(out, ro))
    place_slow(hl.LoopLevel(out, ys))
    padded.compute_at(out, sides.y).unroll(x)
    return out


# Every pipeline takes its inputs, then their numpy shapes, and returns the output Func.
# Halide lists the innermost dimension first, the reverse of numpy. With
# by_hand=False the pipeline is left unscheduled, for an autoscheduler.

def conv1d(a: hl.ImageParam, k: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 32,
           chunk: int = 32768) -> hl.Func:
    (n,), (taps,) = shapes
    padded = hl.BoundaryConditions.constant_exterior(a, 0.0, [(0, n)])
    out = func("out", x, total(padded[x + t - taps // 2] * k[t] for t in range(taps)))
    if by_hand:
        out.split(x, xo, xi, chunk).parallel(xo).vectorize(xi, lanes)
    return out


def conv2d(a: hl.ImageParam, k: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 16,
           height: int = 96, rows: int = 8) -> hl.Func:
    (h, w), (taps, _) = shapes
    r = hl.RDom([(0, taps), (0, taps)])

    def stencil(p: hl.Func) -> Stencil:
        acc = func("acc", (x, y), f32(0))
        acc[x, y] += p[x + r.x - taps // 2, y + r.y - taps // 2] * k[r.x, r.y]

        # A column of taps at a time, so each load serves up to five rows.
        def place(level: hl.LoopLevel) -> None:
            acc.compute_at(level).vectorize(x).unroll(y)
            acc.update().reorder(x, y, r.y, r.x).vectorize(x).unroll(y).unroll(r.y)
        return acc, place

    if not by_hand:
        acc, _ = stencil(hl.BoundaryConditions.constant_exterior(a, 0.0, [(0, w), (0, h)]))
        return func("out", (x, y), acc[x, y])
    interior = func("interior", (x, y), hl.select((y >= 0) & (y < h), a[x, clamp(y, h)], 0))
    padded = func("padded", (x, y), hl.select(
        (y >= 0) & (y < h) & (x >= 0) & (x < w), a[clamp(x, w), clamp(y, h)], 0))
    return peeled(stencil, interior, padded, w, lanes, height, rows)


def box(taps: int, a: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool, lanes: int, height: int,
        rows: int) -> hl.Func:
    (h, w), = shapes
    offsets = range(-(taps // 2), taps // 2 + 1)

    def stencil(p: hl.Func) -> Stencil:  # recomputing the halo rows in registers beat line buffers
        across = func("across", (x, y), total(p[x + i, y] for i in offsets) * f32(1 / taps))
        down = func("down", (x, y), total(across[x, y + j] for j in offsets) * f32(1 / taps))
        return down, lambda level: across.compute_at(level).vectorize(x).unroll(y)

    if not by_hand:
        return stencil(hl.BoundaryConditions.repeat_edge(a, [(0, w), (0, h)]))[0]
    return peeled(stencil, func("interior", (x, y), a[x, clamp(y, h)]),
                  func("padded", (x, y), a[clamp(x, w), clamp(y, h)]), w, lanes, height, rows)


def blur3(a: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 16, height: int = 96,
          rows: int = 4) -> hl.Func:
    return box(3, a, shapes, by_hand, lanes, height, rows)


def box7(a: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 16, height: int = 96,
         rows: int = 8) -> hl.Func:
    return box(7, a, shapes, by_hand, lanes, height, rows)


def histeq(a: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, height: int = 48, banks: int = 4,
           unroll: int = 16) -> hl.Func:
    (h, w), = shapes
    # One histogram per strip and bank: neighbouring pixels count in different
    # banks, so equal neighbours do not wait for each other's store.
    r = hl.RDom([(0, banks), (0, w // banks), (0, height)])
    part = func("part", (x, c, y), 0)
    part[hl.i32(a[r.y * banks + r.x, y * height + r.z]), r.x, y] += 1
    s = hl.RDom([(0, banks), (0, h // height)])
    counts = func("counts", x, 0)
    counts[x] += part[x, s.x, s.y]
    v = hl.RDom([(1, 255)])
    cdf = func("cdf", x, counts[x])
    cdf[v.x] += cdf[v.x - 1]
    table = func("table", x, hl.u8(cdf[x] * 255 / (h * w)))
    out = func("out", (x, y), table[hl.i32(a[x, y])])
    if by_hand:
        part.in_().compute_root().vectorize(x, 16).parallel(y)
        part.compute_at(part.in_(), y).vectorize(x, 16)
        part.update().unroll(r.x).unroll(r.y, max(1, unroll // banks))
        counts.compute_root().vectorize(x, 16).update().vectorize(x, 16)
        cdf.compute_root()
        table.compute_root()
        out.parallel(y, height).unroll(x, 8)  # vectorised lookups were no faster
    return out


def harris(rgb: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 16,
           height: int = 32, rows: int = 4) -> hl.Func:
    g = func("g", (x, y), gray(*(rgb[x, y, n] for n in range(3))))
    dx = func("dx", (x, y), (g[x + 2, y] - g[x, y]) + 2 * (g[x + 2, y + 1] - g[x, y + 1])
              + (g[x + 2, y + 2] - g[x, y + 2]))
    dy = func("dy", (x, y), (g[x, y + 2] - g[x, y]) + 2 * (g[x + 1, y + 2] - g[x + 1, y])
              + (g[x + 2, y + 2] - g[x + 2, y]))
    across = [func("across" + p.name() + q.name(), (x, y),
                   total(p[x + i, y] * q[x + i, y] for i in range(3)))
              for p, q in ((dx, dx), (dy, dy), (dx, dy))]
    xx, yy, xy = (total(f[x, y + j] for j in range(3)) for f in across)
    out = func("out", (x, y), (xx * yy - xy * xy) - f32(0.04) * ((xx + yy) * (xx + yy)))
    if by_hand:
        strips(out, height, rows, lanes)
        for f in (g, dx, dy):
            f.compute_at(out, yo).align_storage(x, 16).vectorize(x, lanes)
        dy.compute_with(hl.LoopLevel(dx, x, 0))
    return out


def bilateral5(a: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 16,
               height: int = 32, exp: Callable[[hl.Expr], hl.Expr] = hl.fast_exp) -> hl.Func:
    """fast_exp is within the tolerance here and quicker than hl.exp."""
    (h, w), = shapes
    padded = func("padded", (x, y), a[edge(x, w), clamp(y, h)])
    r = hl.RDom([(-2, 5), (-2, 5)])
    v = padded[x + r.x, y + r.y]
    d = v - padded[x, y]
    weight = exp((d * d) * -50 - f32(r.x * r.x + r.y * r.y) * f32(0.125))
    sums = func("sums", (x, y), (f32(0), f32(0)))
    sums[x, y] = (sums[x, y][0] + weight * v, sums[x, y][1] + weight)
    out = func("out", (x, y), sums[x, y][0] / sums[x, y][1])
    if by_hand:
        strips(out, height, 1, lanes)
        slide(padded.align_bounds(x, 16), out, 16)
        sums.compute_at(out, xo).vectorize(x).update().vectorize(x).unroll(r.x)
    return out


def bilateral_grid(a: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 8,
                   height: int = 192, mode: str = "dense") -> hl.Func:
    """mode is the form of the slice: "gather" (textbook), "rows" or "dense"."""
    (h, w), = shapes
    r = hl.RDom([(0, 8), (0, 8)])
    v = a[edge(8 * x + r.x - 4, w), clamp(8 * y + r.y - 4, h)]
    splat = func("splat", (c, z, x, y), f32(0))
    splat[c, hl.clamp(hl.i32(v * 10 + f32(0.5)), 0, 10), x, y] += hl.select(c == 0, v, f32(1))

    def blur(name: str, tap: Tap) -> hl.Func:
        return func(name, (c, z, x, y), tap(-2) + 4 * tap(-1) + 6 * tap(0) + 4 * tap(1) + tap(2))

    bz = blur("bz", lambda n: splat[c, z + n, x, y])
    bx = blur("bx", lambda n: bz[c, z, x + n, y])
    by = blur("by", lambda n: bx[c, z, x, y + n])

    def mix(cell: Tap, f: hl.Expr) -> hl.Expr:
        return cell(0) + (cell(1) - cell(0)) * f

    level = hl.clamp(hl.i32(a[x, y] * 10), 0, 10)
    fx, fy, fz = f32(x % 8) / 8, f32(y % 8) / 8, a[x, y] * 10 - level
    if mode == "gather":
        both = func("both", (c, x, y), mix(lambda k: mix(lambda j: mix(
            lambda i: by[c, level + k, x / 8 + i, y / 8 + j], fx), fy), fz))
    elif mode == "rows":  # blend along y once per grid column, which halves the lookups
        line = func("line", (c, z, x, y), mix(lambda j: by[c, z, x, y / 8 + j], fy))
        both = func("both", (c, x, y), mix(lambda k: mix(
            lambda i: line[c, level + k, x / 8 + i, y], fx), fz))
    else:  # no lookups: weigh all eleven levels, of which at most two count
        line = func("line", (c, z, x, y), mix(lambda j: by[c, z, x, y / 8 + j], fy))
        both = func("both", (c, x, y), total(
            hl.max(1 - hl.abs(a[x, y] * 10 - n), 0) * mix(lambda i: line[c, n, x / 8 + i, y], fx)
            for n in range(11)))
    out = func("out", (x, y), both[0, x, y] / both[1, x, y])
    if by_hand:
        out.split(y, yo, yt, height).split(yt, yt, yi, 8).parallel(yo).vectorize(x, lanes)
        for f in (bz, bx, by):
            f.store_at(out, yo).compute_at(out, yt).store_in(STACK)
        for f in (bz, bx, by) + (() if mode == "gather" else (line,)):
            f.bound(c, 0, 2).bound(z, 0, 12).vectorize(c).vectorize(z, 4).unroll(z)
        if mode != "gather":
            line.compute_at(out, yi).store_in(STACK)
        splat.compute_at(bz, y).store_in(STACK).bound(c, 0, 2).vectorize(c).vectorize(z, 8)
        splat.update().reorder(c, r.x, x, r.y, y).vectorize(c).unroll(r.x)
    return out


def laplacian3(a: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 32,
               height: int = 128, rows: int = 4) -> hl.Func:
    (h, w), = shapes

    def down(name: str, p: hl.Func, h: int, w: int) -> tuple[hl.Func, hl.Func]:
        def taps(t: Tap) -> hl.Expr:
            return (t(-1) + 3 * (t(0) + t(1)) + t(2)) * f32(0.125)
        tall = func(name + "_y", (x, y), taps(lambda n: p[edge(x, w), clamp(2 * y + n, h)]))
        return tall, func(name, (x, y), taps(lambda n: tall[2 * x + n, y]))

    def up(name: str, p: hl.Func, h: int, w: int) -> tuple[hl.Func, hl.Func]:
        def taps(t: Tap, n: hl.Expr) -> hl.Expr:
            return f32(0.75) * t(n / 2) + f32(0.25) * t(n / 2 - 1 + 2 * (n % 2))
        wide = func(name + "_x", (x, y), taps(lambda n: p[edge(n, w), clamp(y, h)], x))
        return wide, func(name, (x, y), taps(lambda n: wide[x, n], y))

    g1_y, g1 = down("g1", a, h, w)
    g2_y, g2 = down("g2", g1, h // 2, w // 2)
    u2_x, u2 = up("u2", g2, h // 4, w // 4)
    r1 = func("r1", (x, y), u2[x, y] + f32(1.5) * (g1[x, y] - u2[x, y]))
    ur_x, ur = up("ur", r1, h // 2, w // 2)
    u1_x, u1 = up("u1", g1, h // 2, w // 2)
    out = func("out", (x, y), ur[x, y] + f32(1.5) * (a[x, y] - u1[x, y]))
    if by_hand:
        strips(out, height, rows, lanes)
        for tall, level in ((g1_y, g1), (g2_y, g2)):
            level.compute_at(out, yo).vectorize(x, lanes)
            tall.compute_at(level, y).store_in(STACK).align_bounds(x, 16).vectorize(x, 16)
        r1.store_at(out, yo).compute_at(out, yt).vectorize(x, lanes)
        for wide in (u2_x, ur_x, u1_x):
            wide.split(x, x, xi, 2, ROUND_UP).unroll(xi).vectorize(x, lanes, ROUND_UP)
        u2_x.store_at(out, yo).compute_at(out, yt)
        for wide in (ur_x, u1_x):
            wide.compute_at(out, xo).unroll(y)
    return out


def mean_mid(a: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 16,
             width: int = 512, step: int = 4, batch: int = 1) -> hl.Func:
    (_, m, _), = shapes
    r = hl.RDom([(0, m)])
    acc = func("acc", (x, y), f32(0))
    acc[x, y] += a[x, r.x, y]
    out = func("out", (x, y), acc[x, y] * f32(1 / m))
    if by_hand:
        out.split(x, xo, xi, width).vectorize(xi, lanes).parallel(y, batch)
        acc.compute_at(out, xo).vectorize(x, lanes).unroll(x)
        acc.update().reorder(x, r.x).vectorize(x, lanes).unroll(x).unroll(r.x, step)
    return out


def matmul(a: hl.ImageParam, b: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 16,
           width: int = 48, rows: int = 8, step: int = 2, packed: bool = True) -> hl.Func:
    (_, depth), _ = shapes
    r = hl.RDom([(0, depth)])
    panel = func("panel", (x, y, z), b[z * width + x, y])
    acc = func("acc", (x, y), f32(0))
    acc[x, y] += a[r.x, y] * (panel[x % width, r.x, x / width] if packed else b[x, r.x])
    out = func("out", (x, y), acc[x, y])
    if by_hand:
        out.tile(x, y, xo, yo, xi, yi, width, rows).reorder(xi, yi, yo, xo).parallel(xo)
        out.vectorize(xi, lanes).unroll(xi).unroll(yi)
        acc.compute_at(out, yo).vectorize(x, lanes).unroll(x).unroll(y)
        acc.update().reorder(x, y, r.x).vectorize(x, lanes).unroll(x).unroll(y).unroll(r.x, step)
        if packed:
            panel.compute_at(out, xo).store_in(STACK).vectorize(x, lanes).unroll(x)
    return out


def fused_rgb(rgb: hl.ImageParam, shapes: Sequence[Shape], by_hand: bool = True, lanes: int = 32,
              height: int = 48, rows: int = 8) -> hl.Func:
    (h, w, _), = shapes
    g = func("g", (x, y), gray(*(f32(rgb[n, edge(x, w), clamp(y, h)]) for n in range(3))))
    across = func("across", (x, y), g[x - 1, y] + g[x, y] + g[x + 1, y])
    out = func("out", (x, y), hl.u8(
        total(across[x, y + j] for j in (-1, 0, 1)) * f32(1 / 9) + f32(0.5)))
    if by_hand:
        strips(out, height, rows, lanes)
        slide(g.align_bounds(x, lanes), out, lanes)
    return out


PIPELINES = {name: globals()[name] for name in workloads.WORKLOADS}
FASTER_WITHOUT_AVX512 = ("conv1d", "bilateral_grid")  # by about 5%
AVX2_KNOBS = {  # with half the registers at half the width, the default tiles spill
    "conv1d": {"chunk": 8192},
    "conv2d": {"lanes": 8, "rows": 6},
    "blur3": {"lanes": 8, "rows": 6},
    "box7": {"lanes": 8, "height": 48, "rows": 6},
    "bilateral5": {"lanes": 8, "height": 16},
    "laplacian3": {"lanes": 8},
    "mean_mid": {"width": 128, "step": 2},
    "matmul": {"lanes": 8, "width": 16, "rows": 4},
    "fused_rgb": {"lanes": 16, "height": 96},
}
