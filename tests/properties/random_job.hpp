#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/pipeline/runtime.hpp>

#include "properties/choices.hpp"
#include "support/checks.hpp"

namespace sluice::test {

using Value = std::uint32_t;
using Values = std::vector<Value>;

/// A random pipeline. Beside each channel it keeps the values that a plain evaluation of whole
/// arrays gives, and holds the outputs against those.
class RandomJob {
 public:
  /// A `direct` job gives the host no work, and so can become a CUDA Graph.
  RandomJob(Choices& choices, Runtime runtime, std::uint64_t items, bool direct);

  const Pipeline& pipeline() const { return job_; }
  /// Its length, which its rates may have made less than was asked.
  std::uint64_t items() const { return items_; }
  /// What it is made of.
  const std::multiset<std::string>& features() const { return features_; }

  /// What the kept arrays with a budget of their own may hold on each device.
  std::uint64_t kept_budgets() const { return kept_budgets_; }
  /// Whether `fault` fetches a kept array, which takes pinned memory of its own.
  bool fetches() const { return fetches_; }

  /// Before each run: restores the inputs and spoils the outputs.
  void reset();
  /// The first output that is wrong; empty if none is.
  std::string fault() const;

 private:
  /// What decides where chunks end.
  enum class Lead { length, live_feed, records };

  struct Dense {
    Channel<Value> channel;
    std::uint64_t width;
    Values values;
    /// It is computed by no stateful or ragged stage.
    bool takes_halo = true;
    std::uint64_t every = 1;
  };
  struct Jagged {
    Ragged<Value> channel;
    std::vector<Values> records;
    std::uint64_t every = 1;
  };
  struct Total {
    Resident<Value> resident;
    Values values;
  };
  using Memory = std::shared_ptr<Buffer<Value>>;
  struct PlainInput {
    Dense input;
    Memory memory;
    /// Set if the memory is the home of a kept array.
    std::optional<Kept<Value>> kept{};
  };

  // rates.cpp
  void choose_rates();
  std::uint64_t any_rate();
  std::uint64_t input_rate();
  std::uint64_t items_at(std::uint64_t every) const { return divide_up(items_, every); }
  std::uint64_t items_with_tail(std::uint64_t every);
  ChannelOptions input_options(const Dense& input);
  void declare_period();

  // ends.cpp
  Values fetch(const Buffer<Value>& memory) const;
  Memory allocate(std::uint64_t size);
  Memory hold(const Values& values);
  Values noise(std::uint64_t size);
  std::filesystem::path new_file();
  void add_input();
  void add_source(bool live);
  void add_records();
  template <class Handle>
  void add_output(Handle from, const Values& values);
  void add_output(const Dense& from);
  void add_output(const Jagged& from);
  void expect(const std::string& kind, Values expected, std::function<Values()> got);

  // kept.cpp
  KeepOptions keep_options(std::uint64_t size, bool whole);
  Kept<Value> keep(const Values& values, bool whole);
  void add_kept_input(Dense input, const Values& with_tail);
  template <class Handle>
  void add_kept_output(Handle from, const Values& values);
  void expect_kept(const std::string& kind, const Values& expected, const Kept<Value>& array,
                   std::function<Values()> home);

  // stages.cu
  void write_by_another_plan(const Kept<Value>& array, const Values& values, std::uint64_t width);
  void add_steps();
  template <class F, class... Views>
  auto add(const std::string& kind, F f, const detail::Use<Views>&... uses);
  Dense pick(bool for_halo = false);
  Dense& derive(const Dense& from, std::uint64_t width, std::uint64_t every);
  void add_stage();
  void add_indices();
  void add_map();
  void add_join();
  void add_stencil(bool whole_image);
  void add_resampling();
  void add_blocks();
  void add_totals();
  void add_running_sum();
  void add_ragged();

  Choices& choose_;
  Runtime runtime_;
  Device device_;
  std::uint64_t items_;
  bool direct_;
  Lead lead_;
  /// All rates divide it.
  std::uint64_t period_ = 1;
  Tail tail_ = Tail::refuse;
  /// Whether an input has been given the tail, and whether one of known length has the job's rate.
  bool tail_is_given_ = false;
  bool length_is_exact_ = false;
  std::minstd_rand random_;
  TempFolder folder_;
  Pipeline job_;
  std::multiset<std::string> features_;

  std::vector<Dense> dense_;
  std::vector<Jagged> jagged_;
  std::vector<Total> totals_;
  /// Inputs whose memory an output may take.
  std::vector<PlainInput> plain_;
  std::uint64_t kept_budgets_ = 0;
  bool fetches_ = false;
  std::vector<std::function<void()>> last_stages_;
  std::vector<std::function<void()>> resets_;
  std::vector<std::function<std::string()>> checks_;
};

/// What a file holds.
Values read_values(const std::filesystem::path& path);
/// A source that refuses to be read out of order.
Source in_order(const Values& values);

/// Builds a case from the numbers and runs it. Returns what went wrong, or nothing. Adds what the
/// case was made of to `seen`.
std::string check_case(std::span<const std::uint16_t> numbers, std::multiset<std::string>& seen);

/// As many numbers as any case takes.
constexpr std::size_t numbers_per_case = 320;

}  // namespace sluice::test
