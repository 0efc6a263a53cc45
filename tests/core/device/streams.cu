#include <algorithm>
#include <numeric>
#include <set>
#include <thread>

#include <sluice/device/buffer.hpp>
#include <sluice/device/pinned.hpp>
#include <sluice/device/recording.hpp>
#include <sluice/trace/races.hpp>

#include "support/backends.hpp"
#include "support/checks.hpp"

#ifdef __CUDACC__
#include <cuda.h>
#include <dlfcn.h>
#endif

using namespace sluice;

namespace {

struct Double {
  int* values;

  SLUICE_FN void operator()(std::uint64_t i) const { values[i] *= 2; }
};

/// What the cpu backend does with "ab" on one stream and "cd" on another.
template <class Between>
std::set<std::string> orders(StreamOptions first, bool second_is_default, Between between) {
  std::set<std::string> seen;
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const Device device({.shuffle = seed});
    const Stream one(device, first);
    const Stream two = second_is_default ? Stream::default_stream(device) : Stream(device);
    std::string order;
    const auto note = [&](const Stream& stream, char c) {
      stream.launch({.on_cpu = [&order, c] { order += c; }});
    };
    note(one, 'a');
    between(one, two);
    note(one, 'b');
    note(two, 'c');
    note(two, 'd');
    CHECK(order.empty());
    device.synchronize();
    seen.insert(order);
  }
  return seen;
}

}  // namespace

TEST_CASE("work on two streams, joined by events, is right and is recorded") {
  const Device device = test::make_runtime(test::seeds(1).back()).device();
  PinnedVector<int> host(1000, 21, device);
  const Buffer<int> values(device, 1000, {.name = "values"});
  const Stream copies(device, {.name = "copies"});
  const Stream kernels(device, {.name = "kernels"});
  Event uploaded(device);
  Event computed(device);
  CHECK(computed.done());

  Recording recording(device);
  copies.copy(values, host);
  copies.record(uploaded);
  kernels.wait(uploaded);
  kernels.launch(each("double", 1000, Double{values.data()}, {writes(values)}));
  kernels.record(computed);
  copies.wait(computed);
  copies.copy(host, values);
  copies.synchronize();
  host_access(device, "check", {reads(host)});
  const Trace trace = recording.finish();

  CHECK(std::ranges::count(host, 42) == 1000);
  CHECK(find_races(trace).empty());
  REQUIRE(trace.operations.size() == 9);
  CHECK(trace.operations[0].kind == Operation::Kind::upload);
  CHECK(trace.operations[6].kind == Operation::Kind::download);
  CHECK(trace.buffers.at(*trace.operations[3].accesses.at(0).buffer).name == "values");
  CHECK(trace.times ==
        (device.backend() == Backend::cuda ? Trace::Times::measured : Trace::Times::none));
  CHECK(trace.operations[3].time.end <= trace.operations[6].time.end);
  // Both clocks agree that nothing starts before it is issued, but for rounding.
  for (const std::size_t i : {0, 3, 6})
    CHECK(trace.operations[i].time.start >= trace.operations[i].call.start - 1e-9);
}

TEST_CASE("a full trace only counts what follows") {
  const Device device = test::make_runtime().device();
  const Buffer<int> values(device, 1);
  const Stream stream(device);
  Recording recording(device, {.most_operations = 10});
  test::check_error([&] { const Recording second(device); }, {"recorded already"});
  for (int i = 0; i < 25; ++i) stream.launch(each("double", 0, Double{values.data()}));
  const Trace trace = recording.finish();
  CHECK(trace.operations.size() == 10);
  CHECK(trace.dropped == 15);
}

TEST_CASE("the kind of memory is told for a whole range") {
  const Device device = test::make_runtime().device();
  const auto kind = [&](const auto& range) {
    return device.memory_of(range.data(), bytes_of(range));
  };
  CHECK(kind(Buffer<int>(device, 10)) == Memory::device);
  CHECK(kind(Buffer<int>(device, 10, {Memory::pinned})) == Memory::pinned);
  CHECK(kind(Buffer<int>(device, 3'000'000, {Memory::pinned})) == Memory::pinned);

  const Buffer<char> plain(device, 1_MiB, {Memory::pageable});
  CHECK(kind(plain) == Memory::pageable);
  {
    const ScopedPin head(device, plain.span(0, 256_KiB));
    CHECK(kind(plain.span(5, 1000)) == Memory::pinned);
    CHECK(kind(plain) == Memory::partly_pinned);
    const ScopedPin tail(device, plain.span(768_KiB, 256_KiB));
    CHECK(kind(plain) == Memory::partly_pinned);
    CHECK(kind(plain.span(512_KiB, 512_KiB)) == Memory::partly_pinned);
    test::check_error([&] { const ScopedPin again(device, plain); }, {"pinned already"});
  }
  CHECK(kind(plain) == Memory::pageable);
  CHECK(device.memory_use(Memory::pinned).bytes == 0);
  CHECK(device.memory_use(Memory::pinned).peak_bytes == 12'000'000);
}

