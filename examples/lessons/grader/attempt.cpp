#include "grader/attempt.hpp"

#include <cxxabi.h>
#include <dlfcn.h>
#include <link.h>

#include <sluice/error.hpp>

#include "grader/child.hpp"
#include "kit/tasks.hpp"
#include "stand_in/stand_in.hpp"
#include "support/model.hpp"
#include "watch/watch.hpp"

namespace course {
namespace {

/// `solve(kit::Job&)` and `solve(course::Job&)`, as the linker spells them.
constexpr const char* plain_symbol = "_Z5solveRN3kit3JobE";
constexpr const char* sluice_symbol = "_Z5solveRN6course3JobE";

/// The student's library, loaded for the rest of the process's life.
class Library {
 public:
  explicit Library(const Source& file)
      : source(file), handle_(::dlopen(file.library.c_str(), RTLD_NOW)) {
    if (handle_ == nullptr) {
      const std::string error = ::dlerror();
      const std::string symbol = error.substr(error.rfind(' ') + 1);
      const char* const name = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
      throw sluice::InputError(error.find("undefined symbol") == std::string::npos
                                   ? error
                                   : "it uses " + (name != nullptr ? name : symbol) +
                                         ", which is defined nowhere");
    }
    const link_map* map = nullptr;
    ::dlinfo(handle_, RTLD_DI_LINKMAP, static_cast<void*>(&map));
    source.base = map->l_addr;
    note_library_base(source.base);
  }

  template <class Job>
  auto find(const char* symbol) const {
    return reinterpret_cast<void (*)(Job&)>(::dlsym(handle_, symbol));
  }

  Source source;

 private:
  void* handle_;
};

/// What the two forms differ in.
struct Setting {
  sluice::Device device;
  Form form;
  std::vector<sluice::TracedBuffer> arrays;
  sluice::Access result;
  std::function<void()> solve;
  std::function<std::string()> wrong;
};

sluice::TracedBuffer traced(std::string name, const Value* data, std::size_t items) {
  return {.name = std::move(name),
          .address = reinterpret_cast<std::uintptr_t>(data),
          .bytes = items * sizeof(Value)};
}

std::vector<sluice::Race> races_of(const sluice::Trace& trace) {
  std::vector<sluice::Race> races = sluice::find_races(trace);
  // That kernel adds atomically, so two of them may share a total.
  std::erase_if(races, [](const sluice::Race& race) {
    return race.earlier.name == "add_up" && race.later.name == "add_up" &&
           race.hazard == sluice::Race::Hazard::write_after_write;
  });
  return races;
}

Attempt watch_solution(const Setting& setting, const Source& source,
                       const AttemptOptions& options) {
  WatchOptions watching{.arrays = setting.arrays};
  if (options.shuffle) watching.patience = std::chrono::milliseconds(10);
  // With Sluice's classes, a student may write a kernel, which the cpu backend runs on the host.
  if (setting.form == Form::plain_cuda) {
    watching.on_device_access = [] {
      crash(
          "the host touches device memory, which only kernels and CUDA's copies may; with a GPU "
          "this is a segmentation fault");
    };
  }
  Watch watch(setting.device, watching);
  setting.solve();
  // Both come before `finish`, which would do the waiting that the solution owes.
  sluice::host_access(setting.device, use_of_result_name, {setting.result});
  Attempt result{.wrong = setting.wrong(), .arrays = setting.arrays};
  result.trace = watch.finish();
  // Reports then speak of CUDA's calls, and not of Sluice's schedules.
  result.trace.captured = setting.form == Form::plain_cuda;
  if (!options.shuffle || (options.finds_races && !races_of(result.trace).empty())) {
    watch.name_sites(result.trace, source);
    result.races = races_of(result.trace);
  }
  return result;
}

Attempt attempt_plain(const Source& source, const Exercise& exercise,
                      const AttemptOptions& options) {
  const sluice::Device device = stand_in::open({exercise.gpus, options.shuffle, note_failed_call});
  const Library library(source);
  // Never freed: after a fault the stand-in refuses every call, as CUDA does.
  const auto& data = *new kit::JobData(*kit::find_task(exercise.number), options.items);
  kit::Job job = data.job();
  Setting setting{.device = device,
                  .form = Form::plain_cuda,
                  .arrays = {},
                  .result = {job.out, job.n * sizeof(Value)},
                  .solve = [&] { library.find<kit::Job>(plain_symbol)(job); },
                  .wrong = [&] { return data.wrong(job.total); }};
  for (const auto& [name, start, items] : data.arrays())
    setting.arrays.push_back(traced(name, start, items));
  return watch_solution(setting, library.source, options);
}

Attempt attempt_with_sluice(const Source& source, const Exercise& exercise,
                            const AttemptOptions& options) {
  const Library library(source);
  const sluice::Device device({.backend = sluice::Backend::cpu, .shuffle = options.shuffle});
  const auto input = exercise.steps.staged > 0 ? sluice::Memory::pageable : sluice::Memory::pinned;
  Job job(device, {.items = options.items, .input = input});
  const Verify verify = exercise.number == 10 ? verify_smoothed : verify_work;
  return watch_solution({.device = device,
                         .form = Form::sluice,
                         .arrays = {traced("h_in", job.h_in.data(), job.size()),
                                    traced("h_out", job.h_out.data(), job.size())},
                         .result = sluice::reads(job.h_out),
                         .solve = [&] { library.find<Job>(sluice_symbol)(job); },
                         .wrong = [&] { return verify(job); }},
                        library.source, options);
}

}  // namespace

Form form_of(const Source& source) {
  const Library library(source);
  if (library.find<kit::Job>(plain_symbol) != nullptr) return Form::plain_cuda;
  if (library.find<Job>(sluice_symbol) != nullptr) return Form::sluice;
  throw sluice::InputError(
      "it defines no `void solve(Job& job)`; keep that line as the starter has it");
}

Attempt attempt(const Source& source, Form form, const Exercise& exercise,
                const AttemptOptions& options) {
  return (form == Form::plain_cuda ? attempt_plain : attempt_with_sluice)(source, exercise,
                                                                          options);
}

}  // namespace course
