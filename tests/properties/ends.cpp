// The inputs and outputs of a random job.

#include "properties/random_job.hpp"

#include <algorithm>
#include <cstring>

#include <sluice/device/stream.hpp>
#include <sluice/graph/files.hpp>

namespace sluice::test {
namespace {

constexpr Value padding = 0xdeadbeef;

template <class To, class From>
void copy_now(const Device& device, To& to, const From& from) {
  if (from.size() == 0) return;
  const Stream stream(device);
  stream.copy(to, from);
  stream.synchronize();
}

Values padded(const Values& values, std::uint64_t width, std::uint64_t pitch) {
  Values rows(values.size() / width * pitch, padding);
  for (std::size_t i = 0; i < values.size(); ++i) rows[i / width * pitch + i % width] = values[i];
  return rows;
}

Values joined(const std::vector<Values>& records) {
  Values values;
  for (const Values& record : records) values.insert(values.end(), record.begin(), record.end());
  return values;
}

class OrderedReader final : public Reader {
 public:
  explicit OrderedReader(Values values) : values_(std::move(values)) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    if (offset != next_ || offset + into.size() > bytes_of(values_))
      throw Error("a read out of order");
    std::memcpy(into.data(), std::as_bytes(std::span(values_)).data() + offset, into.size());
    next_ += into.size();
  }

 private:
  Values values_;
  std::uint64_t next_ = 0;
};

}  // namespace

Values read_values(const std::filesystem::path& path) {
  const std::string text = read_text(path);
  Values values(divide_up(text.size(), sizeof(Value)));
  std::ranges::copy(text, reinterpret_cast<char*>(values.data()));
  return values;
}

Source in_order(const Values& values) {
  return {.bytes = bytes_of(values),
          .open = [values] { return std::make_unique<OrderedReader>(values); },
          .seekable = false};
}

RandomJob::RandomJob(Choices& choices, Runtime runtime, std::uint64_t items, bool direct)
    : choose_(choices),
      runtime_(std::move(runtime)),
      device_(runtime_.device()),
      items_(items),
      direct_(direct),
      lead_(direct ? Lead::length
                   : choices.among({Lead::length, Lead::length, Lead::length, Lead::live_feed,
                                    Lead::live_feed, Lead::records})) {
  choose_rates();
  if (tail_ == Tail::pad && choose_.one_in(3)) add_indices();
  if (lead_ == Lead::live_feed) add_source(true);
  for (auto n = choose_.between(dense_.empty() ? 1 : 0, 2); n != 0; --n) add_input();
  if (lead_ == Lead::records || (lead_ == Lead::length && !direct && choose_.one_in(4)))
    add_records();
  for (auto n = choose_.below(9); n != 0; --n) add_stage();
  for (const auto& add_last : last_stages_) add_last();
  declare_period();

  add_output(dense_.back());
  for (const Dense& dense : dense_) {
    if (choose_.one_in(3)) add_output(dense);
  }
  for (const Jagged& jagged : jagged_) {
    if (!choose_.one_in(4)) add_output(jagged);
  }
  for (const Total& total : totals_) add_output(total.resident, total.values);
}

void RandomJob::reset() {
  for (const auto& reset_one : resets_) reset_one();
}

std::string RandomJob::fault() const {
  for (const auto& check : checks_) {
    if (std::string found = check(); !found.empty()) return found;
  }
  return {};
}

Values RandomJob::noise(std::uint64_t size) {
  Values values(size);
  for (Value& value : values) value = static_cast<Value>(random_());
  return values;
}

std::filesystem::path RandomJob::new_file() { return folder_ / std::to_string(random_()); }

RandomJob::Memory RandomJob::hold(const Values& values) {
  using enum sluice::Memory;
  const auto kind =
      direct_ ? choose_.among({pinned, pinned, device}) : choose_.among({pageable, pinned, device});
  if (kind == device) features_.insert("device memory");
  auto memory = std::make_shared<Buffer<Value>>(device_, values.size(), BufferOptions{kind});
  resets_.emplace_back([this, memory, values] { copy_now(device_, *memory, values); });
  return memory;
}

Values RandomJob::fetch(const Buffer<Value>& memory) const {
  Values values(memory.size());
  copy_now(device_, values, memory);
  return values;
}

RandomJob::Memory RandomJob::allocate(std::uint64_t size) { return hold(Values(size, padding)); }

