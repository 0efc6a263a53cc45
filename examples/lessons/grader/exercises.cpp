#include "grader/exercises.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <sluice/error.hpp>
#include <sluice/trace/order.hpp>

namespace course {
namespace {

using Kind = sluice::Operation::Kind;

bool has_stream_per_engine(const sluice::Trace& trace) {
  std::map<std::uint32_t, Kind> kinds;
  return std::ranges::all_of(trace.operations, [&](const sluice::Operation& operation) {
    const Kind kind = operation.kind;
    if (kind != Kind::upload && kind != Kind::kernel && kind != Kind::download) return true;
    return kinds.try_emplace(operation.lane, kind).first->second == kind;
  });
}

bool stages_in_little_memory(const sluice::Trace& trace) {
  std::uint64_t pinned = 0;
  std::uint64_t uploaded = 0;
  for (const auto& operation : trace.operations) {
    if (operation.memory != sluice::Memory::pinned) continue;
    if (operation.kind == Kind::allocate) pinned += operation.bytes;
    if (operation.kind == Kind::upload) uploaded += operation.bytes;
  }
  return pinned > 0 && pinned <= uploaded / 2 &&
         std::ranges::none_of(trace.operations, sluice::is_pageable_copy);
}

constexpr std::array exercises{
    Exercise{.number = 3, .speedup = 1.3},
    Exercise{.number = 4, .speedup = 1.9},
    Exercise{.number = 5, .speedup = 1.3, .profile = "single-queue"},
    Exercise{.number = 6,
             .speedup = 1.9,
             .rule = "each stream holds only uploads, only kernels or only downloads",
             .keeps_rule = has_stream_per_engine},
    Exercise{.number = 7,
             .speedup = 1.2,
             .job = {.input = sluice::Memory::pageable},
             .rule = "all uploads come from pinned buffers that hold at most half of the input",
             .keeps_rule = stages_in_little_memory},
    Exercise{.number = 8, .speedup = 1.9},
    Exercise{.number = 9, .speedup = 2.1},
    Exercise{.number = 10, .speedup = 1.7, .verify = verify_smoothed},
};

}  // namespace

const Exercise& find_exercise(int number) {
  const auto* const found = std::ranges::find(exercises, number, &Exercise::number);
  if (found != exercises.end()) return *found;
  throw sluice::InputError("there is no exercise " + std::to_string(number) +
                           "; choose one from 3 to 10");
}

}  // namespace course
