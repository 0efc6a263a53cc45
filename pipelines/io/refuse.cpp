#include "io/refuse.hpp"

#include <sluice/units.hpp>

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

void refuse_memory(std::string_view file, std::string_view kind, std::uint64_t bytes) {
  refuse(file, "this {} needs {} of memory, which was refused; save it row by row", kind,
         format_size(bytes));
}

void refuse_palette_index(std::string_view file, std::string_view format, std::uint64_t row,
                          std::uint64_t index, std::uint64_t entries) {
  refuse(file,
         "the {} is damaged: row {} has the palette index {}, but the palette ends at {}; "
         "write it again",
         format, row, index, entries - 1);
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
