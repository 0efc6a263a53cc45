// Standard output and standard error: by name, behind a full pipe, and as files that others write.

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "core/command/process.hpp"
#include "graph/files/descriptor.hpp"

namespace sluice::test {

TEST_SUITE_BEGIN("cpu");

TEST_CASE_FIXTURE(Shell, "an output to /dev/stdout or /dev/stderr leaves a log whole") {
  write_text(folder / "a.fa", ">a\nACGT\n");
  write_text(folder / "in.raw", "data");
  for (const int mode : {O_APPEND, 0}) {
    const detail::Descriptor log(
        ::open((folder / "log").c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | mode, 0600));
    const auto echo = [&] { REQUIRE(::write(log.number(), "|", 1) == 1); };
    const auto run = [&](const std::string& line, Surroundings around) {
      echo();
      const Outcome outcome = Process(folder, line + " --backend cpu", around).wait();
      CHECK_MESSAGE(outcome.status == 0, outcome.err);
    };
    run("run align a.fa a.fa -o /dev/stdout", {.out = log.number()});
    run("run scale in.raw --dtype uint8 -o /dev/stdout", {.out = log.number()});
    run("bench add --size 4 --json /dev/stderr", {.err = log.number()});
    echo();
    const std::string text = read_text(folder / "log");
    CHECK_MESSAGE((text.starts_with("|a\ta\t0\n|data|{") && text.ends_with("}\n|")), text);
  }
}

TEST_CASE_FIXTURE(Shell, "one SIGTERM ends a command whose standard output is a full pipe") {
  write_text(folder / "in.raw", std::string(1 << 20, '\0'));
  std::string records;
  for (int i = 0; i < 20'000; ++i) records += ">read\nACGT\n";
  write_text(folder / "in.fa", records);
  for (const std::string line : {"run scale in.raw --dtype uint8 -o -", "run align in.fa in.fa",
                                 "bench add --size 1KiB --html -"}) {
    for (const bool errors_too : {false, true}) {
      std::array<int, 2> ends{};
      REQUIRE(::pipe2(ends.data(), O_CLOEXEC) == 0);
      const detail::Descriptor reader(ends[0]);
      const detail::Descriptor writer(ends[1]);
      // With one page, the pipe is full as soon as there is anything to read.
      REQUIRE(::fcntl(reader.number(), F_SETPIPE_SZ, 4096) > 0);
      const Process process(folder, line + " --backend cpu",
                            {.out = writer.number(), .err = errors_too ? writer.number() : -1});
      pollfd filled{reader.number(), POLLIN, 0};
      REQUIRE(::poll(&filled, 1, -1) == 1);
      process.signal(SIGTERM);
      CHECK_MESSAGE(process.wait().status == 128 + SIGTERM, line);
    }
  }
}

TEST_SUITE_END();

}  // namespace sluice::test
