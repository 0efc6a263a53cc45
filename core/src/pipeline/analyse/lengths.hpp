#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <sluice/pipeline/detail/spec.hpp>

namespace sluice::detail {

/// Throws `InputError` unless the input holds whole items.
std::uint64_t items_of(const PipelineSpec& spec, const InputSpec& input);

/// The length that all inputs agree on, if any knows it. Throws `InputError` where they differ, or
/// where an output has another size.
std::optional<std::uint64_t> common_length(const PipelineSpec& spec);

/// The output's own name, or else one from what it holds.
std::string name_of(const PipelineSpec& spec, const OutputSpec& output);

/// The length of each input now, which for a file may be more than when it was added.
std::vector<std::uint64_t> present_bytes(const PipelineSpec& spec);

/// The job with its inputs fixed at those lengths.
PipelineSpec with_input_bytes(PipelineSpec spec, const std::vector<std::uint64_t>& bytes);

}  // namespace sluice::detail
