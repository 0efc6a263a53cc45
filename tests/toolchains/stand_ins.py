"""A test case with a folder of stand-ins for programs, which comes first on the path."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NVCC = os.environ.get("SLUICE_TEST_NVCC", "")
needs_nvcc = unittest.skipUnless(NVCC, "this build has no CUDA")


class WithStandIns(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        (self.folder / "bin").mkdir()

    def stand_in(self, name: str, script: str) -> Path:
        path = self.folder / "bin" / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return path

    def call(self, *command: str | Path) -> tuple[int, str]:
        """The status, and all that was printed with its lines joined."""
        kept = {name: value for name, value in os.environ.items() if name not in ("CUDAARCHS", "CUDACXX")}
        environment = {**kept, "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}", "LC_ALL": "C"}
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        return done.returncode, " ".join((done.stdout + done.stderr).split())
