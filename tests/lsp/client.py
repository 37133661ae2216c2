"""A small client of `uirc lsp`, for the tests here. Each is run as: python3 SCRIPT UIRC [TEST...]"""
import json
import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
from harness import ROOT, UIRC, CommandTest  # noqa: E402, F401

URI = "file:///a%20b/test.uir"
CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


def frame(body):
    if not isinstance(body, bytes):
        body = json.dumps({"jsonrpc": "2.0", **body}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def read_message(stream):
    header = stream.readline()
    if not header:
        return None
    assert stream.readline() == b"\r\n"
    return json.loads(stream.read(int(re.fullmatch(rb"Content-Length: (\d+)\r\n", header)[1])))


class Refused(Exception):
    pass


class Client:
    """Has one document open. Columns are counted by Python's own codecs."""

    def __init__(self, capabilities=None):
        self.process = subprocess.Popen([UIRC, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.capabilities = self.request("initialize", capabilities=capabilities or {})["capabilities"]
        self.codec, self.unit = CODECS[self.capabilities["positionEncoding"]]
        self.notify("initialized")

    def close(self):
        self.request("shutdown")
        self.notify("exit")
        self.process.communicate(timeout=60)
        assert self.process.returncode == 0, self.process.returncode

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def notify(self, method, **params):
        self.write(frame({"method": method, "params": params}))

    def request(self, method, **params):
        self.write(frame({"id": "one", "method": method, "params": params}))
        while (message := read_message(self.process.stdout)).get("id") != "one":
            pass
        if "error" in message:
            raise Refused(message["error"]["code"], message["error"]["message"])
        return message["result"]

    def published(self):
        while "diagnostics" not in (message := read_message(self.process.stdout)).get("params", {}):
            pass
        return message["params"]

    def open(self, text, uri=URI, language=""):
        """A | in the text marks the cursor. Gives the diagnostics."""
        self.uri, self.text = uri, text.replace("|", "")
        self.cursor = self.position(text.find("|") if "|" in text else 0)
        self.notify("textDocument/didOpen",
                    textDocument={"uri": uri, "languageId": language, "version": 1, "text": self.text})
        return self.published()["diagnostics"]

    def ask(self, what, **params):
        return self.request(f"textDocument/{what}", textDocument={"uri": self.uri},
                            **{"position": self.cursor, **params})

    def position(self, offset):
        lines = re.split(r"\r\n|\r|\n", self.text[:offset])
        return {"line": len(lines) - 1, "character": len(lines[-1].encode(self.codec)) // self.unit}

    def offset(self, position):
        starts = [0] + [end.end() for end in re.finditer(r"\r\n|\r|\n", self.text)]
        start = starts[position["line"]]
        before = self.text[start:].encode(self.codec)[:position["character"] * self.unit].decode(self.codec)
        assert not re.search(r"[\r\n]", before), position
        return start + len(before)

    def covered(self, range_):
        return self.text[self.offset(range_["start"]):self.offset(range_["end"])]

    def edited(self, edits):
        pieces, done = [], 0
        for edit in sorted(edits, key=lambda edit: self.offset(edit["range"]["start"])):
            start = self.offset(edit["range"]["start"])
            assert start >= done, "edits overlap"
            pieces += [self.text[done:start], edit["newText"]]
            done = self.offset(edit["range"]["end"])
        return "".join(pieces) + self.text[done:]


class ServerTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.client = self.connect()

    def connect(self, **capabilities):
        client = Client(capabilities)
        self.addCleanup(client.close)
        return client
