"""Times whole commands on files, in turns with their peers: commands.py SLUICE [CASE...].

The cases are folder, picture and align. If $SLUICE_EARLIER names the command of another build, that
takes its turn too.
"""

import gzip
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

ROUNDS = int(os.environ.get("SLUICE_ROUNDS", "5"))
PHOTOS = 1000
# A shell loop over all of them would take ten minutes a round, so it does this many.
LOOPED = 10
PAIRS = 2_000_000
EARLIER = os.environ.get("SLUICE_EARLIER")
OPENCV = [sys.executable, str(Path(__file__).with_name("opencv_canny.py"))]


@dataclass
class Command:
    name: str
    arguments: list[Any]
    output: Path
    # What its time is multiplied by, where it does only a part of the work.
    factor: float = 1
    seconds: list[float] = field(default_factory=list)

    def run(self) -> float:
        # Each makes new files: ext4 starts a flush when one replaces another.
        if self.output.is_dir():
            shutil.rmtree(self.output)
        self.output.unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run([str(argument) for argument in self.arguments], check=True)
        return (time.perf_counter() - start) * self.factor

    def files(self) -> list[Path]:
        return sorted(self.output.iterdir()) if self.output.is_dir() else [self.output]


def race(title: str, commands: list[Command]) -> None:
    """Prints each command's time, and how many times as long it takes as the first."""
    for turn in range(ROUNDS + 1):
        for command in commands if turn % 2 else reversed(commands):
            command.seconds.append(command.run())
    print(f"{title}: medians of {ROUNDS} rounds, after one to warm up")
    for command in commands:
        ratios = [its / ours for its, ours in zip(command.seconds, commands[0].seconds)][1:]
        size = sum(path.stat().st_size for path in command.files()) * command.factor
        print(
            f"  {command.name:42} {statistics.median(command.seconds[1:]):7.3f} s"
            f"  {statistics.median(ratios):6.2f}x ({min(ratios):.2f} to {max(ratios):.2f})"
            f"  writes {size / 1e6:.1f} MB",
            flush=True,
        )


def in_parallel(work: Callable[[Any], Any], items: Any) -> list[Any]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(work, items))


def texture(side: int) -> NDArray[Any]:
    """Detail at every scale, as in a photograph. About a twentieth of it is edges."""
    random = np.random.default_rng(side)
    image: NDArray[Any] = np.full((side, side, 3), 128, np.float32)
    for cell, strength in ((256, 50), (64, 30), (16, 22), (4, 12)):
        shape = (side // cell, side // cell)
        light = random.standard_normal((*shape, 1), np.float32)
        noise = strength * (light + 0.3 * random.standard_normal((*shape, 3), np.float32))
        image += cv2.resize(noise, (side, side), interpolation=cv2.INTER_CUBIC)
    return np.asarray(np.clip(image, 0, 255), np.uint8)


def same_pictures(one: Command, other: Command) -> bool:
    def same(paths: tuple[Path, Path]) -> bool:
        first, second = (np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED)) for path in paths)
        return bool(first.any()) and np.array_equal(first, second)

    return all(in_parallel(same, zip(one.files(), other.files(), strict=True)))


def folder(sluice: str, work: Path) -> bool:
    photos, whole = work / "photos", texture(4096)
    photos.mkdir()

    def crop(i: int) -> None:
        part = whole[i * 3:, i * 37 % 2048:][:1080, :1920]
        cv2.imwrite(str(photos / f"{i:04}.jpg"), part, [cv2.IMWRITE_JPEG_QUALITY, 90])

    in_parallel(crop, range(PHOTOS))
    ours, theirs, grey, looped = (work / name for name in ("ours", "theirs", "grey", "looped"))
    loop = 'mkdir "$1"; for f in "${@:2}"; do "$0" run canny "$f" -o "$1/${f##*/}.png" || exit; done'
    some = sorted(photos.iterdir())[:LOOPED]
    commands = [
        Command("sluice --each", [sluice, "run", "canny", "--each", photos, "-o", ours / "{}.png"], ours),
        Command("OpenCV, a process for each core", [*OPENCV, "colour", photos, theirs], theirs),
        Command("the same, decoding only the grey", [*OPENCV, "grey", photos, grey], grey),
        Command(
            f"a shell loop, scaled up from {LOOPED} files",
            ["bash", "-c", loop, sluice, looped, *some],
            looped,
            PHOTOS / LOOPED,
        ),
    ]
    race(f"canny of {PHOTOS} JPEGs of 1920x1080, to PNG", commands)
    return same_pictures(commands[0], commands[1])


