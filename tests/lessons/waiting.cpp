// The solutions again, with their streams and runtime replaced by ones that always wait.

#include <sluice/pipeline/runtime.hpp>

#include "course_files.hpp"

namespace waiting {

namespace sluice {
using namespace ::sluice;

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): hiding them is the point.
struct Stream : ::sluice::Stream {
  using ::sluice::Stream::Stream;

  void copy(course::Values to, course::Values from) const {
    ::sluice::Stream::copy(to, from);
    device().synchronize();
  }
  void launch(const Kernel& kernel) const {
    ::sluice::Stream::launch(kernel);
    device().synchronize();
  }
};

/// A pipeline's calls are the planner's, where waiting after each one is the `sync` layout.
struct Runtime : ::sluice::Runtime {
  using ::sluice::Runtime::Runtime;

  void run(const Pipeline& pipeline, Schedule schedule) {
    schedule.layout = Layout::sync;
    ::sluice::Runtime::run(pipeline, schedule);
  }
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace sluice

std::vector<sluice::Stream> make_waiting_streams(const sluice::Device& device, unsigned count) {
  std::vector<sluice::Stream> streams;
  streams.reserve(count);
  for (unsigned i = 0; i < count; ++i) streams.emplace_back(device);
  return streams;
}

#define make_streams make_waiting_streams
// NOLINTBEGIN(bugprone-suspicious-include)
namespace solution3 {
#include "solutions/03_streams.cpp"
}
namespace solution4 {
#include "solutions/04_chunks.cpp"
}
namespace solution5 {
#include "solutions/05_issue_order.cpp"
}
namespace solution6 {
#include "solutions/06_events.cpp"
}
namespace solution7 {
#include "solutions/07_reuse.cpp"
}
namespace solution8 {
#include "solutions/08_serialisers.cpp"
}
namespace solution9 {
#include "solutions/09_chunk_size.cpp"
}
namespace solution10 {
#include "solutions/10_pipelines.cpp"
}
// NOLINTEND(bugprone-suspicious-include)

}  // namespace waiting

course::test::Solutions course::test::waiting_solutions() {
  return {{3, waiting::solution3::solve}, {4, waiting::solution4::solve},
          {5, waiting::solution5::solve}, {6, waiting::solution6::solve},
          {7, waiting::solution7::solve}, {8, waiting::solution8::solve},
          {9, waiting::solution9::solve}, {10, waiting::solution10::solve}};
}
