#include "device/cuda/gpu.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <fstream>

#include <sluice/error.hpp>

#include "device/backend.hpp"
#include "logging.hpp"

namespace sluice::detail {
namespace {

template <class Function>
Function* driver_function(const char* name) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &address, 12000, cudaEnableDefault), name);
#else
  check(cudaGetDriverEntryPoint(name, &address, cudaEnableDefault), name);
#endif
  if (address == nullptr)
    throw DeviceError(fmt::format("the NVIDIA driver lacks {}; update it", name));
  return reinterpret_cast<Function*>(address);
}

/// Looked up at run time, so that programs start on a machine with no driver.
struct Driver {
  decltype(cuDeviceGet)* device = driver_function<decltype(cuDeviceGet)>("cuDeviceGet");
  decltype(cuDevicePrimaryCtxRetain)* retain =
      driver_function<decltype(cuDevicePrimaryCtxRetain)>("cuDevicePrimaryCtxRetain");
  decltype(cuCtxPushCurrent)* push =
      driver_function<decltype(cuCtxPushCurrent)>("cuCtxPushCurrent");
  decltype(cuCtxGetCurrent)* current =
      driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  decltype(cuCtxPopCurrent)* pop = driver_function<decltype(cuCtxPopCurrent)>("cuCtxPopCurrent");
  decltype(cuPointerGetAttribute)* pointer =
      driver_function<decltype(cuPointerGetAttribute)>("cuPointerGetAttribute");
  decltype(cuStreamGetCtx)* stream_context =
      driver_function<decltype(cuStreamGetCtx)>("cuStreamGetCtx");
};

const Driver& driver() {
  static const Driver instance;
  return instance;
}

/// It is never released: the runtime keeps it until exit too.
CUcontext primary_context(int ordinal) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  if (driver().device(&device, ordinal) != CUDA_SUCCESS ||
      driver().retain(&context, device) != CUDA_SUCCESS) {
    throw DeviceError(fmt::format(
        "GPU {} refuses a context; see in nvidia-smi whether it is full or exclusive", ordinal));
  }
  return context;
}

/// The driver's `cuPointerGetAttributes`, or null while nothing in the process has loaded the
/// driver. Any call to CUDA's runtime would load and start it, which takes long, and after which
/// the process's forked children cannot use a GPU.
decltype(cuPointerGetAttributes)* pointer_query_if_loaded() {
  static std::atomic<void*> query = nullptr;
  if (query == nullptr) {
    if (void* const library = ::dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))
      query = ::dlsym(library, "cuPointerGetAttributes");
  }
  return reinterpret_cast<decltype(cuPointerGetAttributes)*>(query.load());
}

/// The errors after which CUDA says that the process must be relaunched.
bool is_sticky(cudaError_t status) {
  // Older toolkits have no names for these: a contained error, leaked tensor memory, a client that
  // MPS ended, and an external device's fault.
  constexpr std::array newer{226, 721, 810, 911};
  return status == cudaErrorIllegalAddress || status == cudaErrorLaunchTimeout ||
         status == cudaErrorAssert || status == cudaErrorECCUncorrectable ||
         (status >= cudaErrorHardwareStackError && status <= cudaErrorLaunchFailure) ||
         std::ranges::count(newer, static_cast<int>(status)) != 0;
}

std::string why_unusable(cudaError_t status) {
  int version = 0;
  if (status == cudaErrorStubLibrary || cudaDriverGetVersion(&version) != cudaSuccess ||
      version == 0) {
    return "no NVIDIA driver was found; install one to use a GPU";
  }
  if (status == cudaErrorInsufficientDriver) {
    return fmt::format(
        "the NVIDIA driver supports CUDA {}.{}, but this build needs {}; update the "
        "driver, or build with an older toolkit",
        version / 1000, version % 1000 / 10, CUDART_VERSION / 1000);
  }
  if (status == cudaErrorNoDevice)
    return "no GPU was found; check nvidia-smi and CUDA_VISIBLE_DEVICES";
  return fmt::format("CUDA cannot start: {}; check nvidia-smi", cudaGetErrorString(status));
}

std::optional<int> numa_node_of(const cudaDeviceProp& gpu) {
  int node = -1;
  std::ifstream(fmt::format("/sys/bus/pci/devices/{:04x}:{:02x}:{:02x}.0/numa_node",
                            gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID)) >>
      node;
  return node >= 0 ? std::optional(node) : std::nullopt;
}

}  // namespace

void check(cudaError_t status, std::string_view action) {
  if (status == cudaSuccess) return;
  // Clear the error, or the caller's next cudaGetLastError would report it again.
  cudaGetLastError();
  const auto message = fmt::format("{} failed: {} ({})", action, cudaGetErrorString(status),
                                   cudaGetErrorName(status));
  if (is_sticky(status)) {
    throw DeviceLost(
        message +
        "; the GPU is lost to this process, and compute-sanitizer can find the kernel at fault");
  }
  if (status == cudaErrorMemoryAllocation)
    throw OutOfMemory(message + "; free some memory, or set a smaller budget");
  throw DeviceError(message);
}

