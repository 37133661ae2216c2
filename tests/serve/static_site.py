"""Lets a test of the lab run against the static site in UIRC_SITE, where it would start `uirc serve`."""
import fnmatch
import functools
import http.server
import json
import os
import tempfile
import threading
from pathlib import Path, PurePosixPath

SITE = os.environ.get("UIRC_SITE")

CALL = """const [route, request] = arguments;
    return import(new URL('transport.js', location))
      .then(({send}) => send(route, request, {})).then(JSON.stringify)"""

# It knows the stored format by itself, and so would notice a change.
FILES = """const [path, text] = arguments;
    const done = (request) =>
      new Promise((resolve) => { request.onsuccess = () => resolve(request.result); });
    const opening = indexedDB.open(`uirc:${new URL('.', location).pathname}`, 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore('files');
    return done(opening).then(async (database) => {
      const files = database.transaction('files', 'readwrite').objectStore('files');
      database.close();
      if (path) [files.put(new TextEncoder().encode(text), path), files.put(Math.random(), '')];
      const [paths, contents] = await Promise.all([done(files.getAllKeys()), done(files.getAll())]);
      return paths.flatMap((name, k) => name ? [[name, new TextDecoder().decode(contents[k])]] : []);
    })"""


class Handler(http.server.SimpleHTTPRequestHandler):
    """Python's plain file server, with the site in a subfolder."""

    def translate_path(self, path):
        self.server.on_request(path)
        return super().translate_path(path.split("/", 2)[-1])

    def log_message(self, *_):
        pass


class Site:
    """On a free port, and so with storage of its own. Any first folder of an address leads to it."""

    def __init__(self, browser, folder=SITE, port=0):
        self.browser = browser
        self.temporary = tempfile.TemporaryDirectory()
        self.folder = Path(self.temporary.name)
        self.http = http.server.ThreadingHTTPServer(("127.0.0.1", port),
                                                    functools.partial(Handler, directory=folder))
        self.http.on_request = lambda path: None
        self.http.handle_error = lambda *_: None  # a tab that closes hangs up
        self.port = self.http.server_port
        self.origin = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/course/"
        self.workspace = type("Stored", (StoredPath,), {"browser": browser})("/")
        threading.Thread(target=self.http.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        self.browser.open(f"{self.url}style.css")  # where the workspace can be reached before any page
        return self

    def __exit__(self, *_):
        self.stop()
        self.temporary.cleanup()

    def stop(self):
        self.http.shutdown()
        self.http.server_close()

    def post(self, route, /, **request):
        reply = json.loads(self.browser.script(CALL, route, json.dumps(request)))
        return reply["status"], reply["answer"]

    def call(self, route, /, **request):
        status, answer = self.post(route, **request)
        assert status == 200, (status, answer)
        return answer


class StoredPath(PurePosixPath):
    """What the tests use of a Path, for the workspace in the browser's storage."""

    def files(self, *written):
        return {f"/{path}": text for path, text in self.browser.script(FILES, *written)}

    def exists(self):
        return str(self) in self.files()

    def read_text(self):
        return self.files()[str(self)]

    def write_text(self, text):
        self.files(str(self)[1:], text)

    def mkdir(self, **_):
        pass

    def glob(self, pattern):
        return fnmatch.filter(self.files(), str(self / pattern))

    def copy_to(self, folder):
        for path, text in self.files().items():
            (folder / path[1:]).parent.mkdir(parents=True, exist_ok=True)
            (folder / path[1:]).write_text(text)
        return folder
