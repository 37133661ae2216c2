"""Loads uirc's emitted C into this process."""
import ctypes
import os
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Callable, Sequence

from numpy.typing import NDArray

from common import Uirc


def compiler_command() -> list[str]:
    """The command of runtime/compiled.cpp."""
    compiler = shlex.split(os.environ.get("CC", "")) or [shutil.which("clang") or "cc"]
    flags = ["-std=c11", "-O2", "-march=native", "-ffp-contract=off", "-fno-math-errno", "-fPIC", "-shared"]
    if "avx512f" in Path("/proc/cpuinfo").read_text():
        flags.append("-mprefer-vector-width=512")
    return [*compiler, *flags, "-fopenmp"]


def load_kernel(uirc: Uirc, program: Path, options: Sequence[str],
                slots: Sequence[NDArray[Any]]) -> Callable[[], None]:
    """Emits, compiles and loads the program, and binds it to its buffers."""
    with tempfile.TemporaryDirectory() as folder:
        source, library = f"{folder}/kernel.c", f"{folder}/kernel.so"
        uirc("emit", program, *options, "-o", source)
        subprocess.run([*compiler_command(), source, "-o", library, "-lm"], check=True)
        kernel = ctypes.CDLL(library).kernel
    pointers = [slot.ctypes.data_as(ctypes.c_void_p) for slot in slots]  # each keeps its array alive

    def run() -> None:
        if kernel(*pointers):
            raise MemoryError("the kernel could not get its scratch")
    return run
