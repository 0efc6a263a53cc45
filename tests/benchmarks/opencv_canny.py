"""The peer of commands.py: opencv_canny.py colour|grey INPUT OUTPUT, for two files or two folders.

`colour` gives the same edges as Sluice. `grey` has libjpeg skip the colours, which is quicker and
moves a few edges.
"""

import multiprocessing
import os
import sys

import cv2


def canny(source: str, target: str) -> None:
    image = cv2.imread(source, cv2.IMREAD_GRAYSCALE if sys.argv[1] == "grey" else cv2.IMREAD_UNCHANGED)
    assert image is not None
    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    cv2.imwrite(target, cv2.Canny(image, 50, 150))


def main() -> None:
    source, target = sys.argv[2:]
    if not os.path.isdir(source):
        canny(source, target)
        return
    os.makedirs(target, exist_ok=True)
    jobs = [(f"{source}/{name}", f"{target}/{name[:-4]}.png") for name in sorted(os.listdir(source))]
    cv2.setNumThreads(1)
    with multiprocessing.get_context("fork").Pool(len(os.sched_getaffinity(0))) as pool:
        pool.starmap(canny, jobs, chunksize=4)


if __name__ == "__main__":
    main()
