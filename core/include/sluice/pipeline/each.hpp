#pragma once

// One job for each of many files, with several of them under way at once.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <vector>

#include <sluice/error.hpp>
#include <sluice/pipeline/program.hpp>

namespace sluice {

/// The files of one job.
struct JobFiles {
  std::filesystem::path input{};
  std::vector<std::filesystem::path> outputs{};
};

struct FileList {
  std::vector<JobFiles> jobs{};
  /// What the folders hold besides: hidden files, folders, and files that are not wanted.
  std::uint64_t passed_over = 0;
};

/// A job for each of `inputs`, where a folder stands for its files in the order of their names. If
/// `wanted` is set, it chooses among the files of folders.
///
/// Each job gets an output for each of `patterns`. In a pattern, `{}` is the input's name less its
/// extension. A pattern that is a folder, or ends in `/`, keeps the input's name. Throws
/// `InputError` if a folder cannot be read, two jobs would write one file, or one would replace
/// another's input.
FileList list_files(const std::vector<std::filesystem::path>& inputs,
                    const std::vector<std::filesystem::path>& patterns = {},
                    const std::function<bool(const std::filesystem::path&)>& wanted = {});

struct EachOptions {
  /// Its budgets hold for all jobs together. A job that does not fit its share of them runs alone.
  Schedule schedule{};
  /// If set, a job that throws `InputError` is passed to this, and the others go on.
  std::function<void(const JobFiles&, const InputError&)> keep_going{};
  /// Its items are the jobs that have ended, and it has no bytes.
  std::function<void(const Progress&)> progress{};
  /// Cancels the jobs that are under way, and starts no more.
  std::stop_token stop{};
};

/// Runs the pipeline that `define` builds for each of `jobs`, and makes the outputs' folders. Files
/// are decoded and encoded on all cores while others are on the device, so several threads call
/// `define` at once. The callbacks in `options` are called on the caller's thread.
///
/// A failure cancels the later jobs, lets the earlier ones finish, and is then thrown. The outputs
/// of finished jobs stay.
void run_each(Runtime& runtime, const std::vector<JobFiles>& jobs,
              const std::function<void(Pipeline&, const JobFiles&)>& define,
              const EachOptions& options = {});

/// A job that is more than one pipeline, or that has a result to report.
struct FileJob {
  /// Called again, with the whole budgets, if it throws `InputError` for a share of them.
  std::function<Steps(const Schedule&)> prepare{};
  /// If set, called after the job has succeeded: on the caller's thread, in the order of the jobs.
  std::function<void()> report{};
};

/// The same for the jobs that `open` returns.
void run_each(Runtime& runtime, const std::vector<JobFiles>& jobs,
              const std::function<FileJob(const JobFiles&)>& open, const EachOptions& options = {});

}  // namespace sluice
