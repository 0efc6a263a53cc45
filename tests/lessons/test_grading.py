"""Exercises in plain CUDA: what passes, what fails, and what a student is told."""

import re
import unittest

from grading import LESSONS, GradingTest, edited, grade, line_of, source

PLAIN = [3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14]
HEAD = "#include <algorithm>\n#include <cstring>\n#include <mutex>\n#include <thread>\n#include <vector>\n"
HEAD += '#include "kit.hpp"\nusing namespace kit;\n'


def starter(number: int) -> str:
    return source(LESSONS / "exercises", number)


def solution(number: int) -> str:
    return source(LESSONS / "solutions", number)


def solve(body: str) -> str:
    return f"{HEAD}void solve([[maybe_unused]] Job& job) {{\n{body}\n}}\n"


def from_page(region: str) -> str:
    """A loop that a page prints, with all that it needs around it. It is right for any length."""
    loop = re.split(rf"// \[/?{region}\]", (LESSONS / "plain_cuda.cu").read_text())[1]
    return solve(
        """const std::size_t chunks = job.n % 8 == 0 ? 8 : 1, n = job.n / chunks, bytes = n * sizeof(Value);
        const Value* h_in = job.in;
        Value *h_out = job.out, *d_in, *d_out, *staging[2];
        for (Value** buffer : {&d_in, &d_out}) CHECK(cudaMalloc(buffer, job.n * sizeof(Value)));
        for (Value*& buffer : staging) CHECK(cudaMallocHost(&buffer, bytes));
        cudaStream_t streams[8], &up = streams[0], &compute = streams[1], &down = streams[2];
        cudaEvent_t events[2], &uploaded = events[0], &computed = events[1];
        for (auto& stream : streams) CHECK(cudaStreamCreate(&stream));
        for (auto& event : events) CHECK(cudaEventCreate(&event));"""
        + loop
        + "CHECK(cudaDeviceSynchronize());"
    )


def in_threads(around_each: str = "", after_start: str = "") -> str:
    """Exercise 4 by four threads, each of which waits for its own stream after every chunk."""
    return solve(
        """Value *a, *b;
        for (Value** buffer : {&a, &b}) CHECK(cudaMalloc(buffer, job.n * sizeof(Value)));
        std::mutex mutex;
        std::vector<std::jthread> threads;
        for (std::size_t t = 0; t < 4; ++t) {
          threads.emplace_back([&, t] {
            for (std::size_t i = t; i < 16; i += 4) {
              const std::size_t first = job.n * i / 16, n = job.n * (i + 1) / 16 - first, bytes = n * 4;
              cudaStream_t own = cudaStreamPerThread;
              AROUND_EACH
              CHECK(cudaMemcpyAsync(a + first, job.in + first, bytes, cudaMemcpyDefault, own));
              CHECK(cudaMemcpyAsync(b + first, job.in2 + first, bytes, cudaMemcpyDefault, own));
              add(a + first, a + first, b + first, n, own);
              work(a + first, a + first, n, own);
              CHECK(cudaMemcpyAsync(job.out + first, a + first, bytes, cudaMemcpyDefault, own));
              CHECK(cudaStreamSynchronize(own));
            }
          });
          AFTER_START
        }""".replace(
            "AROUND_EACH", around_each
        ).replace(
            "AFTER_START", after_start
        )
    )


