#include "io/pnm.hpp"

#include <algorithm>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include <sluice/units.hpp>

#include "io/bytes.hpp"
#include "io/image.hpp"
#include "io/refuse.hpp"
#include "io/stream.hpp"

namespace sluice::io {
namespace {

constexpr ImageFormat pgm{.name = "PGM", .channels = "1"};
constexpr ImageFormat ppm{.name = "PPM", .channels = "3"};
constexpr ImageFormat pnm{.name = "PNM", .channels = "13"};
constexpr std::uint64_t max_pnm_header_bytes = 1_MiB;

bool is_space(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_digit(int c) { return c >= '0' && c <= '9'; }

std::size_t mark_bytes(std::string_view start) {
  return start.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
}

/// Decimal numbers between white space and comments. Throws `E`.
template <class E>
class Numbers {
 public:
  Numbers(ByteStream& input, std::uint64_t first_line) : line(first_line), input_(input) {}

  /// Skips white space and comments, and tells whether anything follows.
  bool more() {
    while (is_space(input_.peek()) || input_.peek() == '#') skip_separator();
    return input_.peek() != ByteStream::end;
  }

  /// Takes one white space, or a comment with the character that ends its line.
  int skip_separator() {
    int c = input_.get();
    if (c == '#') {
      while (c != '\n' && c != '\r' && c != ByteStream::end) c = input_.get();
    }
    if (c == '\n' || (c == '\r' && input_.peek() != '\n')) ++line;
    return c;
  }

  std::uint32_t next(std::string_view what, std::uint32_t least, std::uint32_t most) {
    if (!more()) refuse<E>(input_.name(), "line {}: cut off before {}; copy it again", line, what);
    std::uint64_t value = 0;
    bool valid = true;
    word_.clear();
    for (int c = 0; c = input_.peek(), !is_space(c) && c != '#' && c != ByteStream::end;) {
      word_ += static_cast<char>(input_.get());
      valid = valid && is_digit(c) && value <= most && word_.size() < longest_word;
      if (valid) value = 10 * value + static_cast<unsigned>(c - '0');
      if (word_.size() == longest_word) break;
    }
    if (!valid || value < least || value > most) {
      refuse<E>(input_.name(), "line {}: {} is {}; it must be a whole number from {} to {}", line,
                what, excerpt(word_), least, most);
    }
    return static_cast<std::uint32_t>(value);
  }

  std::uint64_t line;

 private:
  static constexpr std::size_t longest_word = 64;

  ByteStream& input_;
  std::string word_;
};

struct PnmHeader {
  Image image{};
  bool text = false;
  std::uint32_t max_value = 0;
  /// Where the samples begin.
  std::uint64_t offset = 0;
  std::uint64_t line = 0;
};

PnmHeader read_header(const Source& file) {
  Source head = file;
  head.bytes = std::min(file.bytes, max_pnm_header_bytes);
  ByteStream input(head, mark_bytes(peek(file, 0, 3)) + 1);
  const int kind = input.get();
  if (kind == '1' || kind == '4' || kind == '7') {
    refuse<BadHeader>(file.name, "PBM and PAM are not supported; convert it to PGM, PPM or PNG");
  }
  Numbers<BadHeader> numbers(input, 1);
  const auto check_length = [&] {
    if (input.offset() < max_pnm_header_bytes) return;
    refuse<BadHeader>(file.name, "the header passes the limit of {}; shorten its comments",
                      format_size(max_pnm_header_bytes));
  };
  const auto field = [&](std::string_view what, std::uint32_t most) {
    numbers.more();
    check_length();
    return numbers.next(what, 1, most);
  };
  PnmHeader header{.image = {.channels = kind == '3' || kind == '6' ? 3U : 1U}, .text = kind < '5'};
  header.image.columns = field("the width", pnm.max_columns);
  header.image.rows = field("the height", pnm.max_rows);
  header.max_value = field("the largest value", std::numeric_limits<std::uint16_t>::max());
  header.image.type = header.max_value > 255 ? Type::u16 : Type::u8;

  // A single white-space character ends the header, and the first sample may happen to look like
  // LF. So CR LF counts as the header's end only if its earlier lines end that way too; or, where
  // they have no CR, if the file has a byte to spare.
  if (numbers.skip_separator() == '\r' && input.peek() == '\n') {
    const std::string earlier = peek(file, 0, input.offset() - 1);
    const bool spare = file.bytes - input.offset() > header.image.array().bytes();
    if (earlier.find('\r') == std::string::npos ? spare
                                                : earlier.find("\r\n") != std::string::npos) {
      numbers.skip_separator();
    }
  }
  check_length();
  header.offset = input.offset();
  header.line = numbers.line;
  return header;
}

template <class T>
std::uint32_t largest_of(std::span<const std::byte> row) {
  T largest = 0;
  for (std::size_t at = 0; at < row.size(); at += sizeof(T)) {
    T sample;
    std::memcpy(&sample, &row[at], sizeof(T));
    largest = std::max(largest, sample);
  }
  return largest;
}

/// Throws `InputError` if the `index`th row of `file` has a sample above `max_value`.
void check_largest(std::string_view file, std::uint32_t index, std::span<const std::byte> row,
                   std::uint32_t max_value) {
  const std::uint32_t largest =
      max_value > 255 ? largest_of<std::uint16_t>(row) : largest_of<std::uint8_t>(row);
  if (largest <= max_value) return;
  refuse(file, "row {} has the sample {}, above the header's largest value, {}; write it again",
         index, largest, max_value);
}

/// `rest` is the first 17 bytes behind binary samples. Editors end a file with a line end, which is
/// not worth a note.
void note_surplus(const std::string& file, const PnmHeader& header, std::string_view rest,
                  const NoteHandler& note) {
  if (rest.size() <= 16 && std::ranges::all_of(rest, is_space)) return;
  const Array array = header.image.array();
  note(surplus_note(file, array, fmt::format("byte {}", header.offset + array.bytes())));
}

/// For samples that need checking: text, or binary with a largest value below the type's.
class PnmReader final : public RowReader {
 public:
  PnmReader(const Source& file, const Image& image, const PnmHeader& header, NoteHandler note)
      : RowReader(image), note_(std::move(note)), header_(header), input_(file, header.offset) {}

 private:
  void read_row(std::uint32_t index, std::span<std::byte> row) override {
    if (image().type == Type::u8) return read_samples<std::uint8_t>(index, row);
    read_samples<std::uint16_t>(index, row);
  }

  template <class T>
  void read_samples(std::uint32_t index, std::span<std::byte> row) {
    if (header_.text) {
      for (std::size_t at = 0; at < row.size(); at += sizeof(T)) {
        const auto sample = static_cast<T>(numbers_.next("a sample", 0, header_.max_value));
        std::memcpy(&row[at], &sample, sizeof(T));
      }
      return;
    }
    input_.read(row);
    convert_order(row, sizeof(T), std::endian::big);
    check_largest(input_.name(), index, row, header_.max_value);
  }

  void read_end() override {
    if (!header_.text) {
      std::string rest;
      while (rest.size() < 17 && input_.peek() != ByteStream::end) rest += input_.take(1);
      return note_surplus(input_.name(), header_, rest, note_);
    }
    if (!numbers_.more()) return;
    note_(surplus_note(input_.name(), image().array(), fmt::format("line {}", numbers_.line)));
  }

  NoteHandler note_;
  PnmHeader header_;
  ByteStream input_;
  Numbers<InputError> numbers_{input_, header_.line};
};

class PnmWriter final : public RowWriter {
 public:
  PnmWriter(const Sink& file, const Image& image, const Appearance& appearance)
      : RowWriter(image),
        name_(file.name),
        output_(file),
        sample_bytes_(size_of(image.type)),
        largest_value_(appearance.largest_value) {
    const auto header =
        fmt::format("P{}\n{} {}\n{}\n", image.channels == 1 ? 5 : 6, image.columns, image.rows,
                    largest_value_.value_or(sample_bytes_ == 1 ? 255 : 65535));
    output_.append(std::as_bytes(std::span(header)));
  }

 private:
  void write_row(std::span<std::byte> row) override {
    if (largest_value_) check_largest(name_, rows_written_++, row, *largest_value_);
    convert_order(row, sample_bytes_, std::endian::big);
    output_.append(row);
  }
  Commit write_end() override { return output_.finish_deferred(); }

  std::string name_;
  Appender output_;
  std::size_t sample_bytes_;
  std::optional<std::uint16_t> largest_value_;
  std::uint32_t rows_written_ = 0;
};

}  // namespace

bool begins_like_pnm(std::string_view start) {
  start.remove_prefix(mark_bytes(start));
  return start.size() > 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '7' &&
         (is_space(start[2]) || start[2] == '#');
}

ArrayFile open_pnm(const Source& file, const NoteHandler& note) {
  const PnmHeader header = read_header(file);
  const Array array = header.image.array();
  const std::uint64_t end = header.offset + (header.text ? 2 * array.values() - 1 : array.bytes());
  require_bytes(file.name, array, end, file.bytes);
  Appearance appearance;
  if (header.max_value != 255 && header.max_value != 65535)
    appearance.largest_value = static_cast<std::uint16_t>(header.max_value);
  if (header.text || appearance.largest_value)
    return decoded_by<PnmReader>(file, header.image, appearance, header, note);
  const Source samples =
      values_in(file, header.offset, array.bytes(), size_of(array.type), std::endian::big);
  const auto check_rest = [=] { note_surplus(file.name, header, peek(file, end, 17), note); };
  return {.array = array, .source = with_end_check(samples, check_rest), .image = true};
}

Sink create_pnm(const Sink& file, const Array& array, std::string_view extension,
                const Appearance& appearance) {
  const ImageFormat& format = extension == ".pgm" ? pgm : extension == ".ppm" ? ppm : pnm;
  return encoded_by<PnmWriter>(file, format.image_of(file.name, array), appearance);
}

}  // namespace sluice::io
