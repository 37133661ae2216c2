"""Runs ONNX's own cases for single operators, where a package has installed them.

    node_cases.py debian|newest [oracle|c] [PATTERN]
"""
import functools
import multiprocessing
import re
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.loader import load_model_tests

import uir.onnx

DEBIAN = Path("/usr/share/libonnx-testdata/data")
RANDOM = re.compile("bernoulli|training_dropout")
NO_PLAIN_TENSORS = {onnx.TensorProto.STRING}

# The newest cases that uir does not match, and why it should not.
DISPUTED = {
    # The expected zeros are noise of 2e-7 from an f32 transform, and the tolerance is 1e-7.
    "test_dft_inverse", "test_dft_inverse_opset19",
    # The cells past the padding are counted. PyTorch and ONNX Runtime leave them out, as the older cases do.
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
    # The tolerance is under one ulp of f16, so the order of a sum decides.
    "test_attention_4d_causal_fp16", "test_attention_4d_causal_fp16_expanded",
    # The graph itself rounds 1.0001 to f16 before it takes the logarithm.
    *(f"test_logsoftmax_small_log_probability_float16_axis_{axis}_expanded{version}"
      for axis in (0, 1, -1) for version in ("", "_ver18")),
}


def read_tensors(folder, kind):
    paths = sorted(folder.glob(f"{kind}_*.pb"), key=lambda path: int(path.stem.split("_")[1]))
    return [onnx.numpy_helper.to_array(onnx.load_tensor(path)) for path in paths]


def is_plain(name, model, left_out):
    values = [*model.graph.input, *model.graph.output]
    return not RANDOM.search(name) and all(
        value.type.HasField("tensor_type") and value.type.tensor_type.elem_type not in left_out
        for value in values)


def debian_cases(kind="node"):
    """Their files hold bfloat16 as uint16, so those cases have no plain tensors either."""
    for folder in sorted((DEBIAN / kind).iterdir()):
        model = onnx.load(folder / "model.onnx")
        if is_plain(folder.name, model, NO_PLAIN_TENSORS | {onnx.TensorProto.BFLOAT16}):
            sets = sorted(folder.glob("test_data_set_*"))
            yield folder.name, model, [(read_tensors(s, "input"), read_tensors(s, "output")) for s in sets]


def newest_cases():
    def arrays(values):
        return [onnx.numpy_helper.to_array(each) if isinstance(each, onnx.TensorProto) else np.asarray(each)
                for each in values]

    with warnings.catch_warnings(action="ignore"):
        cases = load_model_tests(kind="node")
    for case in cases:
        if is_plain(case.name, case.model, NO_PLAIN_TENSORS):
            yield case.name, case.model, [tuple(map(arrays, pair)) for pair in case.data_sets]


def difference(got, wanted):
    """By the tolerances of ONNX's runner."""
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return f"{got.dtype}{got.shape} is not {wanted.dtype}{wanted.shape}"
    if wanted.dtype.kind in "biu":
        return None if np.array_equal(got, wanted) else f"{got.ravel()[:8]} is not {wanted.ravel()[:8]}"
    rtol = 2**-6 if wanted.dtype.name == "bfloat16" else 1e-3
    got, wanted = got.astype(np.float64), wanted.astype(np.float64)
    wrong = ~np.isclose(got, wanted, rtol=rtol, atol=1e-7, equal_nan=True)
    return f"{got[wrong][:4]} is not {wanted[wrong][:4]}" if wrong.any() else None


def outcome(case, backend):
    name, model, sets = case
    try:
        prepared = uir.onnx.Backend.prepare(model, backend=backend)
        for inputs, outputs in sets:
            for got, wanted in zip(prepared.run(inputs), outputs, strict=True):
                if found := difference(got, wanted):
                    return name, "wrong", found
    except uir.onnx.Unsupported as error:
        return name, "refused", str(error)
    except Exception as error:
        return name, "failed", f"{type(error).__name__}: {error}"
    return name, "passed", ""


def outcomes(cases, backend):
    """For each of passed, refused, wrong and failed: the cases, and what was said of each."""
    found = {kind: {} for kind in ("passed", "refused", "wrong", "failed")}
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for name, kind, said in pool.map(functools.partial(outcome, backend=backend), cases, chunksize=4):
            found[kind][name] = said
    return found


def main(source, backend="c", pattern=""):
    cases = newest_cases() if source == "newest" else debian_cases("node" if source == "debian" else source)
    found = outcomes([case for case in cases if re.search(pattern, case[0])], backend)
    for kind in ("refused", "wrong", "failed"):
        for name, said in found[kind].items():
            print(f"{kind}: {name}: {said}")
    print(f"{source}: " + ", ".join(f"{len(names)} {kind}" for kind, names in found.items()))
    return bool(found["wrong"].keys() - DISPUTED or found["failed"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
