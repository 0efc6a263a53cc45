#include "io/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

#include "io/refuse.hpp"
#include "io/stream.hpp"

namespace sluice::io {
namespace {

class GzipReader final : public OpenEndedReader {
 public:
  explicit GzipReader(const Source& file) : OpenEndedReader(file.name), input_(file) {
    constexpr int gzip_only = 16;
    if (inflateInit2(&zlib_, MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
  }
  GzipReader(const GzipReader&) = delete;
  GzipReader& operator=(const GzipReader&) = delete;
  ~GzipReader() override { inflateEnd(&zlib_); }

  std::uint64_t read_up_to(std::uint64_t /*offset*/, std::span<std::byte> into) override {
    zlib_.next_out = reinterpret_cast<Bytef*>(into.data());
    zlib_.avail_out = static_cast<uInt>(into.size());
    while (zlib_.avail_out > 0) {
      if (!in_member_) {
        // tar pads with zeros.
        for (; has_input() && *zlib_.next_in == 0; --zlib_.avail_in) ++zlib_.next_in;
        if (!has_input()) break;
        inflateReset(&zlib_);
      }
      if (!has_input()) input_.cut_off();
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      if (status == Z_MEM_ERROR) throw std::bad_alloc();
      if (status != Z_OK && status != Z_STREAM_END) {
        refuse(input_.name(), "the gzip data is damaged before byte {}: {}; copy or pack it again",
               input_.offset() - zlib_.avail_in, zlib_.msg != nullptr ? zlib_.msg : zError(status));
      }
      in_member_ = status != Z_STREAM_END;
    }
    return into.size() - zlib_.avail_out;
  }

 private:
  bool has_input() {
    if (zlib_.avail_in == 0) {
      const auto block = input_.take();
      zlib_.next_in = reinterpret_cast<const Bytef*>(block.data());
      zlib_.avail_in = static_cast<uInt>(block.size());
    }
    return zlib_.avail_in > 0;
  }

  ByteStream input_;
  z_stream zlib_{};
  bool in_member_ = true;
};

}  // namespace

Source gunzipped(const Source& file) {
  return {.name = file.name,
          .bytes = Source::unknown,
          .open = [file] { return std::make_unique<GzipReader>(file); },
          .seekable = false,
          .replayable = file.replayable};
}

}  // namespace sluice::io
