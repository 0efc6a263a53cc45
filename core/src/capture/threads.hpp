#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "capture/records.hpp"

namespace sluice::capture {

/// By the number of each thread, the first of the threads that it takes turns with, or else itself.
///
/// Threads *take turns* if no two of them are ever in a call at once. Most likely one sleeps while
/// the other works, as PyTorch's main thread does during a backward pass. No record shows that
/// sleep, which would pass for work of the thread's own, and no cure could shorten it. So such
/// threads count as one.
std::map<std::uint64_t, std::uint64_t> threads_taking_turns(const std::vector<Call>& calls);

}  // namespace sluice::capture
