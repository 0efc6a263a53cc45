#include "io/bmp.hpp"

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  if (io::begins_like_bmp(input)) read_small(io::open_bmp(file_of(input)));
}