void RandomJob::add_input() {
  const auto kind = direct_ ? choose_.among({0U, 1U, 3U, 7U, 8U}) : choose_.below(11);
  if (kind == 6) return add_source(choose_.one_in(2) && lead_ != Lead::length);
  if (kind == 7) return add_indices();

  const std::uint64_t width = choose_.among({1U, 1U, 3U, 8U});
  const std::uint64_t every = input_rate();
  length_is_exact_ = length_is_exact_ || every == 1;
  const Values all = noise(items_with_tail(every) * width);
  Dense input{{}, width, all, true, every};
  input.values.resize(items_at(every) * width);
  if (kind > 7) return add_kept_input(input, all);
  ChannelOptions options = input_options(input);
  Memory plain;
  if (kind < 3) {
    plain = hold(all);
    input.channel = job_.input(*plain, options);
  } else if (kind == 3) {
    features_.insert("pitched input");
    options.pitch = width + 2;
    input.channel = job_.input(*hold(padded(all, width, width + 2)), options);
  } else if (kind == 4) {
    features_.insert("file input");
    const auto path = new_file();
    write_text(path, as_text(all));
    input.channel = job_.input<Value>(read_file(path), options);
  } else {
    features_.insert("ordered input");
    input.channel = job_.input<Value>(in_order(all), options);
  }
  dense_.push_back(input);
  if (plain && all == input.values) plain_.push_back({input, plain});
}

/// Fills two channels in step, in batches of any size.
void RandomJob::add_source(bool live) {
  features_.insert(live ? "live source" : "source");
  Dense narrow{.channel = {}, .width = 1, .values = {}, .every = input_rate()};
  Dense wide{.channel = {}, .width = 2, .values = {}, .every = any_rate()};
  if (wide.every != narrow.every) features_.insert("source of two rates");
  length_is_exact_ = length_is_exact_ || (!live && narrow.every == 1);
  const std::uint64_t items = items_with_tail(narrow.every);
  narrow.values = noise(items);
  wide.values = noise(2 * divide_up(items * narrow.every, wide.every));
  for (Dense* const one : {&narrow, &wide}) one->channel = job_.channel<Value>(input_options(*one));
  const std::uint64_t batch = choose_.among({1'000'000U, 1U, 5U, 23U});
  SourceStage feed = job_.source(
      "feed", writes(narrow.channel), writes(wide.channel),
      [=, next = std::uint64_t{0}, random = random_](Chunk& chunk, auto a, auto b) mutable {
        if (chunk.first() != next) throw Error("a read out of order");
        const auto count = std::min({chunk.items(), items - next, 1 + random() % batch});
        std::copy_n(narrow.values.data() + next, count, a.data());
        next += count;
        const std::uint64_t beside = divide_up(next * narrow.every, wide.every) - b.first();
        std::copy_n(wide.values.data() + 2 * b.first(), 2 * std::min(beside, b.items()), b.data());
        return count;
      });
  if (!live) feed.items(items);
  for (Dense* const one : {&narrow, &wide}) one->values.resize(items_at(one->every) * one->width);
  if (!choose_.one_in(3)) feed.replayable();
  dense_.insert(dense_.end(), {narrow, wide});
}

void RandomJob::add_records() {
  const std::uint64_t most = choose_.among({1U, 6U, 50U});
  const std::uint64_t every = input_rate();
  std::vector<Values> records(items_with_tail(every));
  // Lengths are skewed, so that chunks end early.
  for (Values& record : records) record = noise(random_() % (random_() % 8 == 0 ? most + 1 : 2));
  std::vector<Values> used = records;
  used.resize(items_at(every));

  if (lead_ == Lead::length) {
    features_.insert("ragged input");
    const auto offsets = std::make_shared<std::vector<std::uint64_t>>(1, 0);
    for (const Values& record : records) offsets->push_back(offsets->back() + record.size());
    resets_.emplace_back([offsets] {});
    const bool kept = choose_.one_in(3);
    if (kept) features_.insert("kept records");
    jagged_.push_back({kept ? job_.ragged_input(keep(joined(records), false), *offsets,
                                                {.every = every, .tail = tail_})
                            : job_.ragged_input(*hold(joined(records)), *offsets,
                                                {.every = every, .tail = tail_}),
                       used, every});
    return;
  }
  features_.insert("ragged source");
  const auto channel = job_.ragged<Value>(
      {.most = most, .typical = choose_.between(1, 4), .every = every, .tail = tail_});
  SourceStage feed = job_.source("records", writes(channel), [records](Chunk& chunk, auto out) {
    std::uint64_t count = 0;
    const auto left = std::min(chunk.items(), records.size() - chunk.first());
    while (count < left && out.set(count, records[chunk.first() + count])) ++count;
    return count;
  });
  if (choose_.one_in(3)) feed.items(records.size());
  jagged_.push_back({channel, used, every});
}

