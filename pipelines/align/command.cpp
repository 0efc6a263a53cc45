#include <ostream>

#include <sluice/error.hpp>

#include "align/align.hpp"
#include "align/pair_reader.hpp"
#include "io/text.hpp"

namespace sluice::pipelines {
namespace {

using command::Call;
using command::Input;

constexpr std::uint64_t read_length = 150;
/// The records' offsets are held in memory, even for `plan`.
constexpr std::uint64_t most_generated = 64_GiB;

/// Reads of DNA. B is a copy of A in which one letter in 32 is drawn anew, and each read has lost
/// one letter.
std::vector<Input> generate(const Call& call, std::uint64_t size) {
  if (call.raw.shape) throw InputError("align's records have no --shape; give --size");
  if (size > most_generated)
    throw InputError("align generates at most " + format_size(most_generated) + "; lower --size");
  const std::uint64_t pairs = std::max<std::uint64_t>(size / read_length, 1);
  const auto letter_a = [](std::uint64_t i) { return "ACGT"[command::random_bits(1, i) % 4]; };
  const auto letter_b = [=](std::uint64_t i) {
    const std::uint64_t bits = command::random_bits(2, i);
    const bool shifted = i % read_length >= i / read_length % read_length;
    return bits % 32 == 0 ? "ACGT"[bits >> 62] : letter_a(shifted ? i + 1 : i);
  };
  std::vector<std::uint64_t> starts(pairs + 1);
  for (std::uint64_t i = 0; i <= pairs; ++i) starts[i] = i * read_length;
  const Input offsets = command::owned(std::move(starts));
  return {command::generated<std::uint8_t>({pairs * read_length}, letter_a), offsets,
          command::generated<std::uint8_t>({pairs * read_length}, letter_b), offsets};
}

/// Both files whole, since a measurement must be able to replay them.
std::vector<Input> load(const Call& call) {
  struct Loaded {
    void add(std::string_view record) {
      letters.insert(letters.end(), record.begin(), record.end());
      offsets.push_back(letters.size());
    }

    std::vector<std::uint8_t> letters;
    std::vector<std::uint64_t> offsets{0};
  } a, b;
  PairReader pairs(call.inputs.at(0), call.inputs.at(1));
  for (pairs.advance(); !pairs.done(); pairs.advance()) {
    a.add(pairs.a().sequence);
    b.add(pairs.b().sequence);
  }
  pairs.note_one_against_many(call.note);
  return {command::owned(std::move(a.letters)), command::owned(std::move(a.offsets)),
          command::owned(std::move(b.letters)), command::owned(std::move(b.offsets))};
}

class Printer final : public Writer {
 public:
  explicit Printer(std::ostream& out) : out_(out) {}

  void write(std::uint64_t, std::span<const std::byte> from) override {
    if (!out_.write(reinterpret_cast<const char*>(from.data()), std::ssize(from)))
      throw Error("standard output cannot be written; name a file with -o");
  }

 private:
  std::ostream& out_;
};

void run_on_pairs(PairReader& pairs, const Call& call) {
  if (call.outputs.size() > 1) throw InputError("align writes one file; give -o at most once");
  const std::unique_ptr<Writer> lines = call.outputs.empty() || call.outputs[0] == "-"
                                            ? std::make_unique<Printer>(call.out)
                                            : io::create_text(call.outputs[0]).open();
  align_pairs(pairs, *lines, call.runtime, call.schedule, call.run_options);
  pairs.note_one_against_many(call.note);
}

std::function<void(const Call&)> begin_reading(const std::vector<std::filesystem::path>& inputs) {
  const auto pairs = std::make_shared<PairReader>(inputs.at(0), inputs.at(1));
  return [pairs](const Call& call) { run_on_pairs(*pairs, call); };
}

}  // namespace

command::Entry align_entry() {
  return {.name = "align",
          .summary = "the edit distance of each pair of FASTA or FASTQ records",
          .inputs = {"A", "B"},
          .program =
              [](const Call&, const std::vector<Input>& in) {
                return align_program(in[1].array.items() - 1, in[0].array.items(),
                                     in[2].array.items());
              },
          .generate = generate,
          .open = load,
          .kernels = align_kernels(),
          .takes_arrays = false,
          .begin = begin_reading};
}

}  // namespace sluice::pipelines
