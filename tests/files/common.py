"""Runs the command that SLUICE_BINARY names in a shell, in a folder of the test's own."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

try:
    import cv2
    import numpy as np
    from numpy.typing import NDArray
except ImportError:
    print(f"skipped: {sys.executable} has no cv2")
    sys.exit(77)

# The tests take these three from here, and so are skipped where they are missing.
__all__ = ["NDArray", "cv2", "np"]

GPU = "--gpu" in sys.argv
BINARY = Path(os.environ["SLUICE_BINARY"]).resolve()
HAS_TIFF = os.environ.get("SLUICE_HAS_TIFF", "1") == "1"
ENVIRONMENT = {
    **os.environ,
    "SLUICE_BACKEND": "cuda" if GPU else "cpu",
    "PATH": f"{BINARY.parent}:{os.environ['PATH']}",
}


def noise(shape: tuple[int, ...], dtype: type[Any] = np.uint8, seed: int = 0) -> NDArray[Any]:
    values = np.random.default_rng([seed, *shape]).random(shape)
    return np.asarray(values * (np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1), dtype)


def as_opencv_reads(path: Path) -> NDArray[Any]:
    """With red first, and several pages as the first axis."""
    _, pages = cv2.imreadmulti(str(path), flags=cv2.IMREAD_UNCHANGED)
    turned = [page[..., [2, 1, 0, 3][: page.shape[2]]] if page.ndim == 3 else page for page in pages]
    return np.stack(turned) if len(turned) > 1 else np.asarray(turned[0])


class InFolder(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def shell(self, line: str, status: int = 0) -> "subprocess.CompletedProcess[str]":
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=self.folder,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{line}: {done.stderr}")
        return done

    def refused(self, line: str, *parts: str) -> None:
        error = self.shell(line, 2).stderr
        for part in parts:
            self.assertIn(part, error)

    def peak_bytes(self, line: str, status: int = 0) -> int:
        """The resident memory of the largest process of `line`. It is measured by a process of its
        own, since a child's peak starts from its parent's."""
        script = (
            "import resource, subprocess, sys; status = subprocess.call(['bash', '-c', sys.argv[1]]);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
        )
        done = self.shell(shlex.join([sys.executable, "-c", script, line]), status)
        return 1024 * int(done.stdout.split()[-1])


def main() -> None:
    if GPU and subprocess.run("nvidia-smi -L", shell=True, capture_output=True, check=False).returncode:
        print("skipped: there is no GPU")
        sys.exit(77)
    unittest.main(argv=[argument for argument in sys.argv if argument != "--gpu"], verbosity=2)
