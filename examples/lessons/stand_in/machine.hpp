#pragma once

// What the stand-in's calls share. Each of them is `call(name, body)`, where the body throws a
// `Refusal` for what CUDA would refuse, and otherwise issues work to Sluice's cpu backend.

#include <cuda_runtime.h>

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/device/pinned.hpp>
#include <sluice/device/stream.hpp>

#include "stand_in/stand_in.hpp"
#include "watch/watch.hpp"

namespace course::stand_in {

struct Refusal {
  cudaError_t error;
  /// For the student. CUDA gives only the code.
  std::string reason;
};

void require(bool condition, cudaError_t error, const char* reason);

/// Where a call puts its result.
template <class T>
T& result_in(T* place) {
  require(place != nullptr, cudaErrorInvalidValue, "the pointer for its result is null");
  return *place;
}

/// As on an H200.
constexpr int multiprocessors = 132;
constexpr int greatest_priority = -5;

/// What a call puts on a stream. A graph keeps it, and issues it again at each launch.
struct StreamWork {
  std::function<void(const sluice::Stream&)> issue{};
  Watch::Amendment amend{};
};

struct Capture;

/// A record in a stream that is being captured.
struct CapturedRecord {
  std::shared_ptr<Capture> capture;
  std::size_t step;
  /// For each branch of the capture, how much of its work comes before the record.
  std::vector<std::size_t> seen;
};

/// Destroying an object only makes its handle invalid: its work goes on, as it does on a GPU.
struct Object {
  virtual ~Object() = default;

  bool destroyed = false;
};

struct StreamState : Object {
  StreamState(sluice::Stream own, int urgency) : stream(std::move(own)), priority(urgency) {}

  sluice::Stream stream;
  int priority;
  /// Set while its work goes into a graph.
  std::shared_ptr<Capture> capture;
};

struct EventState : Object {
  EventState(const sluice::Device& device, bool has_time) : event(device), timed(has_time) {}

  sluice::Event event;
  bool timed;
  bool recorded = false;
  /// Set if its latest record was captured.
  std::optional<CapturedRecord> captured;
};

struct Allocation {
  std::size_t bytes = 0;
  sluice::Memory memory = sluice::Memory::device;
  std::uint32_t device = 0;
  /// One of these two owns it.
  sluice::Buffer<std::byte> buffer{};
  std::optional<sluice::ScopedPin> registration{};
  /// It was allocated by a call that went into a graph.
  bool of_graph = false;
  /// After `cudaFreeAsync`: the stream, or the capture's branch, that may get it again.
  std::optional<std::pair<const StreamState*, std::shared_ptr<Capture>>> freed_on{};

  /// Memory that a graph frees is there again at each launch.
  bool is_gone() const { return freed_on && !freed_on->second; }
};

class Machine {
 public:
  explicit Machine(Options options);

  /// The one that `open` made, or else one with the default options.
  static Machine& get();

  /// The calling thread's current device.
  const sluice::Device& device() const;

  /// Each throws a `Refusal` for a handle that is not in use.
  StreamState& stream(cudaStream_t handle);
  template <class T>
  T& find(const void* handle, cudaError_t error = cudaErrorInvalidResourceHandle) {
    const auto found = objects_.find(handle);
    T* const object = found == objects_.end() ? nullptr : dynamic_cast<T*>(found->second.get());
    require(object != nullptr, error, "a handle that it was given was never created");
    require(!object->destroyed, error, "a handle that it was given has been destroyed");
    return *object;
  }

  template <class Handle, class T>
  Handle add(std::unique_ptr<T> object) {
    const auto handle = reinterpret_cast<Handle>(object.get());
    objects_[handle] = std::move(object);
    return handle;
  }

  /// The allocation that holds this byte, or null for ordinary memory.
  Allocation* allocation_at(const void* data);

  /// Issues the work, or adds it to the stream's capture.
  void enqueue(StreamState& stream, const StreamWork& work);
  /// Has the call's operations changed by `amend`, from now on.
  void describe(Watch::Amendment amend);
  /// Records that the host spends this long in the call, and touches this memory.
  void spend(std::string name, double ms, const sluice::Accesses& accesses = {});
  /// What stands for the line of the call in hand.
  const std::string& mark() const { return call_->mark(); }

  /// Tells of a mistake for which CUDA gives no status now.
  void complain(const std::string& problem) const;
  /// A kernel would touch memory that it may not. The error shows at the next wait.
  void fault(const std::string& reason);
  /// Call it after each wait for a device.
  void report_fault();

  /// Runs `body` as the call `name`, and returns its status.
  cudaError_t run(const char* name, const std::function<void(Machine&)>& body);

  const std::vector<sluice::Device> devices;
  std::map<const std::byte*, Allocation> allocations;
  std::vector<std::shared_ptr<Capture>> captures;
  unsigned streams_made = 0;

 private:
  enum class Fault { none, unreported, reported };

  Options options_;
  std::mutex mutex_;
  std::map<const void*, std::unique_ptr<Object>> objects_;
  std::vector<std::unique_ptr<StreamState>> default_streams_;
  unsigned threads_with_streams_ = 0;
  Fault fault_ = Fault::none;
  /// The call in hand.
  const char* name_ = nullptr;
  Watch::Call* call_ = nullptr;
};

/// What CUDA keeps for each thread.
struct ThreadState {
  std::uint32_t device = 0;
  cudaError_t last_error = cudaSuccess;
  /// Its `cudaStreamPerThread`, by device.
  std::map<std::uint32_t, cudaStream_t> streams{};
};

ThreadState& this_thread();

inline cudaError_t call(const char* name, const std::function<void(Machine&)>& body) {
  return Machine::get().run(name, body);
}

/// `cudaStreamSynchronize`, within another call.
void wait_for(Machine& machine, const StreamState& stream);

}  // namespace course::stand_in