void take_callers_error() {
  const cudaError_t status = cudaGetLastError();
  // A sticky error shows again, and is then thrown.
  if (status == cudaSuccess || status == cudaErrorNotReady || is_sticky(status)) return;
  log(LogLevel::warning,
      fmt::format(
          "an earlier CUDA call of this program failed, and its error had to be cleared: {} "
          "({}); check for errors before you call Sluice",
          cudaGetErrorString(status), cudaGetErrorName(status)));
}

std::optional<int> gpu_holding(const void* data) {
  const auto query = pointer_query_if_loaded();
  unsigned type = 0;
  unsigned managed = 0;
  int ordinal = 0;
  // The call for a single attribute fails for ordinary memory, which compute-sanitizer reports.
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 3> values{&type, &managed, &ordinal};
  if (query == nullptr || query(attributes.size(), attributes.data(), values.data(),
                                reinterpret_cast<CUdeviceptr>(data)) != CUDA_SUCCESS)
    return {};
  // Managed memory has the device's type too, but the host can read it.
  return type == CU_MEMORYTYPE_DEVICE && managed == 0 ? std::optional(ordinal) : std::nullopt;
}

void copy_from_gpu(int ordinal, void* to, const void* from, std::uint64_t bytes) {
  const Current current(primary_context(ordinal));
  check(cudaDeviceSynchronize(), "work on the GPU");
  check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying from device memory");
}

int count_gpus() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

Gpu::Gpu(std::optional<int> ordinal) {
  int count = 0;
  if (const auto status = cudaGetDeviceCount(&count); status != cudaSuccess)
    throw DeviceError(why_unusable(status));
  int number = ordinal.value_or(0);
  if (!ordinal) check(cudaGetDevice(&number), "cudaGetDevice");
  if (number < 0 || number >= count) {
    throw InputError(
        fmt::format("there is no GPU {}; CUDA sees {}, counted from 0", number, count));
  }

  cudaDeviceProp gpu{};
  check(cudaGetDeviceProperties(&gpu, number), "cudaGetDeviceProperties");
  properties = {.name = gpu.name,
                .ordinal = number,
                .architecture = 10 * gpu.major + gpu.minor,
                .multiprocessors = gpu.multiProcessorCount,
                .copy_engines = gpu.asyncEngineCount,
                .memory = gpu.totalGlobalMem,
                .numa_node = numa_node_of(gpu)};
  most_pitch = gpu.memPitch;
  registers = gpu.hostRegisterSupported != 0 && gpu.canUseHostPointerForRegisteredMem != 0;

  context = primary_context(number);
  const Current current(*this);
  const cudaError_t code = find_code();
  if (is_sticky(code)) check(code, "opening the GPU");
  if (code != cudaSuccess) {
    cudaGetLastError();
    throw DeviceError(
        fmt::format("this build has no code for the {0} (sm_{1}): {2}; rebuild with CUDAARCHS={1} "
                    "./dev build, or with -DCMAKE_CUDA_ARCHITECTURES={1}",
                    gpu.name, properties.architecture, cudaGetErrorString(code)));
  }
}

// Mostly it is current already. If the push fails, so does the call that follows, and that is
// checked.
Current::Current(CUcontext context) noexcept {
  CUcontext current = nullptr;
  driver().current(&current);
  pushed_ = current != context && driver().push(context) == CUDA_SUCCESS;
}

Current::~Current() {
  CUcontext popped = nullptr;
  if (pushed_) driver().pop(&popped);
}

// `cudaStreamGetDevice` needs CUDA 12.8, and would not tell two contexts on one GPU apart.
void check_owns(const Gpu& gpu, cudaStream_t stream, std::string_view name) {
  CUcontext context = nullptr;
  if (driver().stream_context(stream, &context) != CUDA_SUCCESS) {
    throw InputError(fmt::format(
        "CUDA does not know stream \"{}\"; borrow a stream that has not been destroyed", name));
  }
  if (context == gpu.context) return;
  const Current current(context);
  int ordinal = 0;
  check(cudaGetDevice(&ordinal), "cudaGetDevice");
  if (ordinal != gpu.properties.ordinal) {
    throw InputError(
        fmt::format("stream \"{0}\" belongs to GPU {1}, but the Device is GPU {2}; borrow it "
                    "with a Device for GPU {1}",
                    name, ordinal, gpu.properties.ordinal));
  }
  throw InputError(
      fmt::format("stream \"{}\" belongs to another context than GPU {}'s primary one, which "
                  "Sluice uses; create it after cudaSetDevice({})",
                  name, ordinal, ordinal));
}

std::pair<std::uintptr_t, std::size_t> allocation_of(const void* data) {
  const auto address = reinterpret_cast<CUdeviceptr>(data);
  CUdeviceptr start = 0;
  std::size_t bytes = 0;
  if (driver().pointer(&start, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, address) != CUDA_SUCCESS ||
      driver().pointer(&bytes, CU_POINTER_ATTRIBUTE_RANGE_SIZE, address) != CUDA_SUCCESS) {
    return {};
  }
  return {start, bytes};
}

std::uint64_t allocation_id(const void* data) {
  unsigned long long id = 0;
  driver().pointer(&id, CU_POINTER_ATTRIBUTE_BUFFER_ID, reinterpret_cast<CUdeviceptr>(data));
  return id;
}

}  // namespace sluice::detail
