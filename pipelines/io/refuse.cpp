#include "io/refuse.hpp"

namespace sluice::io {

std::string excerpt(std::string_view text) {
  constexpr std::size_t most = 40;
  std::string shown = "\"";
  for (const char c : text.substr(0, most)) {
    const bool printable = c >= ' ' && c <= '~';
    shown += printable ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<std::uint8_t>(c));
  }
  return shown + (text.size() > most ? "...\"" : "\"");
}

void require_bytes(std::string_view file, const Array& array, std::uint64_t least,
                   std::uint64_t held) {
  if (held >= least) return;
  refuse(file, "cut off at byte {}: its header promises {}, which takes at least {} bytes; {}",
         held, to_string(array), least, "copy or write it again");
}

std::string surplus_note(std::string_view file, const Array& array, std::string_view place) {
  return fmt::format("{}: {}: more follows the {} that the header promises, and is ignored", file,
                     place, to_string(array));
}

std::uint64_t bytes_of(std::string_view file, const Array& array) {
  try {
    return array.bytes();
  } catch (const InputError&) {
    refuse(file, "{} is too large: it passes 2^63 bytes; check the shape", to_string(array));
  }
}

}  // namespace sluice::io
