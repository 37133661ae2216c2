"""All that the passes know is in the text that they leave, and all of it is proved. No kernel runs here."""
import re
import resource
import subprocess
import time

from harness import EXAMPLES, ROOT, UircTest, main

PROGRAMS = sorted(EXAMPLES.rglob("*.uir"))
CONV = EXAMPLES / "workloads/conv2d.uir"


def uirc(*words, stdin=None):
    return subprocess.run([UircTest.binary, *map(str, words)], input=stdin, capture_output=True, text=True)


class LoweredText(UircTest):
    def round_trip(self, program, passes, target=()):
        with self.subTest(program=program.name, flags=[*passes, *target]):
            lowered = uirc("lower", program, *passes, *target)
            notes = [line for line in lowered.stderr.splitlines() if "the order of its sums" not in line]
            self.assertEqual((lowered.returncode, notes), (0, []))
            self.assertEqual(uirc("emit", "-", *target, stdin=lowered.stdout).stdout,
                             uirc("emit", program, *passes, *target).stdout)
            return lowered.stdout

    def test_optimized_text_gives_the_optimized_kernel(self):
        for program in PROGRAMS:
            self.round_trip(program, ["-O", "--cpu", "avx2"])
            self.round_trip(program, ["-O"], ["--target", "cuda"])

    def test_saved_schedules(self):
        for schedule in sorted((ROOT / "bench/schedules").glob("*/*.sched")):
            name = schedule.stem.removesuffix("_relaxed")
            flags = ["--cpu", schedule.parent.name] + ["--relaxed-math"] * schedule.stem.endswith("_relaxed")
            self.round_trip(EXAMPLES / f"workloads/{name}.uir", ["--schedule", schedule, *flags])

    def test_each_finding_is_an_attribute(self):
        blur = EXAMPLES / "blur.uir"
        for cpu, words in (("avx2", ["zeroed=false", "= tuned"]), ("avx512", ["stream=true"])):
            text = self.round_trip(blur, ["-O", "--cpu", cpu, "-D", "h=8192", "-D", "w=4096"])
            for word in words:
                self.assertIn(word, text)
        self.assertIn("threads=256", self.round_trip(blur, ["-O"], ["--target", "cuda"]))

    def test_an_alloc_whose_zeros_are_read_keeps_them(self):
        program = self.folder / "bins.uir"
        program.write_text("""%x = param slot=0 dtype=u8 shape=[64]
%y = param slot=1 dtype=i32 shape=[256]
%bins = alloc dtype=i32 shape=[256]
%i = range 64
%at = shrink %x %i shape=[]
%value = load %at
%bin = shrink %bins %value shape=[]
%old = load %bin
%new = add %old 1
%set = store %bin %new
%counted = end %set %i
%ready = after %bins %counted
%all = load %ready
%done = store %y %all
""")
        self.assertNotRegex(self.round_trip(program, ["-O"]), r"%bins = .*zeroed=false")

    def test_the_times_add_up(self):
        """The total lies between the command's CPU time, less its exit, and its time on the clock."""
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        done = uirc("lower", EXAMPLES / "workloads/harris.uir", "-O", "--target", "cuda", "--time-each")
        elapsed, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        *laps, (last, total) = re.findall(r"^# (.*), ([\d.]+) ms$", done.stderr, re.MULTILINE)
        self.assertEqual(last, "in all")
        self.assertIn("verifying the result", dict(laps))
        self.assertAlmostEqual(sum(float(ms) for _, ms in laps), float(total), delta=0.01 * len(laps))
        self.assertLess(float(total), 1000 * elapsed)
        self.assertGreater(float(total), 800 * (after.ru_utime - before.ru_utime))


if __name__ == "__main__":
    main()
