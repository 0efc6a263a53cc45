#include <sluice/graph/stop.hpp>

#include <sluice/device/stoppable.hpp>

namespace sluice {

std::stop_token task_stop_token() { return detail::thread_stop_token(); }

}  // namespace sluice
