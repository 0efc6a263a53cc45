#include <sluice/pipeline/schedule.hpp>

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  const Schedule schedule = parse_schedule(input);
  require(parse_schedule(to_json(schedule)) == schedule);
}
