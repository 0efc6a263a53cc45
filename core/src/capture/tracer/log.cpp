#include "capture/tracer/log.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "capture/limits.hpp"

namespace sluice::tracer {
namespace {

constexpr std::size_t most_digits = 20;
/// A log's first record. Its count is rewritten in place, so it has room for any number.
constexpr std::string_view left_out_start = R"({"is":"left out","calls":)";
constexpr std::string_view left_out_end = "0                   }\n";

std::string json_text(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Line& Line::begin(std::string_view kind) {
  json_.assign(R"({"is":")").append(kind) += '"';
  return *this;
}

void Line::add_key(std::string_view key) { json_.append(",\"").append(key).append("\":"); }

void Line::add_number(std::uint64_t value) {
  char digits[most_digits];
  json_.append(digits, std::to_chars(digits, digits + most_digits, value).ptr);
}

Line& Line::number(std::string_view key, std::uint64_t value) {
  add_key(key);
  add_number(value);
  return *this;
}

Line& Line::numbers(std::string_view key, std::span<const std::uint64_t> values) {
  add_key(key);
  json_ += '[';
  for (const std::uint64_t value : values) {
    if (json_.back() != '[') json_ += ',';
    add_number(value);
  }
  json_ += ']';
  return *this;
}

Line& Line::text(std::string_view key, std::string_view value) {
  add_key(key);
  json_ += json_text(std::string(value));
  return *this;
}

Line& Line::texts(std::string_view key, std::span<const std::string> values) {
  add_key(key);
  json_ += json_text(nlohmann::json::array_t(values.begin(), values.end()));
  return *this;
}

std::string_view Line::end() { return json_ += "}\n"; }

Log* Log::create(const std::string& folder) {
  std::string path = folder + "/XXXXXX";
  const int file = ::mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) return nullptr;
  void* const data =
      ::mmap(nullptr, capture::most_log_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (data != MAP_FAILED) return new Log(file, static_cast<char*>(data));
  ::close(file);
  return nullptr;
}

Log::Log(int file, char* data) : file_(file), data_(data) {
  full_ = !append(left_out_start) || !append(left_out_end);
  // A short run would notice the page faults of its first records.
  std::memset(data_ + size_, 0, reserved_ - size_);
}

bool Log::append(std::string_view text) {
  // On a full disk, a write to a mapped page that has no block would kill the program.
  constexpr std::uint64_t step = 1 << 20;
  for (; size_ + text.size() > reserved_; reserved_ += step) {
    if (reserved_ == capture::most_log_bytes ||
        ::posix_fallocate(file_, static_cast<off_t>(reserved_), step) != 0)
      return false;
  }
  std::memcpy(data_ + size_, text.data(), text.size());
  size_ += text.size();
  return true;
}

void Log::write(Line& line) {
  const std::lock_guard lock(mutex_);
  if (!append(line.end())) full_ = true;
}

void Log::write_call(Line& line) {
  const std::lock_guard lock(mutex_);
  if (++calls_ > capture::most_calls || size_ > capture::most_log_bytes / 2) full_ = true;
  if (!full_ && append(line.end())) return;
  full_ = true;
  count_left_out();
}

void Log::count_left_out() {
  if (reserved_ == 0) return;
  char* const count = data_ + left_out_start.size();
  std::to_chars(count, count + most_digits, ++left_out_);
}

}  // namespace sluice::tracer
