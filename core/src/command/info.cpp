// The two verbs that need no job: list and info.

#include <fmt/format.h>

#include <sluice/error.hpp>
#include <sluice/model/probe.hpp>

#include "command/chains/links.hpp"
#include "command/reports.hpp"
#include "command/settings.hpp"
#include "command/verbs.hpp"
#include "report/escape.hpp"
#include "report/text.hpp"

namespace sluice::command {
namespace {

void print_facts(std::ostream& out, const Facts& facts) {
  Page::Table table;
  for (const auto& [name, value] : facts) table.rows.push_back({name, value});
  report::print(out, table, 2);
  out << '\n';
}

void print_installation(std::ostream& out) {
  Installation found = inspect_installation();
  found.versions.insert(found.versions.begin(), {"Sluice", SLUICE_VERSION});
  print_facts(out, found.versions);
  for (const Facts& gpu : found.gpus) print_facts(out, gpu);
  if (found.problems.empty()) out << "no set-up problems\n\n";
  for (const Problem& problem : found.problems)
    print_facts(out, {{"problem", problem.text}, {"cure", problem.cure}});
}

void print_rates(std::ostream& out, const Probe& measured) {
  const auto rate = [](double gb_s) { return fmt::format("{:.1f}", gb_s); };
  Page::Table table{.header = {"copy size", "pinned up", "pinned down", "both at once",
                               "pageable up", "pageable down"}};
  for (const CopyRates& rates : measured.copies) {
    table.rows.push_back({format_size(rates.bytes), rate(rates.upload), rate(rates.download),
                          rate(rates.duplex_upload + rates.duplex_download),
                          rate(rates.pageable_upload), rate(rates.pageable_download)});
  }
  out << "the link of " << measured.profile.name << ", measured, in GB/s\n";
  report::print(out, table, 0);
  std::vector<std::string> parts;
  parts.reserve(measured.host_copies.size());
  for (const auto& [threads, gb_s] : measured.host_copies)
    parts.push_back(fmt::format("{} with {}", rate(gb_s), threads));
  out << fmt::format("staging, by threads: {}\n\n", fmt::join(parts, ", "));
}

void print_occupancy(std::ostream& out, const Tool& tool, const Device& device) {
  Page::Table table{.header = {"pipeline", "kernel", "threads", "registers", "shared", "blocks",
                               "occupancy", "limited by"}};
  for (const Entry& entry : tool.entries) {
    for (const Launch& launch : entry.kernels) {
      if (launch.kernel == nullptr) continue;
      const Occupancy found = occupancy(device, launch);
      table.rows.push_back({entry.name, launch.name, std::to_string(launch.block_size),
                            std::to_string(found.registers), format_size(found.shared_bytes),
                            std::to_string(found.blocks), fmt::format("{:.0f}%", 100 * found.share),
                            found.limit});
    }
  }
  if (!table.rows.empty()) report::print(out, table, 2);
}

void print_profile(std::ostream& out, const Profile& profile) {
  Page::Table table{.header = {"figure", "origin", "value"}};
  for (const auto& [name, figure] : profile.figures()) {
    table.rows.push_back({std::string(name), std::string(to_string(figure.origin)),
                          fmt::format("{:g}", figure.value)});
  }
  out << "The cpu backend measures nothing here. Its times are simulated, for profile "
      << report::printable(profile.name) << ":\n";
  report::print(out, table, 2);
}

}  // namespace

void list(const Tool& tool, std::ostream& out) {
  Page::Table table;
  for (const Entry& entry : tool.entries) {
    const std::string chains =
        tool_chains(tool) ? fmt::format(" ({})", describe(entry.chains)) : "";
    table.rows.push_back(
        {fmt::format("{} {}", entry.name, fmt::join(entry.inputs, " ")), entry.summary + chains});
  }
  report::print(out, table, 2);
}

void info(const Tool& tool, const Request& request, Console& console) {
  const auto path = request.flag("--save");
  if (path == "-") throw InputError("--save writes a file for --profile to read; name one");
  const Reports checked(request, {"--save"}, console.out);
  const Runtime runtime = open_runtime(request, console);
  Profile profile = runtime.profile();
  print_installation(console.out);
  if (runtime.backend() == Backend::cuda) {
    const Probe measured = probe(runtime.device());
    profile = measured.profile;
    print_rates(console.out, measured);
    print_occupancy(console.out, tool, runtime.device());
  } else {
    print_profile(console.out, profile);
  }
  if (path) profile.save(*path);
}

}  // namespace sluice::command