void RandomJob::expect(const std::string& kind, Values expected, std::function<Values()> got) {
  features_.insert(kind);
  checks_.emplace_back([kind, expected = std::move(expected), got = std::move(got)] {
    const Values values = got();
    if (values == expected) return std::string();
    const auto at = std::ranges::mismatch(values, expected).in1 - values.begin();
    return kind + " has " + std::to_string(values.size()) + " values for " +
           std::to_string(expected.size()) + ", and differs at " + std::to_string(at);
  });
}

template <class Handle>
void RandomJob::add_output(Handle from, const Values& values) {
  if constexpr (!std::is_same_v<Handle, Ragged<Value>>) {
    // With only live sources, a kept output sets the job's length.
    if (choose_.one_in(5) && (tail_ != Tail::pad || length_is_exact_))
      return add_kept_output(from, values);
  }
  const auto kind = choose_.below(direct_ ? 2 : 4);
  if (kind < 2) {
    const Memory memory = allocate(values.size());
    job_.output(from, *memory);
    expect("memory output", values, [this, memory] { return fetch(*memory); });
  } else if (kind == 2) {
    const auto collected = std::make_shared<Values>();
    job_.output(from, collect(*collected));
    resets_.emplace_back([collected] { collected->assign(3, padding); });
    expect("collected output", values, [collected] { return *collected; });
  } else {
    const auto path = new_file();
    job_.output(from, write_file(path));
    resets_.emplace_back([path] { write_text(path, "stale..."); });
    expect("file output", values, [path] { return read_values(path); });
  }
}

void RandomJob::add_output(const Dense& from) {
  const auto kind = choose_.below(7);
  const auto spare = std::ranges::find_if(plain_, [&](const PlainInput& plain) {
    return plain.input.width == from.width && plain.input.every == from.every;
  });
  if (kind == 3) {
    const Memory memory = allocate(items_at(from.every) * (from.width + 1));
    job_.output(from.channel, *memory, {.pitch = from.width + 1});
    expect("pitched output", padded(from.values, from.width, from.width + 1),
           [this, memory] { return fetch(*memory); });
  } else if (kind == 4 && !direct_) {
    const auto seen = std::make_shared<Values>();
    job_.sink("sink", reads(from.channel), [seen](Chunk& chunk, auto in) {
      if (chunk.first() * in.width() != seen->size()) throw Error("a chunk out of order");
      seen->insert(seen->end(), in.begin(), in.end());
    });
    resets_.emplace_back([seen] { seen->clear(); });
    expect("sink", from.values, [seen] { return *seen; });
  } else if (kind >= 5 && spare != plain_.end()) {
    const auto home = [this, memory = spare->memory] { return fetch(*memory); };
    if (const auto kept = spare->kept) {
      // The output may also name the home, and not the array.
      choose_.one_in(4) ? job_.output(from.channel, *spare->memory)
                        : job_.output(from.channel, *kept);
      resets_.emplace_back([kept] { kept->changed(); });
      expect_kept("kept output in place", from.values, *kept, home);
    } else {
      job_.output(from.channel, *spare->memory);
      expect("output in place", from.values, home);
    }
    plain_.erase(spare);
  } else {
    add_output(from.channel, from.values);
  }
}

void RandomJob::add_output(const Jagged& from) {
  features_.insert("ragged output");
  if (!choose_.one_in(3)) return add_output(from.channel, joined(from.records));

  // Each record, then a mark, so that the offsets count too.
  Values expected;
  for (const Values& record : from.records) {
    expected.insert(expected.end(), record.begin(), record.end());
    expected.push_back(padding);
  }
  const auto seen = std::make_shared<Values>();
  job_.sink("record sink", reads(from.channel), [seen](Chunk&, auto in) {
    for (std::uint64_t i = 0; i < in.items(); ++i) {
      seen->insert(seen->end(), in[i].begin(), in[i].end());
      seen->push_back(padding);
    }
  });
  resets_.emplace_back([seen] { seen->clear(); });
  expect("record sink", expected, [seen] { return *seen; });
}

}  // namespace sluice::test
