#!/usr/bin/python3
"""Times uirc lsp from a keystroke to its diagnostics, and prints a Markdown table.

Each program's last statement is typed again, a character at a time. The time runs from writing the change to
having read the diagnostics. The first row pools the exercises' solutions.
"""
import json
import statistics
import subprocess
import time
from typing import Any

from common import ROOT, argument_parser, print_header, print_row


class Editor:
    def __init__(self, uirc: str) -> None:
        self.process = subprocess.Popen([uirc, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.exchange(id=1, method="initialize", params={})
        self.exchange(method="textDocument/didOpen", params={"textDocument": {"uri": "a.uir", "text": ""}})

    def exchange(self, **message: object) -> Any:
        """Sends one message, and reads one."""
        assert self.process.stdin and self.process.stdout
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()
        length = int(self.process.stdout.readline().split(b":")[1])
        self.process.stdout.readline()
        return json.loads(self.process.stdout.read(length))

    def retype(self, program: str) -> list[float]:
        """The milliseconds for each keystroke."""
        times = []
        for end in range(program.rindex("\n%") + 1, len(program) + 1):
            start = time.perf_counter()
            answer = self.exchange(method="textDocument/didChange", params={
                "textDocument": {"uri": "a.uir"}, "contentChanges": [{"text": program[:end]}]})
            times.append((time.perf_counter() - start) * 1000)
        assert all(found["severity"] != 1 for found in answer["params"]["diagnostics"])
        return times


def chain(lines: int) -> str:
    sums = "".join(f"%v{k + 1} = add %v{k} 1\n" for k in range(lines - 3))
    return f"%x = param slot=0 dtype=i32 shape=[]\n%v0 = load %x\n{sums}%done = store %x %v{lines - 3}\n"


def main() -> None:
    editor = Editor(argument_parser(__doc__).parse_args().uirc.path)
    solutions = [path.read_text() for path in sorted(ROOT.glob("exercises/*/solution.uir"))]
    print_header(["programs", "keystrokes", "median ms", "slowest ms"])
    for name, programs in (f"{len(solutions)} exercises", solutions), ("10,000 lines", [chain(10_000)]):
        times = [taken for program in programs for taken in editor.retype(program)]
        print_row([name, len(times), statistics.median(times), max(times)])
    editor.exchange(id=2, method="shutdown")
    editor.process.communicate()


if __name__ == "__main__":
    main()
