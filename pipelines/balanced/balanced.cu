#include "balanced/balanced.hpp"

#include <algorithm>
#include <cmath>

#include <sluice/error.hpp>

namespace sluice::pipelines {
namespace {

/// A `Cost` counts operations at the rate for floats, and a GPU multiplies integers at half that
/// rate.
constexpr double operations_per_step = 2;

struct Iterate {
  Recurrence step;
  /// All the steps as one, for the cpu backend, whose times are simulated anyway.
  Recurrence leap;

  SLUICE_FN std::uint32_t operator()(std::uint32_t x) const {
#ifdef __CUDA_ARCH__
    // As assembly, so that the compiler cannot merge two steps into one.
#pragma unroll 64
    for (std::uint32_t i = 0; i < step.work; ++i)
      asm("mad.lo.u32 %0, %0, %1, %2;" : "+r"(x) : "r"(step.a), "r"(step.c));
    return x;
#else
    return leap.a * x + leap.c;
#endif
  }
};

/// By repeated squaring.
Recurrence leap_of(Recurrence step) {
  Recurrence leap{.a = 1, .c = 0};
  for (; step.work != 0; step = {step.work / 2, step.a * step.a, step.a * step.c + step.c}) {
    if (step.work % 2 != 0) leap = {.a = step.a * leap.a, .c = step.a * leap.c + step.c};
  }
  return leap;
}

std::vector<command::Input> generate(const command::Call& call, std::uint64_t size) {
  const auto shape = call.raw.shape.value_or(std::vector{divide_up(size, sizeof(std::uint32_t))});
  return {command::random_input({call.raw.type.value_or(Type::u32), shape}, 1)};
}

Program for_inputs(const command::Call& call, const std::vector<command::Input>& inputs) {
  const command::Input& x = inputs[0];
  if (x.array.type != Type::u32) {
    throw InputError(x.source.name + " is " + to_string(x.array) +
                     ", but balanced works on uint32; convert it");
  }
  return balanced_program(x.array, {static_cast<std::uint32_t>(call.count("work", 1, UINT32_MAX))});
}

}  // namespace

std::uint32_t balanced_work(const Profile& profile) {
  const double gb_s = std::min<double>(profile.duplex_upload_gb_s, profile.duplex_download_gb_s);
  const double steps =
      sizeof(std::uint32_t) / gb_s * profile.giga_operations_s / operations_per_step;
  return static_cast<std::uint32_t>(100 * std::clamp(std::ceil(steps / 100), 1.0, 1e7));
}

Program balanced_program(const Array& array, const Recurrence& recurrence) {
  const auto link = [recurrence](ChainBuilder& chain) {
    Pipeline& job = chain.job();
    const auto y = job.map("iterate", Iterate{recurrence, leap_of(recurrence)},
                           chain.input<std::uint32_t>("x"));
    job.cost(y, {.operations =
                     operations_per_step * recurrence.work * static_cast<double>(job.width(y))});
    chain.output(y);
  };
  return chain_programs(
      {{.name = "balanced",
        .inputs = {array},
        .outputs = {array},
        .reference = [recurrence](const Ports& ports) { balanced_reference(recurrence, ports); },
        .link = {link}}});
}

command::Entry balanced_entry() {
  const auto choose = [](const command::Call& call) {
    return std::to_string(balanced_work(call.profile));
  };
  return {.name = "balanced",
          .summary = "a kernel of adjustable length on uint32, by default as long as its copies",
          .inputs = {"X"},
          .options = {{.name = "work", .help = "multiply-adds for each value", .choose = choose}},
          .program = for_inputs,
          .generate = generate,
          .kernels = {command::map_launch<Iterate, std::uint32_t>("iterate")},
          .chains = command::Chaining::anywhere};
}

}  // namespace sluice::pipelines
