#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <sluice/graph/sink.hpp>
#include <sluice/graph/source.hpp>
#include <sluice/graph/temporary_file.hpp>

namespace sluice::detail {

/// Where a kept array's values are on the host, to be read and written in any order. Memory serves
/// as it is. A file is never changed in place: what runs write goes to a temporary file, which then
/// stands for the home.
class KeptHome {
 public:
  /// The temporary file goes into `folder`, if that is not empty. `owner` keeps memory alive.
  KeptHome(Source original, std::filesystem::path folder, std::shared_ptr<const void> owner = {});

  const Source& original() const { return state_->original; }
  bool is_memory() const { return !original().open; }

  /// Both are good for all later runs.
  Source source() const;
  Sink sink() const;

  /// Whether the values have yet to be copied from `original` to `sink`, since it cannot seek.
  bool needs_copy() const { return !original().seekable && !state_->replaced; }
  /// Says whether what was written to `sink` takes the place of `original`.
  void set_replaced(bool replaced) { state_->replaced = replaced; }

 private:
  struct State {
    Source original;
    std::filesystem::path folder;
    std::shared_ptr<const void> owner;
    std::unique_ptr<TemporaryFile> file{};
    bool replaced = false;
  };

  std::shared_ptr<State> state_;
};

/// The folder of the file that a sink replaces; empty for any other sink.
std::filesystem::path folder_of(const Sink& sink);

}  // namespace sluice::detail
