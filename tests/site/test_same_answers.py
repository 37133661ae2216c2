"""The site's WebAssembly answers as the native uirc does: the same bits, diagnostics, code and grades.

With UIRC_SHARE=N it takes only every Nth program and exercise. UIRC_BROWSER=firefox chooses that browser.
"""
import math
import os
import random
import re
import struct
import subprocess
import tomllib
import unittest

from browser import chromium, firefox
from harness import ROOT, UIRC, Server
from private_network import use_private_network
from static_site import Site

SHARE = int(os.environ.get("UIRC_SHARE", 1))
MOST_ELEMENTS = 4096  # of a param that a run sends back whole
FLOAT_EDGES = ["0.0", "-0.0", "1.0", "-1.0", "0.5", "2.5", "inf", "-inf", "nan", "5e-324", "-1e-45", "1e-40",
               "6e-8", "65504.0", "65520.0", "3.4028235e38", "-1.7976931348623157e308", "2147483648.0",
               "-9223372036854775808.0", "1.8446744073709552e19", "0x1.002000000000000001p0",
               "0x0.ffffffffffffffffp-25", "0x1.0000000000000001p-25", "1.00048828125000000000000001"]


def element(dtype, draw, wild):
    """A wild one is an edge or has random bits. Others are small, so that indices and loops stay so."""
    if dtype == "bool":
        return draw.choice(["true", "false"])
    if "f" in dtype:
        form = "d" if dtype == "f64" and draw.random() < 0.5 else "f"
        any_bits = struct.unpack(form, draw.randbytes(struct.calcsize(form)))[0]
        choices = [draw.choice(FLOAT_EDGES), repr(any_bits), repr(draw.uniform(-9, 9))]
        return draw.choice(choices) if wild else choices[2]
    bits = int(dtype[1:])
    low = -(1 << bits - 1) if dtype[0] == "i" else 0
    high = low + (1 << bits) - 1
    small = draw.randint(0, 1 if bits < 8 else 9)
    return str(draw.choice([low, high, max(low, -1), draw.randint(low, high), small]) if wild else small)


def inputs_for(params, wild=False):
    draw = random.Random(0)
    lists = {param["name"]: [element(param["dtype"], draw, wild) for _ in range(math.prod(param["shape"]))]
             for param in params if not param["stored"]}
    return {name: f"[{', '.join(elements)}]" for name, elements in lists.items()}


