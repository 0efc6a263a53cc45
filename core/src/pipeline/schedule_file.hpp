#pragma once

#include <sluice/pipeline/schedule.hpp>

#include "model/saved.hpp"

namespace sluice::detail {

/// As it is saved: its schema, and the fields that are set.
Json json_of(const Schedule& schedule);

}  // namespace sluice::detail
