#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "pipeline/analyse/rates.hpp"

namespace sluice::detail {

/// Throws `InputError` unless the input holds whole items, or the job drops its tail.
std::uint64_t items_of(const PipelineSpec& spec, const JobRates& rates, const InputSpec& input);

/// The job's length, which all inputs agree on, if any knows it. Throws `InputError` where they
/// differ, where the rates do not fit it, or where an output has another size.
std::optional<std::uint64_t> common_length(const PipelineSpec& spec, const JobRates& rates);

/// Ends each dense input where a job of `length` items does.
void cut_inputs(PipelineSpec& spec, std::uint64_t length);

/// The output's own name, or else one from what it holds.
std::string name_of(const PipelineSpec& spec, const OutputSpec& output);

/// The length of each input now, which for a file may be more than when it was added.
std::vector<std::uint64_t> present_bytes(const PipelineSpec& spec);

/// The job with its inputs fixed at those lengths.
PipelineSpec with_input_bytes(PipelineSpec spec, const std::vector<std::uint64_t>& bytes);

}  // namespace sluice::detail
