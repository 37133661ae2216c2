"""No text that a user types is lost, in headless Chromium. Usage: test_saving.py PATH_TO_UIRC"""
import json
import unittest
from pathlib import Path

from lab import (PADDED, SOURCE, A, B, LabTest, browser, fill, needs_server, paste, pick, select,
                 start_browser, text_of, type_over)
from selenium.webdriver import Keys

MINE = ".schedule-panel:not([hidden])"
VALID = "[data-file='valid.uir']"


def setUpModule():
    start_browser()


def schedule(comment):
    return f"uir-schedule 1\n# {comment}\n"


def value_of(selector):
    return browser.find(selector).get_property("value")


def stored():
    return browser.script("return {...localStorage}")


class SavingTest(LabTest):
    def setUp(self):
        super().setUp()
        self.first_tab = browser.driver.current_window_handle
        self.addCleanup(self.close_other_tabs)

    def new_tab(self, page):
        browser.driver.switch_to.new_window("tab")
        # As if it were never left, so that it does not catch up when the test turns to it.
        browser.driver.execute_cdp_cmd("Emulation.setFocusEmulationEnabled", {"enabled": True})
        self.open(page)
        return browser.driver.current_window_handle

    def close_other_tabs(self):
        for tab in set(browser.driver.window_handles) - {self.first_tab}:
            browser.driver.switch_to.window(tab)
            browser.driver.close()
        browser.driver.switch_to.window(self.first_tab)

    def restart(self):
        """Starts the server again, and opens its address at the home page, as its user would."""
        self.start(self.server.port)
        self.open()

    def wait_for_no_drafts(self):
        browser.wait(lambda: not any(":draft:" in key for key in stored()), "the drafts to go")


class OneFile(SavingTest):
    def test_a_reload_straight_after_a_key_keeps_it(self):
        self.open("playground")
        type_over(SOURCE, "Three taps", "My taps")
        browser.driver.refresh()
        self.assertIn("My taps", text_of(SOURCE))
        browser.find(".save-state", "Saved")
        self.wait_for_file("playground.uir", "My taps")

    @needs_server
    def test_what_is_typed_without_a_server_reaches_the_next_one(self):
        self.open("playground")
        self.running.close()
        type_over(SOURCE, "Three taps", "Typed alone")
        browser.find("#connection", "The server does not answer")
        browser.find(".save-state", "Not saved")
        self.start(self.server.port)
        browser.find("#connection", "Open the address")
        self.open("playground")
        self.assertIn("Typed alone", text_of(SOURCE))
        self.wait_for_file("playground.uir", "Typed alone")

    def test_a_conflict_waits_for_a_choice_and_keeps_both_texts(self):
        self.open("playground")
        file = self.workspace / "playground.uir"
        file.write_text("# theirs\n")
        paste(SOURCE, "# mine\n")
        browser.find(".save-trouble", "playground.uir was changed elsewhere")
        browser.driver.refresh()
        browser.find(".save-trouble", "playground.uir was changed elsewhere")
        self.assertEqual((file.read_text(), text_of(SOURCE)), ("# theirs\n", "# mine\n"))
        browser.click("button", "Keep my text")
        self.wait_for_file("playground.uir", "# mine")
        self.wait_for_file("playground.old-1.uir", "# theirs")
        browser.press("z", holding=Keys.CONTROL)
        self.wait_for_file("playground.uir", "# theirs")

    def test_a_change_from_another_editor_appears_on_coming_back(self):
        self.open("playground")
        (self.workspace / "playground.uir").write_text("# from an editor\r\n")
        browser.script("dispatchEvent(new Event('focus'))")
        browser.wait(lambda: text_of(SOURCE) == "# from an editor\n", "the file's new text")

    @needs_server
    def test_a_save_whose_answer_was_lost_is_no_conflict(self):
        self.open("playground")
        browser.script("""const real = fetch;
            window.fetch = async (url, options) => {
              const response = await real(url, options);
              if (!url.endsWith('/save')) return response;
              window.fetch = real;
              document.querySelector('.CodeMirror').CodeMirror.setValue('# second');
              throw new TypeError('lost');
            }""")
        paste(SOURCE, "# first")
        self.wait_for_file("playground.uir", "# second")

    def test_an_emptied_playground_stays_empty_until_it_is_restored(self):
        self.open("playground")
        paste(SOURCE, "")
        self.wait_for_file("playground.uir", "")
        browser.driver.refresh()
        self.assertEqual(text_of(SOURCE), "")
        browser.click(f"{SOURCE} button", "Restore")
        self.wait_for_file("playground.uir", "Three taps")

    def test_a_reply_outlives_a_reload(self):
        self.open("lesson/convolution")
        browser.find(".question input[type=text]").send_keys("100 - 7")
        browser.driver.refresh()
        self.assertEqual(value_of(".question input[type=text]"), "100 - 7")

    def test_inputs_that_cannot_be_read_are_named_and_kept(self):
        for number, (text, cause) in enumerate([('{"version": 2}', "its version is 2"), ("x = 1", "JSON")],
                                               1):
            (self.workspace / "playground.inputs.json").write_text(text)
            self.open("playground")
            browser.find(".runner .notice", cause)
            fill(browser.find(".field.inputs input"), "[7]")
            self.wait_for_file(f"playground.inputs.old-{number}.json", text)
            self.wait_for_file("playground.inputs.json", "[7]")
            self.wait_for_no_drafts()  # or the next text would be in conflict with one


