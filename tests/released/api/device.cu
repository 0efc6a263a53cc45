// Written against release 0.1.0. Later releases may add files here, and never edit this one.

#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>

#include <sluice/sluice.hpp>

using namespace sluice;

namespace {

struct Fill {
  int* values;

  SLUICE_FN void operator()(std::uint64_t i) const { values[i] = static_cast<int>(i); }
};

#ifdef __CUDACC__
__global__ void nothing() {}
#else
void nothing() {}
#endif

}  // namespace

TEST_CASE("units, errors and the log") {
  CHECK(parse_size("1.5 GiB") == 1_GiB + 512_MiB);
  CHECK(format_size(2_KiB) == "2 KiB");
  CHECK(divide_up(7, 2) + round_up(7, 2) + checked_product(2, 3, "six") + Count() == 18);
  CHECK(blocks(257, 256) == 2);
  CHECK_THROWS_AS(Count(-1), InputError);

  const Error& error = DeviceLost("gone");
  CHECK((error.what() + error.stage() == "gone" && !error.chunk()));
  static_assert(std::derived_from<OutOfMemory, DeviceError> && std::derived_from<Cancelled, Error>);
  for (const auto level : {LogLevel::debug, LogLevel::info, LogLevel::off, LogLevel::warning})
    set_log_level(level);
}

TEST_CASE("devices and memory") {
  const std::vector<Device> two =
      Device::open(DeviceOptions{.backend = Backend::cpu, .devices = {0, 1}, .shuffle = 1});
  CHECK(two.at(1).index() == 1);
  CHECK(to_string(two[0].backend()) == "cpu");

  const Device device;
  const DeviceProperties& about = device.properties();
  CHECK((!about.name.empty() && about.ordinal >= 0 && about.copy_engines > 0));
  CHECK((about.architecture * about.multiprocessors > 0) == (device.backend() == Backend::cuda));
  CHECK((about.numa_node.value_or(0) >= 0 && device.free_memory() <= about.memory));

  Buffer<int> buffer;
  buffer = Buffer<int>(device, 1024, BufferOptions{.memory = Memory::pageable, .name = "b"});
  buffer[1023] = 7;
  CHECK((*(buffer.end() - 1) == 7 && buffer.begin() == buffer.span().data()));
  static_assert(Contiguous<Buffer<int>> && Borrowed<Buffer<int>&> && !Borrowed<Buffer<int>>);
  const ScopedPin pin(device, buffer.span(0, 1024));
  CHECK(device.memory_of(buffer.data(), bytes_of(buffer)) == Memory::pinned);
  CHECK(to_string(Memory::managed) != to_string(Memory::partly_pinned));

  const PinnedVector<int> pinned(buffer.size(), 0, PinnedAllocator<int>(device));
  CHECK(pinned.get_allocator().device().backend() == device.backend());
  const MemoryUse use = device.memory_use(Memory::pinned);
  CHECK((use.allocations == 1 && use.bytes == 4096 && use.peak_bytes == 4096));
}

TEST_CASE("the installation and occupancy") {
  const Installation found = inspect_installation();
  const Facts& versions = found.versions;
  CHECK((Device::gpus() == 0 || (!versions.empty() && !found.gpus.empty())));
  for (const Problem& problem : found.problems)
    CHECK_FALSE((problem.text.empty() || problem.cure.empty()));

  const Launch launch = launch_of("nothing", nothing, 128, 16);
  CHECK((launch.name == "nothing" && launch.kernel != nullptr));
  CHECK(launch.block_size + launch.shared_bytes == 144);
  const Device device;
  if (device.backend() == Backend::cpu) {
    CHECK_THROWS_AS(occupancy(device, launch), InputError);
    return;
  }
  const Occupancy full = occupancy(device, launch);
  CHECK((full.registers >= 0 && full.shared_bytes >= 16 && full.blocks > 0 && full.share > 0));
  CHECK_FALSE(full.limit.empty());
}

