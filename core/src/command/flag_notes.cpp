#include "command/flag_notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "command/numbers.hpp"

namespace sluice::command {
namespace {

bool reads_arrays(const Entry& entry) {
  return entry.takes_arrays && (!entry.inputs.empty() || entry.generate);
}

void note_ignored(const Call& call, bool type, bool shape, std::string_view reason) {
  if (!type && !shape) return;
  const char* const flags = !shape  ? "--dtype is"
                            : !type ? "--shape is"
                                    : "--dtype and --shape are";
  call.note(fmt::format("{} ignored: {}", flags, reason));
}

/// Whether a list of numbers looks like one number with commas between its thousands. 480,640 could
/// be either, but nobody writes a leading zero in a list, as in 1,024.
bool has_thousands_commas(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if ((text[i] == ',') != ((text.size() - i) % 4 == 0)) return false;
  }
  return text.find(",0") != std::string_view::npos && text.find('x') == std::string_view::npos;
}

}  // namespace

void note_doubtful_flags(const Request& request, const Call& call) {
  if (const auto name = request.flag("--dtype"); name == "i8" || name == "u8") {
    call.note(fmt::format("--dtype {0} is {1} here, but {2} in NumPy; write {1} or {2} to be sure",
                          *name, to_string(parse_type(*name)), name == "i8" ? "int64" : "uint64"));
  }
  for (const char* flag : {"--shape", "--chunk"}) {
    const std::string text = request.flag(flag).value_or("");
    if (!has_thousands_commas(text)) continue;
    std::string digits = text;
    std::erase(digits, ',');
    call.note(fmt::format("{} {} is read as the list ({}); for one number, write {}", flag, text,
                          fmt::join(parse_counts(flag, text, 0), ", "), digits));
  }
  if (!reads_arrays(*request.entry)) {
    note_ignored(call, call.raw.type.has_value(), call.raw.shape.has_value(),
                 request.entry->name + " reads no arrays");
  }
}

void note_unused_raw_flags(const Entry& entry, const Call& call, const std::vector<Input>& inputs) {
  if (!reads_arrays(entry) || inputs.empty()) return;
  const Raw& raw = call.raw;
  if (call.inputs.empty()) {
    const auto has_type = [&](const Input& input) { return input.array.type == raw.type; };
    const auto has_shape = [&](const Input& input) { return input.array.shape == raw.shape; };
    note_ignored(call, raw.type && std::ranges::none_of(inputs, has_type),
                 raw.shape && std::ranges::none_of(inputs, has_shape),
                 fmt::format("{} generates {}", entry.name, to_string(inputs.front().array)));
  } else if (std::ranges::all_of(inputs, &Input::self_described)) {
    note_ignored(call, raw.type.has_value(), raw.shape.has_value(),
                 fmt::format("no input is raw, and {} says that it is {}",
                             inputs.front().source.name, to_string(inputs.front().array)));
  }
}

}  // namespace sluice::command
