#include "command/diagnose/traced_run.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <sluice/error.hpp>
#include <sluice/model/probe.hpp>

#include "capture/limits.hpp"
#include "command/diagnose/addr2line.hpp"
#include "command/diagnose/child.hpp"
#include "command/modules.hpp"

namespace sluice::command {
namespace {

namespace fs = std::filesystem;

/// The driver says nothing if it cannot load the tracer, and the program would seem never to use
/// CUDA. So the command tries first.
fs::path find_tracer() {
  void* const tracer = ::dlopen(find_module("libsluice_tracer.so").c_str(), RTLD_LAZY);
  const link_map* loaded = nullptr;
  if (tracer == nullptr || ::dlinfo(tracer, RTLD_DI_LINKMAP, static_cast<void*>(&loaded)) != 0) {
    throw InputError(fmt::format(
        "diagnose needs CUPTI, a part of the CUDA toolkit, to run a program ({}); build Sluice "
        "where the toolkit has CUPTI, and put the folder of libcupti.so on LD_LIBRARY_PATH. A "
        "saved "
        "capture can be read without it",
        ::dlerror()));
  }
  return fs::absolute(loaded->l_name);
}

class LogFolder {
 public:
  LogFolder() : path_(fs::absolute(fs::temp_directory_path() / "sluice-XXXXXX")) {
    if (::mkdtemp(path_.data()) != nullptr) return;
    throw InputError(fmt::format("cannot make the folder {} for the capture: {}; set TMPDIR", path_,
                                 std::generic_category().message(errno)));
  }
  LogFolder(const LogFolder&) = delete;
  LogFolder& operator=(const LogFolder&) = delete;
  ~LogFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::vector<fs::path> logs() const { return {fs::directory_iterator(path_), {}}; }

 private:
  std::string path_;
};

/// A program that never overlaps its copies does not show what the link could do.
std::vector<std::pair<std::string, double>> probed_figures() {
  std::vector<std::pair<std::string, double>> figures;
  try {
    for (const auto& [name, figure] : probe(Device({.backend = Backend::cuda})).profile.figures())
      figures.emplace_back(name, figure.value);
  } catch (const DeviceError&) {
    // The report says that the link was not measured.
    return {};
  }
  return figures;
}

}  // namespace

std::string run_traced(const std::vector<std::string>& program, bool measure_link,
                       Console& console) {
  const std::string tracer = find_tracer();
  const LogFolder folder;
  const Child child(program, {.environment = {{"CUDA_INJECTION64_PATH", tracer},
                                              {"NVTX_INJECTION64_PATH", tracer},
                                              {capture::folder_variable, folder.path()}}});
  Capture header{.program = fs::path(program.front()).filename(),
                 .failure = child.wait(console.stop)};
  const std::vector<fs::path> logs = folder.logs();
  if (measure_link && !logs.empty()) header.figures = probed_figures();

  return capture::assemble(
      header, logs, [&](const std::string& file, const std::set<std::uint64_t>& offsets) {
        try {
          return addr2line(file, offsets);
        } catch (const InputError&) {
          console.note(
              "calls are named by address, since addr2line cannot be run; install binutils");
          return std::map<std::uint64_t, std::vector<capture::Frame>>();
        }
      });
}

}  // namespace sluice::command
