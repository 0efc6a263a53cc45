#include <semaphore.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <sstream>
#include <thread>

#include <sluice/error.hpp>

#include "command/console.hpp"
#include "command/standard_stream.hpp"
#include "command/world.hpp"

namespace sluice::command {
namespace {

/// While it lives, the first Ctrl-C or SIGTERM requests a stop, and the second ends the process.
class Interrupts {
 public:
  Interrupts() {
    ::sem_init(&posted, 0, 0);
    // A signal handler may not run the callbacks of a stop token, so it wakes a thread that
    // requests the stop.
    watcher_ = std::jthread([this] {
      while (::sem_wait(&posted) != 0) {
      }
      stop_.request_stop();
    });
    struct sigaction action{};
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    action.sa_handler = [](int number) {
      caught = number;
      ::sem_post(&posted);
    };
    for (auto& [number, before] : signals_) {
      ::sigaction(number, nullptr, &before);
      if (before.sa_handler != SIG_IGN) ::sigaction(number, &action, nullptr);
    }
  }

  ~Interrupts() {
    for (const auto& [number, before] : signals_) ::sigaction(number, &before, nullptr);
    ::sem_post(&posted);
  }

  std::stop_token token() const { return stop_.get_token(); }

  static inline std::atomic<int> caught = 0;

 private:
  struct Signal {
    int number;
    struct sigaction before;
  };

  static inline sem_t posted;
  Signal signals_[2]{{SIGINT, {}}, {SIGTERM, {}}};
  std::stop_source stop_;
  std::jthread watcher_;
};

unsigned terminal_columns() {
  winsize size{};
  if (::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace

int main(const Tool& tool, int argc, const char* const* argv) {
  // Past `ulimit -f`, a write then fails as on a full disk, and is reported.
  std::signal(SIGXFSZ, SIG_IGN);
  detail::closed_pipe_raises_signal = true;
  const int status = [&] {
    StandardStream out(stdout);
    StandardStream err(stderr);
    err.tie(&out);
    World world;
    try {
      world = join_world();
    } catch (const InputError& error) {
      return Console(out, err, tool.name).finish(2, error.what());
    }
    // Rank 0 speaks for all.
    std::ostringstream unheard;
    const bool speaks = !world.team || world.team->place.rank == 0;
    const Interrupts interrupts;
    Console console(speaks ? static_cast<std::ostream&>(out) : unheard,
                    speaks ? static_cast<std::ostream&>(err) : unheard, tool.name,
                    terminal_columns(), interrupts.token());
    console.team = world.team;
    if (!world.note.empty()) console.note(world.note);
    return execute(tool, {argv + std::min(argc, 1), argv + argc}, console);
  }();
  // A shell breaks out of a loop of commands only if the command dies of the signal.
  if (Interrupts::caught != 0 && status != 0) std::raise(Interrupts::caught);
  return status;
}

}  // namespace sluice::command
