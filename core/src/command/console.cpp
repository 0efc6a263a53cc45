#include "command/console.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/escape.hpp"

namespace sluice::command {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

/// The bar, with `text` between it and the time left.
std::string bar_with(std::string_view text, double done, double seconds) {
  constexpr std::size_t cells = 30;
  return fmt::format("[{:<{}}] {}  {:.0f} s left",
                     std::string(static_cast<std::size_t>(done * cells), '#'), cells, text,
                     seconds * (1 - done) / done);
}

double share_done(const Progress& progress) {
  return std::min(static_cast<double>(progress.items) / static_cast<double>(*progress.total), 1.0);
}

}  // namespace

std::string progress_line(const Progress& progress, double seconds, unsigned columns) {
  const double gb_s = seconds > 0 ? static_cast<double>(progress.bytes) / seconds / 1e9 : 0;
  std::string line = fmt::format("{} items  {:.2f} GB/s", progress.items, gb_s);
  if (progress.total && progress.items != 0) {
    const double done = share_done(progress);
    line = bar_with(fmt::format("{:3.0f}%  {:.2f} GB/s", 100 * done, gb_s), done, seconds);
  }
  return line.substr(0, columns);
}

std::string files_line(const Progress& progress, double seconds, unsigned columns) {
  const std::string count = fmt::format("{} of {} files", progress.items, *progress.total);
  return bar_with(count, share_done(progress), seconds).substr(0, columns);
}

void Console::note(std::string_view text) {
  const std::lock_guard lock(notes_mutex_);
  if (std::ranges::find(notes_, text) == notes_.end()) notes_.emplace_back(text);
}

void Console::progress(const Progress& progress) { draw(progress, progress_line); }

void Console::count_files(const Progress& progress) { draw(progress, files_line); }

void Console::clear_bar() {
  if (std::exchange(bar_shown_, false)) err_ << clear_line << std::flush;
}

void Console::draw(const Progress& progress, Line line) {
  if (columns_ == 0) return;
  const auto now = Clock::now();
  // A program's next step counts from 0 again.
  if (progress.items < std::exchange(items_, progress.items)) start_ = now;
  if (progress.items == progress.total) return clear_bar();
  if (now - drawn_ < std::chrono::milliseconds(100)) return;
  drawn_ = now;
  bar_shown_ = true;
  const std::chrono::duration<double> elapsed = now - start_;
  err_ << clear_line << line(progress, elapsed.count(), columns_ - 1) << std::flush;
}

void Console::say_notes() {
  const std::lock_guard lock(notes_mutex_);
  for (const std::string& text : std::exchange(notes_, {})) say(text);
}

int Console::finish(int status, std::string_view error) {
  clear_bar();
  error.empty() ? say_notes() : say(error);
  return status;
}

unsigned Console::width() const { return columns_ == 0 ? 100 : std::clamp(columns_, 40U, 160U); }

void Console::say(std::string_view text) {
  clear_bar();
  err_ << fmt::format("{}: {}\n", name_, report::printable(text)) << std::flush;
}

}  // namespace sluice::command
