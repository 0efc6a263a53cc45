"""The reports on captures of this folder's programs, which on_gpu.py saved on an H200. It needs no GPU.

The lines here are those that the programs had then.
"""

import json
import lzma
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from claims import FAULTS, check_fault, check_races

CAPTURES = Path(__file__).resolve().parent / "captures"
LINES_OF_FAULT = {
    "pageable": [54, 56],
    "default_stream": [65],
    "wait_in_loop": [76],
    "allocation_in_loop": [84, 88],
    "small_copies": [97],
    "one_stream": [104],
    "issue_order": [118],
    "shared_queue": [135],
    "host_computes": [144],
    "small_kernels": [158],
}


class Captures(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def report(self, name: str, *flags: str, status: int = 0) -> Any:
        """As JSON, with the terminal's text under "text"."""
        (self.folder / name).write_bytes(lzma.decompress((CAPTURES / f"{name}.capture.xz").read_bytes()))
        command = [os.environ["SLUICE_BINARY"], "diagnose", name, "--json", "report.json", *flags]
        command += ["--profile", str(CAPTURES / "profile.json")]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return {**json.loads((self.folder / "report.json").read_text()), "text": done.stderr}

    def test_each_fault_comes_first_and_its_cure_takes_the_predicted_time(self) -> None:
        for name, cause in FAULTS.items():
            with self.subTest(name):
                slow, cured = self.report(name), self.report(f"{name}.cured")
                lines = {f"faults.cu:{line}" for line in LINES_OF_FAULT[name]}
                failures = check_fault(cause, lines, slow, cured, cured["diagnosis"]["total_ms"])
                self.assertEqual(list(failures), [])

    def test_planted_races_are_named_and_no_others(self) -> None:
        races = {"reused_buffer": [53], "missing_event": [62, 63]}
        for name in [*races, "base_and_offset", "threads", "every_form", "reset"]:
            with self.subTest(name):
                lines = {f"behaviours.cu:{line}" for line in races.get(name, [])}
                self.assertEqual(list(check_races(lines, self.report(name))), [])
        self.report("reused_buffer", "--strict", status=1)
        self.report("base_and_offset", "--strict")

    def test_a_program_that_fails_has_a_report(self) -> None:
        for name in ("crash", "trap"):
            report = self.report(name, status=1)
            self.assertTrue(report["failure"])
            self.assertTrue(report["diagnosis"]["engines"])

    def test_each_process_has_a_report(self) -> None:
        report = self.report("children")
        self.assertTrue(report["children"])
        for child in report["children"]:
            self.assertGreater(child["diagnosis"]["total_ms"], 0)

    def test_the_page_has_the_verdict_and_the_trace_has_the_work(self) -> None:
        text = self.report("one_stream", "--html", "page.html", "--trace", "trace.json")["text"]
        verdict = text.splitlines()[1]
        self.assertIn("Spread the work over several streams (faults.cu:", verdict)
        self.assertIn(verdict.partition("'")[0], (self.folder / "page.html").read_text())
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        self.assertGreaterEqual(sum(event.get("name") == "polish" for event in events), 32)


if __name__ == "__main__":
    unittest.main()
