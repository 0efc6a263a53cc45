#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include <sluice/graph/sink.hpp>

#include "graph/files/descriptor.hpp"
#include "graph/files/destination.hpp"

namespace sluice::detail {

/// What `Sink::join` was told.
struct Joint {
  std::uint64_t key;
  bool owner;
};

/// A new file beside its destination, which takes that name when it is committed.
class Replacement final : public DeferringWriter {
 public:
  Replacement(Destination destination, std::optional<Joint> joint);
  ~Replacement() override;

  void write(std::uint64_t offset, std::span<const std::byte> from) override;
  Commit finish_deferred(std::uint64_t bytes) override;

 private:
  void create(bool shared);
  void open_owners_file();

  const Destination to_;
  const std::filesystem::path beside_;
  /// Another process has created the file, and will commit it.
  const bool follows_;
  /// Whether the file is there under the name `beside_`, and is to be removed on a failure.
  bool named_ = false;
  Descriptor file_;
};

}  // namespace sluice::detail
