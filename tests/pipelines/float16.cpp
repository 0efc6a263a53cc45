// Each built-in on floats gives the same bits from float16, for half the upload.

#include <sluice/graph/float16.hpp>

#include "add/add.hpp"
#include "fir/fir.hpp"
#include "harness.hpp"
#include "heat/heat.hpp"
#include "kmeans/kmeans.hpp"
#include "matmul/matmul.hpp"
#include "maxpool/maxpool.hpp"
#include "scale/scale.hpp"
#include "scan/scan.hpp"
#include "select/select.hpp"
#include "silu/silu.hpp"
#include "sum/sum.hpp"
#include "support/link_bytes.hpp"
#include "swap/swap.hpp"

namespace sluice::test {

TEST_CASE("float16 gives what float32 does, for half the upload") {
  using namespace pipelines;
  const Array array{Type::f32, {96, 96}};
  const Array line{Type::f32, {array.values()}};
  // Quarters from 256 to 288, of either sign, so that no sum depends on its order.
  std::vector<std::uint16_t> bits(array.values());
  for (std::size_t i = 0; i < bits.size(); ++i)
    bits[i] = static_cast<std::uint16_t>(0x5c00 | (command::random_bits(1, i) & 0x807f));
  std::vector<float> floats(bits.size());
  std::ranges::transform(bits, floats.begin(), WidenFloat16{});

  for (const Program& program :
       {add_program(array), scale_program(array, {.by = 3}), silu_program(array),
        sum_program(array), scan_program(array), select_program(array, 0), swap_program(array),
        maxpool_program(array), heat_program(array, {.steps = 3}),
        fir_program(line, {Type::f32, {8}}, 2), kmeans_program(array, {2, 3}),
        matmul_program(array, array, MatmulKernel::tiled),
        chain_programs({scan_program(array), maxpool_program(array)})}) {
    CAPTURE(program.name);
    const auto run_on = [&](bool narrow) {
      std::vector<std::byte> out(program.outputs[0].bytes());
      Ports ports{.outputs = {write_memory(out)}};
      for (const Array& input : program.inputs) {
        ports.inputs.push_back(
            narrow ? from_float16(read_memory(std::span(bits).first(input.values())))
                   : read_memory(std::span(floats).first(input.values())));
      }
      Steps steps = program.prepare(shared_runtime(), {.chunk = 32, .pack = false}, ports);
      const std::uint64_t up = link_bytes(shared_runtime(), [&] { run(steps); }).up;
      return std::pair(up, out);
    };
    const auto [wide_up, expected] = run_on(false);
    const auto [narrow_up, got] = run_on(true);
    CHECK((got == expected));
    CHECK(narrow_up <= wide_up / 2 + 4_KiB);
  }
}

}  // namespace sluice::test
