"""Each limit in docs/commands.md, under a cap of 2 GB on memory, which ASan cannot start under.

The server's are in tests/serve/, the language server's in tests/lsp/, and the sandbox's in test_sandbox.py.
"""
import io
import json
import resource
import struct
import subprocess
import unittest
import zipfile
import zlib
from pathlib import Path

from PIL import Image

import numpy as np

from coursework import RIGHT, column, hand_in, zipped
from harness import UIRC, CommandTest

MIB = 1 << 20
SOURCE = 16 * MIB


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (200, 200))  # against a hang; it measures nothing


def png(width, height):
    """The header of 16-bit RGBA, and hardly any pixels."""
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 16, 6, 0, 0, 0))
            + chunk(b"IDAT", zlib.compress(bytes(100))) + chunk(b"IEND", b""))


def jpeg(side, progressive):
    file = io.BytesIO()
    Image.new("RGB", (8, 8)).save(file, "JPEG", progressive=progressive)
    return file.getvalue().replace(b"\x08\0\x08\0\x08\x03", struct.pack(">BHHB", 8, side, side, 3))


def npy(shape):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(16)


class LimitTest(CommandTest):
    def capped(self, *words, status=0):
        done = subprocess.run([UIRC, *words], stdin=subprocess.DEVNULL, capture_output=True, env=self.env,
                              text=True, preexec_fn=cap)
        self.assertEqual(done.returncode, status, (done.stdout + done.stderr)[-2000:])
        return done.stdout + done.stderr

    def past(self, words, cause, status=2, longest=1500):
        message = self.capped(*words, status=status)
        self.assertLess(len(message), longest)
        self.assertIn(cause, message)


