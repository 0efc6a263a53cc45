// Lesson 7: reusing buffers. See docs/lessons/07_reuse.md.

#include "support/lesson.hpp"

using namespace course;

namespace {

constexpr unsigned chunks = 8;

/// All that one chunk needs while it is in flight.
struct Slot {
  sluice::Device device;
  std::size_t items;
  std::string name;
  sluice::Stream stream{device, {.name = name}};
  sluice::Buffer<Value> d_in{device, items};
  sluice::Buffer<Value> d_out{device, items};
  sluice::Buffer<Value> staging{device, items, {sluice::Memory::pinned, "staging"}};
  sluice::Event uploaded{device};
};

void through_slots(const Job& job, std::span<Slot> slots) {
  for (unsigned i = 0; i < chunks; ++i) {
    const Slot& slot = slots[i % slots.size()];
    const Arrays chunk = job.chunk(i, chunks);
    slot.stream.copy(slot.d_in, chunk.h_in);
    slot.stream.launch(job.kernel(slot.d_out, slot.d_in));
    slot.stream.copy(chunk.h_out, slot.d_out);
  }
}

void through_staging(const Job& job, std::span<Slot> slots, bool forget) {
  for (unsigned i = 0; i < chunks; ++i) {
    Slot& slot = slots[i % slots.size()];
    const Arrays chunk = job.chunk(i, chunks);
    if (!forget) slot.uploaded.synchronize();  // Returns at once in the first round.
    job.host_copy(slot.staging, chunk.h_in);
    slot.stream.copy(slot.d_in, slot.staging);
    slot.stream.record(slot.uploaded);
    slot.stream.launch(job.kernel(slot.d_out, slot.d_in));
    slot.stream.copy(chunk.h_out, slot.d_out);
  }
}

}  // namespace

void teach(Lesson& lesson) {
  Job job(lesson.device);
  const std::size_t items = job.size() / chunks;
  Slot slots[]{
      {job.device, items, "slot 0"}, {job.device, items, "slot 1"}, {job.device, items, "slot 2"}};
  const auto first = [&](std::size_t count) { return std::span(slots).first(count); };

  const Run one = lesson.run("1 slot", job, [&] { through_slots(job, first(1)); });
  const Run two = lesson.run("2 slots", job, [&] { through_slots(job, first(2)); });
  const Run three = lesson.run("3 slots", job, [&] { through_slots(job, first(3)); });
  lesson.show({one, two, three});
  lesson.claim("speedup from 2 slots", one.ms / two.ms, {.least = 1.2, .most = 2.1});
  lesson.claim("speedup from 3 slots", one.ms / three.ms, {.least = 1.3});

  const Run staged = lesson.run("staged", job, [&] { through_staging(job, first(2), false); });
  const Run racy = lesson.run("staged, the wait forgotten", job,
                              [&] { through_staging(job, first(2), true); }, {.racy = true});
  lesson.table({one, two, three, staged, racy});
  std::cout << racy.races << '\n';
  lesson.claim("without the wait, the host may overwrite what an upload still reads",
               !racy.races.empty() && racy.races.front().buffer == "staging" &&
                   racy.races.front().hazard == sluice::Race::Hazard::write_after_read);
}
