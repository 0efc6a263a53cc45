#include <sluice/model/profile.hpp>

#include <fmt/format.h>

#include <cmath>

#include <sluice/error.hpp>

#include "model/fields.hpp"

namespace sluice {
namespace {

using enum Figure::Origin;

/// On PCIe 5 x16, with 16 cores.
Profile h200() {
  return {
      .name = "h200",
      .upload_gb_s = {55, measured},
      .download_gb_s = {55, measured},
      .duplex_upload_gb_s = {47, measured},
      .duplex_download_gb_s = {47, measured},
      .pageable_upload_gb_s = {7.4, measured},
      .pageable_download_gb_s = {12.7, measured},
      .copy_latency_us = {2.9, measured},
      .queues = {8, data_sheet},
      .giga_operations_s = {33'000, data_sheet},
      // Nine tenths of the data sheet's peak.
      .memory_gb_s = {4300, assumed},
      .copy_call_us = {3, measured},
      .launch_call_us = {6, measured},
      .event_call_us = {0.4, measured},
      .pin_ms_per_gib = {470, measured},
      .thread_copy_gb_s = {7, measured},
      .host_copy_gb_s = {52, measured},
      // Two sockets with eight channels of DDR5-4800 each, at about four fifths of their peak.
      .host_memory_gb_s = {480, assumed},
      .widen_delay_us = {13, measured},
  };
}

/// On PCIe 3 x16 in a small virtual machine, which is what the defaults guess at.
Profile t4() {
  return {.name = "t4",
          .queues = {8, data_sheet},
          .giga_operations_s = {4050, data_sheet},
          .memory_gb_s = {300, data_sheet}};
}

/// No such device was measured: it differs from `h200` only so as to show one effect.
Profile imagined(std::string name, double queues) {
  Profile profile = h200();
  profile.name = std::move(name);
  profile.copy_engines = {1};
  profile.queues = {queues};
  for (const auto& field : detail::profile_fields) (profile.*field.figure).origin = assumed;
  return profile;
}

std::vector<Profile> built_in() {
  return {h200(), t4(), imagined("one-engine", 8), imagined("single-queue", 1)};
}

}  // namespace

std::string_view to_string(Figure::Origin origin) {
  return origin == measured ? "measured" : origin == data_sheet ? "data sheet" : "assumed";
}

std::vector<std::pair<std::string_view, Figure>> Profile::figures() const {
  std::vector<std::pair<std::string_view, Figure>> all;
  all.reserve(detail::profile_fields.size());
  for (const auto& field : detail::profile_fields) all.emplace_back(field.key, this->*field.figure);
  return all;
}

void Profile::check() const {
  using enum detail::ProfileField::Unit;
  constexpr double most = 1e9;
  for (const auto& [key, figure, unit, or_else] : detail::profile_fields) {
    const double value = this->*figure;
    const double least = unit == count ? 1 : unit == rate ? 1e-6 : 0;
    if (value >= least && value <= most && (unit != count || value == std::floor(value))) continue;
    throw InputError(fmt::format("{} of profile \"{}\" is {}; make it a {} from {:g} to {:g}", key,
                                 name, value, unit == count ? "whole number" : "number", least,
                                 most));
  }
}

std::vector<std::string> Profile::names() {
  std::vector<std::string> all;
  for (Profile& profile : built_in()) all.push_back(std::move(profile.name));
  return all;
}

Profile Profile::named(std::string_view name) {
  for (const Profile& profile : built_in()) {
    if (profile.name == name) return profile;
  }
  throw InputError(
      fmt::format("there is no profile \"{}\"; choose one of {}", name, fmt::join(names(), ", ")));
}

}  // namespace sluice
