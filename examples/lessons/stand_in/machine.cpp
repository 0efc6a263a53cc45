#include "stand_in/machine.hpp"

#include <fmt/format.h>

#include <numeric>

#include <sluice/error.hpp>

#include "stand_in/capture.hpp"

namespace course::stand_in {
namespace {

/// Never destroyed: a student's statics may free memory at exit.
Machine* opened = nullptr;

std::vector<sluice::Device> open_devices(const Options& options) {
  std::vector<int> ordinals(options.gpus);
  std::iota(ordinals.begin(), ordinals.end(), 0);
  return sluice::Device::open(
      {.backend = sluice::Backend::cpu, .devices = ordinals, .shuffle = options.shuffle});
}

}  // namespace

void require(bool condition, cudaError_t error, const char* reason) {
  if (!condition) throw Refusal{error, reason};
}

sluice::Device open(Options options) {
  if (opened != nullptr) throw sluice::InputError("the stand-in is open already; open it once");
  opened = new Machine(std::move(options));
  return opened->devices.front();
}

ThreadState& this_thread() {
  thread_local ThreadState state;
  return state;
}

Machine::Machine(Options options) : devices(open_devices(options)), options_(std::move(options)) {
  for (const sluice::Device& one : devices)
    default_streams_.push_back(
        std::make_unique<StreamState>(sluice::Stream::default_stream(one), 0));
}

Machine& Machine::get() {
  if (opened == nullptr) open({});
  return *opened;
}

const sluice::Device& Machine::device() const { return devices[this_thread().device]; }

StreamState& Machine::stream(cudaStream_t handle) {
  if (handle == nullptr || handle == cudaStreamLegacy) return *default_streams_[device().index()];
  if (handle != cudaStreamPerThread) return find<StreamState>(handle);
  cudaStream_t& own = this_thread().streams[device().index()];
  if (own == nullptr) {
    const std::string name = fmt::format("per-thread {}", ++threads_with_streams_);
    own = add<cudaStream_t>(
        std::make_unique<StreamState>(sluice::Stream(device(), {name, /*blocking=*/true}), 0));
  }
  return find<StreamState>(own);
}

Allocation* Machine::allocation_at(const void* data) {
  const auto* const byte = static_cast<const std::byte*>(data);
  const auto next = allocations.upper_bound(byte);
  if (next == allocations.begin()) return nullptr;
  auto& [start, allocation] = *std::prev(next);
  return byte < start + allocation.bytes && !allocation.is_gone() ? &allocation : nullptr;
}

void Machine::enqueue(StreamState& stream, const StreamWork& work) {
  if (stream.capture) return capture_work(*this, stream, work);
  refuse_implicit_wait(*this, stream);
  describe([&](sluice::Operation& operation) {
    operation.priority = stream.priority;
    if (work.amend) work.amend(operation);
  });
  work.issue(stream.stream);
  describe({});
}

void Machine::describe(Watch::Amendment amend) {
  call_->amend = [this, amend = std::move(amend)](sluice::Operation& operation) {
    if (operation.kind != sluice::Operation::Kind::kernel) operation.name = name_;
    if (amend) amend(operation);
  };
}

void Machine::spend(std::string name, double ms, const sluice::Accesses& accesses) {
  describe([&](sluice::Operation& operation) {
    operation.name = name;
    operation.cost.ms = ms;
  });
  sluice::host_access(device(), {}, accesses);
  describe({});
}

void Machine::complain(const std::string& problem) const {
  if (options_.on_failure) options_.on_failure(name_, problem);
}

void Machine::fault(const std::string& reason) {
  if (fault_ == Fault::none) fault_ = Fault::unreported;
  complain("would end in cudaErrorIllegalAddress: " + reason);
}

void Machine::report_fault() {
  if (fault_ == Fault::unreported) fault_ = Fault::reported;
  require(fault_ == Fault::none, cudaErrorIllegalAddress, "an earlier kernel had a bad address");
}

cudaError_t Machine::run(const char* name, const std::function<void(Machine&)>& body) {
  Watch::Call call;
  const std::lock_guard lock(mutex_);
  name_ = name;
  call_ = &call;
  describe({});
  Refusal refusal{};
  try {
    if (fault_ == Fault::reported) report_fault();
    body(*this);
    return cudaSuccess;
  } catch (const Refusal& thrown) {
    refusal = thrown;
  } catch (const sluice::OutOfMemory&) {
    refusal = {cudaErrorMemoryAllocation, "there is not that much memory"};
  }
  // A query that finds work unfinished has not failed, and so gives no reason.
  if (refusal.reason.empty()) return refusal.error;
  complain(fmt::format("gave {}: {}", cudaGetErrorName(refusal.error), refusal.reason));
  return this_thread().last_error = refusal.error;
}

}  // namespace course::stand_in
