#include "io/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <utility>

#include <sluice/graph/float16.hpp>
#include <sluice/units.hpp>

#include "io/bytes.hpp"
#include "io/fortran/reader.hpp"
#include "io/npy_type.hpp"
#include "io/refuse.hpp"

namespace sluice::io {
namespace {

constexpr std::uint64_t max_npy_header_bytes = 1_MiB;
constexpr std::size_t max_axes = 64;  // as in NumPy

struct NpyHeader {
  Array array{};
  std::endian order = std::endian::native;
  bool fortran = false;
  /// `array` is then of its bits.
  bool is_float16 = false;
};

/// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (3, 4), }.
class HeaderParser {
 public:
  HeaderParser(std::string_view file, std::string_view text, std::uint64_t offset)
      : file_(file), rest_(text), end_(offset + text.size()) {}

  NpyHeader parse() {
    NpyHeader header;
    std::vector<std::string_view> missing{"descr", "fortran_order", "shape"};
    expect("{");
    list("}", [&] {
      const auto key = string();
      if (std::erase(missing, key) == 0) fail("each of descr, fortran_order and shape once");
      expect(":");
      if (key == "descr") descr(header);
      if (key == "shape") header.array.shape = shape();
      if (key == "fortran_order") header.fortran = boolean();
    });
    if (!missing.empty()) fail(missing.front());
    return header;
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    refuse(file_, "the .npy header is damaged at byte {}: expected {}, found {}; save it again",
           end_ - rest_.size(), wanted, excerpt(rest_));
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(excerpt(token));
  }

  template <class Element>
  void list(std::string_view close, Element element) {
    while (!accept(close)) {
      element();
      if (!accept(",")) return expect(close);
    }
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const auto length = rest_.find(quote);
    if (quote == '\0' || length == std::string_view::npos) fail("a string");
    return std::exchange(rest_, rest_.substr(length + 1)).substr(0, length);
  }

  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) fail("True or False");
    return false;
  }

  std::vector<std::uint64_t> shape() {
    std::vector<std::uint64_t> lengths;
    expect("(");
    list(")", [&] {
      if (lengths.size() == max_axes) refuse(file_, "more than {} axes; reshape it", max_axes);
      const auto [next, error] =
          std::from_chars(rest_.data(), rest_.data() + rest_.size(), lengths.emplace_back());
      if (error != std::errc{}) fail("a length from 0 to 2^63");
      rest_.remove_prefix(static_cast<std::size_t>(next - rest_.data()));
      accept("L");  // Python 2
    });
    return lengths;
  }

  void descr(NpyHeader& header) {
    if (accept("[")) refuse(file_, "structured arrays are not supported; save one field of it");
    const auto spelling = string();
    if (spelling.starts_with('<')) header.order = std::endian::little;
    if (spelling.starts_with('>')) header.order = std::endian::big;
    const NpyType type = parse_npy_type(file_, spelling);
    header.array.type = type.stored;
    header.is_float16 = type.is_float16;
  }

  std::string_view file_;
  std::string_view rest_;
  std::uint64_t end_;
};

/// A header of version 1, padded to a multiple of 64 bytes and to at least `least`.
std::string header_of(const Array& array, std::size_t least = 0) {
  const char order = size_of(array.type) == 1                     ? '|'
                     : std::endian::native == std::endian::little ? '<'
                                                                  : '>';
  auto text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", order,
                          npy_code_of(array.type), fmt::join(array.shape, ", "),
                          array.shape.size() == 1 ? "," : "");
  constexpr std::size_t prefix = 10;
  const std::size_t length = std::max(round_up(prefix + text.size() + 1, 64), least) - prefix;
  text.resize(length - 1, ' ');
  return std::string(npy_signature) +
         std::string{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)} + text + '\n';
}

class NpyWriter final : public DeferringWriter {
 public:
  NpyWriter(std::unique_ptr<Writer> file, Array array)
      : file_(std::move(file)), array_(std::move(array)), start_(write_header()) {}

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    file_->write(start_ + offset, from);
  }

  Commit finish_deferred(std::uint64_t bytes) override {
    if (array_.ragged && array_.bytes() != 0) {
      const std::uint64_t item_bytes = array_.bytes() / array_.items();
      array_.shape.resize(std::max<std::size_t>(array_.shape.size(), 1));
      array_.shape.front() = bytes / item_bytes;
      write_header(start_);
    }
    return file_->finish_deferred(start_ + bytes);
  }

 private:
  std::size_t write_header(std::size_t least = 0) {
    const auto header = header_of(array_, least);
    file_->write(0, std::as_bytes(std::span(header)));
    return header.size();
  }

  std::unique_ptr<Writer> file_;
  Array array_;
  std::size_t start_;
};

}  // namespace

ArrayFile open_npy(const Source& file, const NoteHandler& note) {
  const auto first = [&](std::uint64_t bytes) {
    std::string text = peek(file, 0, bytes);
    if (text.size() == bytes) return text;
    refuse(file.name, "cut off at byte {}, inside the .npy header; copy or write it again",
           text.size());
  };
  const std::string prefix = first(12);
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(prefix[at]); };
  if (byte(6) < 1 || byte(6) > 3) {
    refuse(file.name, ".npy version {}.{} is not supported; save it as version 1, 2 or 3", byte(6),
           byte(7));
  }
  const std::size_t text_start = byte(6) == 1 ? 10 : 12;
  const std::uint64_t length = number_at(prefix, 8, text_start - 8, std::endian::little);
  if (length > max_npy_header_bytes) {
    refuse(file.name, "the .npy header takes {} bytes, and the limit is {}; save it again", length,
           format_size(max_npy_header_bytes));
  }
  const std::uint64_t start = text_start + length;
  const NpyHeader header =
      HeaderParser(file.name, first(start).substr(text_start), text_start).parse();

  const Array array{header.is_float16 ? Type::f32 : header.array.type, header.array.shape};
  const std::uint64_t bytes = bytes_of(file.name, array) / (header.is_float16 ? 2 : 1);
  const std::uint64_t end = start + bytes;
  require_bytes(file.name, array, end, file.bytes);
  const auto check_rest = [=] {
    if (!peek(file, end, 1).empty())
      note(surplus_note(file.name, array, fmt::format("byte {}", end)));
  };
  Source values = with_end_check(
      values_in(file, start, bytes, size_of(header.array.type), header.order), check_rest);
  if (header.fortran) values = from_fortran_order(make_seekable(values), header.array, note);
  return {.array = array, .source = header.is_float16 ? from_float16(values) : values};
}

Sink create_npy(const Sink& file, const Array& array) {
  if (array.shape.size() > max_axes) {
    refuse(file.name, ".npy holds at most {} axes; write .raw", max_axes);
  }
  if (array.ragged && !file.seekable) {
    refuse(file.name, "a pipe cannot take .npy whose length only the run tells; {}",
           "write to a file, or as .raw");
  }
  Sink sink = file;
  sink.open = [=] { return std::make_unique<NpyWriter>(file.open(), array); };
  return sink;
}

}  // namespace sluice::io
