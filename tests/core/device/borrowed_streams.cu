#include <algorithm>
#include <set>
#include <thread>

#include <sluice/device/buffer.hpp>
#include <sluice/device/pinned.hpp>
#include <sluice/device/recording.hpp>
#include <sluice/device/stream.hpp>
#include <sluice/trace/races.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

using namespace sluice;

TEST_CASE("the cpu backend has no stream to borrow" * doctest::test_suite("cpu")) {
  const Device device({.backend = Backend::cpu});
  test::check_error([&] { Stream::borrow(device, nullptr, "mine"); },
                    {"\"mine\"", "cpu backend", "cuda backend"});
}

#ifdef __CUDACC__
namespace {

struct Triple {
  int* values;

  SLUICE_FN void operator()(std::uint64_t i) const { values[i] *= 3; }
};

/// A stream that Sluice did not make.
struct UsersStream {
  explicit UsersStream(unsigned flags) {
    REQUIRE(cudaStreamCreateWithFlags(&handle, flags) == cudaSuccess);
  }
  UsersStream(const UsersStream&) = delete;
  UsersStream& operator=(const UsersStream&) = delete;
  ~UsersStream() { CHECK(cudaStreamDestroy(handle) == cudaSuccess); }

  cudaStream_t handle = nullptr;
};

/// Uploads and downloads on the borrowed stream, around a kernel on one of Sluice's own.
void check_borrowed(const Device& device, cudaStream_t handle, Lane::Kind kind) {
  PinnedVector<int> host(1000, 2, device);
  const Buffer<int> values(device, 1000);
  const Stream own(device);
  Event uploaded(device);
  Event computed(device);

  Recording recording(device);
  {
    const Stream borrowed = Stream::borrow(device, handle);
    CHECK(borrowed.kind() == kind);
    borrowed.copy(values, host);
    borrowed.record(uploaded);
    own.wait(uploaded);
    own.launch(each("triple", 1000, Triple{values.data()}, {writes(values)}));
    own.record(computed);
    borrowed.wait(computed);
    borrowed.launch(each("triple", 1000, Triple{values.data()}, {writes(values)}));
  }
  // The stream has outlived its first borrower, and a second one follows that one's work.
  Stream::borrow(device, handle, "again").copy(host, values);
  CHECK(cudaStreamSynchronize(handle) == cudaSuccess);
  CHECK(std::ranges::count(host, 18) == 1000);

  const Trace trace = recording.finish();
  CHECK(find_races(trace).empty());
  CHECK(trace.operations.front().lane == trace.operations.back().lane);
  CHECK(trace.lanes.at(trace.operations.front().lane).kind == kind);
}

}  // namespace

TEST_SUITE("gpu") {
  TEST_CASE("a borrowed stream of each kind works beside Sluice's own, on a lane of its kind") {
    const Device device = test::make_runtime().device();
    const UsersStream blocking(cudaStreamDefault);
    const UsersStream non_blocking(cudaStreamNonBlocking);
    check_borrowed(device, blocking.handle, Lane::Kind::blocking_stream);
    check_borrowed(device, non_blocking.handle, Lane::Kind::non_blocking_stream);
    check_borrowed(device, nullptr, Lane::Kind::default_stream);
    check_borrowed(device, cudaStreamLegacy, Lane::Kind::default_stream);
    check_borrowed(device, cudaStreamPerThread, Lane::Kind::blocking_stream);
  }

  TEST_CASE("different streams behind one borrowed handle have a lane each") {
    const Device device = test::make_runtime().device();
    const auto launch_on = [](const Stream& stream) {
      stream.launch(each("nothing", 0, Triple{nullptr}));
      CHECK(cudaStreamSynchronize(stream.handle()) == cudaSuccess);
    };
    Recording recording(device);
    const Stream per_thread = Stream::borrow(device, cudaStreamPerThread);
    launch_on(per_thread);
    std::jthread([&] { launch_on(per_thread); }).join();
    // CUDA is likely to give the second stream the handle of the first.
    for (int i = 0; i < 2; ++i)
      launch_on(Stream::borrow(device, UsersStream(cudaStreamNonBlocking).handle));

    const Trace trace = recording.finish();
    std::set<std::uint32_t> lanes;
    for (const Operation& operation : trace.operations) lanes.insert(operation.lane);
    CHECK(lanes.size() == 4);
  }

  TEST_CASE("a stream of another GPU is not borrowed" * doctest::skip(Device::gpus() < 2)) {
    const UsersStream on_first(cudaStreamDefault);
    const Device second({.backend = Backend::cuda, .devices = {1}});
    test::check_error([&] { Stream::borrow(second, on_first.handle, "mine"); },
                      {"\"mine\" belongs to GPU 0", "is GPU 1"});
  }
}
#endif
