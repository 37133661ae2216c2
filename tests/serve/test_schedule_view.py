"""The schedule view, in headless Chromium. Usage: test_schedule_view.py PATH_TO_UIRC"""
import base64
import io
import unittest

from PIL import Image
from selenium.webdriver import Keys

from browser import LAPTOP, PHONE
from lab import (A, B, LabTest, browser, editor, fill, needs_server, paste, pick, start_browser, text_of,
                 type_over)
from static_site import SITE

ERRORS = ".schedule-problems .notice.bad"
TIME, OUTCOME = ("not measured", "needs a C compiler") if SITE else (r"\d ms", "agree in every bit")
INVERTER = """%h = size 4
%w = size 4
%x = param slot=0 dtype=u8 shape=[%h, %w, 3]
%y = param slot=1 dtype=u8 shape=[%h, %w, 3]
%pixels = load %x
%negative = sub 255 %pixels
%done = store %y %negative
"""


def setUpModule():
    start_browser()


def settle():
    browser.find(".schedule-view[aria-busy=false]")


def choose(selector, name):
    pick(selector, name)
    settle()


def write(selector, text):
    paste(selector, text)
    settle()


def state(side, grid):
    return browser.find(f"{side} [data-grid='{grid}'] svg").get_attribute("aria-label")


def position():
    return int(browser.find(".player input").get_property("value"))


