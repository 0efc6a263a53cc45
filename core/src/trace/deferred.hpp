#pragma once

#include <vector>

#include <sluice/trace/trace.hpp>

namespace sluice::detail {

/// For each operation, whether the issuer may have left it in the ready queue and gone on. Throws
/// `InputError` for a malformed trace.
std::vector<bool> deferred(const Trace& trace);

/// Whether the issuer stands still until this operation has ended, so that all later ones start
/// after it. `held` is what `deferred` returns.
bool holds_issuer(const Trace& trace, const std::vector<bool>& held, OperationId id);

}  // namespace sluice::detail
