"""Random traced functions equal NumPy's, and their gradients PyTorch's. FUNCTIONS=5000 tries more."""
import os
import random
import unittest
import warnings

import numpy as np
import torch
from support import assert_same

import uir

COUNT = int(os.environ.get("FUNCTIONS", 400))


class Writer:
    """Writes a function a line at a time, for NumPy and for PyTorch, and keeps the lines that NumPy takes."""

    def __init__(self, seed, smooth):
        self.random, self.smooth = random.Random(seed), smooth
        numbers = np.random.default_rng(seed)
        shape = [self.random.randint(1, 5) for _ in range(self.random.randint(1, 4))]
        self.values = {}
        for name in "abc":
            own = [self.random.choice([extent] * 4 + [1]) for extent in shape][self.random.choice([0, 0, 1]):]
            dtype = "f8" if smooth else self.random.choice(["f8", "f4", "f4", "i4", "i8", "u1", "i2", "?"])
            # Where it is not smooth the values are whole, so that rounding cannot tip a comparison.
            array = numbers.standard_normal(own) if smooth else numbers.integers(-4 * (dtype != "u1"), 5, own)
            self.values[name] = np.array(array).astype(dtype)
        self.inputs = list(self.values.values())
        self.lines = []
        while len(self.lines) < 7:
            kind = self.random.choice([self.arithmetic, self.movement, self.indexing, self.fold])
            self.try_line(*kind(self.pick()))

    def pick(self):
        return self.random.choice([*self.values, *list(self.values)[-2:] * 2])

    def axis(self, x):
        rank = max(self.values[x].ndim, 1)
        return self.random.randrange(-rank, rank)

    def try_line(self, for_numpy, for_torch=None):
        try:
            with warnings.catch_warnings(action="error"):
                value = np.asarray(eval(for_numpy, {"np": np}, self.values))
        except (ValueError, TypeError, IndexError, OverflowError, RuntimeWarning, DeprecationWarning):
            return
        if value.size <= 2000 and value.ndim <= 6 and (value.size or not self.smooth) \
                and np.abs(value.astype(float)).max(initial=0) < 1e4:
            self.values[f"v{len(self.lines)}"] = value
            self.lines.append((for_numpy, for_torch or for_numpy))

    def arithmetic(self, x):
        y, z = self.pick(), self.pick()
        forms = [
            f"{x} + {y}", f"{x} * {y}", f"{x} * 1 - {y}", f"2.5 * {x}", f"3 - {x}", f"-({x} * 1)",
            f"abs({x})", f"({x} * 1) ** 2", f"np.where({x} > {y} + 0.01, {z}, {y})"]
        if self.smooth:
            return self.random.choice([(form,) for form in [
                *forms, f"{x} / (2 + {y} ** 2)", f"np.sqrt(1 + {x} ** 2)", f"np.log(2 + np.sin({x}))",
                f"np.exp(np.cos({x}))", f"np.tanh({x})", f"np.maximum({x}, {y} * 0.9)",
                f"np.clip({x}, -0.51, 0.77)", f"np.arctan({x})", f"np.arcsinh({x})", f"np.sinh(np.tanh({x}))",
                f"np.arcsin(np.tanh({x}) / 2)", f"np.logaddexp({x}, {y})", f"np.hypot({x}, 1 + {y} ** 2)",
                f"(2 + np.sin({x})) ** np.cos({y})", f"np.log2(1 + {x} ** 2)", f"({x} + 0.123) % 0.7"]])
        return [self.random.choice([
            *forms, f"{x} / 4", f"{x} * 1 // 3", f"{x} * 1 % -3", f"np.minimum({x}, {y})", f"{x} <= {y}",
            f"{x} == 1", f"{x} ^ {y}", f"~{x}", f"({x} + 0) << 2", f"{x} < -1", f"{x} + np.float32(1)",
            f"{x} * np.arange(1)", f"{x}.astype('f4')", f"np.clip({x}, -1, 300)",
            f"np.logical_and({x}, {y})", f"np.round({x} / 2)"])]

    def movement(self, x):
        y, axis, other, shape = self.pick(), self.axis(x), self.axis(x), self.values[x].shape
        if not shape:
            return [f"{x}[None]"]
        order = self.random.sample(range(len(shape)), len(shape))
        forms = [(f"{x}.transpose({order})", f"{x}.permute({order})"),
                 (f"{x}.reshape(-1, {shape[-1:] or (1,)}[0])",), (f"np.flip({x}, ({axis},))",),
                 (f"np.concatenate([{x}, {y}], {axis})",), (f"np.stack([{x}, {y}], {axis})",),
                 (f"np.roll({x}, {self.random.randint(-7, 7)}, {axis})",), (f"np.tile({x}, (2, 1))",),
                 (f"np.moveaxis({x}, {axis}, {other})",), (f"np.tril({x}[None], -1)",),
                 (f"np.repeat({x}, 2, {axis})", f"np.repeat_interleave({x}, 2, {axis})"),
                 (f"{x}.squeeze()",), (f"np.diagonal({x}, 1, {axis}, {other})",),
                 (f"np.broadcast_to({x}, (2, *{shape}))",)]
        if self.smooth:
            return self.random.choice(forms)
        mode = self.random.choice(["constant", "edge", "reflect", "wrap"])
        return self.random.choice([
            *forms, (f"np.pad({x}, (1, 2), '{mode}')",), (f"np.diff({x}, axis={axis})",),
            (f"np.vstack([{x}, {y}])",), (f"np.lib.stride_tricks.sliding_window_view({x}, 2, {axis})",),
            (f"np.split({x}, [1, 3], {axis})[1]",)])

    def indexing(self, x):
        def end():
            return self.random.choice(["", "", self.random.randint(-6, 6)])

        def part():
            steps = [1, 1, 2] if self.smooth else [1, 1, 2, -1, -3]
            lists = ["[0, -1, 0]", "[0]"] + ([] if self.smooth else ["[[0], [-1]]"])
            return self.random.choice([f"{end()}:{end()}:{self.random.choice(steps)}"] * 4 + ["None", "..."]
                                      + lists + ([] if self.smooth else ["1", "-1"]))

        if not self.values[x].ndim:
            return [f"{x}[None, ...]"]
        axis, key = self.axis(x), ", ".join(part() for _ in range(self.random.randint(1, 3)))
        return self.random.choice([(f"{x}[{key},]",)] * 4 + [
            (f"{x}[-1]",),
            (f"np.take_along_axis({x}, np.argsort({x}, {axis}, stable=True), {axis})",
             f"np.sort({x}, stable=True, dim={axis})[0]") if not self.smooth else (f"{x}[..., 0]",)])

    def fold(self, x):
        y, axis, keep = self.pick(), self.axis(x), self.random.random() < 0.5
        names = ["sum", "prod", "amax", "amin", "mean"] if self.smooth else \
            ["sum", "max", "min", "any", "all", "argmax", "argmin", "count_nonzero"]
        if not self.values[x].ndim:
            return [f"{x}.sum()"]
        forms = [(f"np.{name}({x}, axis={axis}, keepdims={keep})",) for name in names]
        forms += [(f"np.cumsum({x}, {axis})",), (f"{x} @ {y}",), (f"{x} @ {x}.mT",), (f"{x}.sum()",),
                  (f"np.einsum('...i,...j->...ji', {x}, {y})",),
                  (f"np.einsum('...ij,...ij->...j', {x}, {y})",)]
        if self.smooth:
            forms += [(f"{x}.var({axis})", f"{x}.var({axis}, correction=0)")]
        else:
            forms += [(f"np.sort({x}, {axis})",), (f"np.dot({x}, {y})",), (f"np.tensordot({x}, {y}, 1)",)]
        return self.random.choice(forms)

    def source(self, for_torch=False):
        names = [f"v{k}" for k in range(len(self.lines))]
        loss = " + ".join(f"np.sin({name}).sum()" for name in names)
        body = "".join(f"    {name} = {line[for_torch]}\n" for name, line in zip(names, self.lines))
        return f"def function(a, b, c):\n{body}    return {loss if self.smooth else ', '.join(names)}\n"

    def function(self, library):
        scope = {"np": library}
        exec(self.source(library is torch), scope)
        return scope["function"]


