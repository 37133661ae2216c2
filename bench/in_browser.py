#!/usr/bin/python3
"""Measures a site that ./dev site has built, in Chromium and Firefox, and prints Markdown tables.

The checks are keystroke.py's, timed in the page from the call to its answer. The first visit is over a
line of 10 Mbit/s, from a file server that compresses nothing.
"""
import argparse
import gzip
import importlib
import statistics
import sys
import threading
import time
from pathlib import Path
from typing import Any

from common import ROOT, print_header, print_row
from keystroke import drafts

BYTES_A_SECOND = 10e6 / 8
CHECKS = """return import(new URL('api.js', location)).then(async ({call}) => {
  // Firefox's driver has its own copy of the modules, which has yet to load the compiler.
  await (await import(new URL('workers.js', location))).routeTable();
  const times = [];
  for (const source of arguments[0]) {
    const start = performance.now();
    await call('check', {source});
    times.push(performance.now() - start);
  }
  return times;
})"""


def measure(browser: Any, site: Any, folder: Path) -> None:
    line = threading.Lock()

    def send_slowly(path: str) -> None:
        file = folder / path.split("/", 2)[-1]
        with line if file.suffix != ".wasm" else threading.Lock():  # which shares the line with the rest
            time.sleep(file.stat().st_size / BYTES_A_SECOND if file.is_file() else 0)

    site.http.on_request = send_slowly
    start = time.perf_counter()
    browser.open(f"{site.url}#/lesson/convolution")
    browser.find("article .prose")
    text = time.perf_counter() - start
    browser.find(".exercise")
    ready = time.perf_counter() - start
    site.http.on_request = lambda path: None
    browser.script("return navigator.serviceWorker.ready.then(() => {})")  # so the slow line is free
    times = browser.script(CHECKS, drafts())
    print_row([browser.driver.name, text, ready, len(times), statistics.median(times),
               statistics.quantiles(times, n=100)[-1], float(max(times))])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    folder = parser.parse_args().site
    files = [path.read_bytes() for path in folder.rglob("*") if path.is_file()]
    print_header(["files", "MB", "MB, each in gzip"])
    print_row([len(files), sum(map(len, files)) / 1e6,
               sum(len(gzip.compress(one, 6)) for one in files) / 1e6])

    sys.path.insert(0, str(ROOT / "tests" / "serve"))
    importlib.import_module("private_network").use_private_network()
    driving: Any = importlib.import_module("browser")
    print_header(["browser", "a lesson's text, s", "its exercises, s", "checks", "median, ms",
                  "99th percentile, ms", "slowest, ms"])
    for started in (driving.chromium(), driving.firefox(folder)):
        with started as browser, importlib.import_module("static_site").Site(browser, folder) as site:
            measure(browser, site, folder)


if __name__ == "__main__":
    main()
