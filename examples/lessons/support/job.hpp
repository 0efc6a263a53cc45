#pragma once

// The job that the lessons and exercises schedule in different ways: upload, one kernel, download.

#include <cstddef>
#include <cstdint>
#include <source_location>
#include <span>
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/device/stream.hpp>

namespace course {

using Value = std::uint32_t;
using Values = std::span<Value>;

/// Arithmetic of adjustable length: `rounds` steps of a random number generator.
class Work {
 public:
  explicit Work(std::uint32_t rounds);

  SLUICE_FN Value operator()(Value x) const {
#ifdef __CUDA_ARCH__
    for (std::uint32_t i = 0; i < rounds_; ++i) x = x * step_.times + step_.plus;
    return x;
#else
    // The steps compose into one, so the host need not take minutes over the same result.
    return x * all_steps_.times + all_steps_.plus;
#endif
  }

 private:
  struct Step {
    Value times;
    Value plus;
  };

  std::uint32_t rounds_;
  Step step_{1664525, 1013904223};
  Step all_steps_{1, 0};
};

/// The same items in four places: `h_` is on the host and `d_` on the device.
struct Arrays {
  Values h_in;
  Values d_in;
  Values d_out;
  Values h_out;
};

struct JobOptions {
  /// 64 MiB.
  std::size_t items = std::size_t{1} << 24;
  sluice::Memory input = sluice::Memory::pinned;
  sluice::Memory output = sluice::Memory::pinned;
  /// How long the kernel takes, in pinned uploads of the same items.
  double weight = 1;
};

/// Owns the arrays. It is done when `h_out[i] == work(h_in[i])` for every i.
class Job : public Arrays {
 public:
  /// On a GPU this times a few launches, to find the rounds that give the kernel its weight.
  explicit Job(const sluice::Device& on, const JobOptions& options = {});

  std::size_t size() const { return h_in.size(); }

  /// Chunk `index` of `chunks` nearly equal ones. Throws `InputError` if there is no such chunk.
  Arrays chunk(unsigned index, unsigned chunks) const;

  /// `out[i] = work(in[i])`, with its accesses declared. Throws `InputError` if the sizes differ.
  sluice::Kernel kernel(Values out, Values in) const;

  /// A `memcpy` by the host, now, which the race checker and the timeline get to see.
  void host_copy(Values to, Values from,
                 std::source_location where = std::source_location::current()) const;

  /// Gives it other input, so that nothing left by an earlier run is right.
  void refill();

  sluice::Device device;
  Work work;
  /// What the timing model charges for one item of `work`.
  sluice::Cost cost;
  /// For a job that also adds up its output.
  std::uint64_t total = 0;

 private:
  void calibrate(double weight);

  std::vector<sluice::Buffer<Value>> buffers_;
  Value fills_ = 0;
};

/// Streams named "stream 0", "stream 1" and so on.
std::vector<sluice::Stream> make_streams(const sluice::Device& device, unsigned count,
                                         sluice::StreamOptions options = {});

}  // namespace course
