#!/usr/bin/python3
"""Writes a folder that checks and times uirc's CUDA on a machine that has only nvcc and a GPU.

It holds every case that runs, every workload and a program for each kind of kernel, with hashes of their
right results. Those come from the oracle, or from C at the large sizes. Copy the folder, and type ./run.
"""
import json
import os
import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from common import BENCH, EXAMPLES, ROOT, Uirc, argument_parser, default_sizes, defines, with_free_sizes
from kit_data import Array, fill, hashes, piece_size, zeroed_params

HEADING = "uirc-gpu-kit 1"

# Sizes that leave a part of a tile on every side. laplacian3 needs multiples of 4.
AWKWARD = dict(h=77, w=203, n=1031, m=77, k=45, outer=5, mid=37, inner=203)
AWKWARD_FOR = {"laplacian3": dict(h=76, w=204), "matmul": dict(n=203)}

# Each moves at least 384 MiB, which no GPU's cache holds, but for the product. With the most that its time
# may be over a copy's, and over PyTorch's; 0 is no target.
LARGE = [("workloads/fused_rgb", dict(h=8192, w=12288), 1.3, 0),
         ("softmax", dict(rows=49152, columns=1024), 0, 1.0),
         ("layer_norm", dict(rows=65536, columns=768), 0, 1.0),
         ("workloads/matmul", dict(m=2048, k=1024, n=2048), 0, 1.3),
         ("workloads/blur3", dict(h=6144, w=8192), 1.3, 0),
         ("workloads/mean_mid", dict(outer=768, mid=256, inner=512), 1.3, 0),
         ("sum", dict(n=100_000_000), 1.3, 0)]
MORE_TIMED = ("attention", "conv_channels")


@dataclass
class Program:
    name: str
    path: Path
    sizes: dict[str, int] = field(default_factory=dict)
    literals: dict[str, str] | None = None  # a case's inputs; without them all params are seeded
    timed: bool = False
    large: bool = False
    targets: tuple[float, float] = (0, 0)
    flags: list[str] = field(default_factory=list)

    def variants(self) -> dict[str, list[str]]:
        """The name and the flags of each of its files."""
        optimized = {f"{self.name}.O": ["-O", *self.flags]}
        return optimized if self.large or self.flags else {**optimized, f"{self.name}.plain": []}

    def free_sizes(self) -> dict[str, int]:
        free = re.findall(r"^%(\w+) = size (\d+) .*max=", self.path.read_text(), re.M)
        return {name: self.sizes.get(name, int(typical)) for name, typical in free}


def all_programs(folder: Path) -> list[Program]:
    """The most telling come first. Those that are made here go in the folder."""
    programs = [Program(f"large.{Path(name).name}", EXAMPLES / f"{name}.uir", sizes, timed=True, large=True,
                        targets=(over_copy, over_peer), flags=["--relaxed-math"] * name.endswith("matmul"))
                for name, sizes, over_copy, over_peer in LARGE]
    programs += [Program(f"kind.{path.stem}", path, flags=["--relaxed-math"] * ("halves" in path.stem))
                 for path in sorted((ROOT / "tests/cuda_sim/kinds").glob("*.uir"))]
    workloads = {".".join(path.relative_to(EXAMPLES / "workloads").with_suffix("").parts): path
                 for path in sorted((EXAMPLES / "workloads").rglob("*.uir"))}
    for name, path in workloads.items():
        sizes = {size: AWKWARD[size] for size in default_sizes(path) if size in AWKWARD}
        if sizes:
            programs.append(Program(f"awkward.{name}", path, sizes | AWKWARD_FOR.get(name, {})))
        if name in ("blur3", "matmul", "histeq"):
            (folder / path.name).write_text(with_free_sizes(name))
            programs.append(Program(f"free.{name}", folder / path.name, programs[-1].sizes))
    timed = workloads | {name: EXAMPLES / f"{name}.uir" for name in MORE_TIMED}
    programs += [Program(f"default.{name}", path, timed=True) for name, path in timed.items()]
    for path in sorted((ROOT / "tests/cases").rglob("*.uir")):
        text = path.read_text()
        # The harness has only dense arrays of NumPy's dtypes.
        has_other_params = re.search(r"= param .*(blocks=|strided=|bf16)", text)
        if re.search("^# out ", text, re.M) and not has_other_params and " max=" not in text:
            literals = dict(re.findall(r"^# in (\w+) = (.*)", text, re.M))
            programs.append(Program(f"case.{path.parent.name}.{path.stem}", path, literals=literals))
    return programs


def initial_params(uirc: Uirc, program: Program) -> dict[str, Array]:
    params = zeroed_params(uirc, program.path, program.sizes)
    for slot, (name, array) in enumerate(params.items()):
        if program.literals is None:
            fill(array, slot)
        elif name in program.literals:
            words = re.findall(r"[^\s,\[\]]+", program.literals[name])
            kind = array.dtype.kind
            values = [float(word) if kind == "f" else word == "true" if kind == "b" else int(word)
                      for word in words]
            params[name] = np.array(values, array.dtype).reshape(array.shape)
    return params


