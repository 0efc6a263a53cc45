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
  profile.copy_engines = {std::max<double>(gpu.copy_engines, 1), Figure::Origin::data_sheet};
  return profile;
}

}  // namespace sluice
