#pragma once

#include <cstddef>
#include <cstring>
#include <vector>

#include <sluice/command/inputs.hpp>
#include <sluice/pipeline/program.hpp>

#include "pipelines/harness.hpp"

namespace sluice::test {

using Bytes = std::vector<std::byte>;

Bytes read_all(const Source& source);
Bytes random_bytes(const Array& array, std::uint64_t seed = 1);

/// A program of one output, with its inputs and what its reference makes of them.
class Example {
 public:
  Example(Program program, std::vector<Bytes> inputs);

  const Bytes& expected() const { return expected_; }

  /// Runs it under the race checker, and compares. Returns the trace.
  Trace check(const Schedule& schedule = {}, Runtime& runtime = shared_runtime()) const;
  /// The same, with the first input read from `source`.
  void check_from(const Source& source, const Schedule& schedule) const;
  /// Every layout and depth, on one device and on three, and shuffled on `cpu`.
  void check_every_schedule(std::uint64_t chunk) const;
  /// Checks too that no more device memory is taken than `bytes`.
  void check_within(std::uint64_t bytes) const;

 private:
  Ports ports(Bytes& output) const;
  Trace run_and_compare(const Source* first, const Schedule& schedule, Runtime& runtime) const;

  Program program_;
  std::vector<Bytes> inputs_;
  Bytes expected_;
};

}  // namespace sluice::test
