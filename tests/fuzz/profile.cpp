#include <cmath>

#include <sluice/model/profile.hpp>

#include "fuzz.hpp"

void sluice::fuzz::try_input(std::string_view input) {
  const Profile profile = Profile::load(path_of(input));
  for (const auto& [name, figure] : profile.figures())
    require(std::isfinite(figure.value) && figure >= 0);
}
