// Linked with one solution, and run by the script `course` as: grade N [--json]

#include <unistd.h>

#include <cstdio>
#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

#include <sluice/error.hpp>
#include <sluice/report/races.hpp>

#include "grader/grade.hpp"

void solve(course::Job& job);

namespace {

using Json = nlohmann::ordered_json;

Json to_json(const course::Grade& grade) {
  Json checks = Json::array();
  for (const auto& [name, passed, detail] : grade.checks) {
    checks.push_back({{"name", name}, {"passed", passed}, {"detail", detail}});
  }
  std::ostringstream races;
  if (!grade.races.empty()) races << grade.races;
  return {{"schema", 1},
          {"exercise", grade.exercise},
          {"passed", grade.passed()},
          {"checks", checks},
          {"simulated_speedup", grade.speedup},
          {"needed_speedup", grade.needed},
          {"race_report", races.str()}};
}

/// What the solution prints goes to standard error, so that it cannot spoil the JSON.
course::Grade grade_quietly(int exercise) {
  const int output = ::dup(STDOUT_FILENO);
  ::dup2(STDERR_FILENO, STDOUT_FILENO);
  course::Grade grade = course::grade(exercise, solve);
  std::cout.flush();
  std::fflush(stdout);
  ::dup2(output, STDOUT_FILENO);
  return grade;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw sluice::InputError("no exercise was named; run ./dev grade N");
  const course::Grade grade = grade_quietly(std::stoi(argv[1]));
  if (argc > 2 && std::string_view(argv[2]) == "--json") {
    std::cout << to_json(grade).dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
  } else {
    std::cout << grade;
  }
  return grade.passed() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
