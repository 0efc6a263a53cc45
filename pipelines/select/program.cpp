#include <charconv>

#include "select/select.hpp"

namespace sluice::pipelines {
namespace {

/// A double cannot hold every 64-bit integer, so those are read as integers.
long double threshold(const command::Call& call) {
  const std::string& text = call.text("above");
  const auto reads_as = [&](auto& whole) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), whole);
    return error == std::errc() && end == text.data() + text.size();
  };
  if (std::int64_t whole = 0; reads_as(whole)) return static_cast<long double>(whole);
  if (std::uint64_t whole = 0; reads_as(whole)) return static_cast<long double>(whole);
  return call.number("above");
}

}  // namespace

Program select_program(const Array& array, long double above) {
  const auto link = [=](ChainBuilder& chain) {
    with_type(array.type, [&]<class T>(T) {
      chain.output(ops::select(chain.job(), chain.input<T>("values"), above));
    });
  };
  return chain_programs(
      {{.name = "select",
        .inputs = {array},
        .outputs = {{.type = array.type, .shape = {array.values()}, .ragged = true}},
        .reference = [=](const Ports& ports) { select_reference(array.type, above, ports); },
        .link = {link}}});
}

command::Entry select_entry() {
  return {.name = "select",
          .summary = "the values greater than a threshold, in order",
          .inputs = {"A"},
          .options = {{.name = "above", .value = "0", .help = "keep the values greater than this"}},
          .program =
              [](const command::Call& call, const std::vector<command::Input>& in) {
                return select_program(in[0].array, threshold(call));
              },
          .kernels = select_kernels(),
          .chains = command::Chaining::last};
}

}  // namespace sluice::pipelines
