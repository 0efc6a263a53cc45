#include <sluice/error.hpp>

#include <fmt/format.h>

namespace sluice {

void detail::locate(Error& error, const std::string& stage, std::optional<std::uint64_t> chunk) {
  if (!error.stage_.empty() || stage.empty()) return;
  error.stage_ = stage;
  error.chunk_ = chunk;
  // A file's own errors begin with its name already.
  if (!chunk && error.message_.starts_with(stage + ": ")) return;
  error.message_ = chunk ? fmt::format("\"{}\", chunk {}: {}", stage, *chunk, error.message_)
                         : fmt::format("\"{}\": {}", stage, error.message_);
}

}  // namespace sluice
