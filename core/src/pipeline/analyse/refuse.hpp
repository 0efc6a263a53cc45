#pragma once

#include <fmt/format.h>

#include <sluice/error.hpp>

#include "pipeline/analyse/pipeline_analysis.hpp"

namespace sluice::detail {

/// Throws an `InputError` whose message is the stage's title followed by `why`.
template <class... Args>
[[noreturn]] void refuse(const StageSpec& stage, fmt::format_string<Args...> why, Args&&... args) {
  throw InputError(title(stage) + ' ' + fmt::format(why, std::forward<Args>(args)...));
}

}  // namespace sluice::detail
