#pragma once

// What the text reports share.

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>

#include <sluice/measure/compare.hpp>
#include <sluice/report/page.hpp>

namespace sluice::report {

/// Milliseconds to about three digits, with no unit.
std::string digits(double ms);

/// "12.3 ms".
std::string with_ms(double ms);

/// "1 chunk" or "2 chunks".
std::string counted(std::uint64_t count, std::string_view thing);

/// "add on NVIDIA H200: measured, medians of 6 interleaved runs".
std::string title(const Setting& setting);

/// The first `left` columns are flush left and the rest flush right. The header may be empty.
void print(std::ostream& out, const Page::Table& table, std::size_t left = 1);

template <class T>
std::string text_of(const T& value) {
  std::ostringstream text;
  text << value;
  return text.str();
}

}  // namespace sluice::report