class SameAnswers(unittest.TestCase):
    maxDiff = 3000

    @classmethod
    def setUpClass(cls):
        cls.native = cls.enterClassContext(Server())
        is_firefox = os.environ.get("UIRC_BROWSER") == "firefox"
        cls.browser = cls.enterClassContext(firefox(cls.native.folder) if is_firefox else chromium())
        cls.browser.driver.set_script_timeout(120)
        cls.site = cls.enterClassContext(Site(cls.browser))
        cls.compared = 0

    @classmethod
    def tearDownClass(cls):
        print(f"\n{cls.compared} answers were compared")

    def same(self, route, **request):
        """Gives the native answer."""
        status, answer = self.native.post(route, **request)
        with self.subTest(route, target=request.get("target"), start=request["source"][:150]):
            self.assertLess(status, 500, answer)
            self.assertEqual(self.site.post(route, **request), (status, answer))
        type(self).compared += 1
        return answer

    def same_in_every_way(self, source):
        checked = self.same("check", source=source)
        if not checked["ok"]:
            return
        for target in ("uir", "c", "cuda"):
            self.same("compile", source=source, target=target)
        self.same("compile", source=source, target="cuda", optimize=True)
        # -O fits the machine, which for the site is always this one.
        fixed = subprocess.run([UIRC, "schedule", "-", "--cpu", "avx2"], input=source, text=True,
                               capture_output=True, check=True)
        with self.subTest("-O", start=source[:150]):
            self.assertEqual(self.site.call("compile", source=source, target="c", optimize=True)["schedule"],
                             re.sub("#.*\n", "", fixed.stdout))
        if all(math.prod(param["shape"]) <= MOST_ELEMENTS for param in checked["params"]):
            given = dict(re.findall(r"^# in (\w+) = (.*)", source, re.M))
            for route in ("run", "steps"):
                self.same(route, source=source, inputs=given or inputs_for(checked["params"]))

    def test_the_cases_and_the_examples(self):
        files = sorted([*ROOT.glob("tests/**/*.uir"), *ROOT.glob("examples/**/*.uir")])
        files = [file for file in files if "fuzz" not in file.parts]
        self.assertGreater(len(files), 150)
        for file in {*files[::SHARE], ROOT / "tests/cases/run/fma_underflow.uir"}:
            self.same_in_every_way(file.read_text())

    def test_the_lessons_programs(self):
        text = "".join(file.read_text() for file in sorted(ROOT.glob("lessons/*.md")))
        programs = re.findall(r"^```uir\n(.*?)^```", text, re.M | re.S)
        self.assertGreater(len(programs), 50)
        for source in programs[::SHARE]:
            self.same_in_every_way(source)

    def test_every_op_on_every_dtype(self):
        words = self.native.call("words")
        for dtype in words["dtypes"]:
            start = "".join(f"%p{k} = param slot={k} dtype={dtype} shape=[600]\n%a{k} = load %p{k}\n"
                            for k in range(3))
            forms = [f"{op} {operands}" for op in words["ops"] if op not in ("func", "use", "return", "call")
                     for operands in ("%a0", "%a0 %a1", "%a0 %a1 %a2")]
            forms += [f"{op} %a0 dtype={other}" for op in ("cast", "bitcast") for other in words["dtypes"]]
            source, slot = start, 3
            for first in range(0, len(forms), 15):  # so that the errors of a batch are all reported
                batch = dict(enumerate(forms[first:first + 15], 7))
                checked = self.native.call("check", source=start + "".join(
                    f"%r{line} = {form}\n" for line, form in batch.items()))
                wrong = {one["line"] for one in checked["diagnostics"] if one["severity"] == "error"}
                for line in checked["lines"]:
                    result = re.fullmatch(r"(\w+) ?\[600\]", line["type"])
                    if result and line["line"] in batch.keys() - wrong:
                        source += (f"%p{slot} = param slot={slot} dtype={result[1]} shape=[600]\n"
                                   f"%r{slot} = {batch[line['line']]}\n%s{slot} = store %p{slot} %r{slot}\n")
                        slot += 1
            checked = self.native.call("check", source=source)
            if dtype in ("f32", "i32"):
                self.assertGreater(len(checked["params"]), 30, checked["diagnostics"])
            if checked["ok"]:
                self.assertIn("params", self.same("run", source=source,
                                                  inputs=inputs_for(checked["params"], True)))

    def test_the_grades_of_starters_solutions_and_mistakes(self):
        manifests = {path.parent: tomllib.loads(path.read_text())
                     for path in sorted(ROOT.glob("exercises/*/exercise.toml"))}
        gradable = [item for item in manifests.items()
                    if item[1]["language"] in ("uir", "schedule", "answer")]
        self.assertGreater(len(gradable), 100)
        for folder, manifest in gradable[::SHARE]:
            starter, = folder.glob("starter.*")
            files = [starter, starter.with_stem("solution"),
                     *(folder / mistake["file"] for mistake in manifest.get("mistake", []))]
            for file in files:
                grade = self.same("grade", exercise=manifest["id"], source=file.read_text())
                self.assertEqual(grade["passed"], file.stem == "solution", file)

    def test_programs_at_the_limits_of_depth(self):
        """A browser gives WebAssembly far less stack than a process has."""
        start = "%y = param slot=0 dtype=i32 shape=[]\n%v0 = load %y\n"
        chain = "".join(f"%v{k + 1} = {'add' if k % 2 else 'mul'} %v{k} 3\n" for k in range(20000 // SHARE))
        calls = "func f0 %x\n  %r = add %x 1\n  return %r\n" + "".join(
            f"func f{k + 1} %x\n  %r = call f{k} %x\n  return %r\n" for k in range(62))
        for source in (f"{start}{chain}%done = store %y %v{20000 // SHARE}\n",
                       f"{calls}{start}%r = call f62 %v0\n%done = store %y %r\n"):
            self.assertTrue(self.same("check", source=source)["ok"])
            self.same("run", source=source)
            self.same("compile", source=source, target="c")


if __name__ == "__main__":
    use_private_network()
    unittest.main()
