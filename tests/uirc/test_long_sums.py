"""A float sum of over 1,024 terms has one order, on every back end and under every schedule."""
import math
import unittest
from pathlib import Path

import numpy as np

from harness import UIRC, CommandTest

WAYS = {"oracle": ["--backend", "oracle"], "plain C": ["--backend", "c"], "-O": ["-O"],
        "simulator": ["--backend", "cuda-sim"], "simulator, -O": ["--backend", "cuda-sim", "-O"]}


def in_order(terms):
    total = terms.dtype.type(0)
    for term in terms.flat:
        total += term
    return total


def blocked(terms):
    """The rule, as docs/language.md words it."""
    if terms.size <= 1024:
        return in_order(terms)
    axis = next(k for k in range(terms.ndim) if math.prod(terms.shape[k + 1:]) <= 1024)
    slices = 1 << int(math.log2(1024 // math.prod(terms.shape[axis + 1:])))
    sums = [[in_order(terms[outer][start:start + slices]) for start in range(0, terms.shape[axis], slices)]
            for outer in np.ndindex(terms.shape[:axis])]
    return blocked(np.array(sums, terms.dtype).reshape(*terms.shape[:axis], -1))


def mean_of_equal_terms(shape):
    Path("mean.uir").write_text(f"""
        %level = param slot=0 dtype=f32 shape=[]
        %y = param slot=1 dtype=f32 shape=[]
        %sample = load %level
        %image = expand %sample shape={shape}
        %sum = reduce %image op=add axes={list(range(len(shape)))}
        %mean = div %sum {math.prod(shape)}.0
        %done = store %y %mean""")
    return "mean.uir"


class LongSums(CommandTest):
    def prepare(self, shape, axes, dtype="f32"):
        """Writes sum.uir and x.npy, and gives the sums."""
        kept = [k for k in range(len(shape)) if k not in axes]
        x = np.random.default_rng(1).uniform(-1, 3, shape).astype(dtype.replace("f", "float"))
        np.save("x.npy", x)
        Path("sum.uir").write_text(f"""
            %x = param slot=0 dtype={dtype} shape={shape}
            %y = param slot=1 dtype={dtype} shape={[shape[k] for k in kept]}
            %values = load %x
            %sum = reduce %values op=add axes={axes}
            %done = store %y %sum""")
        x = x.transpose(kept + axes)
        return np.array([blocked(x[at]) for at in np.ndindex(x.shape[:len(kept)])])

    def sums(self, *flags):
        self.uirc("run", "sum.uir", "--in", "x=x.npy", "--out", "y=y.npy", *flags)
        return np.load("y.npy").ravel()

    def mean(self, shape, level, *flags):
        return float(self.uirc("run", mean_of_equal_terms(shape), "--in", f"level={level}",
                               *flags).split("=")[1])

    def test_a_short_sum_with_a_free_size_is_one_block(self):
        wanted = self.prepare([21, 45], [0, 1])
        text = Path("sum.uir").read_text().replace("[21, 45]", "[%n, 45]")
        Path("sum.uir").write_text("%n = size 22 min=21 max=23" + text)
        for way, flags in WAYS.items():
            with self.subTest(way=way):
                np.testing.assert_array_equal(self.sums(*flags), wanted)

    def test_every_back_end_follows_the_rule(self):
        for shape, axes, dtype in [([1024], [0], "f32"), ([1025], [0], "f32"), ([70001], [0], "f64"),
                                   ([40, 2500], [0, 1], "f32"), ([700, 50, 3], [0, 1], "f32"),
                                   ([3, 600, 7, 9], [1, 2, 3], "f32"), ([2100, 33], [0], "f32")]:
            wanted = self.prepare(shape, axes, dtype)
            for way, flags in WAYS.items():
                with self.subTest(shape=shape, way=way):
                    np.testing.assert_array_equal(self.sums(*flags), wanted)

    def test_blocks_of_blocks(self):
        wanted = self.prepare([1100, 520], [0, 1])
        self.assertNotEqual(wanted[0], in_order(np.load("x.npy")))
        for way in ("oracle", "plain C", "-O"):
            np.testing.assert_array_equal(self.sums(*WAYS[way]), wanted, way)

    def test_no_schedule_changes_a_bit(self):
        wanted = self.prepare([5, 9, 2500], [1, 2])
        for directives in ["split %sum.r2 a b 7", "split %sum.r2 a b 300 tail=guard",
                           "split %sum.r2 a b 48 tail=mask",
                           "fuse %sum.r1 %sum.r2 all", "unroll %sum.r2 3", "unroll %sum.r1",
                           "reorder %sum.r1 %sum.r2 %done.0\nvectorize %done.0",
                           "split %sum.r2 a b 1500\nreorder a %done.0 b",
                           "split %sum.r2 block term 1024\nrfactor block\nparallel block"]:
            Path("s.sched").write_text(f"uir-schedule 1\n{directives}\n")
            with self.subTest(directives):
                np.testing.assert_array_equal(self.sums("--schedule", "s.sched", "--backend", "oracle"),
                                              wanted)

    def test_rfactor_of_anything_but_the_blocks_needs_relaxed_math(self):
        self.prepare([5000], [0])
        Path("s.sched").write_text("uir-schedule 1\nsplit %sum.r0 block term 512\nrfactor block\n")
        self.assertIn("would change its rounding",
                      self.call(UIRC, "check", "sum.uir", "--schedule", "s.sched", status=1).stderr)
        self.uirc("check", "sum.uir", "--schedule", "s.sched", "--relaxed-math")

    def test_the_automatic_schedules_share_the_blocks_out(self):
        program = mean_of_equal_terms([4000, 6000])
        self.assertRegex(self.uirc("schedule", program, "--cpu", "avx2"), r"(?s)rfactor .*parallel ")
        self.assertRegex(self.uirc("schedule", program, "--target", "cuda"), r"(?s)rfactor .*gpu_threads ")

    def test_means_of_equal_terms(self):
        for way, flags in WAYS.items():
            with self.subTest(way):
                self.assertAlmostEqual(self.mean([1000000], 111, *flags), 111, delta=111 * 5e-5)
        for way in ("plain C", "-O"):
            self.assertEqual(self.mean([4000, 6000], 0.5, *WAYS[way]), 0.5)

    def test_a_hundred_million_terms_also_under_relaxed_math(self):
        Path("lanes.sched").write_text(
            "uir-schedule 1\nsplit %sum.r0 a lane 2\nrfactor lane\nvectorize lane\n")
        for shape, flags in [([10**8], []), ([10**4, 10**4], ["-O"]), ([10**8], ["-O", "--relaxed-math"]),
                             ([10**4, 10**4], ["-O", "--relaxed-math"]), ([10**8], ["--relaxed-math"]),
                             ([10**8], ["--schedule", "lanes.sched", "--relaxed-math"])]:
            for level in (0.1, 111):
                with self.subTest(shape=shape, flags=flags, level=level):
                    self.assertAlmostEqual(self.mean(shape, level, "--backend", "c", *flags), level,
                                           delta=level * 5e-5)

    def test_the_gradient_of_a_broadcast_is_such_a_sum(self):
        Path("spread.uir").write_text("""
            %w = param slot=0 dtype=f32 shape=[]
            %y = param slot=1 dtype=f32 shape=[30, 500]
            %weight = load %w
            %done = store %y %weight""")
        incoming = np.random.default_rng(2).uniform(0, 1, [30, 500]).astype(np.float32)
        np.save("d_y.npy", incoming)
        self.uirc("grad", "spread.uir", "--wrt", "w", "-o", "back.uir")
        self.uirc("run", "back.uir", "--in", "d_y=d_y.npy", "--out", "d_w=d_w.npy")
        self.assertEqual(np.load("d_w.npy"), blocked(incoming))


if __name__ == "__main__":
    unittest.main()
