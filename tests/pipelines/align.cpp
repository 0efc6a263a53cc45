#include "align/align.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <numeric>
#include <random>
#include <sstream>

#include "pipelines/harness.hpp"

using namespace sluice;
using namespace sluice::pipelines;
using namespace sluice::test;
namespace fs = std::filesystem;

namespace {

/// The textbook's table, a row at a time.
std::uint64_t table_distance(const std::string& a, const std::string& b) {
  const auto upper = [](char letter) { return std::toupper(static_cast<unsigned char>(letter)); };
  std::vector<std::uint64_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::uint64_t corner = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::uint64_t replace = corner + (upper(letter) == upper(b[j]) ? 0 : 1);
      corner = std::exchange(row[j + 1], std::min({replace, row[j] + 1, row[j + 1] + 1}));
    }
  }
  return row.back();
}

struct Pairs {
  void add(const std::string& a, const std::string& b) {
    const std::string number = std::to_string(distances.size());
    distances.push_back(table_distance(a, b));
    letters_a.insert(letters_a.end(), a.begin(), a.end());
    letters_b.insert(letters_b.end(), b.begin(), b.end());
    offsets_a.push_back(letters_a.size());
    offsets_b.push_back(letters_b.size());
    fasta_a += ">a" + number + " and a comment\n" + a + '\n';
    fasta_b += ">b" + number + '\n' + b + '\n';
    lines += 'a' + number + "\tb" + number + '\t' + std::to_string(distances.back()) + '\n';
  }

  Program program() const {
    return align_program(distances.size(), letters_a.size(), letters_b.size());
  }
  Data inputs() const {
    return {pack(letters_a), pack(offsets_a), pack(letters_b), pack(offsets_b)};
  }

  std::vector<char> letters_a, letters_b;
  std::vector<std::uint64_t> offsets_a{0}, offsets_b{0}, distances;
  std::string fasta_a, fasta_b, lines;
};

std::string draw(std::mt19937& random, std::size_t length,
                 std::string_view alphabet = "ACGTacgtN") {
  std::string text(length, ' ');
  for (char& letter : text) letter = alphabet[random() % alphabet.size()];
  return text;
}

std::string run_align(const fs::path& a, const fs::path& b, const Schedule& schedule = {},
                      std::vector<fs::path> outputs = {}, Runtime& runtime = shared_runtime()) {
  std::ostringstream out;
  align_entry().begin({a, b})({.runtime = runtime,
                               .out = out,
                               .schedule = schedule,
                               .inputs = {a, b},
                               .outputs = std::move(outputs)});
  return out.str();
}

const char* const public_data = std::getenv("SLUICE_TEST_DATA");

}  // namespace

TEST_CASE("align equals the textbook's table at every edge of a band, a strip and a warp") {
  std::mt19937 random(1);
  Pairs pairs;
  for (const std::size_t a :
       {0U, 1U, 63U, 64U, 65U, 192U, 193U, 1024U, 1025U, 2048U, 2049U, 4200U}) {
    for (const std::size_t b : {0U, 1U, 31U, 150U, 1025U})
      pairs.add(draw(random, a), draw(random, b));
    const std::string text = draw(random, a);
    pairs.add(text, text);
    pairs.add(text, text.substr(0, a / 2) + 'G' + text.substr(a * 2 / 3));
    pairs.add(std::string(a, 'A'), std::string(a + 3, 'c'));
  }
  // Only letters have a case, though other bytes also differ in that one bit.
  const std::string_view bytes("@`[{Zz\0 \xc1\xe1\xff", 11);
  pairs.add(draw(random, 300, bytes), draw(random, 280, bytes));

  CHECK(unpack<std::uint64_t>(reference_of(pairs.program(), pairs.inputs())[0]) == pairs.distances);
  check_program(pairs.program(), pairs.inputs(), {{}, {.chunk = 1}, {.chunk = 7}});
}

TEST_CASE("no schedule, budget or number of devices changes a distance") {
  std::mt19937 random(2);
  Pairs pairs;
  for (int i = 0; i < 200; ++i)
    pairs.add(draw(random, random() % 300), draw(random, random() % 300));
  check_everywhere(pairs.program(), pairs.inputs(), 23, 24_KiB);

  const TempFolder folder;
  write_text(folder / "a", pairs.fasta_a);
  write_text(folder / "b", pairs.fasta_b);
  for (const int devices : {1, 3}) {
    Runtime runtime = make_runtime(5, devices);
    for (const Schedule& schedule : every_schedule(23))
      CHECK(run_align(folder / "a", folder / "b", schedule, {}, runtime) == pairs.lines);
  }
}

