#include <sluice/pipeline/runtime.hpp>

#include "course_files.hpp"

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

course::test::Solutions course::test::solutions() {
  return {{3, solution3::solve}, {4, solution4::solve},  {5, solution5::solve},
          {6, solution6::solve}, {7, solution7::solve},  {8, solution8::solve},
          {9, solution9::solve}, {10, solution10::solve}};
}
