#pragma once

#include <array>
#include <string_view>

#include <sluice/model/profile.hpp>

namespace sluice::detail {

struct ProfileField {
  enum class Unit { rate, time, count };

  std::string_view key;
  Figure Profile::* figure;
  Unit unit;
  /// For a figure that older files lack: the value that it then takes.
  double (*or_else)(const Profile&) = nullptr;
};

inline constexpr auto profile_fields = [] {
  using enum ProfileField::Unit;
  return std::to_array<ProfileField>({
      {"upload_gb_s", &Profile::upload_gb_s, rate},
      {"download_gb_s", &Profile::download_gb_s, rate},
      {"duplex_upload_gb_s", &Profile::duplex_upload_gb_s, rate},
      {"duplex_download_gb_s", &Profile::duplex_download_gb_s, rate},
      {"pageable_upload_gb_s", &Profile::pageable_upload_gb_s, rate},
      {"pageable_download_gb_s", &Profile::pageable_download_gb_s, rate},
      {"copy_latency_us", &Profile::copy_latency_us, time},
      {"copy_engines", &Profile::copy_engines, count},
      {"queues", &Profile::queues, count},
      {"giga_operations_s", &Profile::giga_operations_s, rate},
      {"memory_gb_s", &Profile::memory_gb_s, rate},
      {"kernel_latency_us", &Profile::kernel_latency_us, time},
      {"handoff_us", &Profile::handoff_us, time},
      {"wake_us", &Profile::wake_us, time},
      {"copy_call_us", &Profile::copy_call_us, time},
      {"launch_call_us", &Profile::launch_call_us, time},
      {"event_call_us", &Profile::event_call_us, time},
      {"allocation_us", &Profile::allocation_us, time},
      {"pin_ms_per_gib", &Profile::pin_ms_per_gib, time},
      {"thread_copy_gb_s", &Profile::thread_copy_gb_s, rate},
      {"host_copy_gb_s", &Profile::host_copy_gb_s, rate},
      {"thread_giga_operations_s", &Profile::thread_giga_operations_s, rate},
      {"host_memory_gb_s", &Profile::host_memory_gb_s, rate},
      {"graph_node_us", &Profile::graph_node_us, time,
       [](const Profile& profile) { return profile.copy_call_us.value; }},
      {"duplex_delay_us", &Profile::duplex_delay_us, time, [](const Profile&) { return 0.0; }},
      {"widen_delay_us", &Profile::widen_delay_us, time, [](const Profile&) { return 0.0; }},
  });
}();

}  // namespace sluice::detail
