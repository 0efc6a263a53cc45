#include "watch/access_log.hpp"

#include <algorithm>

namespace course {

void AccessLog::Instruction::close(bool writes) {
  // Millions of scattered accesses would swamp the race checker. Their time still counts.
  constexpr std::size_t most_ranges = 4096;
  const Range& range = open[writes];
  if (!range.watched || entry.accesses.size() == most_ranges) return;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read through it.
  const auto* const data = reinterpret_cast<const void*>(range.begin);
  entry.accesses.push_back({data, range.end - range.begin, writes});
}

void AccessLog::add(const void* instruction, sluice::Access access) {
  const std::lock_guard lock(mutex_);
  auto own = std::ranges::find(instructions_, instruction, &Instruction::address);
  if (own == instructions_.end()) own = instructions_.insert(own, {instruction});
  const auto begin = reinterpret_cast<std::uintptr_t>(access.data);
  const std::uintptr_t end = begin + access.bytes;
  Range& range = own->open[access.writes];
  if (begin <= range.end && end >= range.begin) {
    range = {std::min(range.begin, begin), std::max(range.end, end), range.watched};
  } else {
    own->close(access.writes);
    range = {begin, end, is_watched_(access.data)};
  }
  if (!range.watched) return;
  if (own->entry.bytes == 0) own->entry.stack = Stack::here();
  own->entry.bytes += access.bytes;
}

std::vector<AccessLog::Entry> AccessLog::take() {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> entries;
  for (Instruction& instruction : instructions_) {
    instruction.close(false);
    instruction.close(true);
    if (instruction.entry.bytes > 0) entries.push_back(std::move(instruction.entry));
  }
  instructions_.clear();
  return entries;
}

}  // namespace course