def picture(sluice: str, work: Path) -> bool:
    colour, right = texture(8192), True
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    for name, image in (("grey.png", grey), ("colour.png", colour), ("colour.jpg", colour)):
        source, ours, theirs, old = (work / file for file in (name, "a.png", "b.png", "c.png"))
        cv2.imwrite(str(source), image)
        commands = [
            Command("sluice", [sluice, "run", "canny", source, "-o", ours], ours),
            Command("OpenCV", [*OPENCV, "colour", source, theirs], theirs),
        ]
        if EARLIER:
            commands.append(Command("the earlier build", [EARLIER, "run", "canny", source, "-o", old], old))
        race(f"canny of {name}, 8192x8192, to PNG", commands)
        right = same_pictures(commands[0], commands[1]) and right
    return right


def reads(part: int, count: int, mutated: bool) -> bytes:
    """FASTQ records of 150 letters, with four grades of quality, as a sequencer writes them."""
    random = np.random.default_rng(part)
    letters = random.integers(4, size=(count, 150), dtype=np.uint8)
    if mutated:
        letters[np.arange(count), random.integers(150, size=count)] += 1
    line = np.full((count, 1), ord("\n"), np.uint8)
    names = b"".join(b"@read%08d\n" % i for i in range(part * count, (part + 1) * count))
    columns = [
        np.frombuffer(names, np.uint8).reshape(count, -1),
        np.frombuffer(b"ACGTA", np.uint8)[letters],
        line,
        line + ord("+") - ord("\n"),
        line,
        np.frombuffer(b"FFFFFFFFFFFFF:,#", np.uint8)[random.integers(16, size=(count, 150), dtype=np.uint8)],
        line,
    ]
    return np.hstack(columns).tobytes()


def align(sluice: str, work: Path) -> bool:
    parts = 100
    for name in "ab":
        texts = in_parallel(lambda part: reads(part, PAIRS // parts, name == "b"), range(parts))
        (work / f"{name}.fq").write_bytes(b"".join(texts))
        members = in_parallel(lambda text: gzip.compress(text, 4), texts)
        (work / f"{name}.fq.gz").write_bytes(b"".join(members))
    builds = [("sluice", sluice)] + ([("the earlier build", EARLIER)] if EARLIER else [])
    commands: list[Command] = []
    for suffix in (".fq.gz", ".fq"):
        for name, build in builds:
            output = work / f"{len(commands)}.tsv"
            arguments = [build, "run", "align", work / f"a{suffix}", work / f"b{suffix}", "-o", output]
            commands.append(Command(f"{name}, {suffix}", arguments, output))
    race(f"align of {PAIRS} pairs of 150 letters", commands)
    expected = b"".join(b"read%08d\tread%08d\t1\n" % (i, i) for i in range(PAIRS))
    return all(command.output.read_bytes() == expected for command in commands)


def main() -> int:
    cases = {case.__name__: case for case in (folder, picture, align)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(cases):
        sys.exit(__doc__)
    print(f"OpenCV {cv2.__version__}, {os.cpu_count()} cores. Each time is of a whole process.")
    status = 0
    for name in sys.argv[2:] or cases:
        with tempfile.TemporaryDirectory(dir=".") as work:
            right = cases[name](sys.argv[1], Path(work))
        print("  the results are equal" if right else "  WRONG RESULT", flush=True)
        status |= not right
    return status


if __name__ == "__main__":
    sys.exit(main())
