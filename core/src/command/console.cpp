#include "command/console.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/escape.hpp"

namespace sluice::command {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

}  // namespace

std::string progress_line(const Progress& progress, double seconds, unsigned columns) {
  const double gb_s = seconds > 0 ? static_cast<double>(progress.bytes) / seconds / 1e9 : 0;
  std::string line = fmt::format("{} items  {:.2f} GB/s", progress.items, gb_s);
  if (progress.total && progress.items != 0) {
    constexpr std::size_t cells = 30;
    const double done =
        std::min(static_cast<double>(progress.items) / static_cast<double>(*progress.total), 1.0);
    line = fmt::format("[{:<{}}] {:3.0f}%  {:.2f} GB/s  {:.0f} s left",
                       std::string(static_cast<std::size_t>(done * cells), '#'), cells, 100 * done,
                       gb_s, seconds * (1 - done) / done);
  }
  return line.substr(0, columns);
}

void Console::note(std::string_view text) {
  const std::lock_guard lock(notes_mutex_);
  if (std::ranges::find(notes_, text) == notes_.end()) notes_.emplace_back(text);
}

void Console::progress(const Progress& progress) {
  if (columns_ == 0) return;
  const auto now = Clock::now();
  // A program's next step counts from 0 again.
  if (progress.items < std::exchange(items_, progress.items)) start_ = now;
  if (progress.items == progress.total) {
    // Results may follow on the same terminal.
    if (std::exchange(bar_shown_, false)) err_ << clear_line << std::flush;
    return;
  }
  if (now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  bar_shown_ = true;
  const std::chrono::duration<double> elapsed = now - start_;
  err_ << clear_line << progress_line(progress, elapsed.count(), columns_ - 1) << std::flush;
}

int Console::finish(int status, std::string_view error) {
  if (std::exchange(bar_shown_, false)) err_ << clear_line;
  const std::lock_guard lock(notes_mutex_);
  if (!error.empty()) notes_.clear();
  for (const std::string& text : notes_) say(text);
  if (!error.empty()) say(error);
  return status;
}

unsigned Console::width() const { return columns_ == 0 ? 100 : std::clamp(columns_, 40U, 160U); }

void Console::say(std::string_view text) {
  err_ << fmt::format("{}: {}\n", name_, report::printable(text)) << std::flush;
}

}  // namespace sluice::command
