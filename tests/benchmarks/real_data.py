#!/usr/bin/env python3
"""Writes the values of some public data sets as raw files, for `bench_packing files`.

    real_data.py FOLDER [SHARE]

SHARE, by default /usr/share, holds Debian's mricron-data, ferret-datasets and dataset-fashion-mnist.
The extension of each file is the size of its values in bytes.
"""

import gzip
import sys
from pathlib import Path

import numpy as np

NIFTI_HEADER = 352
IDX_HEADER = 16


def last_floats(path: Path, count: int) -> bytes:
    """A classic NetCDF file ends with the values of its last variables, which are big-endian."""
    return np.frombuffer(path.read_bytes()[-4 * count:], ">f4").astype("<f4").tobytes()


def unzipped(path: Path, header: int) -> bytes:
    return gzip.decompress(path.read_bytes())[header:]


def main(folder: Path, share: Path = Path("/usr/share")) -> None:
    heights = last_floats(share / "ferret-vis/data/etopo5.cdf", 2161 * 4320)
    files = {
        "mri-uint8.1": unzipped(share / "mricron/templates/ch2better.nii.gz", NIFTI_HEADER),
        "mri-float32.4": unzipped(share / "mricron/templates/inia19-t1-brain.nii.gz", NIFTI_HEADER),
        "heights-float32.4": heights,
        "heights-int32.4": np.frombuffer(heights, "<f4").astype("<i4").tobytes(),
        "heights-int16.2": np.frombuffer(heights, "<f4").astype("<i2").tobytes(),
        "winds-float32.4": last_floats(share / "ferret-vis/data/monthly_navy_winds.cdf", 2_700_000),
        "fashion-uint8.1": unzipped(share / "datasets/fashion-mnist/t10k-images-idx3-ubyte.gz", IDX_HEADER),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, values in files.items():
        (folder / name).write_bytes(values)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
