// Jobs that change rate or have several links, at 1 GiB: against their floor, and their links
// apart.
//
//     bench_chains [signal] [fir] [chain]

#include <sluice/measure/compare.hpp>

#include "../../examples/signal_chain.cuh"
#include "box/box.hpp"
#include "contest.hpp"
#include "fir/fir.hpp"
#include "maxpool/maxpool.hpp"
#include "race.cuh"
#include "scale/scale.hpp"

using namespace sluice;
using namespace sluice::benchmark;

namespace {

constexpr int pairs = 31;

void against_floor(Runtime& runtime, const std::string& name, const Workload& workload,
                   std::uint64_t input_bytes) {
  const Comparison result = compare(runtime, workload, {.repeat = pairs});
  if (!result.verified()) throw Error(name + " gave a wrong result");
  const Comparison::Row& row = result.row("overlap-pinned");
  print(name + ": over its floor", row.time, result.floor.time, "<= 1.15");
  print(name + ": sync-pinned over overlap-pinned", result.row("sync-pinned").time, row.time, "");
  std::printf("%s: kernels %.2f ms; uploads %.4f times its input\n", name.c_str(),
              result.floor.kernels_ms,
              static_cast<double>(row.upload_bytes) / static_cast<double>(input_bytes));
}

void signal_chain(Runtime& runtime) {
  const Source capture = command::random_input({Type::i16, {1_GiB / 2 + 12'345}}, 1).source;
  Pipeline job;
  std::vector<float> means;
  job.output(mean_spectra(job, capture, std::vector(64, 1.0F / 64)), collect(means));
  against_floor(runtime, "signal chain", job, capture.bytes);
}

void fir(Runtime& runtime) {
  const Array signal{Type::f32, {1_GiB / 4}};
  const Array taps{Type::f32, {64}};
  for (const std::uint64_t every : {1U, 10U}) {
    against_floor(
        runtime, "fir, every " + std::to_string(every),
        {pipelines::fir_program(signal, taps, every),
         {command::random_input(signal, 1).source, command::random_input(taps, 2).source}},
        signal.bytes());
  }
}

void three_links(Runtime& runtime) {
  const Array image{Type::u8, {32768, 32768}};
  const Source source = command::random_input(image, 1).source;
  const std::vector links{pipelines::scale_program(image, {.by = 0.75, .plus = 3}),
                          pipelines::box_program(image), pipelines::maxpool_program(image)};
  against_floor(runtime, "scale,box,maxpool", {chain_programs(links), {source}}, image.bytes());

  const contest::Arrays arrays(runtime.device(), Memory::pinned, {source}, image.bytes());
  const Buffer<std::byte> first(runtime.device(), image.bytes(), {Memory::pinned});
  const Buffer<std::byte> second(runtime.device(), image.bytes(), {Memory::pinned});
  const std::vector<Ports> ports{{arrays.ports.inputs, {write_memory(first)}},
                                 {{read_memory(first)}, {write_memory(second)}},
                                 {{read_memory(second)}, {write_memory(first)}}};
  Steps apart;
  for (std::size_t i = 0; i < links.size(); ++i)
    apart.push_back(links[i].prepare(runtime, {}, ports[i]).front());
  const auto times = race(
      {{"", [&] { run(apart); }}, {"", contest::runner(chain_programs(links), runtime, arrays)}},
      pairs);
  if (!std::ranges::equal(first.span(), arrays.output.span()))
    throw Error("the chain differs from its links apart");
  print("scale,box,maxpool: its links apart over the chain", times[0], times[1], ">= 2.5");
}

}  // namespace

int main(int argc, char** argv) {
  return run_parts(argc, argv, {{"signal", signal_chain}, {"fir", fir}, {"chain", three_links}});
}
