#include <algorithm>

#include "model/costs.hpp"
#include "model/probe_parts.hpp"

namespace sluice::detail {

void fit_link(Profile& profile, const CopyRates& small, const CopyRates& large) {
  const auto few = static_cast<double>(small.bytes);
  const auto many = static_cast<double>(large.bytes);
  const auto latency_of = [&](double CopyRates::* rate) {
    const double small_ms = ms_at(few, small.*rate);
    return std::max(0.0, small_ms - (ms_at(many, large.*rate) - small_ms) * few / (many - few));
  };
  const double latency_ms = (latency_of(&CopyRates::upload) + latency_of(&CopyRates::download)) / 2;
  const auto without_latency = [&](double gb_s) {
    // A busy machine can make the latency look absurd.
    const double share = std::min(0.5, latency_ms / ms_at(many, gb_s));
    return Figure{gb_s / (1 - share), Figure::Origin::measured};
  };
  profile.copy_latency_us = {latency_ms / ms_per_us, Figure::Origin::measured};
  profile.upload_gb_s = without_latency(large.upload);
  profile.download_gb_s = without_latency(large.download);
  profile.duplex_upload_gb_s = without_latency(large.duplex_upload);
  profile.duplex_download_gb_s = without_latency(large.duplex_download);
  profile.pageable_upload_gb_s = without_latency(large.pageable_upload);
  profile.pageable_download_gb_s = without_latency(large.pageable_download);
}

void fit_duplex_delay(Profile& profile, const CopyRates& small) {
  const auto bytes = static_cast<double>(small.bytes);
  const double up_ms = ms_at(bytes, small.duplex_upload) - ms_at(bytes, profile.duplex_upload_gb_s);
  const double down_ms =
      ms_at(bytes, small.duplex_download) - ms_at(bytes, profile.duplex_download_gb_s);
  const double delay_us = (up_ms + down_ms) / 2 / ms_per_us - profile.copy_latency_us;
  profile.duplex_delay_us = {std::max(0.0, delay_us), Figure::Origin::measured};
}

double shared_rate(double bytes, double own_ms, double other_ms, double alone_gb_s) {
  const double both_ms = std::min(own_ms, other_ms);
  const double share_alone = (own_ms - both_ms) / ms_at(bytes, alone_gb_s);
  // Where the two took turns nothing was shared, but a rate must not be zero.
  return std::max(0.01, 1 - share_alone) * bytes / (both_ms * 1e6);
}

}  // namespace sluice::detail
