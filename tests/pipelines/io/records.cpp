#include <sluice/io.hpp>

#include <zlib.h>

#include <algorithm>

#include "files.hpp"

using namespace sluice;
using namespace sluice::test;
using namespace std::string_literals;

namespace {

/// "name=sequence;" for each record.
std::string records_at(const std::filesystem::path& path) {
  io::RecordReader reader(path);
  std::string text;
  for (io::Record record; reader.next(record);) {
    text.append(record.name).append("=").append(record.sequence).append(";");
  }
  CHECK(reader.count() == std::ranges::count(text, ';'));
  return text;
}

std::string records(std::string_view content) { return records_at(TempFile(content).path()); }

void check_damaged(std::string_view content, std::string_view cause) {
  const TempFile file(content);
  check_error([&] { records_at(file.path()); }, {file.path().string(), cause});
}

std::string gzip(std::string_view text) {
  z_stream zlib{};
  deflateInit2(&zlib, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&zlib, text.size()) + 32, '\0');
  zlib.next_in = reinterpret_cast<const Bytef*>(text.data());
  zlib.avail_in = static_cast<uInt>(text.size());
  zlib.next_out = reinterpret_cast<Bytef*>(packed.data());
  zlib.avail_out = static_cast<uInt>(packed.size());
  REQUIRE(deflate(&zlib, Z_FINISH) == Z_STREAM_END);
  packed.resize(zlib.total_out);
  deflateEnd(&zlib);
  return packed;
}

}  // namespace

TEST_CASE("records: every spelling gives the same records") {
  for (const std::string file : {
           ">a\nACgt\n>b\n>c\nN*-.\n",
           ">a one\nAC\ngt\n\n>b\ttwo\n\n\n>c\nN*-.",
           "\xef\xbb\xbf>a\r\nAC\r\ngt\r\n>b\r\n\xef\xbb\xbf>c\r\nN*-.\r\n\r\n",
           ">a\rACgt\r>b\r>c\rN*-.\r",
           "\n; a comment\n  > a \n AC gt\t\n# another\n>b\n>c\nN*-.\n",
           "@a\nACgt\n+\nIIII\n@b\n\n+\n\n@c\nN*-.\n+\n####\n",
           "@a one\nAC\ngt\n+a one\n@I\n+I\n@b\n+\n@c\nN*-.\n+c\n;>@@",
           "\xef\xbb\xbf@a\r\nACgt \r\n+\r\nIIII \r\n\r\n@b\r\n\r\n+\r\n@c\r\nN*-.\r\n+\r\nIIII",
       }) {
    CAPTURE(file);
    CHECK(records(file) == "a=ACgt;b=;c=N*-.;");
    const auto members = gzip(file.substr(0, 2)) + gzip("") + gzip(file.substr(2));
    CHECK(records(members + "\0\0\0"s) == "a=ACgt;b=;c=N*-.;");
  }
  CHECK(records("").empty());
  CHECK(records(gzip("\n")).empty());
  CHECK(records(">\nA\n>") == "=A;=;");
  CHECK(records("@a\n\n+") == "a=;");
}

TEST_CASE("records: a buffer may end anywhere in one") {
  const std::string record = "@name rest\r\nACGT\r\n+name\r\nIIII\r\n";
  for (std::size_t shift = 0; shift <= record.size(); ++shift) {
    const auto file = std::string(128 * 1024 - 1 - shift, ';') + '\n' + record;
    CHECK(records(file) == "name=ACGT;");
    CHECK(records(gzip(file)) == "name=ACGT;");
    check_damaged(file + "x", "line 6:");
  }
  const std::string letters(1'000'000, 'A');
  CHECK(records(gzip("@a " + letters + "\n" + letters + "\n+\n" + letters)) ==
        "a=" + letters + ";");
}

TEST_CASE("records: damage names the line and the cause") {
  check_damaged("BZh91AY&SY", "it is compressed with bzip2");
  check_damaged("\nACGT\n", "line 2: this is not FASTA or FASTQ");
  check_damaged("\xff\xfe>\0"s, "UTF-16");
  check_damaged(">a\nAC\n1 GT\n", "line 3: \"1\" in the sequence of \"a\"");
  check_damaged(">a\nAC\0\0"s, "line 2: \"\\x00\"");
  check_damaged(">a\nAC>b\nGT\n", "new line");
  check_damaged(">a\nAC\n@b\nGT\n+\nII\n", "all FASTA or all FASTQ");
  check_damaged(">" + std::string(1'100'000, 'x'), "limit of 1 MiB");
  check_damaged("@a\nAC\n", "line 3: cut off");
  check_damaged("@a\nAC\n@b\nGT\n+\nII\n", "\"+\" line is missing");
  check_damaged("@a\nAC\n+b\nII\n", "line 3: the \"+\" line names \"b\"");
  check_damaged("@a\nACG\n+\nII", "line 4: \"a\" has 3 letters but 2 qualities");
  check_damaged("@a\nACG\n+\nII\n@b\nA\n+\nI\n", "line 4: \"a\" has 3 letters but 2 qualities");
  check_damaged("@a\nACG\n+\nI\n@b\nA\n+\nI\n", "line 6: a record must begin with \"@\"");
  check_damaged("@a\nAC\n+\nIII\n", "2 letters but 3 qualities");
  check_damaged("@a\nAC\n+\nI\x7f\n", "line 4: \"\\x7f\" in the qualities");
}

TEST_CASE("records: damaged gzip is refused") {
  const auto whole = gzip(">a\nACGT\n");
  for (std::size_t length = 1; length < whole.size(); ++length) {
    check_damaged(whole.substr(0, length), "cut off");
    check_damaged(whole + whole.substr(0, length), "cut off");
  }
  check_damaged(whole + ">b\nAC\n", "gzip data is damaged");
  auto flipped = whole;
  flipped[whole.size() - 6] ^= 1;
  check_damaged(flipped, "incorrect data check");
}

TEST_CASE("records: Biopython's awkward files" * doctest::skip(!has_public_data())) {
  const auto folder = public_data() / "fastq";
  const auto example = records_at(folder / "example.fasta");
  CHECK(example.starts_with("EAS54_6_R1_2_1_413_324=CCCTTCTTGTCTTCAGCGTTTCTCC;"));
  CHECK(records_at(folder / "example.fastq.gz") == example);
  CHECK(records_at(folder / "example_dos.fastq") == example);
  const auto lengths = [&](const char* name) {
    io::RecordReader reader(folder / name);
    Shape found;
    for (io::Record record; reader.next(record);) found.push_back(record.sequence.size());
    return found;
  };
  CHECK(lengths("tricky.fastq") == Shape{36, 36, 36, 36});
  CHECK(lengths("zero_length.fastq") == Shape{47, 127, 0, 38, 68});
}
