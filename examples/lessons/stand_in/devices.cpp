#include "stand_in/capture.hpp"
#include "stand_in/machine.hpp"

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.
inline namespace cuda_stand_in {

using namespace course::stand_in;

namespace {

struct Pool : Object {};

void check_device(const Machine& machine, int device) {
  require(device >= 0 && static_cast<std::size_t>(device) < machine.devices.size(),
          cudaErrorInvalidDevice, "there is no such GPU; ask cudaGetDeviceCount");
}

}  // namespace

cudaError_t cudaGetDeviceCount(int* count) {
  return call(__func__, [&](Machine& machine) {
    result_in(count) = static_cast<int>(machine.devices.size());
  });
}

cudaError_t cudaGetDevice(int* device) {
  return call(__func__,
              [&](Machine&) { result_in(device) = static_cast<int>(this_thread().device); });
}

cudaError_t cudaSetDevice(int device) {
  return call(__func__, [&](Machine& machine) {
    check_device(machine, device);
    this_thread().device = static_cast<std::uint32_t>(device);
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  return call(__func__, [&](Machine& machine) {
    check_device(machine, device);
    result_in(value) = attribute == cudaDevAttrMultiProcessorCount
                           ? multiprocessors
                           : machine.device().properties().copy_engines;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return call(__func__, [&](Machine&) {
    if (least != nullptr) *least = 0;
    if (greatest != nullptr) *greatest = greatest_priority;
  });
}

cudaError_t cudaDeviceGetDefaultMemPool(cudaMemPool_t* pool, int device) {
  return call(__func__, [&](Machine& machine) {
    check_device(machine, device);
    static auto* const only = machine.add<cudaMemPool_t>(std::make_unique<Pool>());
    result_in(pool) = only;
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t pool, cudaMemPoolAttr, void* value) {
  return call(__func__, [&](Machine& machine) {
    machine.find<Pool>(pool, cudaErrorInvalidValue);
    require(value != nullptr, cudaErrorInvalidValue, "the pointer to the value is null");
  });
}

cudaError_t cudaDeviceSynchronize() {
  return call(__func__, [](Machine& machine) {
    refuse_during_capture(machine, /*even_if_relaxed=*/true);
    machine.device().synchronize();
    machine.report_fault();
  });
}

}  // namespace cuda_stand_in
// NOLINTEND(readability-identifier-naming)
