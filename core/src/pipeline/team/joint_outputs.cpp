#include "pipeline/team/joint_outputs.hpp"

#include <memory>
#include <random>
#include <string>

namespace sluice::detail {
namespace {

class Unfinished final : public Writer {
 public:
  explicit Unfinished(Writer& writer) : writer_(writer) {}

  void write(std::uint64_t offset, std::span<const std::byte> from) override {
    writer_.write(offset, from);
  }

 private:
  Writer& writer_;
};

}  // namespace

void JointOutputs::adopt(OutputSpec& output, std::uint64_t bytes) {
  const std::size_t index = outputs_.size();
  outputs_.push_back({output.sink, bytes});
  output.sink.written = {};
  if (!output.sink.open) return;
  output.sink.open = [this, index] {
    return std::make_unique<Unfinished>(*outputs_[index].endpoint.writer);
  };
}

void JointOutputs::open(Team& team) {
  const bool is_first_rank = team.place.rank == 0;
  const auto open_all = [&](std::uint64_t key) {
    for (Output& output : outputs_) {
      if (!output.sink.open) continue;
      output.sink.join(key++, is_first_rank);
      output.endpoint = detail::open(output.sink, std::nullopt);
    }
  };
  const auto keys = team.gather([&] {
    std::random_device random;
    const std::uint64_t key = std::uniform_int_distribution<std::uint64_t>()(random);
    if (is_first_rank) open_all(key);
    return std::to_string(key);
  });
  team.together([&] {
    if (!is_first_rank) open_all(std::stoull(keys.front()));
  });
}

FinishedSinks JointOutputs::finish() const {
  FinishedSinks finished;
  for (const Output& output : outputs_) finished.add(output.sink, output.endpoint, output.bytes);
  return finished;
}

void JointOutputs::close() noexcept {
  for (Output& output : outputs_) output.endpoint.writer.reset();
}

}  // namespace sluice::detail
