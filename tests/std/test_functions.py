"""Each function of std, and its gradient, against NumPy or SciPy.

The oracle runs them, unless UIRC_STD_FLAGS has other flags for `uirc run`, such as "--backend c -O".
"""
import os
import re
import sys
import unittest
from pathlib import Path

import numpy as np

from cases import CASES, EDGES, NUMBERS, REFUSED

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "gradient"))
from differences import ROOT, UIRC, GradientTest, program  # noqa: E402

FILES = sorted((ROOT / "std").glob("*.uir"))
FLAGS = os.environ.get("UIRC_STD_FLAGS", "").split()
CALLS_IN_A_PROGRAM = 20
STEP = 1e-6
# The error allowed, in parts of each element and of the largest. The halves have one rounding of an f32.
TOLERANCES = {"f64": (0, 1e-13), "f32": (0, 2e-6), "f16": (2 ** -11, 2e-6), "bf16": (2 ** -8, 2e-6)}


def dtype_of(array):
    return "bool" if array.dtype == bool else f"{array.dtype.kind}{8 * array.itemsize}"


def stored(array, dtype):
    return array.astype("f4" if dtype == "bf16" else dtype if dtype == "bool"
                        else f"{dtype[0]}{int(dtype[1:]) // 8}")


def as_arrays(results):
    return [np.asarray(each) for each in (results if isinstance(results, tuple) else [results])]


def inputs_of(case, dtype):
    """Random floats are exact in every dtype, and differ from each other and from 0, where the kinks are."""
    random = np.random.default_rng(list(case.call.encode()))
    pool = np.arange(-20, 21) if dtype == "i16" else np.arange(-255, 256, 2) / 128
    return [1.0 * random.choice(pool, each, replace=dtype == "i16") if isinstance(each, tuple) else each
            for each in case.inputs]


class Call:
    """A call's lines in a larger program. Its inputs and results are lists of (name, dtype, array)."""

    def __init__(self, number, text, dtype, inputs, results, gives=""):
        self.text = text
        self.inputs = [(f"{letter}{number}", dtype if x.dtype == float else dtype_of(x), x)
                       for letter, x in zip("abcde", inputs)]
        kinds = {"f": gives or dtype, "i": "i32", "b": "bool"}
        self.results = [(f"{letter}{number}", kinds[y.dtype.kind], y) for letter, y in zip("yz", results)]
        self.lines = [f"%{name}_value = load %{name}" for name, _, _ in self.inputs]
        self.lines.append(" ".join(f"%{name}_value" for name, _, _ in self.results) + " = call "
                          + re.sub(r"%(\w)", rf"%\g<1>{number}_value", text))
        for name, _, _ in self.results:
            self.lines.append(f"%{name}_done = store %{name} %{name}_value")
            self.lines.append(f"%{name}_count = extent %{name}_value axes=[...]")  # a store would broadcast
            self.lines.append(f"%{name}_same = reshape %{name} shape=[%{name}_count]")

    def floats(self):
        return [(name, x) for name, _, x in self.inputs if x.dtype == float]


def text_of(calls):
    params = {name: (dtype, x.shape) for call in calls for name, dtype, x in call.inputs + call.results}
    return "use std\n" + program(params, "\n".join(line for call in calls for line in call.lines))


def data_of(calls):
    return {name: stored(x, dtype) for call in calls for name, dtype, x in call.inputs}


def batches(cases, dtype):
    """Lists of (case, call)."""
    pairs = []
    for number, case in enumerate(case for case in cases if dtype in case.dtypes):
        inputs = inputs_of(case, dtype)
        results = as_arrays(case.reference(*inputs))
        pairs.append((case, Call(number, case.call, dtype, inputs, results, case.gives)))
    return [pairs[k:k + CALLS_IN_A_PROGRAM] for k in range(0, len(pairs), CALLS_IN_A_PROGRAM)]


