#pragma once

#include <cstdint>
#include <vector>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// Adds the stage that gives the edit distance of each pair of records, ignoring ASCII letter case.
Channel<std::uint64_t> edit_distances(Pipeline& job, Ragged<char> a, Ragged<char> b,
                                      std::uint64_t typical_a, std::uint64_t typical_b);

/// For pairs in memory. Its inputs are the letters of A, their `pairs + 1` offsets, and the same
/// for B. Its output is a uint64 for each pair.
Program align_program(std::uint64_t pairs, std::uint64_t letters_a, std::uint64_t letters_b);

class PairReader;

/// Writes "name, name, distance" for each of the pairs, in order. Throws as `pairs` does.
void align_pairs(PairReader& pairs, Writer& lines, Runtime& runtime, const Schedule& schedule = {},
                 const RunOptions& options = {});

void align_reference(const Ports& ports);

std::vector<Launch> align_kernels();

command::Entry align_entry();

}  // namespace sluice::pipelines
