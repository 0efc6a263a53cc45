// The public face of kept arrays.

#include <sluice/pipeline/kept.hpp>

#include <fmt/format.h>

#include <sluice/error.hpp>
#include <sluice/pipeline/runtime.hpp>

#include "pipeline/kept/kept_array.hpp"

namespace sluice {

std::shared_ptr<detail::KeptArray> Runtime::keep_bytes(Source home, bool writable,
                                                       std::uint64_t value_bytes,
                                                       const KeepOptions& options) {
  if (home.bytes == Source::unknown) home = make_seekable(std::move(home));
  if (!options.name.empty()) home.name = options.name;
  if (home.name.empty()) home.name = "kept array";
  if (home.bytes % value_bytes != 0) {
    throw InputError(
        fmt::format("\"{}\" has {} bytes, which are not whole values of {}; check its type",
                    home.name, home.bytes, value_bytes));
  }
  if (options.write_back && !(home.open && options.write_back->open)) {
    throw InputError(
        fmt::format("\"{}\" has a write_back, which is for a file on both sides; to have results "
                    "in memory, keep that memory",
                    home.name));
  }
  const auto folder = options.write_back ? detail::folder_of(*options.write_back) : "";
  return std::make_shared<detail::KeptArray>(state_, detail::KeptHome(std::move(home), folder),
                                             value_bytes, writable || options.write_back, options);
}

namespace detail {

std::uint64_t KeptHandle::bytes() const { return array_->bytes(); }

std::uint64_t KeptHandle::bytes_on_devices() const {
  const auto layout = array_->layout();
  return layout ? layout->kept_bytes() : 0;
}

void KeptHandle::take_home() const { array_->changed(); }

void KeptHandle::update_home() const { array_->fetch(); }

void KeptHandle::read_bytes(std::uint64_t offset, std::span<std::byte> into) const {
  array_->read(offset, into);
}

Origin::Origin(const KeptHandle& array)
    : source(array.array()->home().source()), kept(array.array()) {}

Target::Target(const KeptHandle& array) : sink(array.array()->home().sink()), kept(array.array()) {
  if (kept->writable) return;
  throw InputError(
      fmt::format("the kept array \"{}\" cannot be an output, since its home is only "
                  "read; keep memory that is not const, or set write_back for a file",
                  kept->name()));
}

std::uint64_t ResidentSpec::bytes() const { return kept ? kept->bytes() : initial->size(); }

}  // namespace detail
}  // namespace sluice
