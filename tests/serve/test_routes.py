"""What the routes answer, against arithmetic, the files of the course and the command line."""
import json
import re
import subprocess
import tempfile
import tomllib
import unittest
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from harness import ROOT, UIRC, Server, ServerTest

PADDED = ROOT / "exercises/conv1d-padded"
LOOPS = """# y = 3x + 5
%n = size 64
%x = param slot=0 dtype=i32 shape=[%n]
%y = param slot=1 dtype=i32 shape=[%n]

%i = range %n
%from = shrink %x %i shape=[]
%v = load %from
%scaled = mul %v 3
%raised = add %scaled 5
%to = shrink %y %i shape=[]
%put = store %to %raised
%done = end %put %i
"""
TENSORS = """%x = param slot=0 dtype=f32 shape=[64, 66]
%y = param slot=1 dtype=f32 shape=[64, 64]
%taps = const [0.25, 0.5, 0.125] dtype=f32
%image = load %x
%root = sqrt %image
%near = window %root shape=[1, 3]
%weighed = mul %near %taps
%sum = reduce %weighed op=add axes=[2, 3]
%less = sub %sum 7.0
%put = store %y %less
"""
SCHEDULE = "uir-schedule 1\ncompute_root %root\nvectorize %put.1 8\nparallel %put.0\n"


def uirc(*words, stdin=""):
    return subprocess.run([UIRC, *words], input=stdin, capture_output=True, text=True, check=True).stdout


def line_of(source, name):
    return next(k for k, line in enumerate(source.splitlines(), 1) if line.startswith(f"%{name} ="))


class Programs(ServerTest):
    def test_check_gives_each_lines_facts(self):
        answer = self.call("check", source=LOOPS, sizes={"n": 6})
        lines = {line["name"]: line for line in answer["lines"]}
        self.assertEqual((answer["ok"], answer["diagnostics"], answer["sizes"]), (True, [], {"n": 6}))
        self.assertEqual((lines["i"]["line"], lines["i"]["interval"]), (6, "[0, 5]"))
        self.assertEqual((lines["v"]["type"], lines["v"]["runs"]), ("i32", "in %i"))
        self.assertEqual([(p["name"], p["shape"], p["stored"]) for p in answer["params"]],
                         [("x", [6], False), ("y", [6], True)])

    def test_check_keeps_the_facts_of_a_rejected_program(self):
        answer = self.call("check", source=LOOPS.replace("range %n", "range 65"))
        self.assertFalse(answer["ok"])
        self.assertEqual([(d["code"], d["line"]) for d in answer["diagnostics"]],
                         [("bounds", 7), ("bounds", 11)])
        self.assertIn("[0, 64]", [line["interval"] for line in answer["lines"]])

    def test_check_answers_at_every_moment_of_typing(self):
        for end in range(0, len(LOOPS), 5):
            answer = self.call("check", source=LOOPS[:end])
            self.assertEqual(answer["ok"], all(d["severity"] != "error" for d in answer["diagnostics"]))

    def test_extents_count_utf16_units(self):
        line = "%a = add \U0001F600 1"
        first = self.call("check", source=line)["diagnostics"][0]
        self.assertEqual(line.encode("utf-16-le")[2 * first["from"]:2 * first["to"]].decode("utf-16-le"),
                         "\U0001F600")

    def test_run(self):
        answer = self.call("run", source=LOOPS, inputs={"x": "[1, 2, -4]"})
        self.assertEqual([p["value"] for p in answer["params"]], ["[1, 2, -4]", "[8, 11, -7]"])
        y = self.call("run", source=LOOPS, sizes={"n": 5000})["params"][1]
        self.assertEqual((y["truncated"], json.loads(y["value"])), (True, [5] * 4096))
        self.refused("run", 400, "no param 'z'", source=LOOPS, inputs={"z": "[1]"})
        rejected = self.refused("run", 422, "program, line 9", source=LOOPS.replace("mul", "mult"))
        self.assertEqual(rejected["diagnostics"][0]["line"], 9)

    def test_running_out_of_steps_suggests_smaller_sizes(self):
        self.refused("run", 422, "iterations; choose smaller sizes", source=LOOPS, sizes={"n": 20_000_000})

    def test_an_input_is_never_a_file(self):
        for name in ("data.csv", "[1"):
            (self.server.folder / name).write_text("1, 2, 3\n")
            for path in (name, str(self.server.folder / name)):
                self.refused("run", 400, "a list such as", source=LOOPS, inputs={"x": path})

    def test_words(self):
        words = self.call("words")
        for kind, word in (("ops", "shrink"), ("attributes", "slot"), ("dtypes", "f32"),
                           ("choices", "parallel"), ("directives", "compute_at")):
            self.assertEqual([name for name in words if word in words[name]][0], kind)
        self.assertNotIn("", words["ops"])


