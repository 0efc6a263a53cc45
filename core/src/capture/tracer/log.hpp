#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <span>
#include <string>
#include <string_view>

namespace sluice::tracer {

/// One record, as a line of JSON. docs/captures.md lists the records.
class Line {
 public:
  /// Starts the line anew, and keeps its memory.
  Line& begin(std::string_view kind);
  Line& number(std::string_view key, std::uint64_t value);
  Line& numbers(std::string_view key, std::span<const std::uint64_t> values);
  Line& text(std::string_view key, std::string_view value);
  Line& texts(std::string_view key, std::span<const std::string> values);

  /// Closes the record.
  std::string_view end();

 private:
  void add_key(std::string_view key);
  void add_number(std::uint64_t value);

  std::string json_;
};

/// The file to which this process's records go. It is mapped, so that a record is safe as soon as
/// it has been written, however the process ends. Any thread may write.
class Log {
 public:
  /// Null if the file cannot be made. A log is never destroyed, since programs call CUDA from their
  /// static destructors.
  static Log* create(const std::string& folder);

  void write(Line& line);
  /// The same for a call, which is only counted once the log is full.
  void write_call(Line& line);
  bool is_full() const { return full_; }

 private:
  Log(int file, char* data);
  bool append(std::string_view text);
  void count_left_out();

  int file_;
  char* data_;
  std::mutex mutex_;
  std::uint64_t size_ = 0;
  std::uint64_t reserved_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t left_out_ = 0;
  std::atomic<bool> full_ = false;
};

}  // namespace sluice::tracer
