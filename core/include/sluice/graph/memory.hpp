#pragma once

// Memory as a source or a sink.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <sluice/device/access.hpp>
#include <sluice/graph/sink.hpp>
#include <sluice/graph/source.hpp>

namespace sluice {

/// Both borrow a range of any kind of memory, until the last run has ended.
template <Borrowed R>
Source read_memory(R&& range, std::string name = {}) {
  return {.name = std::move(name), .bytes = bytes_of(range), .memory = std::ranges::data(range)};
}

template <Borrowed R>
Sink write_memory(R&& range, std::string name = {}) {
  return {.name = std::move(name), .bytes = bytes_of(range), .memory = std::ranges::data(range)};
}

/// Borrows a vector, which each run empties and then grows to whatever comes.
template <class T, class Allocator>
Sink collect(std::vector<T, Allocator>& values, std::string name = {}) {
  struct Appender final : Writer {
    explicit Appender(std::vector<T, Allocator>& to) : into(to) { into.clear(); }

    void write(std::uint64_t offset, std::span<const std::byte> from) override {
      into.resize((offset + from.size() + sizeof(T) - 1) / sizeof(T));
      std::memcpy(reinterpret_cast<std::byte*>(into.data()) + offset, from.data(), from.size());
    }

    std::vector<T, Allocator>& into;
  };
  return {.name = std::move(name),
          .open = [&values] { return std::make_unique<Appender>(values); },
          .seekable = false,
          .replaces = [&values] { return std::as_bytes(std::span(values)); },
          .identity = "the vector at " + std::to_string(reinterpret_cast<std::uintptr_t>(&values))};
}

}  // namespace sluice
