// A command's entries in chains, on pictures and on many files. Later changes may add to this file,
// and never edit it.

#include <sstream>

#include <sluice/command/command.hpp>
#include <sluice/ops.hpp>
#include <sluice/sluice.hpp>

#include "support/checks.hpp"

TEST_CASE("released: a command of one's own, with pictures, chains and many files") {
  using namespace sluice;
  using namespace sluice::command;
  const Appearance look{.orientation = 3, .largest_value = 99};
  const auto twice = [](const Call& call, const std::vector<Input>& inputs) {
    call.note("from the program");
    const auto add = [](ChainBuilder& chain) {
      chain.output(ops::scale(chain.job(), chain.input<std::uint8_t>("x"), {.by = 2}));
    };
    return chain_programs(
        {{.inputs = {inputs[0].array}, .outputs = {inputs[0].array}, .link = {.add = add}}});
  };
  const auto entry = [&](std::string name, Chaining chains, decltype(Entry::appearance) looks) {
    return Entry{.name = std::move(name),
                 .inputs = {"X"},
                 .program = twice,
                 .kernels = {},
                 .appearance = std::move(looks),
                 .takes_arrays = true,
                 .chains = chains,
                 .begin = {}};
  };
  const auto begin = [](const std::vector<std::filesystem::path>& inputs) {
    return [name = inputs.at(0)](const Call& call) { call.out << name.string(); };
  };
  Appearance created;
  const Formats formats{.open =
                            [&](const std::filesystem::path& path, const Raw& raw) {
                              raw.note("from the file");
                              const Input file = open_raw(
                                  path, Raw{.type = Type::u8, .shape = {}, .note = ignore_note});
                              return Input{.array = file.array,
                                           .source = file.source,
                                           .owner = nullptr,
                                           .self_described = true,
                                           .appearance = look};
                            },
                        .create = create_raw,
                        .create_with_appearance =
                            [&](const std::filesystem::path& path, const Array& array,
                                const Appearance& appearance, const NoteHandler& note) {
                              created = appearance;
                              note("from the output");
                              return create_raw(path, array);
                            },
                        .recognises = [](const std::filesystem::path& path,
                                         const Raw&) { return path.extension() == ".in"; }};
  const Tool tool{.entries = {entry("start", Chaining::first, same_appearance),
                              entry("same", Chaining::anywhere, same_appearance),
                              entry("end", Chaining::last, appearance_of_new_values),
                              {.name = "early",
                               .inputs = {"X"},
                               .program = twice,
                               .takes_arrays = false,
                               .begin = begin}},
                  .formats = formats};

  const test::TempFolder folder;
  test::write_text(folder / "a.in", "\1\2");
  test::write_text(folder / "b.other", "\3");
  std::ostringstream out, err;
  const auto status_of = [&](const std::vector<std::string>& arguments) {
    return execute(tool, arguments, out, err);
  };
  CHECK(status_of({"run", "start,same", folder / "a.in", "-o", folder / "four"}) == 0);
  CHECK((test::read_text(folder / "four") == "\4\10" && created == look));
  for (const char* note : {"from the program", "from the file", "from the output"})
    CHECK(err.str().find(note) != std::string::npos);
  CHECK(status_of({"run", "same,end", "--each", folder.path(), "-o", folder / "all/"}) == 0);
  CHECK((test::read_text(folder / "all/a.in") == "\4\10" && !exists(folder / "all/b.other")));
  CHECK((created.orientation == 3 && !created.largest_value));
  CHECK(status_of({"run", "end,same", folder / "a.in", "-o", folder / "none"}) == 2);
  CHECK(status_of({"run", "same,start", folder / "a.in", "-o", folder / "none"}) == 2);
  CHECK(status_of({"run", "same", folder / "a.in", "--dtype", "int8", "-o", folder / "two"}) == 0);
  CHECK(status_of({"run", "early", "its name", "--dtype", "int8"}) == 0);
  CHECK(out.str() == "its name");
  for (const char* note : {"no input is raw", "reads no arrays"})
    CHECK(err.str().find(note) != std::string::npos);

  Runtime runtime;
  const Call call{.runtime = runtime, .out = out, .options = {}, .note = ignore_note};
  CHECK(same_appearance(call, {Input{.appearance = look}}) == look);
}

TEST_CASE("released: a list of files, and jobs that are cancelled") {
  using namespace sluice;
  const FileList list{.jobs = {JobFiles{.input = "a.png", .outputs = {}}}, .passed_over = 0};
  CHECK(list_files({"a.png"}).jobs.at(0).input == list.jobs[0].input);
  CHECK(list_files({"a.png"}, {"{}.npy"}).jobs.at(0).outputs.at(0) == "a.npy");
  std::stop_source stop;
  stop.request_stop();
  Runtime runtime;
  const auto open = [](const JobFiles&) {
    return FileJob{.prepare = [](const Schedule&) { return Steps{}; }};
  };
  CHECK_THROWS_AS(run_each(runtime, list.jobs, open, EachOptions{.stop = stop.get_token()}),
                  Cancelled);
}
