#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <stop_token>
#include <vector>

#include <sluice/device/buffer.hpp>
#include <sluice/pipeline/kept.hpp>
#include <sluice/pipeline/schedule.hpp>

#include "pipeline/kept/home.hpp"
#include "pipeline/kept/layout.hpp"
#include "pipeline/runtime_state.hpp"

namespace sluice::detail {

/// What a `Kept` is a handle to. Any thread may call.
///
/// Runs pass through an array from its start, so one number says what is valid: the devices have
/// the latest values of their parts below the *fill mark*, and the home has those of all other
/// bytes.
class KeptArray {
 public:
  /// What one run does with the array, on each side.
  struct Use {
    bool reads_on_device = false;
    bool reads_at_home = false;
    bool writes_on_device = false;
    bool writes_at_home = false;
    /// Only a rank reads or writes less than all.
    ByteRange read{};
    ByteRange written{};

    bool reads() const { return reads_on_device || reads_at_home; }
    bool writes() const { return writes_on_device || writes_at_home; }
  };

  /// Keeps other users off the array for a whole run: all of them if the run writes it, and
  /// otherwise those that would change it. Throws `InputError` if one of those has it already.
  class Hold {
   public:
    Hold(std::shared_ptr<KeptArray> array, bool writes);
    Hold(Hold&&) noexcept = default;
    ~Hold();

   private:
    std::shared_ptr<KeptArray> array_;
  };

  /// The array's state for one pass of a run that holds it. The layout stays as it is meanwhile. A
  /// pass that ends between `begin` and `commit` has failed.
  class Claim {
   public:
    /// Waits while another run fills the array. Throws `InputError` if it cannot be read.
    Claim(KeptArray& array, const Use& use, const std::stop_token& stop);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    void begin() { begun_ = true; }
    void commit() { committed_ = true; }

    const KeptLayout& layout() const { return *array_.layout_; }
    std::span<std::byte> on_device(const KeptLayout::Part& part) const;
    /// How often the array has taken device memory. While this is the same, so are its addresses.
    std::uint64_t allocations() const { return array_.allocations_; }
    void label(Recorder& recorder) const;

    /// The fill mark, once the tasks submitted so far have ended.
    std::uint64_t filled = 0;

   private:
    KeptArray& array_;
    const Use use_;
    bool fills_ = false;
    bool begun_ = false;
    bool committed_ = false;
  };

  KeptArray(std::shared_ptr<RuntimeState> owner, KeptHome at, std::uint64_t value_bytes,
            bool is_writable, KeepOptions asked);

  const std::string& name() const { return home_.original().name; }
  std::uint64_t bytes() const { return home_.original().bytes; }
  std::uint64_t value_bytes() const { return value_bytes_; }
  const KeptHome& home() const { return home_; }

  /// Null until a plan has settled it.
  std::shared_ptr<const KeptLayout> layout() const;
  /// Does nothing if it has a layout already.
  void lay_out(KeptLayout layout);
  /// Puts all of it on each of the first `devices`, as a table needs. False if it was so already.
  bool replicate(std::uint32_t devices);

  /// Takes the device memory, unless it has it. Runs do so too.
  void allocate();
  /// Brings the home up to date, and frees the device memory.
  void unload();

  /// These three are as in `Kept`.
  void changed();
  void fetch();
  void read(std::uint64_t offset, std::span<std::byte> into);

  /// For a run that holds it: `changed`, or if not `complete`, as after a run that failed.
  void reset(bool complete);

  const std::shared_ptr<RuntimeState> runtime;
  const bool writable;
  const KeepOptions options;

 private:
  // All of these need the mutex.
  void check_unused() const;
  void check_readable(ByteRange range) const;
  void allocate_blocks();
  void forget();
  /// Makes the home hold all the latest values, and be readable in any order.
  void update_home(const Schedule& schedule = {}, const std::stop_token& stop = {});

  mutable std::mutex mutex_;
  std::condition_variable_any filled_up_;
  KeptHome home_;
  /// A reader or a writer is never given part of a value.
  const std::uint64_t value_bytes_;
  std::shared_ptr<const KeptLayout> layout_;
  std::vector<Buffer<std::byte>> blocks_;
  std::uint64_t allocations_ = 0;
  std::uint64_t filled_ = 0;
  /// The devices have values that the home has not.
  bool ahead_of_home_ = false;
  /// The home has values that `KeepOptions::write_back` has not.
  bool ahead_of_write_back_ = false;
  bool spoiled_ = false;
  /// All but what other ranks have written in their own memory.
  ByteRange valid_;
  std::uint32_t holds_ = 0;
  std::uint32_t claims_ = 0;
  bool being_filled_ = false;
  bool being_written_ = false;
};

}  // namespace sluice::detail
