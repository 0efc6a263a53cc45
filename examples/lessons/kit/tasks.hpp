#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kit.hpp"
#include "requests.hpp"

namespace kit {

/// What an exercise is given, and what it must make of that.
struct Task {
  enum class Extra {
    none,
    second_input,
    /// `job.in` has `n + 1` items.
    one_more_item,
    pageable_input,
    total,
    requests,
  };

  int exercise = 0;
  /// The right value of `job.out[i]`.
  Value (*expected)(const Job& job, std::size_t i) = nullptr;
  Extra extra = Extra::none;
  /// 32 MiB.
  std::size_t items = std::size_t{1} << 23;
};

/// Null if that exercise is not in plain CUDA.
const Task* find_task(int exercise);

/// Owns a job's arrays, with its inputs filled in.
class JobData {
 public:
  struct Array {
    std::string name;
    const Value* data;
    std::size_t items;
  };

  JobData(const Task& task, std::size_t items);

  /// A copy, so that a solution cannot change what it is held to.
  Job job() const { return job_; }
  const std::vector<Array>& arrays() const { return arrays_; }
  const std::optional<Requests>& requests() const { return requests_; }

  /// What is wrong with the result; empty if nothing is.
  std::string wrong(Value total) const;

 private:
  Value* add_array(const char* name, std::size_t items, bool pinned = true);

  const Task& task_;
  Job job_;
  std::vector<Array> arrays_;
  std::vector<std::shared_ptr<Value>> memory_;
  std::optional<Requests> requests_;
};

}  // namespace kit
