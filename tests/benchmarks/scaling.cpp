// Prints the tables of docs/scaling.md. It needs no GPU: every time is simulated.
//
//     bench_scaling [PROFILE]

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include <sluice/sluice.hpp>

namespace {

using namespace sluice;
using namespace sluice::literals;

constexpr std::uint64_t job_bytes = 1_GiB;
constexpr std::uint64_t width = 1024;

struct Job {
  const char* name;
  Memory memory;
  /// The kernel's time for the whole job.
  double kernel_ms;
  bool downloads = true;
};

/// The tables are for data that does not pack. Only ordinary memory is ever packed.
void make_unpackable(const Job& job, std::span<std::byte> data) {
  if (job.memory != Memory::pageable) return;
  std::vector<std::byte> noise(1_MiB);
  std::mt19937 random(1);
  for (std::byte& one : noise) one = static_cast<std::byte>(random());
  for (std::size_t at = 0; at < data.size(); at += noise.size())
    std::ranges::copy(noise, &data[at]);
}

Trace trace_of(const Job& job, std::size_t devices) {
  std::vector<int> numbers(devices);
  std::iota(numbers.begin(), numbers.end(), 0);
  Runtime runtime({.backend = Backend::cpu, .devices = numbers, .threads = 16});
  // In place, which halves the memory that this program needs and changes no time.
  const Buffer<std::byte> data(runtime.device(), job_bytes, {.memory = job.memory});
  Pipeline pipeline;
  const auto in = pipeline.input(data, {.width = width});
  const auto out = pipeline.channel<std::byte>({.width = width});
  const auto idle = [](Chunk&, Rows<const std::byte>, Rows<std::byte>) {};
  pipeline.stage("work", reads(in), writes(out), idle)
      .on_cpu(idle)
      .cost({.ms = job.kernel_ms * width / job_bytes});
  if (job.downloads) pipeline.output(out, data);

  make_unpackable(job, data.span());
  Plan plan = runtime.prepare(pipeline);
  // The first run may allocate.
  if (job.memory == Memory::pageable) plan.run();
  // That run has overwritten the input with what the idle kernel left.
  make_unpackable(job, data.span());
  Recording recording(runtime.device());
  plan.run();
  return recording.finish();
}

double ms_of(const Trace& trace, const Profile& profile) {
  return extent(simulate(trace, profile)).length();
}

/// The resource whose doubling gains most.
const char* limit_of(const Trace& trace, const Profile& profile) {
  struct Resource {
    const char* name;
    double factor;
    std::vector<Figure Profile::*> figures;
  };
  static const Resource resources[] = {
      {"links",
       2,
       {&Profile::upload_gb_s, &Profile::download_gb_s, &Profile::duplex_upload_gb_s,
        &Profile::duplex_download_gb_s}},
      {"host memory", 2, {&Profile::host_memory_gb_s}},
      {"staging", 2, {&Profile::thread_copy_gb_s, &Profile::host_copy_gb_s}},
      {"issuer", 0.5, {&Profile::copy_call_us, &Profile::launch_call_us, &Profile::event_call_us}},
  };
  // A declared time is in no profile: it is the limit if nothing else gains a tenth.
  const char* limit = "kernels";
  double best = ms_of(trace, profile) / 1.1;
  for (const Resource& resource : resources) {
    Profile better = profile;
    for (const auto figure : resource.figures) (better.*figure).value *= resource.factor;
    if (const double ms = ms_of(trace, better); ms < best) {
      best = ms;
      limit = resource.name;
    }
  }
  return limit;
}

void print_devices(const Profile& profile) {
  fmt::print("Simulated: 1 GiB on profile {}, host memory {:.0f} GB/s, 16 threads\n\n",
             profile.name, profile.host_memory_gb_s.value);
  fmt::print("| job | 1 device | 2 | 3 | 4 | 6 | 8 |\n|---|---|---|---|---|---|---|\n");
  for (const Job& job : {Job{"pinned, up and down", Memory::pinned, 0},
                         Job{"pinned, up only", Memory::pinned, 0, false},
                         Job{"pinned, a 200 ms kernel", Memory::pinned, 200},
                         Job{"ordinary memory, up and down", Memory::pageable, 0}}) {
    fmt::print("| {} |", job.name);
    double alone = 0;
    for (const std::size_t devices : {1U, 2U, 3U, 4U, 6U, 8U}) {
      const Trace trace = trace_of(job, devices);
      const double ms = ms_of(trace, profile);
      if (devices == 1) alone = ms;
      fmt::print(" {}, {} |",
                 devices == 1 ? fmt::format("{:.1f} ms", ms) : fmt::format("{:.1f}×", alone / ms),
                 limit_of(trace, profile));
    }
    fmt::print("\n");
  }
}

/// The model knows one node. All that lies between nodes is assumed, here.
void print_nodes(const Profile& profile) {
  constexpr double gib = 1024;
  constexpr double start_s = 2;
  constexpr double network_gb_s = 25;
  constexpr double storage_gb_s = 400;
  // A run has nine exchanges of two collectives, each of log2(nodes) steps.
  constexpr double exchanges_s = 9 * 2 * 20e-6;
  constexpr double moved_gb = 2 * gib * job_bytes / 1e9;

  fmt::print("\nSimulated: 1 TiB from file to file, one device a node\n\n");
  fmt::print("| job | 1 node | 4 | 16 | 64 | 256 | 1024 |\n|---|---|---|---|---|---|---|\n");
  for (const Job& job : {Job{"a light kernel", Memory::pageable, 0},
                         Job{"a kernel of 2 s a GiB", Memory::pageable, 2000}}) {
    const Trace trace = trace_of(job, 1);
    const double node_s = ms_of(trace, profile) / 1e3 * gib;
    const char* const node_limit = limit_of(trace, profile);
    fmt::print("| {} |", job.name);
    double alone = 0;
    for (const double nodes : {1, 4, 16, 64, 256, 1024}) {
      using Time = std::pair<double, std::string_view>;
      const Time work = std::max({Time{node_s / nodes, node_limit},
                                  Time{moved_gb / nodes / network_gb_s, "network"},
                                  Time{moved_gb / storage_gb_s, "storage"}});
      const double s = start_s + exchanges_s * std::log2(nodes) + work.first;
      if (nodes == 1) alone = s;
      fmt::print(" {}, {} |",
                 nodes == 1 ? fmt::format("{:.0f} s", s) : fmt::format("{:.1f}×", alone / s),
                 work.first > start_s ? work.second : "start-up");
    }
    fmt::print("\n");
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const Profile profile = Profile::load(argc > 1 ? argv[1] : "h200");
  print_devices(profile);
  print_nodes(profile);
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_scaling: {}\n", error.what());
  return 1;
}
