#!/usr/bin/env python3
"""Runs the linters on the given files, or on all. `./dev lint` installs them and calls this.

clang-tidy reads a given file alone. Given none, it reads the sources merged as the build merges them,
which takes a fraction of the time.
"""

import functools
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build-lint"
# Reading these takes most of the time for a small file, so clang-tidy gets them precompiled.
STANDARD_HEADERS = ROOT / "core/src/standard_headers.hpp"


def tracked_files() -> list[Path]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def is_shell(path: Path) -> bool:
    return not path.suffix and path.read_bytes().startswith(b"#!/usr/bin/env bash")


@functools.cache
def toolkit_of(nvcc: str) -> str:
    """Asks nvcc, since the one on the path may be a script that lives far from its toolkit."""
    dry_run = subprocess.run([nvcc, "--dryrun", "-E", "a.cu"], capture_output=True, text=True, check=True)
    return os.path.normpath(dry_run.stderr.split("#$ TOP=")[1].splitlines()[0])


@functools.cache
def language_flags(nvcc: str | None) -> list[str]:
    """For C++, or for the CUDA of that nvcc. It precompiles the standard headers for them."""
    flags = ["-std=c++20", "-xc++"]
    if nvcc:
        toolkit = toolkit_of(nvcc)
        flags = ["-std=c++20", "-xcuda", "--cuda-host-only", "-nocudalib", "-Wno-unknown-cuda-version"]
        flags += [f"--cuda-path={toolkit}", "-isystem", f"{toolkit}/include/cccl"]
    precompiled = str(BUILD / ("cuda.pch" if nvcc else "cxx.pch"))
    emit = ["-c", "-Xclang", "-emit-pch", "-fpch-instantiate-templates", "-w", "-o", precompiled]
    subprocess.run(["clang-22", *flags, *emit, STANDARD_HEADERS], check=True)
    return [*flags, "-include-pch", precompiled]


def compile_flags() -> dict[Path, list[str]]:
    """The language, include paths and definitions of each file that the build compiles."""
    flags = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem=", "-isystem "))
        # CMake may hand nvcc its include paths in a file.
        if "--options-file" in words:
            words += shlex.split((BUILD / words[words.index("--options-file") + 1]).read_text())
        kept = [
            word
            for before, word in zip([""] + words, words)
            if word.startswith(("-I", "-D", "-isystem")) or before == "-isystem"
        ]
        nvcc = next((word for word in words if word.endswith("nvcc")), None)
        flags[Path(entry["file"]).resolve()] = kept + language_flags(nvcc)
    return flags


def merged_files() -> dict[Path, Path]:
    """For each source that the build merges with others, the file that includes them all."""
    entries = json.loads((ROOT / "build/compile_commands.json").read_text())
    merged = [Path(entry["file"]) for entry in entries if "/merged/" in entry["file"]]
    return {Path(name).resolve(): one for one in merged for name in re.findall('"(.*)"', one.read_text())}


def commands(files: list[Path], merged: dict[Path, Path]) -> list[list[str]]:
    def with_suffix(*suffixes: str) -> list[str]:
        return [str(path) for path in files if path.suffix in suffixes]

    tools = [
        (["clang-format-22", "--dry-run", "--Werror"], with_suffix(".cpp", ".hpp", ".h", ".cu", ".cuh")),
        (["shellcheck"], [str(path) for path in files if is_shell(path)]),
        (["flake8", "--max-line-length=110"], with_suffix(".py")),
        (["mypy", "--strict", "--ignore-missing-imports", "--cache-dir=build-lint"], with_suffix(".py")),
    ]
    result = [tool + names for tool, names in tools if names]

    # Headers are checked with the sources that include them. A source that this configuration does
    # not build, such as a fuzzer, is checked as the tests are, if its libraries are here.
    flags = compile_flags()
    fallback = [*flags[ROOT / "tests/support/checks.cpp"], f"-I{ROOT}/pipelines"]
    fallback.append(f"-I{ROOT}/pipelines/include")
    inputs = {}
    for source in map(Path, with_suffix(".cpp", ".cu")):
        if source not in flags and source.parent.name in ("benchmarks", "npp"):
            print(f"skipped: {source.relative_to(ROOT)} needs a library that is not installed")
            continue
        if ROOT / "tests/released/course" in source.parents:
            continue  # Copies of the exercises, as each release had them.
        inputs[merged.get(source, source)] = flags.get(source, fallback)
    for path, options in inputs.items():
        checks = ["--checks=-bugprone-suspicious-include"] if path in merged.values() else []
        result.append(["clang-tidy-22", "--quiet", *checks, str(path), "--", *options])
    return result


def passes(command: list[str]) -> bool:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout + done.stderr, flush=True)
    return done.returncode == 0


def main() -> int:
    given = [Path(name).resolve() for name in sys.argv[1:]]
    checks = commands(given, {}) if given else commands(tracked_files(), merged_files())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, checks))
    print(f"lint: {results.count(True)} of {len(results)} checks are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
