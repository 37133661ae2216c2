"""Uses the lab as a learner would, in headless Chromium."""
import json
import subprocess
import unittest

from browser import PHONE, chromium
from harness import ROOT, UIRC
from lab import (HOSTILE, PADDED, SOURCE, LabTest, browser, editor, fill, needs_server, paste, select,
                 start_browser, text_of, type_over)
from selenium.webdriver import ActionChains, Keys
from static_site import SITE

COMPILED = ".compiled-text"


def setUpModule():
    start_browser()


def lit(scope):
    """The text of the lines that are lit."""
    return browser.script("""const lines = [];
        arguments[0].CodeMirror.eachLine((line) => { if (line.wrapClass === 'lit') lines.push(line.text); });
        return lines""", editor(scope))


def fact_beside(scope, start):
    return browser.script("""const rows = [...arguments[0].querySelectorAll('.CodeMirror-code > div')];
        const row = rows.find((row) => row.querySelector('pre').textContent.startsWith(arguments[1]));
        return [...row.querySelectorAll('.fact > *')].map((part) => part.textContent)
        """, editor(scope), start)


def focused():
    return browser.driver.switch_to.active_element


class Course(LabTest):
    def status_in_terminal(self):
        folder = self.workspace.copy_to(self.server.folder) if SITE else self.workspace
        command = [UIRC, "learn", "--workspace", folder, "--json"]
        return {lesson["id"]: lesson for lesson in json.loads(subprocess.check_output(command))}

    @needs_server
    def test_the_stages_of_the_project_share_one_program(self):
        first, second = "[data-exercise=own-print]", "[data-exercise=own-types]"
        self.open()
        browser.click(".week a", "Your own front end")
        browser.click(f"{first} button", "Grade")
        browser.find(f"{first} .grade", "The smallest program that shows it")
        for path in (ROOT / "exercises/own-print/solution").glob("*.py"):
            if path.name != "main.py":
                (self.workspace / "projects/own-uirc" / path.name).write_text(path.read_text())
        main = (ROOT / "exercises/own-print/solution/main.py").read_text()
        paste(first, main)
        browser.click(f"{first} button", "Grade")
        browser.find(f"{first} .grade", "Passed")
        browser.wait(lambda: text_of(second) == main, "the next stage to follow")
        paste(second, main + "# more\n")
        self.wait_for_file("projects/own-uirc/main.py", "# more")
        self.assertEqual(list(self.workspace.rglob("*.old-*")), [])

    def test_the_padded_convolution_from_its_bounds_error_to_a_pass_that_is_kept(self):
        self.open()
        browser.click(".week a", "Convolution, and what to do at the edge")
        problem = browser.find(f"{PADDED} .problems", "error[bounds]: this view may fall outside %x")
        self.assertIn("in [-1, 6], but %x has 6 elements", problem.text)
        self.assertEqual(browser.find(f"{PADDED} .underlined").text, "%j")
        self.assertEqual(fact_beside(PADDED, "%j ="), ["[-1, 6]", "in %k"])

        # The clamp alone satisfies the verifier, but not the grader, whose case opens in the stepper.
        type_over(PADDED, "%xv = shrink %x %j ", "%safe = clamp %j 0 5\n%xv = shrink %x %safe ")
        browser.find(f"{PADDED} .verdict", "Verified")
        self.assertEqual(fact_beside(PADDED, "%safe ="), ["[0, 5]", "in %k"])
        browser.click(f"{PADDED} button", "Grade")
        self.assertIn("first wrong y[0]", browser.find(f"{PADDED} .grade", "y, wanted").text)
        browser.click(f"{PADDED} button", "Step to the first wrong store")
        self.assertIn("y[0]", browser.find(".stepper-verdict").text)
        browser.find(".stepper-event", "y[0] ←")
        browser.press(Keys.ESCAPE)
        browser.wait(lambda: not browser.all("dialog"), "the stepper to close")

        type_over(PADDED, "%term = mul %xe %we",
                  "%real = cmpeq %j %safe\n%tap = where %real %xe 0.0\n%term = mul %tap %we")
        browser.click(f"{PADDED} summary", "Run it on your own inputs")
        x, w, _ = browser.all(f"{PADDED} .field input")
        x.send_keys("[1, 2, 3, 4, 5, 6]")
        w.send_keys("[1, 0, -1]", Keys.ENTER)
        browser.find(f"{PADDED} .output", "y = [-2.0, -2.0, -2.0, -2.0, -2.0, 5.0]")
        browser.click(f"{PADDED} button", "Step through")
        browser.find(".stepper-event", "Nothing has run yet.")
        browser.press(Keys.RIGHT)
        browser.find(".stepper[data-step='1']")
        # y[0] is cleared, and then gains 0 * 1, 1 * 0 and 2 * -1.
        browser.press(*[Keys.RIGHT] * 4, holding=Keys.SHIFT)
        browser.find(".stepper-event", "y[0] ← -2.0")
        browser.press(Keys.END)
        browser.press(Keys.LEFT, holding=Keys.SHIFT)
        browser.find(".stepper-counters", "i=5")
        browser.press(Keys.ESCAPE)

        browser.click(f"{PADDED} button", "Grade")
        browser.find(f"{PADDED} .grade", "Passed.")
        mended = text_of(PADDED)
        browser.driver.refresh()
        browser.find(f"{PADDED} > .card-head", "Passed")
        self.assertEqual(text_of(PADDED), mended)
        self.assertIn("%tap = where %real %xe 0.0", mended)
        self.assertEqual((self.workspace / "exercises/conv1d-padded/conv1d-padded.uir").read_text(), mended)
        self.assertIn({"id": "conv1d-padded", "passed": True},
                      self.status_in_terminal()["convolution"]["exercises"])
        browser.click(".top nav a", "Course")
        self.assertIn("1/4", browser.find(".week a", "Convolution, and what").text)

    def test_an_example_runs_with_the_lessons_inputs_and_can_be_changed(self):
        self.open("lesson/convolution")
        valid = "[data-file='valid.uir']"
        browser.click(f"{valid} button", "Run")
        browser.find(f"{valid} .output", "y = [9, 10, 11]")
        type_over(valid, "store %place 0", "store %place 100")
        browser.press(Keys.ENTER, holding=Keys.CONTROL)
        browser.find(f"{valid} .output", "y = [109, 110, 111]")
        self.wait_for_file("lessons/convolution/valid.uir", "store %place 100")
        browser.click(f"{valid} button", "Restore")
        self.wait_for_file("lessons/convolution/valid.uir", "store %place 0")

    def test_questions_are_answered_in_place_and_remembered(self):
        self.open("lesson/convolution")
        reply = browser.find(".question input[type=text]")
        reply.send_keys("93", Keys.ENTER)
        browser.find(".question", "Not quite")
        fill(reply, f"{100 - 7 + 1}\n")
        browser.find(".question", "Right.")
        browser.click(".choices label", "An infinity")
        browser.press(Keys.ENTER)
        browser.find(".question .notice.good", "0.0 times infinity")
        browser.click(".contents a", "padded")
        browser.script("document.querySelector('.end-of-text').scrollIntoView({block: 'center'})")
        browser.wait(lambda: self.status_in_terminal()["convolution"]["read"], "the lesson to count as read")
        browser.driver.refresh()
        browser.find(".question")
        self.assertEqual(["Answered" in card.text for card in browser.all(".question")], [True, False, True])

    def test_a_reply_in_the_wrong_form_gets_the_advice_of_the_terminal(self):
        lesson = next(file for file in (ROOT / "lessons").glob("*.md")
                      if 'answer = "[-2, 6]"' in file.read_text())
        number = lesson.read_text().split('answer = "[-2, 6]"')[0].count("```question") - 1
        self.open(f"lesson/{lesson.stem[:2]}")
        card = f"[aria-labelledby=question-{number}]"
        for reply, response in [("-2, 6", "I cannot read that: write it in square brackets, with commas."),
                                ("[-2, 7]", "Not quite"), ("[-2,6]", "Right.")]:
            fill(browser.find(f"{card} input"), f"{reply}\n")
            browser.find(f"{card} .notice", response)

    def test_the_other_three_languages_are_graded_in_place(self):
        for lesson, exercise, ending in [("convolution", "conv1d-by-hand", "txt"),
                                         ("convolution-2d", "conv2d-c", "c"),
                                         ("recompute-or-store", "blur-place", "sched")]:
            with self.subTest(exercise):
                self.open(f"lesson/{lesson}/{exercise}")
                card = f"[data-exercise={exercise}]"
                if SITE and ending == "c":
                    self.assertIn("dev container", browser.find(f"{card} .notice", "needs a C compiler").text)
                    self.assertNotIn("Grade", [button.text for button in browser.all(f"{card} button")])
                    continue
                browser.click(f"{card} button", "Grade")
                browser.find(f"{card} .grade", "Not yet.")
                paste(card, (ROOT / "exercises" / exercise / f"solution.{ending}").read_text())
                browser.press(Keys.ENTER, holding=Keys.CONTROL)
                browser.find(f"{card} .grade", "Passed.")

    def test_hints_come_one_at_a_time_and_a_reset_keeps_the_old_text(self):
        self.open("lesson/convolution/conv1d-padded")
        for number in (1, 2):
            browser.click(f"{PADDED} button", "Hint")
            browser.find(f"{PADDED} .hints", f"Hint {number}")
            self.assertEqual(len(browser.all(f"{PADDED} .hints .notice")), number)
        starter = text_of(PADDED)
        paste(PADDED, "# my attempt\n")
        browser.click(f"{PADDED} button", "Reset")
        browser.find(f"{PADDED} .notice", "conv1d-padded.old-1.uir")
        self.assertEqual(text_of(PADDED), starter)
        self.wait_for_file("exercises/conv1d-padded/conv1d-padded.old-1.uir", "# my attempt")

    def test_a_double_click_spends_one_hint(self):
        self.open("lesson/convolution/conv1d-padded")
        hint = browser.find(f"{PADDED} button", "Hint")
        browser.script("arguments[0].scrollIntoView({block: 'center'})", hint)
        ActionChains(browser.driver).double_click(hint).perform()
        browser.find(f"{PADDED} .hints", "Hint 1")
        browser.click(f"{PADDED} button", "Grade")
        browser.find(f"{PADDED} .grade", "Not yet")
        self.assertEqual(len(self.server.call("exercise", exercise="conv1d-padded")["hints"]), 1)

    def test_warnings_hide_no_error(self):
        card = "[data-exercise=flat-differences]"
        solution = (ROOT / "exercises/flat-differences/solution.uir").read_text()
        unused = "".join(f"%unused{k} = add %lv {k}\n" for k in range(6))
        source = solution.replace("%steps =", f"{unused}%steps =")
        self.open("lesson/flat-buffers")
        # This fits x at the program's own sizes, so only the grader finds the error.
        paste(card, source.replace("%x 0 1 shape=[%h, %columns]", "%x 0 1 shape=[2, 3]"))
        browser.find(f"{card} .verdict", "warning")
        browser.click(f"{card} button", "Grade")
        browser.find(f"{card} .grade", "error[")
        paste(card, source + "%outside = shrink %x 9 9 shape=[]\n")
        browser.find(f"{card} .problems", "error[bounds]")
        browser.click(f"{card} button", "Grade")
        self.assertNotIn("error[", browser.find(f"{card} .grade:not(.stale)", "Not yet").text)

    def test_a_lesson_says_what_is_left(self):
        self.server.call("answer", lesson="1", question=0, show=True)
        self.open()
        row = browser.find(".week a", "Left: the reading, 2 questions, 3 exercises")
        self.assertEqual(row.find_element("css selector", ".state").get_attribute("title"), "Begun")
        self.server.call("answer", lesson="1", question=2, show=True)
        for exercise in self.server.call("lesson", lesson="1")["exercises"][:2 if SITE else 3]:
            solution = next((ROOT / "exercises" / exercise["id"]).glob("solution.*")).read_text()
            self.server.call("grade", exercise=exercise["id"], source=solution)
        row.click()
        end = ", exercise 3 (not graded here)." if SITE else "."
        browser.find(".standing", f"the reading, question 2{end}")
        browser.script("scrollTo(0, document.body.scrollHeight)")  # past the end of the text, in one jump
        browser.find(".standing", f"Left in this lesson: question 2{end}")
        browser.click(".standing a", "question 2")
        browser.press(Keys.TAB, "11", Keys.ENTER)
        browser.find(".standing", "all that can be checked here" if SITE else "You have finished this lesson")
        browser.click(".top nav a", "Course")
        browser.find(".hero a", "Continue with lesson 2")
        self.assertEqual([left.text for left in browser.all(".week .left")],
                         ["Left: 1 exercise (1 not graded here)"] if SITE else [])

    @needs_server
    def test_a_lesson_read_without_a_server_counts_once_it_is_back(self):
        self.open("lesson/1")
        self.running.close()
        browser.script("document.querySelector('.end-of-text').scrollIntoView({block: 'center'})")
        browser.find("#connection", "The server does not answer")
        self.start(self.server.port)
        self.open()
        browser.find(".week a", "Left: 3 questions, 3 exercises")

    def test_every_lesson_opens_whole_and_fits_a_phone(self):
        browser.look(PHONE)
        self.open()
        for lesson in self.server.call("course")["lessons"]:
            with self.subTest(lesson["id"]):
                browser.script("location.hash = arguments[0]", f"#/lesson/{lesson['id']}")
                browser.find("h1", lesson["title"])
                self.assertEqual(len(browser.all(".exercise")), len(lesson["exercises"]))
                self.assertEqual([notice.text for notice in browser.all("article > .notice")], [])
                self.assertEqual([badge.text for badge in browser.all(".example .verdict")
                                  if "Not checked" in badge.text], [])
                browser.wait(lambda: browser.script(
                    "return [...document.images].every((image) => image.naturalWidth > 0)"), "the pictures")
                self.assertLessEqual(browser.script("return document.documentElement.scrollWidth"), PHONE[0])


