#include "pipelines/harness.hpp"

#include <algorithm>
#include <cmath>

#include <sluice/pipeline/schedule.hpp>

#include "support/link_bytes.hpp"

namespace sluice::test {
namespace {

/// Outputs in ordinary memory, which start as junk, and are cut to the length that was written.
struct Bound {
  Bound(const Program& program, const Data& inputs) {
    for (const auto& input : inputs) ports.inputs.push_back(read_memory(input));
    for (const Array& array : program.outputs) {
      outputs.emplace_back(array.bytes(), std::byte{0x5a});
      lengths.push_back(array.bytes());
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      ports.outputs.push_back(write_memory(outputs[i]));
      ports.outputs[i].written = [this, i](std::uint64_t bytes) { lengths[i] = bytes; };
    }
  }

  Data written() const {
    Data cut = outputs;
    for (std::size_t i = 0; i < cut.size(); ++i) cut[i].resize(lengths[i]);
    return cut;
  }

  Data outputs;
  std::vector<std::uint64_t> lengths;
  Ports ports;
};

template <class T>
bool near(const std::vector<T>& got, const std::vector<T>& expected, double tolerance) {
  double largest = 0;
  for (const T value : expected) largest = std::max<double>(largest, std::abs(value));
  return std::ranges::equal(
      got, expected, [&](double a, double b) { return std::abs(a - b) <= tolerance * largest; });
}

bool agree(const Program& program, const Data& got, const Data& expected) {
  if (program.tolerance == 0) return got == expected;
  return program.outputs[0].type == Type::f32
             ? near(unpack<float>(got[0]), unpack<float>(expected[0]), program.tolerance)
             : near(unpack<double>(got[0]), unpack<double>(expected[0]), program.tolerance);
}

}  // namespace

Data read_inputs(const std::vector<command::Input>& inputs) {
  Data data;
  for (const command::Input& input : inputs) {
    auto& bytes = data.emplace_back(input.source.bytes);
    if (input.source.open) {
      input.source.open()->read(0, bytes);
    } else {
      std::ranges::copy(values_of<std::byte>(input.source), bytes.begin());
    }
  }
  return data;
}

Data random_inputs(const Program& program) {
  std::vector<command::Input> inputs;
  inputs.reserve(program.inputs.size());
  for (const Array& array : program.inputs)
    inputs.push_back(command::random_input(array, 7 + inputs.size()));
  return read_inputs(inputs);
}

Runtime& shared_runtime() {
  // Never destroyed: CUDA may have shut down by the time that statics are.
  static Runtime* const runtime = new Runtime(make_runtime());
  return *runtime;
}

Data outputs_of(const Program& program, const Data& inputs, const Schedule& schedule,
                Runtime& runtime) {
  Bound bound(program, inputs);
  Steps steps = program.prepare(runtime, schedule, bound.ports);
  // This checks the run for races.
  link_bytes(runtime, [&] { run(steps); });
  Data first = bound.written();
  run(steps);
  const bool repeats_exactly = bound.written() == first;
  CHECK(repeats_exactly);
  return first;
}

Data reference_of(const Program& program, const Data& inputs) {
  Bound bound(program, inputs);
  program.reference(bound.ports);
  return bound.written();
}

void check_program(const Program& program, const Data& inputs,
                   const std::vector<Schedule>& schedules, Runtime& runtime) {
  const Data expected = reference_of(program, inputs);
  for (const Schedule& schedule : schedules) {
    INFO(program.name, " of ", to_string(program.inputs.empty() ? Array{} : program.inputs[0]),
         " on ", runtime.devices().size(), " devices, ", schedule);
    CHECK(agree(program, outputs_of(program, inputs, schedule, runtime), expected));
  }
}

void check_everywhere(const Program& program, const Data& inputs, std::uint64_t chunk,
                      std::uint64_t device_memory) {
  std::vector<Schedule> schedules = every_schedule(chunk);
  schedules.push_back({.chunk = chunk, .depth = 5, .streams = 2, .layout = Layout::breadth_first});
  schedules.push_back({.device_memory = device_memory, .pinned_memory = 256_KiB});
  for (const auto seed : seeds(2)) {
    INFO("seed ", seed);
    for (const int devices : {1, 3}) {
      Runtime runtime = make_runtime(seed, devices);
      check_program(program, inputs, schedules, runtime);
    }
  }
}

command::Call call_of(const command::Entry& entry, std::ostream& out,
                      std::map<std::string, std::string> options) {
  for (const command::Option& option : entry.options) options.emplace(option.name, option.value);
  return {.runtime = shared_runtime(), .out = out, .options = std::move(options)};
}

}  // namespace sluice::test
