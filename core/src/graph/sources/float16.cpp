#include <sluice/graph/float16.hpp>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include <sluice/error.hpp>
#include <sluice/units.hpp>

#include "graph/sources/any_reader.hpp"
#include "graph/sources/float16_twin.hpp"

namespace sluice {
namespace {

/// For all but a pipeline's stages on the device, which never see this reader.
class WideningReader final : public Reader {
 public:
  explicit WideningReader(const Source& stored) : stored_(detail::any_reader(stored)) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    std::vector<std::uint16_t> narrow(into.size() / sizeof(float));
    stored_->read(offset / 2, std::as_writable_bytes(std::span(narrow)));
    for (std::size_t i = 0; i < narrow.size(); ++i) {
      const float value = WidenFloat16{}(narrow[i]);
      std::memcpy(&into[i * sizeof value], &value, sizeof value);
    }
  }

 private:
  std::unique_ptr<Reader> stored_;
};

/// The `open` of `from_float16`. The 16-bit values are found only through it, so replacing or
/// wrapping `open` cannot leave them behind to be read in place of the new values.
struct OpenWidened {
  std::shared_ptr<const Source> stored;

  std::unique_ptr<Reader> operator()() const { return std::make_unique<WideningReader>(*stored); }
};

/// Memory has no `open`, so its 16-bit values ride in `Source::owner`. They are its deleter, since
/// that is the one part of a `shared_ptr<const void>` whose type can be asked for.
struct Float16Twin {
  Source stored;

  void operator()(const void* /*borrowed*/) const {}
};

const Source* find_stored(const Source& source) {
  if (const auto* const open = source.open.target<OpenWidened>()) return open->stored.get();
  if (source.open || source.owner.get() != source.memory) return nullptr;
  const auto* const twin = std::get_deleter<Float16Twin>(source.owner);
  return twin != nullptr ? &twin->stored : nullptr;
}

}  // namespace

Source from_float16(Source stored) {
  if (stored.bytes == Source::unknown) stored = make_seekable(std::move(stored));
  if (stored.bytes % sizeof(std::uint16_t) != 0) {
    throw InputError("\"" + stored.name + "\" has " + std::to_string(stored.bytes) +
                     " bytes, which are not whole float16 values; check its type");
  }
  stored.growth = {};
  const auto narrow = std::make_shared<const Source>(std::move(stored));
  return {.name = narrow->name,
          .bytes = checked_product(narrow->bytes, 2, narrow->name),
          .open = OpenWidened{narrow},
          .seekable = narrow->seekable,
          .replayable = narrow->replayable};
}

std::optional<Source> stored_float16(const Source& source) {
  const Source* const stored = find_stored(source);
  if (stored == nullptr || 2 * stored->bytes != source.bytes || source.growth) return {};
  return *stored;
}

Source detail::with_float16_twin(Source floats, Source stored) {
  floats.owner = std::shared_ptr<const void>(floats.memory, Float16Twin{std::move(stored)});
  return floats;
}

}  // namespace sluice
