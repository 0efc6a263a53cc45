#include "core/command/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iterator>
#include <sstream>

#include "support/backends.hpp"

namespace sluice::test {

Process::Process(const TempFolder& folder, const std::string& line, Surroundings around) {
  std::istringstream text(line);
  std::vector<std::string> words{std::istream_iterator<std::string>(text), {}};
  words.insert(std::ranges::find_if(words, [](const auto& word) { return !has(word, "="); }),
               SLUICE_BINARY);
  words.insert(words.begin(), {"env", "-C", folder.path(), "-u", "SLUICE_BACKEND"});
  if (around.most_file_bytes)
    words.insert(words.begin(), {"prlimit", "--fsize=" + std::to_string(*around.most_file_bytes)});
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto redirect = [&](int number, int given, const char* name) {
    write_text(captured_ / name, "");
    if (given >= 0) return posix_spawn_file_actions_adddup2(&actions, given, number);
    return posix_spawn_file_actions_addopen(&actions, number, (captured_ / name).c_str(), O_WRONLY,
                                            0);
  };
  redirect(STDOUT_FILENO, around.out, "out");
  redirect(STDERR_FILENO, around.err, "err");
  // Whatever started the tests may ignore signals, which a child would inherit.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  const int failure = posix_spawnp(&id_, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  REQUIRE(failure == 0);
}

Process::~Process() {
  if (::waitpid(id_, nullptr, WNOHANG) != 0) return;
  signal(SIGKILL);
  ::waitpid(id_, nullptr, 0);
}

void Process::signal(int number) const { ::kill(id_, number); }

Outcome Process::wait() const {
  int status = 0;
  REQUIRE(::waitpid(id_, &status, 0) == id_);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_text(captured_ / "out"), read_text(captured_ / "err")};
}

Outcome Shell::sluice(const std::string& line) const {
  return Process(folder, "SLUICE_BACKEND=" + std::string(to_string(backend())) + " " + line).wait();
}

std::string Shell::output(const std::string& line) const {
  const Outcome outcome = sluice(line);
  REQUIRE_MESSAGE(outcome.status == 0, line, ": ", outcome.err);
  return outcome.out;
}

void Shell::refuses(const std::string& line, std::initializer_list<std::string_view> parts) const {
  const std::size_t files = folder.size();
  // With no backend named, since the note about falling back must not become a second line.
  const Outcome outcome = Process(folder, line).wait();
  INFO(line, ": ", outcome.err);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  for (const auto part : parts) CHECK_MESSAGE(has(outcome.err, part), part);
  CHECK(folder.size() == files);
}

void Shell::write_npy(const std::string& name, const std::string& shape,
                      const std::vector<float>& values) const {
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + "), }";
  header.resize(117, ' ');
  write_text(folder / name,
             std::string("\x93NUMPY\1\0\x76\0", 10) + header + '\n' +
                 std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size()));
}

std::vector<float> Shell::tail(const std::string& name, std::size_t count) const {
  const std::string file = read_text(folder / name);
  REQUIRE(file.size() >= 4 * count);
  std::vector<float> values(count);
  std::memcpy(values.data(), file.data() + file.size() - 4 * count, 4 * count);
  return values;
}

}  // namespace sluice::test
