// The mistakes that only the stream level allows.
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/device/stream.hpp>

#include "planted.hpp"

using namespace sluice;
using namespace sluice::test;

namespace {

enum class Mistake { none, synchronises, waits_for_device, allocates, default_stream, pageable };

Diagnosis run_with(Mistake mistake) {
  constexpr std::uint64_t chunks = 64, size = 512_KiB, slots = 4;
  const Device device({.backend = Backend::cpu});
  const Memory memory = mistake == Mistake::pageable ? Memory::pageable : Memory::pinned;
  const Buffer<std::byte> host(device, chunks * size, {.memory = memory});
  const Buffer<std::byte> near(device, slots * size);
  const Stream legacy = Stream::default_stream(device);
  std::vector<Stream> streams;
  while (streams.size() < slots) streams.emplace_back(device, StreamOptions{.blocking = true});
  const Kernel work{.name = "work", .on_cpu = [] {}, .cost = {.ms = 0.05}};

  return diagnose_run(device, Profile::named("t4"), [&] {
    for (std::uint64_t chunk = 0; chunk < chunks; ++chunk) {
      const Stream& stream = streams[chunk % slots];
      const auto slot = near.span(chunk % slots * size, size);
      Buffer<std::byte> scratch;
      if (mistake == Mistake::allocates) scratch = {device, size, {.name = "scratch"}};
      stream.copy(slot, host.span(chunk * size, size));
      (mistake == Mistake::default_stream ? legacy : stream).launch(work);
      stream.copy(host.span(chunk * size, size), slot);
      if (mistake == Mistake::synchronises) stream.synchronize();
      if (mistake == Mistake::waits_for_device) device.synchronize();
    }
    device.synchronize();
  });
}

}  // namespace

TEST_CASE("each mistake in a loop over streams is the first finding") {
  const Diagnosis tuned = run_with(Mistake::none);
  CHECK_MESSAGE(tuned.findings.empty(), text(tuned));
  const auto check = [&](Mistake mistake, Cause cause, std::string_view names) {
    const Diagnosis planted = run_with(mistake);
    check_first(planted, cause, names);
    check_gain(planted, tuned);
  };
  check(Mistake::synchronises, Cause::blocked_host, "streams.cpp");
  check(Mistake::waits_for_device, Cause::blocked_host, "streams.cpp");
  check(Mistake::allocates, Cause::blocked_host, "scratch");
  check(Mistake::default_stream, Cause::default_stream, "\"work\"");
  check(Mistake::pageable, Cause::pageable_copies, "streams.cpp");
}