TEST_CASE("generated reads are 150 letters long, and alike but not the same") {
  std::ostringstream out;
  const command::Entry entry = align_entry();
  const command::Call call = call_of(entry, out);
  const auto inputs = entry.generate(call, 1'500'000);
  const Program program = entry.program(call, inputs);
  check_program(program, read_inputs(inputs), {{}});
  const auto distances = unpack<std::uint64_t>(reference_of(program, read_inputs(inputs))[0]);
  REQUIRE(distances.size() == 10'000);
  const auto total = std::accumulate(distances.begin(), distances.end(), std::uint64_t{0});
  CHECK(total > 30'000);
  CHECK(total < 80'000);
}

TEST_CASE(
    "records and names that outgrow the chunks are aligned, as far as the budget holds them") {
  std::mt19937 random(3);
  Pairs pairs;
  for (const std::size_t length : {5U, 0U, 400U, 9U, 3000U, 30'000U, 2U}) {
    pairs.add(draw(random, length), draw(random, 40));
    pairs.add(draw(random, 40), draw(random, length));
  }
  const std::string name(5000, 'n');
  const TempFolder folder;
  write_text(folder / "a", pairs.fasta_a + '>' + name + "\nAC");
  write_text(folder / "b", pairs.fasta_b + ">\nagc");
  for (const Schedule& schedule : {Schedule{}, {.chunk = 1}, {.device_memory = 160_KiB}})
    CHECK(run_align(folder / "a", folder / "b", schedule) == pairs.lines + name + "\t\t1\n");
  check_error([&] { run_align(folder / "a", folder / "b", {.device_memory = 20_KiB}); },
              {"align", "--device-memory"});
}

TEST_CASE("align does not write text under the name of another format") {
  const TempFolder folder;
  write_text(folder / "a", ">x\nA\n");
  for (const char* name : {"out.tsv.gz", "out.NPY"})
    check_error([&] { run_align(folder / "a", folder / "a", {}, {folder / name}); },
                {name, ".tsv"});
  CHECK(folder.size() == 1);
}

TEST_CASE("one record is aligned with each of many, on either side") {
  const TempFolder folder;
  write_text(folder / "none", "");
  write_text(folder / "one", ">o\nACGT\n");
  write_text(folder / "many", ">x\nACGT\n>y\nC\n>z\n" + std::string(2000, 'T') + "\n");
  CHECK(run_align(folder / "one", folder / "many", {.chunk = 2}) ==
        "o\tx\t0\no\ty\t3\no\tz\t1999\n");
  CHECK(run_align(folder / "many", folder / "one") == "x\to\t0\ny\to\t3\nz\to\t1999\n");
  check_error([&] { run_align(folder / "one", folder / "none"); }, {"none ends after 0 records"});
}

TEST_CASE("unequal record counts are refused, and an existing output stays") {
  const TempFolder folder;
  write_text(folder / "two", ">x\nA\n>y\nC\n");
  write_text(folder / "three", ">x\nA\n>y\nG\n>z\nT\n");
  write_text(folder / "out", "before");
  for (const auto& [a, b] : {std::pair("two", "three"), std::pair("three", "two")}) {
    check_error(
        [&, a = a, b = b] { run_align(folder / a, folder / b, {.chunk = 1}, {folder / "out"}); },
        {"two ends after 2 records", "three has more"});
  }
  CHECK(read_text(folder / "out") == "before");
  CHECK(folder.size() == 3);

  CHECK(run_align(folder / "two", folder / "two", {}, {folder / "out"}).empty());
  CHECK(read_text(folder / "out") == "x\tx\t0\ny\ty\t0\n");
}

TEST_CASE("the public pairs have their published distances" *
          doctest::skip(public_data == nullptr)) {
  const fs::path folder = fs::path(public_data) / "pairs";
  const std::string published = read_text(folder / "distances.txt");
  std::istringstream lines(run_align(folder / "a.fasta", folder / "b.fasta"));
  std::string streamed;
  for (std::string line; std::getline(lines, line);)
    streamed += line.substr(line.rfind('\t') + 1) + '\n';
  CHECK(streamed == published);

  std::ostringstream out;
  const command::Entry entry = align_entry();
  command::Call call = call_of(entry, out);
  call.inputs = {folder / "a.fasta", folder / "b.fasta"};
  const auto inputs = entry.open(call);
  const Program program = entry.program(call, inputs);
  check_program(program, read_inputs(inputs), {{.chunk = 40}});
  for (const auto distance : unpack<std::uint64_t>(reference_of(program, read_inputs(inputs))[0]))
    out << distance << '\n';
  CHECK(out.str() == published);
}

TEST_CASE("the awkward public files align as clean ones do" *
          doctest::skip(public_data == nullptr)) {
  const fs::path folder = fs::path(public_data) / "fastq";
  const std::string same =
      "EAS54_6_R1_2_1_413_324\tEAS54_6_R1_2_1_413_324\t0\n"
      "EAS54_6_R1_2_1_540_792\tEAS54_6_R1_2_1_540_792\t0\n"
      "EAS54_6_R1_2_1_443_348\tEAS54_6_R1_2_1_443_348\t0\n";
  CHECK(run_align(folder / "example.fasta", folder / "example.fastq.gz") == same);
  CHECK(run_align(folder / "example_dos.fastq", folder / "example.fasta") == same);

  // Against records with no letters, a distance is a length.
  const TempFolder temp;
  const auto lengths = [&](const char* file, int records) {
    std::string empty;
    for (int i = 0; i < records; ++i) empty += ">\n";
    write_text(temp / "empty", empty);
    std::istringstream lines(run_align(temp / "empty", folder / file));
    std::vector<int> all;
    for (std::string name; lines >> name;) lines >> all.emplace_back();
    return all;
  };
  CHECK(lengths("tricky.fastq", 4) == std::vector{36, 36, 36, 36});
  CHECK(lengths("zero_length.fastq", 5) == std::vector{47, 127, 0, 38, 68});
}
