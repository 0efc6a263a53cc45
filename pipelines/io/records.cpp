#include <sluice/io.hpp>

#include <algorithm>
#include <new>
#include <string>

#include <sluice/graph/files.hpp>
#include <sluice/units.hpp>

#include "io/bytes.hpp"
#include "io/foreign.hpp"
#include "io/lines.hpp"
#include "io/refuse.hpp"

namespace sluice::io {
namespace {

constexpr std::uint64_t max_name_bytes = 1_MiB;
constexpr std::uint64_t max_letters = 2_GiB - 1;

constexpr auto is_blank = [](int c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f'; };
constexpr auto is_letter = [](char c) { return static_cast<std::uint8_t>((c | 32) - 'a') < 26; };
constexpr auto is_quality = [](char c) { return static_cast<std::uint8_t>(c - '!') <= '~' - '!'; };

/// With no early exit, the loop is vectorised.
template <class Test>
bool all(std::string_view text, Test test) {
  std::uint8_t failed = 0;
  for (const char c : text) failed |= static_cast<std::uint8_t>(!test(c));
  return failed == 0;
}

std::string shown(int c) { return excerpt(std::string(1, static_cast<char>(c))); }

}  // namespace

class RecordReader::Parser {
 public:
  explicit Parser(const Source& file) : foreign_(foreign_format_of(file)), lines_(file) {}

  bool next(Record& record) {
    const int first = start_of_text();
    if (first == Lines::end) return false;
    if (marker_ == 0) recognise(first);
    if (first != marker_) {
      fail("a record must begin with {}, not {}; check the length of the one before",
           shown(marker_), shown(first));
    }
    read_name(name_);
    read_sequence();
    if (marker_ == '@') read_qualities();
    record = {name_, sequence_};
    ++count;
    return true;
  }

  std::uint64_t count = 0;

 private:
  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args) const {
    fail_at(lines_.number(), fmt::format(cause, std::forward<Args>(args)...));
  }

  [[noreturn]] void fail_at(std::uint64_t line, std::string_view cause) const {
    refuse(lines_.name(), "line {}: {}", line, cause);
  }

  void recognise(int first) {
    if (first == 0xff || first == 0xfe) fail("this is UTF-16 or binary; save it as UTF-8 text");
    if (first != '>' && first != '@') {
      const auto foreign = lines_.is_gzip() ? std::nullopt : foreign_;
      fail("this is not FASTA or FASTQ, plain or gzip: it {}begins with {}, not \">\" or \"@\"",
           foreign ? fmt::format("is {}, and ", foreign->name) : "", shown(first));
    }
    marker_ = first;
  }

  /// Skips white space, comment lines and byte-order marks, of which joined files have several.
  int start_of_text() {
    for (;;) {
      const int c = lines_.peek();
      if (c == '\n' || is_blank(c)) {
        lines_.drop();
      } else if (c == ';' || c == '#') {
        lines_.skip_line();
      } else if (c == static_cast<std::uint8_t>(byte_order_mark.front())) {
        for (const char part : byte_order_mark) {
          if (lines_.peek() != static_cast<std::uint8_t>(part)) fail("{} is not text", shown(c));
          lines_.drop();
        }
      } else {
        return c;
      }
    }
  }

  /// Takes a line that begins with a marker.
  void read_name(std::string& name) {
    do {
      lines_.drop();
    } while (is_blank(lines_.peek()));
    name.clear();
    bool ended = false;
    lines_.take_line([&](std::string_view piece) {
      if (ended) return;
      const auto stop = std::ranges::find_if(piece, is_blank);
      name += std::string_view(piece.begin(), stop);
      ended = stop != piece.end();
      if (name.size() > max_name_bytes) {
        fail("the name passes the limit of {}; shorten it", format_size(max_name_bytes));
      }
    });
  }

  void read_sequence() {
    sequence_.clear();
    const int stop = marker_ == '>' ? marker_ : '+';
    for (int c = 0; c = start_of_text(), c != stop && c != Lines::end;) {
      lines_.take_line([&](std::string_view piece) {
        if (all(piece, is_letter)) return append(piece);
        for (const char& symbol : piece) {
          if (is_letter(symbol) || symbol == '*' || symbol == '-' || symbol == '.') {
            append({&symbol, 1});
          } else if (!is_blank(symbol)) {
            fail("{} in the sequence of {}; {}", shown(symbol), excerpt(name_), advice(symbol));
          }
        }
      });
    }
  }

  std::string_view advice(char symbol) const {
    if (symbol == marker_) {
      return marker_ == '>' ? "begin each record on a new line" : "its \"+\" line is missing";
    }
    if (symbol == '>' || symbol == '@') return "a file is all FASTA or all FASTQ";
    return "only letters, \"*\", \"-\" and \".\" may be there";
  }

  void append(std::string_view letters) {
    if (sequence_.size() + letters.size() > max_letters) {
      fail("{} passes the limit of {} letters; split it", excerpt(name_), max_letters);
    }
    try {
      sequence_ += letters;
    } catch (const std::bad_alloc&) {
      fail("no memory for more than {} letters of {}; split it", sequence_.size(), excerpt(name_));
    }
  }

  /// Qualities may be wrapped and begin with "@" or "+", so only their number tells where they end.
  void read_qualities() {
    if (lines_.peek() == Lines::end) {
      fail("cut off before the \"+\" line of {}; copy or write it again", excerpt(name_));
    }
    const std::uint64_t plus_line = lines_.number();
    read_name(repeated_name_);
    if (!repeated_name_.empty() && repeated_name_ != name_) {
      fail_at(plus_line,
              fmt::format("the \"+\" line names {}, but the record is {}; make them agree",
                          excerpt(repeated_name_), excerpt(name_)));
    }
    std::uint64_t found = 0;
    std::uint64_t before = 0;
    bool ran_into_name = false;
    while (found < sequence_.size() && lines_.peek() != Lines::end) {
      before = found;
      ran_into_name = found > 0 && lines_.peek() == '@';
      lines_.take_line([&](std::string_view piece) {
        found += piece.size();
        if (all(piece, is_quality)) return;
        for (const char c : piece) {
          if (is_blank(c)) {
            --found;
          } else if (!is_quality(c)) {
            fail("{} in the qualities of {}; they run from \"!\" to \"~\"", shown(c),
                 excerpt(name_));
          }
        }
      });
    }
    if (found == sequence_.size()) return;
    fail_at(plus_line + 1,
            fmt::format("{} has {} letters but {} qualities; {}", excerpt(name_), sequence_.size(),
                        ran_into_name ? before : found, "the file is damaged or cut off"));
  }

  /// Found before `lines_` has a thread waiting on the same pipe.
  std::optional<ForeignFormat> foreign_;
  Lines lines_;
  /// What begins a record: '>' or '@', once the first one has told.
  int marker_ = 0;
  std::string name_;
  std::string repeated_name_;
  std::string sequence_;
};

RecordReader::RecordReader(const std::filesystem::path& path) : RecordReader(read_in_order(path)) {}
RecordReader::RecordReader(const Source& file) : parser_(std::make_unique<Parser>(file)) {}
RecordReader::RecordReader(RecordReader&&) noexcept = default;
RecordReader& RecordReader::operator=(RecordReader&&) noexcept = default;
RecordReader::~RecordReader() = default;

bool RecordReader::next(Record& record) { return parser_->next(record); }

std::uint64_t RecordReader::count() const { return parser_->count; }

}  // namespace sluice::io
