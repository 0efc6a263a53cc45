// Each of several threads takes the next job, and opens, prepares and runs it as any caller would.
// The overlap between files needs nothing more: while one plan's kernels run, the other plans are
// in their decoders and encoders. The caller's thread only reports, in the order of the jobs.

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <shared_mutex>
#include <thread>

#include <sluice/pipeline/each.hpp>

#include "device/sharing_scope.hpp"
#include "device/stop_scope.hpp"
#include "pipeline/prepare/budget.hpp"

namespace sluice {
namespace {

/// In a smaller share, a job would spend its time on the overhead of tiny chunks.
constexpr std::uint64_t least_share = 4_MiB;
/// How many jobs may have begun behind one that has not ended. Each holds its `FileJob::report`.
constexpr std::size_t most_unreported = 1024;

struct BudgetShares {
  std::uint32_t count = 1;
  Schedule schedule;
};

BudgetShares share_out(const Runtime& runtime, const Schedule& whole, std::uint64_t jobs) {
  std::uint64_t free = Sink::unlimited;
  for (const Device& device : runtime.devices())
    free = std::min(free, device.free_memory() / runtime.devices().size());
  const std::uint64_t device = whole.device_memory.value_or(free / 2);
  const std::uint64_t pinned = whole.pinned_memory.value_or(detail::default_pinned_budget);
  // A job keeps about one core busy, and the core of a lone run's issuer is free here.
  const std::uint64_t for_cores = runtime.threads() + 1;
  const std::uint64_t count =
      std::min({jobs, for_cores, device / least_share, pinned / least_share});
  if (count <= 1) return {1, whole};

  Schedule share = whole;
  share.device_memory = device / count;
  share.pinned_memory = pinned / count;
  // The other jobs hide this one's fill and drain, so it is best in few chunks.
  share.ramp = whole.ramp.value_or(false);
  if (!whole.depth && !whole.layout && !whole.streams) share.depth = 2;
  // Freeing memory waits for the whole device, which would spoil another job's capture.
  share.cuda_graph = false;
  return {static_cast<std::uint32_t>(count), share};
}

void make_folders(const JobFiles& files) {
  for (const std::filesystem::path& output : files.outputs) {
    std::error_code failed;
    if (output.has_parent_path()) create_directories(output.parent_path(), failed);
    if (!failed) continue;
    throw InputError(fmt::format("cannot make the folder {}: {}; write to another",
                                 output.parent_path().string(), failed.message()));
  }
}

class EachRunner {
 public:
  EachRunner(Runtime& runtime, const std::vector<JobFiles>& jobs,
             const std::function<FileJob(const JobFiles&)>& open, const EachOptions& options)
      : jobs_(jobs),
        open_(open),
        options_(options),
        shares_(share_out(runtime, options.schedule, jobs.size())),
        end_(jobs.size()) {}

  ~EachRunner() { cancel_from(0); }

  void run() {
    const std::stop_callback on_stop(options_.stop, [this] { cancel_from(0); });
    for (std::uint32_t i = 0; i < shares_.count; ++i) threads_.emplace_back([this, i] { work(i); });
    for (const JobFiles& files : jobs_) {
      const Outcome outcome = next_outcome();
      if (outcome.bad_input && options_.keep_going) {
        options_.keep_going(files, *outcome.bad_input);
      } else if (outcome.bad_input) {
        throw InputError(*outcome.bad_input);
      } else if (outcome.failure) {
        std::rethrow_exception(outcome.failure);
      } else if (outcome.report) {
        outcome.report();
      }
    }
    if (options_.progress) options_.progress({.items = jobs_.size(), .total = jobs_.size()});
  }

 private:
  struct Outcome {
    std::function<void()> report{};
    std::optional<InputError> bad_input{};
    std::exception_ptr failure{};
  };

  struct Begun {
    std::stop_source stop{};
    std::optional<Outcome> outcome{};
  };

  /// Waits for the first job that has not been reported, and meanwhile tells of the others.
  Outcome next_outcome() {
    std::unique_lock lock(mutex_);
    while (begun_.empty() || !begun_.front().outcome) {
      if (begun_.empty() && reported_ >= end_) throw Cancelled();
      if (told_ == ended_ || !options_.progress) {
        to_report_.wait(lock);
        continue;
      }
      const Progress progress{.items = told_ = ended_, .total = jobs_.size()};
      lock.unlock();
      options_.progress(progress);
      lock.lock();
    }
    Outcome outcome = std::move(*begun_.front().outcome);
    begun_.pop_front();
    ++reported_;
    to_begin_.notify_all();
    return outcome;
  }

