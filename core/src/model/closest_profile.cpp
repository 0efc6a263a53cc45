#include <algorithm>

#include <sluice/model/probe.hpp>

namespace sluice {

Profile closest_profile(const Device& device) {
  if (device.backend() == Backend::cpu) return Profile::named("h200");
  const DeviceProperties& gpu = device.properties();
  const bool recent = gpu.architecture >= 90;
  Profile profile = Profile::named(recent ? "h200" : "t4");
  profile.giga_operations_s = {profile.giga_operations_s * gpu.multiprocessors /
                               (recent ? 132 : 40)};
  if (!recent && gpu.architecture >= 80) {
    // These have PCIe 4, which is twice as fast as the T4's link, and faster memory.
    for (Figure* const rate : {&profile.upload_gb_s, &profile.download_gb_s,
                               &profile.duplex_upload_gb_s, &profile.duplex_download_gb_s})
      rate->value *= 2;
    profile.memory_gb_s = {1000};
  }
  profile.copy_engines = {std::max<double>(gpu.copy_engines, 1), Figure::Origin::data_sheet};
  return profile;
}

}  // namespace sluice
