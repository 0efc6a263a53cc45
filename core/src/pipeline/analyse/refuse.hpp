#pragma once

#include <fmt/core.h>

#include <sluice/error.hpp>

#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// `why` goes on from the stage's title.
template <class... Args>
[[noreturn]] void refuse(const StageSpec& stage, fmt::format_string<Args...> why, Args&&... args) {
  throw InputError(title(stage) + ' ' + fmt::format(why, std::forward<Args>(args)...));
}

}  // namespace sluice::detail
