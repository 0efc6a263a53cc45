#include <sluice/units.hpp>

#include "files.hpp"

// AddressSanitizer is what sees a read past the end.
TEST_CASE("a size is read from text with no terminator") {
  const std::vector<char> word{'i', 'n', 'x'};
  sluice::test::check_error([&] { sluice::parse_size({word.data(), word.size()}); },
                            {"\"inx\" is not a size"});
  CHECK(sluice::parse_size(std::string_view("1234").substr(0, 2)) == 12);
}
