// Written against release 0.1.0. Later releases may add files here, and never edit this one.

#include <doctest/doctest.h>
#include <unistd.h>

#include <sstream>

#include <sluice/command/command.hpp>
#include <sluice/sluice.hpp>

#if SLUICE_HAS_MPI
#include <sluice/mpi/team.hpp>

static_assert(
    std::is_same_v<decltype(sluice::mpi::team(MPI_COMM_WORLD)), std::shared_ptr<sluice::Team>>);
#endif

using namespace sluice;
using namespace sluice::command;

namespace {

struct Times {
  int factor;

  SLUICE_FN int operator()(int x) const { return factor * x; }
};

struct Idle {
  SLUICE_FN void operator()(Position, Rows<const int>) const {}
};

Program times(const Call& call, const std::vector<Input>& inputs) {
  const Times f{static_cast<int>(call.count("by", 1, 9))};
  return {.inputs = {inputs[0].array},
          .outputs = {inputs[0].array},
          .prepare = one_pipeline([f](Pipeline& job, const Ports& ports) {
            job.output(job.map("times", f, job.input<int>(ports.inputs[0])), ports.outputs[0]);
          })};
}

Entry times_entry() {
  return {
      .name = "times",
      .summary = "multiplies",
      .inputs = {"X"},
      .options = {Option{.name = "by",
                         .value = "",
                         .help = "the factor",
                         .choices = {"2", "3"},
                         .letter = 'b',
                         .choose = [](const Call&) { return "2"; }}},
      .program = times,
      .generate =
          [](const Call&, std::uint64_t size) {
            return std::vector{generated<int>({size / 4}, [](std::uint64_t i) { return i; })};
          },
      .open = [](const Call&) { return std::vector{owned(std::vector{5, 7})}; },
      .print = [](const Call& call, const Program&,
                  const std::vector<Sink>& outputs) { call.out << values_of<int>(outputs[0])[1]; },
      .run = {},
      .kernels = {map_launch<Times, int>("times"), reduce_launch<int, std::plus<int>, int>("sum"),
                  for_each_launch<Idle, Rows<const int>>("idle")}};
}

}  // namespace

TEST_CASE("a command of one's own") {
  Entry entry = times_entry();
  entry.run = [plain = entry](const Call& call) {
    CHECK((call.runtime.threads() == 1 && call.schedule.chunk == 1U && call.profile.name == "t4"));
    CHECK((call.inputs.size() == 1 && call.outputs.empty() && call.raw.type == Type::i32));
    CHECK((call.text("by") == call.options.at("by") && call.number("by") == 3));
    CHECK((call.formats.open && !call.run_options.stop.stop_requested()));
    run_program(plain, call);
  };
  const Tool tool{.name = "own",
                  .entries = {entry},
                  .formats = Formats{.open = open_raw, .create = create_raw}};
  std::ostringstream out;
  std::ostringstream err;
  CHECK(execute(tool,
                {"run", "times", "x", "-b", "3", "--threads", "1", "--chunk", "1", "--profile",
                 "t4", "--dtype", "int32"},
                out, err) == 0);
  CHECK(out.str() == "21");
  CHECK(execute(tool, {"bench", "times", "--size", "4KiB", "--repeat", "1"}, out, err) == 0);
  CHECK(execute(tool, {"run", "other"}, out, err) == 2);
  const std::array arguments{"own", "list"};
  CHECK(command::main(tool, 2, arguments.data()) == 0);
}

TEST_CASE("raw files and generated inputs") {
  const auto path =
      std::filesystem::temp_directory_path() / ("sluice-api-" + std::to_string(::getpid()));
  const Array array{Type::i32, {2, 3}};
  const Input random = random_input(array, random_bits(1, 2));
  Pipeline job;
  job.output(job.input<int>(random.source), create_raw(path, array));
  Runtime().run(job);
  const Input file = open_raw(path, Raw{.type = Type::i32, .shape = array.shape});
  CHECK((file.array == array && file.source.bytes == 24 && !file.owner));
  std::filesystem::remove(path);
}
