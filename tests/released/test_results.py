"""What commands.txt cannot show by a status alone. Later changes may add tests, and never edit one."""

import json
import os
import struct
import unittest

from shell import Shell, npy

# Of samples/colour.bmp, whose rows lie bottom up and whose colours lie blue first.
PIXELS = bytes([9, 8, 7, 12, 11, 10, 3, 2, 1, 6, 5, 4])


def has(feature: str) -> bool:
    return os.environ.get(f"SLUICE_HAS_{feature}", "1") == "1"


def piped(name: str) -> list[str]:
    """For `under`: the command gets that file through a pipe."""
    return ["sh", "-c", f'cat {name} | "$@"', "sh"]


class Results(Shell):
    def floats(self, name: str, shape: list[int], *values: float) -> None:
        self.write(name, npy(shape) + struct.pack(f"<{len(values)}f", *values))

    def result(self, line: str) -> bytes:
        self.output(f"run {line} -o result.raw")
        return (self.folder / "result.raw").read_bytes()

    def values(self, line: str) -> list[float]:
        return [value for value, in struct.iter_unpack("<f", self.result(line))]

    def test_heat_kmeans_and_fir_keep_their_results_and_defaults(self) -> None:
        self.floats("plate.npy", [1, 3], 0, 8, 0)
        self.assertEqual(self.values("heat plate.npy --steps 1 --rate 0.25"), [2, 4, 2])
        self.floats("rod.npy", [1, 40], 8, *[0] * 39)
        self.assertEqual(self.values("heat rod.npy"), self.values("heat rod.npy --steps 100 --rate 0.1"))

        self.floats("points.npy", [4, 1], 0, 10, 2, 12)
        self.assertEqual(self.values("kmeans points.npy --clusters 2 --iterations 1"), [1, 11])
        self.floats("many.npy", [1000, 1], *range(1000))
        spelt_out = self.values("kmeans many.npy --clusters 16 --iterations 20")
        self.assertEqual(self.values("kmeans many.npy"), spelt_out)

        self.floats("signal.npy", [3], 1, 2, 3)
        self.floats("taps.npy", [2], 1, 10)
        self.assertEqual(self.values("fir signal.npy taps.npy"), [1, 12, 23])
        self.assertEqual(self.values("fir:every=2,scale:by=2 signal.npy taps.npy"), [2, 46])

    def test_each_prints_a_name_a_tab_and_a_result_and_keeps_going(self) -> None:
        (self.folder / "in").mkdir()
        self.floats("in/a.npy", [2], 1, 2)
        self.floats("in/c.npy", [1], 5)
        self.assertEqual(self.output("run sum --each in"), "in/a.npy\t3\nin/c.npy\t5\n")
        self.write("in/b.npy", b"")
        self.assertEqual(self.sluice("run scale --each in --keep-going -o out/{}.raw").returncode, 2)
        self.assertEqual(sorted(path.name for path in (self.folder / "out").iterdir()), ["a.raw", "c.raw"])

    def test_float16_is_read_as_float32(self) -> None:
        self.write("half.npy", npy([3], "<f2") + struct.pack("<3e", 1, -0.5, 65504))
        self.assertEqual(self.values("scale half.npy"), [1, -0.5, 65504])

    def test_bmp(self) -> None:
        self.assertEqual(self.result("scale samples/colour.bmp"), PIXELS)

    @unittest.skipUnless(has("TIFF"), "this build has no TIFF")
    def test_tiff(self) -> None:
        self.output("run scale samples/colour.tif -o again.tif")
        self.output("run scale again.tif -o again.tiff")
        self.assertEqual(self.result("scale again.tiff"), PIXELS)

    def test_an_input_may_be_a_pipe(self) -> None:
        self.floats("a.npy", [2], 1, 2)
        for name in "-", "/dev/stdin":
            self.assertEqual(self.sluice(f"run sum {name}", under=piped("a.npy")).stdout, "3\n")

    def test_a_long_pipe_is_copied_to_tmpdir(self) -> None:
        self.write("long", b"")
        os.truncate(self.folder / "long", 33 * 2**20)
        done = self.sluice("run sum - --dtype uint64", under=["env", "TMPDIR=no-folder", *piped("long")])
        self.assertEqual(done.returncode, 1)
        self.assertIn("no-folder", done.stderr)

    @unittest.skipUnless(has("TRACER"), "this build has no tracer")
    def test_diagnose_runs_a_program(self) -> None:
        self.assertEqual(self.output("diagnose --save c --json r.json -- echo --strict"), "--strict\n")
        self.assertEqual(json.loads((self.folder / "r.json").read_text())["program"], "echo")
        self.assertEqual(json.loads(self.output("diagnose c --json -"))["program"], "echo")
        self.assertEqual(self.sluice("diagnose -- false").returncode, 1)
        self.assertEqual(self.sluice("diagnose -- ./no-such-program").returncode, 2)


if __name__ == "__main__":
    unittest.main()
