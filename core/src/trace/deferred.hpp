#pragma once

#include <vector>

#include <sluice/trace/trace.hpp>

namespace sluice::detail {

/// For each operation, whether the issuer may have left it in the ready queue and gone on. Throws
/// `InputError` for a malformed trace.
std::vector<bool> deferred(const Trace& trace);

}  // namespace sluice::detail
