"""Submissions that were written for a release are still graded on its task, with the same fields.

course/ has the starters and the solutions of each release. Add to it, and never edit it.
"""

import csv
import json
import subprocess
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
COURSE = HERE.parents[1] / "examples" / "lessons" / "course"

# By release and exercise: the speedup that is needed, and the checks that the starter fails.
TASKS = {
    "0.1": {
        3: (1.3, "result races"),
        4: (1.9, "overlap"),
        5: (1.3, "overlap"),
        6: (1.9, "result races"),
        7: (1.2, "result races"),
        8: (1.9, "overlap"),
        9: (2.1, "overlap"),
        10: (1.7, "result"),
    },
    "0.2": {
        3: (1.25, "result races"),
        4: (1.55, "overlap"),
        5: (1.3, "overlap"),
        6: (1.9, "result races"),
        7: (1.2, "result races"),
        8: (1.7, "overlap"),
        9: (2.25, "overlap"),
        11: (0.95, "rule overlap"),
        12: (1.6, "overlap"),
        13: (2.3, "rule overlap"),
        14: (1.6, "overlap"),
    },
}


def grade(release: str, kind: str, number: int, *options: str) -> subprocess.CompletedProcess[str]:
    file = next((HERE / "course" / release / kind).glob(f"{number:02}_*"))
    return subprocess.run([COURSE, "grade", str(number), file, *options], capture_output=True, text=True)


class Course(unittest.TestCase):
    def test_solutions_pass_and_starters_fail(self) -> None:
        for release, tasks in TASKS.items():
            for number, (needed, failures) in tasks.items():
                with self.subTest(release=release, exercise=number):
                    done = grade(release, "solutions", number, "--json")
                    report = json.loads(done.stdout)
                    self.assertEqual((done.returncode, report["schema"], report["exercise"]), (0, 1, number))
                    self.assertEqual((report["passed"], report["needed_speedup"]), (True, needed))
                    self.assertGreaterEqual(report["simulated_speedup"], needed)
                    self.assertEqual(report["race_report"], "")

                    done = grade(release, "starters", number, "--json")
                    report = json.loads(done.stdout)
                    failed = [check["name"] for check in report["checks"] if not check["passed"]]
                    self.assertEqual(
                        (done.returncode, report["passed"], " ".join(failed)), (1, False, failures)
                    )
                    self.assertEqual("races" in failed, f"{number:02}_" in report["race_report"])

    def test_what_0_2_added(self) -> None:
        report = json.loads(grade("0.2", "starters", 4, "--json").stdout)
        self.assertEqual(Path(report["file"]).name, "04_chunks.cu")
        self.assertIn("one stream", report["findings"][0])
        rows = list(csv.reader(grade("0.2", "starters", 4, "--csv").stdout.splitlines()))
        columns = ["file", "exercise", "passed", "simulated_speedup", "needed_speedup", "failed", "details"]
        self.assertEqual(rows[0][: len(columns)], columns)
        self.assertEqual(
            [rows[1][i] for i in (0, 1, 2, 4, 5)], [report["file"], "4", "false", "1.550", "overlap"]
        )


if __name__ == "__main__":
    unittest.main()
