#pragma once

// Times, draws and checks what a lesson issues, so that the lesson holds only its idea.

#include <functional>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include <sluice/report/races.hpp>
#include <sluice/report/timeline.hpp>

#include "support/job.hpp"

namespace course {

using Kind = sluice::Operation::Kind;

struct Run {
  std::string title{};
  sluice::Trace trace{};
  /// Simulated; or on a GPU the median of runs that were not slowed by being recorded.
  double ms = 0;
  std::vector<sluice::Race> races{};

  /// The operation of a kind that was issued `index`th.
  const sluice::Operation& nth(Kind kind, int index = 0) const;
  /// The same calls, simulated for a named profile.
  Run on(const std::string& profile) const;
  /// What Sluice's diagnosis finds dearest, in the simulation of the same calls.
  std::string cause() const;
};

struct RunOptions {
  /// The mistake is meant, so neither a race nor a wrong result fails the lesson.
  bool racy = false;
  /// The job is lesson 10's, with a halo and a total.
  bool smoothed = false;
};

struct Bounds {
  std::optional<double> least{};
  std::optional<double> most{};
};

class Lesson {
 public:
  using Issue = std::function<void()>;

  /// `managed`: whether managed memory may be used on a GPU.
  Lesson(sluice::Device on, bool managed) : device(std::move(on)), managed_(managed) {}

  bool on_gpu() const { return device.backend() == sluice::Backend::cuda; }
  bool may_use_managed() const { return managed_ || !on_gpu(); }

  /// Times `issue` until the device is idle, and looks for races. On a GPU it is called many times.
  Run time(std::string title, const Issue& issue, RunOptions options = {});
  /// As `time`, and verifies the job's result on fresh input.
  Run run(std::string title, Job& job, const Issue& issue, RunOptions options = {});

  /// For a lesson in plain CUDA: how long `issue` takes to return, so it must wait for what is to
  /// be timed. On a GPU it is called many times, and the run has no timeline.
  Run time_calls(std::string title, const Issue& issue);

  /// Draws timelines on one axis, and keeps them for the picture.
  void show(const std::vector<Run>& runs, sluice::By by = sluice::By::stream);
  /// A line for each, with its speedup over the first.
  void table(const std::vector<Run>& runs) const;

  /// Something that the lesson's page says, to be printed at the end as held or not.
  void claim(const std::string& text, bool held);
  void claim(const std::string& text, double value, Bounds bounds);

  /// Prints the claims, and returns whether all held.
  bool conclude();
  /// Of all that was shown, if anything was. Throws `InputError` if it cannot.
  void write_picture(const std::string& path) const;

  sluice::Device device;

 private:
  void look_for_races(Run& run, RunOptions options);

  bool managed_;
  std::vector<std::pair<Run, sluice::By>> shown_;
  std::vector<std::pair<std::string, bool>> claims_;
  int verified_ = 0;
  /// Whether any run was searched for races, and whether any was meant to have some.
  bool searched_ = false;
  bool racy_ = false;
  bool sound_ = true;
};

/// The median time of 11 calls of `issue`, by the host's clock. Each begins on an idle device.
double median_ms(const sluice::Device& device, const Lesson::Issue& issue);

/// The device that the lesson runs on; unset if there is none. Each of the files on_*.cpp defines
/// this, for one kind of lesson.
std::optional<sluice::Device> open_device();

}  // namespace course

/// Each lesson defines this in place of `main`.
void teach(course::Lesson& lesson);
