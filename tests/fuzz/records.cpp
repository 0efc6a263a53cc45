#include <sluice/io.hpp>

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  io::RecordReader reader(file_of(input));
  for (io::Record record; reader.next(record);) {
    require(record.name.find_first_of(" \t\r\n") == std::string_view::npos);
    require(record.sequence.find_first_of(" \t\r\n>@+") == std::string_view::npos);
  }
}