class Programs(LimitTest):
    def check(self, text, cause, *flags, **options):
        Path("a.uir").write_text(text)
        self.past(["check", "a.uir", *flags], cause, status=1, **options)

    def test_an_endless_file_in_any_place(self):
        Path("a.uir").write_text(RIGHT)
        for command in ("check", "fmt", "run", "emit"):
            self.past([command, "/dev/zero"], "the limit is 16 MiB", status=1)
        self.past(["emit", "a.uir", "--schedule", "/dev/zero"], "the limit is 16 MiB", status=1)
        self.past(["run", "a.uir", "--in", "x=/dev/zero"], "neither text")
        self.past(["grade", "conv1d-valid", "/dev/zero"], "256.0 KiB", status=1)
        self.past(["grade-class", "/dev/zero", "conv1d-valid", "-o", "marks"], "not a folder or a whole zip")

    def test_the_longest_source_and_one_byte_more(self):
        Path("a.uir").write_text("#" * SOURCE)
        self.assertEqual(self.capped("check", "a.uir"), "ok\n")
        self.check("#" * (SOURCE + 1), "the limit is 16 MiB")

    def test_one_long_line(self):
        self.check("%a = " + "x" * (SOURCE - 9), "there is no op")
        self.check("%a = add" + " 1" * (SOURCE // 2 - 9), "the limit is 1000000 words")
        self.check("%a = const " + "[" * (SOURCE - 20), "the limit on rank is 16")
        self.check("%a = alloc dtype=u8 shape=[" + " 1" * (SOURCE // 2 - 20) + "]", "1000000 words")

    def test_a_million_errors(self):
        names = "%a = group" + "".join(f" %{n}" for n in range(900_000))
        for text in ("?\n" * (SOURCE // 2), "%a=b\n" * 1_000_000, names):
            self.check(text, "and 901 more", longest=40_000)
        Path("a.uir").write_text("".join(f"%a{n} = sqrt 4\n" for n in range(5000)))
        listed = json.loads(self.capped("check", "a.uir", "--json", status=1))["diagnostics"]
        self.assertEqual([entry["code"] for entry in listed], ["type"] * 1000 + ["limit"])

    def test_too_many_warnings_are_no_error(self):
        Path("a.uir").write_text("".join(f"%a{n} = const 4\n" for n in range(5000)))
        listed = json.loads(self.capped("check", "a.uir", "--json"))["diagnostics"]
        self.assertEqual([entry["code"] for entry in listed], ["unused"] * 1000)

    def test_deep_loops(self):
        def nest(depth):
            steps = "".join(f"%i{n} = range 1\n%v{n + 1} = add %v{n} %i{n}\n" for n in range(depth))
            ends = "".join(f"%e{n} = end %e{n + 1} %i{n}\n" for n in reversed(range(depth)))
            return (f"%y = param slot=0 dtype=i32 shape=[]\n%v0 = const 7\n{steps}"
                    f"%e{depth} = store %y %v{depth}\n{ends}")
        Path("a.uir").write_text(nest(64))
        self.assertEqual(self.capped("run", "a.uir", "--backend", "oracle"), "y = 7\n")
        for depth in (65, 20_000):
            self.check(nest(depth), "the limit is 64 nested loops")

    def test_schedules(self):
        Path("a.uir").write_text(RIGHT)
        for text, cause in (("unroll %i\n" * 1_000_000, "the limit is 100000 directives"),
                            ("#" * SOURCE + "\nunroll %i\n", "the limit is 16 MiB")):
            Path("a.sched").write_text("uir-schedule 1\n" + text)
            self.past(["emit", "a.uir", "--schedule", "a.sched"], cause, status=1)

    def test_buffers_beyond_the_cap(self):
        self.past(["run", self.copier("f64", "[1000000000]")], "would take 14.9 GiB", status=1)
        self.past(["draw", "copy.uir", "--view", "access"], "too large to draw", status=1)


class Data(LimitTest):
    def test_a_tiny_file_that_claims_a_huge_size(self):
        program = self.copier("f32", "[%h, %w]")
        for name, contents, cause in (
                ("x.png", png(2**31 - 1, 2**31 - 1), "2^27 pixels"),
                ("x.png", png(2**27, 1), "truncated"),
                ("x.png", png(11_000, 11_000), "PNG cannot be read"),
                ("x.jpg", jpeg(65_000, False), "2^27 pixels"),
                ("x.jpg", jpeg(11_000, False), "JPEG cannot be read"),
                ("x.jpg", jpeg(11_000, True), "JPEG cannot be read"),
                ("x.ppm", b"P6 99999999999 99999999999 255\n", "2^27 pixels"),
                ("x.ppm", b"P6 11000 11000 255\n", "truncated"),
                ("x.npy", npy((2**40, 2**40)), "2^31 - 1 elements"),
                ("x.npy", npy((40_000, 50_000)), "cut short"),
                ("x.npy", b"\x93NUMPY\2\0\xff\xff\xff\xff{", "cut short")):
            with self.subTest(name=name, cause=cause):
                Path(name).write_bytes(contents)
                self.past(["run", program, "--in", f"x={name}"], cause)

    def test_a_huge_file_is_not_read(self):
        for shape, count, cause, status in (("[%h]", 17 << 28, "the limit is 16.0 GiB", 2),
                                            ("[%h]", 3 << 28, "would take", 1),
                                            ("[4]", 3 << 28, "has shape", 2),
                                            ("[%h]", 1 << 31, "2^31 - 1", 2)):
            with open("x.npy", "wb") as sparse:
                np.lib.format.write_array_header_1_0(sparse, {"descr": "<f4", "fortran_order": False,
                                                              "shape": (count,)})
                sparse.truncate(sparse.tell() + 4 * count)
            self.past(["run", self.copier("f32", shape), "--in", "x=x.npy"], cause, status=status)

    def test_long_texts(self):
        for text, cause in (("[" + " " * SOURCE + "1]", "the limit is 16 MiB"),
                            ("[" * 100_000 + "1" + "]" * 100_000, "the limit on rank is 16"),
                            ("1\n" + "x" * MIB, "line 2")):
            Path("x.txt").write_text(text)
            self.past(["run", self.copier("f32", "[%h]"), "--in", "x=x.txt"], cause)


class Coursework(LimitTest):
    def test_toml(self):
        for text, cause in (("a = " + "[" * 100_000, "depth of 256"),
                            ("a" + ".a" * 5000 + " = 1", "needs the line: version"),
                            ("a" + ".a" * 200_000 + " = 1", "the limit is 5000"),
                            ("#" * (MIB + 1), "the limit is 1.0 MiB")):
            hand_in("task", {"exercise.toml": text})
            self.past(["grade", "./task", "/dev/null"], cause)

    def test_json(self):
        deep = '{"version": 1, "deep": ' + "[" * 500_000 + "]" * 500_000 + ', "a": 1, "b": 2}\n'
        hand_in(".", {"course/progress.json": deep, "marks/journal.jsonl": '{"uirc_journal":1}\n' + deep,
                      "class/ann.uir": RIGHT})
        self.past(["learn", "--workspace", "course", "--status"], "the limit is 100 levels")
        marked = self.capped("grade-class", "class", "conv1d-valid", "-o", "marks")
        self.assertIn("1 submission graded", marked)

    def test_json_with_very_many_keys_or_objects(self):
        """If each were compared with all before it, this would run into the cap on time."""
        wide = {"keys": {f"{n}": 0 for n in reversed(range(500_000))}, "objects": [{}] * 500_000}
        hand_in(".", {"course/progress.json": json.dumps({"version": 1} | wide), "class/ann.uir": RIGHT,
                      "marks/journal.jsonl": '{"uirc_journal":1}\n' + json.dumps(wide["keys"]) + "\n"})
        self.capped("learn", "--workspace", "course", "--status")
        marked = self.capped("grade-class", "class", "conv1d-valid", "-o", "marks")
        self.assertIn("1 submission graded", marked)

    def test_a_students_bomb_spoils_only_that_zip(self):
        nested = zipped({"a.uir": RIGHT})
        for _ in range(3):
            nested = zipped({"inner.zip": nested})
        hand_in("class.zip", {"ann.uir": RIGHT, "deep.zip": nested,
                              "large.zip": zipped({f"{n}.uir": bytes(MIB) for n in range(33)}),
                              "many.zip": zipped({f"{n}.uir": "" for n in range(2001)})})
        self.assertLess(len(self.capped("grade-class", "class.zip", "conv1d-valid", "-o", "marks", status=1)),
                        1500)
        notes = column("Notes")
        self.assertEqual(float(column("conv1d-valid")["ann"]), 100)
        for student, cause in (("deep", "3 deep"), ("large", "32.0 MiB"), ("many", "2000 entries")):
            self.assertIn(cause, notes[student])

    def test_a_download_that_is_a_bomb(self):
        with zipfile.ZipFile("class.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as download:
            for n in range(2100):
                download.writestr(f"{n}.uir", bytes(MIB // 2 + 1))
        self.past(["grade-class", "class.zip", "conv1d-valid", "-o", "marks"], "more than 1.0 GiB")


if __name__ == "__main__":
    unittest.main()