class Replacing(SavingTest):
    def test_edit_a_copy_keeps_my_schedule(self):
        self.open("playground")
        pick(".compiled", "My schedule")
        paste(MINE, schedule("by hand"))
        pick(".compiled", "Automatic (-O)")
        browser.click("button:enabled", "Edit a copy")
        copy = text_of(MINE)
        self.assertRegex(copy, "^uir-schedule 1")
        self.assertNotIn("by hand", copy)
        self.wait_for_file("playground.mine.old-1.sched", schedule("by hand"))
        self.wait_for_file("playground.mine.sched", copy)
        browser.click("button", "Bring it back")
        self.wait_for_file("playground.mine.sched", schedule("by hand"))

    def test_there_is_no_copy_of_nothing(self):
        self.open("playground")
        pick(".compiled", "My schedule")
        paste(MINE, schedule("by hand"))
        paste(SOURCE, "%x = nonsense\n")
        pick(".compiled", "Automatic (-O)")
        browser.find(".compiled .problems", "nonsense")
        browser.click("button", "Edit a copy")
        pick(".compiled", "My schedule")
        self.assertEqual(text_of(MINE), schedule("by hand"))

    def test_a_key_in_a_ready_made_schedule_keeps_ones_own(self):
        self.open("schedules")
        paste(A, schedule("my first"))
        pick(A, "Tiles")
        type_over(A, "8 8", "4 4")
        self.wait_for_file("schedules/box-blur/a.old-1.sched", schedule("my first"))
        self.wait_for_file("schedules/box-blur/a.sched", "y x 4 4")
        browser.click(f"{A} button", "Bring it back")
        self.assertEqual(text_of(A), schedule("my first"))

    def test_a_key_in_a_ready_made_program_keeps_ones_own_with_its_schedules_and_sizes(self):
        self.open("schedules")
        pick("header", "Your own program")
        paste(".program", "# my program\n")
        paste(B, schedule("my schedule"))
        fill(browser.find("header input"), "mine=3")
        pick("header", "Matrix product")
        type_over(".program", "384", "8")
        for name, old, new in [("program.uir", "# my program", "%n = size 8"),
                               ("sizes.json", "mine=3", "n=16"),
                               ("b.sched", "my schedule", "compute_at %panel")]:
            self.wait_for_file(f"schedules/own/{name.replace('.', '.old-1.')}", old)
            self.wait_for_file(f"schedules/own/{name}", new)

    def test_undo_does_not_carry_a_ready_made_text_into_ones_own(self):
        self.open("schedules")
        for scope, chooser, other, own in [(A, A, "Tiles", "Your own"),
                                           (".program", "header", "Matrix product", "Your own program")]:
            paste(scope, "# mine\n")
            pick(chooser, other)
            pick(chooser, own)
            select(scope)
            browser.press("z", holding=Keys.CONTROL)
            self.assertEqual(text_of(scope), "# mine\n")

    def test_a_lessons_own_inputs_can_be_restored(self):
        self.open("lesson/convolution")
        field = browser.find(f"{VALID} .field.inputs input")
        given = field.get_property("value")
        fill(field, "[4, 5]")
        self.wait_for_file("lessons/convolution/valid.inputs.json", "[4, 5]")
        browser.click(f"{VALID} button", "Restore the inputs")
        self.assertEqual(field.get_property("value"), given)
        self.wait_for_file("lessons/convolution/valid.inputs.json", given)
        self.wait_for_file("lessons/convolution/valid.inputs.old-1.json", "[4, 5]")

    def test_restore_keeps_the_changed_example(self):
        self.open("lesson/convolution")
        paste(VALID, "# my example\n")
        browser.click(f"{VALID} button", "Restore")
        self.wait_for_file("lessons/convolution/valid.old-1.uir", "# my example")


