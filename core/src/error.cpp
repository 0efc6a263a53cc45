#include <sluice/error.hpp>

#include <fmt/core.h>

namespace sluice {

void Error::locate(const std::string& stage, std::optional<std::uint64_t> chunk) {
  if (!stage_.empty()) return;
  stage_ = stage;
  chunk_ = chunk;
  message_ = chunk ? fmt::format("\"{}\", chunk {}: {}", stage, *chunk, message_)
                   : fmt::format("\"{}\": {}", stage, message_);
}

}  // namespace sluice
