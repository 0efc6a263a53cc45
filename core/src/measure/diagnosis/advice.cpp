#include "measure/diagnosis/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace sluice {
namespace {

using Kind = Operation::Kind;

struct Words {
  std::string_view name;
  /// {0} is the operation at fault, and {1} the factor by which to change the chunk size.
  std::string_view text;
  std::string_view advice;
};

/// In the order of `Cause`.
constexpr auto words = std::to_array<Words>({
    {"fill and drain", "engines stand idle as a run begins and ends, and no chunk size does better",
     "give one run more data, or join short runs into one"},
    {"chunks too small", "calls and latencies take a large part of each chunk's time",
     "make the chunks about {1} times larger (Schedule::chunk, --chunk)"},
    {"chunks too large", "nothing overlaps the first chunk's upload or the last one's download",
     "make the chunks about {1} times smaller (Schedule::chunk, --chunk), on several streams"},
    {"too few slots", "{0} waits for an earlier chunk to give up its stream or buffers",
     "keep more chunks in flight (Schedule::depth, --depth), with a stream for each or for each "
     "engine (--schedule engines)"},
    {"staging too slow", "the link waits for host threads to copy through the pinned ring",
     "pin the memory (PinnedVector, ScopedPin); more threads (--threads) may win a part of it"},
    {"slow source", "the device waits for {0} to deliver",
     "make the source faster; no schedule can run ahead of it"},
    {"slow sink", "the device waits for {0} to take its results",
     "make the sink faster; no schedule can run ahead of it"},
    {"slow host stage", "the device waits for {0} on the host",
     "give it more threads (--threads), or move it to the device"},
    {"host blocked", "the host issues nothing while {0}",
     "allocate before the run (a stage takes scratch through uses), and wait only at its end"},
    {"pageable copies", "CUDA stages {0} itself, slowly, and holds the host meanwhile",
     "pin the memory (PinnedVector, ScopedPin), or leave Schedule::staging on"},
    {"default stream", "{0} is on the default stream, which takes turns with all blocking streams",
     "issue it on the chunk's own stream"},
    {"issue order", "{0} is ready, but a waiting operation is ahead of it in a hardware queue",
     "issue several chunks' uploads, then their kernels, then their downloads (--schedule "
     "breadth-first), or use no more streams than the device has queues (--streams)"},
    {"serial stage", "{0} carries state, so each chunk waits for the one before",
     "keep in it only the work that needs the state, or let it accumulate instead of update"},
    {"uploaded again", "{0} crosses the link again, unchanged since an earlier run sent it",
     "keep it on the device (Runtime::keep)"},
    // Only a captured program has these two, so their words are in plain_cuda.cpp.
    {"one stream", "", ""},
    {"host computes", "", ""},
});
static_assert(words.size() == static_cast<std::size_t>(Cause::host_computes) + 1);

std::string mention(const Operation& operation) {
  std::string name = operation.name.empty() ? "an operation" : '"' + operation.name + '"';
  const std::string site = site_of(operation);
  return site.empty() ? name : fmt::format("{} ({})", name, site);
}

std::string_view blocking_act(Kind kind) {
  switch (kind) {
    case Kind::allocate:
      return "it allocates";
    case Kind::release:
      return "it waits for the device so as to free";
    case Kind::host_wait:
    case Kind::device_wait:
      return "it waits in";
    case Kind::host_access:
      return "it works on";
    default:
      return "it allocates, synchronises or computes in or just before";
  }
}

}  // namespace

std::string_view to_string(Cause cause) { return words.at(static_cast<std::size_t>(cause)).name; }

void detail::put_in_words(Finding& finding, const Operation& culprit) {
  const double factor = std::max(finding.chunk_factor, 1 / finding.chunk_factor);
  const Words& chosen = words.at(static_cast<std::size_t>(finding.cause));
  std::string subject = mention(culprit);
  if (finding.cause == Cause::blocked_host) {
    subject = fmt::format("{} {}", blocking_act(culprit.kind), subject);
  }
  if (finding.cause == Cause::too_few_slots && culprit.kind == Kind::host_wait)
    subject = "the host";
  finding.where = site_of(culprit);
  finding.text = fmt::format(fmt::runtime(chosen.text), subject, factor);
  finding.advice = fmt::format(fmt::runtime(chosen.advice), subject, factor);
}

}  // namespace sluice