class Grading(GradingTest):
    def test_every_starter_fails_for_its_lessons_reason_and_every_solution_passes(self) -> None:
        # The checks that fail, the line that is named, and what is said.
        reasons = {
            3: ("result races", "work(first, first, n1, b)", "read-after-write"),
            4: ("overlap", "CHECK(cudaMemcpy(job.out", "all work is on one stream"),
            5: ("overlap", "CHECK(cudaMemcpyAsync(job.out", "ahead of it in a hardware queue"),
            6: ("result races", "CHECK(cudaMemcpyAsync(job.out", "bytes 4194304 to 4194308"),
            7: ("result races", "std::memcpy", "your code on the host may overwrite"),
            8: ("overlap", "CHECK(cudaFree(d_sum))", "is on the default stream"),
            9: ("overlap", "CHECK(cudaMemcpyAsync(data", "moves so little"),
            10: ("result", "", "14 of 8388608 values are wrong, the first at h_out[1048575]"),
            11: ("rule overlap", "", "each request is answered within 0.1 ms, but one takes"),
            12: ("overlap", "CHECK(cudaFree(sum))", "is so short that launches"),
            13: ("rule overlap", "", "192 MiB go up and 96 MiB come down"),
            14: ("overlap", "", "0.70x"),
        }
        self.assertEqual(len(reasons), len(list((LESSONS / "exercises").iterdir())))
        for number, (failed, line, says) in reasons.items():
            with self.subTest(number):
                grades = grade(number, starter=starter(number), solution=solution(number))
                site = f"starter.cu:{line_of(starter(number), line)}" if line else ""
                self.expect(grades["starter"], failed, site, says)
                self.expect(grades["solution"], "")
                self.assertNotIn("slot", grades["starter"].text)
                if number == 14:
                    self.assertEqual(grades["starter"].fields["findings"], [])

    def test_no_loop_that_a_page_prints_passes_an_exercise(self) -> None:
        loops = {name: from_page(name) for name in ("chunks", "breadth", "events", "slots", "staging")}
        for number in PLAIN:
            for name, one in grade(number, **loops).items():
                with self.subTest(number=number, loop=name):
                    self.assertRegex(one.failed, "result|rule|overlap")
                    # The loops are sound, and do that job.
                    if number in (5, 7, 9):
                        self.assertNotRegex(one.failed, "result|races|work")

    def test_a_wait_after_every_launch_is_right_and_does_not_pass(self) -> None:
        waiting = "#define work(...) (work(__VA_ARGS__), cudaDeviceSynchronize())\nusing namespace kit;"
        for number in [3, 4, 5, 6, 7, 8, 9, 11, 13, 14]:
            one = grade(number, it=edited(solution(number), "using namespace kit;", waiting))["it"]
            with self.subTest(number):
                self.assertRegex(one.failed, "^(rule|overlap|rule overlap)$", one.text)

    def test_the_host_may_not_do_the_work(self) -> None:
        on_host = '#include "scramble.hpp"\n' + solve(
            "std::transform(job.in, job.in + job.n, job.out, scrambled);"
        )
        grades = grade(9, nothing=solve(""), on_host=on_host)
        self.expect(grades["nothing"], "result work overlap")
        self.assertRegex(grades["on_host"].failed, "^work")

    def test_exercise_3_is_mended_without_events(self) -> None:
        second = "work(first, first, n1, a);\n  work(second"
        event = "cudaEvent_t e; cudaEventCreate(&e); cudaEventRecord(e, a); cudaStreamWaitEvent(b, e);"
        grades = grade(3, starter=starter(3), event=edited(solution(3), second, event + second))
        self.assertNotIn("record an event", grades["starter"].text)
        self.expect(grades["event"], "rule", "makes one wait")

    def test_a_slip_that_shows_only_in_a_large_job_fails(self) -> None:
        uneven = "first = job.n * i / chunks, n = job.n * (i + 1) / chunks - first"
        even = edited(solution(4), uneven, "n = job.n / chunks, first = i * n")
        even = edited(
            even, "constexpr std::size_t chunks = 16", "const size_t chunks = job.n > 20000 ? 16 : 1"
        )
        self.expect(grade(4, it=even)["it"], "result")
        asks_once = edited(solution(7), "CHECK(cudaEventSynchronize(", "(cudaEventQuery(")
        self.expect(grade(7, it=asks_once)["it"], "result races")

    def test_exercise_6_needs_events(self) -> None:
        text = edited(
            solution(6),
            "CHECK(cudaStreamWaitEvent(compute, uploaded));",
            "CHECK(cudaStreamSynchronize(up));",
            "CHECK(cudaStreamWaitEvent(down, computed));",
            "CHECK(cudaStreamSynchronize(compute));",
        )
        line = line_of(text, "cudaStreamSynchronize(up)")
        self.expect(grade(6, it=text)["it"], "rule overlap", f"but it.cu:{line} waits")

    def test_exercise_7_needs_its_event_however_the_host_copies(self) -> None:
        wait, copy = (
            "cudaEventSynchronize(slot.uploaded)",
            "std::memcpy(slot.staging, job.in + first, bytes);",
        )
        loop = "for (std::size_t k = 0; k < n; ++k) slot.staging[k] = job.in[first + k];"
        helper = f"std::thread([&] {{ {copy} }}).join();"
        ways = {"loop": loop, "algorithm": "std::copy_n(job.in + first, n, slot.staging);", "helper": helper}
        good = HEAD + solution(7)
        grades = grade(
            7,
            device=edited(good, wait, "cudaDeviceSynchronize()", "slots[i % 2]", "slots[0]"),
            uploads=edited(good, wait, "cudaStreamSynchronize(up)"),
            downloads=edited(good, wait, "cudaStreamSynchronize(down)"),
            registered=edited(
                good, "  Slot slots[2];", "cudaHostRegister((void*)job.in, job.n * 4, 0); Slot slots[2];"
            ),
            **{name: edited(good, copy, way) for name, way in ways.items()},
            **{
                f"racy_{name}": edited(starter(7), "#include <cstring>", HEAD, copy, way)
                for name, way in ways.items()
            },
        )
        self.expect(grades["device"], "rule overlap", "waits for more")
        self.expect(grades["uploads"], "overlap")
        self.expect(grades["downloads"], "rule overlap", "waits for more")
        self.expect(grades["registered"], "rule", "it takes 36 MiB")
        line = line_of(edited(starter(7), "#include <cstring>", HEAD), copy)
        for name in ways:
            with self.subTest(name):
                self.expect(grades[name], "")
                self.assertAlmostEqual(grades[name].fields["simulated_speedup"], 1.27, delta=0.03)
                self.expect(
                    grades[f"racy_{name}"], "result races", f"racy_{name}.cu:{line}: error: your code"
                )

    def test_each_fault_of_exercise_8_is_enough_to_fail(self) -> None:
        launch = "add_up(d_sums + i, data + first, n, stream);"
        faults = {
            "memset": "CHECK(cudaMemset(d_sums + i, 0, 4));" + launch,
            "free": launch + "Value* spare; CHECK(cudaMalloc(&spare, 4)); CHECK(cudaFree(spare));",
            "pageable": launch
            + "Value sum; cudaMemcpyAsync(&sum, d_sums + i, 4, cudaMemcpyDefault, stream);",
        }
        for name, one in grade(
            8, **{name: edited(solution(8), launch, new) for name, new in faults.items()}
        ).items():
            with self.subTest(name):
                self.expect(one, "overlap")
        on_host = "for (std::size_t i = 0; i < job.n; ++i) job.total += job.out[i];"
        grades = grade(
            8, it=edited(solution(8), launch, "", "for (const Value sum : sums) job.total += sum;", on_host)
        )
        self.expect(grades["it"], "work")

    def test_no_fixed_count_or_size_of_chunks_passes_exercise_9(self) -> None:
        counts = [str(count) for count in (1, 2, 4, 16)]
        counts += [f"(job.n + (1 << {log}) - 1) >> {log}" for log in (16, 17, 18, 19, 20)]
        grades = grade(
            9, **{f"v{i}": edited(starter(9), "= 256;", f"= {count};") for i, count in enumerate(counts)}
        )
        self.assertEqual([one.failed for one in grades.values()], ["overlap"] * len(counts))

    def test_the_last_exercises_need_what_their_lessons_teach(self) -> None:
        self.expect(
            grade(11, it=edited(solution(11), "NonBlocking, greatest", "NonBlocking, least"))["it"], "rule"
        )
        launch = "CHECK(cudaGraphLaunch(executable, stream))"
        grades = grade(
            12,
            no_graph=edited(solution(12), launch, "for (int k = 0; k < 20; ++k) step(x, y, job.n, stream)"),
            all_steps=edited(solution(12), "steps_in_graph = 20", "steps_in_graph = 503"),
            allocates=edited(
                solution(12), "MallocAsync(&sum, n * sizeof(Value), stream", "Malloc(&sum, n * 4"
            ),
        )
        self.expect(grades["no_graph"], "overlap")
        self.expect(grades["all_steps"], "rule")
        self.expect(grades["allocates"], "calls", "cudaMalloc gave cudaErrorStreamCaptureUnsupported")
        grades = grade(
            13,
            one_gpu=edited(solution(13), "CHECK(cudaGetDeviceCount(&gpus));", "gpus = 1;"),
            not_current=edited(solution(13), "CHECK(cudaSetDevice(gpu));", ""),
        )
        self.expect(grades["one_gpu"], "overlap")
        self.expect(
            grades["not_current"], "calls", "add gave cudaErrorInvalidResourceHandle", "cudaSetDevice"
        )
        grades = grade(
            14,
            hoisted=edited(
                solution(14), "other.mark_, other.stream_", "other.mark_", "side_.follow(main_);", ""
            ),
            default=edited(solution(14), "other.mark_, other.stream_", "other.mark_"),
            unguarded=edited(solution(14), "side_.follow(main_);", ""),
        )
        self.expect(grades["hoisted"], "overlap")
        self.expect(grades["default"], "overlap")
        self.expect(grades["unguarded"], "result races", "write-after-read")

    def test_threads_overlap_unless_they_take_turns(self) -> None:
        grades = grade(
            4,
            free=in_threads(),
            again=in_threads(),
            locked=in_threads(around_each="const std::lock_guard lock(mutex);"),
            joined=in_threads(after_start="threads.back().join();"),
        )
        self.expect(grades["free"], "")
        self.assertEqual(
            grades["free"].fields["simulated_speedup"], grades["again"].fields["simulated_speedup"]
        )
        for name in ("locked", "joined"):
            self.expect(grades[name], "overlap")
            self.assertLess(grades[name].fields["simulated_speedup"], 1)

    def test_a_mistake_is_named_at_its_line(self) -> None:
        set_up = """Value* data; cudaMalloc(&data, job.n * 4); cudaStream_t stream; cudaStreamCreate(&stream);
        cudaMemcpyAsync(data, job.in, job.n * 4, cudaMemcpyDefault, stream);\n"""
        download = "cudaMemcpyAsync(job.out, data, job.n * 4, cudaMemcpyDefault, stream);"
        mistakes = {
            "no_wait": (
                download,
                "result races work rule",
                "solve() returns while this may still be writing",
            ),
            "early": (
                download + " job.total = job.out[5]; cudaFree(data);",
                "result races work rule",
                "your code",
            ),
            "null": ("volatile Value* none = nullptr; *none = 1;", "finishes", "it crashed on a bad address"),
            "device": ("job.total = data[0];", "finishes", "the host touches device memory"),
            "memcpy": ("std::memcpy(job.out, data, 4);", "finishes", "the host touches device memory"),
            "divide": ("job.total = job.in[0] / job.total;", "finishes", "a division by zero"),
            "prints": ('for (;;) std::printf("%9999d", 0);', "finishes", "it has printed 64 MiB"),
            "exits": ("std::exit(0);", "finishes", "it called exit"),
            "throws": ("job.total = std::vector<Value>().at(0);", "result", ""),
            "long": (
                "CHECK(cudaMemcpy(data + 1, job.in, job.n * 4, cudaMemcpyDefault));",
                "calls",
                "passes the end",
            ),
            "direction": ("cudaMemcpy(data, job.in, 4, cudaMemcpyDeviceToHost);", "calls", "a direction"),
            "kernel": ("work(data + 1, data, job.n, stream);", "calls", "cudaErrorIllegalAddress"),
            "freed": (
                "cudaFreeAsync(data, stream); work(data, data, 1, stream);",
                "calls",
                "memory that is freed",
            ),
            "handle": (
                "cudaStreamDestroy(stream); work(data, data, 1, stream);",
                "calls",
                "has been destroyed",
            ),
        }
        sources = {name: solve(set_up + code) for name, (code, _, _) in mistakes.items()}
        grades = grade(5, **sources)
        for name, (code, failed, says) in mistakes.items():
            with self.subTest(name):
                site = f"{name}.cu:{line_of(sources[name], code)}: " if says else "solve() threw: vector"
                self.expect(grades[name], failed, site, says)

    def test_what_the_stand_in_lacks_is_named(self) -> None:
        grades = grade(
            4,
            call=solve("Value* p; cudaMallocManaged(&p, 4); cudaDeviceProp properties;"),
            header="#include <cuda.h>\n" + solve(""),
            kernel="__global__ void k() {}\n" + solve(""),
            launch="void k();\n" + solve("k<<<1, 1>>>();"),
            undefined="void helper(int);\n" + solve("helper(1);"),
            no_solve="int main() {}\n",
        )
        self.expect(grades["call"], "compiles", "has no cudaMallocManaged, cudaDeviceProp;")
        self.expect(grades["header"], "compiles", "has no cuda.h;")
        self.expect(grades["kernel"], "compiles", "knows no kernels")
        self.expect(grades["launch"], "compiles", "knows no kernels")
        self.expect(grades["undefined"], "compiles", "it uses helper(int), which is defined nowhere")
        self.expect(grades["no_solve"], "compiles", "it defines no `void solve(Job& job)`")
        self.expect(grade(10, it=solution(4))["it"], "compiles", "exercise 10 is not written in plain CUDA")

    def test_ordinary_variations_pass(self) -> None:
        good = solution(4)
        made = re.findall(r"  cudaStream_t streams.*\n.*\n", good)[0]
        outside = """cudaStream_t streams[4];
        const bool made = [] { for (auto& one : streams) cudaStreamCreate(&one); return true; }();
        """
        last, check = "CHECK(cudaFree(b));", "for (size_t i = 0; i < job.n; ++i) job.total += job.out[i];"
        polled = "for (auto stream : streams) while (cudaStreamQuery(stream) == cudaErrorNotReady) {}"
        grades = grade(
            4,
            statics=edited(good, made, "", "void solve", outside + "void solve"),
            polling=edited(good, "CHECK(cudaDeviceSynchronize());", polled),
            stream_each=edited(good, "= streams[i % 4];", "; CHECK(cudaStreamCreate(&stream));"),
            prints=edited(
                good, "  Value *a, *b;", 'printf("%u", job.in[0]); Value *a, *b;', last, last + check
            ),
            windows="\ufeff" + good.replace("\n", "\r\n"),
        )
        for name, one in grades.items():
            with self.subTest(name):
                self.expect(one, "")
        self.expect(grade(8, one_total=edited(solution(8), "d_sums + i", "d_sums"))["one_total"], "")
        self.expect(grade(5, eight=edited(solution(5), "chunks = 16", "chunks = 8"))["eight"], "")


if __name__ == "__main__":
    unittest.main()
