// What `bench` and `sweep` conclude, in words that the terminal and the page share.
#pragma once

#include <string>
#include <string_view>

#include <sluice/measure/sweep.hpp>

namespace sluice::report {

/// What to change, or that nothing needs to be, in one sentence.
std::string verdict_of(const Comparison& comparison);
std::string verdict_of(const Sweep& sweep);

/// "b is 1.52x as fast as a (95%: 1.50 to 1.55)", where `speedup` is the time of `from` over that
/// of `to`. A slowdown is called one.
std::string speedup_in_words(const Ratio& speedup, std::string_view from, std::string_view to);

/// For a row that was packed: "overlap-pageable sent 258 MiB for 1 GiB; it beats the link...".
std::string packing_in_words(const Comparison::Row& row, const Comparison& comparison);

}  // namespace sluice::report
