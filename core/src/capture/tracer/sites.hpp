#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "capture/tracer/log.hpp"

namespace sluice::tracer {

/// Numbers the places from which the process calls CUDA. A *site* is an API function together with
/// the whole stack that led to it. Any thread may use this.
class Sites {
 public:
  explicit Sites(Log& log);

  /// Writes the site to the log if it is new.
  std::uint32_t number(const char* api, const std::vector<std::uintptr_t>& returns);

 private:
  Log& log_;
  std::filesystem::path program_;
  std::mutex mutex_;
  std::map<std::pair<std::string, std::vector<std::uintptr_t>>, std::uint32_t> numbers_;
};

/// Finds the site of each call of one thread.
///
/// Unwinding the stack takes several times as long as a CUDA call does. So it is done once for each
/// site, and notes where on the stack each return address lay. A later call that finds the same
/// addresses in the same places comes from the same site, and that takes a few loads to check.
class SiteFinder {
 public:
  /// `api` must last as long as the process.
  std::uint32_t find(Sites& sites, const char* api);

  struct Slot {
    const std::uintptr_t* place;
    std::uintptr_t return_address;
  };

 private:
  struct KnownStack {
    const char* api;
    std::vector<Slot> slots;
    std::uint32_t site;
  };

  /// By the address of the frame of `find`.
  std::unordered_multimap<const void*, KnownStack> known_;
};

}  // namespace sluice::tracer
