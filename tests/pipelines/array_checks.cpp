#include "pipelines/array_checks.hpp"

namespace sluice::test {

void check_on_arrays(const MakeProgram& make) {
  const auto check = [&](const Array& array, const std::vector<Schedule>& schedules) {
    const Program program = make(array);
    check_program(program, random_inputs(program), schedules);
  };
  for (const Type type : all_types) check({type, {10'007}}, {{}, {.chunk = 2501}});

  const std::vector<std::vector<std::uint64_t>> shapes{
      {}, {0}, {3, 0}, {1}, {1, 1}, {2}, {33}, {7, 3}, {5, 2, 3}, {3, 255}, {3, 256}, {4, 2049}};
  for (const auto& shape : shapes) {
    for (const Type type : {Type::i8, Type::f64}) check({type, shape}, {{}, {.chunk = 1}});
  }

  for (const Type type : {Type::i16, Type::f32})
    check({type, {1'700'001}}, {{.layout = Layout::sync}, {.chunk = 524'288}});

  const Program program = make({Type::i32, {10'001, 3}});
  check_everywhere(program, random_inputs(program), 999, 96_KiB);
}

void check_elementwise(const MakeProgram& make, std::span<const Type> types,
                       const Program& sample) {
  const std::vector<std::uint64_t> shapes[] = {{}, {0}, {3, 0}, {1}, {1009}, {101, 7, 3}};
  for (const auto& shape : shapes) {
    for (const Type type : types) {
      const Program program = make({type, shape});
      exact_result(program, random_inputs(program), {.chunk = 100});
    }
  }
  for (const Schedule& schedule : every_schedule(37))
    exact_result(sample, random_inputs(sample), schedule);
}

std::vector<std::byte> exact_result(const Program& program, const Data& inputs,
                                    const Schedule& schedule) {
  static Runtime runtime = make_runtime(7, 3);
  CAPTURE(to_string(program.inputs[0]));
  const Data actual = outputs_of(program, inputs, schedule, runtime);
  CHECK((actual == reference_of(program, inputs)));
  return actual[0];
}

}  // namespace sluice::test
