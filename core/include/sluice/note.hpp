#pragma once

#include <functional>
#include <string_view>

namespace sluice {

/// Takes a note: one line that tells the user of something that is no error, but may not be what
/// they meant. It may be called from any thread, and more than once with the same text.
using NoteHandler = std::function<void(std::string_view)>;

inline void ignore_note(std::string_view /*text*/) {}

}  // namespace sluice
