#pragma once

#include <memory>
#include <vector>

#include <sluice/pipeline/program.hpp>

#include "pipeline/kept/kept_array.hpp"

namespace sluice::detail {

/// While it lives, the kept arrays of some steps have their device memory, and start with no values
/// in it. Afterwards they have none, which leaves the room to the steps that are measured next.
class NothingKept {
 public:
  explicit NothingKept(const Steps& steps) {
    for (const Step& step : steps) {
      if (!step.plan()) continue;
      for (auto& array : step.plan()->kept_arrays()) {
        array->changed();
        array->allocate();
        arrays_.push_back(std::move(array));
      }
    }
  }
  NothingKept(const NothingKept&) = delete;
  NothingKept& operator=(const NothingKept&) = delete;
  ~NothingKept() {
    for (const auto& array : arrays_) array->release();
  }

 private:
  std::vector<std::shared_ptr<KeptArray>> arrays_;
};

}  // namespace sluice::detail
