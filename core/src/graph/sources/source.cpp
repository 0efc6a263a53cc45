#include <sluice/graph/source.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <sluice/error.hpp>

#include "graph/sources/any_reader.hpp"
#include "graph/transfer/endpoint.hpp"

namespace sluice {

void OpenEndedReader::read(std::uint64_t offset, std::span<std::byte> into) {
  const std::uint64_t got = read_up_to(offset, into);
  if (got == into.size()) return;
  throw InputError(fmt::format(
      "{}: cut off at byte {}; see whether the program that wrote it failed", name_, offset + got));
}

std::unique_ptr<Reader> detail::any_reader(const Source& source) {
  struct MemoryReader final : Reader {
    explicit MemoryReader(const void* from) : memory(static_cast<const std::byte*>(from)) {}

    void read(std::uint64_t offset, std::span<std::byte> into) override {
      std::copy_n(memory + offset, into.size(), into.data());
    }

    const std::byte* memory;
  };
  if (source.open) return open(source, {}).reader;
  return std::make_unique<MemoryReader>(source.memory);
}

}  // namespace sluice
