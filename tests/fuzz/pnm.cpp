#include "io/pnm.hpp"

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  if (!io::begins_like_pnm(input)) return;
  read_values(io::open_pnm(file_of(input)), input.size());
}
