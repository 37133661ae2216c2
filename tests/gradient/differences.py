"""Compares what `uirc grad` prints with central finite differences of the program itself, in f64."""
import re
import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
from harness import ROOT, UIRC, CommandTest  # noqa: E402, F401

STEP = 1e-6


def program(params, body):
    """A program with f64 params, unless a shape is paired with a dtype. A `;` ends a line."""
    lines = [line.strip() for line in re.split(r"[;\n]", body) if line.strip()]
    declared = []
    for slot, (name, shape) in enumerate(params.items()):
        dtype, shape = shape if isinstance(shape, tuple) else ("f64", shape)
        declared.append(f"%{name} = param slot={slot} dtype={dtype} shape=[{', '.join(map(str, shape))}]")
    sizes = [line for line in lines if " = size " in line]
    return "\n".join(sizes + declared + [line for line in lines if line not in sizes]) + "\n"


def params_of(text):
    found = re.findall(r"^%(\w+) = param slot=(\d+)", text, re.M)
    return [name for name, slot in sorted(found, key=lambda param: int(param[1]))]


class GradientTest(CommandTest):
    def results(self, file, inputs, flags=()):
        """All the params, after a run."""
        words = []
        for name, value in inputs.items():
            np.save(f"in_{name}.npy", value)
            words += ["--in", f"{name}=in_{name}.npy"]
        names = params_of(Path(file).read_text())
        for name in names:
            words += ["--out", f"{name}=out_{name}.npy"]
        self.uirc("run", file, *words, *flags)
        return {name: np.load(f"out_{name}.npy") for name in names}

    def differentiate(self, text, wrt):
        Path("f.uir").write_text(text)
        self.uirc("grad", "f.uir", "--wrt", ",".join(wrt), "-o", "g.uir")
        self.assertEqual(self.call(UIRC, "check", "g.uir").stderr, "", "a gradient draws no warning")
        return Path("g.uir").read_text()

    def assert_agrees(self, text, wrt=None, sizes=None, given=None, flags=(), seed=0):
        """Along a random direction for each param. The sizes are set only after the gradient is taken."""
        random = np.random.default_rng(seed)
        defines = [word for name, n in (sizes or {}).items() for word in ("-D", f"{name}={n}")]
        Path("f.uir").write_text(text)
        inputs = {name: random.uniform(-2, 2, zeros.shape) if zeros.dtype == float
                  else random.integers(0, 7, zeros.shape).astype(zeros.dtype)
                  for name, zeros in self.results("f.uir", {}, defines).items()}
        inputs |= {name: np.array(value, inputs[name].dtype) for name, value in (given or {}).items()}
        wrt = wrt or [name for name, value in inputs.items() if value.dtype == float]
        gradient = self.differentiate(text, wrt)

        added = params_of(gradient)[len(inputs):]
        incoming = {name: re.sub(r"^d_|_after$|_2$", "", name) for name in added[:-len(wrt)]}
        weights = {name: random.uniform(-1, 1, inputs[of].shape) for name, of in incoming.items()}
        stale = {name: np.full(inputs[of].shape, 99.0) for name, of in zip(added[-len(wrt):], wrt)}
        backward = self.results("g.uir", inputs | weights | stale, [*defines, *flags])
        for name, value in (inputs | weights).items():
            np.testing.assert_array_equal(backward[name], value, f"%{name} must only be read")

        for name, result in zip(wrt, stale):
            direction = random.uniform(-1, 1, inputs[name].shape)
            ahead, behind = (self.results("f.uir", inputs | {name: inputs[name] + step * direction}, defines)
                             for step in (STEP, -STEP))
            rise = sum(np.sum(weights[d] * (ahead[of] - behind[of])) for d, of in incoming.items())
            slope = rise / (2 * STEP)
            noise = sum(np.sum(np.abs(ahead[of])) for of in incoming.values()) * 1e-8
            self.assertAlmostEqual(np.sum(backward[result] * direction), slope, msg=f"d_{name} of\n{text}",
                                   delta=1e-6 * abs(slope) + noise + 1e-8)
        return gradient
