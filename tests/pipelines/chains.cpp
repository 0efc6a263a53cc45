// A chain equals its links run one by one, and crosses the link as seldom as it can.

#include <random>
#include <set>

#include "add/add.hpp"
#include "balanced/balanced.hpp"
#include "box/box.hpp"
#include "canny/canny.hpp"
#include "fir/fir.hpp"
#include "heat/heat.hpp"
#include "kmeans/kmeans.hpp"
#include "matmul/matmul.hpp"
#include "maxpool/maxpool.hpp"
#include "pipelines/example.hpp"
#include "scale/scale.hpp"
#include "scan/scan.hpp"
#include "select/select.hpp"
#include "silu/silu.hpp"
#include "sum/sum.hpp"
#include "support/link_bytes.hpp"
#include "swap/swap.hpp"

namespace sluice::test {
namespace {

using namespace pipelines;

class RandomChain {
 public:
  explicit RandomChain(unsigned seed) : random_(seed) {
    constexpr Type types[]{Type::u8,  Type::u8,  Type::u16, Type::f32,
                           Type::f32, Type::i16, Type::u32, Type::i64};
    Array array{types[below(std::size(types))], {below(8) == 0 ? below(3) : below(60)}};
    for (auto axes = below(4); axes != 0 && array.shape.size() < 3; --axes)
      array.shape.push_back(1 + below(array.shape.size() == 1 ? 37 : 4));
    if (array.shape.size() == 1) array.shape[0] *= 9;

    for (const std::uint64_t count = 2 + below(4); links.size() < count;) {
      try {
        links.push_back(any_link(array, links.empty(), links.size() + 1 == count));
        array = links.back().outputs.front();
      } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): that link does not fit, so
                                     // draw again
      }
    }
  }

  Schedule any_schedule() {
    Schedule schedule;
    if (below(4) != 0) schedule.chunk = 1 + below(25);
    if (below(2) == 0) schedule.depth = 1 + below(4);
    using enum Layout;
    if (below(2) == 0)
      schedule.layout = std::array{sync, engines, depth_first, breadth_first}[below(4)];
    if (below(3) == 0) schedule.steps_per_pass = 1 + below(3);
    if (below(4) == 0) schedule.split_rows = true;
    if (below(3) == 0) schedule.device_memory = 64_MiB;
    return schedule;
  }

  std::uint64_t below(std::uint64_t end) { return random_() % end; }

  std::vector<Program> links;

 private:
  /// The order of a floating-point sum depends on the schedule, so those come only last.
  Program any_link(const Array& in, bool first, bool last) {
    const bool floats = in.type == Type::f32 || in.type == Type::f64;
    const auto only_if = [](bool fits, Program program) {
      if (!fits) throw InputError("not here");
      return program;
    };
    // clang-format off
    switch (below(16)) {
      case 0: return scale_program(in, {0.5L + static_cast<long double>(below(3)), 1});
      case 1: return only_if(in.type == Type::u32, balanced_program(in, {3}));
      case 2: return maxpool_program(in);
      case 3: case 4: return box_program(in, {1 + 2 * below(4), below(2) == 0 ? Edge::clamp : Edge::reflect});
      case 5: case 6: return canny_program(in, {20, 60});
      case 7: return swap_program(in);
      case 8: return silu_program(in);
      case 9: return only_if(!floats || last, scan_program(in));
      case 10: return heat_program(in, {below(6)});
      case 11: return only_if(first, add_program(in));
      case 12: case 13: return only_if(first, fir_program(in, {Type::f32, {1 + below(20)}}, 1 + below(7)));
      case 14: return only_if(last, sum_program(in));
      default: return only_if(last, select_program(in, 0.25));
    }
    // clang-format on
  }

  std::mt19937 random_;
};

Data one_by_one(const std::vector<Program>& links, Data data) {
  for (const Program& link : links) data = outputs_of(link, data);
  return data;
}

/// Checks that the chain gives the same as its links, to the last one's tolerance if that is a sum.
void check_chain(const std::vector<Program>& links, const Schedule& schedule,
                 Runtime& runtime = shared_runtime()) {
  Program whole = chain_programs(links);
  INFO(whole.name, " of ", to_string(whole.inputs.front()), ", ", schedule);
  const Data inputs = random_inputs(whole);
  const Bytes expected = one_by_one(links, inputs).front();
  const std::string& last = links.back().name;
  whole.tolerance =
      last == "sum" || last == "scan" || last == "kmeans" ? links.back().tolerance : 0;
  whole.reference = [&](const Ports& ports) {
    std::ranges::copy(expected, values_of<std::byte>(ports.outputs[0]).begin());
    if (ports.outputs[0].written) ports.outputs[0].written(expected.size());
  };
  check_program(whole, inputs, {schedule}, runtime);
}

LinkBytes crossing(const std::vector<Program>& links, const Schedule& schedule = {}) {
  const Program whole = chain_programs(links);
  const Bytes in = random_bytes(whole.inputs[0]);
  Bytes out(whole.outputs[0].bytes());
  Steps steps = whole.prepare(shared_runtime(), schedule, {{read_memory(in)}, {write_memory(out)}});
  return link_bytes(shared_runtime(), [&] { run(steps); });
}