class LineMaps(ServerTest):
    def compiled(self, source, target, **options):
        """Each printed line with its source line, once the text is seen to be the command line's."""
        answer = self.call("compile", source=source, target=target, **options)
        flags = ["-O"] if options.get("optimize") else []
        if "schedule" in options:
            (self.server.folder / "s.sched").write_text(options["schedule"])
            flags = ["--schedule", self.server.folder / "s.sched"]
        command = ["lower"] if target == "uir" else ["emit", "--annotate", "--target", target]
        self.assertEqual(answer["text"], uirc(*command, "-", *flags, stdin=source))
        return list(zip(answer["text"].splitlines(), answer["map"], strict=True))

    def assert_origin(self, lines, pattern, origin):
        self.assertEqual({line for text, line in lines if re.search(pattern, text)}, {origin}, pattern)

    def test_loops(self):
        for optimize in (False, True):
            for target in ("uir", "c", "cuda"):
                with self.subTest(target=target, optimize=optimize):
                    lines = self.compiled(LOOPS, target, optimize=optimize)
                    self.assert_origin(lines, r"\bscaled\w* = ", line_of(LOOPS, "scaled"))
                    self.assert_origin(lines, r"\braised\w* = ", line_of(LOOPS, "raised"))
                    self.assertLessEqual({6, 8, 12}, {line for _, line in lines})
                    self.assertFalse({1, 5} & {line for _, line in lines})
                    if target != "uir":
                        self.assert_origin(lines, "^#include", 0)
        plain = self.compiled(LOOPS, "c")
        self.assert_origin(plain, r"^  for ", 6)
        self.assert_origin(plain, r"^  }", 13)

    def test_tensors(self):
        ways = [*product(("uir", "c", "cuda"), ({}, {"optimize": True})),
                *product(("uir", "c"), [{"schedule": SCHEDULE}])]
        for target, options in ways:
            with self.subTest(target=target, **options):
                lines = self.compiled(TENSORS, target, **options)
                for name in ("weighed", "less"):
                    self.assert_origin(lines, rf"\b{name}(_\d+)? = ", line_of(TENSORS, name))
                self.assert_origin(lines, r"sqrt.*(// line|%image)", line_of(TENSORS, "root"))
                self.assertLessEqual({line_of(TENSORS, name) for name in ("image", "sum", "put")},
                                     {line for _, line in lines})
                if target == "uir":
                    self.assertEqual([text for text, line in lines if text and not line],
                                     ["%for_speed = tuned"] if options else [])
                    self.assert_origin(lines, "^%set_y", line_of(TENSORS, "put"))
        self.assert_origin(self.compiled(TENSORS, "c"), "static const float taps", 3)

    def test_a_gpu_schedule(self):
        schedule = "uir-schedule 1\ngpu_blocks %put.0\ngpu_threads %put.1\n"
        self.assert_origin(self.compiled(TENSORS, "cuda", schedule=schedule), r"\bless = ", 9)

    def test_the_map_agrees_with_the_comments_in_a_workload(self):
        source = (ROOT / "examples/workloads/blur3.uir").read_text()
        for target in ("c", "cuda"):
            commented = [(int(found[1]), line) for text, line in self.compiled(source, target, optimize=True)
                         if (found := re.search(r"// line (\d+)", text))]
            self.assertGreater(len(commented), 20)
            self.assertEqual([pair for pair in commented if pair[0] != pair[1]], [])

    def test_a_bad_schedule_is_blamed(self):
        for directive in ("spilt %put.0", "parallel %nothing.0"):
            answer = self.refused("compile", 422, "schedule, line 2", source=TENSORS, target="c",
                                  schedule=f"uir-schedule 1\n{directive}\n")
            self.assertEqual(answer["diagnostics"][0]["line"], 2)
        self.refused("compile", 400, "uir, c or cuda", source=LOOPS, target="ptx")


