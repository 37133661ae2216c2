"""Programs of block and thread loops must run on the simulator with no race, and give the oracle's bits.

The random ones mix all that the emitter has to decide: who touches which element of shared and global
buffers, loops and guards around barriers, neighbouring accesses, and values that pass from kernel to kernel.
SEEDS=FIRST:COUNT in the environment runs other seeds.
"""
import os
import random
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "uirc"))
from harness import UIRC, CommandTest  # noqa: E402

BLOCKS, ROWS, COLUMNS, LANES = 2, 18, 20, 4


class Writer:
    """Ties each access to the effect before it and to the loops around it, so that all runs as written."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.last = ""
        self.loops = []
        self.values = ["1"]  # those in scope
        self.dtypes = {}
        self.params = [self.buffer(f"param slot={slot}", BLOCKS) for slot in range(3)]
        self.globals = self.params + [self.buffer("alloc", BLOCKS)]
        self.block = None

    def line(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}\n")
        return f"%v{len(self.lines) - 1}"

    def buffer(self, head, *leading):
        dtype = self.random.choice(["u8", "i16", "i32", "i64"])
        name = self.line(f"{head} dtype={dtype} shape={[*leading, ROWS, COLUMNS, LANES]}")
        self.dtypes[name] = dtype
        return name

    def view(self, buffer, place):
        ties = " ".join([self.last, *self.loops]).strip()
        now = self.line(f"after {buffer} {ties}") if ties else buffer
        block = [self.block or 0] if buffer in self.globals else []
        return self.line(f"shrink {now} {' '.join(map(str, block + place))} shape=[]")

    def load(self, buffer, place):
        return self.line(f"cast {self.line(f'load {self.view(buffer, place)}')} dtype=i32")

    def store(self, buffer, place, parts, gate=""):
        total = self.line(f"const {self.random.randrange(100)}")
        for part in parts + self.values[-3:]:
            total = self.line(f"add {self.line(f'mul {total} 3')} {part}")
        value = self.line(f"cast {total} dtype={self.dtypes[buffer]}")
        self.last = self.line(f"store {self.view(buffer, place)} {value} {gate}")

    def loop(self, extent, kind, body):
        if self.random.random() < 0.2:
            extent = self.line(f"sub {extent} {self.line(f'and {self.random.choice(self.values)} 1')}")
        counter = self.line(f"range {extent} kind={kind}")
        outer_values = self.values
        self.loops.append(counter)
        self.values = outer_values + [counter]
        body(counter)
        self.loops.pop()
        self.values = outer_values
        self.last = self.line(f"end {self.last} {counter}")

    def anywhere(self):
        return [self.random.choice([0, extent - 1]) for extent in (ROWS, COLUMNS, LANES)]

    def thread_work(self, buffers, i, j):
        def element():
            if self.random.random() < 0.7:
                return [i, j]
            return self.random.choice([[self.line(f"sub {ROWS - 1} {i}"), j], [i, self.line(f"xor {j} 1")]])

        def clamped(place):
            return [place[0], self.line(f"min {place[1]} {COLUMNS - 1}") if place[1] != j else j]

        target, own = self.random.choice(buffers), [element()[0], j]
        sources = [(b, own if b == target else clamped(element())) for b in self.random.sample(buffers, 2)]
        gate = self.line(f"cmplt {j} 11") if self.random.random() < 0.2 else ""
        for lane in self.random.sample(range(LANES), self.random.choice([2, 4, 4])):
            source_lane = lane if self.random.random() < 0.8 else self.random.randrange(LANES)
            self.store(target, own + [lane], [self.load(b, at + [source_lane]) for b, at in sources], gate)

    def block_work(self, buffers, depth=0):
        if self.random.random() < 0.7:
            buffers = buffers + [self.buffer(f"alloc {self.loops[-1]}")] * 3
        for _ in range(self.random.randint(1, 3)):
            choice = self.random.random()
            if choice < 0.1 and depth < 2:
                odd = self.line(f"cast {self.line(f'and {self.random.choice(self.values)} 1')} dtype=bool")
                for test in (odd, self.line(f"not {odd}")):
                    bound = self.line(f"cast {test} dtype=i32")
                    self.loop(bound, "serial", lambda _: self.block_work(buffers, depth + 1))
            elif choice < 0.3 and depth < 2:
                self.loop(self.random.choice([1, 2]), "serial", lambda _: self.block_work(buffers, depth + 1))
            elif choice < 0.4:
                self.serial_work(buffers)
            else:
                rows, columns = self.random.choice([(ROWS, COLUMNS)] * 3 + [(ROWS, 16), (3, 7)])
                self.loop(rows, "thread", lambda i: self.loop(
                    columns, "thread", lambda j: self.thread_work(buffers, i, j)))

    def serial_work(self, buffers):
        self.values = self.values + [self.load(self.random.choice(buffers), self.anywhere())]
        self.store(self.random.choice(buffers), self.anywhere(), [])

    def kernel(self, block):
        self.block = block
        self.block_work(self.globals)
        self.block = None

    def host_work(self, depth=0):
        for _ in range(2 if depth else 4):
            choice = self.random.random()
            if choice < 0.2 and depth == 0:
                self.loop(2, "serial", lambda _: self.host_work(1))
            elif choice < 0.4:
                self.serial_work(self.globals)
            elif choice < 0.5:
                self.loop(1, "serial", lambda _: self.block_work(self.globals))
            else:
                self.loop(BLOCKS, "block", self.kernel)


# Each of `steps` rounds has `blocks` blocks mirror 64 elements of their rows, by way of two allocs.
MIRROR = """%n = param slot=0 dtype=i32 shape=[2]
%y = param slot=1 dtype=i32 shape=[1500, 64]
%steps_at = shrink %n 0 shape=[]
%blocks_at = shrink %n 1 shape=[]
%steps = load %steps_at
%blocks = load %blocks_at
%step = range %steps
%b = range %blocks kind=block
%row = min %b 1499
%real = cmplt %b 1500
%line = alloc %b dtype=i32 shape=[{line}]
%y_now = after %y %step
%i = range 64 kind=thread
%own = alloc %i dtype=i32 shape=[{own}]
%own_at = shrink %own %i shape=[]
%zero = load %own_at
%mark = add %zero %i
%marked = store %own_at %mark
%own_now = after %own_at %marked
%kept = load %own_now
%sum = add %kept %b
%line_at = shrink %line %i shape=[]
%before = load %line_at
%term = add %before %sum
%put = store %line_at %term
%filled = end %put %i
%full = after %line %filled
%j = range 64 kind=thread
%mirrored = sub 63 %j
%full_at = shrink %full %mirrored shape=[]
%out = load %full_at
%y_at = shrink %y_now %row %j shape=[]
%new = add %out %step
%write = store %y_at %new %real
%written = end %write %j
%all_blocks = end %written %b
%done = end %all_blocks %step
"""


class BlockPrograms(CommandTest):
    def mirror(self, steps, blocks, line=64, own=64):
        Path("p.uir").write_text(MIRROR.format(line=line, own=own))
        self.uirc("run", "p.uir", "--backend", "cuda-sim", "--check", "--in", f"n=[{steps}, {blocks}]")
        return self.call(UIRC, "emit", "p.uir", "--target", "cuda")

    def test_loaded_bounds_decide_the_launches_and_the_tiles(self):
        self.assertIn("grid = 1024;", self.mirror(1, 1100).stdout)
        self.mirror(3, 2)
        self.mirror(-1, 2)
        self.mirror(2, -1)

    def test_allocs_too_large_for_their_places(self):
        notes = self.mirror(2, 3, line=50000, own=3000).stderr
        self.assertRegex(notes, "%line.* in global memory")
        self.assertRegex(notes, "%own.* in global memory")

    def test_partial_results_are_not_merged_into_unwritten_memory(self):
        Path("p.uir").write_text("%x = param slot=0 dtype=bool shape=[2, 2]\n%v = load %x\n"
                                 "%wide = expand %v shape=[2, 2, 2]\n%bin = cast %wide dtype=i32\n"
                                 "%any = scatter %bin %v shape=[2] op=or\n%done = store %x %any\n")
        Path("p.sched").write_text("uir-schedule 1\nsplit %any.r2 outer inner 8 tail=peel\n"
                                   "gpu_fold %any.r1 2\nrfactor outer\n")
        self.uirc("run", "p.uir", "--schedule", "p.sched", "--backend", "cuda-sim", "--check")

    def test_a_fold_in_a_short_last_tile_reads_no_unwritten_memory(self):
        Path("p.uir").write_text("%x = param slot=0 dtype=i32 shape=[2, 3]\n"
                                 "%y = param slot=1 dtype=i32 shape=[3]\n%v = load %x\n"
                                 "%sum = reduce %v op=add axes=[0]\n%done = store %y %sum\n")
        Path("p.sched").write_text("uir-schedule 1\nsplit %done.0 tile column 2 tail=guard\n"
                                   "reorder tile %sum.r0 column\ngpu_blocks tile\ngpu_fold %sum.r0\n")
        self.assertEqual(self.uirc("run", "p.uir", "--schedule", "p.sched", "--backend", "cuda-sim",
                                   "--in", "x=[[1, 2, 3], [10, 20, 30]]"), "y = [11, 22, 33]\n")

    def test_random_programs(self):
        first, count = map(int, os.environ.get("SEEDS", "0:10").split(":"))
        for seed in range(first, first + count):
            with self.subTest(seed=seed):
                writer = Writer(seed)
                writer.host_work()
                Path("p.uir").write_text("".join(writer.lines))
                self.uirc("run", "p.uir", "--backend", "cuda-sim", "--check")


if __name__ == "__main__":
    unittest.main()
