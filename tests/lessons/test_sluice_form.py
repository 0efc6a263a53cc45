"""Submissions that use Sluice's classes: what passes, what fails, and whose lines are named."""

import unittest

from grading import ROOT, GradingTest, edited, grade, line_of, source

RELEASED = ROOT / "tests" / "released" / "course" / "0.1"
HEAD = """#include <cstring>
#include <thread>
#include "support/job.hpp"
using namespace course;
inline void issue(const Job& job, const sluice::Stream& stream, const Arrays& chunk) {
  stream.copy(chunk.d_in, chunk.h_in);
  stream.launch(job.kernel(chunk.d_out, chunk.d_in));
  stream.copy(chunk.h_out, chunk.d_out);
}
"""


def solution(number: int) -> str:
    return source(RELEASED / "solutions", number)


def solve(body: str) -> str:
    return f"{HEAD}void solve([[maybe_unused]] Job& job) {{\n{body}\n}}\n"


class SluiceForm(GradingTest):
    def test_exercise_7_sees_memcpy_and_needs_its_event(self) -> None:
        wait = "uploaded[slot].synchronize();"
        memcpy = "std::memcpy(staged.data(), chunk.h_in.data(), staged.size_bytes());"
        good = "#include <cstring>\n" + edited(solution(7), "job.host_copy(staged, chunk.h_in);", memcpy)
        grades = grade(
            7,
            good=good,
            racy=edited(good, wait, ""),
            one_buffer=edited(good, wait, "job.device.synchronize();", "i % 2", "0"),
            whole_stream=edited(solution(7), wait, "streams[slot].synchronize();"),
            unstaged=solution(4),
        )
        self.expect(grades["good"], "", "1.29x")
        self.expect(grades["racy"], "result races", f"racy.cu:{line_of(good, memcpy)}: error: host access")
        self.expect(grades["one_buffer"], "rule overlap")
        self.expect(
            grades["whole_stream"], "rule", f"whole_stream.cu:{line_of(solution(7), wait)} waits for more"
        )
        self.assertRegex(grades["unstaged"].failed, "^rule")

    def test_exercise_6_needs_events(self) -> None:
        # It overlaps well enough, but the host does the waiting.
        no_event = solve(
            """const auto streams = make_streams(job.device, 3);
            const auto chunk = [&](unsigned i) { return job.chunk(i, 12); };
            for (unsigned i = 0; i < 14; ++i) {
              if (i < 12) streams[0].copy(chunk(i).d_in, chunk(i).h_in);
              if (i - 2 < 12) streams[2].copy(chunk(i - 2).h_out, chunk(i - 2).d_out);
              if (i - 1 < 12) streams[1].launch(job.kernel(chunk(i - 1).d_out, chunk(i - 1).d_in));
              streams[0].synchronize();
              streams[1].synchronize();
            }
            streams[2].synchronize();"""
        )
        event_per_edge = solve(
            """const auto streams = make_streams(job.device, 3);
            std::vector<sluice::Event> events;
            for (unsigned i = 0; i < 10; ++i) {
              streams[0].copy(job.chunk(i, 10).d_in, job.chunk(i, 10).h_in);
              streams[0].record(events.emplace_back(job.device));
            }
            for (unsigned i = 0; i < 10; ++i) {
              const Arrays chunk = job.chunk(i, 10);
              streams[1].wait(events[i]);
              streams[1].launch(job.kernel(chunk.d_out, chunk.d_in));
              streams[1].record(events.emplace_back(job.device));
              streams[2].wait(events.back());
              streams[2].copy(chunk.h_out, chunk.d_out);
            }
            streams[2].synchronize();"""
        )
        grades = grade(6, no_event=no_event, event_per_edge=event_per_edge, chunks=solution(4))
        self.expect(grades["no_event"], "rule", "until it has issued everything, but no_event.cu:")
        self.expect(grades["event_per_edge"], "")
        self.expect(grades["chunks"], "rule", "mixes them")
        self.expect(grade(5, chunks=solution(4))["chunks"], "overlap")

    def test_exercise_4(self) -> None:
        allocation = (
            "buffers.emplace_back(job.device, 1 << 20, sluice::BufferOptions{sluice::Memory::pinned});"
        )
        sources = {
            "threads": """std::vector<std::jthread> threads;
                for (unsigned t = 0; t < 4; ++t) threads.emplace_back([&job, t] {
                  const sluice::Stream stream(job.device);
                  for (unsigned i = t; i < 16; i += 4) {
                    issue(job, stream, job.chunk(i, 16));
                    stream.synchronize();
                  }
                });""",
            "allocates": f"""const auto streams = make_streams(job.device, 4);
                std::vector<sluice::Buffer<Value>> buffers;
                for (unsigned i = 0; i < 8; ++i) {{
                  {allocation}
                  issue(job, streams[i % 4], job.chunk(i, 8));
                }}""",
            "one_stream": """const sluice::Stream stream(job.device);
                for (unsigned i = 0; i < 8; ++i) issue(job, stream, job.chunk(i, 8));
                stream.synchronize();""",
            "no_wait": """const auto streams = make_streams(job.device, 4);
                for (unsigned i = 0; i < 8; ++i) issue(job, streams[i % 4], job.chunk(i, 8));""",
            "stream_each": """for (unsigned i = 0; i < 8; ++i) {
                  const Arrays chunk = job.chunk(i, 8);
                  sluice::Stream(job.device).copy(chunk.d_in, chunk.h_in);
                  sluice::Stream(job.device).launch(job.kernel(chunk.d_out, chunk.d_in));
                  sluice::Stream(job.device).copy(chunk.h_out, chunk.d_out);
                }
                job.device.synchronize();""",
            "on_host": """job.kernel(job.h_out, job.h_in).on_cpu();
                sluice::Stream(job.device).copy(job.d_in.first(1), job.h_in.first(1));
                job.device.synchronize();""",
            "nothing": "",
            "throws": "job.chunk(8, 8);",
            "crashes": "Value* volatile none = nullptr; *none = 1;",
        }
        sources = {name: solve(body) for name, body in sources.items()}
        grades = grade(4, **sources)
        self.expect(grades["threads"], "")
        self.assertIn(
            f"it allocates \"buffer\" (allocates.cu:{line_of(sources['allocates'], allocation)})",
            grades["allocates"].text,
        )
        self.assertNotRegex(grades["allocates"].text, r"stl_|so as to free")
        self.expect(grades["one_stream"], "overlap", "waits for an earlier chunk")
        self.assertNotIn("slot", grades["one_stream"].text)
        self.expect(
            grades["no_wait"],
            "races",
            f"no_wait.cu:{line_of(HEAD, 'stream.copy(chunk.h_out')}: error: solve() returns",
        )
        self.assertNotIn("grade", grades["no_wait"].text)
        self.expect(grades["stream_each"], "races", "16 found")
        self.expect(grades["on_host"], "work")
        self.expect(grades["nothing"], "result work overlap")
        self.expect(grades["throws"], "result", "there is no chunk 8 of 8")
        self.expect(
            grades["crashes"],
            "finishes",
            f"crashes.cu:{line_of(sources['crashes'], 'volatile')}: it crashed on a bad address",
        )

    def test_a_device_wide_wait_after_every_launch_is_right_and_does_not_pass(self) -> None:
        waiting = "#define launch(kernel) launch(kernel), job.device.synchronize()\nusing namespace course;"
        for number in (4, 5, 6, 7, 8, 9):
            one = grade(number, it=edited(solution(number), "using namespace course;", waiting))["it"]
            with self.subTest(number):
                self.assertRegex(one.failed, "^(rule|overlap|rule overlap)$", one.text)
        self.expect(grade(10, it=edited(solution(10), "Layout::engines", "Layout::sync"))["it"], "overlap")


if __name__ == "__main__":
    unittest.main()
