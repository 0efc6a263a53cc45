// Many files, pipes and float16. Later changes may add to this file, and never edit it.

#include <sluice/command/command.hpp>
#include <sluice/io.hpp>
#include <sluice/ops.hpp>
#include <sluice/sluice.hpp>

#include "support/checks.hpp"

TEST_CASE("released: a job for each file") {
  namespace io = sluice::io;
  const sluice::test::TempFolder folder;
  sluice::test::write_text(folder / "good.pgm", "P2 2 1 255 1 2\n");
  sluice::test::write_text(folder / "bad.pgm", "P2 2 1 255 1\n");
  sluice::test::write_text(folder / "notes.txt", "no picture\n");
  const sluice::FileList list =
      sluice::list_files({folder.path()}, {folder / "out/{}.raw"},
                         [](const std::filesystem::path& path) { return io::recognises(path); });
  CHECK(list.passed_over == 1);
  const auto define = [](sluice::Pipeline& job, const sluice::JobFiles& files) {
    const io::ArrayFile file = io::open(files.input);
    if (file.appearance.axes != sluice::Axes::picture) throw sluice::Error("it is no picture");
    job.output(sluice::ops::scale(job, io::input<std::uint8_t>(job, file), {.by = 3}),
               io::create(files.outputs[0], file));
  };
  int bad = 0;
  std::uint64_t ended = 0;
  sluice::Runtime runtime;
  sluice::run_each(
      runtime, list.jobs, define,
      {.schedule = {},
       .keep_going = [&](const sluice::JobFiles&, const sluice::InputError&) { ++bad; },
       .progress = [&](const sluice::Progress& at) { ended = at.items; },
       .stop = {}});
  CHECK(bad == 1);
  CHECK(ended == 2);
  CHECK(sluice::test::read_text(folder / "out/good.raw") == "\3\6");

  int reports = 0;
  sluice::run_each(runtime, list.jobs, [&](const sluice::JobFiles&) {
    return sluice::FileJob{.prepare = [](const sluice::Schedule&) { return sluice::Steps{}; },
                           .report = [&] { ++reports; }};
  });
  CHECK(reports == 2);
  CHECK_FALSE(sluice::command::Entry{}.begin);
  CHECK_FALSE(sluice::command::Formats{}.recognises);
}

TEST_CASE("released: sources of unknown length, and of float16") {
  struct Ones final : sluice::OpenEndedReader {
    Ones() : OpenEndedReader("ones") {}
    std::uint64_t read_up_to(std::uint64_t offset, std::span<std::byte> into) override {
      const std::uint64_t count = std::min<std::uint64_t>(into.size(), 6 - offset);
      for (std::uint64_t i = 0; i < count; ++i) into[i] = std::byte((offset + i) % 2 * 0x3c);
      return count;
    }
  };
  const sluice::Source ones{.bytes = sluice::Source::unknown,
                            .open = [] { return std::make_unique<Ones>(); },
                            .seekable = false};
  const sluice::Source floats =
      sluice::from_float16(sluice::make_seekable(sluice::read_ahead(ones, 2)));
  CHECK(sluice::stored_float16(floats).value_or(floats).bytes == 6);
  double total = 0;
  sluice::Pipeline job;
  job.output(sluice::ops::sum(job, job.input<float>(floats)), total);
  sluice::Runtime().run(job);
  CHECK(total == 3);
  CHECK(sluice::WidenFloat16{}(0xc000) == -2);
  CHECK(sluice::widening_kernel({}, {}).name == "widen");
  CHECK(sluice::read_in_order(SLUICE_SAMPLES "/schedule.json").seekable);
}

TEST_CASE("released: a source that owns its memory") {
  std::vector<int> read;
  sluice::Pipeline job;
  std::weak_ptr<const void> watched;
  {
    const auto values = std::make_shared<const std::vector<int>>(2, 7);
    sluice::Source source = sluice::read_memory(*values);
    watched = source.owner = values;
    job.output(job.input<int>(source), sluice::collect(read));
  }
  REQUIRE_FALSE(watched.expired());
  sluice::Runtime().run(job);
  CHECK(read == std::vector{7, 7});
}