class TwoTabs(SavingTest):
    def test_a_stale_tab_writes_over_nothing(self):
        def editor_in(scope):
            return lambda text: paste(scope, text)

        def field(selector):
            return lambda text: fill(browser.find(selector), text)

        def my_schedule(text):
            pick(".compiled", "My schedule")
            paste(MINE, text)

        def own_program(text):
            pick("header", "Your own program")
            paste(".program", text)

        (self.workspace / "schedules/own").mkdir(parents=True)
        (self.workspace / "schedules/own/program.uir").write_text("# from yesterday\n")
        kinds = {"playground": [("playground.mine.sched", my_schedule),
                                ("playground.inputs.json", field(".field.inputs input")),
                                ("playground.uir", editor_in(SOURCE))],
                 "schedules": [("schedules/box-blur/a.sched", editor_in(A)),
                               ("schedules/box-blur/sizes.json", field("header input")),
                               ("schedules/own/program.uir", own_program)]}
        for page, files in kinds.items():
            first, second = self.new_tab(page), self.new_tab(page)
            for path, write in files:
                with self.subTest(path):
                    file = self.workspace / path
                    browser.driver.switch_to.window(first)
                    write("# first")
                    self.wait_for_file(path, "# first")
                    browser.driver.switch_to.window(second)
                    write("# second")
                    browser.find(".save-trouble", f"{file.name} was changed elsewhere")
                    self.assertIn("# first", file.read_text())
                    browser.click("button", "Use the file's")
                    self.wait_for_file(file.with_suffix(f".old-1{file.suffix}"), "# second")
                    self.assertIn("# first", file.read_text())

    def test_a_choice_from_a_list_in_a_stale_tab_leaves_the_text_alone(self):
        for page, scope, chooser, own, other in [
                ("playground", MINE, ".compiled", "My schedule", "Automatic (-O)"),
                ("schedules", A, A, "Your own", "Tiles")]:
            stale = self.new_tab(page)
            self.new_tab(page)
            pick(chooser, own)
            paste(scope, schedule("first"))
            browser.driver.close()
            browser.driver.switch_to.window(stale)
            pick(chooser, other)
            browser.driver.refresh()
            pick(chooser, own)
            browser.wait(lambda: text_of(scope) == schedule("first"), "the first tab's schedule")

    @needs_server
    def test_the_offline_drafts_of_two_tabs_are_both_saved(self):
        tabs = [self.new_tab("playground") for _ in range(2)]
        self.running.close()
        for tab, text in zip(tabs, ("# first", "# second")):
            browser.driver.switch_to.window(tab)
            paste(SOURCE, text)
            browser.find(".save-state", "Not saved")
        self.close_other_tabs()
        self.restart()
        self.wait_for_file("playground.uir", "# first")
        self.wait_for_file("playground.old-1.uir", "# second")
        browser.find("#news", "playground.old-1.uir")
        self.open("playground")
        browser.click("button", "Keep my text")
        self.wait_for_file("playground.uir", "# second")
        self.wait_for_file("playground.old-2.uir", "# first")
        self.wait_for_no_drafts()


@needs_server
class WithoutAServer(SavingTest):
    def test_work_is_saved_without_its_lesson_being_opened_again(self):
        self.open("lesson/convolution")
        self.running.close()
        paste(PADDED, "# first try\n")
        browser.click(f"{PADDED} button", "Reset")
        paste(PADDED, "# second try\n")
        fill(browser.find(f"{VALID} .field.inputs input"), "[4, 5]")
        browser.find("#connection", f"uirc serve --port {self.server.port}")
        self.restart()
        self.wait_for_file("exercises/conv1d-padded/conv1d-padded.old-1.uir", "# first try")
        self.wait_for_file("exercises/conv1d-padded/conv1d-padded.uir", "# second try")
        self.wait_for_file("lessons/convolution/valid.inputs.json", "[4, 5]")
        self.wait_for_no_drafts()

    def test_a_tab_that_has_left_the_page_saves_when_the_server_is_back(self):
        self.open("schedules")
        self.running.close()
        paste(B, schedule("typed alone"))
        browser.click(".top nav a", "Course")
        browser.find("h1", "Waiting for the server")
        self.start(self.server.port)
        browser.script("localStorage.setItem('uirc-token', arguments[0])", self.server.token)
        self.wait_for_file("schedules/box-blur/b.sched", "typed alone")

    def test_a_browser_with_no_room_keeps_the_text_in_the_tab_and_warns_before_closing(self):
        self.open("playground")
        browser.script("""for (let size = 1 << 23, count = 0; size >= 1;) {
            try { localStorage.setItem(count++, 'x'.repeat(size)); } catch { size >>= 1; } }""")
        self.running.close()
        paste(SOURCE, "# no room\n")
        browser.click(".top nav a", "Course")
        browser.find("h1", "Waiting for the server")
        self.assertFalse(
            browser.script("return dispatchEvent(new Event('beforeunload', {cancelable: true}))"))
        self.start(self.server.port)
        browser.script("localStorage.setItem('uirc-token', arguments[0])", self.server.token)
        self.wait_for_file("playground.uir", "# no room")

    def test_a_server_on_another_workspace_is_announced_in_old_tabs_and_new(self):
        self.open("playground")
        paste(SOURCE, "# for the first\n")
        self.wait_for_file("playground.uir", "# for the first")
        browser.find(".save-state", "Saved")
        self.running.close()
        first, self.workspace = self.workspace, self.workspace.with_name("another")
        self.start(self.server.port)
        self.new_tab("playground")
        browser.find("#news", f"uirc serve --port {self.server.port} --workspace '{first}'")
        self.close_other_tabs()
        browser.script("dispatchEvent(new Event('focus'))")
        browser.find("#news", "The server has another workspace now")
        browser.find(".save-state", "Of another workspace")
        self.assertEqual(text_of(SOURCE), "# for the first\n")

    def test_a_draft_waits_for_its_own_workspace(self):
        self.open("playground")
        self.running.close()
        paste(SOURCE, "# for the first\n")
        first, self.workspace = self.workspace, self.workspace.with_name("another")
        self.restart()
        browser.find("#news", "Text for playground.uir is only in this browser")
        self.assertFalse((self.workspace / "playground.uir").exists())
        self.running.close()
        self.workspace = first
        self.restart()
        self.wait_for_file("playground.uir", "# for the first")


