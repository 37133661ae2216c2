"""Starts `uirc serve` for a test. Each test script is run as: python3 SCRIPT UIRC [TEST...]"""
import http.client
import json
import os
import subprocess
import sys
import tempfile
import unittest
import urllib.parse
from pathlib import Path

UIRC = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]


class Server:
    """A server on a free port, with a workspace and a cache of its own. Use it in a `with`, or stop() it."""

    def __init__(self, flags=("--port", "0", "--no-browser"), workspace=None, **env):
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self.temporary.name)
        self.workspace = workspace or self.folder / "workspace"
        inherited = {key: value for key, value in os.environ.items() if key != "UIRC_DATA"}
        self.env = inherited | {"UIRC_CACHE": str(self.folder / "cache")} | env
        with open(self.folder / "log", "w") as log:
            self.process = subprocess.Popen([UIRC, "serve", "--workspace", self.workspace, *flags], text=True,
                                            cwd=self.folder, env=self.env, stdout=subprocess.PIPE, stderr=log)
        self.url = self.process.stdout.readline().strip()  # with the token
        assert self.url, self.log()
        parts = urllib.parse.urlsplit(self.url)
        self.port = parts.port
        self.origin = f"http://{parts.netloc}"
        self.token = urllib.parse.parse_qs(parts.query)["token"][0]
        self.headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def log(self):
        return (self.folder / "log").read_text(errors="replace")

    def stop(self):
        """Also fails if a sanitizer has reported on any of the server's processes."""
        self.process.terminate()
        self.process.communicate(timeout=60)
        log = self.log()
        self.temporary.cleanup()
        assert self.process.returncode == 0 and "Sanitizer" not in log and "runtime error" not in log, log

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)

    def fetch(self, method, path, body=None, headers=None):
        """The response, with its bytes as `body`."""
        connection = self.connect()
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            response.body = response.read()
            return response
        finally:
            connection.close()

    def post(self, route, /, **request):
        """The status and the answer."""
        response = self.fetch("POST", f"/api/v1/{route}", json.dumps(request), self.headers)
        return response.status, json.loads(response.body)

    def call(self, route, /, **request):
        """The answer, which must be a success."""
        status, answer = self.post(route, **request)
        assert status == 200, (status, answer)
        return answer


class ServerTest(unittest.TestCase):
    """Gives each test a server of its own."""

    def setUp(self):
        self.server = Server()
        self.addCleanup(self.server.stop)
        self.call = self.server.call

    def refused(self, route, status, cause, /, **request):
        got, answer = self.server.post(route, **request)
        self.assertEqual(got, status, answer)
        self.assertIn(cause, answer["error"])
        return answer
