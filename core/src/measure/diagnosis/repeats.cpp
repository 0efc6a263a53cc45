#include "measure/diagnosis/repeats.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include <sluice/model/simulate.hpp>

#include "measure/diagnosis/advice.hpp"

namespace sluice::detail {
namespace {

struct Repeat {
  OperationId operation;
  std::uint64_t bytes;
};

/// By the name of the input.
std::map<std::string, std::vector<Repeat>> repeats_in(const Trace& trace) {
  std::map<std::string, std::vector<Repeat>> repeats;
  std::set<std::pair<std::string, std::uint64_t>> seen;
  for (OperationId id = 0; id < trace.operations.size(); ++id) {
    const Operation& operation = trace.operations[id];
    for (const SentInput& sent : operation.sent) {
      // Each device needs a copy of its own.
      if (!seen.emplace(sent.name, sent.fingerprint + operation.device).second)
        repeats[sent.name].push_back({id, sent.bytes});
    }
  }
  return repeats;
}

Trace without(const std::vector<Repeat>& repeats, Trace replay) {
  for (const auto& [id, bytes] : repeats) {
    Operation& operation = replay.operations[id];
    (operation.kind == Operation::Kind::upload ? operation.bytes : operation.link_up) -= bytes;
    // The workers need not stage or read those bytes either.
    for (const OperationId before : operation.after) {
      Operation& earlier = replay.operations[before];
      if (earlier.name == operation.name) earlier.cost = {};
    }
  }
  return replay;
}

}  // namespace

std::vector<Finding> find_repeated_uploads(const History& history, const Trace& replay,
                                           double least_ms) {
  const auto simulated_ms = [&](Trace trace) {
    return extent(simulate(std::move(trace), history.profile())).length();
  };
  std::vector<Finding> findings;
  for (const auto& [name, repeats] : repeats_in(history.trace())) {
    // A kernel that reads several inputs across the link is shared among them.
    double cost_ms = 0;
    for (const auto& [id, bytes] : repeats)
      cost_ms += history[id].time.length() * static_cast<double>(bytes) /
                 static_cast<double>(bytes_up(history[id]));
    if (cost_ms <= least_ms) continue;
    const double gain_ms = simulated_ms(replay) - simulated_ms(without(repeats, replay));
    findings.push_back(
        {.cause = Cause::uploaded_again, .cost_ms = cost_ms, .gain_ms = std::max(gain_ms, 0.0)});
    put_in_words(findings.back(), {.name = name});
  }
  return findings;
}

}  // namespace sluice::detail
