#include "pipeline/run/source_buffer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace sluice::detail {

InputError overflow_of(const ChannelSpec& channel, std::uint64_t values, std::uint64_t room) {
  return InputError(fmt::format(
      "it has {} values for \"{}\", which has room for {}; set that channel's .most to at least {}",
      values, channel.name, room,
      divide_up(values, std::max<std::uint64_t>(room / channel.width, 1))));
}

std::byte* SourceBuffer::item(std::int64_t own) const {
  return plan_.slots.item(channel_, Side::host, chunk_, first_, own);
}

std::uint64_t* SourceBuffer::offset(std::int64_t own) const {
  return plan_.slots.offsets(channel_, Side::host, chunk_) +
         (static_cast<std::uint64_t>(own) - spec_.items_in(first_));
}

std::span<std::byte> SourceBuffer::values() const {
  return plan_.slots.values(channel_, Side::host, chunk_);
}

std::uint64_t SourceBuffer::add_accesses(Span items, bool writes, Accesses& accesses) const {
  const Span own = items.at_rate(spec_.every);
  const auto bytes =
      spec_.ragged ? values() : std::span(item(own.first), own.size() * spec_.item_bytes());
  accesses.push_back({bytes.data(), bytes.size(), writes});
  if (spec_.ragged)
    accesses.push_back({offset(own.first), (own.size() + 1) * sizeof(std::uint64_t), writes});
  return bytes.size();
}

void SourceBuffer::take_over(Span items, const SourceBuffer& previous) const {
  const Span own = items.at_rate(spec_.every);
  if (own.size() == 0) return;
  if (!spec_.ragged) {
    std::memmove(item(own.first), previous.item(own.first), own.size() * spec_.item_bytes());
    return;
  }
  const std::uint64_t start = *previous.offset(own.first);
  std::memmove(values().data(), previous.values().data() + start * spec_.value.bytes,
               (*previous.offset(own.end) - start) * spec_.value.bytes);
  for (std::int64_t i = own.first; i <= own.end; ++i) *offset(i) = *previous.offset(i) - start;
}

Binding SourceBuffer::open_view(Span items) {
  const Span own = items.at_rate(spec_.every);
  const auto first = static_cast<std::uint64_t>(own.first);
  if (!spec_.ragged) return {item(own.first), spec_.width, own.size(), first};
  // The view's offsets start from 0, as every writer's do, until it is closed.
  used_ = first == spec_.items_in(first_) ? 0 : *offset(own.first);
  *offset(own.first) = *offset(own.end) = 0;
  return {values().data() + used_ * spec_.value.bytes,
          plan_.footprint.channels[channel_].capacity - used_, own.size(), first,
          offset(own.first)};
}

void SourceBuffer::close_view(Span items) const {
  if (!spec_.ragged) return;
  const Span own = items.at_rate(spec_.every);
  if (used_ != 0) {
    for (std::uint64_t& one : std::span(offset(own.first), own.size() + 1)) one += used_;
  }
  const std::uint64_t room = plan_.footprint.channels[channel_].capacity;
  if (*offset(own.end) > room) throw overflow_of(spec_, *offset(own.end), room);
}

}  // namespace sluice::detail
