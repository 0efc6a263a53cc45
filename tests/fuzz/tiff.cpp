#include "io/tiff.hpp"

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  if (io::begins_like_tiff(input)) read_small(io::open_tiff(file_of(input)));
}
