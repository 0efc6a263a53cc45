"""Runs the command that SLUICE_BINARY names, on the cpu backend, in a folder of the test's own."""

import os
import shlex
import shutil
import struct
import subprocess
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
BINARY = Path(os.environ["SLUICE_BINARY"]).resolve()


def npy(shape: Sequence[int], descr: str = "<f4", fortran: bool = False) -> bytes:
    """The header alone."""
    text = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {tuple(shape)}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


class Shell(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        shutil.copytree(HERE / "samples", self.folder / "samples")

    def write(self, name: str, content: bytes) -> None:
        (self.folder / name).write_bytes(content)

    def sluice(self, line: str, under: Sequence[str] = ()) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            [*under, str(BINARY), *shlex.split(line)],
            cwd=self.folder,
            env={**os.environ, "SLUICE_BACKEND": "cpu", "CUDA_VISIBLE_DEVICES": ""},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )

    def output(self, line: str) -> str:
        done = self.sluice(line)
        self.assertEqual(done.returncode, 0, f"{line}: {done.stderr}")
        return done.stdout

    def pipelines(self) -> list[str]:
        return [row.split()[0] for row in self.output("list").splitlines()]