  void cancel_from(std::uint64_t first) {
    const std::lock_guard lock(mutex_);
    end_ = std::min(end_, first);
    for (std::uint64_t i = std::max(first, reported_); i < reported_ + begun_.size(); ++i)
      begun_[i - reported_].stop.request_stop();
    to_begin_.notify_all();
    to_report_.notify_one();
  }

  void work(std::uint32_t share) {
    for (std::unique_lock lock(mutex_);;) {
      to_begin_.wait(lock, [&] { return begun_.size() < most_unreported || next() >= end_; });
      const std::uint64_t index = next();
      if (index >= end_) return;
      const std::stop_token stop = begun_.emplace_back().stop.get_token();
      lock.unlock();
      Outcome outcome = attempt(jobs_[index], share, stop);
      if (outcome.failure || (outcome.bad_input && !options_.keep_going)) cancel_from(index + 1);
      lock.lock();
      begun_[index - reported_].outcome = std::move(outcome);
      ++ended_;
      to_report_.notify_one();
    }
  }

  std::uint64_t next() const { return reported_ + begun_.size(); }

  Outcome attempt(const JobFiles& files, std::uint32_t share, const std::stop_token& stop) {
    try {
      const detail::StopScope scope(stop);
      make_folders(files);
      FileJob job = open_(files);
      if (!run_in_share(job, share, stop)) run_alone(job, stop);
      return {.report = std::move(job.report)};
    } catch (const InputError& error) {
      const std::string name = files.input.string();
      const bool has_name = std::string_view(error.what()).find(name) != std::string_view::npos;
      return {.bad_input = has_name ? error : InputError(name + ": " + error.what())};
    } catch (...) {
      return {.failure = std::current_exception()};
    }
  }

  /// False if the job cannot be prepared in a share of the budgets.
  bool run_in_share(const FileJob& job, std::uint32_t share, const std::stop_token& stop) {
    if (shares_.count == 1) return false;
    const std::shared_lock one_share(budgets_);
    const detail::SharingScope scope({share, shares_.count});
    Steps steps;
    try {
      steps = job.prepare(shares_.schedule);
    } catch (const InputError&) {
      return false;
    }
    sluice::run(steps, {.stop = stop});
    return true;
  }

  void run_alone(const FileJob& job, const std::stop_token& stop) {
    const std::unique_lock all_shares(budgets_);
    if (stop.stop_requested()) throw Cancelled();
    Steps steps = job.prepare(options_.schedule);
    sluice::run(steps, {.stop = stop});
  }

  const std::vector<JobFiles>& jobs_;
  const std::function<FileJob(const JobFiles&)>& open_;
  const EachOptions& options_;
  const BudgetShares shares_;
  std::shared_mutex budgets_;

  std::mutex mutex_;
  std::condition_variable to_begin_;
  std::condition_variable to_report_;
  /// The jobs from `reported_` on that a thread has taken.
  std::deque<Begun> begun_;
  std::uint64_t reported_ = 0;
  /// No job from this one on begins.
  std::uint64_t end_;
  /// How many jobs have ended, and how many of those `EachOptions::progress` has heard of.
  std::uint64_t ended_ = 0;
  std::uint64_t told_ = 0;

  std::vector<std::jthread> threads_;
};

}  // namespace

void run_each(Runtime& runtime, const std::vector<JobFiles>& jobs,
              const std::function<FileJob(const JobFiles&)>& open, const EachOptions& options) {
  if (runtime.team()) {
    throw InputError(
        "a job for each file cannot be split among ranks; start one process for each part of the "
        "files, without mpirun");
  }
  EachRunner(runtime, jobs, open, options).run();
}

void run_each(Runtime& runtime, const std::vector<JobFiles>& jobs,
              const std::function<void(Pipeline&, const JobFiles&)>& define,
              const EachOptions& options) {
  const auto open = [&](const JobFiles& files) {
    const auto job = std::make_shared<Pipeline>();
    define(*job, files);
    return FileJob{[job, &runtime](const Schedule& schedule) {
      return Steps{runtime.prepare(*job, schedule)};
    }};
  };
  run_each(runtime, jobs, open, options);
}

}  // namespace sluice
