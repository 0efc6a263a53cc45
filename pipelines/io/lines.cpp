#include "io/lines.hpp"

#include <sluice/units.hpp>

namespace sluice::io {

Lines::Lines(const Source& file) : input_(file), buffer_(128_KiB) {
  if (input_.peek() == 0x1f) gzip_.emplace(input_);
}

bool Lines::fill() {
  while (rest_.empty()) {
    const std::string_view block = gzip_ ? std::string_view(buffer_.data(), gzip_->read(buffer_))
                                         : input_.take(buffer_.size());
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
