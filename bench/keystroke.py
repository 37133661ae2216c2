#!/usr/bin/python3
"""Times the lab's check, from a request's first byte to its parsed answer, and prints a Markdown table.

Each program in the lessons is sent as it stands at ten moments of being typed, on one connection, as a page
would send it. The second row repeats this while another connection runs an endless program.
"""
import http.client
import json
import re
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.parse

from common import ROOT, argument_parser, print_header, print_row

MOMENTS = 10
ENDLESS = """%y = param slot=0 dtype=i32 shape=[]
%i = range 1000000000
%j = range 1000000000
%v = xor %i %j
%put = store %y %v
%row = end %put %j
%all = end %row %i
"""


class Client:
    def __init__(self, url: str) -> None:
        parts = urllib.parse.urlsplit(url)
        self.connection = http.client.HTTPConnection(parts.netloc)
        self.headers = {"Authorization": "Bearer " + urllib.parse.parse_qs(parts.query)["token"][0],
                        "Content-Type": "application/json", "Accept-Encoding": "gzip, deflate, br"}

    def milliseconds(self, route: str, source: str, status: int = 200) -> float:
        body = json.dumps({"source": source}).encode()
        start = time.perf_counter()
        self.connection.request("POST", f"/api/v1/{route}", body, self.headers)
        response = self.connection.getresponse()
        answer = json.load(response)
        elapsed = time.perf_counter() - start
        if response.status != status:
            raise SystemExit(f"{route} gave status {response.status}: {answer}")
        return 1000 * elapsed


def drafts() -> list[str]:
    programs = [program for lesson in sorted((ROOT / "lessons").glob("*.md"))
                for program in re.findall(r"^```uir\n(.*?)^```", lesson.read_text(), re.M | re.S)]
    return [program[:len(program) * k // MOMENTS] for program in programs for k in range(1, MOMENTS + 1)]


def measure(title: str, url: str) -> None:
    client = Client(url)
    times = [client.milliseconds("check", draft) for draft in drafts()]
    print_row([title, len(times), statistics.median(times), statistics.quantiles(times, n=100)[-1],
               max(times)])


def keep_busy(url: str, finished: threading.Event) -> None:
    client = Client(url)
    while not finished.is_set():
        client.milliseconds("run", ENDLESS, status=422)


def main() -> None:
    uirc = argument_parser(__doc__).parse_args().uirc
    with tempfile.TemporaryDirectory() as workspace:
        command = [uirc.path, "serve", "--port", "0", "--no-browser", "--workspace", workspace]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            assert server.stdout
            url = server.stdout.readline().strip()
            finished = threading.Event()
            busy = threading.Thread(target=keep_busy, args=(url, finished))
            try:
                print_header(["server", "checks", "median, ms", "99th percentile, ms", "slowest, ms"])
                measure("idle", url)
                busy.start()
                measure("beside an endless run", url)
            finally:
                finished.set()
                if busy.is_alive():
                    busy.join()
                server.terminate()


if __name__ == "__main__":
    main()
