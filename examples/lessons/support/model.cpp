#include "support/model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include <sluice/model/simulate.hpp>

namespace course {
namespace {

template <class Expected>
std::string compare(const Job& job, Expected expected) {
  std::size_t wrong = 0;
  std::size_t first = 0;
  for (std::size_t i = 0; i < job.size(); ++i) {
    if (job.h_out[i] != expected(i) && wrong++ == 0) first = i;
  }
  if (wrong == 0) return {};
  return fmt::format("{} of {} values are wrong, the first at h_out[{}]", wrong, job.size(), first);
}

}  // namespace

double modelled_rounds() {
  static const sluice::Profile profile = modelled_gpu();
  return sizeof(Value) * profile.giga_operations_s / profile.upload_gb_s;
}

double host_copy_ms(double bytes) {
  static const double gb_s = modelled_gpu().thread_copy_gb_s;
  return bytes / (gb_s * 1e6);
}

sluice::Trace simulated(sluice::Trace trace, const sluice::Profile& profile) {
  for (auto& operation : trace.operations) {
    if (operation.name != host_copy_name || operation.accesses.empty()) continue;
    operation.cost.ms = host_copy_ms(static_cast<double>(operation.accesses.front().bytes));
  }
  return sluice::simulate(std::move(trace), profile);
}

std::string verify_work(const Job& job) {
  return compare(job, [&](std::size_t i) { return job.work(job.h_in[i]); });
}

std::string verify_smoothed(const Job& job) {
  const auto at = [&](std::size_t i) { return job.work(job.h_in[std::min(i, job.size() - 1)]); };
  std::string wrong =
      compare(job, [&](std::size_t i) { return at(i == 0 ? 0 : i - 1) + at(i) + at(i + 1); });
  const auto total = std::accumulate(job.h_out.begin(), job.h_out.end(), std::uint64_t{0});
  if (!wrong.empty() || job.total == total) return wrong;
  return fmt::format("the total is {}, but h_out adds up to {}", job.total, total);
}

}  // namespace course
