#include "io/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

#include "io/refuse.hpp"

namespace sluice::io {

Gunzip::Gunzip(ByteStream& input) : input_(input), zlib_(std::make_unique<z_stream>()) {
  constexpr int gzip_only = 16;
  if (inflateInit2(zlib_.get(), MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
}

Gunzip::~Gunzip() { inflateEnd(zlib_.get()); }

bool Gunzip::has_input() {
  if (zlib_->avail_in == 0) {
    const auto block = input_.take();
    zlib_->next_in = reinterpret_cast<const Bytef*>(block.data());
    zlib_->avail_in = static_cast<uInt>(block.size());
  }
  return zlib_->avail_in > 0;
}

std::size_t Gunzip::read(std::span<char> into) {
  z_stream& zlib = *zlib_;
  zlib.next_out = reinterpret_cast<Bytef*>(into.data());
  zlib.avail_out = static_cast<uInt>(into.size());
  while (zlib.avail_out > 0) {
    if (!in_member_) {
      for (; has_input() && *zlib.next_in == 0; --zlib.avail_in) ++zlib.next_in;  // tar's padding
      if (!has_input()) break;
      inflateReset(&zlib);
    }
    if (!has_input()) input_.cut_off();
    const int status = inflate(&zlib, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) {
      refuse(input_.name(), "the gzip data is damaged before byte {}: {}; copy or pack it again",
             input_.offset() - zlib.avail_in, zlib.msg != nullptr ? zlib.msg : zError(status));
    }
    in_member_ = status != Z_STREAM_END;
  }
  return into.size() - zlib.avail_out;
}

}  // namespace sluice::io
