#include <sluice/units.hpp>

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  // A size is an argument, and its error repeats it as it was typed.
  if (input.find_first_of("\r\n") != std::string_view::npos) return;
  const std::uint64_t bytes = parse_size(input);
  require(bytes >> 63 == 0 && parse_size(std::to_string(bytes)) == bytes);
  require(!format_size(bytes).empty());
}
