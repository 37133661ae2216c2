"""Uses the stepper in Chromium. With UIRC_SCREENSHOTS set to a folder, it also leaves pictures there."""
import os
import unittest

import numpy as np
from selenium.webdriver.common.keys import Keys

from browser import LAPTOP, PHONE, chromium
from harness import ROOT, Server
from private_network import use_private_network
from static_site import SITE, Site

CONV = (ROOT / "examples/padded_conv.uir").read_text()
WINDOWS = (ROOT / "examples/conv_windows.uir").read_text()
CONV_INPUTS = {"x": "[1, 2, 3, 4, 5, 6]", "w": "[1, 0, -1]"}
STEPS_AN_OUTPUT = 4 + 3 * 17
TABLE = """\
%y = param slot=0 dtype=i32 shape=[500, 400]
%i = range 500
%j = range 400
%v = mul %i %j
%out = shrink %y %i %j shape=[]
%write = store %out %v
%row = end %write %j
%all = end %row %i
"""
CALL = """\
func fourth %v
  %square = mul %v %v
  %cube = mul %square %v
  %power = mul %cube %v
  return %power
%n = size 8 max=100
%x = param slot=0 dtype=f16 shape=[%n]
%y = param slot=1 dtype=f16 shape=[%n]
%all = load %x
%r = call fourth %all
%done = store %y %r
"""
OPEN = """const [request, done] = arguments;
import(new URL('stepper.js', location)).then(({openStepper}) => {
  const host = document.createElement('div');
  host.style.margin = '12px';
  document.body.replaceChildren(host);
  return openStepper(host, request);
}).then(done, (error) => done(error.stack));"""
OPEN_DIALOG = """const [request, done] = arguments;
import(new URL('views.js', location))
  .then(({showStepper}) => showStepper('a.uir', request, new AbortController().signal))
  .then(done, (error) => done(error.stack));"""


