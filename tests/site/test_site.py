"""What only the static site does, from a plain file server, in Chromium and in Firefox."""
import base64
import contextlib
import gzip
import io
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
import unittest
import zipfile
from pathlib import Path

from browser import chromium, firefox
from harness import ROOT, UIRC
from lab import HOSTILE, PADDED, SOURCE, browser, editor, paste, text_of, type_over
from private_network import use_private_network
from selenium.webdriver import Keys
from static_site import SITE, Site

ANSWER = "exercises/conv1d-padded/conv1d-padded.uir"
SOLUTION = (ROOT / "exercises/conv1d-padded/solution.uir").read_text()
ONE_PIXEL = base64.b64encode(b"P5 1 1 255 x").decode()
ENDLESS = """%x = param slot=0 dtype=u8 shape=[1, 1]
%y = param slot=1 dtype=u8 shape=[1, 1]
%i = range 2000000000
%cell = shrink %y 0 0 shape=[]
%low = cast %i dtype=u8
%stored = store %cell %low
%done = end %stored %i
"""
LESSON = """+++
title = "Our own lesson"
week = 15
exercises = ["ours"]
+++
Text of our own.

![A square](pictures/square.svg)
"""
HOMEWORK = """version = 1
title = "Homework 3"
seed = 918273645

[[exercise]]
name = "conv1d-padded"

[[exercise]]
name = "conv1d-by-hand"
"""