class Course(ServerTest):
    def lesson_file(self):
        return next(file for file in (ROOT / "lessons").glob("*.md") if '"conv1d-padded"' in file.read_text())

    def test_a_lesson_is_finished_in_the_browser_and_uirc_learn_sees_it(self):
        file = self.lesson_file()
        name = file.stem.partition("-")[2]
        questions = map(tomllib.loads, re.findall(r"^```question\n(.*?)^```", file.read_text(), re.M | re.S))
        for number, question in enumerate(questions):
            wrong = self.call("answer", lesson=name, question=number, reply="?")
            self.assertEqual((wrong["right"], set(wrong)), (False, {"right", "advice"}))
            answer = self.call("answer", lesson=name, question=number, reply=question["answer"])
            self.assertTrue(answer["right"])
        lesson = self.call("lesson", lesson=name)
        self.assertEqual({part["answered"] for part in lesson["parts"] if part["kind"] == "question"}, {True})
        for exercise in lesson["exercises"]:
            solution = next((ROOT / "exercises" / exercise["id"]).glob("solution.*")).read_text()
            self.assertTrue(self.call("grade", exercise=exercise["id"], source=solution)["passed"])
        self.assertTrue(self.call("mark_read", lesson=name)["finished"])
        status = json.loads(uirc("learn", "--json", "--workspace", self.server.workspace))
        self.assertEqual([entry["id"] for entry in status if entry["finished"]], [name])
        self.assertEqual(self.call("course")["lessons"], status)

    def test_an_answer_is_kept_back_until_it_is_shown(self):
        name = self.lesson_file().stem.partition("-")[2]
        self.assertFalse([part for part in self.call("lesson", lesson=name)["parts"] if "why" in part])
        self.assertIn("why", self.call("answer", lesson=name, question=0, show=True))
        for number in (-1, 99, "0"):
            self.refused("answer", 400, "has no question", lesson=name, question=number, reply="1")

    def test_an_example_runs_as_in_its_transcript(self):
        file = self.lesson_file()
        parts = self.call("lesson", lesson=file.stem.partition("-")[2])["parts"]
        example = next(part for part in parts if part.get("inputs"))
        ran = self.call("run", source=example["text"], sizes=example["sizes"], inputs=example["inputs"])
        self.assertIn(f"\ny = {ran['params'][-1]['value']}\n", file.read_text())

    def test_an_example_gets_the_list_that_its_transcript_makes_with_seq(self):
        parts = self.call("lesson", lesson="flat-buffers")["parts"]
        example = next(part for part in parts if part.get("file") == "green.uir")
        self.assertEqual(json.loads(example["inputs"]["x"]), list(range(30)))

    def test_opening_a_lesson_puts_all_its_files_in_the_workspace(self):
        for entry in self.call("course")["lessons"]:
            lesson = self.call("lesson", lesson=entry["id"])
            self.assertEqual({file.name: file.read_text() for file in Path(lesson["folder"]).iterdir()},
                             {part["file"]: part["text"] for part in lesson["parts"] if "file" in part})
        file, = self.server.workspace.glob("lessons/*/power.cpp")
        file.write_text("// mine\n")
        self.call("lesson", lesson=file.parent.name)
        self.assertEqual(file.read_text(), "// mine\n")

    def test_a_wrong_answer_is_explained_and_not_recorded(self):
        grade = self.call("grade", exercise="conv1d-padded", source=(PADDED / "starter.uir").read_text())
        self.assertEqual((grade["passed"], grade["diagnostics"][0]["code"]), (False, "bounds"))
        self.assertIn("error[bounds]", grade["report"])
        self.assertFalse(self.call("exercise", exercise="conv1d-padded")["passed"])

    def test_c_and_schedules_are_graded(self):
        for exercise, file in (("conv2d-c", "solution.c"), ("blur-place", "solution.sched")):
            source = (ROOT / "exercises" / exercise / file).read_text()
            grade = self.call("grade", exercise=exercise, source=source)
            self.assertTrue(grade["passed"], grade["report"])
        self.assertEqual(self.call("exercise", exercise="blur-place")["program"],
                         (ROOT / "exercises/blur-place/program.uir").read_text())

    def test_hints_come_one_at_a_time(self):
        count = len(tomllib.loads((PADDED / "exercise.toml").read_text())["hints"])
        for asked in range(1, count + 2):
            answer = self.call("hint", exercise="conv1d-padded")
            seen = min(asked, count)
            self.assertEqual((len(answer["hints"]), answer["hints_left"]), (seen, count - seen))
        self.assertEqual(self.call("exercise", exercise="conv1d-padded")["hints"], answer["hints"])

    def test_names_are_never_paths(self):
        for name in (str(PADDED), "../exercises/conv1d-padded", ".", ".."):
            self.refused("exercise", 400, "no exercise", exercise=name)
        for name in ("../../progress.json", ""):
            self.refused("save", 400, "has no file", lesson="1", file=name, text="", revision="")
            self.refused("keep", 400, "has no file", comparison="own", file=name, text="")
            self.refused("load", 400, "cannot name a comparison", comparison=name, file="a.sched")
        self.refused("load", 400, "inputs or schedule", beside="../x")

    def test_markup_in_a_lesson_stays_text(self):
        with tempfile.TemporaryDirectory() as name, Server(UIRC_DATA=name) as server:
            (Path(name) / "lessons").mkdir()
            (Path(name) / "lessons/01-a.md").write_text(
                '+++\ntitle = "<b>"\n+++\n<script>a()</script>\n\n'
                "*b* <img src=c> [d](javascript:e) ![f](g.svg)\n```uir\n# <i>\n```\n")
            lesson = server.call("lesson", lesson="a")
        self.assertEqual((lesson["title"], lesson["parts"][1]["text"]), ("<b>", "# <i>\n"))
        self.assertEqual(lesson["parts"][0]["html"],
                         "<p>&lt;script&gt;a()&lt;/script&gt;</p>\n<p><em>b</em> &lt;img src=c&gt; "
                         '<a title="javascript:e">d</a> <img src="lessons/g.svg" alt="f"></p>\n')


