"""Checks the recording, as the stepper's routes send it, against NumPy and plain arithmetic."""
import base64
import itertools
import json
import shutil
import tempfile
import unittest
from pathlib import Path

import numpy as np

from harness import ROOT, Server, ServerTest

CONV = (ROOT / "examples/padded_conv.uir").read_text()
WINDOWS = (ROOT / "examples/conv_windows.uir").read_text()
CONV_PARAMS = "".join(line + "\n" for line in CONV.splitlines() if "= param" in line)


def column(sent):
    kind = {"b": "u1"}.get(sent["dtype"][0]) or f"{sent['dtype'][0]}{int(sent['dtype'][1:]) // 8}"
    return np.frombuffer(base64.b64decode(sent["base64"]), kind).tolist()


class Run:
    def __init__(self, server, source, **request):
        self.server = server
        self.request = {"source": source, **request}
        self.answer = server.call("steps", **self.request)
        self.statements = self.answer["statements"]
        self.ids = {entry["name"]: id for id, entry in enumerate(self.statements) if entry}
        self.order = column(self.answer["order"])

    def track(self, name, key="values"):
        return column(self.statements[self.ids[name]][key])

    def steps(self, name):
        return [step for step, id in enumerate(self.order, 1) if id == self.ids[name]]

    def taps(self, **question):
        """The positions that are used and that are masked, by name."""
        answer, = self.server.call("taps", **self.request, of=[question])["taps"]
        assert answer["complete"]
        return {self.statements[entry["id"]]["name"]: (entry["used"], entry["masked"])
                for entry in answer["sources"]}


class Loops(ServerTest):
    def test_a_convolution_has_its_partial_sums_and_its_masks(self):
        x, w = [1, 2, 3, 4, 5, 6], [7, 0.5, -2]
        run = Run(self.server, CONV, inputs={"x": str(x), "w": str(w)})
        taps = list(itertools.product(range(6), range(3)))
        terms = np.lib.stride_tricks.sliding_window_view(np.pad(x, 1), 3) * w
        self.assertEqual(len(run.order), 6 * (4 + 3 * 17))
        self.assertEqual(run.track("k"), [k for _, k in taps])
        self.assertEqual(run.track("write"), terms.cumsum(axis=1).flatten().tolist())
        self.assertEqual(run.track("write", "places"), [i for i, _ in taps])
        self.assertEqual(run.track("xe", "masked"), [not 0 <= i + k - 1 < 6 for i, k in taps])
        self.assertEqual(run.track("we", "masked"), [False] * 18)
        xe, old = (run.statements[run.ids[name]] for name in ("xe", "old"))
        self.assertEqual((xe["window"], xe["in_window"], old["in_window"]), (run.ids["i"], True, False))

    def test_a_gate_masks_what_only_its_store_needs(self):
        run = Run(self.server, """
            %x = param slot=0 dtype=i64 shape=[3]
            %g = param slot=1 dtype=bool shape=[3]
            %y = param slot=2 dtype=i64 shape=[3]
            %i = range 3
            %xv = shrink %x %i shape=[]
            %xe = load %xv
            %gv = shrink %g %i shape=[]
            %ge = load %gv
            %minus = neg %xe
            %out = shrink %y %i shape=[]
            %write = store %out %minus %ge
            %all = end %write %i
            """, inputs={"x": f"[1, 2, {2 ** 62 + 1}]", "g": "[true, false, true]"})
        self.assertEqual(run.track("write"), [-1, -2, -2 ** 62 - 1])
        self.assertEqual([run.track(name, "masked") for name in ("write", "xe", "ge")],
                         [[0, 1, 0], [0, 1, 0], [0, 0, 0]])

    def test_an_endless_run_is_cut(self):
        run = Run(self.server, "%y = param slot=0 dtype=i32 shape=[]\n%i = range 2000000000\n"
                               "%write = store %y %i\n%all = end %write %i\n")
        self.assertFalse(run.answer["complete"])
        self.assertEqual(run.track("write"), list(range(1_000_000)))

    def test_wrong_requests(self):
        self.refused("steps", 422, "smaller sizes", source=WINDOWS)
        self.refused("taps", 400, "not a store", source=CONV, of=[{"step": 1}])
        self.refused("taps", 400, "below 331", source=CONV, of=[{"step": 331}])
        self.refused("taps", 400, "'step'", source=CONV, of=[7])
        self.refused("taps", 400, "'of'", source=CONV)
        ids = Run(self.server, CONV).ids
        self.refused("taps", 400, "no value", source=CONV, of=[{"step": 1, "id": ids["new"], "position": 0}])
        self.refused("contributors", 400, "below 6", source=CONV, id=ids["y"], position=6)
        self.refused("contributors", 400, "not a param", source=CONV, id=ids["i"], position=0)


