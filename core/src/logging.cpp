#include "logging.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace sluice {
namespace {

constexpr std::array<std::string_view, 4> names{"debug", "info", "warning", "off"};

spdlog::level::level_enum to_spdlog(LogLevel level) {
  using namespace spdlog::level;
  return std::array{debug, info, warn, off}.at(static_cast<std::size_t>(level));
}

spdlog::logger& logger() {
  // Never destroyed, since a Runtime in a static may log at exit.
  static auto* const instance = [] {
    auto* made = new spdlog::logger("sluice", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made->set_pattern("%n: %v");
    const char* const named = std::getenv("SLUICE_LOG");
    made->set_level(spdlog::level::warn);
    if (named == nullptr || *named == '\0') return made;
    const auto known = std::ranges::find(names, named);
    if (known != names.end()) {
      made->set_level(to_spdlog(static_cast<LogLevel>(known - names.begin())));
    } else {
      made->warn("SLUICE_LOG is \"{}\"; set it to debug, info, warning or off, or unset it", named);
    }
    return made;
  }();
  return *instance;
}

}  // namespace

void set_log_level(LogLevel level) { logger().set_level(to_spdlog(level)); }

void detail::log(LogLevel level, std::string_view message) noexcept {
  logger().log(to_spdlog(level), spdlog::string_view_t(message.data(), message.size()));
}

}  // namespace sluice
