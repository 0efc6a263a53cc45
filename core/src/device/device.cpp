#include <sluice/device/device.hpp>

#include <fmt/format.h>

#include <cstdlib>
#include <mutex>

#include <sluice/error.hpp>

#include "device/context.hpp"
#include "logging.hpp"

namespace sluice {

#if !SLUICE_HAS_CUDA
std::unique_ptr<detail::BackendInterface> detail::make_cuda_backend(const DeviceOptions&) {
  throw DeviceError(
      "this build of Sluice has no cuda backend; install the CUDA toolkit and build again");
}
int detail::count_gpus() { return 0; }
std::optional<int> detail::gpu_holding(const void*) { return {}; }
bool detail::added_to_cuda_graph(const void*, unsigned, void**) { return false; }
#endif

namespace {

std::optional<Backend> backend_from_environment() {
  const char* const name = std::getenv("SLUICE_BACKEND");
  if (name == nullptr || *name == '\0') return {};
  for (const Backend backend : {Backend::cuda, Backend::cpu}) {
    if (name == to_string(backend)) return backend;
  }
  throw InputError(
      fmt::format("SLUICE_BACKEND is \"{}\"; set it to cuda or cpu, or unset it", name));
}

std::unique_ptr<detail::BackendInterface> make_backend(const DeviceOptions& options) {
  const auto named = options.backend ? options.backend : backend_from_environment();
  if (options.shuffle && named == Backend::cuda) {
    throw InputError(
        "only the cpu backend can shuffle; choose that backend, or leave out the seed");
  }
  if (options.shuffle || named == Backend::cpu) return detail::make_cpu_backend(options);
  try {
    return detail::make_cuda_backend(options);
  } catch (const DeviceError& error) {
    if (named) throw;
    static std::once_flag said;
    std::call_once(said, [&] {
      detail::log(LogLevel::warning, fmt::format("using the cpu backend: {}", error.what()));
    });
    return detail::make_cpu_backend(options);
  }
}

}  // namespace

std::string_view to_string(Backend backend) { return backend == Backend::cuda ? "cuda" : "cpu"; }

Device::Device(const DeviceOptions& options) : Device(open(options).front()) {}

Device::Device(std::shared_ptr<detail::Context> context, std::uint32_t index)
    : context_(std::move(context)), index_(index) {}

std::vector<Device> Device::open(const DeviceOptions& options) {
  const auto context = std::make_shared<detail::Context>(make_backend(options));
  std::vector<Device> devices;
  devices.reserve(context->backend().devices().size());
  for (std::uint32_t i = 0; i < context->backend().devices().size(); ++i) {
    devices.emplace_back(context, i);
  }
  return devices;
}

int Device::gpus() { return detail::count_gpus(); }

Backend Device::backend() const { return context_->backend().kind(); }

const DeviceProperties& Device::properties() const { return context_->backend().devices()[index_]; }

std::uint64_t Device::free_memory() const { return context_->backend().free_memory(index_); }

MemoryUse Device::memory_use(Memory memory) const { return context_->use(memory); }

Memory Device::memory_of(const void* data, std::uint64_t bytes) const {
  return context_->backend().memory_of(data, bytes);
}

void Device::synchronize(std::source_location where) const {
  detail::call_on_host(
      *context_,
      [&](detail::Recorder&) {
        return Operation{.kind = Operation::Kind::device_wait,
                         .device = index_,
                         .name = "synchronize the device",
                         .where = where};
      },
      [&] { context_->backend().synchronize(index_); });
}

}  // namespace sluice