def uirc(*words, status=0, **options):
    done = subprocess.run([UIRC, *words], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def reload(address=None):
    """As by F5, or by a link. Firefox's driver would hold Shift, which passes the service worker by."""
    browser.script("window.isOld = true; arguments[0] ? location.assign(arguments[0]) : location.reload()",
                   address)
    browser.wait(lambda: not browser.script("return window.isOld"), "the page to load again")


def zipped(files):
    with zipfile.ZipFile(contents := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return contents.getvalue()


class SiteTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.downloads = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        browser.driver = cls.start_browser().driver

    @classmethod
    def start_browser(cls):
        started = cls.enterClassContext(chromium())
        started.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                       {"behavior": "allow", "downloadPath": str(cls.downloads)})
        return started

    def setUp(self):
        self.serve()
        self.addCleanup(browser.open, "about:blank")

    def tearDown(self):
        self.assertEqual(browser.errors(), [])

    def serve(self, folder=SITE):
        self.site = self.enterContext(Site(browser, folder))

    def open(self, page=""):
        browser.open(f"{self.site.url}style.css")
        browser.open(f"{self.site.url}#/{page}")
        browser.find("main > :not([data-preview])")

    def saved(self, path, text):
        file = self.site.workspace / path
        browser.wait(lambda: file.exists() and text in file.read_text(), f"{text!r} in {path}")

    def download(self, label, name):
        browser.click("button", label)
        browser.wait(lambda: zipfile.is_zipfile(self.downloads / name), name)
        return shutil.move(self.downloads / name, self.site.folder / name)

    def upload(self, contents, name="work.zip"):
        (self.site.folder / name).write_bytes(contents)
        browser.all(".tally input[type=file]")[0].send_keys(str(self.site.folder / name))


class InBothBrowsers:
    def test_a_newcomer_steps_to_a_wrong_store_passes_and_loses_nothing_offline(self):
        self.open()
        browser.find("#offline", "works offline")
        browser.click(".week a", "Convolution, and what to do at the edge")
        browser.find(f"{PADDED} .problems", "error[bounds]")
        type_over(PADDED, "%xv = shrink %x %j ", "%safe = clamp %j 0 5\n%xv = shrink %x %safe ")
        browser.click(f"{PADDED} button", "Grade")
        browser.click(f"{PADDED} button", "Step to the first wrong store")
        browser.find(".stepper-event", "y[0] ←")
        browser.press(Keys.ESCAPE)
        reload()
        self.assertIn("%safe = clamp", text_of(PADDED))

        self.site.stop()
        reload()
        type_over(PADDED, "%term = mul %xe %we",
                  "%real = cmpeq %j %safe\n%tap = where %real %xe 0.0\n%term = mul %tap %we")
        browser.click(f"{PADDED} button", "Grade")
        browser.find(f"{PADDED} .grade", "Passed.")
        mended = text_of(PADDED)
        reload(f"{self.site.url}index.html?from=mail#/lesson/convolution")
        browser.find(f"{PADDED} > .card-head", "Passed")
        self.assertEqual(text_of(PADDED), mended)
        browser.wait(lambda: browser.script(
            "return document.images.length > 1 && [...document.images].every((image) => image.naturalWidth)"))
        browser.click(".top nav a", "Schedules")  # which this browser has never opened
        browser.find(".side .costs", "MiB")

        browser.click(".top nav a", "Course")
        with zipfile.ZipFile(self.download("Export", "uir-course.zip")) as archive:
            archive.extractall(self.site.folder)
        self.assertEqual((self.site.folder / "uir-course" / ANSWER).read_text(), mended)
        lessons = json.loads(uirc("learn", "--json", cwd=self.site.folder))
        self.assertIn({"id": "conv1d-padded", "passed": True},
                      next(one for one in lessons if one["id"] == "convolution")["exercises"])

    def test_a_run_that_is_left_is_ended_and_holds_up_nothing(self):
        self.open("playground")
        outcome = browser.script("""return import(new URL('api.js', location)).then(async ({call}) => {
              const [slow, quick] = arguments;
              const running = new Set();
              const {postMessage, terminate} = Worker.prototype;
              const allRun = new Promise((resolve) => {
                Worker.prototype.postMessage = function (message) {
                  if (message.name === 'picture' && running.add(this).size === 3) resolve();
                  postMessage.call(this, message);
                };
              });
              Worker.prototype.terminate = function () { running.delete(this); terminate.call(this); };
              const left = new AbortController();
              const runs = [0, 1, 2].map(() =>
                call('picture', slow, {signal: left.signal}).catch(({name}) => name));
              await allRun;
              const {ok} = await call('check', quick);
              left.abort();
              return [ok, await Promise.all(runs), running.size, (await call('check', quick)).ok];
            })""", {"source": ENDLESS, "photograph": ONE_PIXEL}, {"source": SOLUTION})
        self.assertEqual(outcome, [True, ["AbortError"] * 3, 0, True])

    def test_a_run_that_never_ends_is_stopped_at_the_limit(self):
        self.open("playground")
        browser.find(f"{SOURCE} .verdict", "Verified")
        browser.script("""const later = window.usualTimeout = setTimeout;
            window.setTimeout = (work, ms, ...rest) => later(work, Math.min(ms, 1000), ...rest)""")
        _, answer = self.site.post("picture", source=ENDLESS, photograph=ONE_PIXEL)
        self.assertRegex(answer["error"], r"stopped after \d+ seconds.*try smaller sizes")
        browser.script("window.setTimeout = window.usualTimeout")
        self.assertTrue(self.site.call("check", source=SOLUTION)["ok"])


class InFirefox(InBothBrowsers, SiteTest):
    @classmethod
    def start_browser(cls):
        return cls.enterClassContext(firefox(cls.downloads))


class InChromium(InBothBrowsers, SiteTest):
    def test_it_is_at_most_5_mb_compressed(self):
        files = [path for path in Path(SITE).rglob("*") if path.is_file()]
        self.assertLess(sum(len(gzip.compress(path.read_bytes(), 6)) for path in files), 5_000_000)

    def test_a_lesson_is_read_before_the_compiler_arrives_and_the_place_is_kept(self):
        arrives = threading.Event()
        self.addCleanup(arrives.set)
        self.site.http.on_request = lambda path: path.endswith(".wasm") and arrives.wait()
        browser.open(self.site.url)
        browser.click(".week a", "Convolution, and what to do at the edge")
        browser.find("[data-preview] .listing", "valid.uir")
        heading = "[...document.querySelectorAll('article h2')][2]"
        top = f"return {heading}.getBoundingClientRect().top"
        browser.script(f"{heading}.scrollIntoView(); scrollBy(0, -100)")
        before = browser.script(top)
        arrives.set()
        browser.find(PADDED)
        browser.wait(lambda: abs(browser.script(top) - before) < 3)

    def test_a_compiler_that_does_not_arrive_is_asked_for_again(self):
        copy = shutil.copytree(SITE, self.site.folder / "copy")
        (copy / "uirc.wasm").rename(copy / "away")
        self.serve(copy)
        self.open("playground")
        browser.find(".notice", "uirc.wasm is missing from this site (status 404)")
        (copy / "away").rename(copy / "uirc.wasm")
        browser.click("button", "Try again")
        browser.find(f"{SOURCE} .verdict", "Verified")

    def test_a_file_for_which_the_host_sends_its_home_page_is_named(self):
        for name in ("uirc.wasm", "course.json"):
            copy = shutil.copytree(SITE, self.site.folder / name)
            shutil.copy(copy / "index.html", copy / name)
            self.serve(copy)
            self.open("playground")
            browser.find(".notice", f"{name} is damaged, or missing from this site")

    def test_two_sites_on_one_host_keep_their_work_apart(self):
        self.open("playground")
        paste(SOURCE, "# for the first\n")  # still a draft when the page is left
        first, self.site.url = self.site.url, f"{self.site.origin}/another/"
        self.open("playground")
        self.assertIn("Three taps", text_of(SOURCE))
        self.site.url = first
        self.open("playground")
        self.assertEqual(text_of(SOURCE), "# for the first\n")

    def open_a_page_that_is_kept_for_back(self):
        """Chromium nearly always keeps it. It is free not to, so no test may insist."""
        self.open()
        browser.find("#offline", "works offline")  # a service worker that starts ends the pages that are kept
        self.open("playground")

    def test_a_draft_is_taken_over_from_a_page_that_is_kept_for_back(self):
        self.open_a_page_that_is_kept_for_back()
        browser.script("Worker.prototype.postMessage = () => {}")  # no save ends before the page is left
        paste(SOURCE, "# only a draft\n")
        self.open("playground")
        self.assertEqual(text_of(SOURCE), "# only a draft\n")
        self.saved("playground.uir", "# only a draft")

    def test_a_page_that_comes_back_shows_the_file_and_counts_as_open(self):
        self.open_a_page_that_is_kept_for_back()
        self.open("playground")
        paste(SOURCE, "# later\n")
        self.saved("playground.uir", "# later")
        for _ in range(2):  # open() goes by way of another address
            browser.driver.back()
        browser.wait(lambda: text_of(SOURCE) == "# later\n", "the file's new text")
        browser.wait(lambda: browser.script("""return import(new URL('drafts.js', location)).then(
            async ({thisTab}) => (await navigator.locks.query()).held.some(({name}) => name === thisTab))"""))

    def test_changes_to_one_file_at_one_time_are_all_made(self):
        self.open()
        solutions = {name: (ROOT / f"exercises/{name}/solution.uir").read_text()
                     for name in ("conv1d-padded", "flat-differences")}
        browser.script("""return import(new URL('api.js', location)).then(({call}) => Promise.all(
            Object.entries(arguments[0]).flatMap(([exercise, source]) =>
              [call('grade', {exercise, source}), call('hint', {exercise})])))""", solutions)
        progress = json.loads((self.site.workspace / "progress.json").read_text())
        self.assertEqual((progress["exercises_passed"], progress["hints_seen"]),
                         (sorted(solutions), dict.fromkeys(solutions, 1)))

    def test_an_import_adds_to_the_work_that_is_here_and_loses_none(self):
        there = self.site.folder / "there"
        uirc("learn", "--workspace", there, "--lesson", "convolution", input="quit\n")
        progress = json.loads((there / "progress.json").read_text())
        progress["exercises_passed"] = ["flat-differences"]
        files = {str(path.relative_to(there)): path.read_bytes()
                 for path in there.rglob("*") if path.is_file()}
        files |= {"progress.json": json.dumps(progress), "playground.uir": "# from there\r\n",
                  "playground.old-1.uir": "# older there\n", ANSWER: "# an answer\n", ".DS_Store": "",
                  "notes/grüße.txt": b"\xff\xfe\x00"}
        self.open("lesson/convolution")
        paste("[data-file='valid.uir']", "# only changed here\n")
        self.site.call("grade", exercise="conv1d-padded", source=SOLUTION)
        browser.click(".top nav a", "Playground")
        paste(SOURCE, "# from here\n")
        browser.click(".top nav a", "Course")
        browser.find(".tally", "1 of")
        self.upload(zipped({f"my work\\{name}".replace("/", "\\"): text for name, text in files.items()}
                           | {"__MACOSX/my work/._progress.json": ""}))
        browser.find("#news", "playground.uir. The one that was here is kept as playground.old-2")
        browser.find(".tally", "2 of")
        with zipfile.ZipFile(self.download("Export", "uir-course.zip")) as archive:
            for name, text in {"playground.uir": b"# from there\r\n",
                               "playground.old-1.uir": b"# older there\n",
                               "playground.old-2.uir": b"# from here\n", ANSWER: b"# an answer\n",
                               "lessons/convolution/valid.uir": b"# only changed here\n",
                               "notes/grüße.txt": b"\xff\xfe\x00"}.items():
                self.assertEqual(archive.read(f"uir-course/{name}"), text)
            self.assertEqual(len([name for name in archive.namelist() if ".old-" in name]), 2)
        self.open("playground")
        browser.click(".kept summary", "Earlier versions")
        browser.click(".kept summary", "old-2")
        browser.click(".kept button", "Use this version")
        self.saved("playground.uir", "# from here")

    def test_a_hand_in_has_the_text_on_the_screen_or_is_refused(self):
        self.open("lesson/convolution")
        browser.script("""arguments[0].CodeMirror.setValue('# just typed');
            arguments[1].click()""", editor(PADDED), browser.find("button", "to hand in"))
        browser.wait(lambda: zipfile.is_zipfile(self.downloads / "convolution.zip"))
        with zipfile.ZipFile(self.downloads / "convolution.zip") as archive:
            self.assertEqual(archive.read("conv1d-padded.uir"), b"# just typed")
        (self.site.workspace / ANSWER).write_text("# from another tab")
        paste(PADDED, "# mine")
        browser.click("button", "to hand in")
        browser.find("#news", "There are two versions of conv1d-padded.uir")
        browser.click(".top nav a", "Course")
        with zipfile.ZipFile(self.download("Export", "uir-course.zip")) as archive:
            self.assertEqual(archive.read(f"uir-course/{ANSWER}".replace(".uir", ".draft-1.uir")), b"# mine")

    def test_an_open_tab_stores_again_what_the_browser_has_cleared(self):
        self.open("lesson/convolution")
        paste(PADDED, "# my only copy")
        self.saved(ANSWER, "# my only copy")
        browser.driver.execute_cdp_cmd("Storage.clearDataForOrigin",
                                       {"origin": self.site.origin, "storageTypes": "all"})
        browser.script("dispatchEvent(new Event('focus'))")
        browser.find("#news", "has cleared")
        self.saved(ANSWER, "# my only copy")
        self.assertEqual(text_of(PADDED), "# my only copy")

    def test_a_zip_that_is_no_workspace_is_refused_with_its_cause(self):
        self.open()
        before = self.site.workspace.files()
        good = {"progress.json": '{"version": 1}', "playground.uir": "# new\n"}
        with zipfile.ZipFile(locked := io.BytesIO(), "w") as archive:
            archive.writestr("progress.json", bytes(26))
            archive.getinfo("progress.json").file_size -= 12  # encryption adds so many bytes
        for contents, cause in [
                (locked.getvalue(), "has a password"), (b"no zip", "is not a zip"),
                (zipped(good)[:-30], "is damaged"),
                (zipped({"a.uir": ""}), "has no progress.json"),
                (zipped(good | {"progress.json": '{"version": 2}'}), "has version 2"),
                (zipped(good | {"progress.json": "{"}), "progress.json is damaged"),
                (zipped({"a/progress.json": "", f"{HOSTILE}/progress.json": ""}), HOSTILE),
                (zipped(good | {"../outside": ""}), "lies outside"),
                (zipped(good | {"zeros": bytes(17 << 20)}), "more than 16 MiB")]:
            with self.subTest(cause):
                self.upload(contents)
                browser.find("#news .bad", cause)
                self.assertEqual(self.site.workspace.files(), before)
                browser.click("#news .dismiss")

    def test_full_storage_is_announced_and_what_was_typed_is_stored_once_there_is_room(self):
        def allow(**quota):
            browser.driver.execute_cdp_cmd("Storage.overrideQuotaForOrigin",
                                           {"origin": self.site.origin, **quota})

        allow(quotaSize=1)
        self.open("playground")
        browser.find("#connection", "storage is full")
        paste(SOURCE, "# no room\n")
        browser.find(".save-state", "Not saved")
        with zipfile.ZipFile(self.download("Export", "uir-course.zip")) as archive:
            self.assertEqual(archive.read("uir-course/playground.uir"), b"# no room\n")
        allow()
        browser.click("button", "Try again")
        self.saved("playground.uir", "# no room")
        browser.wait(lambda: not browser.all("#connection *"), "the warning to go")

    def test_forbidden_storage_is_announced_and_the_course_works_in_the_tab(self):
        with contextlib.ExitStack() as stack:
            stack.callback(setattr, browser, "driver", browser.driver)
            blocked = {"profile.default_content_setting_values.cookies": 2}
            browser.driver = stack.enter_context(chromium(preferences=blocked)).driver
            self.open("lesson/convolution")
            browser.find("#connection", "forbids the site to store anything")
            paste(PADDED, SOLUTION)
            browser.click(f"{PADDED} button", "Grade")
            browser.find(f"{PADDED} .grade", "Passed.")
            browser.find(f"{PADDED} .save-state", "Not saved")
            browser.click(".top nav a", "Course")
            browser.find(".tally", "1 of")
            self.assertFalse(
                browser.script("return dispatchEvent(new Event('beforeunload', {cancelable: true}))"))


class Instructors(SiteTest):
    def setUp(self):
        super().setUp()
        self.own = self.site.folder
        self.copy = shutil.copytree(SITE, self.own / "site")
        uirc("new", "ours", cwd=self.own)
        (self.own / "pictures").mkdir()
        (self.own / "pictures/square.svg").write_text(
            '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
        (self.own / "pictures/exam.svg").write_text("not for students")
        (self.own / "51-our-own.md").write_text(LESSON, encoding="utf-8-sig", newline="\r\n")
        (self.own / "hw3.toml").write_text(HOMEWORK)

    def add(self, *words, status=0):
        return uirc("site", *words, "-o", self.copy, cwd=self.own, status=status)

    def contents(self):
        return {str(path.relative_to(self.copy)): path.read_bytes()
                for path in self.copy.rglob("*") if path.is_file()}

    def test_new_homework_reaches_a_student_whose_zip_is_marked(self):
        self.serve(self.copy)
        self.open("playground")
        paste(SOURCE, "# kept\n")
        self.open()
        browser.find("#offline", "works offline")
        self.add("51-our-own.md", "./ours")
        (self.copy / "_headers").write_text("which a host keeps to itself")
        old = (self.copy / "course.json").read_bytes()
        self.assertIn("52 lessons", self.add("hw3.toml"))
        (self.copy / "_headers").unlink()

        # Half uploaded, it is not taken.
        new = (self.copy / "course.json").read_bytes()
        (self.copy / "course.json").write_bytes(old)
        reload()
        browser.find("#news", "not all of it has arrived")
        (self.copy / "course.json").write_bytes(new)
        os.utime(self.copy / "course.json", (time.time() + 2,) * 2)  # the server tells time in seconds
        browser.click("h1")
        browser.script("navigator.serviceWorker.ready.then((registration) => registration.update())")
        browser.click("#news button", "Load it")
        browser.click(".week a", "Our own lesson")
        browser.wait(lambda: browser.find("article img").get_property("naturalWidth") == 9)
        paste("[data-exercise=ours]", (self.own / "ours/solution.uir").read_text())
        browser.click("[data-exercise=ours] button", "Grade")
        browser.find("[data-exercise=ours] .grade", "Passed")

        self.open("lesson/hw3")
        browser.click("button", "to hand in")
        browser.find("#news", "nothing to hand in")
        type_over(PADDED, "%xv = shrink %x %j ", "%safe = clamp %j 0 5\n%xv = shrink %x %safe ")
        browser.click(f"{PADDED} button", "Grade")
        browser.click(f"{PADDED} button", "Step to the first wrong store")
        browser.find(".stepper-event", "y[0] ←")
        browser.press(Keys.ESCAPE)
        sheet = "[data-exercise=conv1d-by-hand]"
        paste(sheet, (ROOT / "exercises/conv1d-by-hand/solution.txt").read_text())
        browser.click(f"{sheet} button", "Grade")
        browser.find(f"{sheet} .grade", "cannot be checked before you hand it in")
        paste(PADDED, SOLUTION)
        (self.own / "class").mkdir()
        shutil.move(self.download("to hand in", "hw3.zip"), self.own / "class/ada.zip")
        uirc("grade-class", "class", "hw3.toml", "-o", "marks", cwd=self.own)
        self.assertRegex((self.own / "marks/gradebook.csv").read_text(), r"ada,.*\b100\b")
        self.saved("playground.uir", "# kept")

        (self.own / "hw4.toml").write_text(HOMEWORK.replace("Homework 3", "Homework 4"))
        self.add("hw4.toml")
        browser.open("about:blank")
        browser.open(f"{self.site.url}#/lesson/hw4")
        browser.find("h1", "Homework 4")

    def test_it_has_no_solution_mistake_hidden_case_or_seed(self):
        manifest = self.own / "ours/exercise.toml"
        manifest.write_text(manifest.read_text() + '\n# a secret remark\n[[group]]\nname = "Shown"\n'
                            '[[group]]\nname = "A secret group"\nhidden = true\n')
        with open(self.own / "ours/solution.uir", "a") as solution:
            solution.write("# a secret solution\n")
        self.add("51-our-own.md", "./ours", "hw3.toml")
        everything = b"".join(self.contents().values())
        for secret in (b"a secret", b"A secret", b"918273645", b"not for students"):
            self.assertNotIn(secret, everything)
        packed = json.loads((self.copy / "course.json").read_text())["files"]
        self.assertEqual({name for name in packed
                          if re.match("exercises/(ours|conv1d-padded|conv1d-by-hand)/", name)},
                         {f"exercises/{name}/{file}" for name in ("ours", "conv1d-padded")
                          for file in ("exercise.toml", "statement.md", "starter.uir", "cases.json")}
                         | {f"exercises/conv1d-by-hand/{file}"
                            for file in ("exercise.toml", "statement.md", "starter.txt")})
        self.assertIn("1 lesson", self.add("--only", "./ours"))
        self.assertEqual([name for name in self.contents() if "lessons/" in name],
                         ["previews/lessons/more-exercises.json"])
        self.assertNotIn("solution", " ".join(json.loads((self.copy / "course.json").read_text())["files"]))

    def test_a_mistake_is_named_and_changes_nothing(self):
        before = self.contents()
        self.assertIn("the exercise 'ours', which the site lacks", self.add("51-our-own.md", status=2))
        for name, text, cause in [("own.md", LESSON, "named by its number"),
                                  ("51-a.md", LESSON.replace("pictures/", "../"),
                                   "in or below the lesson's folder"),
                                  ("51-a.md", LESSON.replace("square.svg", "none.png"), "none.png"),
                                  ("51-a.md", LESSON.replace("week", "weak"), "51-a.md:3"),
                                  ("51-a.md", LESSON + "<!-- private -->", "51-a.md:9: readers would"),
                                  ("13-a.md", LESSON, "have one number"),
                                  ("site/hw.toml", HOMEWORK, "lies in the site"),
                                  ("convolution.toml", HOMEWORK, "has a lesson 'convolution'")]:
            (self.own / name).write_text(text)
            self.assertIn(cause, self.add(name, "./ours", status=2))
        (self.own / "51-a.md").write_text(LESSON + "naïve", encoding="latin-1")
        self.assertIn("51-a.md:9: this is not UTF-8", self.add("51-a.md", "./ours", status=2))
        (self.copy / "hw.toml").unlink()
        self.assertEqual(self.contents(), before)
        for seed in (1, 2):
            (self.own / f"hw{seed}.toml").write_text(
                f'version = 1\ntitle = "T"\nseed = {seed}\n[[exercise]]\nfamily = "padded-filter"\n')
        self.assertIn("'hw1' has another exercise with the id", self.add("hw1.toml", "hw2.toml", status=2))
        self.assertIn("is not a site", uirc("site", "hw3.toml", "-o", "pictures", cwd=self.own, status=2))


if __name__ == "__main__":
    use_private_network()
    unittest.main()
