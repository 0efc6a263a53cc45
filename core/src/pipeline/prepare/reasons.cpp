#include "pipeline/prepare/reasons.hpp"

namespace sluice::detail {
namespace {

std::string why_this_chunk(const SettledSchedule& settled, const Wanted& wanted) {
  if (settled.chunk < wanted.chunk.value) return "chunks are as large as the budgets allow";
  return wanted.chunk.reason;
}

std::string why_this_layout(const SettledSchedule& settled, const Wanted& wanted,
                            const Schedule& asked, bool one_chunk, bool resumes) {
  if (asked.layout == Layout::sync) return "nothing overlaps under the sync layout, as asked";
  // A zero-copy kernel overlaps its own loads and stores, and so needs no second slot.
  if (settled.layout == Layout::zero_copy) return wanted.layout.reason;
  if (one_chunk) return "one chunk leaves nothing to overlap";
  if (settled.layout == Layout::sync) return "the job is too small to gain from overlap";
  // Only the first of a chunk's steps reads its slot and only the last writes it, so the copies of
  // one slot hide behind the steps between.
  if (settled.slots() > 1 || resumes) return wanted.layout.reason;
  return asked.depth ? "a depth of 1, as asked, leaves little to overlap"
                     : "the budgets allow only one slot, which leaves little to overlap";
}

}  // namespace

std::string explain(const SettledSchedule& settled, const Wanted& wanted, const Schedule& asked,
                    const PipelineAnalysis& analysis) {
  const bool one_chunk = analysis.items && settled.chunk >= *analysis.items;
  return why_this_chunk(settled, wanted) + "; " +
         why_this_layout(settled, wanted, asked, one_chunk, analysis.resumes());
}

}  // namespace sluice::detail
