#include <sstream>

#include <sluice/report/plan.hpp>

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  const Schedule schedule = Schedule::load(path_of(input));
  std::ostringstream saved;
  write_json(saved, schedule);
  require(Schedule::load(path_of(saved.str())) == schedule);
}
