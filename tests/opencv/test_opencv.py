"""Holds the command's box and canny against OpenCV: test_opencv.py SLUICE [--gpu]."""

import os
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn


def skip(reason: str) -> NoReturn:
    print(f"skipped: {reason}")
    sys.exit(77)


try:
    import cv2
    import numpy as np
    from numpy.typing import NDArray
except ImportError:
    skip(f"{sys.executable} has no cv2")

Image = NDArray[Any]
GPU = "--gpu" in sys.argv
# Each start of CUDA takes about a second, so the GPU gets only some of the cases.
STRIDE = 7 if GPU else 1


@dataclass
class Case:
    """A pipeline with its options, its input, and what OpenCV makes of that."""

    arguments: str
    source: Image | Path
    expected: Image


def noise(shape: tuple[int, ...], dtype: type[Any]) -> Image:
    random = np.random.default_rng(sum(shape))
    image: Image = random.integers(np.iinfo(dtype).max + 1, size=shape, dtype=dtype)
    return image


def images() -> Iterator[Image]:
    for shape in [(203, 610), (1, 1), (2, 3), (1, 40), (50, 33, 3), (20, 70, 4)]:
        yield noise(shape, np.uint8)
        yield noise(shape, np.uint16)
    # Gentle slopes have many ties, and long weak edges.
    yield cv2.resize(noise((20, 30), np.uint8), (450, 300))
    yield cv2.resize(noise((20, 30, 3), np.uint16), (330, 220))


def grey(image: Image) -> Image:
    """The rule in docs/image-pipelines.md, by OpenCV's own conversion."""
    if image.dtype == np.uint16:
        image = (image >> 8).astype(np.uint8)
    if image.ndim == 2:
        return image
    return np.asarray(cv2.cvtColor(image[:, :, :3], cv2.COLOR_RGB2GRAY))


def canny(
    source: Image | Path, image: Image, low: float, high: float, chunk: int
) -> Case:
    expected = cv2.Canny(grey(image), low, high)
    return Case(f"canny --low {low} --high {high} --chunk {chunk}", source, expected)


def box(image: Image, window: int, border: str) -> Case:
    kind = cv2.BORDER_REFLECT_101 if border == "reflect" else cv2.BORDER_REPLICATE
    expected = cv2.blur(image, (window, window), borderType=kind)
    if image.dtype == np.uint16:
        # OpenCV 5 divides these in single precision, which can round 0.498 up. Its sums are exact.
        sums = cv2.boxFilter(
            image, cv2.CV_32S, (window, window), normalize=False, borderType=kind
        )
        expected = ((sums + window**2 // 2) // window**2).astype(np.uint16)
    options = f"--window {window} --border {border} --round nearest --chunk 16"
    return Case(f"box {options}", image, expected)


def run(case: Case) -> Image:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.npy"), Path(folder, "out.npy")
        if isinstance(case.source, Path):
            source = case.source
        else:
            np.save(source, case.source)
        name, *options = case.arguments.split()
        options += ["--backend", "cuda" if GPU else "cpu"]
        command = [sys.argv[1], "run", name, str(source), "-o", str(output), *options]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{case.arguments}: {done.stderr}")
        result: Image = np.load(output)
        return result


class OpenCV(unittest.TestCase):
    def check(self, cases: list[Case]) -> None:
        cases = cases[::STRIDE]
        self.assertTrue(any(case.expected.any() for case in cases))
        with ThreadPoolExecutor(4) as pool:
            for case, result in zip(cases, pool.map(run, cases), strict=True):
                with self.subTest(case.arguments, shape=result.shape):
                    self.assertEqual(result.dtype, case.expected.dtype)
                    np.testing.assert_array_equal(result, case.expected)

    def test_box(self) -> None:
        windows = [(5, "reflect"), (15, "reflect"), (3, "clamp")]
        self.check([box(image, *window) for image in images() for window in windows])

    def test_canny(self) -> None:
        settings = [(50, 150, 64), (10, 70.5, 7), (700, 100, 1)]
        self.check([canny(i, i, *setting) for i in images() for setting in settings])

    @unittest.skipUnless("SLUICE_TEST_DATA" in os.environ, "SLUICE_TEST_DATA is unset")
    def test_canny_on_png_suite(self) -> None:
        cases = []
        for path in sorted(Path(os.environ["SLUICE_TEST_DATA"], "png").glob("*.png")):
            image = np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
            rgb = image if image.ndim == 2 else image[:, :, 2::-1]
            cases.append(canny(path, rgb, 20, 60, 5))
        self.check(cases)


def has_gpu() -> bool:
    try:
        return (
            subprocess.run(
                ["nvidia-smi", "-L"], capture_output=True, check=False
            ).returncode
            == 0
        )
    except FileNotFoundError:
        return False


if __name__ == "__main__":
    if GPU and not has_gpu():
        skip("there is no GPU")
    unittest.main(argv=sys.argv[:1], verbosity=2)
