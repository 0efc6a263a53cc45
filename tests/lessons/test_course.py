"""The script behind ./dev lesson and ./dev grade, as a teacher's scripts use it."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

LESSONS = Path(__file__).resolve().parents[2] / "examples" / "lessons"


def course(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [str(LESSONS / "course"), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def grade(source: str) -> tuple[int, Any]:
    with tempfile.NamedTemporaryFile("w", prefix="a student ", suffix=".cpp") as file:
        file.write(source)
        file.flush()
        done = course("grade", "4", file.name, "--json")
    return done.returncode, json.loads(done.stdout)


class Course(unittest.TestCase):
    def test_a_solution_that_prints_still_gives_json(self) -> None:
        source = (LESSONS / "solutions" / "04_chunks.cpp").read_text()
        chatty = source.replace("job) {", 'job) { std::puts("hello");')
        self.assertNotEqual(chatty, source)
        status, report = grade("#include <cstdio>\n" + chatty)
        self.assertEqual((status, report["passed"]), (0, True))
        self.assertGreaterEqual(report["simulated_speedup"], report["needed_speedup"])

    def test_a_file_that_cannot_be_graded_fails_in_json(self) -> None:
        crash = "namespace course { class Job; }\nvoid solve(course::Job&) { __builtin_trap(); }\n"
        for source, check in [("not C++\n", "compiles"), (crash, "finishes")]:
            status, report = grade(source)
            self.assertEqual((status, report["passed"]), (1, False))
            self.assertEqual(report["checks"][0]["name"], check)

    def test_bad_usage_gets_one_line(self) -> None:
        for line in ["grade", "grade 2", "grade x", "lesson 11", "grade 3 no.cpp", "grade 3 --xml"]:
            done = course(*line.split())
            self.assertEqual((done.returncode, done.stdout), (2, ""), line)
            self.assertRegex(done.stderr, r"\Aerror: .*\n\Z")


if __name__ == "__main__":
    unittest.main()