class Functions(GradientTest):
    def forward(self, calls):
        Path("f.uir").write_text(text_of(calls))
        return self.results("f.uir", data_of(calls), FLAGS)

    def backward(self, calls, weight_for):
        """All the params of the gradient of a weighted sum of the results."""
        self.differentiate(text_of(calls), [name for call in calls for name, _ in call.floats()])
        weights = {f"d_{name}": stored(weight_for(y.shape), dtype)
                   for call in calls for name, dtype, y in call.results if y.dtype == float}
        return self.results("g.uir", data_of(calls) | weights, FLAGS)

    def assert_close(self, got, want, dtype):
        if dtype not in TOLERANCES:
            return np.testing.assert_array_equal(got, np.trunc(want.astype(float)))
        each, largest = TOLERANCES[dtype]
        np.testing.assert_allclose(got.astype(float), want, each, largest * np.abs(want).max())

    def test_values(self):
        for dtype in NUMBERS:
            for batch in batches(CASES, dtype):
                got = self.forward([call for _, call in batch])
                for _, call in batch:
                    for name, result_dtype, want in call.results:
                        with self.subTest(call.text, dtype=dtype):
                            self.assert_close(got[name], want, result_dtype)

    def test_gradients(self):
        """Against central differences of the reference, along a random direction for each input."""
        random = np.random.default_rng(0)
        cases = [case for batch in batches(CASES, "f64") for case, call in batch
                 if case.smooth and call.floats() and call.results[0][1] == "f64"]
        for batch in batches(cases, "f64"):
            got = self.backward([call for _, call in batch], lambda shape: random.uniform(-1, 1, shape))
            for case, call in batch:
                for moved, x in call.floats():
                    direction = random.uniform(-1, 1, x.shape)
                    nearby = [[each + step * direction if name == moved else each
                               for name, _, each in call.inputs] for step in (STEP, -STEP)]
                    ahead, behind = (as_arrays(case.reference(*inputs))[0] for inputs in nearby)
                    slope = np.sum(got[f"d_{call.results[0][0]}"] * (ahead - behind)) / (2 * STEP)
                    with self.subTest(call.text, of=moved[0]):
                        np.testing.assert_allclose(np.sum(got[f"d_{moved}"] * direction), slope, 1e-6, 1e-7)

    def test_kinks_and_extremes(self):
        calls = []
        for number, edge in enumerate(EDGES):
            value, *indices = as_arrays(edge.value)
            calls.append(Call(number, edge.call, "f32", [np.array(x, float) for x in edge.inputs],
                              [value.astype(float), *indices]))
        values, gradients = self.forward(calls), self.backward(calls, np.ones)
        for edge, call in zip(EDGES, calls):
            with self.subTest(edge.call):
                for name, _, want in call.results:
                    np.testing.assert_allclose(values[name], want, 5e-7)
                for (name, _), want in zip(call.floats(), edge.gradients):
                    np.testing.assert_allclose(gradients[f"d_{name}"], want, 5e-7)

    def test_operands_that_do_not_fit_are_refused(self):
        for call, inputs, error in REFUSED:
            with self.subTest(call, inputs=inputs):
                params = dict(zip(("pa", "pb"), inputs))
                loads = "".join(f"%{name[1]} = load %{name};" for name in params)
                names = "%y %z" if call.startswith("topk") else "%y"
                Path("f.uir").write_text("use std\n" + program(params, f"{loads}{names} = call {call}"))
                self.assertIn(f"error[{error}]", self.call(UIRC, "check", "f.uir", status=1).stderr)

    def test_products_are_planned_like_those_written_out(self):
        def plan(file, *flags):
            return re.sub(r"%[\w.]+|#.*|\bp_", "", self.uirc("schedule", file, "--cpu", "avx2", *flags))

        for call, shapes, example, flags in (
                ("matmul %l %r", [[256, 256]] * 3, "workloads/matmul", ["-Dm=256", "-Dk=256", "-Dn=256"]),
                ("conv2d %l %r padding=1", [[64] * 3, [64, 64, 3, 3], [64] * 3], "conv_channels", [])):
            params = {name: ("f32", shape) for name, shape in zip("aby", shapes)}
            body = f"%l = load %a; %r = load %b; %p = call {call}; %done = store %y %p"
            Path("f.uir").write_text("use std\n" + program(params, body))
            self.assertEqual(plan("f.uir"), plan(ROOT / f"examples/{example}.uir", *flags))


class Files(GradientTest):
    def test_every_function_has_a_case_and_a_comment(self):
        text = "".join(file.read_text() for file in FILES)
        functions = sorted(re.findall(r"^func (\w+)", text, re.M))
        self.assertEqual(functions, sorted({case.call.split()[0] for case in CASES}))
        self.assertEqual(functions, sorted(re.findall(r"^# .*\nfunc (\w+)", text, re.M)))

    def test_form_and_layout(self):
        self.uirc("fmt", "--check", *FILES)
        for file in FILES:
            with self.subTest(file.name):
                self.assertEqual(self.call(UIRC, "check", file).stderr, "")
                self.assertLessEqual(max(map(len, file.read_text().splitlines())), 110)


if __name__ == "__main__":
    unittest.main()
