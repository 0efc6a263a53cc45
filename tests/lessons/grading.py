"""What the tests of the grader share."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LESSONS = ROOT / "examples" / "lessons"


def course(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([LESSONS / "course", *arguments], capture_output=True, text=True, check=False)


def source(folder: Path, number: int) -> str:
    return next(folder.glob(f"{number:02}_*")).read_text()


def edited(text: str, *changes: str) -> str:
    """`changes` are pairs of an old text and a new one."""
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text, old
        text = text.replace(old, new)
    return text


def line_of(text: str, part: str) -> int:
    return text[: text.index(part)].count("\n") + 1


class Grade:
    def __init__(self, fields: Any, folder: str) -> None:
        self.fields = fields
        self.failed = " ".join(check["name"] for check in fields["checks"] if not check["passed"])
        details = [check["detail"] for check in fields["checks"]]
        # All that it says, with the files' bare names.
        self.text = "\n".join([*details, fields.get("race_report", ""), *fields.get("findings", [])])
        self.text = self.text.replace(folder + "/", "")


class GradingTest(unittest.TestCase):
    def expect(self, one: Grade, failed: str, *says: str) -> None:
        self.assertEqual(one.failed, failed, one.text)
        for part in says:
            self.assertIn(part, one.text)


def grade(number: int, **sources: str) -> dict[str, Grade]:
    """Grades a folder that has each source as NAME.cu."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in sources.items():
            Path(folder, f"{name}.cu").write_text(text)
        done = course("grade", str(number), folder, "--json")
    grades = {Path(one["file"]).stem: Grade(one, folder) for one in map(json.loads, done.stdout.splitlines())}
    assert grades.keys() == sources.keys(), done.stderr
    return grades
