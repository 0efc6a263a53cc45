"""Times canny against OpenCV's, in turns: canny.py BENCH_CANNY [SIDE]."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

ROUNDS = 9
THREADS = 16
PEER = f"OpenCV {cv2.__version__}, {THREADS} threads"
OURS = ("overlap-pinned", "overlap-pageable")


def measure(program: str, side: int, folder: Path) -> bool:
    """Prints the table, and returns whether the results are equal."""
    times: dict[str, list[float]] = {name: [] for name in (PEER, *OURS)}
    with subprocess.Popen(
        [program, str(side), str(folder)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as sluice:
        assert sluice.stdin and sluice.stdout

        def answer() -> str:
            line = sluice.stdout.readline() if sluice.stdout else ""
            if not line:
                sys.exit(f"{program} ended early")
            return line.strip()

        device = answer()
        image = np.fromfile(folder / "image", np.uint8).reshape(side, side)
        edges = np.zeros_like(image)
        # The first round warms both up.
        for _round in range(ROUNDS + 1):
            start = time.perf_counter()
            cv2.Canny(image, 50, 150, edges=edges)
            times[PEER].append((time.perf_counter() - start) * 1000)
            print(file=sluice.stdin, flush=True)
            for name, ms in zip(OURS, answer().split(), strict=True):
                times[name].append(float(ms))

    equal = {
        name: np.array_equal(np.fromfile(folder / name, np.uint8), edges.ravel())
        for name in OURS
    }
    share = np.count_nonzero(edges) / edges.size
    print(
        f"canny of uint8 ({side}, {side}), {share:.1%} edge pixels, on {device}, "
        f"{ROUNDS} interleaved rounds"
    )
    print(f"  {'':30} median ms     least      most  speedup over OpenCV")
    peer = statistics.median(times[PEER][1:])
    for name, (_, *timed) in times.items():
        median = statistics.median(timed)
        verdict = "" if name == PEER else "equal" if equal[name] else "WRONG RESULT"
        print(
            f"  {name:30} {median:9.2f} {min(timed):9.2f} {max(timed):9.2f}"
            f"  {peer / median:5.2f}x  {verdict}"
        )
    return all(equal.values())


def main() -> int:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    side = int(sys.argv[2]) if len(sys.argv) == 3 else 16384
    cv2.setNumThreads(THREADS)
    with tempfile.TemporaryDirectory() as folder:
        return 0 if measure(sys.argv[1], side, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
