#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>

namespace sluice::pipelines {

constexpr std::uint64_t most_fir_taps = 65'536;

/// `ops::fir` with each result rounded to float32 by the same kernel.
template <ops::Number T>
Channel<float> fir_as_float(Pipeline& job, Channel<T> signal, std::span<const float> taps,
                            const ops::FirOptions& options);

/// `fir_as_float`, whose second input is the taps. Throws `InputError` unless both arrays have one
/// axis, and the taps are floats.
Program fir_program(const Array& signal, const Array& taps, std::uint64_t every = 1);

/// The values of a source of floats of that type, as float32.
std::vector<float> read_taps(const Source& source, Type type);

void fir_reference(Type signal, Type taps, std::uint64_t every, const Ports& ports);

/// For `Entry::kernels`.
std::vector<Launch> fir_kernels();

command::Entry fir_entry();

}  // namespace sluice::pipelines