TEST_CASE("rows may lie further apart than CUDA's own copy by rows allows" *
          doctest::test_suite("gpu")) {
  const Device device = test::make_runtime().device();
  constexpr std::uint64_t pitch = 2_GiB + 8;
  const Buffer<char> there(device, pitch + 2);
  const std::string text = "abcd";
  std::string back = "..";
  const Stream stream(device);
  stream.copy({.to = there.data(), .from = text.data(), .bytes = 2, .rows = 2, .to_pitch = pitch});
  stream.copy(back, there.span(pitch, 2));
  stream.synchronize();
  CHECK(back == "cd");
}

#ifdef __CUDACC__
// With one GPU, a thread that has no context yet stands in for one that is on another device.
TEST_CASE("the caller's current device is left as it was" * doctest::test_suite("gpu")) {
  const Device device = test::make_runtime().device();
  auto* const get_current = reinterpret_cast<decltype(cuCtxGetCurrent)*>(
      ::dlsym(::dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), "cuCtxGetCurrent"));
  REQUIRE((get_current != nullptr));
  const auto has_context = [&] {
    CUcontext context = nullptr;
    return get_current(&context) == CUDA_SUCCESS && context != nullptr;
  };
  std::jthread([&] {
    {
      const Buffer<int> here(device, 4, {Memory::pinned});
      const Buffer<int> there(device, 4);
      const Stream stream(device);
      Event done(device);
      stream.copy(there, here);
      stream.launch(each("double", 4, Double{there.data()}));
      stream.record(done);
      done.synchronize();
      CHECK(device.memory_of(here.data(), 16) == Memory::pinned);
    }
    CHECK(!has_context());
    CHECK(cudaFree(nullptr) == cudaSuccess);
    CHECK(has_context());
  }).join();
}
#endif

TEST_CASE("too much memory is refused by name") {
  const Device device = test::make_runtime().device();
  test::check_error<OutOfMemory>([&] { const Buffer<char> huge(device, 4096_GiB); }, {"4 TiB"});
  test::check_error([&] { const Buffer<double> huge(device, 1ULL << 62, {.name = "huge"}); },
                    {"huge is too large"});
  test::check_error([&] { Buffer<int>(device, 4).span(3, 2); }, {"pass the end"});
}

TEST_SUITE("cpu") {
  TEST_CASE("managed memory is offered, but no more than the device has free") {
    const Device device({.backend = Backend::cpu});
    const Buffer<int> managed(device, 10, {Memory::managed});
    CHECK(device.memory_of(managed.data(), 40) == Memory::managed);
    test::check_error<OutOfMemory>(
        [&] { const Buffer<char> more(device, device.free_memory() + 1, {Memory::managed}); },
        {"could hang"});
  }

  TEST_CASE("shuffling reaches every legal order and no other") {
    using Orders = std::set<std::string>;
    const auto nothing = [](const Stream&, const Stream&) {};
    const auto join = [](const Stream& one, const Stream& two) {
      Event event(one.device());
      one.record(event);
      two.wait(event);
    };
    const auto wait_too_early = [](const Stream& one, const Stream& two) {
      Event event(one.device());
      two.wait(event);
      one.record(event);
    };
    const Orders all{"abcd", "acbd", "acdb", "cabd", "cadb", "cdab"};
    CHECK(orders({}, false, nothing) == all);
    CHECK(orders({}, false, join) == Orders{"abcd", "acbd", "acdb"});
    CHECK(orders({}, false, wait_too_early) == all);
    CHECK(orders({}, true, nothing) == all);
    CHECK(orders({.blocking = true}, true, nothing) == Orders{"abcd"});
  }

  TEST_CASE("a stream rejects another device's event and buffer") {
    const auto devices = Device::open({.backend = Backend::cpu, .devices = {0, 1}});
    const Stream stream(devices[0]);
    Event event(devices[1]);
    const Buffer<int> values(devices[1], 4);
    test::check_error<DeviceError>([&] { stream.record(event); },
                                   {"an event of device 1", "stream of device 0"});
    test::check_error<DeviceError>(
        [&] { stream.launch(each("double", 4, Double{values.data()}, {writes(values)})); },
        {"a buffer of device 1"});
  }

  TEST_CASE("cuda by name never falls back" * doctest::skip(Device::gpus() != 0)) {
    test::check_error<DeviceError>([] { const Device device({.backend = Backend::cuda}); }, {"; "});
  }
}
