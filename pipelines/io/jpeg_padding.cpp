#include "io/jpeg_padding.hpp"

namespace sluice::io {

bool JpegPadding::explains(std::uint64_t skipped, std::uint64_t offset) {
  std::uint64_t run = 0;
  for (int before = 0, byte = 0; (byte = input_.get()) != ByteStream::end; before = byte) {
    if (byte == 0x00 || byte == 0xff) {
      ++run;
      continue;
    }
    // A marker is 0xFF and a code, so the last byte of the run is no padding.
    if (before == 0xff) unclaimed_ += run - 1;
    if (before == 0xff && input_.offset() > offset) break;
    run = 0;
  }
  if (skipped > unclaimed_) return false;
  unclaimed_ -= skipped;
  return true;
}

}  // namespace sluice::io
