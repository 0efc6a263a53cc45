"""TIFF and BMP are read as OpenCV reads them, and OpenCV reads the TIFF and PNG that are written."""

import os
import struct
import unittest
import zlib
from typing import Any

from common import HAS_TIFF, InFolder, NDArray, as_opencv_reads, cv2, main, noise, np


def tiled_bigtiff(image: NDArray[Any], side: int = 16) -> bytes:
    """Of one channel, with deflate. OpenCV writes neither tiles nor BigTIFF."""
    padded = np.pad(image, [(0, -length % side) for length in image.shape])
    tiles = [
        zlib.compress(padded[top:, left:][:side, :side].tobytes())
        for top in range(0, image.shape[0], side)
        for left in range(0, image.shape[1], side)
    ]
    sizes = np.array([len(tile) for tile in tiles], "<u8")
    offsets = (16 + 2 * sizes.nbytes + np.cumsum(sizes) - sizes).astype("<u8")
    body: bytes = offsets.tobytes() + sizes.tobytes() + b"".join(tiles)
    tags = {256: image.shape[1], 257: image.shape[0], 258: 8 * image.itemsize, 259: 8, 262: 1, 322: side}
    tags |= {323: side, 324: 16, 325: 16 + sizes.nbytes, 339: 3 if image.dtype.kind == "f" else 1}
    entries = [
        struct.pack("<HHQQ", tag, 16, len(tiles) if tag in (324, 325) else 1, value)
        for tag, value in tags.items()
    ]
    header = struct.pack("<2sHHHQ", b"II", 43, 8, 0, 16 + len(body))
    return header + body + struct.pack("<Q", len(entries)) + b"".join(entries) + bytes(8)


def bmp(bits: int, coding: int, table: bytes, pixels: bytes, rows: int = 6) -> bytes:
    start = 54 + len(table)
    fields = (start + len(pixels), 0, start, 40, 7, rows, 1, bits, coding, len(pixels), 0, 0, 0, 0)
    return b"BM" + struct.pack("<4I2i2H6I", *fields) + table + pixels


