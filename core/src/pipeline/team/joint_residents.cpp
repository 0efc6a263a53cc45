#include "pipeline/team/joint_residents.hpp"

#include <algorithm>

#include <sluice/graph/memory.hpp>

namespace sluice::detail {
namespace {

std::optional<UseSpec> merging_use(const PipelineSpec& spec, std::size_t resident) {
  std::optional<UseSpec> found;
  for (const StageSpec& stage : spec.stages) {
    for (const UseSpec& use : stage.uses) {
      const bool is_it =
          (use.on == On::resident || use.on == On::partial) && use.id.index == resident;
      if (!is_it || !use.writes) continue;
      if (!use.merge) return {};
      found = use;
    }
  }
  return found;
}

}  // namespace

void JointResidents::Joint::clear() const {
  const Bytes& identity = merged->value;
  for (std::size_t at = 0; at < start->size(); at += identity.size())
    std::ranges::copy(identity, start->data() + at);
}

void JointResidents::Joint::take(const std::string& ends) const {
  std::ranges::copy(std::as_bytes(std::span(ends)).subspan(offset, start->size()), start->data());
}

void JointResidents::Joint::merge(const std::string& ends) const {
  const Bytes aligned = copy_bytes(ends.data() + offset, start->size());
  merged->merge(start->data(), aligned.data(), start->size() / value_bytes);
}

JointResidents::JointResidents(const PipelineAnalysis& analysis) {
  std::size_t offset = 0;
  for (std::size_t i = 0; i < analysis.residents.size(); ++i) {
    const auto shows_it = [i](const OutputSpec& output) {
      return output.on == On::resident && output.index == i;
    };
    const bool updated = analysis.residents[i].updated;
    if (!updated && std::ranges::none_of(analysis.spec.outputs, shows_it)) continue;
    const auto& [value, initial, kept] = analysis.spec.residents[i];
    residents_.push_back({i, value.bytes, initial, updated, merging_use(analysis.spec, i), offset,
                          std::make_shared<Bytes>(*initial), *initial});
    offset += initial->size();
  }
}

void JointResidents::attach(PipelineSpec& job) {
  for (Joint& resident : residents_) {
    job.residents[resident.index].initial = resident.start;
    job.outputs.push_back({On::resident, resident.index, write_memory(resident.end)});
  }
}

std::string JointResidents::ends() const {
  std::string all;
  for (const Joint& resident : residents_)
    all.append(reinterpret_cast<const char*>(resident.end.data()), resident.end.size());
  return all;
}

bool JointResidents::carries_state() const {
  return std::ranges::any_of(residents_, &Joint::updated);
}

bool JointResidents::only_totals() const {
  return std::ranges::all_of(residents_,
                             [](const Joint& one) { return !one.updated || one.merged; });
}

void JointResidents::start_empty() {
  for (const Joint& resident : residents_) {
    if (resident.merged) resident.clear();
  }
}

void JointResidents::start_after(std::span<const std::string> before) {
  const bool totals = only_totals();
  for (const Joint& resident : residents_) {
    std::ranges::copy(*resident.initial, resident.start->data());
    if (before.empty()) continue;
    if (!resident.updated) {
      // Rank 0 has counted the initial values.
      if (resident.merged) resident.clear();
    } else if (totals) {
      for (const std::string& ends : before) resident.merge(ends);
    } else {
      resident.take(before.back());
    }
  }
}

void JointResidents::start_at_end(std::span<const std::string> all) {
  for (const Joint& resident : residents_) {
    resident.take(resident.updated ? all.back() : all.front());
    if (resident.updated || !resident.merged) continue;
    for (const std::string& ends : all.subspan(1)) resident.merge(ends);
  }
}

}  // namespace sluice::detail
