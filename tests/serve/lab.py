"""What the tests of the lab's pages share: one browser, its editors, and a server that can be restarted."""
import contextlib
import tempfile
import unittest
from pathlib import Path

from browser import Browser, chromium
from harness import Server
from private_network import use_private_network
from selenium.webdriver.support.ui import Select
from static_site import SITE, Site

PADDED = "[data-exercise=conv1d-padded]"
SOURCE = ".pane.source"
A, B = (f".side[aria-label='Schedule {letter}']" for letter in "AB")
HOSTILE = "<img src=x onerror=window.hacked=1><b class=hostile>"

browser = Browser(None)

needs_server = unittest.skipIf(SITE, "the site has no server to stop, and no C compiler")


def start_browser():
    """For a module's setUpModule."""
    use_private_network()
    browser.driver = unittest.enterModuleContext(chromium()).driver


def editor(scope):
    return browser.find(f"{scope} .CodeMirror")


def text_of(scope):
    return browser.script("return arguments[0].CodeMirror.getValue()", editor(scope))


def select(scope, text=None):
    """Focuses an editor and selects the first `text` in it, or everything."""
    browser.script("""const [{CodeMirror: view}, text] = arguments;
        const start = text ? view.getValue().indexOf(text) : 0;
        if (start < 0) throw new Error(`no ${text} in the editor`);
        view.focus();
        const end = start + (text ?? view.getValue()).length;
        view.setSelection(view.posFromIndex(start), view.posFromIndex(end));
        """, editor(scope), text)


def type_over(scope, old, new):
    select(scope, old)
    browser.press(new)


def paste(scope, text):
    select(scope)
    browser.script("arguments[0].CodeMirror.replaceSelection(arguments[1])", editor(scope), text)


def fill(field, text):
    field.clear()
    field.send_keys(text)


def pick(scope, name):
    Select(browser.find(f"{scope} select")).select_by_visible_text(name)


class LabTest(unittest.TestCase):
    def setUp(self):
        self.workspace = Path(self.enterContext(tempfile.TemporaryDirectory())) / f"work {HOSTILE}"
        self.running = self.enterContext(contextlib.ExitStack())
        self.start(0)
        self.addCleanup(browser.open, "about:blank")
        browser.look()

    def tearDown(self):
        self.assertEqual(browser.errors(), [])

    def start(self, port):
        if SITE:
            self.server = self.running.enter_context(Site(browser))
            self.workspace = self.server.workspace
            return
        flags = ("--port", str(port), "--no-browser")
        self.server = self.running.enter_context(Server(flags, self.workspace))

    def open(self, page=""):
        if SITE:
            browser.open(f"{self.server.url}style.css")  # or the same address would not load again
        browser.open(f"{self.server.url}#/{page}")
        browser.find("main > :not([data-preview])")

    def wait_for_file(self, path, text):
        file = self.workspace / path
        browser.wait(lambda: file.exists() and text in file.read_text(), f"{text!r} in {path}")