class Formats(InFolder):
    def check_all_are_read_alike(self, count: int) -> None:
        paths = sorted(self.folder.iterdir())
        self.assertEqual(len(paths), count)
        self.shell("sluice run scale --each . -o 'out/{}.npy'")
        for path in paths:
            with self.subTest(path.name):
                got, expected = np.load(self.folder / f"out/{path.stem}.npy"), as_opencv_reads(path)
                self.assertEqual((got.dtype, got.shape), (expected.dtype, expected.shape))
                np.testing.assert_array_equal(got, expected)

    @unittest.skipUnless(HAS_TIFF, "this build has no TIFF")
    def test_tiff_is_read_as_by_opencv(self) -> None:
        compressions = {"none": 1, "lzw": 5, "jpeg": 7, "deflate": 8, "packbits": 32773}
        for dtype in (np.uint8, np.uint16, np.float32):
            for shape in ((64, 83), (64, 83, 3), (64, 83, 4)):
                image, stem = noise(shape, dtype), f"{dtype.__name__}-{'x'.join(map(str, shape))}"
                for name, number in compressions.items():
                    if name == "jpeg" and (dtype != np.uint8 or shape[-1] == 4):
                        continue
                    path = str(self.folder / f"{stem}-{name}.tif")
                    # 278 is the tag of the rows in a strip, which JPEG wants a multiple of 8.
                    self.assertTrue(cv2.imwrite(path, image, [cv2.IMWRITE_TIFF_COMPRESSION, number, 278, 16]))
            pages = [noise((20, 30), dtype, seed) for seed in range(3)]
            cv2.imwritemulti(str(self.folder / f"{stem}-pages.tif"), pages)
            (self.folder / f"{stem}-tiles.tif").write_bytes(tiled_bigtiff(noise((50, 70), dtype)))
        self.check_all_are_read_alike(44)

    @unittest.skipUnless(HAS_TIFF, "this build has no TIFF")
    def test_floats_in_opencvs_default_coding_stay_floats(self) -> None:
        cv2.imwrite(str(self.folder / "a.tif"), 900 * noise((20, 30, 3), np.float32))
        self.shell("sluice run scale a.tif -o a.npy")
        expected = as_opencv_reads(self.folder / "a.tif")
        np.testing.assert_allclose(np.load(self.folder / "a.npy"), expected, atol=900e-6)

    def test_flat_colours_and_patterns_make_small_pngs(self) -> None:
        red = np.full((600, 600, 3), (255, 0, 0), np.uint8)
        for image in (red, np.tile(noise((600, 12)), 100)):
            np.save(self.folder / "a.npy", image)
            self.shell("sluice run scale a.npy -o a.png")
            self.assertLess((self.folder / "a.png").stat().st_size, image.size / 25)

    def test_dtype_leaves_a_bmp_of_that_name_a_picture(self) -> None:
        cv2.imwrite(str(self.folder / "a.bmp"), np.ones((3, 5), np.uint8))
        done = self.shell("printf %015d 0 >b; sluice run add,sum a.bmp b --dtype uint8 --shape 3,5")
        self.assertEqual(int(done.stdout), 15 * (1 + ord("0")))

    def test_bmp_is_read_as_by_opencv(self) -> None:
        for shape in ((9, 13), (9, 13, 3), (9, 13, 4)):
            cv2.imwrite(str(self.folder / f"written-{shape[-1]}.bmp"), noise(shape))
        files = {}
        for bits in (1, 4, 8, 16, 24, 32):
            palette = noise((4 << bits if bits <= 8 else 0,)).tobytes()
            pixels = noise((6, (7 * bits + 31) // 32 * 4)).tobytes()
            files[f"{bits}"] = bmp(bits, 0, palette, pixels)
            files[f"{bits}-top-down"] = bmp(bits, 0, palette, pixels, -6)
        files["565"] = bmp(16, 3, struct.pack("<3I", 0xF800, 0x7E0, 0x1F), noise((96,)).tobytes())
        files["runs"] = bmp(8, 1, noise((1024,)).tobytes(), b"\4\7\0\3\1\2\3\0\0\0" * 6 + b"\0\1")
        files["runs-of-4"] = bmp(4, 2, noise((64,)).tobytes(), b"\3\x71\0\4\x12\x34\0\0" * 6 + b"\0\1")
        for name, content in files.items():
            (self.folder / f"{name}.bmp").write_bytes(content)
        self.check_all_are_read_alike(18)

    def test_a_large_png_is_read_back_and_does_not_depend_on_the_cores(self) -> None:
        image = noise((1500, 2100, 3), np.uint16)
        image[400:900] = (image[400:900] > 30000) * 65535
        np.save(self.folder / "a.npy", image)
        self.shell("sluice run scale a.npy -o all.png")
        self.shell(f"taskset -c {min(os.sched_getaffinity(0))} sluice run scale a.npy --chunk 7 -o one.png")
        self.shell("cmp all.png one.png")
        np.testing.assert_array_equal(as_opencv_reads(self.folder / "all.png"), image)

    @unittest.skipUnless(HAS_TIFF, "this build has no TIFF")
    def test_three_axes_are_pages_unless_the_input_was_a_picture(self) -> None:
        image = noise((20, 30, 3), np.uint16)
        np.save(self.folder / "array.npy", image)
        cv2.imwrite(str(self.folder / "picture.png"), image[..., ::-1])
        for source, pages in (("array.npy", 20), ("array.tif", 20), ("picture.png", 1), ("picture.tif", 1)):
            output = self.folder / (source[:-4] + ".tif")
            self.shell(f"sluice run scale,scale {source} -o {output}")
            self.assertEqual(cv2.imcount(str(output)), pages)
            np.testing.assert_array_equal(as_opencv_reads(output), image)
        for name in ("box", "canny", "maxpool", "scale,box"):
            self.refused(f"sluice run {name} array.tif -o out.tif", "is a volume of 20 pages")

    @unittest.skipUnless(HAS_TIFF, "this build has no TIFF")
    def test_tiff_streams_both_ways(self) -> None:
        peaks = []
        for rows in (12_000, 48_000):
            line = f"head -c {rows * 16384} /dev/zero | sluice run scale - --dtype uint8 --shape {rows},16384"
            self.shell(f"{line} -o large.tif")
            peaks.append(self.peak_bytes("sluice run scale large.tif -o large.tif --pinned-memory 32MiB"))
        self.assertLess(peaks[1] - peaks[0], 140 << 20)

    def test_float16_is_read_in_either_byte_order(self) -> None:
        values = np.arange(0x7C01, dtype=np.uint16).view(np.float16)
        for order in "<>":
            np.save(self.folder / "half.npy", values.astype(order + "f2"))
            self.shell("sluice run scale half.npy --by -1 -o out.npy")
            result = np.load(self.folder / "out.npy")
            self.assertEqual(result.dtype, np.float32)
            np.testing.assert_array_equal(result, -values.astype(np.float32))


if __name__ == "__main__":
    main()
