"""`sluice diagnose` runs a program, and makes a report of the tracer's log. It needs no GPU."""

import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from unittest import mock

from marks import marked, without_folder

SLUICE = Path(os.environ["SLUICE_BINARY"])
STAND_IN = str(SLUICE.with_name("stand_in"))


class Run(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, *arguments: str) -> "subprocess.Popen[str]":
        environment = {**os.environ, "TMPDIR": str(self.folder)}
        pipe = subprocess.PIPE
        command = [str(SLUICE), "diagnose", "--profile", "h200", *arguments]
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe, text=True
        )

    def diagnose(self, status: int, *arguments: str, given: str = "") -> tuple[str, str]:
        with self.start(*arguments) as process:
            out, err = process.communicate(given, timeout=60)
        self.assertEqual(process.returncode, status, err)
        self.assertEqual(list(self.folder.glob("sluice-*")), [])
        return out, err

    def test_a_race_is_named_by_its_lines(self) -> None:
        out, err = self.diagnose(0, "--json", "report.json", "--", STAND_IN)
        self.assertEqual(out, "the program's own output\n")
        self.assertIn("may overwrite bytes 24592 to 25616", err)
        race = json.loads((self.folder / "report.json").read_text())["races"][0]
        for side in ("first", "second"):
            self.assertEqual({without_folder(race[side]["where"])}, marked("stand_in.cpp", side))
        self.assertEqual((race["first"]["name"], race["first"]["stream"]), ("cudaMemcpyAsync", "host's own"))
        self.assertEqual(race["count"], 3)
        self.diagnose(1, "--strict", "--", STAND_IN)

    def test_with_no_debug_information_a_call_is_named_by_its_function_or_its_address(self) -> None:
        for option, where in (("--strip-debug", "\nmain: error"), ("--strip-all", "\nbare+0x")):
            subprocess.run(["objcopy", option, STAND_IN, self.folder / "bare"], check=True)
            self.assertIn(where, self.diagnose(0, "--", "./bare")[1])

    def test_a_saved_capture_gives_the_same_report(self) -> None:
        _, live = self.diagnose(0, "--save", "saved", "--", STAND_IN)
        self.assertEqual(self.diagnose(0, "saved", "--html", "a.html", "--trace", "a.json"), ("", live))
        self.assertIn("certain race", (self.folder / "a.html").read_text())
        self.assertTrue(json.loads((self.folder / "a.json").read_text())["traceEvents"])

    def test_a_program_that_ends_badly_gets_its_report(self) -> None:
        for ending, words in (("exit", "failed with status 3"), ("crash", "was ended by signal 9")):
            _, err = self.diagnose(1, "--", STAND_IN, ending)
            self.assertIn(words, err)
            self.assertIn("certain race", err)

    def test_missing_binutils_are_named_also_when_the_program_fails(self) -> None:
        with mock.patch.dict(os.environ, PATH=str(self.folder)):
            self.assertIn("install binutils", self.diagnose(1, "--", STAND_IN, "exit")[1])

    def test_an_interrupted_program_gets_its_report(self) -> None:
        with self.start("--json", "report.json", "--", STAND_IN, "sleep") as process:
            while process.poll() is None and not (self.folder / "sleeping").exists():
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=30)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertTrue(json.loads((self.folder / "report.json").read_text())["races"])

    def test_each_child_gets_a_report(self) -> None:
        self.diagnose(0, "--json", "report.json", "--", "sh", "-c", '"$0" & "$0"; wait', STAND_IN)
        self.assertEqual(len(json.loads((self.folder / "report.json").read_text())["children"]), 1)

    def test_a_program_keeps_its_input_and_its_arguments(self) -> None:
        out, err = self.diagnose(0, "--", "sh", "-c", 'cat; echo "$@"', "-", "--help", "--", given="in ")
        self.assertEqual((out, err), ("in --help --\n", "sh never used CUDA.\n"))

    def test_a_program_that_cannot_start_is_bad_usage(self) -> None:
        self.assertIn("cannot start ./missing", self.diagnose(2, "--save", "saved", "--", "./missing")[1])
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
