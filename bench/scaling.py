#!/usr/bin/python3
"""Measures how uirc's CPU time and peak memory grow, from a usual size of each kind of input to ten times it.

Linear growth is a ratio of at most 10. Each figure is of the whole command with its children, start-up
included, and is the least of several runs.
"""
import io
import json
import os
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
import zipfile
from pathlib import Path
from typing import Callable, NamedTuple

import numpy as np
from PIL import Image

import generated
from common import ROOT, Uirc, argument_parser, chosen, print_header, print_row

# A child's peak starts from its parent's size, so the parent is a fresh, small interpreter.
METER = """import os, signal, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
_, status, used = os.wait4(child, 0)
print(used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))"""


class Job(NamedTuple):
    """A command line. If there is a request, the command is the server, which ends after answering it."""
    words: list[str]
    request: str = ""


class Cost(NamedTuple):
    ms: float
    megabytes: float


def written(name: str, text: str) -> str:
    Path(name).write_text(text)
    return os.path.abspath(name)


def on_program(generate: Callable[[int], str], *words: str) -> Callable[[int], Job]:
    return lambda size: Job([*words, written("long.uir", generate(size))])


def long_const(elements: int) -> str:
    return f"%table = const {list(range(elements))}\n"


def long_schedule(directives: int) -> Job:
    """Two directives for each of a program's loops."""
    lines = [f"split %i{n} outer{n} inner{n} 2\nunroll inner{n}\n" for n in range(directives // 2)]
    return Job(["lower", written("long.uir", generated.loops(7 * len(lines), "serial")),
                "--schedule", written("long.sched", "uir-schedule 1\n" + "".join(lines))])


def copying(source: str, target: str) -> Callable[[int], Job]:
    """Reads and saves rows of 1,000 elements, with a program that does nothing."""
    def job(elements: int) -> Job:
        data = np.random.default_rng(0).integers(0, 256, (elements // 1000, 1000), np.uint8)
        if source == "npy":
            np.save("x.npy", data)
        elif source == "csv":
            np.savetxt("x.csv", data, "%d", ",")
        else:
            Image.fromarray(data).save(f"x.{source}")
        program = written("copy.uir", f"%x = param slot=0 dtype=u8 shape={list(data.shape)}\n")
        return Job(["run", program, "--backend", "oracle", "--in", f"x={Path.cwd()}/x.{source}",
                    "--out", f"x=y.{target}"])
    return job


def class_zip(students: int) -> Job:
    """Each student hands in a zip."""
    answer = (ROOT / "exercises/conv1d-valid/solution.uir").read_text()
    with zipfile.ZipFile("class.zip", "w") as download:
        for student in range(students):
            own = io.BytesIO()
            with zipfile.ZipFile(own, "w", zipfile.ZIP_DEFLATED) as handed_in:
                handed_in.writestr("conv1d-valid.uir", f"# {student}\n{answer}")
            download.writestr(f"student{student}_{student + 1}_{student + 1}_work.zip", own.getvalue())
    return Job(["grade-class", os.path.abspath("class.zip"), "conv1d-valid", "--seed", "0", "-o", "marks"])


def request(lines: int) -> Job:
    return Job(["serve", "--port", "0", "--no-browser", "--workspace", "course"],
               json.dumps({"source": generated.loops(lines, "serial")}))


# By name: what is measured, the usual size, and the job of a size.
KINDS: dict[str, tuple[str, int, Callable[[int], Job]]] = {
    "chain": ("`check`, lines of one chain", 10_000, on_program(generated.chain, "check")),
    "buffer": ("`check`, lines on one buffer", 10_000, on_program(generated.one_buffer, "check")),
    "parallel": ("`check`, lines of parallel loops", 10_000,
                 on_program(generated.SHAPES["parallel loops"], "check")),
    "const": ("`check`, elements of a `const`", 50_000, on_program(long_const, "check")),
    "fmt": ("`fmt`, lines", 10_000, on_program(generated.chain, "fmt")),
    "loops": ("`emit`, lines of loops", 2_000, on_program(generated.SHAPES["small loops"], "emit")),
    "loops-O": ("`emit -O`, lines of loops", 350, on_program(generated.SHAPES["small loops"], "emit", "-O")),
    "tensors": ("`emit`, lines of tensors", 500, on_program(generated.tensors, "emit")),
    "stencils": ("`emit`, stencils in a chain", 50, on_program(generated.stencils, "emit")),
    "stencils-O": ("`emit -O`, stencils in a chain", 10, on_program(generated.stencils, "emit", "-O")),
    "schedule": ("`lower`, directives", 100, long_schedule),
    "csv": ("`run`, elements of CSV in and out", 100_000, copying("csv", "csv")),
    "npy": ("`run`, elements of `.npy` in and out", 10_000_000, copying("npy", "npy")),
    "png": ("`run`, pixels of PNG in and out", 500_000, copying("png", "png")),
    "jpeg": ("`run`, pixels of JPEG in", 500_000, copying("jpg", "npy")),
    "class": ("`grade-class`, students in a zip", 100, class_zip),
    "request": ("`serve`, lines in a request to check", 2_000, request),
}


def ask(url: str, body: str) -> None:
    parts = urllib.parse.urlsplit(url)
    headers = {"Authorization": "Bearer " + urllib.parse.parse_qs(parts.query)["token"][0],
               "Content-Type": "application/json"}
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    direct.open(urllib.request.Request(f"http://{parts.netloc}/api/v1/check", body.encode(), headers)).read()


def cost_of(uirc: Uirc, job: Job) -> Cost:
    """Runs in a fresh folder, so that nothing is resumed."""
    with tempfile.TemporaryDirectory(dir=".") as folder, subprocess.Popen(
            [sys.executable, "-Sc", METER, uirc.path, *job.words], cwd=folder, text=True,
            stderr=subprocess.PIPE, stdout=subprocess.PIPE if job.request else subprocess.DEVNULL) as meter:
        if meter.stdout:
            try:
                ask(meter.stdout.readline().strip(), job.request)
            finally:
                meter.terminate()
        errors = meter.communicate()[1]
    if meter.returncode:
        sys.exit(f"uirc {' '.join(job.words)} gave status {meter.returncode}:\n{errors[-2000:]}")
    seconds, kibibytes = errors.split()[-2:]
    return Cost(float(seconds) * 1e3, int(kibibytes) * 1024 / 1e6)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help="all by default: " + " ".join(KINDS))
    parser.add_argument("--runs", type=int, default=2, metavar="N", help="2 by default")
    arguments = parser.parse_intermixed_args()
    uirc = Uirc(os.path.abspath(arguments.uirc.path))
    print_header(["input", "usual size", "CPU ms", "at 10 times", "ratio", "peak MB", "at 10 times", "ratio"])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in chosen(arguments.kinds, list(KINDS)):
            title, size, job_of = KINDS[name]
            usual, large = (min(cost_of(uirc, job) for _ in range(arguments.runs))
                            for job in map(job_of, (size, 10 * size)))
            print_row([title, f"{size:,}", usual.ms, large.ms, large.ms / usual.ms,
                       usual.megabytes, large.megabytes, large.megabytes / usual.megabytes])


if __name__ == "__main__":
    main()
