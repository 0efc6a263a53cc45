// Your own program with Sluice's command line. Try:
//   example_own_command bench clip --size 64MiB --limit 0.25
//   example_own_command sweep clip
//   example_own_command run clip in.raw -o out.raw
#include <algorithm>

#include <sluice/command/command.hpp>
#include <sluice/sluice.hpp>

using namespace sluice;

Program clip(const command::Call& call, const std::vector<command::Input>& inputs) {
  const Array& array = inputs[0].array;
  if (array.type != Type::f32) throw InputError("clip works on float32; leave out --dtype");
  const auto limit = static_cast<float>(call.number("limit"));
  const auto at_most = [limit] SLUICE_FN(float x) { return std::min(x, limit); };
  return {.inputs = {array},
          .outputs = {array},
          .prepare = one_pipeline([=](Pipeline& job, const Ports& ports) {
            job.output(job.map("clip", at_most, job.input<float>(ports.inputs[0])),
                       ports.outputs[0]);
          })};
}

int main(int argc, char** argv) {
  const command::Entry entry{.name = "clip",
                             .summary = "lowers each value to --limit",
                             .inputs = {"X"},
                             .options = {{"limit", "0.5", "the largest value that stays"}},
                             .program = clip};
  return command::main({.name = "example_own_command", .entries = {entry}}, argc, argv);
}
