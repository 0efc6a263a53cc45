#pragma once

#include <tiffio.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include <sluice/graph/source.hpp>

namespace sluice::io {

/// libtiff's state for one file, with its bytes and its complaints passing through Sluice. One
/// thread may use it at a time.
class TiffHandle {
 public:
  /// Both may throw, and `check` then throws that.
  struct File {
    std::string name;
    std::uint64_t bytes = 0;
    std::function<void(std::uint64_t offset, std::span<std::byte> into)> read{};
    std::function<void(std::uint64_t offset, std::span<const std::byte> from)> write{};
  };

  /// `mode` is as for `TIFFOpen`.
  TiffHandle(File file, const char* mode);
  /// To read a seekable source, from its first page on.
  explicit TiffHandle(const Source& file);
  TiffHandle(const TiffHandle&) = delete;
  TiffHandle& operator=(const TiffHandle&) = delete;

  TIFF* get() const { return tiff_.get(); }
  const File& file() const { return file_; }

  /// Follows each call to libtiff, and throws unless that `succeeded`. `place` is as "page 2".
  void check(bool succeeded, std::string_view place);
  /// The same for a call that decodes. libtiff paints over some damage, and only complains of it.
  void check_decoded(bool succeeded, std::string_view place) {
    check(succeeded && complaint_.empty(), place);
  }

  /// The value of a tag that is one number, or its default, or else `absent`.
  template <class T>
  T number(std::uint32_t tag, T absent = 0) const {
    TIFFGetFieldDefaulted(get(), tag, &absent);
    return absent;
  }

 private:
  static tmsize_t on_read(thandle_t self, void* into, tmsize_t bytes) noexcept;
  static tmsize_t on_write(thandle_t self, void* from, tmsize_t bytes) noexcept;
  static toff_t on_seek(thandle_t self, toff_t offset, int whence) noexcept;
  static int on_error(TIFF*, void* self, const char* module, const char* format, va_list values);
  static int on_warning(TIFF*, void* self, const char* module, const char* format, va_list values);

  File file_;
  std::uint64_t offset_ = 0;
  bool cut_off_ = false;
  /// The first of each since the last check.
  std::string complaint_;
  std::exception_ptr thrown_;
  std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFCleanup};
};

}  // namespace sluice::io
