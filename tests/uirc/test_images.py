"""Images, against Pillow's reading and writing of them."""
import struct
import unittest
import zlib
from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from harness import WORKLOADS, CommandTest

RGBA = np.random.default_rng(1).integers(0, 256, (9, 14, 4), np.uint8)
RGB = RGBA[..., :3]
GREY = RGBA[..., 0]


def saved(pixels, name="x.png", **options):
    Image.fromarray(pixels).save(name, **options)
    return name


def interlaced_png(pixels):
    """Pillow reads Adam7, but does not write it."""
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    passes = [pixels[::8, ::8], pixels[::8, 4::8], pixels[4::8, ::4], pixels[::4, 2::4], pixels[2::4, ::2],
              pixels[::2, 1::2], pixels[1::2]]
    rows = b"".join(b"\0" + row.tobytes() for part in passes for row in part)
    header = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 1)
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


class Images(CommandTest):
    def seen(self, name, dtype, shape):
        """What a param sees of the file, which is also written back as y.png."""
        self.uirc("run", self.copier(dtype, shape), "--in", f"x={name}",
                  "--out", "x=x.npy", "--out", "y=y.png")
        return np.load("x.npy")

    def test_png_with_one_to_four_channels_in_and_out(self):
        for channels in (1, 2, 3, 4):
            pixels = RGBA[..., :channels].squeeze()
            assert_array_equal(self.seen(saved(pixels), "u8", f"[%h, %w, {channels}]").squeeze(), pixels)
            assert_array_equal(Image.open("y.png"), pixels)

    def test_planar(self):
        assert_array_equal(self.seen(saved(RGB), "u8", "[3, %h, %w]"), RGB.transpose(2, 0, 1))
        assert_array_equal(Image.open("y.png"), RGB)

    def test_16_bits(self):
        deep = GREY.astype(np.uint16) * 256 + RGBA[..., 1]
        assert_array_equal(self.seen(saved(deep), "u16", "[%h, %w]"), deep)
        assert_array_equal(Image.open("y.png"), deep)
        assert_allclose(self.seen("x.png", "f32", "[%h, %w]"), deep / 65535, rtol=1e-7)
        self.refused(["run", self.copier("u8", "[%h, %w]"), "--in", "x=x.png"], "65535", "u8")

    def test_a_palette_and_one_bit_a_pixel(self):
        indexed = Image.fromarray(RGB).quantize(16)
        indexed.save("x.png")
        assert_array_equal(self.seen("x.png", "u8", "[%h, %w, 3]"), indexed.convert("RGB"))
        assert_array_equal(self.seen(saved(GREY > 127), "u8", "[%h, %w]"), (GREY > 127) * 255)

    def test_floats_see_0_to_1(self):
        assert_allclose(self.seen(saved(RGB), "f32", "[%h, %w, 3]"), RGB / 255, rtol=1e-7)
        assert_array_equal(Image.open("y.png"), RGB)

    def test_a_2d_param_sees_the_luma(self):
        assert_allclose(self.seen(saved(RGB), "f64", "[%h, %w]"), RGB @ [0.299, 0.587, 0.114] / 255)

    def test_jpeg(self):
        for pixels, shape in ((RGB, "[%h, %w, 3]"), (GREY, "[%h, %w]")):
            got = self.seen(saved(pixels, "x.jpg", subsampling=0), "u8", shape)
            assert_allclose(got.astype(int), np.array(Image.open("x.jpg"), int), atol=2)

    def test_an_interlaced_png_and_a_progressive_jpeg(self):
        Path("x.png").write_bytes(interlaced_png(RGB))
        assert_array_equal(self.seen("x.png", "u8", "[%h, %w, 3]"), RGB)
        assert_array_equal(self.seen(saved(RGB, "x.jpg", progressive=True), "u8", "[%h, %w, 3]"),
                           self.seen(saved(RGB, "plain.jpg"), "u8", "[%h, %w, 3]"))

    def test_a_photo_is_turned_as_its_exif_tag_says(self):
        for name, byte_order in (("x.jpg", ">"), ("x.png", "<")):
            for orientation in range(10):  # 0 and 9 mean nothing
                with self.subTest(name=name, orientation=orientation):
                    exif = Image.Exif()
                    exif.endian = byte_order
                    exif[0x0112] = orientation
                    got = self.seen(saved(RGB, name, exif=exif, subsampling=0), "u8", "[%h, %w, 3]")
                    shown = np.array(ImageOps.exif_transpose(Image.open(name)), int)
                    assert_allclose(got.astype(int), shown, atol=2)

    def test_a_pgm_with_crlf_in_its_header(self):
        Path("x.pgm").write_bytes(b"P5\r\n2 1\r\n255\r\n\1\2")
        assert_array_equal(self.seen("x.pgm", "u8", "[%h, %w]"), [[1, 2]])

    def test_a_sample_past_the_stated_highest(self):
        for pgm in (b"P5 1 1 100\n\xc8", b"P2 1 1 100 200"):
            Path("x.pgm").write_bytes(pgm)
            self.refused(["run", self.copier("i8", "[%h, %w]"), "--in", "x=x.pgm"], "200", "highest is 100")

    def test_pgm_and_ppm(self):
        assert_array_equal(self.seen(saved(GREY, "x.pgm"), "u8", "[%h, %w]"), GREY)
        assert_array_equal(self.seen(saved(RGB, "x.ppm"), "u8", "[%h, %w, 3]"), RGB)
        Path("x.pgm").write_text("P2\n# a comment\n3 1\n4\n0 1 4\n")
        assert_array_equal(self.seen("x.pgm", "f32", "[%h, %w]"), [[0, 0.25, 1]])

    def test_a_blur_takes_its_sizes_from_the_file(self):
        self.uirc("run", WORKLOADS / "blur3.uir", "--in", f"a={saved(GREY)}", "--out", "out=y.png")
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(GREY, 1, "edge"), (3, 3))
        assert_array_equal(Image.open("y.png"), windows.mean((2, 3)).round())

    def test_a_truncated_image(self):
        for name in ("x.png", "x.jpg", "x.ppm"):
            whole = Path(saved(RGB, name)).read_bytes()
            Path(name).write_bytes(whole[:-40])
            self.refused(["run", self.copier("u8", "[%h, %w]"), "--in", f"x={name}"], name, "truncated")

    def test_an_oversized_image(self):
        png = bytearray(Path(saved(GREY)).read_bytes())
        png[16:24] = struct.pack(">II", 60000, 50000)
        png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
        Path("x.png").write_bytes(png)
        Path("x.pgm").write_text("P5 60000 50000 255\n")
        for name in ("x.png", "x.pgm"):
            self.refused(["run", self.copier("u8", "[%h, %w]"), "--in", f"x={name}"],
                         "too large", "60000 by 50000")

    def test_a_wrong_number_of_channels(self):
        program = self.copier("u8", "[%h, %w, 3]")
        self.refused(["run", program, "--in", f"x={saved(GREY)}"], "has 1 channel", "takes 3 channels")
        self.refused(["run", program, "--in", f"x={saved(RGBA)}"], "has 4 channels", "takes 3 channels")


if __name__ == "__main__":
    unittest.main()
