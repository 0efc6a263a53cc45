// What the timelines call an operation, and how they draw it.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <sluice/trace/trace.hpp>

namespace sluice::report {

/// In the order in which data flows, which is that of the rows by engine.
enum class Activity {
  source,
  staging,
  upload,
  kernel,
  device_copy,
  download,
  host_task,
  sink,
  allocation,
  blocked,
};

struct Style {
  std::string_view name;
  char glyph;
  /// Shows on white and on near black, and carries black text.
  std::string_view colour;
};

/// By `Activity`.
inline constexpr std::array<Style, 10> styles{{
    {"source", 'r', "#a9c75a"},
    {"staging", '=', "#b39df3"},
    {"upload", '>', "#5aa9f5"},
    {"kernel", '#', "#f5a83c"},
    {"device copy", '~', "#62cfe0"},
    {"download", '<', "#3fc29a"},
    {"host work", 'h', "#e58fc3"},
    {"sink", 'w', "#c9a583"},
    {"allocation", 'a', "#f47c72"},
    {"host waits", '-', "#aab2bf"},
}};

constexpr std::size_t index_of(Activity activity) { return static_cast<std::size_t>(activity); }
constexpr const Style& style_of(Activity activity) { return styles[index_of(activity)]; }

/// None for what only orders other work: a record, a wait, or the planner's own wait for several
/// earlier tasks.
std::optional<Activity> activity_of(const Operation& operation);

/// Its name, or its activity's where it has none.
std::string_view name_of(const Operation& operation, Activity activity);

/// A bar's label: "blur 3", or "output 0, chunk 3" where two numbers would meet. The page's script
/// has the same rule.
std::string with_chunk(std::string_view name, std::uint64_t chunk);

/// The operation's `site_of`, with no folders: "blur.cu:41", "libblur.so+0x12" or a function's
/// name. Empty where it is not known.
std::string place_of(const Operation& operation);

/// "pageable" and so on for a copy or an allocation; else empty.
std::string_view memory_of(const Operation& operation);

/// "measured on NVIDIA H200" or "simulated for h200".
std::string provenance(const Trace& trace);

/// Says how many operations were dropped; empty if none was.
std::string omission(const Trace& trace);

/// "12.3 ms" or "45.6 us".
std::string format_time(double ms);

}  // namespace sluice::report