TEST_CASE("chains: random ones equal their links run one by one") {
  std::set<std::string> seen;
  Runtime three = make_runtime(7, 3);
  for (unsigned seed = 0; seed < 2000; ++seed) {
    RandomChain random(seed);
    check_chain(random.links, random.any_schedule(), seed % 4 == 0 ? three : shared_runtime());
    for (std::size_t i = 1; i < random.links.size(); ++i)
      seen.insert(random.links[i - 1].name + "," + random.links[i].name);
  }
  for (const std::string pair :
       {"box,canny", "canny,box", "canny,canny", "scan,maxpool", "fir,maxpool", "fir,swap",
        "fir,select", "fir,scan", "swap,maxpool", "heat,heat", "add,box", "silu,sum"})
    CHECK_MESSAGE(seen.contains(pair), pair);
}

TEST_CASE("chains: a program with no link has passes of its own") {
  const Array points{Type::f32, {300, 4}};
  const Array square{Type::f32, {4, 4}};
  const Program kmeans = kmeans_program(points, {4, 3});
  for (const Schedule& schedule : {Schedule{}, Schedule{.chunk = 64, .device_memory = 1_MiB}}) {
    check_chain({scale_program(points, {2, 1}), kmeans}, schedule);
    check_chain({kmeans_program(square, {4, 1}), maxpool_program(square)}, schedule);
    check_chain({matmul_program(square, square, MatmulKernel::tiled), swap_program(square)},
                schedule);
  }
}

TEST_CASE("chains: what lies between links stays on the device") {
  const Array image{Type::u8, {600, 512}};
  const std::uint64_t bytes = image.bytes();
  const std::uint64_t row = image.width();
  const std::vector three{scale_program(image, {2, 1}), box_program(image), maxpool_program(image)};
  CHECK(crossing(three) == LinkBytes{bytes, bytes});
  // Each of the two seams has box's halo on both sides, and maxpool's on one.
  CHECK(crossing(three, {.chunk = 200}) == LinkBytes{bytes + 2 * (2 + 2 + 3) * row, bytes});
  // Between canny's passes two bits a pixel come down, and one goes up again.
  CHECK(crossing({box_program(image), canny_program(image), maxpool_program(image)}) ==
        LinkBytes{bytes + bytes / 8, bytes + bytes / 4});

  const Array volume{Type::f32, {40, 16, 16}};
  CHECK(crossing({silu_program(volume), heat_program(volume, {9}), swap_program(volume)}) ==
        LinkBytes{volume.bytes(), volume.bytes()});
  // The running total starts on the host.
  CHECK(crossing({scan_program(volume), maxpool_program(volume)}) ==
        LinkBytes{volume.bytes() + sizeof(double), volume.bytes()});
}

TEST_CASE("chains: a result that does not fit waits on the host, within the budget") {
  const Array numbers{Type::u64, {4000, 64}};
  const Program whole = chain_programs({scan_program(numbers), maxpool_program(numbers)});
  const Example example(whole, {random_bytes(numbers)});
  example.check_within(512_KiB);
  // With a file among its ports, it waits in a temporary file.
  example.check_from(command::random_input(numbers, 1).source, {.device_memory = 512_KiB});
  check_error([&] { example.check({.device_memory = 1_KiB}); }, {"passes share each budget"});
}

TEST_CASE("chains: a result leaves the device to passes that need the room") {
  const Array wide{Type::u64, {8, 2048}};
  const Example example(chain_programs({scan_program(wide), maxpool_program(wide)}),
                        {random_bytes(wide)});
  for (std::uint64_t budget = 200_KiB; budget <= 320_KiB; budget += 8_KiB)
    example.check_within(budget);
}

TEST_CASE("chains: a pass that goes value by value splits its rows, whatever the others do") {
  const Array wide{Type::u64, {2, 100'000}};
  const Program whole = chain_programs({scan_program(wide), maxpool_program(wide)});
  const Bytes in(wide.bytes());
  Bytes out(wide.bytes());
  const auto plans = [&](const Schedule& schedule) {
    const Steps steps =
        whole.prepare(shared_runtime(), schedule, {{read_memory(in)}, {write_memory(out)}});
    return std::pair(steps.at(0).plan()->summary(), steps.at(1).plan()->summary());
  };
  CHECK(plans({}).first.items == wide.values());
  CHECK(plans({}).second.items == 2U);
  CHECK(plans({.chunk = 50'000, .split_rows = true}).second.chunks == 2U);
}

TEST_CASE("chains: links that do not fit are refused") {
  const Array bytes{Type::u8, {8}};
  check_error([] { chain_programs({}); }, {"no links"});
  check_error([&] { chain_programs({silu_program(bytes), swap_program(bytes)}); },
              {"\"swap\" cannot follow \"silu\""});
  check_error([&] { chain_programs({swap_program(bytes), add_program(bytes)}); },
              {"\"add\" cannot follow"});
}

}  // namespace
}  // namespace sluice::test
