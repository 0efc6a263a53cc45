"""./dev grade N [FILE | FOLDER ...] [--json | --csv]

Grades the starter of exercise N, or the files named, or each .cu and .cpp file under a folder.
The status is 0 if all pass, 1 if one does not, and 2 for bad usage.
"""

import csv
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn

from submission import LESSONS, CourseError, Grade, grade

SUFFIXES = (".cu", ".cpp", ".cc", ".cxx")


def refuse(message: str) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)


def files_of(name: str) -> list[Path]:
    path = Path(name)
    if not path.is_dir():
        if not (path.is_file() and os.access(path, os.R_OK)):
            refuse(f'"{name}" cannot be read; name the file or the folder to grade')
        return [path]
    files = sorted(
        file
        for file in path.rglob("*")
        if file.suffix.lower() in SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    )
    return files or refuse(f'the folder "{name}" has no .cu or .cpp file; unpack the submissions into it')


def failed_checks(one: Grade) -> list[dict[str, str]]:
    return [check for check in one["checks"] if not check["passed"]]


def print_report(one: Grade) -> None:
    slow = "".join(f"slow: {finding}\n" for finding in one.get("findings", []))
    for part in (one.get("timeline"), one.get("race_report"), slow):
        if part:
            print(part)
    for check in one["checks"]:
        print(f"  {'ok' if check['passed'] else 'FAILED':<7} {check['name']:<8} {check['detail']}")
    verdict = "passes." if one["passed"] else "does not pass yet. docs/lessons/hints.md has a hint."
    print(f"Exercise {one['exercise']} {verdict}")


def print_table(grades: list[Grade]) -> None:
    width = max(len(one["file"]) for one in grades)
    print(f"{'file':<{width}}  verdict  simulated speedup  failed checks")
    for one in grades:
        speedup = f"{one['simulated_speedup']:.2f}x" if "simulated_speedup" in one else "-"
        failed = ", ".join(check["name"] for check in failed_checks(one))
        verdict = "passes" if one["passed"] else "FAILS"
        print(f"{one['file']:<{width}}  {verdict:<7}  {speedup:>17}  {failed}".rstrip())
    print(f"{sum(one['passed'] for one in grades)} of {len(grades)} pass exercise {grades[0]['exercise']}.")


def print_csv(grades: list[Grade]) -> None:
    out = csv.writer(sys.stdout, lineterminator="\n")
    out.writerow(["file", "exercise", "passed", "simulated_speedup", "needed_speedup", "failed", "details"])
    for one in grades:
        speedups = [
            f"{one[key]:.3f}" if key in one else "" for key in ("simulated_speedup", "needed_speedup")
        ]
        failed = failed_checks(one)
        names = " ".join(check["name"] for check in failed)
        details = " | ".join(f"{check['name']}: {check['detail']}" for check in failed)
        out.writerow([one["file"], one["exercise"], str(one["passed"]).lower(), *speedups, names, details])


def main(build: str, number: str, *arguments: str) -> int:
    exercise = int(number)
    options = {argument for argument in arguments if argument.startswith("-")}
    if options & {"-h", "--help"}:
        print(__doc__, end="")
        return 0
    for unknown in sorted(options - {"--json", "--csv"}):
        refuse(f'grade has no option "{unknown}"; it takes files or a folder, and --json or --csv')
    if len(options) > 1:
        refuse("both --json and --csv were given; choose one")
    names = [argument for argument in arguments if argument not in options]
    # A .cpp file that a student kept from release 0.1 sorts before today's starter.
    starter = os.path.relpath(min((LESSONS / "exercises").glob(f"{exercise:02}_*.c[pu]*")))
    files = [file for name in names or [starter] for file in files_of(name)]
    is_batch = len(names) > 1 or any(map(os.path.isdir, names))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        try:
            results = list(pool.map(lambda file: grade(Path(build), exercise, file), files))
        except CourseError as error:
            refuse(str(error))
    grades = [result.grade for result in results]
    if not is_batch:
        print(results[0].printed, end="", file=sys.stderr, flush=True)
    if "--json" in options:
        for one in grades:
            fields = {key: value for key, value in one.items() if key != "timeline"}
            print(json.dumps(fields, separators=(",", ":")))
    elif "--csv" in options:
        print_csv(grades)
    elif is_batch:
        print_table(grades)
    else:
        print_report(grades[0])
    return 0 if all(one["passed"] for one in grades) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
