#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <sluice/graph/sink.hpp>
#include <sluice/units.hpp>

namespace sluice {

struct KeepOptions {
  /// The most of the array that stays on each device. Unset: what the device has free, less a
  /// margin.
  std::optional<Count> device_memory{};
  /// Whether the array counts against the `Schedule::device_memory` of the plans that use it, so
  /// that one budget covers both. The first of those plans leaves it all that its
  /// slots can spare.
  bool within_plan_budget = false;
  /// Lets an array that comes from a `Source` be an output. `fetch` writes all of it here.
  std::optional<Sink> write_back{};
  std::string name{};
};

namespace detail {

class KeptArray;

/// `Kept` with its type erased.
class KeptHandle {
 public:
  explicit KeptHandle(std::shared_ptr<KeptArray> array) : array_(std::move(array)) {}

  const std::shared_ptr<KeptArray>& array() const { return array_; }

 protected:
  std::uint64_t bytes() const;
  std::uint64_t bytes_on_devices() const;
  void take_home() const;
  void update_home() const;
  void read_bytes(std::uint64_t offset, std::span<std::byte> into) const;

 private:
  std::shared_ptr<KeptArray> array_;
};

}  // namespace detail

/// An array that stays on the device between runs, as far as its budget allows. Its *home* is the
/// memory or the file that `Runtime::keep` was given. Any plan of that runtime may use it as an
/// input, a table or an output. Copies share one array, which lives as long as any plan that uses
/// it.
///
/// Several runs may read it at once. A run that writes it needs it alone, and so do `changed`,
/// `fetch` and `read`: they throw `InputError` while another run uses it.
template <class T>
class Kept : public detail::KeptHandle {
 public:
  using KeptHandle::KeptHandle;

  std::uint64_t size() const { return bytes() / sizeof(T); }
  /// The bytes of it that stay on the devices. The first plan that uses it settles that.
  std::uint64_t device_bytes() const { return bytes_on_devices(); }

  /// Says that the home has new values. They replace what is on the device, results included.
  void changed() const { take_home(); }

  /// Brings the home up to date with what runs have written. Throws `InputError` if the last run
  /// that wrote the array failed.
  void fetch() const { update_home(); }

  /// Copies the latest values from `first` on to host memory. It throws as `fetch` does.
  void read(Count first, std::span<T> into) const {
    read_bytes(checked_product(first, sizeof(T), "the first value"), std::as_writable_bytes(into));
  }
};

}  // namespace sluice
