#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <string>

#include <sluice/model/profile.hpp>

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  static const int file = ::memfd_create("profile", 0);
  require(::ftruncate(file, 0) == 0 &&
          ::pwrite(file, input.data(), input.size(), 0) == std::ssize(input));
  const Profile profile = Profile::load("/proc/self/fd/" + std::to_string(file));
  for (const auto& [name, figure] : profile.figures())
    require(std::isfinite(figure.value) && figure >= 0);
}
