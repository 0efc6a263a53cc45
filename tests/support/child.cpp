#include "support/child.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>

#include "support/checks.hpp"

namespace sluice::test {

std::string in_child(const std::function<std::string()>& work) {
  const TempFolder folder;
  // Opened here, since the child may give up its rights.
  std::ofstream answer(folder / "answer");
  const pid_t child = ::fork();
  REQUIRE(child >= 0);
  if (child == 0) {
    std::signal(SIGPIPE, SIG_DFL);
    ::alarm(60);
    try {
      answer << work();
    } catch (const std::exception& error) {
      answer << error.what();
    }
    answer.close();
    ::_exit(0);
  }
  int status = 0;
  REQUIRE(::waitpid(child, &status, 0) == child);
  CHECK_MESSAGE(status == 0, "the child ended by signal ", WTERMSIG(status));
  return read_text(folder / "answer");
}

std::string standard_error_of(const std::function<void()>& work) {
  const TempFolder folder;
  std::FILE* const captured = std::fopen((folder / "error").c_str(), "w");
  REQUIRE(captured != nullptr);
  const int before = ::dup(STDERR_FILENO);
  ::dup2(::fileno(captured), STDERR_FILENO);
  CHECK_NOTHROW(work());
  ::dup2(before, STDERR_FILENO);
  ::close(before);
  std::fclose(captured);
  return read_text(folder / "error");
}

}  // namespace sluice::test
