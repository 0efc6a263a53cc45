// The command on several devices.

#include <algorithm>

#include "builtins.hpp"
#include "scaling/workshop.hpp"
#include "support/backends.hpp"

namespace sluice::test {
namespace {

std::string several_devices() {
  return backend() == Backend::cuda ? " --devices 0,0" : " --devices 0,1,2 --shuffle 7";
}

/// Chunk 7 is the second device's, of two and of three.
Program failing_program(const command::Call&, const std::vector<command::Input>& inputs) {
  const Array array = inputs[0].array;
  const auto define = [array](Pipeline& job, const Ports& ports) {
    const auto fail = [](Chunk& chunk, Rows<const float>) {
      if (chunk.index() == 7) throw DeviceError("the device fell off the bus");
    };
    const auto values = job.input<float>(ports.inputs[0], {.width = array.width()});
    job.stage("work", reads(values), fail).on_cpu(fail);
    job.output(values, ports.outputs[0]);
  };
  return {.inputs = {array}, .outputs = {array}, .prepare = one_pipeline(define)};
}

}  // namespace

TEST_CASE_FIXTURE(Workshop, "every built-in gives the one-device result on several") {
  const command::Tool tool = pipelines::builtins();
  for (const command::Entry& entry : tool.entries)
    CHECK_MESSAGE(std::ranges::count(errands(), entry.name, &Errand::name) != 0, entry.name);
  for (const Errand& errand : errands()) {
    const std::string line = errand.line("actual.npy") + " --chunk 16" + several_devices();
    INFO(line);
    check_same(errand, execute(tool, line));
  }
}

TEST_CASE_FIXTURE(Workshop, "a failure on one device ends the job with one message and no output") {
  const command::Tool tool{
      .entries = {{.name = "fail", .inputs = {"A"}, .program = failing_program}},
      .formats = pipelines::builtins().formats};
  write_text("old.npy", "precious");
  const std::size_t files = folder.size();
  for (const std::string target : {"old.npy", "new.npy"}) {
    check_failed(execute(tool, "run fail a.npy --chunk 16 -o " + target + several_devices()), 1,
                 {"\"work\", chunk 7", "fell off the bus"});
  }
  CHECK(folder.size() == files);
  CHECK(read_text("old.npy") == "precious");
}

}  // namespace sluice::test