TEST_CASE("streams, events and their trace") {
  const Device device;
  const Buffer<int> there(device, 8, {.name = "there"});
  const Buffer<int> here(device, 8, {Memory::pinned});
  const Stream first(device, StreamOptions{.name = "first", .blocking = true});
  const Stream second(device);
  Event start(device, EventOptions{.timed = true});
  Event filled(first.device(), {.timed = true});
  const CudaStream stream = first.handle();
  const CudaEvent event = filled.handle();
  CHECK((stream != nullptr && event != nullptr && filled.device().index() == 0));
  CHECK((first.name() == "first" && first.kind() == Lane::Kind::blocking_stream));

  Recording recording(device, RecordingOptions{.most_operations = 100});
  const Access access = writes(there);
  CHECK((access.data == there.data() && access.bytes == 32 && access.writes));
  const Kernel fill =
      each("fill", 8, Fill{there.data()}, Accesses{access}, Cost{.operations = 8, .bytes = 32});
  first.record(start);
  first.launch(Kernel{fill.name, fill.on_gpu, fill.on_cpu, fill.accesses, fill.cost});
  first.record(filled);
  second.wait(filled);
  second.copy(here, there);
  second.copy(Copy{.to = here.data(),
                   .from = there.data() + 1,
                   .bytes = 4,
                   .rows = 4,
                   .to_pitch = 0,
                   .from_pitch = 8});
  second.synchronize();
  host_access(device, "look", {reads(here)});
  filled.synchronize();
  Stream::default_stream(device).synchronize();
  device.synchronize();
  const Trace trace = recording.finish();

  CHECK((filled.done() && std::ranges::equal(here, std::array{1, 3, 5, 7, 4, 5, 6, 7})));
  if (device.backend() == Backend::cuda) CHECK(elapsed_ms(start, filled) >= 0);
  CHECK((trace.times == Trace::Times::measured) == (device.backend() == Backend::cuda));
  CHECK(find_races(trace).empty());
  const auto first_of = [&](Operation::Kind kind) {
    return static_cast<OperationId>(std::ranges::find(trace.operations, kind, &Operation::kind) -
                                    trace.operations.begin());
  };
  const OperationId download = first_of(Operation::Kind::download);
  CHECK(HappensBefore(trace)(first_of(Operation::Kind::kernel), download));
  CHECK_FALSE(predecessors(trace).at(download).empty());
  CHECK_FALSE(is_pageable_copy(trace.operations[download]));
}

TEST_CASE("a trace built by hand, and its race") {
  using enum Operation::Kind;
  const std::array kinds{upload,    download,    device_copy, kernel,   record,
                         wait,      staging,     source,      sink,     host_task,
                         host_wait, device_wait, host_access, allocate, release};
  CHECK(std::ranges::count(kinds, kernel) == 1);
  CHECK(std::ranges::count_if(
            std::array{Lane::Kind::issuer, Lane::Kind::non_blocking_stream,
                       Lane::Kind::default_stream, Lane::Kind::thread, Lane::Kind::workers},
            is_stream) == 2);

  Trace trace{.times = Trace::Times::none, .device = "none", .workers = 1, .dropped = 0};
  trace.buffers = {TracedBuffer{.name = "x", .memory = Memory::device, .address = 64, .bytes = 8}};
  for (const std::uint32_t lane : {1U, 2U}) {
    trace.lanes.push_back(Lane{.kind = Lane::Kind::non_blocking_stream, .name = "s", .device = 0});
    trace.operations.push_back(Operation{
        .kind = kernel,
        .lane = lane,
        .device = 0,
        .name = "k",
        .chunk = lane,
        .bytes = 0,
        .memory = Memory::pinned,
        .cost = {.ms = 1},
        .link_up = 0,
        .link_down = 0,
        .parts = 1,
        .serial = false,
        .accesses = {TracedAccess{.address = 68, .bytes = 4, .writes = true, .buffer = 0}},
        .after = {},
        .where = std::source_location::current(),
        .time = Interval{.start = 0, .end = 0},
        .call = {}});
  }
  const std::vector<Race> races = find_races(trace);
  const Race& race = races.at(0);
  CHECK(race.hazard == Race::Hazard::write_after_write);
  CHECK(Race::Hazard::read_after_write != Race::Hazard::write_after_read);
  CHECK((race.buffer == "x" && race.offset == 4 && race.bytes == 4 && !race.early_wait));
  const Race::Side& later = race.later;
  CHECK((race.earlier.id == 0 && later.kind == kernel && later.name == "k" && later.chunk == 2));
  CHECK((later.lane.name == "s" && later.where.line() > 0));
  std::ostringstream text;
  text << race << races;
  CHECK(text.str().find("\"x\"") != std::string::npos);
}
