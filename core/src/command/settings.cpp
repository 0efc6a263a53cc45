#include "command/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include <sluice/error.hpp>
#include <sluice/measure/workload.hpp>

#include "command/flag_notes.hpp"
#include "command/numbers.hpp"

namespace sluice::command {
namespace {

std::vector<int> devices_of(const std::string& text, bool on_cpu) {
  std::vector<int> devices;
  if (text == "all") {
    devices.resize(on_cpu ? 0 : static_cast<std::size_t>(Device::gpus()));
    std::iota(devices.begin(), devices.end(), 0);
    return devices;
  }
  for (const std::uint64_t number : parse_counts("--devices", text, 0, 1023))
    devices.push_back(static_cast<int>(number));
  return devices;
}

}  // namespace

Schedule schedule_of(const Request& request) {
  Schedule schedule;
  if (const auto file = request.flag("--load-schedule")) schedule = Schedule::load(*file);
  if (const auto name = request.flag("--schedule")) {
    check_choice("--schedule", *name,
                 {"auto", "sync", "depth-first", "breadth-first", "engines", "zero-copy"});
    schedule.layout = *name == "auto" ? std::nullopt : std::optional(parse_layout(*name));
    schedule.streams.reset();
  }
  if (const auto text = request.flag("--device-memory"))
    schedule.device_memory = parse_bytes("--device-memory", *text);
  if (const auto text = request.flag("--pinned-memory"))
    schedule.pinned_memory = parse_bytes("--pinned-memory", *text);
  if (const auto text = request.flag("--steps-per-pass"))
    schedule.steps_per_pass = parse_count("--steps-per-pass", *text);
  for (const auto& [flag, field] :
       {std::pair("--pack", &schedule.pack), std::pair("--cuda-graph", &schedule.cuda_graph)}) {
    const auto choice = request.flag(flag);
    if (!choice) continue;
    check_choice(flag, *choice, {"auto", "on", "off"});
    *field = *choice == "auto" ? std::nullopt : std::optional(*choice == "on");
  }
  // A sweep takes lists of these.
  if (request.verb == Verb::sweep) return schedule;
  if (const auto text = request.flag("--chunk")) {
    schedule.chunk = parse_count("--chunk", *text);
    // The flag counts the first axis, whatever the chunk of a loaded schedule counted.
    schedule.split_rows.reset();
  }
  if (const auto text = request.flag("--depth"))
    schedule.depth = parse_count("--depth", *text, 1, most_depth);
  if (const auto text = request.flag("--streams"))
    schedule.streams = parse_count("--streams", *text, 1, most_depth);
  return schedule;
}

void check_choices(const Entry& entry, const std::map<std::string, std::string>& flags) {
  for (const Option& option : entry.options) {
    const auto given = flags.find("--" + option.name);
    if (given != flags.end() && !option.choices.empty())
      check_choice(given->first, given->second, option.choices);
  }
}

void set_options(Call& call, const Entry& entry, const std::map<std::string, std::string>& flags) {
  for (const Option& option : entry.options) {
    const std::string flag = "--" + option.name;
    const bool given = flags.contains(flag);
    std::string& value = call.options[option.name] = given ? flags.at(flag) : option.value;
    if (given || !option.choose) continue;
    value = option.choose(call);
    call.note(fmt::format("using {} {}", flag, value));
  }
}

RuntimeOptions runtime_options(const Request& request) {
  RuntimeOptions options;
  if (const auto name = request.flag("--backend")) {
    check_choice("--backend", *name, {"cuda", "cpu"});
    options.backend = *name == "cuda" ? Backend::cuda : Backend::cpu;
  }
  if (const auto text = request.flag("--shuffle"))
    options.shuffle = parse_count("--shuffle", *text, 0);
  if (const auto text = request.flag("--threads"))
    options.threads = parse_count("--threads", *text, 1, most_threads);
  if (const auto text = request.flag("--devices"))
    options.devices = devices_of(*text, options.backend == Backend::cpu || options.shuffle);
  return options;
}

Runtime open_runtime(const Request& request, Console& console) {
  return start_runtime(request, console).get();
}

std::future<Runtime> start_runtime(const Request& request, Console& console) {
  RuntimeOptions options = runtime_options(request);
  options.team = console.team;
  if (const auto name = request.flag("--profile")) options.profile = Profile::load(*name);
  const char* const named = std::getenv("SLUICE_BACKEND");
  const bool may_fall_back =
      !options.backend && !options.shuffle && (named == nullptr || *named == '\0');
  if (may_fall_back) options.backend = Backend::cuda;
  // MPI may be called only by the thread that started it.
  auto wanted = std::async(console.team ? std::launch::deferred : std::launch::async,
                           [options] { return Runtime(options); });
  return std::async(std::launch::deferred, [=, &console, wanted = std::move(wanted)]() mutable {
    try {
      return wanted.get();
    } catch (const DeviceError& error) {
      if (!may_fall_back) throw;
      console.note(fmt::format("using the cpu backend: {}", error.what()));
      options.backend = Backend::cpu;
      return Runtime(options);
    }
  });
}

Raw raw_of(const Request& request, Console& console) {
  Raw raw{.note = [&console](std::string_view text) { console.note(text); }};
  const auto type = request.flag("--dtype");
  if (type == "float16" || type == "f16")
    throw InputError(
        "float16 is read only from .npy and TIFF; save it as .npy, and leave out --dtype");
  if (type) raw.type = parse_type(*type);
  if (const auto text = request.flag("--shape")) raw.shape = parse_shape("--shape", *text);
  return raw;
}

Call call_of(const Tool& tool, const Request& request, const Schedule& schedule, Runtime& runtime,
             Console& console) {
  Call call{.runtime = runtime,
            .out = console.out,
            .schedule = schedule,
            .profile = runtime.profile(),
            .run_options = {.progress = [&console](const Progress& at) { console.progress(at); },
                            .stop = console.stop},
            .inputs = {request.inputs.begin(), request.inputs.end()},
            .outputs = {request.outputs.begin(), request.outputs.end()},
            .formats = tool.formats,
            .note = [&console](std::string_view text) { console.note(text); }};
  call.raw = raw_of(request, console);
  note_doubtful_flags(request, call);
  // A chain's links check their own, so that a refusal names the link.
  if (!request.chain) check_choices(*request.entry, request.flags);
  set_options(call, *request.entry, request.flags);
  return call;
}

}  // namespace sluice::command
