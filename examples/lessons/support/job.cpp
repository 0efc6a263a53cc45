#include "support/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include <sluice/device/recording.hpp>
#include <sluice/error.hpp>

#include "support/model.hpp"

namespace course {
namespace {

template <class Issue>
double least_ms(const sluice::Stream& stream, Issue issue) {
  sluice::Event start(stream.device(), {.timed = true});
  sluice::Event stop(stream.device(), {.timed = true});
  double least = std::numeric_limits<double>::infinity();
  for (unsigned i = 0; i < 4; ++i) {
    stream.record(start);
    issue();
    stream.record(stop);
    stop.synchronize();
    least = std::min(least, sluice::elapsed_ms(start, stop));
  }
  return least;
}

}  // namespace

Work::Work(std::uint32_t rounds) : rounds_(rounds) {
  for (std::uint32_t i = 0; i < rounds_; ++i) {
    all_steps_ = {all_steps_.times * step_.times, all_steps_.plus * step_.times + step_.plus};
  }
}

Job::Job(const sluice::Device& on, const JobOptions& options)
    : device(on), work(1), cost{.operations = options.weight * modelled_rounds()} {
  const auto add = [&](const char* name, sluice::Memory memory) {
    return buffers_.emplace_back(device, options.items, sluice::BufferOptions{memory, name}).span();
  };
  h_in = add("h_in", options.input);
  d_in = add("d_in", sluice::Memory::device);
  d_out = add("d_out", sluice::Memory::device);
  h_out = add("h_out", options.output);
  refill();
  work = Work(1 + static_cast<std::uint32_t>(cost.operations));
  if (device.backend() == sluice::Backend::cuda && options.weight > 0) calibrate(options.weight);
}

void Job::calibrate(double weight) {
  const sluice::Stream stream(device);
  sluice::Buffer<Value> spare;
  Values pinned = h_in;
  if (device.memory_of(h_in.data(), h_in.size_bytes()) != sluice::Memory::pinned) {
    spare = {device, size(), {.memory = sluice::Memory::pinned}};
    pinned = spare.span();
  }
  const double wanted_ms = weight * least_ms(stream, [&] { stream.copy(d_in, pinned); });
  double rounds = cost.operations;
  // Time is not quite proportional to the rounds, and the GPU's clock is still rising.
  for (unsigned i = 0; i < 4; ++i) {
    const double ms = least_ms(stream, [&] { stream.launch(kernel(d_out, d_in)); });
    rounds = std::clamp(rounds * wanted_ms / ms, 1.0, 1e6);
    work = Work(static_cast<std::uint32_t>(rounds));
  }
}

Arrays Job::chunk(unsigned index, unsigned chunks) const {
  if (index >= chunks) {
    throw sluice::InputError(
        fmt::format("there is no chunk {} of {}; count them from 0", index, chunks));
  }
  const auto start = [&](unsigned i) { return size() * i / chunks; };
  const auto part = [&](Values all) {
    return all.subspan(start(index), start(index + 1) - start(index));
  };
  return {part(h_in), part(d_in), part(d_out), part(h_out)};
}

void Job::host_copy(Values to, Values from, std::source_location where) const {
  if (to.size() != from.size()) {
    throw sluice::InputError(
        fmt::format("a host copy has {} items to read but room for {}; pass ranges of one size",
                    from.size(), to.size()));
  }
  sluice::host_access(device, host_copy_name, {sluice::reads(from), sluice::writes(to)}, where);
  std::ranges::copy(from, to.begin());
}

void Job::refill() {
  Value next = ++fills_;
  for (Value& value : h_in) {
    next += 2654435761U;
    // Not a straight line, which a wrong halo could still smooth rightly.
    value = next ^ (next >> 15);
  }
}

std::vector<sluice::Stream> make_streams(const sluice::Device& device, unsigned count,
                                         sluice::StreamOptions options) {
  const std::string name = options.name;
  std::vector<sluice::Stream> streams;
  for (unsigned i = 0; i < count; ++i) {
    options.name = fmt::format("{} {}", name, i);
    streams.emplace_back(device, options);
  }
  return streams;
}

}  // namespace course
