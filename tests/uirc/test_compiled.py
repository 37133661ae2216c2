"""The cache of compiled kernels, and the commands that time them."""
import json
import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np

from harness import PADDED, UIRC, WORKLOADS, CommandTest

BLUR = [str(WORKLOADS / "blur3.uir"), "-D", "h=24", "-D", "w=40"]


class Cache(CommandTest):
    def setUp(self):
        super().setUp()
        compiler = Path("counting-cc").resolve()
        compiler.write_text('#!/bin/sh\necho >> calls\nexec clang "$@"\n')
        compiler.chmod(0o755)
        self.env["CC"] = str(compiler)

    def compiles_after_a_run(self):
        printed = self.uirc("run", PADDED / "solution.uir", "--backend", "c",
                            "--in", "x=[1, 2, 3, 4, 5, 6]", "--in", "w=[1, 1, 1]")
        self.assertEqual(printed, "y = [3.0, 6.0, 9.0, 12.0, 15.0, 11.0]\n")
        return len(Path("calls").read_text())

    def test_a_second_run_does_not_compile(self):
        self.assertEqual([self.compiles_after_a_run() for _ in range(2)], [1, 1])

    def test_a_damaged_entry_is_compiled_again(self):
        self.compiles_after_a_run()
        (entry,) = Path("cache").iterdir()
        whole = entry.read_bytes()
        for calls, damaged in enumerate((whole[:-100], whole[:-1] + bytes([whole[-1] ^ 1]), b""), 2):
            entry.write_bytes(damaged)
            self.assertEqual([self.compiles_after_a_run() for _ in range(2)], [calls, calls])

    def test_a_cache_that_cannot_be_written_does_no_harm(self):
        Path("cache").write_text("not a folder")
        self.assertEqual([self.compiles_after_a_run() for _ in range(2)], [1, 2])


class Timing(CommandTest):
    def check_schedule(self, name):
        text = Path(name).read_text()
        for fact in ("uir-schedule 1\n", "# machine: ", "# compiler: ", "h=24 w=40"):
            self.assertIn(fact, text)
        np.save("a.npy", np.random.default_rng(1).random((24, 40), np.float32))
        run = ["run", *BLUR, "--in", "a=a.npy"]
        self.assertEqual(self.uirc(*run, "--schedule", name), self.uirc(*run))

    def test_bench_compares_schedules_in_json(self):
        self.uirc("schedule", *BLUR, "--cpu", "sse2", "-o", "mine.sched")
        report = json.loads(self.uirc("bench", *BLUR, "-O", "--schedule", "mine.sched", "--plain", "--json",
                                      "--time", "0.01", "--no-limits"))
        self.assertEqual([variant["name"] for variant in report["variants"]], ["-O", "mine.sched", "plain"])
        for entry in (report, *report["variants"]):
            self.assertTrue(0 < entry["min_ms"] <= entry["median_ms"])
            self.assertGreater(entry["compile_ms"], 0)

    def test_a_profile_and_the_estimates_name_each_stage(self):
        Path("two.uir").write_text(
            "use std\n%a = param slot=0 dtype=f32 shape=[96, 96]\n"
            "%y = param slot=1 dtype=f32 shape=[96, 96]\n"
            "%v = load %a\n%square = call matmul %v %v\n%kept = max %square 0.0\n"
            "%cube = call matmul %kept %v\n%done = store %y %cube\n")
        bench = ["bench", "two.uir", "-O", "--profile", "--time", "0.01", "--no-limits"]
        stages = json.loads(self.uirc(*bench, "--json"))["stages"]
        self.assertEqual({(stage["line"], stage["name"]) for stage in stages}, {(6, "%kept"), (8, "%done")})
        self.assertTrue(stages[0]["ms"] >= stages[1]["ms"] > 0)
        self.assertRegex(self.uirc(*bench), r"6 +%kept +[\d.]+ +[\d.]+%")
        self.refused([*bench, "--backend", "oracle"], "--profile")

        explain = ["explain", "two.uir", "-O", "--cpu", "avx2"]
        estimates = json.loads(self.uirc(*explain, "--json"))["estimates"]
        self.assertEqual({estimate["stage"] for estimate in estimates}, {"%kept", "%done"})
        for estimate in estimates:
            self.assertGreater(estimate["cycles"], 96**3 / 16)  # two vectors of eight terms a cycle, at best
            self.assertIn(estimate["reason"], self.uirc(*explain))
            self.assertIn("a product in tiles of", estimate["reason"])

    def test_a_printed_schedule_gives_the_code_of_O(self):
        for cpu in ("sse2", "avx2", "avx512", "neon"):
            self.uirc("schedule", *BLUR, "--cpu", cpu, "-o", "auto.sched")
            self.assertEqual(self.uirc("lower", *BLUR, "--cpu", cpu, "--schedule", "auto.sched"),
                             self.uirc("lower", *BLUR, "--cpu", cpu, "-O"))

    def test_tune_saves_a_schedule_within_a_tiny_budget(self):
        self.uirc("tune", *BLUR, "--budget", "0.5", "-o", "best.sched")
        self.check_schedule("best.sched")

    def test_an_interrupted_search_keeps_its_best(self):
        with subprocess.Popen([UIRC, "tune", *BLUR, "--budget", "100000", "-o", "best.sched"],
                              stderr=subprocess.PIPE, text=True, env=self.env) as tune:
            try:
                progress = tune.stderr.readline()
                tune.send_signal(signal.SIGINT)
                progress += tune.communicate(timeout=300)[1]
            finally:
                tune.kill()
        self.assertEqual(tune.returncode, 0, progress)
        self.check_schedule("best.sched")

    def stuck_compiler(self):
        """One that tells its version, and never finishes a kernel."""
        Path("cc").write_text(f'#!/bin/sh\ncase "$*" in *-shared*) touch {Path("begun").resolve()}\n'
                              'exec sleep 9999;; esac\n'
                              'exec clang "$@"\n')
        Path("cc").chmod(0o755)
        return str(Path("cc").resolve())

    def test_the_budget_ends_a_compile(self):
        said = self.call(UIRC, "tune", *BLUR, "--budget", 2, "-o", "best.sched",
                         CC=self.stuck_compiler()).stderr
        self.assertIn("not tuned", said)
        self.uirc("check", *BLUR, "--schedule", "best.sched")

    def test_ctrl_c_during_a_compile_is_no_failure_of_the_compiler(self):
        with subprocess.Popen([UIRC, "tune", *BLUR, "--budget", "100000"], stderr=subprocess.PIPE, text=True,
                              env=self.env | {"CC": self.stuck_compiler()}, start_new_session=True) as tune:
            while tune.poll() is None and not Path("begun").exists():
                time.sleep(0.01)
            os.killpg(tune.pid, signal.SIGINT)
            said = tune.communicate(timeout=300)[1]
        self.assertEqual(tune.returncode, -signal.SIGINT, said)
        self.assertRegex(said, r"\Ainterrupted before.*\n\Z")


if __name__ == "__main__":
    unittest.main()
