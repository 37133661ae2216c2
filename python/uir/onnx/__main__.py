"""python -m uir.onnx: writes a model as .uir, with its weights in .safetensors."""
import argparse
import json
import shlex
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from ..arrays import Array
from ..errors import Error, UsageError
from ..kernel import Kernel
from .known import NeedsValues
from .model import Model, load
from .ranges import Assumptions
from .registry import Unsupported

TYPICAL = 64  # of a dimension that is not the first of any input; those are 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m uir.onnx", description="Write an ONNX model as NAME.uir and NAME.safetensors.",
        epilog="Example: python -m uir.onnx model.onnx -o out -D batch_size=1 --free sequence_length=64:256")
    parser.add_argument("model", type=Path, help="the .onnx file")
    parser.add_argument("-o", dest="folder", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument("-D", dest="fixed", action="append", default=[], metavar="NAME=N",
                        help="fix a dimension")
    parser.add_argument("--free", action="append", default=[], metavar="NAME=TYPICAL[:MAX]",
                        help="say what to plan a dimension for, and the most that it can be")
    parser.add_argument("--in", dest="inputs", action="append", default=[], metavar="NAME=SOURCE",
                        help="make an input a constant, from a .npy file or a list such as [2, 3]")
    return parser


def _numbers(model: Model, flag: str, settings: Sequence[str], most: int) -> dict[str, list[int]]:
    found = {}
    for setting in settings:
        name, _, text = setting.rpartition("=")
        words = text.split(":")
        if not name or len(words) > most or not all(word.isdecimal() and int(word) < 2**31 for word in words):
            raise UsageError(f"{flag} {setting}: it needs NAME=N" + ", or NAME=TYPICAL:MAX" * (most > 1))
        found[model.size_named(name)] = numbers = list(map(int, words))
        if numbers[0] > numbers[-1]:
            raise UsageError(f"{flag} {setting}: the typical value is above the most")
        if flag == "--free" and not numbers[0]:
            raise UsageError(f"{flag} {setting}: a free size is at least 1; -D can fix it at 0")
    return found


def _constants(model: Model, settings: Sequence[str]) -> dict[str, Array]:
    constants = {}
    for setting in settings:
        name, _, source = setting.rpartition("=")
        if name not in model.inputs:
            raise UsageError(f"--in {setting}: the model's inputs are {', '.join(map(repr, model.inputs))}")
        try:
            value = np.load(source).tolist() if source.endswith(".npy") else json.loads(source)
        except (OSError, ValueError, EOFError) as error:
            raise UsageError(f"--in {setting}: it is no .npy file and no list: {error}") from None
        constants[name] = model.adopt(name, value)
    return constants


def _kernel(model: Model, arguments: argparse.Namespace) -> Kernel:
    fixed, free = _numbers(model, "-D", arguments.fixed, 1), _numbers(model, "--free", arguments.free, 2)
    constants = _constants(model, arguments.inputs)
    dimensions = {name: model.dimensions_of(name) for name in model.inputs if name not in constants}
    firsts = [own[0] for own in dimensions.values() if len(own) > 1]
    met = {size: (free | fixed).get(size, [1 if size in firsts else TYPICAL])[0]
           for own in dimensions.values() for size in own if isinstance(size, str)}
    limits = {size: numbers[1] for size, numbers in free.items() if len(numbers) > 1}
    assumed = Assumptions(met, fixed, limits)
    assumed.guessed = met.keys() - fixed.keys() - free.keys()
    try:
        variant = model.traced(dimensions, assumed, {}, constants)
    except NeedsValues as needed:
        names = needed.args[0]
        raise UsageError(
            f"a shape or a branch depends on the values of {', '.join(map(repr, names))}, so one program "
            f"cannot serve all; make it a constant with --in {shlex.quote(names[0] + '=...')}") from None
    for size, (low, high) in assumed.ranges.items():
        if size in assumed.equals:
            print(f"{size} is {assumed.equals[size]}")
        elif low == high and size not in fixed:
            print(f"{size} is fixed at {low}, since the graph does not let it be free; "
                  f"-D {size}=N chooses another")
        elif low != high:
            print(f"{size} is free from {low} to {high}, and planned for {assumed.met[size]}")
    if variant.trace.messages:
        print("%bad_index is 0 unless an index from the inputs was outside its axis, "
              "and the outputs are then wrong")
    return variant.trace.kernel


def _write(kernel: Kernel, folder: Path, stem: str) -> list[Path]:
    """Each file appears whole, or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".uirc-") as scratch:
        made = [Path(scratch, stem + ".uir")]
        made[0].write_text(kernel.text, encoding="utf-8")
        if kernel.weights:
            made.append(Path(scratch, stem + ".safetensors"))
            made[1].write_bytes(safetensors.numpy.save(
                {name: np.asarray(array, order="C") for name, array in kernel.weights.items()}))
        return [path.replace(folder / path.name) for path in made]


def main() -> int:
    arguments = _parser().parse_args()
    try:
        paths = _write(_kernel(load(arguments.model), arguments), arguments.folder, arguments.model.stem)
    except (Error, OSError) as error:
        print(f"uir.onnx: {error}", file=sys.stderr)
        return 1 if isinstance(error, Unsupported) else 2 if isinstance(error, (UsageError, OSError)) else 3
    words = ["uirc", "run", paths[0], "-O", *(word for path in paths[1:] for word in ("--in", path))]
    print(f"To run it: {shlex.join(map(str, words))} --in NAME=FILE ...")
    return 0


if __name__ == "__main__":
    sys.exit(main())