class Playground(LabTest):
    def test_lines_light_their_counterparts_in_all_three_languages(self):
        self.open("playground")
        for tab, mark, product in [("Lowered", "range", "= mul "), ("CUDA", "__global__", "mul"),
                                   ("C", "int kernel(", " * ")]:
            with self.subTest(tab):
                next(button for button in browser.all("[role=tab]") if button.text.split()[0] == tab).click()
                browser.wait(lambda: mark in text_of(COMPILED), f"the {tab} text")
                select(SOURCE, "%terms =")
                browser.wait(lambda: any(product in line for line in lit(COMPILED)), "the product to be lit")
                select(COMPILED, lit(COMPILED)[0])
                self.assertEqual(lit(SOURCE), ["%terms = mul %taps %weights"])
        ActionChains(browser.driver).move_to_element(browser.find(f"{SOURCE} pre", "%done = store")).perform()
        browser.wait(lambda: any("y[" in line for line in lit(COMPILED)), "the store to be lit")

    def test_inputs_sizes_and_their_errors(self):
        self.open("playground")
        n, x, _, _ = browser.all(".field input")
        fill(x, "[1, 2]\n")
        browser.find(".output", "y = [210.0, 21.0]")
        fill(n, "3\n")
        self.assertIn("x", browser.find(".outcome .notice.bad").text)
        fill(n, "abc")
        select(SOURCE, "Three")
        browser.press(Keys.ENTER, holding=Keys.CONTROL)
        browser.find(".outcome", "n=abc: a size is an integer")

    def test_a_fault_in_a_schedule_is_shown_in_the_schedule(self):
        self.open("playground")
        browser.find(".compiled select").send_keys("My")
        paste(".schedule-panel", "uir-schedule 1\ncompute_root %nothing\n")
        browser.find(".compiled .problems", "%nothing")
        browser.find(".schedule-panel .underlined")
        type_over(".schedule-panel", "%nothing", "%padded")
        browser.wait(lambda: "padded[8]" in text_of(COMPILED), "a buffer of 6 + 2 elements")

    def test_no_message_advises_a_flag_that_the_page_lacks(self):
        self.open("playground")
        paste(SOURCE, "%x = param slot=0 dtype=f32 shape=[64]\n%y = param slot=1 dtype=f32 shape=[]\n"
                      "%v = load %x\n%sum = reduce %v op=add axes=[0]\n%done = store %y %sum\n")
        browser.find(".compiled select").send_keys("My")
        paste(".schedule-panel", "uir-schedule 1\nsplit %sum.r0 outer inner 8\nrfactor inner\n")
        browser.find(".compiled .problems", "only the command line can allow that")

    def test_a_lessons_gpu_schedule_opens_as_cuda(self):
        self.open("playground/blocks-and-threads/line.uir/line.sched")
        browser.wait(lambda: "__global__" in text_of(COMPILED), "a kernel")

    def test_tab_passes_through_the_editor_both_ways(self):
        self.open("playground")
        before = text_of(SOURCE)
        select(SOURCE, "%sum")
        browser.press(Keys.TAB)
        self.assertEqual(focused().accessible_name, "Scroll: Program")
        browser.press(Keys.TAB)
        self.assertEqual(focused(), browser.find(".field input"))
        browser.press(*[Keys.TAB] * 3, holding=Keys.SHIFT)
        self.assertEqual(focused().text, "Download")
        self.assertEqual(text_of(SOURCE), before)

    def test_the_schedule_view_opens_from_the_menu(self):
        self.open("playground")
        browser.click(".top nav a", "Schedules")
        browser.find("main h1", "Schedules")
        self.assertEqual(browser.find(".top [aria-current]").text, "Schedules")

    def test_the_schedule_view_blames_the_program_only_for_its_own_faults(self):
        self.open("schedules")
        fill(browser.find("header input"), "h=abc")
        browser.find(".side", "for the reason given above")
        fill(browser.find("header input"), "h=8 w=8")
        paste(".program", "%x = nonsense\n")
        browser.find(".side", "Mend the program")
        if not SITE:
            self.running.close()
            paste(".program", "# nothing wrong\n")
            browser.find(".side", "for the reason given above")


