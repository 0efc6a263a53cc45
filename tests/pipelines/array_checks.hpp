#pragma once

// What the tests of the built-ins on one array share.

#include <functional>
#include <vector>

#include "pipelines/harness.hpp"

namespace sluice::test {

using MakeProgram = std::function<Program(const Array&)>;

/// Checks a built-in against its reference for every type, for awkward shapes, for chunks in which
/// a warp has many batches, and under every schedule, a budget and several devices.
void check_on_arrays(const MakeProgram& make);

/// What a built-in makes of `values`, in chunks of three.
template <class Out, class T>
std::vector<Out> result(const MakeProgram& make, const std::vector<T>& values) {
  return unpack<Out>(
      outputs_of(make({type_of<T>(), {values.size()}}), {pack(values)}, {.chunk = 3})[0]);
}

/// Calls `exact_result` on random values: of `make` for each type and awkward shape, and of
/// `sample` under every schedule.
void check_elementwise(const MakeProgram& make, std::span<const Type> types, const Program& sample);

/// Runs a program on three devices in a shuffled order, checks that it gives the very bytes of its
/// reference, and returns them.
std::vector<std::byte> exact_result(const Program& program, const Data& inputs,
                                    const Schedule& schedule = {});

}  // namespace sluice::test
