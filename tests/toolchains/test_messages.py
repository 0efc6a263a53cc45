"""A missing flag or a wrong callable stops the compiler at one message, which says what is wanted."""

import os
import re
import unittest
from pathlib import Path

from stand_ins import NVCC, ROOT, WithStandIns, needs_nvcc

FIRST = ROOT / "examples/first.cu"
FLAGS = ["-std=c++20", "--extended-lambda", "--expt-relaxed-constexpr"]
PROGRAM = """
#include <sluice/sluice.hpp>
using namespace sluice;
struct NotConst {{ SLUICE_FN int operator()(int x) {{ return x; }} }};
struct Same {{ SLUICE_FN int operator()(int x) const {{ return x; }} }};
void define(Pipeline& job, Channel<int> a, Channel<float> b) {{ {} }}
"""
# Each mistake, the start of its message, and the signature that the compiler shows beside it.
MISTAKES = [
    (
        'job.for_each("", reads(a), [] SLUICE_FN(Position, Rows<int>) {});',
        "the functor of for_each",
        "void(Position,Rows<constint>)",
    ),
    (
        'job.for_each("", writes(b), [] SLUICE_FN(Rows<float>) {});',
        "the functor of for_each",
        "void(Position,Rows<float>)",
    ),
    (
        'job.stage("", reads(a), writes(b), [](Chunk&, Rows<const int>) {});',
        "this callable must take",
        "void(Chunk&,Rows<constint>,Rows<float>)",
    ),
    (
        'job.sink("", reads(b), [](Chunk&, Rows<float>) {});',
        "this callable must take",
        "void(Chunk&,Rows<constfloat>)",
    ),
    ('job.map("", NotConst{}, a);', "the functor of map", "void(int)"),
    ('job.reduce("", 0, Same{}, a);', "the merge of reduce", "int(int,int)"),
    ('each("", 1, NotConst{});', "the functor of each", ""),
]


class Messages(WithStandIns):
    def source(self, body: str) -> Path:
        path = self.folder / "a.cu"
        path.write_text(PROGRAM.format(body))
        return path

    def errors(self, *command: str | Path) -> list[str]:
        """Each error, with the text that follows it."""
        status, self.said = self.call(*command, f"-I{ROOT}/core/include", "-o", self.folder / "a.o")
        errors = re.split(r"\berror: ", self.said)[1:]
        self.assertEqual(status == 0, not errors, self.said)
        return errors

    def with_nvcc(self, source: Path, flags: list[str]) -> list[str]:
        host = os.environ.get("CUDAHOSTCXX")
        return self.errors(NVCC, *([f"-ccbin={host}"] if host else []), *flags, "-c", source)

    def check_mistakes(self, errors: list[str]) -> None:
        self.assertEqual(len(errors), len(MISTAKES), self.said)
        found = sorted(re.findall(r"sluice: (\w+ \w+ \w+ \w+)", error)[0] for error in errors)
        self.assertEqual(found, sorted(message for _, message, _ in MISTAKES))
        for _, _, signature in MISTAKES:
            self.assertIn(signature, re.sub(r" |sluice::", "", self.said))

    def test_wrong_callables_with_the_host_compiler(self) -> None:
        source = self.source("\n".join(line for line, _, _ in MISTAKES))
        self.check_mistakes(self.errors(os.environ["CXX"], "-std=c++20", "-fsyntax-only", "-xc++", source))

    def test_the_host_compiler_is_told_of_cxx20_first(self) -> None:
        errors = self.errors(os.environ["CXX"], "-std=c++17", "-fsyntax-only", "-xc++", self.source(""))
        self.assertIn("-std=c++20", errors[0])

    @needs_nvcc
    def test_wrong_callables_with_nvcc(self) -> None:
        self.check_mistakes(self.with_nvcc(self.source("\n".join(line for line, _, _ in MISTAKES)), FLAGS))

    @needs_nvcc
    def test_each_missing_flag_is_the_one_error(self) -> None:
        for missing in FLAGS:
            errors = self.with_nvcc(FIRST, [flag for flag in FLAGS if flag != missing])
            self.assertEqual(len(errors), 1, self.said)
            self.assertIn(missing, errors[0])

    @needs_nvcc
    def test_a_file_that_makes_no_functor_into_a_kernel_needs_only_cxx20(self) -> None:
        source = self.source('job.stage("", reads(a), writes(b), [](Chunk&, auto, auto) {});')
        self.assertEqual(self.with_nvcc(source, ["-std=c++20"]), [])


if __name__ == "__main__":
    unittest.main()