class Stepper(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.enterClassContext(chromium())
        server = cls.enterClassContext(Site(cls.browser) if SITE else Server())
        cls.browser.driver.set_script_timeout(120)
        cls.browser.open(server.url)
        cls.browser.find(".tally progress")

    def tearDown(self):
        self.assertEqual(self.browser.errors(), [])

    def open(self, source, **request):
        self.assertIsNone(self.browser.driver.execute_async_script(OPEN, {"source": source, **request}))

    def open_dialog(self, source, **request):
        self.browser.script("document.body.replaceChildren()")
        self.browser.driver.execute_async_script(OPEN_DIALOG, {"source": source, **request})

    def picture(self, name):
        if folder := os.environ.get("UIRC_SCREENSHOTS"):
            self.browser.screenshots(f"{folder}/stepper-{name}")

    def step(self):
        return int(self.browser.find(".stepper").get_attribute("data-step"))

    def expect_step(self, step):
        self.browser.find(f'.stepper[data-step="{step}"]')

    def slide(self, step):
        self.browser.script("const slider = document.querySelector('.stepper [type=range]');"
                            "slider.value = arguments[0]; slider.dispatchEvent(new Event('input'))", step)
        self.expect_step(step)

    def cells(self, name, selector=""):
        """The text of the cells in view, by position."""
        return dict(self.browser.script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".map((cell) => [Number(cell.dataset.position), cell.textContent])",
            f'[data-name="{name}"] td{selector}:not([hidden])'))

    def expect_marked(self, name, mark, positions):
        self.browser.wait(lambda: sorted(self.cells(name, f".{mark}")) == positions, f"{mark} {positions}")

    def test_a_word_shows_its_fields_and_a_tree_its_leaves(self):
        self.open("""%grid = param slot=0 dtype=u16 shape=[8, 8] blocks=[[4, 4], [2, 2]]
                     %low = field %grid at=0 bits=4
                     %high = field %grid at=4 bits=4 dtype=f32 scale=0.5
                     %a = shrink %low 1 3 shape=[]
                     %b = shrink %high 1 3 shape=[]
                     %first = store %a 5
                     %second = accumulate %b -1.5 op=add""", inputs={"grid": str([[0] * 8] * 8)})
        self.expect_marked("grid", "untouched", list(range(64)))
        self.browser.press(Keys.END)
        self.expect_marked("grid", "untouched", sorted(set(range(64)) - {2, 3, 10, 11}))
        self.browser.find('[data-name="grid"]', "1 node › 1 leaf active")
        self.browser.find('[data-name="grid"] td[data-position="11"]').click()
        for said in ("1101\nhigh = -1.5\n0101\nlow = 5", "root › node at [0, 0] › leaf at [0, 2]"):
            self.browser.find(".stepper-layout", said)
        self.picture("layout")

    def test_loops_from_the_keyboard(self):
        browser = self.browser
        self.open(CONV, inputs=CONV_INPUTS)
        browser.find(".stepper-count", f"step 0 of {6 * STEPS_AN_OUTPUT}")
        browser.press(Keys.END)
        self.expect_step(6 * STEPS_AN_OUTPUT)
        self.assertEqual(list(self.cells("y").values()), ["-2"] * 5 + ["5"])
        browser.press(Keys.LEFT)
        browser.find("[aria-current=step]", "%new = add %old %term")
        browser.press(Keys.HOME)
        self.expect_marked("y", "untouched", list(range(6)))
        browser.press(Keys.RIGHT, Keys.RIGHT, holding=Keys.SHIFT)
        browser.find(".stepper-event", "y[0] ← 0.0")
        browser.find(".stepper-counters", "i=0  k=0")
        self.expect_marked("y", "write", [0])

        browser.find('[data-name="y"] table').send_keys(Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
        browser.find(".stepper-inspector", "made from 6 input elements")
        self.expect_marked("x", "source", [1, 2, 3])
        browser.click(".stepper-inspector button", "Next write")
        self.expect_step(2 * STEPS_AN_OUTPUT + 3)
        browser.find(".stepper-inspector", f"written by line 12 at step {2 * STEPS_AN_OUTPUT + 3}")
        self.picture("contributors")
        browser.press(Keys.ESCAPE)
        self.expect_marked("x", "source", [])

    def test_the_keys_outlive_whatever_had_the_focus(self):
        browser = self.browser
        self.open_dialog(CONV, inputs=CONV_INPUTS)
        browser.click("#sheet-title")
        browser.press(Keys.END)
        self.expect_step(6 * STEPS_AN_OUTPUT)
        browser.click('[data-name="y"] td')
        browser.click(".stepper-inspector button", "Go to that write")
        self.expect_step(STEPS_AN_OUTPUT)
        browser.press(Keys.RIGHT)
        self.expect_step(STEPS_AN_OUTPUT + 1)
        browser.click(".stepper-close")
        browser.find(".stepper:focus")

        self.open(CALL, inputs={"x": "[1, 2, 3]"})
        browser.press(Keys.RIGHT)
        browser.find('[data-name="all"] table').send_keys("oo")  # which leave that tensor behind
        browser.find(".stepper:focus")

    def test_space_ticks_the_box(self):
        self.open(CALL, inputs={"x": "[1, 2, 3]"})
        self.browser.find(".stepper [type=checkbox]").send_keys(Keys.SPACE)
        self.browser.find(".stepper [type=checkbox]:checked")
        self.browser.find('[data-name="r.cube"]')
        self.expect_step(0)

    def test_an_output_that_is_never_written_is_still_one(self):
        self.open("%y = param slot=0 dtype=i32 shape=[2]\n%done = store %y 1 false\n")
        self.browser.find('[data-name="y"] header', "output")
        self.expect_marked("y", "untouched", [0, 1])
        self.browser.click('[data-name="y"] td')
        self.browser.find(".stepper-inspector", "not written yet")

    def test_a_rounded_number_says_so(self):
        for dtype, texts in (("f32", {"1234.57": "≈1235", "123.25": "123.25", "0.333333": "≈0.333",
                                      "-12345.6": "≈-1e4", "1500000": "1.5e6", "1234567": "≈1.2e6"}),
                             ("u64", {str(10 ** 19): "1e19", str(10 ** 19 + 1): "≈1e19"})):
            self.open(f"%x = param slot=0 dtype={dtype} shape=[{len(texts)}]\n",
                      inputs={"x": f"[{', '.join(texts)}]"})
            self.assertEqual(list(self.cells("x").values()), list(texts.values()))

    def test_blocks_are_labelled(self):
        for shape, across, down in (([2, 2, 3], ["[0]", "[1]"], ["0", "1"]),
                                    ([1, 5, 2], [f"[:,{k}]" for k in range(5)], []),
                                    ([2, 2, 2, 3], ["[:,0]", "[:,1]"], ["[0] 0", "1", "[1] 0", "1"])):
            self.open(f"%x = param slot=0 dtype=i32 shape={shape}\n",
                      inputs={"x": str(np.zeros(shape, int).tolist())})
            for selector, labels in ((".stepper-block", across), ("[role=rowheader]", down)):
                self.assertEqual([th.text for th in self.browser.all(selector) if th.text], labels)
        self.picture("blocks")

    def test_the_inspector_comes_into_view_on_a_phone(self):
        self.browser.look(PHONE)
        self.addCleanup(self.browser.look, LAPTOP)
        self.open_dialog(WINDOWS, inputs={"a": str([[1] * 4] * 3), "k": str([[1] * 3] * 3)})
        self.browser.script("arguments[0].click()", self.browser.find('[data-name="out"] td'))
        inspector = self.browser.find(".stepper-inspector", "By the end")
        bottom = "return arguments[0].getBoundingClientRect().bottom"
        self.browser.wait(lambda: self.browser.script(bottom, inspector) <= PHONE[1], "the inspector to show")

    def test_the_window_slides_and_masked_taps_differ(self):
        self.open(CONV, inputs=CONV_INPUTS)
        # The tap before x[0] is clamped to it, and the one past x[5] wraps round to it.
        for i, window, masked in [(0, [0, 1], [0]), (3, [2, 3, 4], []), (5, [4, 5], [0])]:
            self.slide(i * STEPS_AN_OUTPUT + 1)
            self.expect_marked("x", "window", window)
            self.expect_marked("x", "masked", masked)
        for _ in range(3):
            self.browser.click("button.stepper-line", "%xe = load")
        self.browser.find(".stepper-event", "%xe = 1.0, read from x[0]; masked")
        self.expect_marked("x", "read", [0])
        cell = self.browser.find('[data-name="x"] td.masked')
        self.assertIn("line-through", cell.value_of_css_property("text-decoration-line"))
        self.assertEqual(cell.get_attribute("aria-label"), "x[0] = 1.0, read now, masked")
        self.picture("loops")

    def test_play_runs_to_the_end(self):
        self.open(CONV, inputs=CONV_INPUTS)
        self.browser.press(Keys.SPACE)
        self.browser.wait(lambda: self.step() > 1)
        self.browser.click(".stepper-play", "Pause")
        self.browser.find(".stepper select").send_keys(Keys.END)
        self.browser.click(".stepper-play", "Play")
        self.expect_step(6 * STEPS_AN_OUTPUT)
        self.browser.find(".stepper-play", "Play")

    def test_a_tensor_program(self):
        a = np.arange(12).reshape(3, 4)
        self.open(WINDOWS, inputs={"a": str(a.tolist()), "k": str([[1, 1, 1]] * 3)})
        self.browser.click("button.stepper-line", "%windows = window")
        self.browser.click('[data-name="windows"] td[data-position="8"]')  # [0, 0, 2, 2]
        self.browser.find(".stepper-inspector", "1 element of a")
        self.expect_marked("a", "source", [5])
        self.picture("values")
        self.browser.press(Keys.ESCAPE)
        self.browser.click("[aria-label='Next store']")
        self.browser.find(".stepper-event", f"out[0, 0] ← {a[:2, :2].sum()}.0")
        self.expect_marked("a", "window", [0, 1, 4, 5])
        self.expect_marked("padded", "masked", [0, 1, 2, 6, 12])
        self.browser.press(Keys.RIGHT)
        self.expect_marked("a", "window", [0, 1, 2, 4, 5, 6])
        self.expect_marked("padded", "masked", [1, 2, 3])
        self.picture("tensors")

    def test_a_large_buffer_at_any_step_in_any_order(self):
        self.open(TABLE)
        for i, j in [(499, 399), (3, 7), (250, 200), (249, 0), (100, 123)]:
            self.slide(i * (1 + 4 * 400) + 1 + 4 * (j + 1))
            self.assertEqual(list(self.cells("y", ".write")), [400 * i + j])
            for position, text in self.cells("y").items():
                row, column = divmod(position, 400)
                self.assertEqual(int(text), row * column if (row, column) <= (i, j) else 0)
        self.picture("large")
        self.browser.click(".stepper-map")
        self.browser.wait(lambda: 400 * 250 + 200 in self.cells("y"), "the middle of the buffer")
        self.browser.look(PHONE)
        self.addCleanup(self.browser.look, LAPTOP)
        self.assertLessEqual(self.browser.script("return document.documentElement.scrollWidth"), PHONE[0])

    def test_scratch_starts_afresh_and_comes_back(self):
        self.open("%y = param slot=0 dtype=u64 shape=[]\n%i = range 2\n%t = alloc %i dtype=u64 shape=[]\n"
                  f"%put = store %t {2 ** 64 - 1}\n%t1 = after %t %put\n%v = load %t1\n"
                  "%write = store %y %v\n%all = end %write %i\n")
        for step, value in [(7, 0), (6, 2 ** 64 - 1), (2, 0), (8, 2 ** 64 - 1)]:
            self.slide(step)
            title = self.browser.find('[data-name="t"] td').get_attribute("aria-label")
            self.assertEqual(title.split(",")[0], f"t = {value}")

    def test_a_failed_exercise_opens_at_its_first_wrong_store(self):
        source = (ROOT / "exercises/conv1d-padded/mistakes/right_mask_only.uir").read_text()
        self.open(source, exercise="conv1d-padded")
        self.browser.find(".stepper .notice", "The first wrong store leaves y[0]")
        self.browser.find(".stepper-counters", "i=0  k=2")
        self.expect_marked("y", "write.wrong", [0])
        self.browser.click('[data-name="y"] td.wrong')
        self.browser.find(".stepper-inspector", "x[0] ×2")
        self.browser.find(".stepper-inspector", "should end as")
        self.picture("exercise")

    def test_into_a_call_and_over_it_at_a_free_size(self):
        self.open(CALL, inputs={"x": "[1, 2, 3]"})
        self.assertIn("%r.square = mul", self.browser.driver.find_element("css selector", "body").text)
        self.assertEqual(len(self.cells("y")), 3)
        over = self.browser.driver.find_element("xpath", "//button[contains(., 'Over')]")
        steps = []
        for _ in range(2):
            before = self.step()
            over.click()
            self.browser.wait(lambda: self.step() != before)
            steps.append(self.step())
        self.picture("call")
        self.assertEqual(steps[1] - steps[0], 3)

    def test_text_stays_text_and_errors_are_shown(self):
        self.open("# <img src=x> </code>\n" + CONV)
        self.browser.find(".stepper-line", "# <img src=x> </code>")
        self.assertEqual(self.browser.all("img"), [])
        self.open(CONV.replace("shrink %x %safe", "shrink %x %j"))
        self.browser.find(".notice.bad", "line 27: this view may fall outside %x")


if __name__ == "__main__":
    use_private_network()
    unittest.main()
