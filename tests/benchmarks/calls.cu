// Jobs whose time goes on calls, against hand-written CUDA.
//
//     bench_calls [chain] [chunks]

#include <string>

#include "peers.cuh"
#include "race.cuh"

using namespace sluice;
using namespace sluice::benchmark;

namespace {

struct Affine {
  SLUICE_FN unsigned operator()(unsigned x) const { return 3 * x + 1; }
};

void chain(Runtime& runtime) {
  constexpr std::size_t maps = 8;
  for (const std::size_t bytes : {4_KiB, 64_KiB, 1_MiB}) {
    const std::size_t n = bytes / sizeof(unsigned);
    const Arrays<unsigned> pinned(runtime.device(), n, Memory::pinned);
    Pipeline job;
    auto values = job.input(pinned.a);
    for (std::size_t i = 0; i < maps; ++i) values = job.map("affine", Affine{}, values);
    job.output(values, pinned.c);

    peers::Map<unsigned, 1, Affine> peer(Affine{}, n);
    const Contenders rows{
        planned("Sluice", runtime.prepare(job)),
        {"a CUDA Graph", peer.chain_as_graph({{pinned.a.data()}, pinned.c.data()}, maps, false)},
        {"a CUDA Graph with zero copy",
         peer.chain_as_graph({{pinned.a.data()}, pinned.c.data()}, maps, true)},
        planned("Sluice with no graph", runtime.prepare(job, {.cuda_graph = false}))};
    // The second time, the plan is a graph.
    for (int time = 0; time < 2; ++time) {
      pinned.verify(rows, n, [&](std::size_t i) {
        unsigned x = pinned.a[i];
        for (std::size_t k = 0; k < maps; ++k) x = Affine{}(x);
        return x;
      });
    }
    const auto times = race(rows, 2001);
    const std::string name = "8 maps on " + format_size(bytes) + " over ";
    print(name + rows[1].name, times[0], times[1], "<= 1.15");
    print(name + rows[2].name, times[0], times[2], "");
    print(name + rows[3].name, times[0], times[3], "");
  }
}

template <class Peer, class Verify>
void in_small_chunks(const std::string& name, Runtime& runtime, const Pipeline& job, Peer& peer,
                     const typename Peer::Arrays& pinned, std::size_t chunk, std::size_t chunks,
                     Verify verify) {
  for (const bool by_engine : {false, true}) {
    Schedule schedule = by_engine ? Schedule{.chunk = chunk, .layout = Layout::engines}
                                  : Schedule{.chunk = chunk, .streams = 4};
    const Plan automatic = runtime.prepare(job, schedule);
    schedule.cuda_graph = false;
    const Contenders rows{planned("Sluice", automatic),
                          planned("Sluice with no graph", runtime.prepare(job, schedule)),
                          {"calls",
                           [&] {
                             by_engine ? peer.stream_per_engine(pinned, chunks)
                                       : peer.four_streams(pinned, chunks);
                           }},
                          {"a CUDA Graph", peer.as_graph(pinned, chunks, by_engine)}};
    verify(rows);
    verify(rows);
    const auto times = race(rows, 101);
    const std::string row = name + (by_engine ? ", engines" : ", 4 streams");
    print(row + " over calls by hand", times[0], times[2], "<= 1.3");
    print(row + ", no graph, over calls by hand", times[1], times[2], "<= 1.3");
    print(row + " over a CUDA Graph by hand", times[0], times[3], "");
  }
}

void chunks(Runtime& runtime) {
  constexpr std::size_t chunk = 32_KiB / sizeof(float);
  constexpr std::size_t count = 512;
  constexpr std::size_t n = count * chunk;
  const Arrays<unsigned> words(runtime.device(), n, Memory::pinned);
  Pipeline job;
  job.output(job.map("affine", Affine{}, job.input(words.a)), words.c);
  peers::Map<unsigned, 1, Affine> of_one(Affine{}, n);
  in_small_chunks("a map in chunks of 32 KiB", runtime, job, of_one,
                  {{words.a.data()}, words.c.data()}, chunk, count, [&](const Contenders& rows) {
                    words.verify(rows, n, [&](std::size_t i) { return Affine{}(words.a[i]); });
                  });

  const Arrays<float> floats(runtime.device(), n, Memory::pinned);
  peers::Map<float, 2, Add> of_two(Add{}, n);
  in_small_chunks("add in chunks of 32 KiB", runtime, add(floats, n), of_two,
                  {{floats.a.data(), floats.b.data()}, floats.c.data()}, chunk, count,
                  [&](const Contenders& rows) { verify_add(floats, n, rows); });
}

}  // namespace

int main(int argc, char** argv) {
  return run_parts(argc, argv, {{"chain", chain}, {"chunks", chunks}});
}
