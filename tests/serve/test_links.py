"""Links that hold a program: making them, opening them, and what mail does to them."""
import base64
import json
import random
import unittest
import zlib

from lab import HOSTILE, SOURCE, LabTest, browser, fill, paste, pick, start_browser, text_of, type_over

SCHEDULE = ".schedule-panel:not([hidden])"

# Made with Python's zlib. Links outlive releases, so this one must always open.
VERSION_1 = ("1.271.eJx1j01qAzEMha8iVLybQmdmV5iTZEJQbNEYJtbgn3bSkHP0QLlYZJcWuiho4ff88fR0xSQlWsZXQBNgguQ_"
             "GYY5mE3FSpHOkBbJ0wu4fFl58uMA6UT62pmwV-7yl-v_40i5RciB2VQdVZFTQXXgCe5fbauTwLVFlsig2eY4B-wAa6"
             "2kJa8YatURb2r6sJb87W7V3fUdDB2M-_ab7IldWdpp8tFSnI9ss39vUVh8fP6BoJ-DlbPm8SGK5N_FmeIb54rb4ghv"
             "D3pDXoA")
FOLDER = "links/7d8ad383e04bbb4c"  # where readers' edits to it are
PROGRAM = """%n = size 2
%x = param slot=0 dtype=i32 shape=[%n]
%y = param slot=1 dtype=i32 shape=[%n]
%a = load %x
%b = add %a %a  # × 2
%done = store %y %b
"""


def setUpModule():
    start_browser()


def framed(compressed):
    packed = base64.urlsafe_b64encode(compressed).decode().rstrip("=")
    return f"1.{len(packed)}.{packed}"


def link(**fields):
    return framed(zlib.compress(json.dumps(fields).encode()))


