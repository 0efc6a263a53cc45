"""Compiles one student's file into a shared library, and has the program `grade` run that."""

import json
import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Grade = dict[str, Any]

LESSONS = Path(__file__).resolve().parents[1]
MOST_SECONDS = 60
# hooks.cpp says what these are for.
REPORT_ACCESSES = [
    "-fsanitize=kernel-address",
    "--param=asan-instrumentation-with-call-threshold=0",
    "--param=asan-stack=0",
    "--param=asan-globals=0",
    "-fno-builtin-memcpy",
    "-fno-builtin-memmove",
    "-fno-builtin-memset",
    "-U_FORTIFY_SOURCE",
    "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset",
]
# Its kernel is the student's own code, which the cpu backend runs on the host.
PIPELINE_EXERCISE = 10


class CourseError(Exception):
    """A fault of the course or the machine, and not of the submission."""


@dataclass
class Graded:
    grade: Grade
    # What the compiler and the student's code printed.
    printed: str


def run(command: list[str], output: Path, errors: Path) -> int | None:
    """The command's status, or None if it was stopped. None of its processes outlives this call."""
    with output.open("ab") as out, errors.open("ab") as err:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=err,
            env={**os.environ, "LC_ALL": "C"},
            start_new_session=True,
        )
    try:
        return process.wait(MOST_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def why_not_compiled(errors: str, file: Path) -> str:
    lacking = re.findall(r"error: '(cu(?:da)?[A-Z_]\w*)' (?:was not|has not been|does not name)", errors)
    lacking += re.findall(r"fatal error: ((?:cu|nv|thrust/|device_)[\w/.]*): No such file", errors)
    if lacking:
        names = ", ".join(dict.fromkeys(lacking))
        return f"the stand-in for CUDA has no {names}; check the name against docs/lessons/exercises.md"
    if re.search(r"error: .*(__global__|__device__|'<' token)", errors) and re.search(
        rb"__global__|__device__|<<<", file.read_bytes()
    ):
        return "the grader compiles with g++, which knows no kernels; launch those of kit/kit.hpp"
    first = re.search(r"^.*\berror: .*$", errors, re.MULTILINE)
    return first[0] if first else "it does not compile or link"


def compile_command(build: Path, exercise: int, file: Path, library: Path) -> list[str]:
    compiler, *definitions = (build / "examples/lessons/compiler.txt").read_text().splitlines()
    folders = [LESSONS / "stand_in/include", LESSONS / "kit", LESSONS, LESSONS.parents[1] / "core/include"]
    return [
        compiler,
        *["-std=c++20", "-Og", "-Wall", "-Wextra", "-fmax-errors=20", "-pthread", "-shared", "-fPIC"],
        # Given DWARF 5, the addr2line of binutils 2.40 puts a header's lines in the student's file.
        *["-gdwarf-4", "-g1"],
        # The library must use its own copy of a template such as std::copy, which reports its accesses.
        "-Wl,-Bsymbolic-functions",
        *([] if exercise == PIPELINE_EXERCISE else REPORT_ACCESSES),
        *definitions,
        *(f"-I{folder}" for folder in folders),
        *["-x", "c++", os.path.join(".", file) if str(file).startswith(("-", "@")) else str(file)],
        *["-o", str(library)],
    ]


def grade(build: Path, exercise: int, file: Path) -> Graded:
    with tempfile.TemporaryDirectory() as scratch:
        library, output, errors = (Path(scratch, name) for name in ("submission.so", "output", "errors"))

        def printed() -> str:
            with errors.open(errors="replace") as text:
                return text.read(1 << 16)

        def stopped_at(check: str, detail: str) -> Grade:
            return {"checks": [{"name": check, "passed": False, "detail": detail}]}

        if run(compile_command(build, exercise, file, library), errors, errors) != 0:
            fields = stopped_at("compiles", why_not_compiled(printed(), file))
        else:
            status = run([str(build / "bin/grade"), str(exercise), str(file), str(library)], output, errors)
            if status is None:
                fields = stopped_at("finishes", f"it was stopped after {MOST_SECONDS} seconds")
            elif status == 2:
                raise CourseError(printed().strip().removeprefix("error: "))
            elif status != 0:
                fields = stopped_at("finishes", f"the grader itself ended, with status {status}")
            else:
                fields = json.loads(output.read_text(encoding="utf-8"))
        passed = all(check["passed"] for check in fields["checks"])
        return Graded(
            {"schema": 1, "exercise": exercise, "passed": passed, **fields, "file": str(file)}, printed()
        )
