"""Checks each kind of page with axe, in both themes. UIRC_AXE is the path of axe-core's axe.min.js."""
import os
import unittest
from pathlib import Path

from browser import LAPTOP, PHONE
from harness import ROOT
from lab import A, PADDED, SOURCE, LabTest, browser, paste, pick, select, start_browser, type_over
from selenium.webdriver import Keys

AXE = Path(os.environ["UIRC_AXE"]).read_text()


def setUpModule():
    start_browser()


def findings(**options):
    """All that axe finds, but for what it calls minor."""
    if not browser.script("return 'axe' in window"):
        browser.script(AXE)
    violations = browser.script("return axe.run(arguments[0]).then(({violations}) => violations)",
                                {"resultTypes": ["violations"], **options})
    return [f"{rule['id']}: {node['html'][:200]}\n{node['failureSummary']}"
            for rule in violations for node in rule["nodes"] if node["impact"] != "minor"]


class Accessibility(LabTest):
    def check(self, state, on_phone=True):
        """Nothing but colours depends on the theme, so one run of every rule does for each layout."""
        colours = {"runOnly": ["color-contrast", "link-in-text-block"]}
        looks = [(LAPTOP, "dark", colours), (LAPTOP, "light", {})]
        for size, theme, options in [(PHONE, "dark", {})] * on_phone + looks:
            browser.look(size, theme)
            with self.subTest(state, width=size[0], theme=theme):
                found = findings(**options)
                self.assertFalse(found, "\n".join(found))

    def test_a_lesson_with_its_replies_and_the_stepper_and_then_the_home_page(self):
        self.open("lesson/convolution")
        browser.find(".question input[type=text]").send_keys("93", Keys.ENTER)
        browser.find(".question", "Not quite")
        browser.click(".question:has(.choices) button", "Show the answer")
        browser.click(".example button", "Run")
        browser.find(".example .output")
        by_hand = "[data-exercise=conv1d-by-hand]"
        paste(by_hand, (ROOT / "exercises/conv1d-by-hand/solution.txt").read_text())
        browser.click(f"{by_hand} button", "Grade")
        browser.find(f"{by_hand} .grade", "Passed")
        type_over(PADDED, "%xv = shrink %x %j ", "%safe = clamp %j 0 5\n%xv = shrink %x %safe ")
        browser.click(f"{PADDED} button", "Grade")
        browser.find(f"{PADDED} .grade", "y, wanted")
        browser.click(f"{PADDED} button", "Hint")
        browser.click(f"{PADDED} summary", "Run it")
        browser.click(f"{PADDED} button", "Share")
        browser.find(f"{PADDED} .shared input")
        paste("[data-exercise=conv1d-valid]", "%a = load %missing\n")
        browser.find("[data-exercise=conv1d-valid] .problems .bad")
        self.check("lesson")

        browser.click(f"{PADDED} button", "Step to the first wrong store")
        browser.click(".stepper-grid[data-name=y] td")
        browser.find(".stepper-inspector")
        self.check("stepper")
        browser.press(Keys.ESCAPE, Keys.ESCAPE)
        browser.click(".top nav a", "Course")
        browser.find(".weeks")
        self.check("home")

    def test_a_lesson_with_schedules_and_c(self):
        self.open("lesson/histograms-and-scans")
        browser.click(".example button", "Compile")
        browser.find(".output.code")
        browser.click("summary", "The program to schedule")
        self.check("lesson", on_phone=False)

    def test_the_playground_and_a_link(self):
        self.open("playground")
        browser.click("button", "Run")
        pick(".compiled", "Automatic (-O)")
        for target, text in [("Lowered", "range"), ("CUDA", "__device__")]:
            browser.click("[role=tab]", target)
            browser.find(".compiled-text", text)
            select(SOURCE, "load %x")
            browser.find(".compiled-text .lit")
            self.check(target, on_phone=False)
        browser.click("[role=tab]:nth-child(2)")
        pick(".compiled", "My schedule")
        browser.click("button", "Share")
        browser.open(browser.find(".shared input").get_attribute("value"))
        browser.find(SOURCE, "came from a link")
        browser.find(".compiled-text", "for (")
        type_over(SOURCE, "load %x", "load")
        browser.find(".compiled", "Out of date")
        self.check("a link, with C that is out of date")

    def test_the_schedule_view_and_the_error_page(self):
        self.open("schedules")
        browser.find(".schedule-view[aria-busy=false]")
        self.check("schedules")
        paste(A, "uir-schedule 1\nnothing\n")
        browser.find(".schedule-problems .bad")
        self.check("a wrong schedule", on_phone=False)
        self.open("link/1.")
        browser.find("h1", "cannot be shown")
        self.check("error", on_phone=False)


if __name__ == "__main__":
    unittest.main()
