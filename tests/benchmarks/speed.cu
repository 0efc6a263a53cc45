// Sluice against hand-written CUDA, and the automatic schedule against the others.
//
//     bench_speed [peers] [balanced] [untouched] [pinned] [pageable]

#include <string>

#include "peers.cuh"
#include "race.cuh"

using namespace sluice;
using namespace sluice::benchmark;

namespace {

constexpr std::size_t gibibyte = 1_GiB / 4;
constexpr int pairs = 31;

struct Balanced {
  unsigned a;
  unsigned c;
  unsigned steps;

  SLUICE_FN unsigned operator()(unsigned x) const {
    for (unsigned i = 0; i < steps; ++i) x = a * x + c;
    return x;
  }
};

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
  print(name + ": pinned over its copies or its kernel alone", times[0],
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
  Contenders rows{planned("Sluice", runtime.prepare(job)),
                  planned("two threads", two.prepare(job)),
                  planned("sync", runtime.prepare(job, {.layout = Layout::sync})),
                  fastest(bouncers),
                  {"host", host_sum}};
  verify_add(plain, gibibyte, rows);
  rows.push_back(planned("pinned", runtime.prepare(add(pinned, gibibyte))));
  const auto times = race(rows, pairs);
  print("add: sync-pageable over overlap-pageable", times[2], times[0], ">= 6");
  print("add: the same with two threads", times[2], times[1], ">= 1.7");
  print("add: pageable over " + rows[3].name, times[0], times[3], "<= 1.05");
  print("add: pageable over pinned", times[0], times[5], "");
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

/// The output is mapped anew for each run, as a large `malloc` is.
void untouched(Runtime& runtime) {
  const Arrays<float> plain(runtime.device(), gibibyte, Memory::pageable);
  using Peer = peers::Map<float, 2, Add>;
  Peer peer(Add{}, gibibyte);
  const std::size_t cores = std::min<std::size_t>(usable_cores(), Peer::most_threads);
  const std::size_t piece = Peer::most_piece / 2;
  const Buffer<float> bounce(runtime.device(), cores * 6 * piece, {Memory::pinned});

  Pipeline job;
  const auto sums =
      job.output(job.map("add", Add{}, job.input(plain.a), job.input(plain.b)), plain.c);
  Plan touched = runtime.prepare(job);
  Plan rebound = runtime.prepare(job);
  const auto into_new_memory = [&](const std::function<void(std::span<float>)>& run) {
    return [&, run] {
      const auto c = std::make_unique_for_overwrite<float[]>(gibibyte);
      const double ms = wall_ms([&] { run({c.get(), gibibyte}); });
      if (!for_all(gibibyte, [&](std::size_t i) { return c[i] == plain.a[i] + plain.b[i]; }))
        throw Error("a run into untouched memory gave a wrong result");
      return ms;
    };
  };
  touched.run();
  const auto times = interleave(
      {[&] { return wall_ms([&] { touched.run(); }); }, into_new_memory([&](std::span<float> c) {
         rebound.bind(sums, c);
         rebound.run();
       }),
       into_new_memory([&](std::span<float> c) {
         peer.bounce_buffers({{plain.a.data(), plain.b.data()}, c.data()}, bounce.data(), cores,
                             piece, false);
       })},
      pairs);
  print("add: into untouched memory over touched", times[1], times[0], "");
  print("add: into untouched memory over bounce buffers", times[1], times[2], "");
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

int main(int argc, char** argv) {
  return run_parts(argc, argv,
                   {{"peers", against_peers},
                    {"balanced", balanced},
                    {"untouched", untouched},
                    {"pinned", [](Runtime& runtime) { sizes(runtime, Memory::pinned); }},
                    {"pageable", [](Runtime& runtime) { sizes(runtime, Memory::pageable); }}});
}
