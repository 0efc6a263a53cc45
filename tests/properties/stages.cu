// The stages of a random job, each with its plain evaluation.

#include <numeric>

#include "properties/functors.hpp"

namespace sluice::test {
namespace {

/// The item that stands in for one beyond the job's ends; -1 for the constant.
std::int64_t stand_in(std::int64_t item, std::int64_t items, Edge edge) {
  while (item < 0 || item >= items) {
    if (edge == Edge::constant) return -1;
    if (edge == Edge::clamp || items == 1) return item < 0 ? 0 : items - 1;
    item = item < 0 ? -item : 2 * (items - 1) - item;
  }
  return item;
}

constexpr Value edge_constant = 0x01020304;

/// The `size` values that `Stencil` makes of whole rows.
Values stencil_of(const Values& in, std::uint64_t width, const Stencil& stencil, Edge edge,
                  std::uint64_t size) {
  Values out(size);
  for (std::uint64_t i = 0; i < out.size(); ++i) {
    const auto item = static_cast<std::int64_t>(i / width);
    for (std::int64_t other = stencil.rates.first(item) - stencil.before;
         other <= stencil.rates.last(item) + stencil.after; ++other) {
      const std::int64_t from = stand_in(other, static_cast<std::int64_t>(in.size() / width), edge);
      out[i] = Mix{}(out[i], from < 0 ? edge_constant
                                      : in[static_cast<std::uint64_t>(from) * width + i % width]);
    }
  }
  return out;
}

struct Same {
  SLUICE_FN Value operator()(Value value) const { return value; }
};

}  // namespace

template <class F, class... Views>
auto RandomJob::add(const std::string& kind, F f, const detail::Use<Views>&... uses) {
  const bool on_host = !direct_ && choose_.one_in(3);
  const std::string name = kind + (on_host ? " on the host" : "");
  features_.insert(name);
  if (!on_host) return job_.for_each(name, uses..., f);

  std::uint64_t width = 1;
  for (const detail::UseSpec& use : detail::specs_of(uses...)) {
    if (use.on != detail::On::channel) continue;
    const detail::ChannelSpec& channel = job_.spec().channels[use.id.index];
    width = channel.ragged ? 1 : channel.width;
  }
  if constexpr (std::is_same_v<F, TimeStep>) {
    return job_.host_stage(name, uses..., detail::ForEachAtStep<detail::ForEachOnCpu, F>{f, width});
  } else {
    return job_.host_stage(name, uses..., detail::ForEachOnCpu<F>{f, width});
  }
}

/// Often the latest channel, which makes long chains.
RandomJob::Dense RandomJob::pick(bool for_halo) {
  std::size_t index = dense_.size() - 1 - (choose_.one_in(2) ? choose_.below(dense_.size()) : 0);
  while (for_halo && !dense_[index].takes_halo) --index;
  return dense_[index];
}

RandomJob::Dense& RandomJob::derive(const Dense& from, std::uint64_t width, std::uint64_t every) {
  return dense_.emplace_back(
      Dense{job_.channel<Value>(
                {.width = width, .every = every, .tail = tail_is_given_ ? Tail::refuse : tail_}),
            width, Values(items_at(every) * width), from.takes_halo, every});
}

void RandomJob::add_stage() {
  const bool free_ends = lead_ != Lead::records;
  if (period_ > 1 && choose_.one_in(3)) return add_resampling();
  // clang-format off
  switch (choose_.below(direct_ ? 12 : 14)) {
    case 0: return add_map();
    case 1: return add_join();
    case 2: case 3: case 4: return free_ends ? add_stencil(false) : add_ragged();
    case 5: return free_ends ? add_stencil(true) : add_join();
    case 6: return add_blocks();
    case 7: return add_totals();
    case 8: return add_running_sum();
    case 9: case 10: case 11: return free_ends ? add_steps() : add_map();
    default: return add_ragged();
  }
  // clang-format on
}

void RandomJob::add_indices() {
  features_.insert("indices");
  length_is_exact_ = true;
  Values values(items_);
  std::iota(values.begin(), values.end(), 0);
  dense_.push_back({job_.map("narrow", Narrow{}, job_.indices(items_)), 1, values});
}

void RandomJob::add_map() {
  features_.insert("map");
  Dense a = pick();
  Dense b = pick();
  if (b.width != a.width || b.every != a.every) b = a;
  a.channel = job_.map("map", Mix{}, a.channel, b.channel);
  std::transform(a.values.begin(), a.values.end(), b.values.begin(), a.values.begin(), Mix{});
  a.takes_halo = a.takes_halo && b.takes_halo;
  dense_.push_back(a);
}

void RandomJob::add_join() {
  const Dense a = pick();
  const Dense b = pick();
  // The larger table has no pinned copy, and goes through the ring.
  const Values table = noise(choose_.among({7U, 7U, 7U, 17'000U}));
  Dense& out = derive(a, choose_.between(1, 4), a.every);
  out.takes_halo = a.takes_halo && b.takes_halo;
  const bool kept = choose_.one_in(3);
  if (kept) features_.insert("kept table");
  const Rates of_b{b.every, a.every};
  add(a.every == b.every ? "join" : "join of rates", Join{of_b}, reads(a.channel), reads(b.channel),
      reads(kept ? job_.resident(keep(table, true)) : job_.resident(table)), writes(out.channel));
  for (std::uint64_t i = 0; i < out.values.size(); ++i) {
    const std::uint64_t item = i / out.width;
    const std::uint64_t column = i % out.width;
    const std::uint64_t beside = item * a.every / b.every;
    const Value mixed = Mix{}(a.values[item * a.width + column % a.width],
                              b.values[beside * b.width + column % b.width]);
    out.values[i] = table[mixed % table.size()] + static_cast<Value>(item + beside);
  }
}

void RandomJob::add_stencil(bool whole_image) {
  const Dense in = pick(true);
  const std::int64_t before = choose_.below(choose_.among({3U, 3U, 30U}));
  const std::int64_t after = choose_.below(choose_.among({3U, 3U, 30U}));
  const auto rule = whole_image ? 0 : choose_.below(3);
  const auto edge = static_cast<Edge>(rule);
  constexpr std::array names{"clamp", "reflect", "constant"};

  Dense& out = derive(in, in.width, in.every);
  auto stage = add(whole_image ? "whole image" : names[rule], Stencil{before, after, whole_image},
                   reads(in.channel, {before, after, edge, edge_constant}), writes(out.channel));
  if (whole_image) stage.whole_image();
  out.values =
      stencil_of(in.values, in.width, {before, after, whole_image}, edge, in.values.size());
}

/// Each item mixes all of the input's that it overlaps, and a halo.
void RandomJob::add_resampling() {
  const bool has_halo = lead_ != Lead::records && !choose_.one_in(3);
  const Dense in = pick(has_halo);
  const bool whole_image = has_halo && choose_.one_in(4);
  const Stencil stencil{has_halo ? choose_.below(9) : 0,
                        has_halo ? choose_.below(9) : 0,
                        whole_image,
                        {in.every, any_rate()}};
  // To pad by reflection takes a halo.
  const Edge edge =
      whole_image
          ? Edge::clamp
          : choose_.among({Edge::clamp, Edge::constant, has_halo ? Edge::reflect : Edge::clamp});

  Dense& out = derive(in, in.width, stencil.rates.out);
  auto stage = add(whole_image ? "resampling of a whole image" : "resampling", stencil,
                   reads(in.channel, {stencil.before, stencil.after, edge, edge_constant}),
                   writes(out.channel));
  if (whole_image) stage.whole_image();
  out.values = stencil_of(in.values, in.width, stencil, edge, out.values.size());
}

void RandomJob::add_steps() {
  const Dense in = pick(true);
  const Dense side = pick(true);
  const bool whole_image = choose_.one_in(6);
  const Stencil stencil{choose_.below(3), choose_.below(3), whole_image};
  const auto edge = static_cast<Edge>(whole_image ? 0 : choose_.below(3));
  // Two reads of one channel must agree on its edge rule.
  const std::int64_t side_halo =
      whole_image || side.channel.id.index == in.channel.id.index ? 0 : choose_.below(3);
  // The most are more than the planner submits at once.
  const std::uint64_t steps =
      items_ < 8 && choose_.one_in(8) ? 600 : choose_.below(choose_.among({5U, 5U, 14U}));
  const Values table = noise(3);

  Dense& out = derive(in, in.width, in.every);
  const char* const kind = whole_image              ? "steps of a whole image"
                           : side.every == in.every ? "steps"
                                                    : "steps beside another rate";
  auto stage = add(kind, TimeStep{stencil, side_halo, {side.every, in.every}},
                   reads(in.channel, {stencil.before, stencil.after, edge, edge_constant}),
                   reads(side.channel, {.after = side_halo}), reads(job_.resident(table)),
                   writes(out.channel));
  stage.steps(steps);
  if (whole_image) stage.whole_image();
  if (choose_.one_in(5)) stage.granule(choose_.between(2, 3));
  out.values = in.values;
  for (std::uint64_t step = 0; step < steps; ++step) {
    out.values = stencil_of(out.values, in.width, stencil, edge, in.values.size());
    for (std::uint64_t i = 0; i < out.values.size(); ++i) {
      const std::uint64_t item =
          std::min(i / in.width * in.every / side.every + static_cast<std::uint64_t>(side_halo),
                   items_at(side.every) - 1);
      out.values[i] += side.values[item * side.width] + table[step % table.size()];
    }
  }
}

/// Leaves the values in the array with chunks of another size, and does not fetch them.
void RandomJob::write_by_another_plan(const Kept<Value>& array, const Values& values,
                                      std::uint64_t width) {
  Pipeline other;
  other.output(other.map("same", Same{}, other.input(values, {.width = width})), array);
  runtime_.run(other, {.chunk = items_ / choose_.between(1, 9) + 1, .staging = false});
  runtime_.trim();
}

void RandomJob::add_blocks() {
  const Dense in = pick();
  const std::uint64_t size = choose_.between(2, 6);
  Dense& out = derive(in, in.width, in.every);
  add("granule", Blocks{size}, reads(in.channel), writes(out.channel)).granule(size);
  for (std::uint64_t i = 0; i < out.values.size(); ++i) {
    const std::uint64_t first = i / in.width / size * size;
    const std::uint64_t last = std::min(first + size, items_at(in.every)) - 1;
    out.values[i] = Mix{}(in.values[first * in.width + i % in.width],
                          in.values[last * in.width + i % in.width]);
  }
}

void RandomJob::add_totals() {
  const Dense in = pick();
  if (choose_.one_in(3)) {
    features_.insert("reduce");
    totals_.push_back({job_.reduce("reduce", Value{0}, std::plus<Value>{}, in.channel),
                       {std::accumulate(in.values.begin(), in.values.end(), Value{0})}});
    return;
  }
  Values bins = noise(choose_.among({13U, 13U, 13U, 17'000U}));
  const auto resident = job_.resident(bins);
  add("accumulates", Tally{}, reads(in.channel), accumulates(resident));
  for (const Value value : in.values) ++bins[value % bins.size()];
  totals_.push_back({resident, bins});
}

void RandomJob::add_running_sum() {
  const Dense in = pick();
  Values state = noise(choose_.one_in(8) && items_ < 30 ? 17'000 : 1);
  const auto carry = job_.resident(state);
  Dense& out = derive(in, in.width, in.every);
  out.takes_halo = false;
  if (choose_.one_in(2)) {
    // The state spans all the stages that are added in between.
    add("reads state", RunningSum{}, reads(in.channel), reads(carry), writes(out.channel));
    last_stages_.emplace_back([this, carry, sums = out.channel] {
      add("writes state", KeepLast{}, reads(sums), writes(carry));
    });
  } else {
    add("updates", RunningSum{}, reads(in.channel), updates(carry), writes(out.channel));
  }
  for (std::size_t i = 0; i < in.values.size(); ++i)
    out.values[i] = state.back() = Mix{}(state.back(), in.values[i]);
  totals_.push_back({carry, state});
}

void RandomJob::add_ragged() {
  const auto kind = jagged_.empty() ? 0 : choose_.below(3);
  if (kind == 0) {
    const Dense in = pick();
    std::vector<Values> records(items_at(in.every));
    const auto out = job_.ragged<Value>({.most = 3, .every = in.every});
    add("dense to ragged", Repeat{}, reads(in.channel), writes(out));
    for (std::uint64_t item = 0; item < records.size(); ++item) {
      const Value value = in.values[item * in.width];
      for (Value k = 0; k < value % 4; ++k) records[item].push_back(value / 4 + k);
    }
    jagged_.push_back({out, records, in.every});
    return;
  }

  const Jagged in = jagged_[choose_.below(jagged_.size())];
  std::vector<Values> records(in.records.size());
  if (kind == 1) {
    const auto out = job_.ragged<Value>(in.channel);
    add("ragged to ragged", KeepOdd{}, reads(in.channel), writes(out));
    for (std::uint64_t item = 0; item < records.size(); ++item) {
      for (const Value value : in.records[item]) {
        if (value % 2 == 1) records[item].push_back(value / 2);
      }
    }
    jagged_.push_back({out, records, in.every});
  } else {
    Dense& out =
        derive({.channel = {}, .width = 1, .values = {}, .takes_halo = false}, 1, in.every);
    add("ragged to dense", Digest{}, reads(in.channel), writes(out.channel));
    for (std::uint64_t item = 0; item < records.size(); ++item) {
      const Values& record = in.records[item];
      out.values[item] = std::accumulate(record.begin(), record.end(), Value{1}, Mix{});
    }
  }
}

}  // namespace sluice::test
