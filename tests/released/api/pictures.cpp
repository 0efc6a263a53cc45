// How a picture looks, and the files of sluice::io. Later changes may add to this file, and never
// edit it.

#include <sluice/io.hpp>
#include <sluice/sluice.hpp>

#include "support/checks.hpp"

TEST_CASE("released: an appearance, and what it loses") {
  using namespace sluice;
  const Appearance look{.orientation = 6,
                        .largest_value = 4095,
                        .transparent_colour = {7},
                        .colour_space = ColourSpace{.icc_profile = "icc",
                                                    .png_chunks = {{"gAMA", "1234"}},
                                                    .png_chunks_matter = true},
                        .lost = {},
                        .axes = Axes::pages};
  CHECK(keep_only(look, AppearanceParts{.orientation = true,
                                        .largest_value = true,
                                        .transparent_colour = true,
                                        .icc_profile = true,
                                        .png_chunks = true}) == look);
  const Appearance bare = keep_only(look, {});
  CHECK((bare.lost.size() == 5 && bare.orientation == 1 && bare.colour_space == ColourSpace{}));
  CHECK(Appearance{}.axes == Axes::plain);

  std::vector<std::string> notes;
  const NoteHandler note = [&](std::string_view text) { notes.emplace_back(text); };
  note_losses("whole.png", look, note);
  note_losses("bare.png", bare, note);
  note_losses("unheard.png", bare, ignore_note);
  REQUIRE(notes.size() == 1);
  CHECK(notes[0].starts_with("bare.png"));
}

TEST_CASE("released: raw files, notes and records") {
  using namespace sluice;
  const test::TempFolder folder;
  int notes = 0;
  const NoteHandler note = [&](std::string_view) { ++notes; };
  test::write_text(folder / "values", std::string("\0\1\2\3\4\5", 6));
  const io::RawLayout layout{.type = Type::u8, .shape = std::vector<std::uint64_t>{1, 2, 3}};
  CHECK((io::recognises(folder / "values", layout) && !io::recognises(folder / "values")));
  const io::ArrayFile values = io::open(folder / "values", layout);
  CHECK((values.raw && !values.image && values.source.bytes == 6));
  io::check_type(values, Type::u8);
  CHECK_THROWS_AS(io::check_type(values, Type::i8), InputError);

  const io::ArrayFile turned{.array = values.array,
                             .source = values.source,
                             .image = true,
                             .appearance = {.orientation = 6},
                             .raw = false};
  Pipeline job;
  const auto pixels = io::input<std::uint8_t>(job, turned);
  job.output(pixels, io::create(folder / "a.png", turned, note));
  job.output(pixels, io::create(folder / "a.ppm", turned.array, turned.appearance, note));
  job.output(pixels, io::create(folder / "a.npy", {Type::u8, {6}}));
  Runtime().run(job);
  CHECK(std::exchange(notes, 0) == 1);
  const io::ArrayFile png = io::open(folder / "a.png");
  CHECK((png.image && png.appearance.orientation == 6 && png.samples_per_pixel() == 3));
  CHECK(io::open(folder / "a.npy").array == Array{Type::u8, {6}});

  test::write_text(folder / "long.pgm", "P5 1 1 255\nxmore");
  CHECK((io::open(folder / "long.pgm", {}, note).array.values() == 1 && notes == 1));

  test::write_text(folder / "a.fa", ">first read\nAC\n");
  io::RecordReader opened(read_file(folder / "a.fa"));
  io::RecordReader reader(std::move(opened));
  io::Record record{.name = {}, .sequence = {}};
  CHECK((reader.next(record) && record.name == "first" && reader.count() == 1));
  reader = io::RecordReader(folder / "a.fa");
  CHECK(reader.count() == 0);
}