def bomb():
    """A link of a megabyte that would inflate to 700, and then turn out to have no end."""
    compressor = zlib.compressobj(9)
    first, second = (compressor.compress(bytes(1 << 20)) + compressor.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    return framed(first + second * 700)


def outcome(data):
    """Follows a link from the page that is open. Gives the program that it shows, or else its message."""
    browser.script("""document.querySelector('main').replaceChildren();
        history.replaceState(null, '', '#/');
        location.hash = `#/link/${arguments[0]}`""", data)
    page = browser.find("main > *")
    return text_of(SOURCE) if page.get_attribute("class") == "playground" else page.text


def share(kind):
    """The last link stays until the new one is made, so the new one's notice must be of another `kind`."""
    browser.click(f"{SOURCE} button", "Share")
    return browser.find(f"{SOURCE} .shared .{kind} input").get_attribute("value")


class Links(LabTest):
    def test_a_link_of_version_1_opens_and_its_edits_are_kept_apart(self):
        self.open("playground")
        paste(SOURCE, "# mine\n")
        self.wait_for_file("playground.uir", "# mine")
        self.open(f"link/{VERSION_1}")
        browser.find(SOURCE, "came from a link")
        self.assertEqual(text_of(SOURCE), PROGRAM)
        self.assertEqual(text_of(SCHEDULE), "uir-schedule 1\ncompute_root %b\n")
        browser.find("[role=tab][aria-selected=true]", "CUDA")
        browser.click("button", "Run")
        browser.find(".output", "y = [2, 4, 6]")
        self.assertEqual(list(self.workspace.glob("links/*")), [])

        type_over(SOURCE, "add", "mul")
        type_over(SCHEDULE, "%b", "%a")
        self.wait_for_file(f"{FOLDER}/program.uir", "mul %a %a")
        self.wait_for_file(f"{FOLDER}/program.mine.sched", "compute_root %a")
        self.assertEqual(outcome(link(source="# another\r\n")), "# another\n")
        self.open(f"link/{VERSION_1}")
        browser.driver.refresh()
        self.assertIn("mul %a %a", text_of(SOURCE))
        browser.click(f"{SOURCE} button", "Restore")
        browser.click(f"{SCHEDULE} button", "Restore")
        self.wait_for_file(f"{FOLDER}/program.uir", PROGRAM)
        self.wait_for_file(f"{FOLDER}/program.mine.sched", "compute_root %b")
        self.wait_for_file("playground.uir", "# mine")

    def test_share_makes_a_link_that_holds_what_is_on_the_page_and_no_token(self):
        self.open("playground")
        paste(SOURCE, PROGRAM)
        browser.wait(lambda: len(browser.all(".field input")) == 3, "the new program's fields")
        fill(browser.find(".field.inputs input"), "[4, 5]")
        pick(".compiled", "My schedule")
        paste(SCHEDULE, "uir-schedule 1\n")
        browser.click("[role=tab]", "CUDA")
        browser.script("""history.replaceState(null, '', '?token=secret#/playground');
            delete Navigator.prototype.clipboard""")
        address, data = share("good").split("#/link/")
        self.assertEqual(address, browser.driver.current_url.split("?")[0])
        self.assertNotIn("may cut", browser.find(".shared", "Copy this link").text)
        version, length, packed = data.split(".")
        contents = json.loads(zlib.decompress(base64.urlsafe_b64decode(packed[:int(length)] + "==")))
        self.assertEqual((version, contents), ("1", {
            "source": PROGRAM, "sizes": {}, "inputs": {"x": "[4, 5]"}, "schedule": "own",
            "directives": "uir-schedule 1\n", "target": "cuda"}))

        noise = f"# {random.Random(0).randbytes(2000).hex()}\n"
        paste(SOURCE, noise)
        _, data = share("warn").split("#/link/")
        browser.find(".shared", "may cut")
        self.assertEqual(outcome(data), noise)
        paste(SOURCE, noise * 70)
        browser.click("button", "Share")
        browser.find(".shared .bad", "at most 256 KiB")

    def test_a_links_text_stays_text(self):
        source = f"{PROGRAM}# {HOSTILE}\n"
        self.open("link/" + link(source=source, inputs={"x": HOSTILE, "__proto__": HOSTILE}, schedule="own",
                                 directives=f"uir-schedule 1\n{HOSTILE}\n", place={}, id="mine"))
        self.assertEqual(text_of(SOURCE), source)
        self.assertEqual(browser.find(".field.inputs input").get_attribute("value"), HOSTILE)
        browser.click("button", "Run")
        browser.find(".outcome .bad")
        browser.find(".compiled .problems .bad")
        paste(SOURCE, HOSTILE)
        browser.find(f"{SOURCE} .problems .bad")
        self.assertEqual(browser.all("main img, .hostile"), [])
        self.assertIsNone(browser.script("return window.hacked"))

    def test_a_damaged_link_opens_or_says_what_is_wrong(self):
        self.open("playground")
        start, end = VERSION_1[:70], VERSION_1[70:]
        for data in (f"{VERSION_1}).", f"{VERSION_1}_", f"{start}=%0D%0A> {end}", f"{start}%250A{end}",
                     VERSION_1.replace(".", "%2E")):
            self.assertEqual(outcome(data), PROGRAM, data)
        for data, cause in [
                ("", "cut short"), (start, "cut short: it has 64 of"), (f"{start}...{end[9:]}", "cut short"),
                (f"{start}A{end}", "characters were changed"), ("2.other", "version 2"),
                ("program", "does not start with a version"), (framed(zlib.compress(b"{")), "JSON"),
                (framed(zlib.compress(b"null")), '"source" must be text'),
                (link(source="", sizes={"n": 3}), '"sizes" must be'),
                (link(source="", inputs=["1"]), '"inputs" must be'),
                (link(source="", target="constructor"), '"target" must be one of'),
                (bomb(), "at most 256 KiB")]:
            self.assertIn(cause, outcome(data), data[:300])

        chance = random.Random(1)
        for _ in range(40):
            at = chance.randrange(chance.choice([8, len(VERSION_1)]))
            inserted = chance.choice(["", "", *"A7-_./ >=é", "%20", "%2525"])
            data = VERSION_1[:at] + inserted + VERSION_1[at + chance.choice([0, 1, 1, 5, 999]):]
            if (shown := outcome(data)) != PROGRAM:
                self.assertRegex(shown, "This link (was cut short|is damaged|is of version)", data)


if __name__ == "__main__":
    unittest.main()
