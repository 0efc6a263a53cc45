#include <sluice/graph/float16.hpp>

#include <algorithm>
#include <cstring>
#include <utility>
#include <vector>

#include <sluice/error.hpp>
#include <sluice/units.hpp>

#include "graph/sources/any_reader.hpp"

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
          .open = [narrow] { return std::make_unique<WideningReader>(*narrow); },
          .seekable = narrow->seekable,
          .replayable = narrow->replayable,
          .float16 = narrow};
}

}  // namespace sluice
