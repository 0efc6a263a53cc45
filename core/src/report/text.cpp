#include "report/text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "report/escape.hpp"

namespace sluice::report {

std::string digits(double ms) {
  return fmt::format("{:.{}f}", ms, ms >= 10 ? 1 : ms >= 1 || ms == 0 ? 2 : 3);
}

std::string with_ms(double ms) { return digits(ms) + " ms"; }

std::string counted(std::uint64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string title(const Setting& setting) {
  if (setting.simulated) {
    return fmt::format("{}: computed on the cpu backend; all times are simulated, for profile {}",
                       setting.name, setting.device);
  }
  return fmt::format("{} on {}: measured, medians of {} interleaved runs", setting.name,
                     setting.device, setting.repeat);
}

void print(std::ostream& out, const Page::Table& table, std::size_t left) {
  auto rows = table.rows;
  if (!table.header.empty()) rows.insert(rows.begin(), table.header);
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = printable(row[i]);
      widths[i] = std::max(widths[i], width_of(row[i]));
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - width_of(row[i]), ' ');
      line += (i < left ? row[i] + padding : padding + row[i]) + "  ";
    }
    out << line.substr(0, line.find_last_not_of(' ') + 1) << '\n';
  }
}

}  // namespace sluice::report
