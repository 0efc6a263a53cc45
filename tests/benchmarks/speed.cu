// Sluice against hand-written CUDA, and the automatic schedule against the others.
//
//     bench_speed [peers] [balanced] [pinned] [pageable]

#include <cstdio>
#include <set>
#include <string>

#include <sluice/measure/timing.hpp>
#include <sluice/sluice.hpp>

#include "all_cores.hpp"
#include "peers.cuh"

using namespace sluice;

namespace {

constexpr std::size_t gibibyte = 1_GiB / 4;
constexpr int pairs = 31;

struct Add {
  SLUICE_FN float operator()(float a, float b) const { return a + b; }
};

struct Balanced {
  unsigned a;
  unsigned c;
  unsigned steps;

  SLUICE_FN unsigned operator()(unsigned x) const {
    for (unsigned i = 0; i < steps; ++i) x = a * x + c;
    return x;
  }
};

struct Contender {
  std::string name;
  std::function<void()> run;
};
using Contenders = std::vector<Contender>;

Contender planned(std::string name, Plan plan) {
  return {std::move(name), [plan]() mutable { plan.run(); }};
}

std::vector<Timing> race(const Contenders& contenders, int rounds) {
  std::vector<std::function<double()>> calls;
  for (const Contender& contender : contenders) {
    contender.run();
    calls.emplace_back([&] { return wall_ms(contender.run); });
  }
  return interleave(calls, rounds);
}

/// Chosen in rounds of its own, so that the ratio is not taken against a lucky draw.
Contender fastest(const Contenders& contenders, int rounds = 5) {
  const auto times = race(contenders, rounds);
  return contenders[static_cast<std::size_t>(
      std::ranges::min_element(times, {}, &Timing::median_ms) - times.begin())];
}

void print(const std::string& what, const Timing& over, const Timing& under, const char* must) {
  const Ratio ratio = ratio_of_pairs(over.samples_ms, under.samples_ms);
  std::printf("%-62s %8.4g / %8.4g ms  %6.3f (%.3f to %.3f)  %s\n", what.c_str(), over.median_ms,
              under.median_ms, ratio.median, ratio.interval->low, ratio.interval->high, must);
  std::fflush(stdout);
}

/// Three arrays for c = f(a, b), in one kind of memory.
template <class T>
struct Arrays {
  Arrays(const Device& device, std::size_t n, Memory memory)
      : a(device, n, {memory}), b(device, n, {memory}), c(device, n, {memory}) {
    on_all_cores(n, [&](std::size_t i) {
      a[i] = static_cast<T>(i * 2654435761U >> 8 & 0xFFFFF);
      b[i] = static_cast<T>(i % 9973);
      c[i] = 0;
    });
  }

  /// Runs each contender on a spoiled output, and throws unless c[i] is then `expected(i)`.
  template <class F>
  void verify(const Contenders& contenders, std::size_t n, F expected) const {
    for (const Contender& contender : contenders) {
      on_all_cores(n, [&](std::size_t i) { c[i] = expected(i) + 1; });
      contender.run();
      if (!for_all(n, [&](std::size_t i) { return c[i] == expected(i); }))
        throw Error(contender.name + " gave a wrong result");
    }
  }

