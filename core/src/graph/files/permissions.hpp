#pragma once

#include <filesystem>

#include "graph/files/descriptor.hpp"

namespace sluice::detail {

/// Gives `file` the owner, group, mode, ACL and extended attributes of `old`, as far as this
/// process may. Where it may not, nobody gets more access than `old` gave them. So that a refused
/// call errs on that side too, `file` must have been created for its owner alone.
void inherit_permissions(const Descriptor& file, const std::filesystem::path& old);

}  // namespace sluice::detail