class Work(ServerTest):
    def test_work_is_the_file_of_uirc_learn_and_outlives_the_server(self):
        loaded = self.call("load", exercise="conv1d-padded")
        file = self.server.workspace / "exercises/conv1d-padded/conv1d-padded.uir"
        self.assertEqual((loaded["text"], loaded["path"]), ((PADDED / "starter.uir").read_text(), str(file)))
        text = "# </script> \"é\" \U0001F600 $(x)\n"
        self.call("save", exercise="conv1d-padded", text=text, revision=loaded["revision"])
        self.assertEqual(file.read_bytes(), text.encode())
        with Server(workspace=self.server.workspace) as later:
            self.assertEqual(later.call("exercise", exercise="conv1d-padded")["text"], text)

    def test_a_save_does_not_overwrite_an_editors_change(self):
        block = next(part for part in self.call("lesson", lesson="1")["parts"] if "file" in part)
        for which in ({}, {"exercise": "conv1d-padded"}, {"lesson": "1", "file": block["file"]}):
            loaded = self.call("load", **which)
            file = Path(loaded["path"])
            file.write_text("# the editor's\n")
            refused = self.call("save", **which, text="# mine\n", revision=loaded["revision"])
            self.assertEqual((refused["saved"], refused["text"], file.read_text()),
                             (False, "# the editor's\n", "# the editor's\n"))
            self.assertEqual(list(file.parent.glob(".*tmp")), [])
            forced = self.call("save", **which, text="# mine\n", revision=refused["revision"])
            self.assertEqual((forced["saved"], file.read_text()), (True, "# mine\n"))
        self.refused("save", 400, "'revision'", text="")

    def test_of_tabs_that_save_at_once_one_wins(self):
        revision = self.call("load")["revision"]
        texts = [f"# {k}\n" for k in range(8)]
        with ThreadPoolExecutor(len(texts)) as pool:
            answers = list(pool.map(lambda text: self.call("save", text=text, revision=revision), texts))
        winners = [text for text, answer in zip(texts, answers) if answer["saved"]]
        self.assertEqual(winners, [self.call("load")["text"]])

    def test_a_version_is_kept_once_and_over_no_other(self):
        kept = [self.call("keep", comparison="own", file="a.sched", text=text)["kept"] for text in "aba"]
        folder = self.server.workspace / "schedules/own"
        self.assertEqual(kept, [str(folder / f"a.old-{number}.sched") for number in (1, 2, 1)])
        self.assertEqual({file.name: file.read_text() for file in folder.iterdir()},
                         {"a.old-1.sched": "a", "a.old-2.sched": "b"})

    def test_a_file_that_an_editor_cannot_show_whole_is_kept_before_it_is_saved_over(self):
        for held, is_kept in [("# caf\xe9 \ufffd\n".encode(), False),
                              ("# caf\xe9\n".encode("latin-1"), True)]:
            (self.server.workspace / "playground.uir").write_bytes(held)
            loaded = self.call("load")
            self.assertTrue(self.call("save", text=loaded["text"] + "\n",
                                      revision=loaded["revision"])["saved"])
            self.assertEqual([file.read_bytes() for file in self.server.workspace.glob("*.old-*")],
                             [held] if is_kept else [])

    def test_reset_keeps_the_old_work(self):
        loaded = self.call("load", exercise="conv1d-padded")
        self.call("save", exercise="conv1d-padded", text="# mine\n", revision=loaded["revision"])
        reset = self.call("reset", exercise="conv1d-padded")
        self.assertEqual((reset["text"], Path(reset["kept"]).read_text()), (loaded["text"], "# mine\n"))
        self.assertIsNone(self.call("reset", exercise="conv1d-padded")["kept"])


if __name__ == "__main__":
    unittest.main()
