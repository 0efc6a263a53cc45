// What the world does to a running command. No test here waits for a time to pass.

#include <fcntl.h>
#include <pty.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <fstream>

#include <sluice/units.hpp>

#include "core/command/process.hpp"

using namespace sluice;
using namespace sluice::test;
namespace fs = std::filesystem;

namespace {

void check_one_error(const Outcome& outcome, int status,
                     std::initializer_list<std::string_view> parts) {
  INFO(outcome.err);
  CHECK(outcome.status == status);
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  for (const auto part : parts) CHECK_MESSAGE(has(outcome.err, part), part);
}

/// Its next `count` bytes; fewer if it ends.
std::string read_some(int descriptor, std::size_t count) {
  std::string text;
  for (char next = 0; text.size() < count && ::read(descriptor, &next, 1) == 1;) text += next;
  return text;
}

/// An image that does not compress, and records.
struct Inputs : Shell {
  Inputs() {
    std::string image = "P5 512 512 255\n";
    for (std::uint32_t i = 0, x = 1; i < 512 * 512; ++i)
      image += static_cast<char>((x = x * 1664525 + 1013904223) >> 24);
    write_text(folder / "in.pgm", image);
    std::string records;
    for (int i = 0; i < 1000; ++i) records += ">read\nACGT\n";
    write_text(folder / "in.fa", records);
  }

  /// `line` ends with a flag, and `target` is the file that it gets.
  void fills_disk(const std::string& line, const std::string& target, std::uint64_t room) const {
    INFO(line, " ", target);
    const auto run = [&] {
      const std::size_t files = folder.size();
      const Process process(folder, line + " " + target + " --backend cpu",
                            {.out = null, .most_file_bytes = room});
      check_one_error(process.wait(), 1, {"cannot write", "File too large"});
      CHECK(folder.size() == files);
    };
    if (!fs::exists(folder / target)) {
      run();
      write_text(folder / target, "old");
    }
    const std::string before = read_text(folder / target);
    run();
    CHECK((read_text(folder / target) == before));
  }

  ~Inputs() { ::close(null); }

  const int null = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
};

/// A run that would take hours, and has begun: its bar is on the terminal. It reads `long.pgm`.
class Endless {
 public:
  static constexpr std::string_view header = "P5 16 2000000000 254\n";
  static constexpr std::uint64_t bytes = header.size() + 32'000'000'000;

  explicit Endless(const std::string& target) {
    write_text(folder / "long.pgm", header);
    fs::resize_file(folder / "long.pgm", bytes);
    write_text(folder / "old.raw", "old");
    int terminal = 0;
    REQUIRE(::openpty(&screen_, &terminal, nullptr, nullptr, nullptr) == 0);
    process.emplace(folder, "run scale long.pgm --backend cpu --chunk 1 -o " + target,
                    Surroundings{.err = terminal});
    ::close(terminal);
    for (std::string shown; !has(shown, "s left");) {
      const std::string next = read_some(screen_, 1);
      REQUIRE_MESSAGE(!next.empty(), shown);
      shown += next;
    }
  }

  ~Endless() { ::close(screen_); }

  /// With what the terminal shows in the end, where the bar was.
  Outcome wait() const {
    const std::string shown = read_some(screen_, SIZE_MAX);
    Outcome outcome = process->wait();
    outcome.err = shown.substr(shown.rfind('\x1b') + 1);
    return outcome;
  }

  void check_files(std::uint64_t input_bytes) const {
    CHECK(read_text(folder / "old.raw") == "old");
    CHECK(fs::file_size(folder / "long.pgm") == input_bytes);
    std::string start(header.size(), '\0');
    std::ifstream(folder / "long.pgm").read(start.data(), std::ssize(start));
    CHECK(start == header);
  }

  TempFolder folder;
  std::optional<Process> process;

 private:
  int screen_ = 0;
};

/// An old file, a new one, and the input itself.
constexpr std::array targets{"old.raw", "new.npy", "long.pgm"};

bool has_nameless_files(const fs::path& folder) {
  const int file = ::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  return file >= 0 && ::close(file) == 0;
}

}  // namespace

