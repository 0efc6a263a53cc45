#include "pipeline/kept/home.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace sluice::detail {
namespace {

class TemporaryEnd final : public Reader, public Writer {
 public:
  explicit TemporaryEnd(const TemporaryFile& file) : file_(file) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override { file_.read(offset, into); }
  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    file_.write(offset, from);
  }

 private:
  const TemporaryFile& file_;
};

}  // namespace

KeptHome::KeptHome(Source original, std::filesystem::path folder,
                   std::shared_ptr<const void> owner) {
  // The array has a fixed length.
  original.growth = {};
  state_ = std::make_shared<State>(State{std::move(original), std::move(folder), std::move(owner)});
}

Source KeptHome::source() const {
  if (is_memory()) return original();
  const auto open = [state = state_]() -> std::unique_ptr<Reader> {
    if (state->replaced) return std::make_unique<TemporaryEnd>(*state->file);
    return state->original.open();
  };
  return {.name = original().name, .bytes = original().bytes, .open = open};
}

Sink KeptHome::sink() const {
  Sink sink{.name = original().name, .bytes = original().bytes};
  if (is_memory()) {
    sink.memory = const_cast<void*>(original().memory);
    return sink;
  }
  sink.open = [state = state_] {
    if (!state->file)
      state->file = std::make_unique<TemporaryFile>(
          std::max<std::uint64_t>(state->original.bytes, 1), state->folder);
    return std::make_unique<TemporaryEnd>(*state->file);
  };
  sink.identity = fmt::format("the kept array at {}", fmt::ptr(state_.get()));
  return sink;
}

std::filesystem::path folder_of(const Sink& sink) {
  const std::filesystem::path path = sink.identity;
  std::error_code missing;
  const bool is_file =
      !sink.is_descriptor && path.is_absolute() && !is_other(status(path, missing));
  return is_file ? path.parent_path() : std::filesystem::path();
}

}  // namespace sluice::detail
