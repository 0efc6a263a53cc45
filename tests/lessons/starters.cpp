#include <sluice/pipeline/runtime.hpp>

#include "course_files.hpp"

// NOLINTBEGIN(bugprone-suspicious-include)
namespace starter3 {
#include "exercises/03_streams.cpp"
}
namespace starter4 {
#include "exercises/04_chunks.cpp"
}
namespace starter5 {
#include "exercises/05_issue_order.cpp"
}
namespace starter6 {
#include "exercises/06_events.cpp"
}
namespace starter7 {
#include "exercises/07_reuse.cpp"
}
namespace starter8 {
#include "exercises/08_serialisers.cpp"
}
namespace starter9 {
#include "exercises/09_chunk_size.cpp"
}
namespace starter10 {
#include "exercises/10_pipelines.cpp"
}
// NOLINTEND(bugprone-suspicious-include)

course::test::Solutions course::test::starters() {
  return {{3, starter3::solve}, {4, starter4::solve}, {5, starter5::solve}, {6, starter6::solve},
          {7, starter7::solve}, {8, starter8::solve}, {9, starter9::solve}, {10, starter10::solve}};
}
