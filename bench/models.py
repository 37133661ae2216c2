"""Checks and times real networks beside ONNX Runtime. It downloads their weights.

Each must agree within 1e-4 of its largest output, and give the same bits under Clang and gcc, with one thread
and with two. Compile times are from an empty cache.
"""
import argparse
import hashlib
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, Callable

import numpy as np
import onnxruntime

import uir.onnx
from common import BENCH, ROOT, chosen, geometric_mean, print_header, print_row, taking_turns

TOLERANCE = 1e-4


def in_fresh_process(environment: dict[str, str], function: Callable[..., Any], *arguments: object) -> Any:
    """The compiler and the threads are chosen once in a process."""
    os.environ.update(environment)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def digest_and_seconds(path: Path, inputs: dict[str, Any]) -> tuple[str, float]:
    start = time.perf_counter()
    outputs = uir.onnx.load(path)(**inputs)
    return hashlib.sha256(b"".join(outputs.values())).hexdigest(), time.perf_counter() - start


def beside_the_peer(path: Path, inputs: dict[str, Any], rounds: int) -> tuple[float, dict[str, float]]:
    """The greatest error, and each rival's time."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 2
    peer = onnxruntime.InferenceSession(path, settings)
    exact, relaxed = uir.onnx.load(path), uir.onnx.load(path, relaxed_math=True)
    error = max(float(np.abs(got - wanted).max() / np.abs(wanted).max()) for model in (exact, relaxed)
                for got, wanted in zip(model(**inputs).values(), peer.run(None, inputs), strict=True))
    return error, taking_turns({"peer": lambda: peer.run(None, inputs), "exact": lambda: exact(**inputs),
                                "relaxed": lambda: relaxed(**inputs)}, rounds, batch_s=0.3)


def main() -> int:
    sys.path.insert(0, str(BENCH / "peers"))
    import networks
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=" ".join(networks.NETWORKS))
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="5 by default")
    parser.add_argument("--quick", action="store_true",
                        help="leave out gcc, one thread and the GPT-2 example")
    options = parser.parse_args()
    folder = ROOT / "build-models"
    folder.mkdir(exist_ok=True)
    is_right, ratios = True, []
    print_header([
        "network", "error", "same bits", "Clang s", "gcc s", "cached s", "peer ms", "exact ms", "ratio",
        "relaxed ms", "ratio"])
    for name in chosen(options.names, list(networks.NETWORKS)):
        path, inputs = networks.NETWORKS[name](folder / f"{name}.onnx")
        runs = []
        with tempfile.TemporaryDirectory() as cache:
            for compiler, threads in [("gcc", 2), ("gcc", 1), ("clang", 1), ("clang", 2)][3 * options.quick:]:
                settings = {
                    "UIRC_CACHE": f"{cache}/{compiler}", "CC": compiler, "OMP_NUM_THREADS": str(threads)}
                runs.append(in_fresh_process(settings, digest_and_seconds, path, inputs))
            error, ms = in_fresh_process({}, beside_the_peer, path, inputs, options.rounds)
        is_same = len({digest for digest, _ in runs}) == 1
        is_right &= is_same and error <= TOLERANCE
        seconds = [runs[0][1], None, None] if options.quick else [runs[k][1] for k in (2, 0, 3)]
        ratios.append([ms[rival] / ms["peer"] for rival in ("exact", "relaxed")])
        print_row([
            name, f"{error:.0e}", "" if options.quick else "yes" if is_same else "NO", *seconds, ms["peer"],
            ms["exact"], ratios[-1][0], ms["relaxed"], ratios[-1][1]])
    exact, relaxed = map(geometric_mean, zip(*ratios))
    print_row(["geometric mean", *[None] * 7, exact, None, relaxed])
    if not options.quick:
        del os.environ["UIRC_CACHE"]
        error = networks.error_of_gpt2_example()
        is_right &= error <= TOLERANCE
        print(f"\nThe GPT-2 example is within {error:.0e} of transformers.")
    return not is_right


if __name__ == "__main__":
    sys.exit(main())