  Buffer<T> a;
  Buffer<T> b;
  Buffer<T> c;
};

Pipeline add(const Arrays<float>& arrays, std::size_t n) {
  Pipeline job;
  job.output(job.map("add", Add{}, job.input(arrays.a.span(0, n)), job.input(arrays.b.span(0, n))),
             arrays.c.span(0, n));
  return job;
}

void verify_add(const Arrays<float>& arrays, std::size_t n, const Contenders& contenders) {
  arrays.verify(contenders, n, [&](std::size_t i) { return arrays.a[i] + arrays.b[i]; });
}

template <class Peer, class Verify>
void against_pinned_peers(const std::string& name, const Plan& plan, Peer& peer,
                          const typename Peer::Arrays& pinned, Verify verify) {
  Contenders peers{{"zero copy", [&] { peer.zero_copy(pinned); }}};
  Contenders floors{{"", [&] { peer.copies_alone(pinned, 1); }}};
  for (std::size_t chunks = 16; chunks <= 512; chunks *= 2) {
    const std::string count = ", " + std::to_string(chunks) + " chunks";
    peers.push_back(
        {"a stream per engine" + count, [&, chunks] { peer.stream_per_engine(pinned, chunks); }});
    peers.push_back({"four streams" + count, [&, chunks] { peer.four_streams(pinned, chunks); }});
    floors.push_back({"", [&, chunks] { peer.copies_alone(pinned, chunks); }});
  }
  const Contenders finalists{
      planned("Sluice", plan), fastest(peers), fastest(floors), {"", [&] { peer.kernel_alone(); }}};
  verify({finalists[0], finalists[1]});
  const auto times = race(finalists, pairs);
  print(name + ": pinned over " + finalists[1].name, times[0], times[1], "<= 1.02");
  print(name + ": pinned over the floor", times[0],
        times[times[2].median_ms > times[3].median_ms ? 2 : 3], "<= 1.08");
}

void against_peers(Runtime& runtime) {
  const Arrays<float> pinned(runtime.device(), gibibyte, Memory::pinned);
  const Arrays<float> plain(runtime.device(), gibibyte, Memory::pageable);
  using Peer = peers::Map<float, 2, Add>;
  Peer peer(Add{}, gibibyte);
  against_pinned_peers(
      "add", runtime.prepare(add(pinned, gibibyte)), peer,
      {{pinned.a.data(), pinned.b.data()}, pinned.c.data()},
      [&](const Contenders& contenders) { verify_add(pinned, gibibyte, contenders); });

  const std::size_t cores = std::min<std::size_t>(usable_cores(), Peer::most_threads);
  const Peer::Arrays host{{plain.a.data(), plain.b.data()}, plain.c.data()};
  const Buffer<float> bounce(runtime.device(), cores * 6 * Peer::most_piece, {Memory::pinned});
  Contenders bouncers;
  for (const bool cached : {false, true}) {
    for (std::size_t piece = Peer::most_piece / 8; piece <= Peer::most_piece; piece *= 2) {
      bouncers.push_back(
          {"bounce buffers of " + format_size(4 * piece) + (cached ? ", cached" : ", streamed"),
           [&, piece, cached] { peer.bounce_buffers(host, bounce.data(), cores, piece, cached); }});
    }
  }

  const Pipeline job = add(plain, gibibyte);
  Runtime two({.threads = 2});
  const auto host_sum = [&] {
    on_all_cores(gibibyte, [&](std::size_t i) { plain.c[i] = plain.a[i] + plain.b[i]; });
  };
  const Contenders rows{planned("Sluice", runtime.prepare(job)),
                        planned("two threads", two.prepare(job)),
                        planned("sync", runtime.prepare(job, {.layout = Layout::sync})),
                        fastest(bouncers),
                        {"host", host_sum}};
  verify_add(plain, gibibyte, rows);
  const auto times = race(rows, pairs);
  print("add: sync-pageable over overlap-pageable", times[2], times[0], ">= 6");
  print("add: the same with two threads", times[2], times[1], ">= 1.7");
  print("add: pageable over " + rows[3].name, times[0], times[3], "<= 1.05");
  print("add: pageable over all cores with no GPU", times[0], times[4], "");

  // Neither side is charged for freeing.
  const auto first =
      interleave({[&] {
                    std::optional<Peer> fresh;
                    return wall_ms([&] { fresh.emplace(Add{}, gibibyte).synchronous(host); });
                  },
                  [&] {
                    std::optional<Runtime> fresh;
                    return wall_ms([&] { fresh.emplace().run(job); });
                  }},
                 pairs);
  print("add: first runs, synchronous over Sluice", first[0], first[1], ">= 2.5");
}

void balanced(Runtime& runtime) {
  const Arrays<unsigned> pinned(runtime.device(), gibibyte, Memory::pinned);
  const Balanced f{1664525, 1013904223, 1400};
  Pipeline job;
  const auto result = job.map("balanced", f, job.input(pinned.a));
  job.cost(result, {.operations = 2.0 * f.steps});
  job.output(result, pinned.c);

  // The steps together are one affine map.
  const unsigned c = f(0);
  const unsigned a = f(1) - c;
  peers::Map<unsigned, 1, Balanced> peer(f, gibibyte);
  against_pinned_peers("balanced", runtime.prepare(job), peer, {{pinned.a.data()}, pinned.c.data()},
                       [&](const Contenders& contenders) {
                         pinned.verify(contenders, gibibyte,
                                       [&](std::size_t i) { return a * pinned.a[i] + c; });
                       });
}

void sizes(Runtime& runtime, Memory memory) {
  const Arrays<float> arrays(runtime.device(), 4 * gibibyte, memory);
  for (std::size_t n = 64_KiB / 4; n <= arrays.a.size(); n *= 4) {
    const Pipeline job = add(arrays, n);
    const Plan automatic = runtime.prepare(job);
    Contenders rows{planned("automatic", automatic),
                    planned("sync", runtime.prepare(job, {.layout = Layout::sync}))};
    if (4 * n >= 16_MiB) {
      Contenders points;
      if (memory == Memory::pinned)
        points.push_back(planned("zero copy", runtime.prepare(job, {.layout = Layout::zero_copy})));
      for (std::size_t chunk = std::max<std::size_t>(n / 1024, 64_KiB);
           chunk <= std::min<std::size_t>(n / 2, 32_MiB); chunk *= 2) {
        const std::string size = format_size(4 * chunk);
        points.push_back(planned(
            size + ", engines", runtime.prepare(job, {.chunk = chunk, .layout = Layout::engines})));
        points.push_back(
            planned(size + ", 4 streams", runtime.prepare(job, {.chunk = chunk, .streams = 4})));
      }
      rows.push_back(fastest(points, n < gibibyte ? 7 : n == gibibyte ? 3 : 1));
    }
    verify_add(arrays, n, {rows[0]});
    const auto times = race(rows, n < 1_MiB ? 301 : pairs);
    const PlanSummary plan = automatic.summary();
    const std::string name =
        format_size(4 * n) + (memory == Memory::pinned ? " pinned" : " pageable");
    const std::string use = "<= 1.05; holds " + format_size(plan.pinned_bytes) + " pinned, " +
                            format_size(plan.device_bytes) + " device";
    print(name + ": automatic over sync", times[0], times[1], use.c_str());
    if (rows.size() > 2)
      print(name + ": automatic over " + rows[2].name, times[0], times[2], "<= 1.10");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::set<std::string> parts(argv + 1, argv + argc);
  const auto wanted = [&](const char* part) { return parts.empty() || parts.contains(part); };
  Runtime runtime({.backend = Backend::cuda});
  std::printf(
      "%s, %u workers. Medians, then the median ratio of interleaved pairs with its 95%% "
      "interval.\n",
      runtime.device().properties().name.c_str(), runtime.threads());
  if (wanted("peers")) against_peers(runtime);
  if (wanted("balanced")) balanced(runtime);
  if (wanted("pinned")) sizes(runtime, Memory::pinned);
  if (wanted("pageable")) sizes(runtime, Memory::pageable);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_speed: %s\n", error.what());
  return 1;
}