class ScheduleView(LabTest):
    def open(self, motion="reduce"):
        browser.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-reduced-motion", "value": motion}]})
        browser.open(self.server.url + "#/schedules")
        settle()

    def test_two_schedules_are_played_costed_and_timed(self):
        self.open()
        browser.find(".player button", "Play")  # with reduced motion, it waits
        browser.find(f"{A} .costs", f"{1082 * 1920 * 4 / 2 ** 20:.1f} MiB")
        browser.find(f"{B} .costs", f"{3 * 1920 * 4 / 2 ** 10:.1f} KiB")
        self.assertRegex(browser.find(f"{B} .time").text, TIME)
        browser.find(".race-outcome", OUTCOME)

        choose(A, "Tiles")
        browser.find(".player input").send_keys(Keys.END)
        self.assertIn(f"288 of 288 computed, {2 * 16} more than once, {10 * 8} in memory", state(A, "%sum_x"))
        self.assertIn(f"288 of 288 computed, 0 more than once, {3 * 16} in memory", state(B, "%sum_x"))
        browser.press(Keys.HOME)
        for _ in range(2):
            browser.find("[aria-label='Next store']").send_keys(Keys.ENTER)
        self.assertIn("2 of 288 computed", state(B, "%sum_x"))
        self.assertIn("3 being read", state(B, "%a"))

        before = position()
        browser.click(".player button", "Play")
        browser.wait(lambda: position() > before, "the films to move")
        browser.click(".player button", "Pause")
        browser.find(".player button", "Play")

        browser.look(PHONE)
        self.addCleanup(browser.look)
        self.assertLessEqual(browser.script("return document.documentElement.scrollWidth"), PHONE[0])

    def test_it_plays_by_itself_unless_asked_not_to(self):
        self.open("no-preference")
        browser.wait(lambda: position() > 0, "the films to move")

    def test_every_entry_of_both_lists_has_a_film_and_a_time_for_every_program(self):
        def entries(scope):
            return [option.text for option in browser.all(f"{scope} option")]

        self.open()
        for program in entries("header"):
            pick("header", program)  # one's own begins as a copy of the last
            fill(browser.all("header input")[1], "h=64 w=64" if "%h =" in text_of(".program") else "n=32")
            names = entries(A)
            self.assertEqual((entries(B), names[-2:]), (names, ["Automatic (-O)", "Your own"]))
            # A race takes an entry from each list, and compiles only the one that is new.
            for pair in zip(names, names[1:] + names[:1]):
                with self.subTest(program=program, pair=pair):
                    pick(A, pair[0])
                    choose(B, pair[1])
                    for side in (A, B):
                        self.assertRegex(browser.find(f"{side} .time").text, TIME)
                        self.assertTrue(browser.all(f"{side} .film-grids"))
                    self.assertIn(OUTCOME, browser.find(".race-outcome").text)

    def test_mistakes_are_shown_as_text_and_work_is_kept(self):
        self.open()
        mistake = "uir-schedule 1\n<b>split\n"
        write(B, mistake)
        self.assertIn("<b>split", browser.find(ERRORS, "Schedule B, line 2").text)
        self.assertRegex(browser.find(f"{A} .time").text, TIME)
        choose(B, "Tiles")
        choose(B, "Your own")
        browser.driver.refresh()
        browser.find(ERRORS, "<b>split")
        write(".program", "%x = nonsense\n")
        browser.find(ERRORS, "The program, line 1")

    def test_errors_and_the_line_being_typed_stay_in_view(self):
        self.open()
        self.addCleanup(browser.look)
        for size, scope, word in ((LAPTOP, B, "store_root"), (LAPTOP, ".program", "reduce"),
                                  (PHONE, A, "compute_root")):
            browser.look(size)
            for old, new in ((word, "oops"), ("oops", word)):
                with self.subTest(size=size, scope=scope, typed=new):
                    type_over(scope, old, new)
                    line = "arguments[0].CodeMirror.cursorCoords(null, 'window').bottom"
                    browser.script(f"scrollBy(0, {line} - innerHeight + 10)", editor(scope))
                    settle()
                    edge = size[1]
                    if new == "oops":
                        error = browser.find(ERRORS)
                        box = browser.script("return arguments[0].getBoundingClientRect()", error)
                        self.assertLessEqual(box["bottom"], edge)
                        edge = box["top"]
                    self.assertTrue(0 < browser.script(f"return {line}", editor(scope)) <= edge)

    @needs_server
    def test_one_run_names_no_winner(self):
        self.open()
        browser.script("""const {json} = Response.prototype;
            Response.prototype.json = async function () {
              const answer = await json.call(this);
              answer.times &&= [900, 300].map((median_ms) => ({median_ms, spread: 0, runs: 1}));
              return answer;
            };""")
        choose(A, "Tiles")
        self.assertIn("Too few runs", browser.find(".race-outcome").text)
        self.assertIn("900 ms\nfrom only 1 run", browser.find(f"{A} .time").text)

    def test_a_schedule_that_the_photograph_makes_illegal_stops_only_its_side(self):
        self.open()
        write(".program", INVERTER)
        choose(A, "No directives")
        write(B, "uir-schedule 1\nunroll %done.1\n")
        browser.find(".race-outcome", OUTCOME)
        Image.new("RGB", (1900, 2), (10, 100, 200)).save(self.server.folder / "wide.png")
        browser.all("input[type=file]")[0].send_keys(str(self.server.folder / "wide.png"))
        browser.find(ERRORS, "Schedule B at h=2 w=1900, line 2")
        self.assertEqual(self.result(), ((1900, 2), (245, 155, 55)))

        write(".program", INVERTER.replace("%h, %w, 3", "%h"))  # nor does it stop a program that has no image
        browser.find(".photograph-result", "no input of an image's shape")
        self.assertRegex(browser.find(f"{A} .time").text, TIME)

    def test_a_photograph_goes_through_ones_own_program(self):
        self.open()
        write(".program", INVERTER)
        choose(A, "Automatic (-O)")
        browser.find(ERRORS, "%sum_x")  # which the new program lacks
        chooser = browser.all("input[type=file]")[0]
        (self.server.folder / "notes.png").write_text("no picture")
        chooser.send_keys(str(self.server.folder / "notes.png"))
        browser.find("[role=alert]", "notes.png is not an image")

        Image.new("RGB", (3840, 2160), (10, 100, 200)).save(self.server.folder / "large.png")
        chooser.send_keys(str(self.server.folder / "large.png"))
        browser.find(".photographs", "1920 by 1080, shrunk from 3840 by 2160")
        self.assertEqual(self.result(), ((554, 311) if SITE else (1920, 1080), (245, 155, 55)))

        browser.driver.execute_async_script("""const [target, done] = arguments;
            const canvas = Object.assign(document.createElement('canvas'), {width: 30, height: 20});
            canvas.toBlob((blob) => {
              const dataTransfer = new DataTransfer();
              dataTransfer.items.add(new File([blob], 'clear.png'));
              done(target.dispatchEvent(new DragEvent('drop', {dataTransfer, bubbles: true})));
            });""", browser.find(".program .CodeMirror"))
        browser.find(".photographs", "clear.png")
        self.assertEqual(self.result(), ((30, 20), (0, 0, 0)))
        browser.find(".race-outcome", OUTCOME if SITE else "h=20 w=30")

    def result(self):
        """The size of the picture that is shown, and its first pixel."""
        source = browser.find(".photograph-result img").get_attribute("src")
        picture = Image.open(io.BytesIO(base64.b64decode(source.split(",")[1])))
        return picture.size, picture.getpixel((0, 0))


if __name__ == "__main__":
    unittest.main()
