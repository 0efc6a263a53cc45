"""The script behind ./dev lesson, ./dev grade and ./dev export, as a teacher uses it."""

import csv
import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from grading import LESSONS, course, edited, source


class Course(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="a class ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def test_a_starter_is_graded_when_no_file_is_named(self) -> None:
        done = course("grade", "3")
        self.assertEqual(done.returncode, 1)
        for part in (
            "simulated for h200",
            "! races",
            "exercises/03_streams.cu:",
            "Exercise 3 does not pass yet",
        ):
            self.assertIn(part, done.stdout)
        self.assertEqual(course("grade", "3").stdout, done.stdout)

    def test_what_a_solution_prints_is_shown_once_and_spoils_no_json(self) -> None:
        chatty = edited(source(LESSONS / "solutions", 4), "job) {", 'job) { std::puts("hello");')
        done = course("grade", "4", self.write('it\'s "mine" $HOME.cu', chatty), "--json")
        report = json.loads(done.stdout)
        self.assertEqual((done.returncode, report["passed"], done.stderr), (0, True, "hello\n"))
        self.assertGreaterEqual(report["simulated_speedup"], report["needed_speedup"])

    def test_a_folder_gives_a_table_csv_or_json(self) -> None:
        files = [
            self.write("a, b.cu", source(LESSONS / "solutions", 4)),
            self.write("c/04_chunks.cu", source(LESSONS / "exercises", 4)),
            self.write("d.cpp", "not C++\n"),
        ]
        self.write("notes.txt", "not a submission")
        self.write("._d.cpp", "what macOS leaves in an archive")
        names = [str(file) for file in files]

        table = course("grade", "4", self.folder)
        self.assertEqual(table.returncode, 1)
        rows = table.stdout.splitlines()
        for row, name, rest in zip(
            rows[1:], names, [r"passes +1\.\d\dx", r"FAILS +0\.\d\dx +overlap", "FAILS +- +compiles"]
        ):
            self.assertRegex(row.removeprefix(name), f"^ +{rest}$")
        self.assertEqual(rows[4:], ["1 of 3 pass exercise 4."])

        records = list(csv.DictReader(course("grade", "4", self.folder, "--csv").stdout.splitlines()))
        self.assertEqual(
            [(one["file"], one["passed"], one["failed"], one["needed_speedup"]) for one in records],
            list(zip(names, ["true", "false", "false"], ["", "overlap", "compiles"], ["1.550", "1.550", ""])),
        )
        reports = map(json.loads, course("grade", "4", *files, "--json").stdout.splitlines())
        self.assertEqual(
            [(one["file"], one["passed"]) for one in reports], list(zip(names, [True, False, False]))
        )

    def test_the_export_has_no_solutions_and_configures(self) -> None:
        copy = self.folder / "course"
        self.assertEqual(course("export", copy).returncode, 0)
        exported = {path.read_bytes() for path in copy.rglob("*") if path.is_file()}
        for folder, is_exported in (("exercises", True), ("solutions", False)):
            for path in (LESSONS / folder).iterdir():
                self.assertEqual(path.read_bytes() in exported, is_exported, path)
        self.assertFalse((copy / "tests").exists())
        subprocess.run(["cmake", "--preset", "cpu"], cwd=copy, check=True, capture_output=True)
        self.assertIn("exists already", course("export", copy).stderr)

    def test_bad_usage_gets_one_line(self) -> None:
        lines = [
            "",
            "grade",
            "grade 2",
            "grade x",
            "lesson 15",
            "grade 3 no.cpp",
            "grade 3 --xml",
            "grade 3 --csv --json",
            "export",
        ]
        for arguments in [
            *map(str.split, lines),
            ["grade", "3", str(self.folder)],
            ["export", str(LESSONS / "copy")],
        ]:
            done = course(*arguments)
            self.assertEqual((done.returncode, done.stdout), (2, ""), arguments)
            self.assertRegex(done.stderr, r"\Aerror: .*\n\Z")


if __name__ == "__main__":
    unittest.main()
