// A program's phases are its outermost NVTX ranges. Work outside any range is cut at pauses: times
// in which no device has work. The rounds of a loop must stay together, so a pause cuts only if it
// is *unlike* the others, in that no site issues work on both sides of it; or if it is long, and no
// like pauses repeat it.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "capture/import.hpp"

namespace sluice::capture {
namespace {

using Phase = CapturedProcess::Phase;

constexpr double shortest_pause_ms = 2;
constexpr double long_pause_ms = 250;
constexpr std::size_t most_phases = 16;

struct Span {
  Interval time;
  std::vector<std::string> names;
};

/// A range within another is dropped. Those of one name are the rounds of a loop, and so are
/// joined, and with them any that lie between those rounds.
std::vector<Span> outermost_ranges(const ProcessLog& log) {
  std::vector<Span> all;
  for (const auto& [id, range] : log.ranges) {
    if (range.start) all.push_back({{*range.start, range.end.value_or(1e300)}, {range.name}});
  }
  std::ranges::sort(all, {},
                    [](const Span& one) { return std::pair(one.time.start, -one.time.end); });
  std::vector<Span> outermost;
  std::map<std::string, double> last_end;
  for (Span& span : all) {
    if (!outermost.empty() && span.time.end <= outermost.back().time.end) continue;
    last_end[span.names.front()] = span.time.end;
    outermost.push_back(std::move(span));
  }

  std::vector<Span> joined;
  for (const Span& span : outermost) {
    if (joined.empty() || span.time.start >= joined.back().time.end)
      joined.push_back({span.time, {}});
    // Each name is taken once, with the end of its last range.
    if (auto name = last_end.extract(span.names.front())) {
      joined.back().time.end = std::max(joined.back().time.end, name.mapped());
      joined.back().names.push_back(name.key());
    }
  }
  return joined;
}

class PhaseFinder {
 public:
  PhaseFinder(const Trace& trace, const std::vector<Origin>& origins)
      : trace_(trace), origins_(origins) {}

  std::vector<Phase> run(const std::vector<Span>& ranges) && {
    // The operations that ran, in runs that lie in one range or in none.
    std::vector<OperationId> run;
    const Span* range_of_run = nullptr;
    auto range = ranges.begin();
    for (OperationId id = 0; id < origins_.size(); ++id) {
      if (!origins_[id].ran) continue;
      const double issued = trace_.operations[id].call.end;
      while (range != ranges.end() && range->time.end < issued) ++range;
      const Span* const own =
          range != ranges.end() && range->time.start <= issued ? &*range : nullptr;
      if (own != range_of_run) add_run(std::exchange(run, {}), std::exchange(range_of_run, own));
      run.push_back(id);
    }
    add_run(run, range_of_run);
    if (phases_.size() == 1 && range_of_run == nullptr) return {};

    const auto minus_length = [&](const Phase& phase) {
      return trace_.operations[phase.stretch.first].call.start -
             trace_.operations[phase.stretch.end - 1].time.end;
    };
    std::ranges::sort(phases_, {}, minus_length);
    phases_.resize(std::min(phases_.size(), most_phases));
    std::ranges::sort(phases_, {}, [](const Phase& phase) { return phase.stretch.first; });
    return std::move(phases_);
  }

 private:
  void add_run(const std::vector<OperationId>& run, const Span* range) {
    if (run.empty()) return;
    if (range != nullptr) {
      phases_.push_back(
          {fmt::format("{}", fmt::join(range->names, ", ")), {run.front(), run.back() + 1}});
      return;
    }

    // The length of the pause before each operation, and each site's last operation.
    std::vector<double> pauses(run.size());
    std::map<std::uint64_t, std::size_t> last_use;
    double busy_until = trace_.operations[run.front()].time.end;
    for (std::size_t i = 0; i < run.size(); ++i) {
      const Operation& operation = trace_.operations[run[i]];
      pauses[i] = operation.call.start - busy_until;
      busy_until = std::max(busy_until, operation.time.end);
      last_use[origins_[run[i]].site] = i;
    }
    std::vector<double> sorted = pauses;
    std::ranges::sort(sorted);
    const auto is_long_and_rare = [&](double ms) {
      constexpr double likeness = 4;
      return ms >= long_pause_ms && std::ranges::upper_bound(sorted, ms * likeness) -
                                            std::ranges::lower_bound(sorted, ms / likeness) <=
                                        2;
    };

    std::size_t first = 0;
    std::size_t sites_used_until = 0;
    for (std::size_t i = 1; i <= run.size(); ++i) {
      sites_used_until = std::max(sites_used_until, last_use[origins_[run[i - 1]].site]);
      const bool cuts = i == run.size() || is_long_and_rare(pauses[i]) ||
                        (sites_used_until < i && pauses[i] >= shortest_pause_ms);
      if (!cuts) continue;
      phases_.push_back(
          {"from " + trace_.operations[run[first]].site, {run[first], run[i - 1] + 1}});
      first = i;
    }
  }

  const Trace& trace_;
  const std::vector<Origin>& origins_;
  std::vector<Phase> phases_;
};

}  // namespace

std::vector<Phase> find_phases(const Trace& trace, const std::vector<Origin>& origins,
                               const ProcessLog& log) {
  return PhaseFinder(trace, origins).run(outermost_ranges(log));
}

}  // namespace sluice::capture