class InSight(LabTest):
    def wait_in_sight(self, selector, text=""):
        """Nothing covers the element, and no edge cuts it off."""
        browser.wait(lambda: browser.script("""const [element] = arguments;
            const {left, top, bottom} = element.getBoundingClientRect();
            const showsAt = (y) => element.contains(document.elementFromPoint(left + 9, y));
            return showsAt(top + 3) && showsAt(bottom - 3)
            """, browser.find(selector, text)), f"{selector} to be in sight")

    def put_at_bottom(self, element):
        browser.script("arguments[0].scrollIntoView({block: 'end'})", element)

    def test_a_grade_from_the_keyboard(self):
        self.open("lesson/convolution")
        select(PADDED, "%j =")
        self.put_at_bottom(editor(PADDED))
        browser.script("arguments[0].CodeMirror.replaceSelection('%a = b\\n%c = d\\n%e = f\\n%j =');"
                       "arguments[0].CodeMirror.options.extraKeys['Ctrl-Enter']()", editor(PADDED))
        browser.find(f"{PADDED} .verdict", "errors")
        self.wait_in_sight(f"{PADDED} .grade", "Not yet")

    def test_a_result_and_a_reply_on_a_phone(self):
        browser.look(PHONE)
        self.open("playground")
        select(SOURCE, "Three")
        browser.press(Keys.ENTER, holding=Keys.CONTROL)
        self.wait_in_sight(".outcome", "y = ")
        self.open("lesson/convolution")
        reply = browser.find(".question input[type=text]")
        reply.send_keys("94")
        self.put_at_bottom(reply)
        browser.press(Keys.ENTER)
        self.wait_in_sight(".question .replies", "Right.")

    def test_nothing_scrolls_sideways_on_the_narrowest_phone(self):
        browser.look((320, 640))
        for page in ("playground", "playground/convolution/valid.uir", "lesson/3", ""):
            self.open(page)
            self.assertLessEqual(browser.script("return document.documentElement.scrollWidth"), 320, page)

    def test_the_line_being_typed_as_errors_pile_up(self):
        self.open("playground")
        paste(SOURCE, "# room\n" * 40 + "# last")
        browser.find(f"{SOURCE} .verdict", "Verified")
        browser.press("\n%a = b\n%c = d\n%e = f\n%typed = g")
        browser.find(f"{SOURCE} .verdict", "4 errors")
        self.wait_in_sight(f"{SOURCE} pre", "%typed")