TEST_SUITE("cpu") {
  TEST_CASE_FIXTURE(Inputs, "a disk that fills leaves each kind of output as it was") {
    for (const char* target : {"o.npy", "o.raw", "o.png", "o.jpg", "o.pgm", "in.pgm"})
      fills_disk("run scale in.pgm --plus 1 --chunk 16 -o", target, 100'000);
    fills_disk("run canny in.pgm -o", "edges.npy", 100'000);
    fills_disk("run select in.pgm -o", "kept.npy", 100'000);
    write_npy("m.npy", "64, 64", std::vector<float>(4096, 1));
    fills_disk("run matmul m.npy m.npy -o", "m.npy", 10'000);
    fills_disk("run align in.fa in.fa -o", "o.tsv", 10'000);
    fills_disk("run align in.fa in.fa -o", "in.fa", 10'000);
  }

  TEST_CASE_FIXTURE(Inputs, "a disk that fills leaves each report as it was") {
    for (const std::string flag : {"json", "html", "trace", "svg"})
      fills_disk("bench add --size 1KiB --" + flag, "bench." + flag, 200);
    for (const std::string flag : {"json", "csv", "html"})
      fills_disk("sweep add --size 64 --streams 1 --" + flag, "sweep." + flag, 200);
    fills_disk("plan add --size 1KiB --dot", "plan.dot", 200);
    // The limit is also that of the captured error, which is shorter than a schedule.
    fills_disk("plan add --save-schedule", "s", 60);
    fills_disk("info --save", "profile", 1000);
    fs::create_symlink("profile", folder / "link");
    fills_disk("info --save", "link", 1000);
  }

  TEST_CASE_FIXTURE(Inputs, "a report that fails leaves the others as they were") {
    write_text(folder / "old", "old");
    for (const std::string flags : {"--json old --svg /dev/full", "--json /dev/full --svg old"}) {
      check_one_error(sluice("bench add --size 1KiB " + flags), 1, {"No space left"});
      CHECK(read_text(folder / "old") == "old");
    }
  }

  TEST_CASE_FIXTURE(Inputs, "a full device is an error, by name and as standard output") {
    for (const std::string line : {"run scale in.pgm -o", "run align in.fa in.fa -o",
                                   "bench add --size 1KiB --json", "info --save"}) {
      check_one_error(sluice(line + " /dev/full"), 1, {"/dev/full", "No space left"});
    }
    const int full = ::open("/dev/full", O_WRONLY | O_CLOEXEC);
    for (const std::string line : {"list", "run scale in.pgm -o -", "run sum in.pgm",
                                   "run align in.fa in.fa", "bench add --size 1KiB --json -"}) {
      check_one_error(Process(folder, line + " --backend cpu", {full}).wait(), 1,
                      {"standard output"});
    }
    ::close(full);
  }

  TEST_CASE_FIXTURE(Inputs, "a closed pipe ends it quietly, after its reports") {
    std::array<int, 2> ends{};
    REQUIRE(::pipe2(ends.data(), O_CLOEXEC) == 0);
    ::close(ends[0]);
    for (const std::string line : {"bench add --size 1KiB --json r.json", "run scale in.pgm -o -",
                                   "run align in.fa in.fa"}) {
      const Outcome closed = Process(folder, line + " --backend cpu", {ends[1]}).wait();
      CHECK_MESSAGE(closed.status == 128 + SIGPIPE, line);
      CHECK(closed.err.empty());
    }
    ::close(ends[1]);
    CHECK(read_text(folder / "r.json").ends_with("}\n"));
    CHECK(folder.size() == 3);
  }

  TEST_CASE_FIXTURE(Inputs, "a named pipe's reader may leave, or stall until Ctrl-C") {
    REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
    for (const std::string line : {"run scale in.pgm -o", "bench add --size 1KiB --html"}) {
      for (const int number : {SIGPIPE, SIGINT}) {
        // Open for writing too, so that neither end waits for the other.
        const int reader = ::open((folder / "pipe").c_str(), O_RDWR | O_CLOEXEC);
        // Less than is written, whatever the size of a page.
        REQUIRE(::fcntl(reader, F_SETPIPE_SZ, 4096) > 0);
        const Process process(folder, line + " pipe --backend cpu");
        CHECK(read_some(reader, 1).size() == 1);
        if (number == SIGPIPE) {
          ::close(reader);
          const Outcome outcome = process.wait();
          CHECK(outcome.status == 128 + SIGPIPE);
          CHECK(outcome.err.empty());
        } else {
          process.signal(SIGINT);
          check_one_error(process.wait(), 128 + SIGINT, {"cancelled"});
          ::close(reader);
        }
      }
    }
  }

  TEST_CASE("a file that shrinks while it is read is named") {
    for (const std::string target : targets) {
      const Endless run(target);
      fs::resize_file(run.folder / "long.pgm", Endless::header.size());
      check_one_error(run.wait(), 2, {"long.pgm shrank to 21 bytes"});
      run.check_files(Endless::header.size());
      CHECK(run.folder.size() == 2);
    }
  }

  TEST_CASE("Ctrl-C and SIGTERM cancel the run, and it ends by that signal") {
    for (const int number : {SIGINT, SIGTERM}) {
      for (const std::string target : targets) {
        const Endless run(target);
        run.process->signal(number);
        check_one_error(run.wait(), 128 + number, {"cancelled"});
        run.check_files(Endless::bytes);
        CHECK(run.folder.size() == 2);
      }
    }
  }

  TEST_CASE("kill -9 leaves no part of an output") {
    for (const std::string target : targets) {
      const Endless run(target);
      run.process->signal(SIGKILL);
      CHECK(run.wait().status == 128 + SIGKILL);
      run.check_files(Endless::bytes);
      CHECK(!fs::exists(run.folder / "new.npy"));
      CHECK(run.folder.size() == (has_nameless_files(run.folder.path()) ? 2 : 3));
    }
  }
}
