#include <map>
#include <set>

#include "capture/import.hpp"

namespace sluice::capture {

void mark_set_up(Trace& trace, const std::vector<Origin>& origins) {
  using Kind = Operation::Kind;
  const auto manages_memory = [](const Operation& operation) {
    return operation.kind == Kind::allocate || operation.kind == Kind::release;
  };

  // A *pause* is a run of operations in which the device is given no work, other than clearing
  // memory. A site that allocates or frees in more than one pause is in a loop.
  std::vector<std::size_t> pause_of(origins.size());
  std::map<std::uint64_t, std::size_t> first_pause;
  std::set<std::uint64_t> in_a_loop;
  for (std::size_t id = 0, pause = 0; id < origins.size(); ++id) {
    const Operation& operation = trace.operations[id];
    const bool clears = operation.name.find("Memset") != std::string::npos;
    pause_of[id] = pause += origins[id].ran && !clears;
    if (!manages_memory(operation)) continue;
    if (first_pause.try_emplace(origins[id].site, pause).first->second != pause)
      in_a_loop.insert(origins[id].site);
  }

  std::set<std::size_t> pauses_that_allocate;
  for (std::size_t id = 0; id < origins.size(); ++id) {
    Operation& operation = trace.operations[id];
    if (!manages_memory(operation) || in_a_loop.contains(origins[id].site)) continue;
    operation.set_up = true;
    if (operation.bytes > 0) pauses_that_allocate.insert(pause_of[id]);
  }
  // The host's code around an allocation is most likely filling the new memory.
  for (std::size_t id = 0; id < origins.size(); ++id) {
    Operation& operation = trace.operations[id];
    if (operation.kind == Kind::host_access && pauses_that_allocate.contains(pause_of[id]))
      operation.set_up = true;
  }
}

}  // namespace sluice::capture
