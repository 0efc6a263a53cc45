#pragma once

#include <chrono>
#include <mutex>
#include <ostream>
#include <stop_token>
#include <string>
#include <vector>

#include <sluice/command/command.hpp>
#include <sluice/pipeline/team.hpp>

namespace sluice::command {

/// The user's side of a command.
class Console {
 public:
  /// `columns` is the width of the terminal that `errors` goes to, or 0 if it is none.
  Console(std::ostream& results, std::ostream& errors, std::string name, unsigned columns = 0,
          std::stop_token token = {})
      : out(results),
        stop(std::move(token)),
        err_(errors),
        name_(std::move(name)),
        columns_(columns) {}

  /// Keeps a note until `finish`, once for each text. Any thread may call this.
  void note(std::string_view text);
  /// For results that must keep off standard output, which is another program's.
  void report(std::string_view text) { err_ << text << std::flush; }
  /// Draws the bar, on a terminal only.
  void progress(const Progress& progress);
  /// The same where the items are files.
  void count_files(const Progress& progress);
  /// Takes the bar away, before results that may go to the same terminal.
  void clear_bar();
  /// Says one line now, whatever becomes of the command.
  void say(std::string_view text);
  /// Says the notes so far.
  void say_notes();
  /// Says the notes, unless there is an `error`, which is then the only line. Returns `status`.
  int finish(int status, std::string_view error = {});

  /// How wide a picture may be.
  unsigned width() const;

  std::ostream& out;
  const std::stop_token stop;
  /// Under mpirun, the ranks that run this command together.
  std::shared_ptr<Team> team;

 private:
  using Clock = std::chrono::steady_clock;

  using Line = std::string (*)(const Progress&, double seconds, unsigned columns);

  void draw(const Progress& progress, Line line);

  std::ostream& err_;
  std::string name_;
  unsigned columns_;
  std::mutex notes_mutex_;
  std::vector<std::string> notes_;
  Clock::time_point start_ = Clock::now();
  Clock::time_point drawn_{};
  std::uint64_t items_ = 0;
  bool bar_shown_ = false;
};

/// One line of at most `columns`: the share done, the rate over the link and the time left.
std::string progress_line(const Progress& progress, double seconds, unsigned columns);
/// The same with a count of files in place of the share and the rate.
std::string files_line(const Progress& progress, double seconds, unsigned columns);

int execute(const Tool& tool, const std::vector<std::string>& arguments, Console& console);

}  // namespace sluice::command
