// One rank's part of a pipeline. It is made of ordinary plans, with exchanges between them.

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include <sluice/error.hpp>

#include "pipeline/analyse/lengths.hpp"
#include "pipeline/runnable.hpp"
#include "pipeline/team/joint_outputs.hpp"
#include "pipeline/team/joint_residents.hpp"
#include "pipeline/team/splitting.hpp"

namespace sluice::detail {
namespace {

/// The plans point into the members above them.
struct Parts {
  Parts(const PipelineAnalysis& analysis, const Team::Place& place, Schedule schedule,
        const std::shared_ptr<RuntimeState>& runtime);
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;

  JointResidents residents;
  JointOutputs outputs;
  std::vector<std::uint64_t> output_bytes;
  /// Finds what this rank's items add to running totals. The last rank has no survey, since no rank
  /// comes after it.
  std::optional<Plan> survey;
  std::optional<Plan> share;
  /// Has no items, and so only writes the merged residents to their outputs.
  std::optional<Plan> totals;
};

Parts::Parts(const PipelineAnalysis& analysis, const Team::Place& place, Schedule schedule,
             const std::shared_ptr<RuntimeState>& runtime)
    : residents(analysis) {
  PipelineSpec job = analysis.spec;
  job.share = {place.rank, place.ranks};
  // The survey lacks some stages, and must still split the items among the ranks as the job does.
  job.granule = analysis.granule;
  std::vector<OutputSpec> of_residents;
  for (OutputSpec& output : std::exchange(job.outputs, {})) {
    if (output.on == On::channel) {
      const ChannelSpec& channel = job.channels[output.index];
      output_bytes.push_back(channel.items_in(*analysis.length) * channel.item_bytes());
      outputs.adopt(job.outputs.emplace_back(output), output_bytes.back());
    } else {
      output_bytes.push_back(job.residents[output.index].bytes());
      if (place.rank == 0 || !output.sink.open) of_residents.push_back(output);
    }
  }

  if (residents.carries_state() && residents.only_totals() && place.rank + 1 < place.ranks) {
    // Both plans hold their memory at once.
    for (auto* budget : {&schedule.device_memory, &schedule.pinned_memory}) {
      if (*budget) *budget = **budget / 2;
    }
    PipelineSpec first_pass = without_outputs(job);
    residents.attach(first_pass);
    survey.emplace(prepare_pipeline(runtime, first_pass, schedule));
  }
  residents.attach(job);
  share.emplace(prepare_pipeline(runtime, job, schedule));
  if (of_residents.empty()) return;
  totals.emplace(prepare_pipeline(
      runtime, {.residents = job.residents, .outputs = of_residents, .lengths = {0}}, {}));
}

class RunnableShare final : public Runnable {
 public:
  RunnableShare(std::shared_ptr<Team> team, std::shared_ptr<RuntimeState> shared, PipelineSpec spec,
                const Schedule& schedule)
      : Runnable(std::move(shared)),
        team_(std::move(team)),
        spec_(std::move(spec)),
        schedule_(schedule) {
    refresh();
  }

  void refresh() override {
    if (parts_) return;
    std::unique_ptr<Parts> parts;
    const auto outlines = team_->gather([&] {
      check_splittable(spec_);
      planned_bytes_ = present_bytes(spec_);
      const PipelineAnalysis analysis(with_input_bytes(spec_, planned_bytes_),
                                      runtime->backend().kind());
      parts = std::make_unique<Parts>(analysis, team_->place, schedule_, runtime);
      return outline(analysis, runtime->backend().kind());
    });
    team_->together([&] {
      const auto odd = std::ranges::adjacent_find(outlines, std::not_equal_to{});
      if (odd == outlines.end()) return;
      throw InputError(
          fmt::format("rank 0 has the job ({}), but rank {} has ({}); give all ranks the same",
                      *odd, odd - outlines.begin() + 1, odd[1]));
    });
    parts_ = std::move(parts);
  }

  Result run(const std::stop_source& whole, const RunOptions& options) override {
    follow_growth();
    std::stop_source stop;
    const std::stop_callback forward(whole.get_token(), [&] { stop.request_stop(); });
    const auto watch = [&](const Progress& progress) {
      if (team_->alarmed()) stop.request_stop();
      if (options.progress) options.progress(progress);
    };
    try {
      parts_->outputs.open(*team_);
      Result result = run_shares({options.after, watch, stop.get_token()});
      finish();
      result.output_bytes = parts_->output_bytes;
      return result;
    } catch (...) {
      parts_->outputs.close();
      throw;
    }
  }

  PlanSummary summary() const override {
    PlanSummary summary = parts_->share->summary();
    summary.schedule.device_memory = schedule_.device_memory;
    summary.schedule.pinned_memory = schedule_.pinned_memory;
    for (const auto& other : {parts_->survey, parts_->totals}) {
      if (!other) continue;
      summary.device_bytes += other->summary().device_bytes;
      summary.pinned_bytes += other->summary().pinned_bytes;
    }
    return summary;
  }

  PipelineSpec* edit() override {
    parts_.reset();
    return &spec_;
  }

 private:
  /// All ranks plan again if an input has grown on any. This is no part of `refresh`, since one
  /// rank alone may ask for a summary.
  void follow_growth() {
    const auto grown =
        team_->gather([&] { return present_bytes(spec_) != planned_bytes_ ? "grown" : ""; });
    if (std::ranges::all_of(grown, &std::string::empty)) return;
    parts_.reset();
    refresh();
  }

  Result run_shares(const RunOptions& options) {
    JointResidents& residents = parts_->residents;
    const std::uint32_t rank = team_->place.rank;
    Result result;
    const auto run_if = [&](bool mine, std::optional<Plan>& plan) {
      return team_->gather([&] {
        try {
          if (mine) result = plan->run(options);
        } catch (...) {
          // Discard the outputs before the exchange: if another rank has been killed, the exchange
          // never ends.
          parts_->outputs.close();
          throw;
        }
        return mine ? residents.ends() : std::string();
      });
    };

    std::vector<std::string> ends(team_->place.ranks);
    if (residents.only_totals()) {
      if (residents.carries_state()) {
        residents.start_empty();
        ends = run_if(parts_->survey.has_value(), parts_->survey);
      }
      residents.start_after(std::span(ends).first(rank));
      ends = run_if(true, parts_->share);
    } else {
      for (std::uint32_t turn = 0; turn < ends.size(); ++turn) {
        if (turn == rank) residents.start_after(std::span(ends).first(rank));
        ends[turn] = run_if(turn == rank, parts_->share)[turn];
      }
    }
    residents.start_at_end(ends);
    return result;
  }

  void finish() {
    const bool is_first_rank = team_->place.rank == 0;
    for (const bool my_turn : {!is_first_rank, is_first_rank}) {
      team_->together([&] {
        if (!my_turn) return;
        const FinishedSinks finished = parts_->outputs.finish();
        if (parts_->totals) parts_->totals->run();
        finished.commit();
        parts_->outputs.close();
      });
    }
  }

  const std::shared_ptr<Team> team_;
  PipelineSpec spec_;
  const Schedule schedule_;
  std::vector<std::uint64_t> planned_bytes_;
  std::unique_ptr<Parts> parts_;
};

}  // namespace

std::shared_ptr<Runnable> prepare_share(std::shared_ptr<Team> team,
                                        std::shared_ptr<RuntimeState> runtime,
                                        const PipelineSpec& job, const Schedule& schedule) {
  return std::make_shared<RunnableShare>(std::move(team), std::move(runtime), job, schedule);
}

}  // namespace sluice::detail
