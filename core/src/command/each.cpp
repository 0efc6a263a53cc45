#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <sstream>

#include <sluice/pipeline/each.hpp>

#include "command/run.hpp"
#include "command/settings.hpp"
#include "report/escape.hpp"

namespace sluice::command {
namespace {

std::string files(std::uint64_t count) {
  return fmt::format("{} file{}", count, count == 1 ? "" : "s");
}

void check_each(const Request& request, const std::vector<std::filesystem::path>& patterns) {
  const Entry& entry = *request.entry;
  if (entry.inputs.size() != 1 || entry.run || entry.begin) {
    throw InputError(fmt::format(
        "--each is for a pipeline that reads one array, and {} does not; run it in a shell loop",
        entry.name));
  }
  if (request.inputs.empty()) throw InputError("--each has no input; name files or folders");
  if (std::ranges::count(patterns, "-") != 0 || (patterns.empty() && !entry.print)) {
    throw InputError(
        fmt::format("{} writes a file for each input; name them with -o 'FOLDER/{{}}.npy', or keep "
                    "the inputs' names with -o FOLDER/",
                    entry.name));
  }
}

/// One file's own call, which holds its notes and its printed result until it is the file's turn.
class FileCall {
 public:
  FileCall(const Entry& entry, const Call& shared, const JobFiles& job)
      : call_{.runtime = shared.runtime,
              .out = printed_,
              .schedule = shared.schedule,
              .profile = shared.profile,
              .inputs = {job.input},
              .outputs = job.outputs,
              .raw = {shared.raw.type, shared.raw.shape, keep_note()},
              .formats = shared.formats,
              .options = shared.options,
              .note = keep_note()},
        job_(entry, call_) {}

  Steps prepare(const Schedule& schedule) const { return job_.prepare(schedule); }

  /// A note that the file before had too, in `said`, is about the command and is not repeated.
  void report(Console& console, std::vector<std::string>& said) {
    if (job_.prints()) job_.print();
    for (const std::string& text : notes_) {
      if (std::ranges::count(said, text) == 0) console.say(text);
    }
    said = notes_;
    const std::string name = report::printable(call_.inputs.front().string());
    for (std::string line; std::getline(printed_, line);) {
      console.clear_bar();
      if (!(console.out << name << '\t' << line << '\n' << std::flush))
        throw Error("cannot write to standard output; it is full or closed");
    }
  }

 private:
  NoteHandler keep_note() {
    return [this](std::string_view text) {
      const std::lock_guard lock(mutex_);
      if (std::ranges::count(notes_, text) == 0) notes_.emplace_back(text);
    };
  }

  std::mutex mutex_;
  std::vector<std::string> notes_;
  std::stringstream printed_;
  const Call call_;
  const OpenedJob job_;
};

void run_all(const Request& request, const Call& call, const FileList& list, Console& console) {
  console.say_notes();
  std::vector<std::string> said;
  const auto open = [&](const JobFiles& job) {
    const auto own = std::make_shared<FileCall>(*request.entry, call, job);
    return FileJob{[own](const Schedule& schedule) { return own->prepare(schedule); },
                   [own, &console, &said] { own->report(console, said); }};
  };
  EachOptions options{.schedule = call.schedule,
                      .progress = [&](const Progress& at) { console.count_files(at); },
                      .stop = console.stop};
  std::uint64_t failed = 0;
  if (request.flag("--keep-going")) {
    options.keep_going = [&](const JobFiles&, const InputError& error) {
      console.say(error.what());
      ++failed;
    };
  }
  run_each(call.runtime, list.jobs, open, options);
  if (failed == 0) return;
  throw InputError(fmt::format("{} of {} failed, as named above; {} done", failed,
                               files(list.jobs.size()), list.jobs.size() - failed));
}

}  // namespace

std::function<void(const Call&)> begin_each(const Tool& tool, const Request& request,
                                            Console& console) {
  const auto patterns = named_outputs(request);
  check_each(request, patterns);
  const Raw raw = raw_of(request, console);
  const auto wanted = [&](const std::filesystem::path& path) {
    return !tool.formats.recognises || tool.formats.recognises(path, raw);
  };
  FileList list = list_files({request.inputs.begin(), request.inputs.end()}, patterns, wanted);
  const std::string passed = fmt::format("passed over {}: hidden, of no known format, or a folder",
                                         files(list.passed_over));
  if (list.jobs.empty()) {
    throw InputError(fmt::format(
        "there is no file to do in {}{}; name others, or for raw values give --dtype",
        fmt::join(request.inputs, " or "), list.passed_over != 0 ? " (" + passed + ")" : ""));
  }
  if (list.passed_over != 0) console.note(passed);
  return [&request, &console, list = std::move(list)](const Call& call) {
    run_all(request, call, list, console);
  };
}

}  // namespace sluice::command
