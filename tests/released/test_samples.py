"""The files in samples/ are as users have stored them. Later changes may add samples, and never edit one."""

import csv
import io
import json
import unittest
from typing import Any

from shell import HERE, Shell

# What wrote each report. The budget is too small for one row of the sweep, which then has a problem.
BENCH = "bench add --size 64KiB --chunk 4096"
SWEEP = "sweep scale --size 4MiB --chunk 32768,1048576 --streams 2 --device-memory 2MiB"
TRACE = "bench scale --size 1KiB --chunk 128"
KMEANS = "bench kmeans --size 16KiB --clusters 2 --iterations 2 --pack on --cuda-graph on"
PACKED_TRACE = "bench sum --size 4KiB --dtype int16 --schedule sync --pack on"

# What a report takes from its capture, as against what the model makes of that. The tracer wrote
# phases.capture and races.capture on an H200; rare.capture is made up, of the records that those lack.
RECORDED = (".program", ".pid", ".device", ".failure", ".name")


def sample(name: str) -> str:
    return (HERE / "samples" / name).read_text()


def leaves(value: Any, path: str = "") -> set[tuple[str, Any]]:
    """Each value with its path, in which all elements of a list are alike. A null promises nothing."""
    if isinstance(value, dict):
        return {leaf for key, part in value.items() for leaf in leaves(part, f"{path}.{key}")}
    if isinstance(value, list):
        return {leaf for part in value for leaf in leaves(part, path + "[]")}
    return set() if value is None else {(path, value)}


def fields(value: Any) -> set[tuple[str, str]]:
    kinds = {bool: "truth", int: "number", float: "number", str: "text"}
    return {(path, kinds[type(leaf)]) for path, leaf in leaves(value)}


def table(text: str) -> list[dict[str, Any]]:
    def typed(cell: str) -> Any:
        try:
            return json.loads(cell or "null")
        except ValueError:
            return cell

    return [{name: typed(cell) for name, cell in row.items()} for row in csv.DictReader(io.StringIO(text))]


class Samples(Shell):
    def test_the_schedule_opens_whole(self) -> None:
        saved = self.output("plan add --size 1MiB --load-schedule samples/schedule.json --save-schedule -")
        self.assertEqual(leaves(json.loads(sample("schedule.json"))) - leaves(json.loads(saved)), set())

    def test_a_schedule_with_packing_and_graphs_opens_whole(self) -> None:
        saved = self.output("plan add --size 1MiB --load-schedule samples/packing.json --save-schedule -")
        self.assertEqual(leaves(json.loads(sample("packing.json"))) - leaves(json.loads(saved)), set())

    def test_the_profile_opens_whole(self) -> None:
        self.output("info --profile samples/profile.json --save again.json")
        saved = (self.folder / "again.json").read_text()
        self.assertEqual(leaves(json.loads(sample("profile.json"))) - leaves(json.loads(saved)), set())

    def test_a_later_version_is_refused(self) -> None:
        for name, flag in ("schedule.json", "--load-schedule"), ("profile.json", "--profile"):
            self.write("later.json", json.dumps({**json.loads(sample(name)), "schema": 1000}).encode())
            done = self.sluice(f"plan add {flag} later.json")
            self.assertEqual(done.returncode, 2)
            self.assertRegex(done.stderr, r"\Asluice: later\.json.*schema.*update Sluice\n\Z")

    def test_json_keeps_its_version_and_its_fields(self) -> None:
        for name, line in ("bench.json", BENCH), ("sweep.json", SWEEP):
            then, now = json.loads(sample(name)), json.loads(self.output(line + " --json -"))
            self.assertEqual(now["schema"], then["schema"])
            self.assertEqual(fields(then) - fields(now), set())

    def test_a_trace_keeps_its_fields(self) -> None:
        now = json.loads(self.output(TRACE + " --trace -"))
        self.assertEqual(fields(json.loads(sample("trace.json"))) - fields(now), set())

    def test_csv_keeps_its_columns_in_their_places(self) -> None:
        then, now = table(sample("sweep.csv")), table(self.output(SWEEP + " --csv -"))
        self.assertEqual(list(now[0])[: len(then[0])], list(then[0]))
        self.assertEqual(fields(then) - fields(now), set())

    def test_a_schedule_with_passes_and_split_rows_opens_whole(self) -> None:
        then = leaves(json.loads(sample("passes.json")))
        now: set[tuple[str, Any]] = set()
        # A plan keeps only the fields that its job has a use for.
        for name in "scale", "heat", "kmeans":
            line = f"plan {name} --size 1MiB --load-schedule samples/passes.json --save-schedule -"
            now |= leaves(json.loads(self.output(line)))
        self.assertEqual(then - now, set())

    def test_json_keeps_the_fields_of_passes_kept_arrays_and_packing(self) -> None:
        then, now = json.loads(sample("kmeans.json")), json.loads(self.output(KMEANS + " --json -"))
        self.assertEqual(now["schema"], then["schema"])
        self.assertEqual(fields(then) - fields(now), set())

    def test_traces_keep_the_fields_of_packing_and_of_captures(self) -> None:
        for name, line in ("packed", PACKED_TRACE), ("captured", "diagnose samples/program.capture"):
            now = json.loads(self.output(line + " --trace -"))
            self.assertEqual(fields(json.loads(sample(f"{name}_trace.json"))) - fields(now), set())

    def test_each_capture_opens_whole_and_its_report_keeps_its_fields(self) -> None:
        for name, status in ("phases", 0), ("races", 0), ("rare", 1):
            with self.subTest(name):
                done = self.sluice(f"diagnose samples/{name}.capture --json -")
                self.assertEqual(done.returncode, status, done.stderr)
                then, now = json.loads(sample(f"{name}.json")), json.loads(done.stdout)
                self.assertEqual(now["schema"], then["schema"])
                self.assertEqual(fields(then) - fields(now), set())
                recorded = {leaf for leaf in leaves(then) if leaf[0].endswith(RECORDED)}
                self.assertEqual(recorded - leaves(now), set())
                self.assertEqual(leaves(then["races"]) - leaves(now["races"]), set())
                for old, new in zip(then["diagnosis"]["engines"], now["diagnosis"]["engines"], strict=True):
                    self.assertAlmostEqual(new["busy_ms"], old["busy_ms"])

    def test_a_later_capture_is_refused(self) -> None:
        self.write("later", sample("program.capture").replace('"schema":1', '"schema":1000').encode())
        done = self.sluice("diagnose later")
        self.assertEqual(done.returncode, 2)
        self.assertIn("schema 1000", done.stderr)


if __name__ == "__main__":
    unittest.main()