@needs_server
class Migration(SavingTest):
    """storage-0.1.json has an entry of each kind that that release's pages keep in a browser."""

    def store_as_released(self):
        browser.open(f"{self.server.origin}/style.css")
        entries = json.loads(Path(__file__).with_name("storage-0.1.json").read_text())
        for key, value in entries.items():
            browser.script("localStorage.setItem(...arguments)",
                           key.replace("WORKSPACE", str(self.workspace)),
                           json.dumps(value))

    def test_all_that_the_release_kept_opens(self):
        self.store_as_released()
        self.open()
        self.assertEqual(browser.script("return document.documentElement.dataset.theme"), "dark")
        for path, text in [("playground.uir", "An offline program"), ("playground.mine.sched", "my schedule"),
                           ("playground.inputs.json", "[9, 8, 7]"),
                           ("exercises/conv1d-padded/conv1d-padded.inputs.json", "[1, 1, 1, 1, 1, 2]"),
                           ("lessons/convolution/valid.mine.sched", "for an example"),
                           ("schedules/box-blur/a.sched", "for the blur"),
                           ("schedules/own/program.uir", "# my program")]:
            self.assertIn(text, (self.workspace / path).read_text())
        self.assertEqual([key for key in stored() if not key.startswith("uirc-v2:")], ["uirc-token"])
        self.wait_for_no_drafts()

        self.open("playground")
        self.assertEqual((text_of(MINE), browser.find("[role=tab][aria-selected=true]").text),
                         (schedule("my schedule"), "CUDA"))
        self.assertEqual([value_of(f".field.{group} input") for group in ("sizes", "inputs")],
                         ["3", "[9, 8, 7]"])
        self.open("schedules")
        self.assertEqual((text_of(".program"), value_of(f"{A} select"), text_of(B)),
                         ("# my program\n", "No directives", schedule("for my program")))
        pick("header", "Box blur, in grey")
        self.assertEqual((text_of(A), value_of(f"{B} select")), (schedule("for the blur"), "Tiles"))
        self.assertEqual([field.get_property("value") for field in browser.all("header input")],
                         ["h=8 w=8", "h=64 w=64"])

    def test_it_writes_over_no_file(self):
        for name in ("playground.uir", "playground.mine.sched"):
            (self.workspace / name).write_text("# newer\n")
        self.store_as_released()
        self.open()
        for name, text in [("playground.uir", "An offline program"),
                           ("playground.mine.sched", "my schedule")]:
            file = self.workspace / name
            self.assertEqual(file.read_text(), "# newer\n")
            self.assertIn(text, file.with_suffix(f".old-1{file.suffix}").read_text())

    def test_what_belongs_to_another_workspace_waits_for_it(self):
        self.store_as_released()
        self.running.close()
        first, self.workspace = self.workspace, self.workspace.with_name("another")
        self.restart()
        self.assertEqual(list(self.workspace.glob("playground*")), [])
        self.running.close()
        self.workspace = first
        self.restart()
        self.wait_for_file("playground.mine.sched", "my schedule")


if __name__ == "__main__":
    unittest.main()
