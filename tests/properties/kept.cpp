// The kept arrays of a random job.

#include <sluice/graph/files.hpp>

#include "properties/random_job.hpp"

namespace sluice::test {

KeepOptions RandomJob::keep_options(std::uint64_t size, bool whole) {
  const std::uint64_t bytes = size * sizeof(Value);
  if (choose_.one_in(3)) {
    features_.insert("kept within the plan's budget");
    return {.within_plan_budget = true};
  }
  // With no budget it may take some padding too.
  if (whole || choose_.one_in(3)) {
    kept_budgets_ += bytes + (runtime_.devices().size() > 1 ? 256 * items_ : 0);
    return {};
  }
  features_.insert("partly kept");
  const std::uint64_t budget = bytes * choose_.below(17) / 16;
  kept_budgets_ += budget;
  return {.device_memory = budget};
}

/// An array that the job only reads.
Kept<Value> RandomJob::keep(const Values& values, bool whole) {
  const KeepOptions options = keep_options(values.size(), whole);
  const auto kind = choose_.below(direct_ ? 2 : 4);
  if (kind < 2) return runtime_.keep(*hold(values), options);
  if (kind == 2) return runtime_.keep<Value>(in_order(values), options);
  features_.insert("kept file");
  const auto path = new_file();
  write_text(path, as_text(values));
  return runtime_.keep<Value>(read_file(path), options);
}

void RandomJob::add_kept_input(Dense input, const Values& with_tail) {
  features_.insert("kept input");
  const auto kind = choose_.below(4);
  if (kind == 0) {
    input.channel = job_.input(keep(with_tail, false), input_options(input));
  } else if (kind == 1) {
    features_.insert("kept result of another plan");
    const auto home = std::make_shared<Values>(with_tail.size());
    const std::uint64_t budget = bytes_of(*home) * choose_.between(1, 4) / 4;
    const Kept<Value> array = runtime_.keep(*home, {.device_memory = budget});
    resets_.emplace_back([home] {});
    write_by_another_plan(array, with_tail, input.width);
    input.channel = job_.input(array, input_options(input));
  } else {
    const Memory home = hold(with_tail);
    const Kept<Value> array = runtime_.keep(*home, keep_options(home->size(), false));
    input.channel = job_.input(array, input_options(input));
    if (with_tail == input.values) plain_.push_back({input, home, array});
  }
  dense_.push_back(input);
}

void RandomJob::expect_kept(const std::string& kind, const Values& expected,
                            const Kept<Value>& array, std::function<Values()> home) {
  fetches_ = true;
  expect(kind, expected, [array, home = std::move(home)] {
    array.fetch();
    return home();
  });
}

template <class Handle>
void RandomJob::add_kept_output(Handle from, const Values& values) {
  KeepOptions options = keep_options(values.size(), false);
  if (!direct_ && choose_.one_in(3)) {
    const auto path = new_file();
    const Values stale = noise(values.size());
    write_text(path, as_text(stale));
    options.write_back = write_file(path);
    const Kept<Value> array = runtime_.keep<Value>(read_file(path), options);
    job_.output(from, array);
    resets_.emplace_back([=] {
      write_text(path, as_text(stale));
      array.changed();
    });
    return expect_kept("kept file output", values, array, [path] { return read_values(path); });
  }
  const Memory home = allocate(values.size());
  const Kept<Value> array = runtime_.keep(*home, options);
  job_.output(from, array);
  expect_kept("kept output", values, array, [this, home] { return fetch(*home); });
}

template void RandomJob::add_kept_output(Channel<Value>, const Values&);
template void RandomJob::add_kept_output(Resident<Value>, const Values&);

}  // namespace sluice::test
