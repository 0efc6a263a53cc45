#!/usr/bin/env python3
"""Builds every starter and solution in plain CUDA with nvcc alone, as docs/lessons/exercises.md says.

With --run BIN it needs a GPU. Each solution must then give the right result, and `sluice diagnose`
must find in the programs of lesson 14 what that lesson says. Their captures stay in BIN/../captures.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from grading import LESSONS, line_of, source

KIT = LESSONS / "kit"


def build_all(nvcc: list[str], folder: Path) -> dict[Path, Path]:
    """The program of each source. The first gets the page's own command; the rest share the kit's objects."""
    kit = sorted([*KIT.glob("*.cu"), *KIT.glob("*.cpp")])
    sources = sorted([*LESSONS.glob("solutions/*.cu"), *LESSONS.glob("exercises/*.cu")])
    subprocess.run([*nvcc, "-g", "-c", *kit], cwd=folder, check=True)
    objects = sorted(folder.glob("*.o"))

    def build(file: Path) -> Path:
        program = folder / f"{file.parent.name.removesuffix('s')}_{file.name[:2]}"
        rest = kit if file == sources[0] else objects
        subprocess.run(
            [*nvcc, "-g", "-Werror=all-warnings", f"-I{KIT}", file, *rest, "-o", program], check=True
        )
        return program

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip(sources, pool.map(build, sources)))


def run_solutions(programs: dict[Path, Path]) -> Iterator[str]:
    for file, program in programs.items():
        sizes: list[list[str]] = [[], ["10007"]] if file.parent.name == "solutions" else []
        for items in sizes:
            done = subprocess.run([program, file.name[:2], *items], capture_output=True, text=True)
            print(file.name, *items, "|", " ".join((done.stdout + done.stderr).split()), flush=True)
            if done.returncode != 0:
                yield f"{file.name} is wrong"


def diagnose(folder: Path, name: str, *command: Path | str) -> Any:
    captures = folder.parent / "captures"
    captures.mkdir(exist_ok=True)
    flags = ["--save", captures / f"{name}.capture", "--json", captures / f"{name}.json"]
    done = subprocess.run(
        [folder / "sluice", "diagnose", *map(str, flags), "--", *command], capture_output=True
    )
    report = json.loads((captures / f"{name}.json").read_text())
    causes = [
        f"{finding['cause']} at {Path(finding['where']).name}" for finding in report["diagnosis"]["findings"]
    ]
    print(
        f"{name}: {report['diagnosis']['total_ms']:.2f} ms, {len(report['races'])} races, {causes}",
        flush=True,
    )
    return {**report, "status": done.returncode, "causes": causes}


def diagnose_programs(programs: dict[Path, Path], folder: Path) -> Iterator[str]:
    by_name = {program.name: program for program in programs.values()}
    reports = {
        name: diagnose(folder, name, by_name[name], name[-2:])
        for name in (
            "exercise_03",
            "solution_04",
            "solution_07",
            "exercise_12",
            "solution_12",
            "exercise_14",
            "solution_14",
        )
    }
    for name, report in reports.items():
        if bool(report["races"]) != (name == "exercise_03") or report["diagnosis"]["total_ms"] <= 0:
            yield f"diagnose finds {len(report['races'])} races in {name}, or no work"
    free = line_of(source(LESSONS / "exercises", 14), "cudaFree")
    if f"host blocked at 14_diagnosing.cu:{free}" not in reports["exercise_14"]["causes"]:
        yield "diagnose does not blame the free in exercise 14"

    frames = folder / "plain_frames"
    found = diagnose(folder, "frames", frames)
    diagnose(folder, "frames_mended", frames, "mended")
    pairs = [
        [float(subprocess.check_output([frames, form])) for form in ("found", "mended")] for _ in range(5)
    ]
    speedup = statistics.median(slow / mended for slow, mended in pairs)
    print(f"mending frames.cu gains {speedup:.2f}x")
    if (
        not any(cause.startswith("issue order at frames.cu") for cause in found["causes"][:1])
        or speedup < 1.3
    ):
        yield "frames.cu does not have the fault that lesson 14 says"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nvcc")
    parser.add_argument("--run", type=Path, metavar="BIN", help="the folder of the built programs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        programs = build_all([given.nvcc, *(["-arch=native"] if given.run else [])], Path(folder))
        print(f"{len(programs)} programs are built")
        if not given.run:
            return 0 if programs else 1
        failures = [*run_solutions(programs), *diagnose_programs(programs, given.run.resolve())]
    for failure in failures:
        print(f"FAILED: {failure}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
