#pragma once

#include <bit>
#include <source_location>

#include <sluice/detail/needs_cxx20.hpp>

/// `std::source_location::current()`, which nvcc 12.0 cannot evaluate. For the older toolkits this
/// leaves the work to the host compiler, whose `source_location` is just the pointer that the
/// builtin gives.
#if defined(__NVCC__) && __CUDACC_VER_MAJOR__ == 12 && __CUDACC_VER_MINOR__ < 2
#define SLUICE_HERE \
  std::bit_cast<std::source_location>(static_cast<const void*>(__builtin_source_location()))
#else
#define SLUICE_HERE std::source_location::current()
#endif
