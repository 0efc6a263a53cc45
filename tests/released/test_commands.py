"""Each line of commands.txt still works, and the list uses all that the help names."""

import gzip
import re
import struct
import unittest

from shell import HERE, Shell, npy

LINES = [
    (int(status), line.strip())
    for status, line in re.findall(r"^(\d+) sluice(.*)", (HERE / "commands.txt").read_text(), re.MULTILINE)
]


def named_in(help_text: str) -> set[str]:
    """Each flag; and where its values are a list of words, the flag with each of those."""
    names = set()
    for flags, value in re.findall(r"^ +(-[\w,-]+(?: --[\w-]+)?) ?(\S*)", help_text, re.MULTILINE):
        spellings = re.findall(r"-[\w-]+", flags)
        names.update(spellings)
        if re.fullmatch(r"[a-z]+(\|[a-z]+)+", value):
            names.update(f"{spellings[-1]} {choice}" for choice in value.split("|"))
    # The first two end the command early, and the last needs a GPU.
    return names - {"-h", "--help", "--backend cuda"}


def unused(names: set[str], start: str) -> list[str]:
    """Those that no successful line has, of the lines that begin with `start`."""
    lines = [line + " " for status, line in LINES if status == 0 and re.match(start + r"\b", line)]
    return sorted(name for name in names if not any(f" {name} " in " " + line for line in lines))


class Commands(Shell):
    def test_each_line_ends_with_its_status(self) -> None:
        self.write("a.npy", npy([4, 4]) + struct.pack("<16f", *range(16)))
        self.write("counts.npy", npy([16], "<u4") + struct.pack("<16I", *range(16)))
        self.write("grey.pgm", b"P5 8 8 255\n" + bytes(range(0, 256, 4)))
        self.write("colour.ppm", b"P6 4 4 255\n" + bytes(range(48)))
        self.write("reads.fasta", b">a\nACGT\n")
        self.write("reads.fastq.gz", gzip.compress(b"@b\nAGT\n+\nIII\n"))
        rows = (HERE / "commands.txt").read_text().splitlines()
        self.assertEqual(len(LINES), sum(row != "" and row[0] != "#" for row in rows))
        for status, line in LINES:
            with self.subTest(line):
                done = self.sluice(line)
                self.assertEqual(done.returncode, status, done.stderr)

    def test_every_verb_is_used_with_each_of_its_flags(self) -> None:
        verbs = re.findall(r"^  sluice (\w+)", self.output("--help"), re.MULTILINE)
        self.assertIn("--timeline stream", named_in(self.output("bench --help")))
        self.assertGreaterEqual(len(verbs), 6)
        for verb in verbs:
            self.assertEqual(unused({verb} | named_in(self.output(f"{verb} --help")), verb), [], verb)

    def test_every_pipeline_is_run_with_each_of_its_options(self) -> None:
        shared = named_in(self.output("run --help"))
        self.assertIn("-W", named_in(self.output("run walk --help")))
        for name in self.pipelines():
            options = named_in(self.output(f"run {name} --help")) - shared
            self.assertEqual(unused({name} | options, f"run {name}"), [], name)


if __name__ == "__main__":
    unittest.main()
