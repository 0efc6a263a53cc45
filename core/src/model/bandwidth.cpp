#include "model/bandwidth.hpp"

#include <algorithm>
#include <limits>

#include "model/costs.hpp"

namespace sluice::detail {

void Bandwidth::start(const ByteFlow& flow) {
  flows_.push_back({flow});
  shared_ = false;
}

void Bandwidth::share() {
  std::ranges::fill(links_, Link{});
  int threads = 0;
  for (const ByteFlow& flow : flows_) {
    Link& link = links_[flow.device];
    ++(flow.path == ByteFlow::Path::up     ? link.up
       : flow.path == ByteFlow::Path::down ? link.down
                                           : threads);
  }

  const Profile& p = profile_;
  double demand = 0;
  for (Moving& flow : flows_) {
    const Link& link = links_[flow.device];
    if (flow.path == ByteFlow::Path::up) {
      flow.gb_s = (link.down > 0 ? p.duplex_upload_gb_s : p.upload_gb_s) / link.up;
      if (flow.pageable) flow.gb_s = std::min(flow.gb_s, p.pageable_upload_gb_s.value);
    } else if (flow.path == ByteFlow::Path::down) {
      flow.gb_s = (link.up > 0 ? p.duplex_download_gb_s : p.download_gb_s) / link.down;
      if (flow.pageable) flow.gb_s = std::min(flow.gb_s, p.pageable_download_gb_s.value);
    } else {
      flow.gb_s = std::min(p.thread_copy_gb_s.value, p.host_copy_gb_s / threads);
    }
    demand += flow.path == ByteFlow::Path::host ? 2 * flow.gb_s : flow.gb_s;
  }
  if (demand > p.host_memory_gb_s) {
    for (Moving& flow : flows_) flow.gb_s *= p.host_memory_gb_s / demand;
  }
  shared_ = true;
}

double Bandwidth::next_end_ms() {
  if (!shared_) share();
  double next = std::numeric_limits<double>::infinity();
  for (const Moving& flow : flows_) next = std::min(next, ms_at(flow.bytes, flow.gb_s));
  return next;
}

std::vector<std::size_t> Bandwidth::advance(double ms) {
  std::vector<std::size_t> ended;
  for (Moving& flow : flows_) {
    const double left_ms = ms_at(flow.bytes, flow.gb_s);
    flow.bytes = left_ms <= ms ? 0 : flow.bytes * (1 - ms / left_ms);
    if (flow.bytes == 0) ended.push_back(flow.owner);
  }
  if (std::erase_if(flows_, [](const ByteFlow& flow) { return flow.bytes == 0; }) > 0)
    shared_ = false;
  return ended;
}

}  // namespace sluice::detail
