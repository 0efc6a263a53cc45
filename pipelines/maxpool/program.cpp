#include "grid/raster.hpp"
#include "maxpool/maxpool.hpp"

namespace sluice::pipelines {

Program maxpool_program(const Array& array) {
  const auto link = [=](ChainBuilder& chain) {
    with_type(array.type, [&]<class T>(T) {
      chain.output(ops::maxpool(chain.job(), chain.input<T>("image"), {Raster(array).channels}));
    });
  };
  return chain_programs(
      {{.name = "maxpool",
        .inputs = {array},
        .outputs = {array},
        .reference = [array](const Ports& ports) { maxpool_reference(array, ports); },
        .link = {.add = link, .has_halo = true}}});
}

command::Entry maxpool_entry() {
  return {.name = "maxpool",
          .summary = "the largest value in the 4x4 window that starts at each position",
          .inputs = {"IMAGE"},
          .program =
              [](const command::Call&, const std::vector<command::Input>& in) {
                check_one_picture("maxpool", in[0]);
                return maxpool_program(in[0].array);
              },
          .generate =
              [](const command::Call& call, std::uint64_t size) {
                return std::vector{command::random_input(square_array(call, Type::f32, size), 1)};
              },
          .kernels = maxpool_kernels(),
          .appearance = command::same_appearance,
          .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
