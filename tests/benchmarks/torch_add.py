"""c = a + b at 1 GiB an input in PyTorch, on four streams, at its best chunk count.

It is a process of its own, so its times are not interleaved with Sluice's.
"""

import statistics
import sys
import time

try:
    import torch
except ImportError:
    print("skipped: PyTorch is not installed")
    sys.exit(0)

VALUES = 1 << 28


def run_ms(arrays: list[torch.Tensor], streams: list[torch.cuda.Stream], chunks: int) -> float:
    start = time.perf_counter()
    for k, (a, b, c) in enumerate(zip(*(array.chunk(chunks) for array in arrays))):
        with torch.cuda.stream(streams[k % len(streams)]):
            c.copy_(a.cuda(non_blocking=True) + b.cuda(non_blocking=True), non_blocking=True)
    torch.cuda.synchronize()
    return 1e3 * (time.perf_counter() - start)


def main() -> None:
    streams = [torch.cuda.Stream() for _ in range(4)]
    plain = [torch.rand(VALUES, device="cuda").cpu() for _ in range(3)]
    pinned = [array.pin_memory() for array in plain]
    for name, arrays, repeat in ("pinned", pinned, 9), ("pageable", plain, 3):
        best, chunks = min(
            (statistics.median(run_ms(arrays, streams, chunks) for _ in range(repeat)), chunks)
            for chunks in (16, 64, 256)
        )
        if not torch.equal(arrays[0] + arrays[1], arrays[2]):
            sys.exit("PyTorch gave a wrong result")
        print(f"add: PyTorch {torch.__version__}, {name}, {chunks} chunks: {best:.1f} ms")


if __name__ == "__main__":
    main()
