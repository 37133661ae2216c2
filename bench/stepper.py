#!/usr/bin/python3
"""Scrubs a run of over a million steps in the browser's stepper, and prints a Markdown table.

The slider jumps to a random step on every frame. Memory is the peak, from before the run is recorded to
the last jump's window, of the server's processes and the page's renderer together. It is sampled as their
proportional set size, which shares a mapped library among the processes that use it. Chromium's other
processes are the browser's own, and are listed apart. Exits with 1 if a peak reaches 200 MB.
"""
import importlib
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

from common import EXAMPLES, ROOT, argument_parser, print_header, print_row

LIMIT_MB = 200
JUMPS = 600
LOOPS = re.sub(r"\b(range |%j |%j0 |shape=\[)6\b", r"\g<1>18200", (EXAMPLES / "padded_conv.uir").read_text())
TENSORS = re.sub(r"size \d{4}", "size 1000", (EXAMPLES / "conv_windows.uir").read_text())
OPEN = """const [source, done] = arguments;
const host = document.createElement('div');
document.body.replaceChildren(host);
import('/stepper.js').then(({openStepper}) => openStepper(host, {source}))
  .then(() => done(Number(host.querySelector('[type=range]')?.max) || host.innerText));"""
SCRUB = """const [jumps, done] = arguments;
const slider = document.querySelector('.stepper [type=range]');
const frames = [];
let seed = 1;
let before = performance.now();
requestAnimationFrame(function jump() {
  frames.push(performance.now() - before);
  before = performance.now();
  if (frames.length > jumps) return done(frames.slice(1));
  seed = seed * 48271 % 2147483647;
  slider.value = seed % slider.max;
  slider.dispatchEvent(new Event('input'));
  requestAnimationFrame(jump);
});"""


def proc_text(path: Path) -> str:
    """Empty if the process has gone."""
    try:
        return path.read_text()
    except OSError:
        return ""


def family(pid: int) -> list[int]:
    """A process and its descendants."""
    try:
        lists = list(Path(f"/proc/{pid}/task").glob("*/children"))
    except OSError:
        return []
    children = [int(child) for path in lists for child in proc_text(path).split()]
    return [pid, *(each for child in children for each in family(child))]


def megabytes(pids: list[int]) -> float:
    texts = "".join(proc_text(Path(f"/proc/{pid}/smaps_rollup")) for pid in pids)
    return sum(int(size) for size in re.findall(r"^Pss: +(\d+)", texts, re.MULTILINE)) * 1024 / 1e6


class Peaks(threading.Thread):
    """Samples the server and the page until it is stopped."""

    def __init__(self, server: int, renderers: list[int]) -> None:
        super().__init__(daemon=True)
        self.server_pid, self.renderers = server, renderers
        self.server = self.page = self.both = 0.0
        self.stopped = threading.Event()

    def run(self) -> None:
        while not self.stopped.wait(0.02):
            server = megabytes(family(self.server_pid))
            page = max(megabytes([pid]) for pid in self.renderers)
            self.server, self.page = max(self.server, server), max(self.page, page)
            self.both = max(self.both, server + page)


def measure(name: str, source: str, url: str, server: int) -> float:
    driving: Any = importlib.import_module("browser")
    with driving.chromium() as browser:
        browser.driver.set_script_timeout(600)
        browser.open(url)
        processes = family(browser.driver.service.process.pid)[1:]
        renderers = [pid for pid in processes if "--type=renderer" in proc_text(Path(f"/proc/{pid}/cmdline"))]
        peaks = Peaks(server, renderers)
        empty = max(megabytes([pid]) for pid in renderers)
        peaks.start()
        start = time.perf_counter()
        steps = browser.driver.execute_async_script(OPEN, source)
        opening = time.perf_counter() - start
        if isinstance(steps, str):
            sys.exit(steps)
        frames = sorted(browser.driver.execute_async_script(SCRUB, JUMPS))
        browser.find(".stepper-grid-note", "tap")  # a tensor program's window comes once the slider rests
        peaks.stopped.set()
        peaks.join()
        rest = megabytes(processes) - max(megabytes([pid]) for pid in renderers)
    print_row([name, steps, opening, float(statistics.median(frames)), float(frames[JUMPS * 95 // 100]),
               peaks.server, empty, peaks.page, peaks.both, rest])
    return peaks.both


def main() -> None:
    uirc = argument_parser(__doc__).parse_args().uirc
    sys.path.insert(0, str(ROOT / "tests" / "serve"))
    importlib.import_module("private_network").use_private_network()
    print_header(["program", "steps", "opens in s", "median frame ms", "95th percentile ms", "server MB",
                  "page before MB", "page MB", "together MB", "rest of Chromium MB"])
    with tempfile.TemporaryDirectory() as workspace:
        command = [uirc.path, "serve", "--port", "0", "--no-browser", "--workspace", workspace]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              text=True) as server:
            try:
                assert server.stdout
                url = server.stdout.readline().strip()
                peaks = [measure(name, source, url, server.pid)
                         for name, source in (("loops", LOOPS), ("tensors", TENSORS))]
            finally:
                server.terminate()
    if max(peaks) >= LIMIT_MB:
        sys.exit(f"the server and the page took {max(peaks):.0f} MB, which is not under {LIMIT_MB}")


if __name__ == "__main__":
    main()
