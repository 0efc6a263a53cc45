"""Past a limit of docs/limits.md, the command refuses at once, in little memory, with one line."""

import gzip
import os
import struct
import unittest
import zlib

from shell import Shell, npy

MIB = 2**20
# Processor time, so that a busy machine cannot fail a test.
CAPPED = ["prlimit", f"--as={1024 * MIB}", "--cpu=1", "--core=0"]


def png(columns: int, rows: int, interlaced: bool = False, data: int = 16) -> bytes:
    def chunk(kind: bytes, content: bytes) -> bytes:
        body = kind + content
        return struct.pack(">I", len(content)) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", columns, rows, 8, 0, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", bytes(data))


def jpeg(columns: int, rows: int, progressive: bool = False) -> bytes:
    """The header of a colour image."""
    frame = struct.pack(">HBHHB", 17, 8, rows, columns, 3) + b"\1\x11\0\2\x11\0\3\x11\0"
    scan = b"\xff\xda\0\x0c\3\1\0\2\0\3\0\0" + (b"\0\0" if progressive else b"\x3f\0")
    return b"\xff\xd8" + (b"\xff\xc2" if progressive else b"\xff\xc0") + frame + scan + bytes(16)


class Limits(Shell):
    def capped(self, line: str) -> tuple[int, str]:
        """Each thread takes address space, so their number must not depend on the machine."""
        before = set(self.folder.iterdir())
        done = self.sluice("--threads 2 " + line, under=CAPPED)
        if done.returncode != 0:
            self.assertEqual(done.stderr.count("\n"), 1, f"status {done.returncode}: {done.stderr}")
            self.assertEqual(set(self.folder.iterdir()), before)
        return done.returncode, done.stderr

    def refuses(self, line: str, cause: str, status: int = 2) -> None:
        with self.subTest(line[:100], cause=cause):
            found, error = self.capped(line)
            self.assertIn(cause, error)
            self.assertEqual(found, status)

    def refuses_file(self, content: bytes, cause: str, size: int = 0) -> None:
        """`size` pads it with a hole. These three hold a row, the whole image, and copies of it."""
        self.write("in", content)
        os.truncate(self.folder / "in", max(size, len(content)))
        for line in "run scale in -o out.npy", "run canny in -o out.npy", "bench box in":
            self.refuses(line, cause)

    def test_npy(self) -> None:
        for fortran in False, True:
            self.refuses_file(npy([2**20, 2**20], "|u1", fortran), "header promises")
            self.refuses_file(npy([2**63 - 1], "|u1", fortran), "header promises")
            self.refuses_file(npy([2**32, 2**32], "|u1", fortran), "passes 2^63")
            self.refuses_file(npy([2**61], "<f8", fortran), "passes 2^63")
            self.refuses_file(npy([1] * 65, "|u1", fortran) + b"x", "more than 64 axes")
        self.refuses_file(npy([2**64]), "a length from 0 to 2^63")
        self.refuses_file(b"\x93NUMPY\2\0" + struct.pack("<I", 2**32 - 1), "limit is 1 MiB", size=2**33)
        self.refuses_file(b"\x93NUMPY\2\0" + struct.pack("<I", MIB), "inside the .npy header")

    def test_pgm_and_ppm(self) -> None:
        for kind in b"P2", b"P3", b"P5", b"P6":
            self.refuses_file(kind + b" 16777216 2147483647 65535\n1", "header promises")
        self.refuses_file(b"P5 16777217 1 255\n", "from 1 to 16777216", size=32 * MIB)
        self.refuses_file(b"P5 1 2147483648 255\n", "from 1 to 2147483647", size=2**32)
        self.refuses_file(b"P5 1 1 65536\nxx", "from 1 to 65535")
        self.refuses_file(b"P5 #", "limit of 1 MiB", size=2**33)

    def test_png(self) -> None:
        self.refuses_file(png(2**24, 2**31 - 1), "header promises")
        self.refuses_file(png(2**16, 2**16, interlaced=True), "header promises")
        self.refuses_file(png(2**24 + 1, 1), "1 to 16777216 columns", size=MIB)
        self.refuses_file(png(1, 2**31), "the PNG is damaged")
        self.refuses_file(png(2**17, 2**16 + 1, interlaced=True), "limit of 8 GiB", size=16 * MIB)

    def test_jpeg(self) -> None:
        self.refuses_file(jpeg(65500, 65500), "header promises")
        self.refuses_file(jpeg(40000, 40000, progressive=True), "header promises")
        self.refuses_file(jpeg(65501, 1), "65500")
        self.refuses_file(jpeg(65500, 65500, progressive=True), "limit of 8 GiB", size=32 * MIB)

    def test_an_output_that_its_format_cannot_hold(self) -> None:
        self.write("in", b"")
        os.truncate(self.folder / "in", 2**32)
        for shape, name in ("65536,65536", "o.jpg"), ("1,4294967296", "o.png"), ("4294967296,1", "o.pgm"):
            self.refuses(f"run scale in --dtype u8 --shape {shape} -o {name}", "use .npy")

    def test_records(self) -> None:
        for marker in b">", b"@":
            self.write("plain", marker)
            os.truncate(self.folder / "plain", 2**33)
            self.write("packed", gzip.compress(marker) + gzip.compress(b"A" * MIB) * 4096)
            for name in "plain", "packed":
                self.refuses(f"run align {name} {name} -o out.tsv", "name passes the limit of 1 MiB")
                self.refuses(f"bench align {name} {name}", "name passes the limit of 1 MiB")
        self.write("cut", gzip.compress(b">a\nACGT\n")[:-4] + struct.pack("<I", 2**32 - 1))
        self.refuses("run align cut cut", "gzip data is damaged")

    def test_a_sequence_that_outgrows_the_memory(self) -> None:
        # No header tells its length, so this one is found only by reading. Less memory finds it sooner.
        self.write("long", gzip.compress(b">a\n") + gzip.compress(b"A" * MIB) * 4096)
        done = self.sluice("run align long long --threads 2", under=["prlimit", f"--as={256 * MIB}"])
        self.assertRegex(done.stderr, r"\Asluice: long: line 2: no memory for more than \d+ letters.*\n\Z")
        self.assertEqual(done.returncode, 2)

    def test_raw(self) -> None:
        self.write("in", b"four")
        self.refuses("run scale in -o o.npy --dtype f64 --shape 16777216,16777216", "it has 4 bytes")
        self.refuses("run scale in -o o.npy --dtype u8 --shape 4,4611686018427387905", "--shape")
        self.refuses("run scale in -o o.npy --dtype u8 --shape 4" + ",1" * 64, "more than 64")

    def test_schedules_and_profiles(self) -> None:
        self.write("huge", b"[")
        os.truncate(self.folder / "huge", 2**33)
        self.write("deep", b"[" * 60_000)
        self.refuses("plan add --load-schedule huge", "64 KiB")
        self.refuses("plan add --load-schedule deep", "nested")
        self.refuses("plan add --profile huge", "64 KiB")
        self.refuses("plan add --profile deep", "nested")
        for field, value in ("chunk", 2**62 + 1), ("chunk", 2**64), ("depth", 257), ("streams", 257):
            self.write("s", f'{{"schema": 1, "{field}": {value}}}'.encode())
            self.refuses("plan add --load-schedule s", field)
        profile = (self.folder / "samples/profile.json").read_bytes()
        self.write("p", profile.replace(b'"value": 8.0', b'"value": 1e18'))
        self.refuses("bench add --profile p", "queues")

    def test_each_flag_takes_its_limit_and_no_more(self) -> None:
        for line, flag, most in [
            ("plan add", "--depth", 256),
            ("plan add", "--streams", 256),
            ("plan add", "--chunk", 2**62),
            ("plan add", "--devices", 1023),
            ("plan add", "--shuffle", 2**64 - 1),
            ("plan add", "--device-memory", 2**63 - 1),
            ("plan add", "--pinned-memory", 2**63 - 1),
            ("plan add --chunk 1000", "--size", 2**48),
            ("plan add --chunk 1000", "--shape", 2**48),
            ("sweep add --size 4 --chunk 1", "--streams", 256),
            ("bench add --size 4", "--repeat", 10**6),
            ("plan balanced --size 4", "--work", 2**32 - 1),
            ("plan box --size 4", "--window", 4095),
            ("plan walk --chunk 1000", "--walkers", 2**32),
            ("plan walk", "--steps", 10**9),
            ("plan walk", "--seed", 2**64 - 1),
        ]:
            with self.subTest(flag):
                self.assertEqual(self.capped(f"{line} {flag} {most}"), (0, ""))
            for value in most + 1, 2**64 + 1:
                self.refuses(f"{line} {flag} {value}", flag[2:])
        self.refuses("plan add --threads 1025", "1 to 1024")
        for line in "plan add --devices 0", "sweep add --chunk 1", "sweep add --streams 1":
            self.refuses(line + ",1" * 64, "more than 64")
        for line in "scale --by", "scale --plus", "select --above", "canny --low", "canny --high":
            self.refuses(f"plan {line} 1e309", "finite")
        self.refuses("plan scale --dtype i64 --by 1e38", "1e37")

    def test_jobs_that_are_too_large(self) -> None:
        self.refuses("bench add --size 256TiB", "measure a smaller job", status=1)
        self.refuses("plan align --size 65GiB", "at most 64 GiB")
        self.refuses(f"plan canny --shape 1,{2**28}", "under 2^28")
        self.refuses("plan matmul --size 256TiB", "half a million")
        self.refuses(f"plan matmul --shape {2**30},0 --device-memory 1MiB", "half a million")

    def test_a_plan_counts_in_64_bits(self) -> None:
        items = 2**44 + 1
        for name in "add", "scale", "balanced", "maxpool", "box", "swap", "silu", "sum", "scan", "select":
            plan = self.output(f"plan {name} --shape {items},2 --chunk 2")
            self.assertIn(f"{items} items in {items // 2 + 1} chunks", plan)

    def test_no_size_overflows_in_any_pipeline(self) -> None:
        """Each job is planned, or refused with one line. Only a file can name such empty arrays."""
        big = 2**48
        budgets = f"--device-memory {2**63 - 1} --pinned-memory {2**63 - 1}"
        jobs = [f"--size {big} --chunk {2**62} {budgets}", f"--size {big} --schedule sync {budgets}"]
        jobs += [f"--shape {shape} --chunk 1" for shape in (big, f"1,{big}", f"{big},1", f"1,1,{big}")]
        empties = [0, 2**63 - 1], [2**64 - 1, 0], [0, 2**32, 2**32], [2**63, 0, 2**63], [2**32, 2**32, 0]
        for name, *files in (row.split("  ")[0].split() for row in self.output("list").splitlines()):
            lines = [f"plan {name} {job}" for job in jobs]
            for index, shape in enumerate(empties if files else ()):
                self.write(f"{index}.npy", npy(shape, "|u1" if name in ("box", "canny") else "<f4", True))
                lines.append(f"run {name} {f'{index}.npy ' * len(files)} -o /dev/null")
            for line in lines:
                with self.subTest(line):
                    status, error = self.capped(line + (" --work 1" if name == "balanced" else ""))
                    self.assertIn(status, (0, 1, 2))
                    self.assertNotRegex(error, "std::|out of memory")


if __name__ == "__main__":
    unittest.main()
