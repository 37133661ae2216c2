"""The language server's framing and life cycle, and what it does with messages that are wrong."""
import io
import json
import subprocess
import unittest

from client import UIRC, URI, Refused, ServerTest, frame, read_message

START = frame({"id": 1, "method": "initialize", "params": {}})
STOP = frame({"id": 2, "method": "shutdown"}) + frame({"method": "exit"})


class Protocol(ServerTest):
    def outcome(self, data, status=0):
        """Each answer's id and error code, and then the standard error."""
        done = subprocess.run([UIRC, "lsp", "--stdio"], input=data, capture_output=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stderr)
        stream = io.BytesIO(done.stdout)
        answers = [(message["id"], message.get("error", {}).get("code"))
                   for message in iter(lambda: read_message(stream), None) if "id" in message]
        return answers, done.stderr.decode()

    def test_the_life_cycle(self):
        early = frame({"id": 0, "method": "shutdown"})
        late = frame({"id": 2, "method": "shutdown"}) + frame({"id": 3, "method": "textDocument/hover"})
        unknown = frame({"id": "x", "method": "nothing"}) + frame({"method": "$/cancelRequest"})
        self.assertEqual(self.outcome(early + START + START + unknown + late),
                         ([(0, -32002), (1, None), (1, -32600), ("x", -32601), (2, None), (3, -32600)], ""))
        self.assertEqual(self.outcome(START + frame({"method": "exit"}) + STOP, 1), ([(1, None)], ""))
        self.assertEqual(self.outcome(b"", 1), ([], ""))

    def test_headers_may_vary(self):
        body = START.split(b"\r\n\r\n")[1]
        for header in (b"content-length:%d\n\n", b"\r\nContent-Type: a; b=c\r\nCONTENT-LENGTH: %d \r\n\r\n"):
            self.assertEqual(self.outcome(header % len(body) + body + STOP)[0], [(1, None), (2, None)])

    def test_a_message_may_come_a_byte_at_a_time(self):
        opening = {"method": "textDocument/didOpen", "params": {"textDocument": {"uri": URI, "text": "😀"}}}
        for byte in frame(json.dumps(opening, ensure_ascii=False).encode()):
            self.client.write(bytes([byte]))
        self.assertIn("U+1F600", self.client.published()["diagnostics"][0]["message"])

    def test_a_broken_header_ends_the_server(self):
        for data, cause in ((b"Content-Length: -1\r\n\r\n", "cannot be '-1'"),
                            (b"Content-Length: 99999999999999999999\r\n\r\n", "cannot be"),
                            (b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n", "twice"),
                            (b"Content-Type: a\r\n\r\n{}", "no Content-Length"),
                            (b"hello\n", "'hello' is no header"),
                            (b"x" * 9000, "the limit is 8 KiB"),
                            (START[:-1], "in the middle of a message")):
            answers, complaint = self.outcome(START + data, 2)
            self.assertEqual(answers, [(1, None)])
            self.assertIn(cause, complaint)

    def test_a_bad_body_is_answered_and_the_server_goes_on(self):
        for body, code in ((b"", -32700), (b"{", -32700), (b"\xff", -32700), (b"[" * 100000, -32700),
                           (b"[]", -32600), (b"3", -32600), (b'{"id": {}, "method": "a"}', -32600),
                           (b'{"method": "textDocument/didOpen", "params": 3}', -32602),
                           (b" " * (64 * 2**20 + 1), -32600)):
            self.assertEqual(self.outcome(START + frame(body) + STOP)[0],
                             [(1, None), (None, code), (2, None)])

    def test_a_repeated_key_keeps_its_last_value(self):
        body = b'{"id": 6, "params": {"a": [{}, {"b": [[], -1.5]}], "a": null}, "method": "none", "id": 7}'
        self.assertEqual(self.outcome(START + frame(body) + STOP)[0], [(1, None), (7, -32601), (2, None)])

    def test_nesting_up_to_the_limit(self):
        for lists, answer in ((99, (7, -32601)), (100, (None, -32700))):
            body = b'{"id": 7, "method": "none", "params": ' + b"[" * lists + b"0" + b"]" * lists + b"}"
            self.assertEqual(self.outcome(START + frame(body) + STOP)[0], [(1, None), answer, (2, None)])

    def test_wrong_params(self):
        self.client.open("%a = size 1")
        for position in (None, {}, {"line": -1, "character": 0}, {"line": 0, "character": "a"}):
            self.assertRaisesRegex(Refused, "-32602", self.client.ask, "hover", position=position)
        self.assertIsNone(self.client.ask("hover", position={"line": 2**63, "character": 2**40}))

    def test_no_edit_is_made_from_text_that_may_be_stale(self):
        whole = {"text": "%b=size 2\n"}
        for lost in (frame(b"{"), frame({"method": "textDocument/didChange", "params": {
                "textDocument": {"uri": URI}, "contentChanges": [{"range": {}, "text": "x"}]}})):
            self.client.open("%a=size 1\n")
            self.client.write(lost)
            self.assertRaisesRegex(Refused, "a message was lost", self.client.ask, "formatting")
            self.client.notify("textDocument/didChange", textDocument={"uri": URI}, contentChanges=[whole])
            self.assertEqual(self.client.ask("formatting")[0]["newText"], "%b = size 2")

    def test_stray_bytes_get_diagnostics_and_are_not_overwritten(self):
        self.client.open("")
        self.client.write(frame(b'{"method": "textDocument/didOpen", "params": {"textDocument": '
                                b'{"uri": "%s", "text": "%%a=neg %%b # caf\xe9"}}}' % URI.encode()))
        self.assertEqual([d["code"] for d in self.client.published()["diagnostics"]], ["name"])
        self.assertRaisesRegex(Refused, "line 1 .* not UTF-8", self.client.ask, "formatting")


if __name__ == "__main__":
    unittest.main()
