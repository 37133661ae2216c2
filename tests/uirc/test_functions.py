"""Functions, the files that hold them, and each tool's view of a call."""
import json
import unittest
from pathlib import Path

from harness import UIRC, CommandTest, ExerciseTest

CENTRE = """func centre %x axis=-1
  %n = extent %x axis=%axis
  %count = cast %n like=%x
  %sum = reduce %x op=add axes=[%axis] keep=true
  %mean = div %sum %count
  %rest = sub %x %mean
  return %rest %mean
"""
ROWS = "x=[[1, 2, 6], [3, 6, 12]]"


def around(lines, shape="[2, 3]"):
    """A program that loads %t, and stores %r."""
    return (f"%x = param slot=0 dtype=f32 shape=[2, 3]\n%y = param slot=1 dtype=f32 shape={shape}\n"
            f"%t = load %x\n{lines}\n%done = store %y %r\n")


class Functions(CommandTest):
    def result(self, text, *flags):
        Path("main.uir").write_text(text)
        return json.loads(self.uirc("run", "main.uir", "--in", ROWS, *flags).removeprefix("y = "))

    def errors(self, text):
        Path("main.uir").write_text(text)
        return json.loads(self.uirc("check", "main.uir", "--json", status=1))["diagnostics"]

    def test_attributes_may_be_words_and_lists(self):
        folds = ("func fold %x op=add over=0\n%all = reduce %x op=%op axes=[%over] keep=true\nreturn %all\n"
                 "func twice %x over=1\n%a = call fold %x op=max over=%over\n%b = add %a %a\nreturn %b\n")
        self.assertEqual(self.result(folds + around("%r = call fold %t", "[1, 3]")), [[4, 8, 18]])
        self.assertEqual(self.result(folds + around("%r = call twice %t", "[2, 1]")), [[12], [24]])
        self.assertEqual(self.result(folds + around("%r = call twice %t over=[0, 1]", "[1, 1]")), [[24]])

    def test_a_result_may_be_an_operand_or_be_returned_twice(self):
        same = "func same %x\n%d = add %x %x\nreturn %x %d %d\n"
        text = same + around("%a %b %c = call same %t\n%ab = add %a %b\n%r = add %ab %c")
        self.assertEqual(self.result(text), [[5, 10, 30], [15, 30, 60]])

    def test_a_function_may_hold_loops_and_scratch(self):
        powers = """func squared %x times=1
          %room = alloc like=%x
          %start = store %room %x
          %i = range %times
          %now = after %room %start %i
          %old = load %now
          %new = mul %old %old
          %step = store %now %new
          %all = end %step %i
          %last = after %room %all
          %result = load %last
          return %result
        """
        text = powers + around("%a = call squared %t times=2\n%b = call squared %t\n%r = sub %a %b")
        for flags in ([], ["-O"]):
            self.assertEqual(self.result(text, *flags), [[0, 12, 1260], [72, 1260, 20592]])

    def test_dots_stand_for_the_other_axes(self):
        text = around("%p = pad %t before=[..., 1] after=[...]\n%r = permute %p axes=[-1, ...]", "[4, 2]")
        self.assertEqual(self.result(text), [[0, 0], [1, 3], [2, 6], [6, 12]])
        text = around("%n = extent %t axes=[...]\n%r = cast %n like=%t", "[]")
        self.assertEqual(self.result(text), 6)

    def test_files_are_found_from_the_file_that_uses_them(self):
        Path("lib").mkdir()
        Path("lib/centre.uir").write_bytes(CENTRE.replace("\n", "\r\n").encode("utf-16"))
        Path("lib/rest.uir").write_text('use "centre.uir"\nfunc rest %x\n%a %b = call centre %x\nreturn %a\n')
        text = 'use "lib/rest.uir"\n' + around("%r = call rest %t")
        self.assertEqual(self.result(text), [[-2, -1, 3], [-4, -1, 5]])
        error = self.errors(text.replace("call rest %t", "call rest 1.0"))[0]
        self.assertEqual((error["line"], error["notes"][:3]),
                         (5, ["in centre, at lib/centre.uir:2: %n = extent %x axis=%axis",
                              "called by rest, at lib/rest.uir:3: %a %b = call centre %x",
                              "called on line 5"]))

    def test_a_programs_own_function_hides_that_of_std(self):
        text = "use std\nfunc matmul %x\n%m = neg %x\nreturn %m\n" + around("%r = call matmul %t")
        self.assertEqual(self.result(text), [[-1, -2, -6], [-3, -6, -12]])

    def test_each_fault_is_named_once_at_its_line(self):
        Path("broken.uir").write_text("func f %x\n%y = add %x %z\nreturn %y\n")
        Path("program.uir").write_text("%c = const 1\n")
        for text, line, words in [
            ("func f %x\n%y = call f %x\nreturn %y\n%a = call f 1", 2, "f calls itself"),
            ("func f %x\n%y = call g %x\nreturn %y\nfunc g %x\n%y = call f %x\nreturn %y\n%a = call f 1", 5,
             "f calls itself"),
            ('use "absent.uir"\n%a = call f 1', 1, "there is no file absent.uir"),
            ('use "/dev/zero"', 1, "there is no file"),
            ("use layers", 1, "a path in quotes"),
            ('use "broken.uir"\n%a = call f 1', 1, "at broken.uir:2: %y = add %x %z"),
            ('use "program.uir"', 1, "only functions"),
            ("func f %x\n%y = ad %x 1\nreturn %y\n%a = call f 1\n%b = call f 2", 2, "did you mean add"),
            ("%g = const 1\nfunc f %x\n%y = add %x %g\nreturn %y", 3, "%g is not defined"),
            ("func f %x\n%x = add 1 1\nreturn %x", 2, "defined twice"),
            ("func f %x\n%y = add %x 1", 1, "has no return"),
            ("return %x", 1, "none is open"),
            (CENTRE + "%a = call centre 1.0", 8, "gives 2 results, but the call has 1 name"),
            (CENTRE + "%a %b = call centre", 8, "takes 1 operand, but has 0"),
            (CENTRE + "%a %b = call centre 1.0 axes=[0]", 8, "no attribute 'axes'"),
            (CENTRE + "%a %b = call center 1.0", 8, "did you mean centre"),
            ("%a %b = add 1 2", 1, "only a call"),
            ("%a = call matmul 1 2", 1, "add the line: use std"),
            ("%a = matmul 1 2", 1, "write call matmul %a %b"),
            ("%a = const 1\n%b = cast %a dtype=f32 like=%a", 2, "nothing to give"),
        ]:
            with self.subTest(text):
                [error] = self.errors(text)
                self.assertEqual(error["line"], line)
                self.assertIn(words, " ".join([error["message"], *error["notes"]]))

    def test_an_expansion_past_the_limit_is_refused(self):
        doubling = "func f0 %x\nreturn %x\n" + "".join(
            f"func f{k + 1} %x\n%a = call f{k} %x\n%b = call f{k} %a\nreturn %b\n" for k in range(60))
        [error] = self.errors(doubling + "%r = call f60 1")
        self.assertEqual((error["code"], error["line"]), ("limit", 243))

    def test_a_schedule_names_a_value_inside_a_call(self):
        Path("s.sched").write_text("uir-schedule 1\ncompute_root %r.sum\nunroll %r.sum.r1\n")
        text = CENTRE + around("%r %m = call centre %t")
        self.assertEqual(self.result(text, "--schedule", "s.sched"), [[-2, -1, 3], [-4, -1, 5]])
        self.assertIn("for %r.sum.r1 < 3 (unroll)", self.uirc("explain", "main.uir", "--schedule", "s.sched"))
        self.assertIn("r_sum", self.uirc("emit", "main.uir", "--annotate"))

    def test_the_stepper_goes_into_a_call_or_over_it(self):
        Path("main.uir").write_text(CENTRE + around("%r %m = call centre %t"))
        into = self.uirc("debug", "main.uir", "--in", ROWS, stdin="step\nstep\n")
        self.assertIn("%r.sum = reduce %t op=add axes=[-1] keep=true (in centre)", into)
        over = self.uirc("debug", "main.uir", "--in", ROWS, stdin="step\nover\n")
        self.assertNotIn("reduce", over)
        self.assertIn("%m = [[3.0], [7.0]]", over)

    def test_a_gradient_through_a_call_follows_its_sizes(self):
        text = CENTRE + around("%r %m = call centre %t").replace("[2, 3]", "[%n]")
        Path("main.uir").write_text("%n = size 3\n" + text)
        self.uirc("grad", "main.uir", "--wrt", "x", "-o", "back.uir")
        self.assertEqual(self.uirc("run", "back.uir", "--in", "d_y=[4, 0, 0, 0]"),
                         "d_x = [3.0, -1.0, -1.0, -1.0]\n")

    def test_fmt_indents_a_function(self):
        text = "use std\n" + CENTRE + "%a %b = call centre 1.0 axis=0\n"
        messy = text.replace("\n  ", "\n").replace(" ", "  ")
        self.assertEqual(self.call(UIRC, "fmt", "-", stdin=messy).stdout, text)


