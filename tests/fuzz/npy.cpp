#include "io/npy.hpp"

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  if (!input.starts_with(io::npy_signature)) return;
  read_values(io::open_npy(file_of(input)), input.size());
}