def backend_for(seed):
    return "c" if seed % 10 == 0 else "oracle"


class RandomFunctions(unittest.TestCase):
    def test_they_equal_numpys(self):
        for seed in range(COUNT):
            for smooth in (False, True):
                writer = Writer(seed, smooth)
                function = writer.function(np)
                with self.subTest(seed=seed, source=writer.source()):
                    got = uir.jit(function, backend=backend_for(seed))(*writer.inputs)
                    wanted = function(*writer.inputs)
                    for own, other in [(got, wanted)] if smooth else zip(got, wanted, strict=True):
                        assert_same(own, other, 1e-9 if smooth else 1e-6)

    def test_their_gradients_equal_pytorchs(self):
        for seed in range(COUNT):
            writer = Writer(seed, smooth=True)
            tensors = [torch.tensor(array, requires_grad=True) for array in writer.inputs]
            with self.subTest(seed=seed, source=writer.source()):
                loss = writer.function(torch)(*tensors)
                wanted = torch.autograd.grad(loss, tensors, materialize_grads=True)
                jitted = uir.jit(writer.function(np), backend=backend_for(seed))
                got = uir.grad(jitted, (0, 1, 2))(*writer.inputs)
                for own, other in zip(got, wanted):
                    np.testing.assert_allclose(own, other, rtol=1e-7, atol=1e-7)


if __name__ == "__main__":
    unittest.main()
