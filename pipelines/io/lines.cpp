#include "io/lines.hpp"

#include <sluice/units.hpp>

#include "io/bytes.hpp"
#include "io/gzip.hpp"

namespace sluice::io {
namespace {

Source text_of(const Source& file, bool is_gzip) {
  const Source text = is_gzip ? gunzipped(file) : file;
  return file.bytes < 64_KiB ? text : read_ahead(text);
}

}  // namespace

Lines::Lines(const Source& file)
    : is_gzip_(io::peek(file, 0, 1) == "\x1f"), input_(text_of(file, is_gzip_)), buffer_(128_KiB) {}

bool Lines::fill() {
  while (rest_.empty()) {
    const std::string_view block = input_.take(buffer_.size());
    if (block.empty()) return false;
    rest_ = block;
    if (!after_cr_ && block.find('\r') == std::string_view::npos) break;
    char* out = buffer_.data();
    for (const char c : block) {
      if (c != '\n' || !after_cr_) *out++ = c == '\r' ? '\n' : c;
      after_cr_ = c == '\r';
    }
    rest_ = {buffer_.data(), out};
  }
  return true;
}

}  // namespace sluice::io
