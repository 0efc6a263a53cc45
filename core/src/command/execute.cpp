#include <sluice/error.hpp>

#include "command/job.hpp"
#include "command/pipes.hpp"
#include "command/run.hpp"
#include "command/settings.hpp"
#include "command/verbs.hpp"
#include "command/world.hpp"
#include "device/stop_scope.hpp"

namespace sluice::command {
namespace {

void check_no_folder(const Request& request) {
  std::error_code unknown;
  if (request.verb == Verb::run && request.inputs.size() == 1 && !request.entry->open &&
      !request.entry->run && std::filesystem::is_directory(request.inputs.front(), unknown)) {
    throw InputError(request.inputs.front() +
                     " is not a regular file but a folder; for each of its files, add --each");
  }
}

void do_job(const Tool& tool, const Request& request, Console& console) {
  const Entry& entry = *request.entry;
  const bool each = request.flag("--each").has_value();
  if (request.flag("--keep-going") && !each)
    throw InputError("--keep-going is for a run over many files; add --each, or leave it out");
  if (!each && (request.verb == Verb::run || !request.inputs.empty()))
    check_file_count(entry, request.inputs.size());
  if (!each) check_no_folder(request);
  check_pipes(request, console);

  const Schedule schedule = schedule_of(request);
  std::future<Runtime> starting = start_runtime(request, console);
  std::function<void(const Call&)> run;
  if (request.verb == Verb::run)
    run = each ? begin_each(tool, request, console) : begin_run(tool, request, console);
  Runtime runtime = starting.get();
  Call call = call_of(tool, request, schedule, runtime, console);
  if (console.team) note_differing_ranks(call, console);
  if (request.verb == Verb::bench) return bench(request, call, console.width());
  if (request.verb == Verb::sweep) return sweep(request, call);
  if (request.verb == Verb::plan) return plan(request, call);
  call.outputs = named_outputs(request);
  run(call);
}

/// Returns the exit status.
int dispatch(const Tool& tool, const Request& request, Console& console) {
  if (console.team && request.verb != Verb::run && request.verb != Verb::list)
    throw InputError("only run can be split among ranks; start this without mpirun");
  if (request.verb == Verb::diagnose) return diagnose(request, console);
  if (request.verb == Verb::list) {
    list(tool, console.out);
  } else if (request.verb == Verb::info) {
    info(tool, request, console);
  } else {
    do_job(tool, request, console);
  }
  return 0;
}

}  // namespace

int execute(const Tool& tool, const std::vector<std::string>& arguments, Console& console) {
  // A report is written outside any run, and its pipe may stall. This lets Ctrl-C stop that wait
  // too.
  const detail::StopScope scope(console.stop);
  int status = 0;
  const auto work = [&] {
    if (const auto request = parse(tool, arguments, console.out))
      status = dispatch(tool, *request, console);
    if (!console.out.flush()) throw Error("cannot write to standard output; it is full or closed");
  };
  try {
    console.team ? console.team->together(work) : work();
    return console.finish(status);
  } catch (const InputError& error) {
    return console.finish(2, error.what());
  } catch (const std::bad_alloc&) {
    return console.finish(1, "the host is out of memory; free some, or use less data");
  } catch (const std::exception& error) {
    return console.finish(1, error.what());
  }
}

int execute(const Tool& tool, const std::vector<std::string>& arguments, std::ostream& out,
            std::ostream& err) {
  Console console(out, err, tool.name);
  return execute(tool, arguments, console);
}

}  // namespace sluice::command