class Tensors(ServerTest):
    def test_a_window_slides_over_the_padding(self):
        a, k = np.arange(1, 13).reshape(3, 4), np.arange(9).reshape(3, 3)
        run = Run(self.server, WINDOWS, inputs={"a": str(a.tolist()), "k": str(k.tolist())})
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(a, 1), (3, 3))
        self.assertEqual(run.track("windows"), windows.flatten().tolist())
        self.assertEqual(run.track("done"), (windows * k).sum(axis=(2, 3)).flatten().tolist())
        for step, (y, x) in zip(run.steps("done"), np.ndindex(3, 4), strict=True):
            taps = run.taps(step=step)
            cells = [(y + dy, x + dx) for dy, dx in np.ndindex(3, 3)]
            self.assertEqual(taps["a"], ([n - 1 for n in windows[y, x].flatten() if n], []))
            self.assertEqual(taps["padded"][1], [6 * r + c for r, c in cells if r in (0, 4) or c in (0, 5)])
        answer = self.call("contributors", **run.request, id=run.ids["out"], position=0)
        self.assertEqual([position for id, position, _ in answer["contributors"] if id == run.ids["a"]],
                         [0, 1, 4, 5])

    def test_each_kind_of_op_leads_back_to_its_sources(self):
        head = ("%x = param slot=0 dtype=i32 shape=[2, 3]\n%y = param slot=1 dtype=i32 shape=[{}]\n"
                "%v = load %x\n")
        for lines, shape, position, used, masked in [
                ("%r = permute %v axes=[1, 0]", "3, 2", 1, [3], []),
                ("%r = flip %v axes=[1]", "2, 3", 3, [5], []),
                ("%r = shrink %v 1 1 shape=[2]", "2", 1, [5], []),
                ("%r = pad %v before=[0, 2] after=[0, 0] mode=reflect", "2, 5", 0, [2], []),
                ("%r = concat %v %v axis=1", "2, 6", 10, [4], []),
                ("%r = reduce %v op=max axes=[0] keep=true", "1, 3", 2, [2, 5], []),
                ("%r = scan %v op=add axis=1", "2, 3", 4, [3, 4], []),
                ("%at = const [2, 0]\n%r = gather %v %at axis=1", "2, 2", 2, [5], []),
                ("%at = const [1, 0, 1]\n%r = scatter %at %v shape=[2] op=add", "2", 1, [0, 2, 3, 5], []),
                ("%c = const [true, false, true]\n%f = flip %v axes=[0]\n%r = where %c %v %f",
                 "2, 3", 1, [4], [1])]:
            with self.subTest(lines):
                run = Run(self.server, f"{head.format(shape)}{lines}\n%done = store %y %r\n")
                step = run.steps("done")[position]
                self.assertEqual(run.taps(step=step)["x"], (used, masked))
                self.assertEqual(run.taps(step=step, id=run.ids["r"], position=position)["x"], (used, masked))

    def test_a_store_broadcasts_through_a_view_and_a_gate(self):
        run = Run(self.server, """
            %x = param slot=0 dtype=u8 shape=[2]
            %y = param slot=1 dtype=u8 shape=[2, 3]
            %v = load %x
            %t = permute %y axes=[1, 0]
            %gate = const [[true], [false], [true]]
            %done = store %t %v %gate
            """, inputs={"x": "[8, 9]"})
        self.assertEqual([run.track("done", key) for key in ("places", "values", "masked")],
                         [[0, 3, 1, 4, 2, 5], [8, 9] * 3, [0, 0, 1, 1, 0, 0]])
        self.assertEqual(run.taps(step=run.steps("done")[3])["x"], ([], [1]))
        self.assertEqual(run.taps(step=run.steps("done")[0], later=3)["x"], ([], [1]))
        self.refused("taps", 400, "has ended", **run.request, of=[{"step": run.steps("done")[0], "later": 6}])


