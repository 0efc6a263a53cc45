#pragma once

#include <vector>

#include "command/chains/links.hpp"

namespace sluice::command {

/// Several links as one entry, which the verbs then treat as any other. It has the options of all
/// links, for the help and the parser, but each link uses only what it has been `given`.
Entry chain_entry(std::string name, const std::vector<NamedLink>& links);

}  // namespace sluice::command
