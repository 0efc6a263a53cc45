#pragma once

#include <string_view>

#include <sluice/log.hpp>

namespace sluice::detail {

void log(LogLevel level, std::string_view message) noexcept;

}  // namespace sluice::detail