class Safety(LabTest):
    def shown_as_text(self, selector, text=HOSTILE):
        browser.find(selector, text)
        self.assertEqual(browser.all(".hostile, img[src=x]"), [])
        self.assertIsNone(browser.script("return window.hacked"))

    def test_hostile_programs_inputs_and_names_stay_text(self):
        if not SITE:
            self.open()
            self.shown_as_text(".tally")  # the workspace's name
        self.open(HOSTILE)
        self.shown_as_text("main .notice", "onerror")

        self.open("playground")
        type_over(SOURCE, "Three taps", HOSTILE)
        self.shown_as_text(f"{SOURCE} .CodeMirror")
        browser.click("button", "Step through")
        self.shown_as_text("dialog")
        browser.press(Keys.ESCAPE)
        fill(browser.all(".field input")[1], "<i>\n")
        self.shown_as_text(".outcome", "<")
        self.wait_for_file("playground.uir", HOSTILE)
        (self.workspace / "playground.uir").write_text(HOSTILE)
        paste(SOURCE, f"%x = {HOSTILE}\n")
        self.shown_as_text(".problems", "<")
        browser.click("summary", "What the file holds now")
        self.shown_as_text(".save-trouble pre")

        self.open("lesson/convolution-2d")
        browser.find(".question input[type=text]").send_keys(HOSTILE, Keys.ENTER)
        self.shown_as_text(".question .notice")
        if not SITE:
            card = "[data-exercise=conv2d-c]"
            paste(card, f"#error {HOSTILE}\n")
            browser.click(f"{card} button", "Grade")
            self.shown_as_text(f"{card} .grade")

    @needs_server
    def test_neither_the_lab_nor_the_browser_reaches_beyond_the_server(self):
        log = self.server.folder / "net.json"
        with chromium(f"--log-net-log={log}") as watched:
            watched.open(f"{self.server.url}#/lesson/convolution")
            watched.find(PADDED)
        record = json.loads(log.read_text())
        kinds = {number: name for name, number in record["constants"]["logEventTypes"].items()}
        events = [(kinds[event["type"]], event.get("params", {})) for event in record["events"]]
        self.assertEqual({params["address"] for kind, params in events
                          if kind == "TCP_CONNECT_ATTEMPT" and "address" in params},
                         {f"127.0.0.1:{self.server.port}"})
        self.assertEqual([kind for kind, _ in events if kind.startswith(("DNS_TRANS", "UDP_BYTES"))], [])


if __name__ == "__main__":
    unittest.main()
