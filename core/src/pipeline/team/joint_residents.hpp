#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// The residents whose values pass between ranks: carried state, and those that are outputs. A
/// rank's *ends* are the values that all of these residents have after its run, joined into one
/// string of bytes.
class JointResidents {
 public:
  explicit JointResidents(const PipelineAnalysis& analysis);

  /// Makes `job` start from the values that are set here, and leave its ends here.
  void attach(PipelineSpec& job);
  std::string ends() const;

  bool carries_state() const;
  /// Whether all of that state is running totals.
  bool only_totals() const;

  /// Makes the next run start each total from its identity, so that the run's ends are just what
  /// this rank's items add.
  void start_empty();
  /// Makes the next run start from the state that the ranks before this one leave. `before` has the
  /// ends of each of those ranks: from its run after `start_empty` if `only_totals`, and otherwise
  /// from its real run.
  void start_after(std::span<const std::string> before);
  /// Makes the next run start from the whole job's results, given the ends of every rank's real
  /// run.
  void start_at_end(std::span<const std::string> all);

 private:
  struct Joint {
    std::size_t index;
    std::uint64_t value_bytes;
    std::shared_ptr<const Bytes> initial;
    bool updated;
    /// The access that says how to merge the resident. Unset unless every access that writes it has
    /// a merge.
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
