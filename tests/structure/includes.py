#!/usr/bin/env python3
"""Holds the sources to the order of parts in docs/architecture.md, and users to the public API."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# What lies directly in core/include/sluice or core/src comes before them all.
PARTS = [""] + "trace capture device graph model pipeline measure report command mpi".split()
PRIVATE_LIBRARIES = ("fmt/", "spdlog/", "nlohmann/", "CLI/")
CUDA = ("cuda", "cupti", "nvtx")


def part_of(name: str) -> str:
    """Of a path such as "sluice/graph/sink.hpp" or "graph/task.hpp"."""
    return name.removeprefix("sluice/").removeprefix("detail/").rpartition("/")[0].split("/")[0]


def core_faults(name: str, public: bool, text: str) -> Iterator[str]:
    if name == "sluice/sluice.hpp":
        return
    if part_of(name) not in PARTS:
        yield "is in no known part"
        return
    for bracket, included in re.findall(r'^#include ([<"])(.*)[>"]', text, re.MULTILINE):
        if bracket == '"' or included.startswith("sluice/"):
            allowed = PARTS[: PARTS.index(part_of(name)) + 1]
            if part_of(included) not in allowed or included == "sluice/sluice.hpp":
                yield f"includes {included}, which comes after it"
        if public and (bracket == '"' or included.startswith(PRIVATE_LIBRARIES)):
            yield f"is public, but includes {included}"
        if included.startswith(CUDA) and not name.startswith(("device/cuda/", "capture/tracer/")):
            yield f"includes {included}, but only the cuda backend and the tracer call CUDA"


def user_faults(text: str) -> Iterator[str]:
    if re.search(r"(?<![\w:])(sluice::)?detail::|#include <sluice/.*detail/", text):
        yield "uses what is in detail"
    for included in re.findall(r'^#include "(.*)"', text, re.MULTILINE):
        if (ROOT / "core/src" / included).exists():
            yield f"includes the library's own {included}"


def faults() -> Iterator[str]:
    for folder in ("core/include", "core/src", "pipelines", "examples"):
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix not in (".hpp", ".cpp", ".cu", ".cuh"):
                continue
            name, text = path.relative_to(ROOT / folder).as_posix(), path.read_text()
            in_core = folder.startswith("core")
            found = core_faults(name, folder == "core/include", text) if in_core else user_faults(text)
            yield from (f"{folder}/{name} {fault}" for fault in found)


def missed_plants() -> Iterator[str]:
    plants = {
        "a later part": core_faults("graph/a.cpp", False, '#include "model/fields.hpp"'),
        "a later public part": core_faults("error.cpp", False, "#include <sluice/trace/trace.hpp>"),
        "a private library": core_faults("sluice/graph/a.hpp", True, "#include <fmt/core.h>"),
        "CUDA": core_faults("graph/a.cpp", False, "#include <cuda_runtime.h>"),
        "detail": user_faults("sluice::detail::Id id;"),
        "a private header": user_faults('#include "graph/task.hpp"'),
    }
    return (f"this check would miss {what}" for what, found in plants.items() if not any(found))


if __name__ == "__main__":
    sys.exit("\n".join([*missed_plants(), *faults()]) or 0)
