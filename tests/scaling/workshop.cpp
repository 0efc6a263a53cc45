#include "scaling/workshop.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <sstream>

#include <sluice/io.hpp>
#include "builtins.hpp"
#include "support/backends.hpp"

namespace sluice::test {
namespace {

std::string reads(std::uint64_t records, std::uint64_t seed) {
  std::string text;
  for (std::uint64_t record = 0; record < records; ++record) {
    text += ">read" + std::to_string(record) + '\n';
    for (std::uint64_t i = 0; i <= record % 40; ++i)
      text += "ACGT"[command::random_bits(seed, text.size()) % 4];
    text += '\n';
  }
  return text;
}

std::vector<double> floats_in(const std::filesystem::path& path) {
  const Source source = io::open(path).source;
  std::vector<float> values(source.bytes / sizeof(float));
  source.open()->read(0, std::as_writable_bytes(std::span(values)));
  return {values.begin(), values.end()};
}

/// `walk` prints how long it took.
std::string without_times(const std::string& text) {
  std::string kept;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t time_ends = line.find(" ms ");
    kept += line.substr(time_ends == std::string::npos ? 0 : time_ends) + '\n';
  }
  return kept;
}

}  // namespace

void write_random(const std::filesystem::path& path, const Array& array, std::uint64_t seed) {
  std::vector<std::byte> bytes(array.bytes());
  command::random_input(array, seed).source.open()->read(0, bytes);
  const auto writer = io::create(path, array).open();
  writer->write(0, bytes);
  writer->finish(bytes.size());
}

std::string Errand::line(const std::string& output) const {
  return "run " + name + " " + arguments + (writes ? " -o " + output : "");
}

Workshop::Workshop(std::uint64_t items) {
  std::filesystem::current_path(folder.path());
  write_random("a.npy", {Type::f32, {items, 24}}, 1);
  write_random("b.npy", {Type::f32, {items, 24}}, 2);
  write_random("matrix.npy", {Type::f32, {24, 19}}, 3);
  write_random("words.npy", {Type::u32, {items, 3}}, 4);
  write_random("image.npy", {Type::u8, {items, 37}}, 5);
  write_random("signal.npy", {Type::i16, {items}}, 8);
  write_random("taps.npy", {Type::f32, {21}}, 9);
  write_text("a.fasta", reads(items, 6));
  write_text("b.fasta", reads(items, 7));
  errands_ = {
      {"add", "a.npy b.npy"},
      {"scale", "a.npy --by 3 --plus 1"},
      {"balanced", "words.npy --work 3"},
      {"maxpool", "a.npy"},
      {"matmul", "a.npy matrix.npy", true, 1e-5},
      {"box", "image.npy --window 7 --border reflect"},
      {"canny", "image.npy"},
      {"swap", "words.npy"},
      {"silu", "a.npy"},
      {"sum", "words.npy", false},
      {"sum", "a.npy", false, 1e-9},
      {"scan", "words.npy"},
      {"scan", "a.npy", true, 2e-7},
      {"select", "a.npy"},
      {"align", "a.fasta b.fasta", false},
      {"heat", "a.npy --steps 9"},
      {"heat", "a.npy --steps 9 --steps-per-pass 4"},
      {"kmeans", "a.npy --clusters 2 --iterations 3"},
      {"fir", "signal.npy taps.npy --every 7"},
      {"fir,maxpool,swap", "signal.npy taps.npy --every 3"},
      {"scale,box,scan", "image.npy --by 2"},
      {"box,canny,scan,maxpool", "image.npy"},
      {"walk", "-I 99 --memory pageable,pinned -W " + std::to_string(items), false},
  };
}

Workshop::~Workshop() {
  std::error_code ignored;
  std::filesystem::current_path(before_, ignored);
}

Outcome Workshop::execute(const command::Tool& tool, const std::string& line) {
  std::istringstream words(line + " --backend " + std::string(to_string(backend())));
  std::ostringstream out;
  std::ostringstream err;
  const int status =
      command::execute(tool, {std::istream_iterator<std::string>(words), {}}, out, err);
  return {status, out.str(), err.str()};
}

void Workshop::check_same(const Errand& errand, const Outcome& outcome) {
  const Outcome expected = execute(pipelines::builtins(), errand.line("expected.npy"));
  REQUIRE_MESSAGE(expected.status == 0, expected.err);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(outcome.err == expected.err);
  REQUIRE(expected.out.empty() == errand.writes);
  if (errand.tolerance == 0) {
    CHECK(without_times(outcome.out) == without_times(expected.out));
    if (errand.writes) CHECK((read_text("actual.npy") == read_text("expected.npy")));
  } else {
    const auto wanted =
        errand.writes ? floats_in("expected.npy") : std::vector{std::stod(expected.out)};
    const auto got = errand.writes ? floats_in("actual.npy") : std::vector{std::stod(outcome.out)};
    double largest = 0;
    for (const double value : wanted) largest = std::max(largest, std::abs(value));
    CHECK(std::ranges::equal(got, wanted, [&](double a, double b) {
      return std::abs(a - b) <= errand.tolerance * largest;
    }));
  }
  std::filesystem::remove("actual.npy");
  std::filesystem::remove("expected.npy");
}

void check_failed(const Outcome& outcome, int status,
                  std::initializer_list<std::string_view> parts) {
  INFO(outcome.err);
  CHECK(outcome.status == status);
  CHECK(outcome.out.empty());
  CHECK(std::ranges::count(outcome.err, '\n') == 1);
  for (const auto part : parts) CHECK_MESSAGE(outcome.err.find(part) != std::string::npos, part);
}

}  // namespace sluice::test
