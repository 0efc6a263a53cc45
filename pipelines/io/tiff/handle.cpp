#include "io/tiff/handle.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <new>
#include <utility>

#include "io/refuse.hpp"

namespace sluice::io {

TiffHandle::TiffHandle(File file, const char* mode) : file_(std::move(file)) {
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  const auto size = [](thandle_t self) -> toff_t {
    return static_cast<TiffHandle*>(self)->file_.bytes;
  };
  tiff_.reset(TIFFClientOpenExt(
      "TIFF", mode, this, on_read, on_write, on_seek, [](thandle_t) { return 0; }, size, nullptr,
      nullptr, options.get()));
  check(tiff_ != nullptr, "the header");
}

TiffHandle::TiffHandle(const Source& file)
    : TiffHandle({file.name, file.bytes,
                  [reader = std::shared_ptr(file.open())](auto offset, auto into) {
                    reader->read(offset, into);
                  }},
                 "r") {}

void TiffHandle::check(bool succeeded, std::string_view place) {
  std::string complaint = std::exchange(complaint_, {});
  if (cut_off_) complaint = fmt::format("it is cut off at byte {}", file_.bytes);
  if (thrown_) std::rethrow_exception(thrown_);
  if (succeeded && !cut_off_) return;
  if (file_.write) refuse<Error>(file_.name, "libtiff failed at {}: {}", place, complaint);
  refuse(file_.name, "{} of the TIFF cannot be read: {}; copy or write it again", place,
         complaint.empty() ? "it is damaged" : complaint);
}

tmsize_t TiffHandle::on_read(thandle_t self, void* into, tmsize_t bytes) noexcept {
  auto& handle = *static_cast<TiffHandle*>(self);
  const auto count = static_cast<std::uint64_t>(bytes);
  // libtiff would take a missing link to the next page for the end of the volume.
  if (count > handle.file_.bytes - std::min(handle.offset_, handle.file_.bytes)) {
    handle.cut_off_ = true;
    return 0;
  }
  try {
    if (count != 0) handle.file_.read(handle.offset_, {static_cast<std::byte*>(into), count});
  } catch (...) {
    handle.thrown_ = std::current_exception();
    return 0;
  }
  handle.offset_ += count;
  return bytes;
}

tmsize_t TiffHandle::on_write(thandle_t self, void* from, tmsize_t bytes) noexcept {
  auto& handle = *static_cast<TiffHandle*>(self);
  const std::span data(static_cast<const std::byte*>(from), static_cast<std::size_t>(bytes));
  try {
    handle.file_.write(handle.offset_, data);
  } catch (...) {
    handle.thrown_ = std::current_exception();
    return 0;
  }
  handle.offset_ += data.size();
  handle.file_.bytes = std::max(handle.file_.bytes, handle.offset_);
  return bytes;
}

toff_t TiffHandle::on_seek(thandle_t self, toff_t offset, int whence) noexcept {
  auto& handle = *static_cast<TiffHandle*>(self);
  const std::uint64_t from = whence == SEEK_SET   ? 0
                             : whence == SEEK_CUR ? handle.offset_
                                                  : handle.file_.bytes;
  return handle.offset_ = from + offset;
}

int TiffHandle::on_error(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format,
                         va_list values) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  std::ranges::replace(text, '\n', ' ');
  std::string& complaint = static_cast<TiffHandle*>(self)->complaint_;
  if (complaint.empty()) complaint = text.data();
  return 1;
}

/// Most warnings are of tags that are unknown or odd. Those of these two codecs mean damage.
int TiffHandle::on_warning(TIFF* tiff, void* self, const char* module, const char* format,
                           va_list values) {
  const std::string_view from = module != nullptr ? module : "";
  if (from == "JPEGLib" || from.starts_with("Fax")) on_error(tiff, self, module, format, values);
  return 1;
}

}  // namespace sluice::io
