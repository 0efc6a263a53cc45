#!/usr/bin/env python3
"""Holds `sluice diagnose` to its claims on a GPU, with the plain CUDA programs of this folder.

Each planted fault must be the first finding, on its line, and its cure must take the predicted time.
Each planted race must be named, and nothing else may be. Tracing must cost little.
Captures stay in BIN/../captures.
"""

import argparse
import json
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from claims import FAULTS, check_fault, check_races, predicted_ms
from marks import marked

RACES = ["reused_buffer", "missing_event"]
CORRECT = ["base_and_offset", "threads", "polling", "every_form", "two_loops"]
ENDINGS = {"children": 0, "crash": 1, "quick_exit": 0, "reset": 0, "trap": 1}
# What the examples that read files are given, under BIN/../examples.
FILES = {
    "example_soften_photo": ["photo.pgm", "soft.png"],
    "example_darken_folder": ["photos", "dark/{}.png"],
}
# A run's time varies by more than the slowdown that is allowed, so it takes many pairs to see that.
PAIRS = 33
MOST_SLOWDOWN = 1.03
MOST_US_PER_CALL = 3


class Bench:
    def __init__(self, folder: Path, repeat: int) -> None:
        self.folder, self.repeat = folder, repeat
        self.captures = folder.parent / "captures"
        self.captures.mkdir(exist_ok=True)

    def diagnose(self, name: str, *command: str, measure_link: bool = False) -> tuple[int, Any]:
        saved, report = (self.captures / f"{name}.{kind}" for kind in ("capture", "json"))
        flags = ["--save", str(saved), "--json", str(report)]
        flags += [] if measure_link else ["--profile", "h200"]
        program = [str(self.folder / command[0]), *command[1:]]
        sluice = self.folder / "sluice"
        done = subprocess.run([sluice, "diagnose", *flags, "--", *program], capture_output=True)
        return done.returncode, json.loads(report.read_text())

    def printed(self, program: str, *arguments: str, traced: bool = False) -> float:
        """The time that a program gives for its own work."""
        tracer = [str(self.folder / "sluice"), "diagnose", "--profile", "h200", "--"] if traced else []
        command = [*tracer, str(self.folder / program), *arguments]
        return float(subprocess.run(command, capture_output=True, check=True).stdout)

    def pairs(self, count: int, *command: str) -> list[tuple[float, float]]:
        return [(self.printed(*command, traced=True), self.printed(*command)) for _ in range(count)]

    def try_tracing(self) -> Iterator[str]:
        for form in ("slow", "cured"):
            pairs = self.pairs(PAIRS, "plain_faults", "one_stream", form)
            slowdown = statistics.median(traced / plain for traced, plain in pairs)
            print(f"one_stream {form}, traced over untraced: {slowdown:.3f}", flush=True)
            if slowdown > MOST_SLOWDOWN:
                yield "it slows large copies too much"
        pairs = self.pairs(self.repeat, "plain_behaviours", "many_calls")
        added_us = statistics.median(traced - plain for traced, plain in pairs)
        print(f"tracing adds {added_us:.2f} us to a call", flush=True)
        if added_us > MOST_US_PER_CALL:
            yield "it adds too much to a call"

    def check(self, name: str) -> Iterator[str]:
        if name == "tracing":
            return self.try_tracing()
        return self.try_fault(name) if name in FAULTS else self.try_behaviour(name)

    def try_fault(self, name: str) -> Iterator[str]:
        _, slow = self.diagnose(name, "plain_faults", name, "slow", measure_link=True)
        cured_ms = statistics.median(self.printed("plain_faults", name, "cured") for _ in range(self.repeat))
        _, cured = self.diagnose(f"{name}.cured", "plain_faults", name, "cured")
        times = (slow["diagnosis"]["total_ms"], slow["replayed_ms"], predicted_ms(slow), cured_ms)
        print(f"{name:20}" + "".join(f"{ms:11.2f}" for ms in times), flush=True)
        return check_fault(FAULTS[name], marked("faults.cu", name), slow, cured, cured_ms)

    def try_behaviour(self, name: str) -> Iterator[str]:
        files = [str(self.folder.parent / "examples" / file) for file in FILES.get(name, [])]
        command = [name, *files] if name.startswith("example_") else ["plain_behaviours", name]
        status, report = self.diagnose(name, *command)
        print(f"{name:28} status {status}, {len(report['races'])} races", flush=True)
        planted = marked("behaviours.cu", name)
        if bool(planted) != (name in RACES):
            yield "its marks in behaviours.cu do not agree with RACES"
        yield from check_races(planted, report)
        if status != ENDINGS.get(name, 0):
            yield f"its status is {status}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder of the built programs")
    parser.add_argument("names", nargs="*", help="faults, behaviours, examples or `tracing` (default: all)")
    parser.add_argument("--repeat", type=int, default=3, help="timed runs of each cure")
    given = parser.parse_args()
    bench = Bench(given.bin.resolve(), given.repeat)
    examples = sorted(path.name for path in given.bin.glob("example_*") if "own_command" not in path.name)
    print(f"{'ms':20}" + "".join(f"{title:>11}" for title in ("measured", "replayed", "predicted", "cured")))
    failures = [
        f"FAILED: {name}: {failure}"
        for name in given.names or [*FAULTS, "tracing", *RACES, *CORRECT, *ENDINGS, *examples]
        for failure in bench.check(name)
    ]
    print("\n".join(failures))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
