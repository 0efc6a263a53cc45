#include "io/exif.hpp"

#include "io/bytes.hpp"

namespace sluice::io {
namespace {

constexpr std::uint16_t orientation_tag = 0x0112;
constexpr std::uint16_t type_16_bits = 3;
constexpr std::uint16_t type_32_bits = 4;

}  // namespace

std::uint16_t orientation_in(std::string_view exif) {
  if (!exif.starts_with("II") && !exif.starts_with("MM")) return 1;
  const auto order = exif.front() == 'I' ? std::endian::little : std::endian::big;
  const auto number = [&](std::uint64_t at, std::size_t bytes) {
    return number_at(exif, at, bytes, order);
  };
  const std::uint64_t directory = number(4, 4);
  for (std::uint64_t i = 0; i < number(directory, 2); ++i) {
    // An entry is a tag, a type, a count of values, and the value.
    const std::uint64_t entry = directory + 2 + 12 * i;
    if (number(entry, 2) != orientation_tag) continue;
    const std::uint64_t value = number(entry + 8, number(entry + 2, 2) == type_32_bits ? 4 : 2);
    return static_cast<std::uint16_t>(value >= 1 && value <= 8 ? value : 1);
  }
  return 1;
}

std::string exif_with(std::uint16_t orientation) {
  const auto header = "MM" + big_endian_bytes(42, 2) + big_endian_bytes(8, 4);
  const auto entry = big_endian_bytes(orientation_tag, 2) + big_endian_bytes(type_16_bits, 2) +
                     big_endian_bytes(1, 4) + big_endian_bytes(orientation, 2) +
                     big_endian_bytes(0, 2);
  const auto no_next_directory = big_endian_bytes(0, 4);
  return header + big_endian_bytes(1, 2) + entry + no_next_directory;
}

}  // namespace sluice::io
