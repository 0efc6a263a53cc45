// The kit's kernels on the stand-in. kit/kernels.cu is their twin for a real GPU.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "kit/requests.hpp"
#include "kit/scramble.hpp"
#include "stand_in/machine.hpp"
#include "support/model.hpp"

namespace kit {
namespace {

using namespace course::stand_in;

struct Argument {
  const char* name;
  const Value* data;
  std::size_t items;
  bool writes = false;
};

struct Launch {
  const char* name;
  std::vector<Argument> arguments;
  std::function<void()> body;
  /// The blocks of its grid.
  std::size_t blocks;
  double operations = 0;
};

/// Why a kernel on that GPU may not touch the argument. Empty if it may.
std::string fault_in(Machine& machine, const Argument& argument, std::uint32_t device) {
  const Allocation* const allocation = machine.allocation_at(argument.data);
  if (allocation == nullptr)
    return fmt::format("`{}` points to ordinary memory, or to memory that is freed", argument.name);
  if (machine.allocation_at(argument.data + argument.items - 1) != allocation)
    return fmt::format("{} items from `{}` pass the end of its allocation", argument.items,
                       argument.name);
  if (allocation->memory == sluice::Memory::device && allocation->device != device)
    return fmt::format("`{}` points to the memory of another GPU", argument.name);
  return {};
}

void launch(const Launch& what, cudaStream_t handle) {
  if (what.blocks == 0) return;
  call(what.name, [&](Machine& machine) {
    StreamState& stream = machine.stream(handle);
    require(stream.stream.device().index() == machine.device().index(),
            cudaErrorInvalidResourceHandle,
            "the stream belongs to another GPU than the current one; call cudaSetDevice");
    // A kernel with a block for each multiprocessor fills the GPU. A smaller one is slower by as
    // much.
    const double share = std::min(1.0, static_cast<double>(what.blocks) / multiprocessors);
    sluice::Kernel kernel{
        .name = what.name, .on_cpu = what.body, .cost = {.operations = what.operations / share}};
    // Pinned memory is within a kernel's reach too, but over the link.
    std::array<std::uint64_t, 2> over_link{};
    for (const auto& [name, data, items, writes] : what.arguments) {
      kernel.accesses.push_back({data, items * sizeof(Value), writes});
      if (machine.device().memory_of(data, 1) == sluice::Memory::pinned)
        over_link[writes] += items * sizeof(Value);
    }
    const auto issue = [&machine, kernel, arguments = what.arguments](const sluice::Stream& on) {
      for (const Argument& argument : arguments) {
        const std::string fault = fault_in(machine, argument, on.device().index());
        if (!fault.empty()) return machine.fault(fault);
      }
      on.launch(kernel);
    };
    machine.enqueue(stream, {issue, [=](sluice::Operation& operation) {
                               operation.share = share;
                               operation.link_up = over_link[0];
                               operation.link_down = over_link[1];
                             }});
  });
}

std::size_t blocks_for(std::size_t n) { return sluice::divide_up(n, 256); }

void launch_work(const char* name, Value* out, const Value* in, std::size_t n, std::size_t blocks,
                 cudaStream_t stream) {
  launch({name,
          {{"in", in, n}, {"out", out, n, true}},
          [=] { std::transform(in, in + n, out, scrambled); },
          blocks,
          course::modelled_rounds() * static_cast<double>(n)},
         stream);
}

}  // namespace

void work(Value* out, const Value* in, std::size_t n, cudaStream_t stream) {
  launch_work("work", out, in, n, blocks_for(n), stream);
}

void narrow_work(Value* out, const Value* in, std::size_t n, cudaStream_t stream) {
  launch_work("narrow_work", out, in, n, n == 0 ? 0 : narrow_blocks, stream);
}

void add(Value* out, const Value* a, const Value* b, std::size_t n, cudaStream_t stream) {
  launch({"add",
          {{"a", a, n}, {"b", b, n}, {"out", out, n, true}},
          [=] { std::transform(a, a + n, b, out, std::plus{}); },
          blocks_for(n)},
         stream);
}

void add_up(Value* total, const Value* in, std::size_t n, cudaStream_t stream) {
  launch({"add_up",
          {{"in", in, n}, {"total", total, 1, true}},
          [=] { *total = std::accumulate(in, in + n, *total); },
          blocks_for(n)},
         stream);
}

void await_arrival(double ms) {
  // Meanwhile the other threads would make their calls, so they get some turns.
  for (int turn = 0; turn < 16; ++turn) const course::Watch::Call pass;
  call("next_request", [&](Machine& machine) { machine.spend(arrival_name, ms); });
}

void note_reply(const Request& request) {
  call("reply", [&](Machine& machine) {
    machine.spend(reply_name, 0, {{request.out, request.n * sizeof(Value), false}});
  });
}

}  // namespace kit
