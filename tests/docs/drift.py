#!/usr/bin/env python3
"""Checks that what README.md and docs/ quote is what the programs hold, print and draw.

A marker on a line of its own governs the fenced block or the image that comes next:

    <!-- snippet: examples/first.cu -->          the whole file
    <!-- snippet: examples/first.cu#NAME -->     the lines between // [NAME] and // [/NAME];
                                                 in a CMake file, # [NAME] and # [/NAME]
    <!-- output: PROGRAM REGEX -->               the matching lines that it prints on the cpu backend
    <!-- output: "PROGRAM ARGUMENTS" REGEX -->   the same, with its standard error, run in the root
    <!-- picture: PROGRAM -->                    what it writes with --svg FILE

Outputs and pictures need --bin. With --update, what has drifted is rewritten.
"""

import argparse
import difflib
import functools
import os
import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

MARKER = re.compile(r"^<!-- *(snippet|output|picture): *(.*?) *-->\n+", re.MULTILINE)
BLOCK = re.compile(r"```.*\n((?:.*\n)*?)```")
IMAGE = re.compile(r"!\[[^\]]*\]\(([^)]+)\)")
REGION_MARK = re.compile(r"^ *(?://|#) \[/?[\w-]+\]\n", re.MULTILINE)


class Fault(Exception):
    """A marker that cannot be followed."""


def snippet(root: Path, reference: str) -> str:
    path, _, name = reference.partition("#")
    if not (root / path).is_file():
        raise Fault(f"there is no file {path}")
    text = (root / path).read_text(encoding="utf-8")
    if name:
        comment = "#" if path.endswith(("CMakeLists.txt", ".cmake")) else "//"
        first, last = f"{comment} [{name}]", f"{comment} [/{name}]"
        region = re.search(rf"{re.escape(first)}\n(.*?)^ *{re.escape(last)}", text, re.DOTALL | re.MULTILINE)
        if not region:
            raise Fault(f"{path} has no lines between {first} and {last}")
        text = region[1]
    return textwrap.dedent(REGION_MARK.sub("", text))


@functools.cache
def run(program: Path, draw: bool, root: Path, *arguments: str) -> tuple[str, str]:
    """What it prints, and what it draws."""
    if not program.is_file():
        raise Fault(f"{program} is not built")
    with tempfile.NamedTemporaryFile("r", encoding="utf-8") as picture:
        done = subprocess.run(
            [str(program.resolve()), *arguments, *(["--svg", picture.name] if draw else [])],
            cwd=root,
            env={**os.environ, "SLUICE_BACKEND": "cpu"},
            capture_output=True,
            encoding="utf-8",
            check=False,
        )
        if done.returncode != 0:
            raise Fault(f"{program.name} exited with {done.returncode}: {done.stderr.strip()}")
        return done.stdout + (done.stderr if arguments else ""), picture.read()


def output(programs: Path, reference: str, drawn: set[str], root: Path) -> str:
    command, _, pattern = reference[1:].partition('" ') if reference[0] == '"' else reference.partition(" ")
    name, *arguments = command.split()
    printed, _ = run(programs / name, name in drawn, root, *arguments)
    lines = [line for line in printed.splitlines(keepends=True) if re.search(pattern, line)]
    if not lines:
        raise Fault(f"{name} prints no line that matches {pattern}")
    return "".join(lines)


def check_page(page: Path, root: Path, programs: Path | None, update: bool) -> list[str]:
    """Its problems. With `update`, only those that rewriting cannot mend."""
    problems = []
    text = revised = page.read_text(encoding="utf-8")
    markers = list(MARKER.finditer(text))
    drawn = {marker[2] for marker in markers if marker[1] == "picture"}
    # Backwards, so that a revision leaves the earlier offsets as they are.
    for marker in reversed(markers):
        kind, reference = marker.groups()
        line = text.count("\n", 0, marker.start()) + 1
        place = f"{page.relative_to(root)}:{line}"
        try:
            quoted = (IMAGE if kind == "picture" else BLOCK).match(text, marker.end())
            if not quoted:
                raise Fault("the marker is not followed by its fenced block or image")
            if kind == "snippet":
                wanted = snippet(root, reference)
            elif programs is None:
                continue
            elif kind == "output":
                wanted = output(programs, reference, drawn, root)
            else:
                picture, (_, wanted) = page.parent / quoted[1], run(programs / reference, True, root)
                if update:
                    picture.write_text(wanted, encoding="utf-8")
                elif not picture.is_file() or picture.read_text(encoding="utf-8") != wanted:
                    raise Fault(f"{quoted[1]} is not what {reference} draws")
                continue
            start, end = quoted.span(1)
            revised = revised[:start] + wanted + revised[end:]
            if quoted[1] != wanted and not update:
                difference = difflib.ndiff(quoted[1].splitlines(), wanted.splitlines())
                raise Fault("\n".join([f"the block has drifted from {reference}", *difference]))
        except Fault as fault:
            problems.append(f"{place}: {fault}")
    if update and revised != text:
        page.write_text(revised, encoding="utf-8")
    return problems[::-1]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bin", type=Path, help="the folder of built programs")
    parser.add_argument("--update", action="store_true")
    parser.add_argument("--root", type=Path, default=Path(__file__).resolve().parents[2])
    options = parser.parse_args()
    root: Path = options.root
    problems = [
        problem
        for page in sorted([*root.glob("README.md"), *root.glob("docs/**/*.md")])
        for problem in check_page(page, root, options.bin, options.update)
    ]
    for problem in problems:
        print(problem)
    if problems and not options.update:
        print("To regenerate: tests/docs/drift.py --bin build/bin --update")
    if options.bin is None:
        print("skipped outputs and pictures, which need --bin")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
