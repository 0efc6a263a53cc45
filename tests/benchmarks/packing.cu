// What packing gains, and what it costs where it gains nothing.
//
//     bench_packing [sum] [maps] [files]
//
// `files` reads the folder that SLUICE_REAL_DATA names, which real_data.py writes.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <string>

#include "narrowing_peer.cuh"
#include "race.cuh"

using namespace sluice;
using namespace sluice::benchmark;

namespace {

constexpr std::size_t n = 1_GiB / sizeof(std::int32_t);
constexpr int pairs = 31;

/// Random values of so many bits.
void fill(const Buffer<std::int32_t>& values, unsigned bits) {
  on_all_cores(n, [&](std::size_t i) {
    const std::uint64_t mixed = (i + 1) * 0x9e3779b97f4a7c15;
    values[i] =
        static_cast<std::int32_t>((mixed ^ mixed >> 32) * 0xd6e8feb86659fd93 >> (64 - bits));
  });
}

void sum(Runtime& runtime) {
  const Buffer<std::int32_t> values(runtime.device(), n, {Memory::pageable});
  const Buffer<std::int32_t> pinned(runtime.device(), n, {Memory::pinned});
  const Buffer<std::int32_t> on_device(runtime.device(), n);
  const Stream stream(runtime.device());
  std::array<std::int64_t, 1> total{};
  Pipeline job;
  job.output(job.reduce("sum", std::int64_t{0}, std::plus<>{}, job.input(values)), total);
  Runtime two({.threads = 2});
  peers::NarrowedSum peer(usable_cores());

  for (const unsigned bits : {8U, 16U, 22U, 32U}) {
    fill(values, bits);
    Contenders rows{planned("auto", runtime.prepare(job)),
                    planned("off", runtime.prepare(job, {.pack = false})),
                    planned("auto with two threads", two.prepare(job)),
                    planned("off with two threads", two.prepare(job, {.pack = false}))};
    if (bits == 8)
      rows.push_back(
          {"peer", [&] { total[0] = static_cast<std::int64_t>(peer(values.data(), n)); }});
    const std::int64_t expected = std::accumulate(values.begin(), values.end(), std::int64_t{0});
    for (const Contender& row : rows) {
      total[0] = expected + 1;
      row.run();
      if (total[0] != expected) throw Error(row.name + " gave a wrong result");
    }
    rows.push_back({"link", [&] {
                      stream.copy(on_device, pinned);
                      stream.synchronize();
                    }});

    const auto times = race(rows, pairs);
    const std::string name = "sum of " + std::to_string(bits) + "-bit values: ";
    if (bits < 32) {
      print(name + "unpacked over packed", times[1], times[0], bits == 8 ? ">= 1.25" : "");
      print(name + "a pinned upload over packed", times.back(), times[0],
            bits == 8 ? ">= 1.25 on a quiet host" : "");
    } else {
      print(name + "auto over off", times[0], times[1], "<= 1.02");
    }
    if (bits == 8) print(name + "packed over narrowing by hand", times[0], times[4], "");
    print(name + "two threads, auto over off", times[2], times[3], "<= 1.02");
  }
}

struct Churn {
  unsigned steps;

  SLUICE_FN unsigned operator()(std::int32_t value) const {
    auto x = static_cast<unsigned>(value);
    for (unsigned i = 0; i < steps; ++i) x = x * x + 1;
    return x;
  }
};

/// The result is downloaded, and with many steps the kernels keep the widening waiting.
void maps(Runtime& runtime) {
  const Buffer<std::int32_t> values(runtime.device(), n, {Memory::pageable});
  const Buffer<unsigned> results(runtime.device(), n, {Memory::pageable});
  fill(values, 8);
  for (const unsigned steps : {1U, 1400U, 4000U}) {
    const Churn churn{steps};
    std::array<unsigned, 256> expected{};
    for (std::size_t i = 0; i < expected.size(); ++i) expected[i] = churn(static_cast<int>(i));
    Pipeline job;
    job.output(job.map("churn", churn, job.input(values)), results);
    const Contenders rows{planned("auto", runtime.prepare(job)),
                          planned("off", runtime.prepare(job, {.pack = false}))};
    rows[0].run();
    if (!for_all(n, [&](std::size_t i) {
          return results[i] == expected[static_cast<std::size_t>(values[i])];
        }))
      throw Error("the packed map gave a wrong result");
    const auto times = race(rows, pairs);
    print("a map of " + std::to_string(steps) + " steps on 8-bit values: unpacked over packed",
          times[1], times[0], "");
  }
}

/// The sum of a file's values, repeated to 1 GiB.
template <class T>
void sum_of_file(Runtime& runtime, const std::filesystem::path& path) {
  std::vector<T> once(std::filesystem::file_size(path) / sizeof(T));
  if (once.empty() || !std::ifstream(path, std::ios::binary)
                           .read(reinterpret_cast<char*>(once.data()),
                                 static_cast<std::streamsize>(bytes_of(once))))
    throw Error("cannot read values from " + path.string());
  const Buffer<T> values(runtime.device(), 1_GiB / sizeof(T), {Memory::pageable});
  on_all_cores(values.size(), [&](std::size_t i) { values[i] = once[i % once.size()]; });
  std::uint64_t total = 0;
  Pipeline job;
  job.output(job.reduce("sum", total, std::plus<>{}, job.input(values)), total);

  Recording recording(runtime.device());
  runtime.run(job, {.pack = true});
  double sent = 0;
  for (const Operation& operation : recording.finish().operations)
    sent += operation.kind == Operation::Kind::upload ? static_cast<double>(operation.bytes) : 0;
  if (total != std::accumulate(values.begin(), values.end(), std::uint64_t{0}))
    throw Error("the packed sum of " + path.string() + " is wrong");
  const auto times = race({planned("auto", runtime.prepare(job)),
                           planned("off", runtime.prepare(job, {.pack = false}))},
                          pairs);
  const std::string shrinks = "packs by " + std::to_string(1_GiB / sent).substr(0, 4);
  print(path.stem().string() + ": off over auto", times[1], times[0], shrinks.c_str());
}

void files(Runtime& runtime) {
  const char* const folder = std::getenv("SLUICE_REAL_DATA");
  if (folder == nullptr) return void(std::puts("skipped: SLUICE_REAL_DATA is not set"));
  for (const std::filesystem::path& path :
       std::set<std::filesystem::path>(std::filesystem::directory_iterator(folder), {})) {
    if (path.extension() == ".1") sum_of_file<std::uint8_t>(runtime, path);
    if (path.extension() == ".2") sum_of_file<std::uint16_t>(runtime, path);
    if (path.extension() == ".4") sum_of_file<std::uint32_t>(runtime, path);
  }
}

}  // namespace

int main(int argc, char** argv) {
  return run_parts(argc, argv, {{"sum", sum}, {"maps", maps}, {"files", files}});
}
