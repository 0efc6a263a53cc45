#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

#include "scale/functor.hpp"
#include "scale/scale.hpp"

namespace sluice::pipelines {
namespace {

/// A whole number keeps the digits that a `double` would lose.
long double number_of(const command::Call& call, const std::string& option) {
  const double nearest = call.number(option);
  const bool whole = std::abs(nearest) > 0x1p52 && std::abs(nearest) <= 0x1p64;
  return whole ? std::rint(std::strtold(call.text(option).c_str(), nullptr)) : nearest;
}

ops::ScaleOptions line_of(const command::Call& call) {
  return {number_of(call, "by"), number_of(call, "plus")};
}

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  return scale_program(inputs[0].array, line_of(call));
}

/// What `sample` becomes, unless another sample becomes the same. A line only rises or only falls,
/// so the two neighbours tell.
template <class T>
std::optional<std::uint16_t> scaled_uniquely(const ops::ScaleOptions& line, int sample) {
  const Scale<T> scale{static_cast<double>(line.by), static_cast<double>(line.plus)};
  const T result = scale(static_cast<T>(sample));
  for (const int other : {sample - 1, sample + 1}) {
    const bool exists = other >= 0 && other <= std::numeric_limits<T>::max();
    if (exists && scale(static_cast<T>(other)) == result) return std::nullopt;
  }
  return result;
}

/// The transparent colour is scaled with the pixels, unless opaque ones might end up with it too.
Appearance scaled_appearance(const command::Call& call, const std::vector<command::Input>& inputs) {
  const ops::ScaleOptions line = line_of(call);
  const auto scaled = inputs[0].array.type == Type::u8 ? scaled_uniquely<std::uint8_t>
                                                       : scaled_uniquely<std::uint16_t>;
  Appearance appearance = inputs[0].appearance;
  bool unique = true;
  for (std::uint16_t& sample : appearance.transparent_colour) {
    const auto result = scaled(line, sample);
    unique = unique && result.has_value();
    sample = result.value_or(sample);
  }
  return keep_only(appearance, {.orientation = true,
                                .largest_value = line.by == 1 && line.plus == 0,
                                .transparent_colour = unique,
                                .icc_profile = true,
                                .png_chunks = true});
}

}  // namespace

Program scale_program(const Array& array, const ops::ScaleOptions& line) {
  check_scale(array.type, line);
  const auto link = [=](ChainBuilder& chain) {
    with_type(array.type, [&]<class T>(T) {
      chain.output(ops::scale(chain.job(), chain.input<T>("x"), line));
    });
  };
  return chain_programs(
      {{.name = "scale",
        .inputs = {array},
        .outputs = {array},
        .reference = [=](const Ports& ports) { scale_reference(array.type, line, ports); },
        .link = {link}}});
}

command::Entry scale_entry() {
  return {.name = "scale",
          .summary = "each value times --by, plus --plus; integers round and saturate",
          .inputs = {"X"},
          .options = {{"by", "1", "the factor"}, {"plus", "0", "what is then added"}},
          .program = for_inputs,
          .kernels = scale_kernels(),
          .appearance = scaled_appearance,
          .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