def slot_rows(uirc: Uirc, program: Program) -> tuple[list[str], list[str]]:
    """Runs the reference, and gives the C++ of each slot's hashes and of its KitSlot."""
    params = initial_params(uirc, program)
    tables, rows = [], []
    with tempfile.TemporaryDirectory() as folder:
        flags = [*defines(program.sizes), *program.flags, *(["-O"] if program.large else [])]
        for slot, array in enumerate(params.values()):
            np.save(f"{folder}/in{slot}.npy", array)
            flags += [f"--in={slot}={folder}/in{slot}.npy", f"--out={slot}={folder}/out{slot}.npy"]
        uirc("run", program.path, *flags)
        for slot, (name, array) in enumerate(params.items()):
            words = [f"{word:#x}u" for word in hashes(np.load(f"{folder}/out{slot}.npy", mmap_mode="r"))]
            tables.append(f"static const uint64_t kit_hashes{slot}[] = {{{', '.join(words) or 0}}};")
            initial = "nullptr"
            if program.literals is not None:
                initial = '"' + "".join(f"\\x{byte:02x}" for byte in array.tobytes()) + '"'
            rows.append(f"    {{\"{name}\", '{array.dtype.kind}', {array.itemsize}, {array.size}, {initial}, "
                        f"{piece_size(array)}, kit_hashes{slot}}},")
    return tables, rows


def write_program(uirc: Uirc, program: Program, emit_flags: list[str], kit: Path) -> None:
    tables, rows = slot_rows(uirc, program)
    free = program.free_sizes()
    fixed = {name: value for name, value in program.sizes.items() if name not in free}
    words = [f"KitPointer{{slots[{slot}]}}" for slot in range(len(rows))] + [str(n) for n in free.values()]
    facts = (f'"{"C" if program.large else "oracle"}", {str(program.timed).lower()}, '
             f"{program.targets[0]}, {program.targets[1]}, {len(rows)}")
    for name, flags in program.variants().items():
        source = uirc("emit", program.path, "--target", "cuda", *defines(fixed), *flags, *emit_flags)
        launch = ", ".join([*words, "workspace", "0", *(["1 << 26"] if "uir_room" in source else [])])
        (kit / "kernels" / f"{name}.cu").write_text("\n".join([
            source, "// What follows is for the kit's harness.", '#include "../entry.h"', "", *tables,
            "static const KitSlot kit_slots[] = {", *rows, "};", "",
            f"static cudaError_t kit_run(void *const *slots) {{ return kernel({', '.join(words)}); }}",
            "static cudaError_t kit_launch(void *const *slots, void *workspace) {",
            f"  return kernel_launch_in({launch});", "}", "", "const KitEntry &kit_entry() {",
            f'  static const KitEntry entry = {{"{name}", {facts}, kit_slots, kit_run, kit_launch,',
            f"                                 kernel_workspace_bytes({', '.join(words[len(rows):])})}};",
            "  return entry;", "}", ""]))
    sys.stderr.write(f"{program.name}\n")


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT / "build/gpu-kit", metavar="DIR",
                        help="a new folder, or an earlier kit to refresh; build/gpu-kit by default")
    parser.add_argument("--only", action="append", metavar="WORD",
                        help="keep the programs whose names contain this; it may be repeated")
    parser.add_argument("--arch", metavar="NAME", help="the GPU whose limits to keep within, as for uirc")
    arguments = parser.parse_args()
    kit: Path = arguments.folder
    index = kit / "programs"
    is_kit = index.is_file() and index.read_text().startswith(HEADING + "\n")
    if kit.exists() and not is_kit and (not kit.is_dir() or any(kit.iterdir())):
        sys.exit(f"{kit} exists and is not a GPU kit; name a new folder")

    # Made aside, so that a failure leaves an earlier kit as it was.
    with tempfile.TemporaryDirectory() as folder:
        programs = [program for program in all_programs(Path(folder))
                    if any(word in program.name for word in arguments.only or [""])]
        if not programs:
            sys.exit(f"no program's name contains any of: {' '.join(arguments.only)}")
        draft = Path(shutil.copytree(BENCH / "kit", Path(folder) / "kit"))
        (draft / "kernels").mkdir()
        flags = ["--arch", arguments.arch] if arguments.arch else []
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:  # a large program takes 1 GB
            list(pool.map(lambda program: write_program(arguments.uirc, program, flags, draft), programs))
        names = [name for program in programs for name in program.variants()]
        sizes = {program.name: default_sizes(program.path) | program.sizes
                 for program in programs if program.timed}
        (draft / "sizes.json").write_text(json.dumps(sizes))
        (draft / "programs").write_text("\n".join([HEADING, *names, ""]))
        shutil.copytree(draft, kit, dirs_exist_ok=True)
    print(f"{kit} holds {len(names)} programs. Copy it to a machine with a GPU, and type ./run in it.")


if __name__ == "__main__":
    main()
