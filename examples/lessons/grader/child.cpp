#include "grader/child.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstring>
#include <system_error>

namespace course {
namespace {

struct Mishap {
  std::array<char, 512> text{};
  Stack stack{};

  /// Only the first counts. It allocates nothing, since the heap may be what is broken.
  void note(const char* what) {
    if (text[0] != '\0') return;
    std::strncpy(text.data(), what, text.size() - 1);
    stack = Stack::here();
  }

  std::string told(const Source& source) const {
    if (text[0] == '\0') return {};
    const std::string site = source.sites_of({stack}).front();
    return (site.empty() ? source.file : site) + ": " + text.data();
  }
};

/// It lies in memory that the child shares with its parent.
struct Notes {
  std::uintptr_t library_base = 0;
  Mishap failed_call{};
  Mishap crash{};
  bool threw = false;
  bool returned = false;
};

Notes* notes = nullptr;

template <class T>
T checked(T result, T failure, const char* what) {
  if (result == failure) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

void on_signal(int signal) {
  if (signal == SIGXFSZ) crash("it has printed 64 MiB; look for a loop that never ends");
  crash(signal == SIGSEGV || signal == SIGBUS
            ? "it crashed on a bad address (a segmentation fault); look for a null pointer, an "
              "index past the end, memory that was freed, or endless recursion"
        : signal == SIGFPE ? "it crashed on a division by zero"
        : signal == SIGABRT
            ? "it aborted, as a failed assert, an exception in a thread or a damaged heap does"
            : "it crashed on an illegal instruction, as a function that lacks its return does");
}

void catch_crashes() {
  // The handler needs a stack of its own, in case the ordinary one has overflowed.
  static std::array<std::byte, 256 << 10> spare;
  const stack_t stack{.ss_sp = spare.data(), .ss_flags = 0, .ss_size = spare.size()};
  ::sigaltstack(&stack, nullptr);
  Stack::here();  // The first call loads a library, which a handler may not.
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGILL, SIGTRAP, SIGXFSZ})
    ::sigaction(signal, &action, nullptr);
}

[[noreturn]] void be_child(int pipe, bool quiet, const std::function<std::string()>& body) {
  if (quiet) ::dup2(::open("/dev/null", O_WRONLY), STDERR_FILENO);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  // What was printed before a crash is often the best clue to it.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  // Standard error is a file, and an endless loop that prints would fill the disk.
  const rlimit most_output{64 << 20, 64 << 20};
  ::setrlimit(RLIMIT_FSIZE, &most_output);
  catch_crashes();
  std::atexit([] { notes->crash.note("it called exit"); });
  try {
    const std::string result = body();
    FILE* const out = ::fdopen(pipe, "w");
    notes->returned = std::fwrite(result.data(), 1, result.size(), out) == result.size();
  } catch (const std::exception& error) {
    notes->threw = true;
    notes->crash.note(fmt::format("solve() threw: {}", error.what()).c_str());
  } catch (...) {
    notes->crash.note("it threw something that is no std::exception");
  }
  std::fflush(nullptr);
  ::_exit(0);
}

}  // namespace

void note_library_base(std::uintptr_t base) { notes->library_base = base; }

void note_failed_call(const std::string& call, const std::string& problem) {
  notes->failed_call.note((call + ' ' + problem).c_str());
}

void crash(const char* reason) {
  notes->crash.note(reason);
  ::_exit(1);
}

ChildOutcome in_child(const Source& source, bool quiet, const std::function<std::string()>& body) {
  static void* const shared = checked(
      ::mmap(nullptr, sizeof(Notes), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
      MAP_FAILED, "mmap");
  notes = new (shared) Notes;
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), -1, "pipe");
  std::fflush(nullptr);
  const pid_t child = checked(::fork(), -1, "fork");
  if (child == 0) be_child(ends[1], quiet, body);

  ::close(ends[1]);
  std::string result;
  std::array<char, 4096> piece{};
  for (ssize_t size = 0; (size = ::read(ends[0], piece.data(), piece.size())) > 0;)
    result.append(piece.data(), static_cast<std::size_t>(size));
  ::close(ends[0]);
  int status = 0;
  checked(::waitpid(child, &status, 0), -1, "waitpid");

  const Source loaded{source.file, source.library, notes->library_base};
  ChildOutcome outcome{.ending = notes->crash.told(loaded),
                       .threw = notes->threw,
                       .failed_call = notes->failed_call.told(loaded)};
  if (notes->returned) {
    outcome.result = std::move(result);
  } else if (outcome.ending.empty()) {
    outcome.ending =
        WIFSIGNALED(status)
            ? fmt::format("it was ended by a signal: {}", ::strsignal(WTERMSIG(status)))
            : fmt::format("it exited with status {}", WEXITSTATUS(status));
  }
  return outcome;
}

}  // namespace course
