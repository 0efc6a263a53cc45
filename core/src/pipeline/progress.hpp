#pragma once

#include <cstdint>

#include <sluice/pipeline/plan.hpp>

namespace sluice::detail {

/// Reports several runs over the same items as one. It borrows the options, and must outlive the
/// runs.
class RepeatedProgress {
 public:
  RepeatedProgress(const RunOptions& options, std::uint64_t runs)
      : options_(options), runs_(runs) {}

  std::uint64_t begun() const { return begun_; }

  /// The options for the next run.
  RunOptions next() {
    RunOptions options = options_;
    ++begun_;
    if (!options.progress || runs_ == 1) return options;
    options.progress = [this, bytes_before = bytes_](Progress at) {
      const std::uint64_t total = at.total.value_or(at.items);
      const auto done = static_cast<long double>(begun_ - 1) * total + at.items;
      at.items = static_cast<std::uint64_t>(done / runs_);
      at.bytes = bytes_ = bytes_before + at.bytes;
      options_.progress(at);
    };
    return options;
  }

 private:
  const RunOptions& options_;
  std::uint64_t runs_;
  std::uint64_t begun_ = 0;
  std::uint64_t bytes_ = 0;
};

}  // namespace sluice::detail
