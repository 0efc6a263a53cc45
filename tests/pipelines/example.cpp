#include "pipelines/example.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <sluice/device/recording.hpp>
#include <sluice/report/races.hpp>

namespace sluice::test {
namespace {

/// How many values are further from those expected than `tolerance` allows, or are NaN.
template <class T>
std::size_t count_far(const Bytes& actual, const Bytes& expected, double tolerance) {
  const auto got = values_of<T>(read_memory(actual));
  const auto wanted = values_of<T>(read_memory(expected));
  double largest = 0;
  for (const double value : wanted) largest = std::max(largest, std::abs(value));
  std::size_t far = 0;
  for (std::size_t i = 0; i < got.size(); ++i)
    far += std::abs(got[i] - wanted[i]) <= tolerance * largest ? 0 : 1;
  return far;
}

}  // namespace

Bytes read_all(const Source& source) {
  Bytes bytes(source.bytes);
  source.open()->read(0, bytes);
  return bytes;
}

Bytes random_bytes(const Array& array, std::uint64_t seed) {
  return read_all(command::random_input(array, seed).source);
}

Example::Example(Program program, std::vector<Bytes> inputs)
    : program_(std::move(program)),
      inputs_(std::move(inputs)),
      expected_(program_.outputs[0].bytes()) {
  program_.reference(ports(expected_));
}

Ports Example::ports(Bytes& output) const {
  Ports ports{.outputs = {write_memory(output, "output")}};
  for (const Bytes& input : inputs_) ports.inputs.push_back(read_memory(input, "input"));
  return ports;
}

Trace Example::run_and_compare(const Source* first, const Schedule& schedule,
                               Runtime& runtime) const {
  INFO(program_.name, " of ", to_string(program_.inputs[0]), " on ", runtime.devices().size(),
       " devices under ", schedule);
  Bytes actual(expected_.size(), std::byte{0x7e});
  Ports ends = ports(actual);
  if (first != nullptr) ends.inputs[0] = *first;
  Steps steps = program_.prepare(runtime, schedule, ends);
  Recording recording(runtime.device());
  run(steps);
  Trace trace = recording.finish();
  if (const auto races = find_races(trace); !races.empty()) FAIL_CHECK(races.front());

  if (program_.tolerance == 0) {
    const auto equal_bytes = std::ranges::mismatch(actual, expected_).in1 - actual.begin();
    CHECK(equal_bytes == std::ssize(actual));
  } else {
    const auto far = program_.outputs[0].type == Type::f32 ? count_far<float> : count_far<double>;
    CHECK(far(actual, expected_, program_.tolerance) == 0);
  }
  return trace;
}

Trace Example::check(const Schedule& schedule, Runtime& runtime) const {
  return run_and_compare(nullptr, schedule, runtime);
}

void Example::check_from(const Source& source, const Schedule& schedule) const {
  run_and_compare(&source, schedule, shared_runtime());
}

void Example::check_every_schedule(std::uint64_t chunk) const {
  for (const int devices : {1, 3}) {
    Runtime runtime = make_runtime(chunk, devices);
    check({}, runtime);
    check({.layout = Layout::sync}, runtime);
    for (const Schedule& schedule : every_schedule(chunk)) check(schedule, runtime);
  }
}

void Example::check_within(std::uint64_t bytes) const {
  for (const Layout layout : {Layout::sync, Layout::engines}) {
    Runtime runtime = make_runtime(1);
    check({.layout = layout, .device_memory = bytes, .pinned_memory = 256_KiB}, runtime);
    CHECK(runtime.device().memory_use(Memory::device).peak_bytes <= bytes);
    CHECK(runtime.device().memory_use(Memory::pinned).peak_bytes <= 256_KiB);
  }
}

}  // namespace sluice::test