class FailedExercises(ServerTest):
    def failed(self, source):
        run = Run(self.server, source, exercise="conv1d-padded")
        return run, run.answer["wrong"]

    def test_partial_sums_are_not_wrong(self):
        # The mask comes one element early on the right, which spoils y[4] and y[5].
        run, wrong = self.failed(CONV.replace("cmplt %j 6", "cmplt %j 5"))
        x, w = (np.float32(json.loads(run.answer["case"]["inputs"][name])) for name in "xw")
        wanted = np.correlate(x, w, "same")
        first = np.flatnonzero(np.correlate(x * [1, 1, 1, 1, 1, 0], w, "same") != wanted)[0]
        self.assertEqual(column(wrong["wanted"]), wanted.tolist())
        self.assertEqual((wrong["position"], wrong["step"]), (first, run.steps("write")[3 * first + 2]))

    def test_the_first_is_the_first_in_time(self):
        run, wrong = self.failed(CONV_PARAMS + "%n = range 6\n%i = sub 5 %n\n%out = shrink %y %i shape=[]\n"
                                               "%write = store %out 1234.5\n%all = end %write %n\n")
        self.assertEqual((wrong["position"], wrong["step"]), (5, run.steps("write")[0]))

    def test_an_element_that_is_never_written(self):
        run, wrong = self.failed(CONV.replace("%i = range 6", "%i = range 5"))
        self.assertEqual(wrong["step"], len(run.order))
        self.assertIn("Nothing stores to y[5]", wrong["text"])
        run, wrong = self.failed(CONV_PARAMS + "%write = store %y 0.0 false\n")
        self.assertEqual(wrong["step"], run.steps("write")[0])
        self.assertIn("A shut gate leaves y[0]", wrong["text"])

    def test_a_hidden_case_is_never_sent(self):
        program = ("%n = size 2\n%x = param slot=0 dtype=i32 shape=[%n]\n"
                   "%y = param slot=1 dtype=i32 shape=[%n]\n"
                   "%i = range %n\n%j = min %i {}\n%xv = shrink %x %j shape=[]\n%v = load %xv\n"
                   "%out = shrink %y %i shape=[]\n%write = store %out %v\n%all = end %write %i\n")
        with tempfile.TemporaryDirectory() as data:
            folder = Path(data) / "exercises/copy"
            folder.mkdir(parents=True)
            shutil.copytree(ROOT / "lessons", Path(data) / "lessons")
            (folder / "statement.md").write_text("Copy x.\n")
            (folder / "solution.uir").write_text(program.format(99))
            (folder / "starter.uir").write_text(program.format(0))
            (folder / "exercise.toml").write_text(
                'version = 1\nid = "copy"\ntitle = "Copy"\nlanguage = "uir"\noutputs = ["y"]\n'
                'hints = ["Copy."]\n'
                '[[group]]\nname = "Short"\ncases = 4\nsizes = [{n = 2}]\n'
                '[[group]]\nname = "Long"\ncases = 4\nhidden = true\nsizes = [{n = 7}]\n')
            with Server(UIRC_DATA=data) as server:
                status, answer = server.post("steps", source=program.format(1), exercise="copy")
                self.assertEqual((status, set(answer)), (400, {"error", "diagnostics"}))
                self.assertIn("a hidden one is not", answer["error"])
                shown = server.call("steps", source=program.format(0), exercise="copy")
                self.assertEqual(shown["case"]["sizes"], {"n": 2})


if __name__ == "__main__":
    unittest.main()
