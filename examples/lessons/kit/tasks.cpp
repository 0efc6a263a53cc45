#include "tasks.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "scramble.hpp"

namespace kit {
namespace {

using Extra = Task::Extra;

template <int Times>
Value worked(const Job& job, std::size_t i) {
  Value x = job.in[i];
  for (int round = 0; round < Times; ++round) x = scrambled(x);
  return x;
}

Value worked_sum(const Job& job, std::size_t i) { return scrambled(job.in[i] + job.in2[i]); }

Value worked_neighbours(const Job& job, std::size_t i) {
  return scrambled(job.in[i] + job.in[i + 1]);
}

Value after_503_steps(const Job& job, std::size_t i) {
  Value x = job.in[i];
  Value y = job.in2[i];
  for (int step = 0; step < 503; ++step) {
    const Value sum = x + y;
    y += sum;
    x = sum + y;
  }
  return x;
}

Value after_three_rounds(const Job& job, std::size_t i) {
  Value x = job.in[i];
  for (int round = 0; round < 3; ++round) x = scrambled(x + job.in2[i]);
  return x;
}

Value worked_and_added(const Job& job, std::size_t i) { return scrambled(job.in[i]) + job.in2[i]; }

// [tasks]
const std::array tasks{
    Task{3, worked<2>},
    Task{4, worked_sum, Extra::second_input},
    // [/tasks]
    Task{5, worked<1>},
    Task{6, worked_neighbours, Extra::one_more_item},
    Task{7, worked<1>, Extra::pageable_input},
    Task{8, worked<1>, Extra::total},
    Task{9, worked<1>},
    Task{11, worked<8>, Extra::requests},
    Task{12, after_503_steps, Extra::second_input, 4096},
    Task{13, after_three_rounds, Extra::second_input},
    Task{14, worked_and_added, Extra::second_input},
};

}  // namespace

const Task* find_task(int exercise) {
  for (const Task& task : tasks) {
    if (task.exercise == exercise) return &task;
  }
  return nullptr;
}

JobData::JobData(const Task& task, std::size_t items) : task_(task) {
  job_.n = items;
  job_.in = add_array("job.in", items + (task.extra == Extra::one_more_item ? 1 : 0),
                      task.extra != Extra::pageable_input);
  if (task.extra == Extra::second_input) job_.in2 = add_array("job.in2", items);
  job_.out = add_array("job.out", items);
  if (task.extra == Extra::requests) {
    Value* const in = add_array("the requests", Requests::items);
    requests_.emplace(in, add_array("the answers", Requests::items));
  }
}

Value* JobData::add_array(const char* name, std::size_t items, bool pinned) {
  Value* data = nullptr;
  if (pinned) {
    CHECK(cudaHostAlloc(&data, items * sizeof(Value), cudaHostAllocPortable));
    memory_.emplace_back(data, [](Value* memory) { cudaFreeHost(memory); });
  } else {
    data = memory_.emplace_back(new Value[items], std::default_delete<Value[]>()).get();
  }
  // Each array differs, and none is a straight line, which a wrong offset could still get right.
  auto next = static_cast<Value>(arrays_.size());
  std::generate_n(data, items, [&] {
    next += 2654435761U;
    return next ^ (next >> 15);
  });
  arrays_.push_back({name, data, items});
  return data;
}

std::string JobData::wrong(Value total) const {
  std::size_t count = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < job_.n; ++i) {
    if (job_.out[i] != task_.expected(job_, i) && count++ == 0) first = i;
  }
  if (count > 0) {
    return std::to_string(count) + " of " + std::to_string(job_.n) +
           " values are wrong, the first at job.out[" + std::to_string(first) + "]";
  }
  if (task_.extra == Extra::total) {
    const Value sum = std::accumulate(job_.out, job_.out + job_.n, Value{0});
    if (total != sum) {
      return "job.total is " + std::to_string(total) + ", but job.out adds up to " +
             std::to_string(sum);
    }
  }
  return requests_ ? requests_->wrong() : "";
}

}  // namespace kit
