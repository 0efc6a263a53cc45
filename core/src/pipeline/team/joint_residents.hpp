#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// The residents whose values pass between ranks: carried state, and those that are outputs. A
/// rank's *ends* are all their values after its run, end to end.
class JointResidents {
 public:
  explicit JointResidents(const PipelineAnalysis& analysis);

  /// Makes `job` start from the values that are set here, and leave its ends here.
  void attach(PipelineSpec& job);
  std::string ends() const;

  bool carries_state() const;
  /// Whether all of that state is running totals.
  bool only_totals() const;

  /// Starts the next run from nothing, so that its ends are what its own items add.
  void start_empty();
  /// Starts it where the ranks before this one stop. `before` is the ends of each: of a run from
  /// nothing if `only_totals`, and otherwise of its real run.
  void start_after(std::span<const std::string> before);
  /// Starts it from the whole job's results, given the ends of every rank's real run.
  void start_at_end(std::span<const std::string> all);

 private:
  struct Joint {
    std::size_t index;
    std::uint64_t value_bytes;
    std::shared_ptr<const Bytes> initial;
    bool updated;
    /// The access that says how to merge it, if all that write it do.
    std::optional<UseSpec> merged;
    /// Its place in a rank's ends.
    std::size_t offset;
    std::shared_ptr<Bytes> start;
    Bytes end;

    void clear() const;
    void take(const std::string& ends) const;
    void merge(const std::string& ends) const;
  };

  std::vector<Joint> residents_;
};

}  // namespace sluice::detail