class Submissions(ExerciseTest):
    def setUp(self):
        super().setUp()
        self.start("uir")
        Path("task/help.uir").write_text("func same %x\n%y = detach %x\nreturn %y\n")
        self.solution = Path("task/solution.uir").read_text()

    def test_only_the_listed_files_can_be_used(self):
        for path in ("help.uir", "task/help.uir", Path("task/help.uir").resolve(), "solution.uir"):
            self.assertIn("not among the files", json.dumps(self.report(f'use "{path}"\n' + self.solution)))
        self.edit("exercise.toml", "language =", 'uses = ["help.uir"]\nlanguage =')
        self.report('use std\nuse "help.uir"\n' + self.solution, passes=True)

    def test_a_rule_sees_through_a_call(self):
        *lines, last = self.solution.rstrip().split("\n")
        at = max(k for k, line in enumerate([*lines, last]) if "= store" in line)
        lines.append(last)
        name, _, _, view, value = lines[at].split("#")[0].split()
        lines[at] = f"%hidden = call hide {value}\n{name} = store {view} %hidden"
        text = "func hide %x\n%y = where true %x %x\nreturn %y\n" + "\n".join(lines)
        self.report(text, passes=True)
        manifest = Path("task/exercise.toml").read_text()
        for word, demand in [("where", "must not use where"), ("call=hide", "must not call hide")]:
            kept = [line for line in manifest.split("\n") if not line.startswith("forbid")]
            Path("task/exercise.toml").write_text(f'forbid = ["{word}"]\n' + "\n".join(kept))
            self.assertIn(demand, self.report(text)["message"])


if __name__ == "__main__":
    unittest.main()
