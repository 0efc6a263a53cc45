#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace sluice {

/// A number of a profile, and where it came from.
struct Figure {
  enum class Origin { assumed, data_sheet, measured };

  double value = 0;
  Origin origin = Origin::assumed;

  operator double() const { return value; }
};

/// "assumed", "data sheet" or "measured".
std::string_view to_string(Figure::Origin origin);

/// What the timing model knows of a GPU, its link and its host. A GB is 10^9 bytes. The defaults
/// are round guesses: start from `named`, `load` or `probe`.
struct Profile {
  std::string name = "generic";

  /// Long pinned copies, one way at a time.
  Figure upload_gb_s{12};
  Figure download_gb_s{12};
  /// The same while the other direction is busy too.
  Figure duplex_upload_gb_s{10};
  Figure duplex_download_gb_s{10};
  Figure pageable_upload_gb_s{5};
  Figure pageable_download_gb_s{5};
  /// How long each copy holds its engine beyond the time for its bytes.
  Figure copy_latency_us{3};
  /// With one, uploads and downloads take turns. More than two add nothing.
  Figure copy_engines{2};
  /// The hardware queues. With more streams than queues, streams share a queue, in which no
  /// operation can pass one that is waiting.
  Figure queues{8};

  /// The rates at which a kernel's `Cost` is charged.
  Figure giga_operations_s{4000};
  Figure memory_gb_s{300};
  /// The length of an empty kernel.
  Figure kernel_latency_us{2};
  /// From an operation's end until another engine or stream can act on it.
  Figure handoff_us{5};

  /// From an operation's end until a host thread has seen it.
  Figure wake_us{5};
  /// The issuer's time in each call.
  Figure copy_call_us{3};
  Figure launch_call_us{6};
  Figure event_call_us{0.4};
  Figure allocation_us{100};
  /// The extra time that an allocation takes if the memory is pinned.
  Figure pin_ms_per_gib{470};

  /// Host copies by one thread, and by all together.
  Figure thread_copy_gb_s{5};
  Figure host_copy_gb_s{10};
  Figure thread_giga_operations_s{3};
  /// The bandwidth of the host's memory, which the links of all devices and the host copies share.
  /// A host copy counts twice, since it reads and writes.
  Figure host_memory_gb_s{60};

  /// What a CUDA Graph takes for each of its copies and kernels, in place of their calls. A file
  /// that lacks it gets its `copy_call_us`.
  Figure graph_node_us{3};
  /// What a copy's latency grows by while the other direction is busy. A file that lacks it gets 0.
  Figure duplex_delay_us{0};
  /// What it grows by for a packed upload, which a kernel fetches and widens. A file that lacks it
  /// gets 0.
  Figure widen_delay_us{0};

  /// Every figure, under the name of its field.
  std::vector<std::pair<std::string_view, Figure>> figures() const;

  /// Throws `InputError` for a figure that the model cannot use, such as a rate of 0.
  void check() const;

  /// "h200", "t4", "one-engine" and "single-queue".
  static std::vector<std::string> names();
  /// A built-in one. Throws `InputError` for a name that is none of `names()`.
  static Profile named(std::string_view name);
  /// One of `names()`, or else a file that `save` wrote. Throws `InputError`.
  static Profile load(const std::filesystem::path& name_or_path);

  /// As JSON. Throws as `check` and `write_file` do; an existing file then stays as it was.
  void save(const std::filesystem::path& path) const;
};

}  // namespace sluice
