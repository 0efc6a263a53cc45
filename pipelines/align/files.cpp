#include <string>

#include "align/align.hpp"
#include "align/pair_reader.hpp"

namespace sluice::pipelines {
namespace {

/// Chunks are sized for short reads. Longer records just make for fewer in a chunk.
constexpr std::uint64_t typical_letters = 160;
constexpr std::uint64_t typical_names = 64;

/// The start of a pair's line.
void join_names(const PairReader& pairs, std::string& names) {
  names.assign(pairs.a().name).append(1, '\t').append(pairs.b().name).append(1, '\t');
}

/// A channel with room for a record of `length`, and a quarter more, so that records that grow
/// steadily call for few new plans.
Ragged<char> room_for(Pipeline& job, std::uint64_t length, std::uint64_t& most,
                      std::uint64_t typical, std::string name) {
  most = std::max(most, length + length / 4);
  return job.ragged<char>({.most = most, .typical = typical, .name = std::move(name)});
}

/// Fills a chunk, and returns the number of pairs. That is 0, which ends the run, at the end of the
/// files and at a pair that is too long for an empty chunk.
std::uint64_t fill(PairReader& pairs, Records<char> a, Records<char> b, Records<char> names) {
  std::uint64_t item = 0;
  const auto put = [&](Records<char> into, std::string_view record) {
    return record.size() <= into.capacity() && into.set(item, record);
  };
  for (std::string both; item < a.items() && !pairs.done(); ++item, pairs.advance()) {
    join_names(pairs, both);
    if (!put(a, pairs.a().sequence) || !put(b, pairs.b().sequence) || !put(names, both)) break;
  }
  return item;
}

}  // namespace

void align_pairs(PairReader& pairs, Writer& lines, Runtime& runtime, const Schedule& schedule,
                 const RunOptions& options) {
  pairs.advance();
  std::uint64_t written = 0;
  std::string text;
  const auto read = [&](Chunk&, Records<char> to_a, Records<char> to_b, Records<char> names) {
    return fill(pairs, to_a, to_b, names);
  };
  const auto write = [&](Chunk&, Records<const char> names, Rows<const std::uint64_t> distances) {
    text.clear();
    for (std::uint64_t i = 0; i < names.items(); ++i) {
      text.append(names[i].data(), names[i].size()).append(std::to_string(distances[i])) += '\n';
    }
    lines.write(written, std::as_bytes(std::span(text)));
    written += text.size();
  };

  // The longest record is not known beforehand. A record that outgrows the chunks ends the run, and
  // the next run starts from it, with chunks that hold it.
  for (std::uint64_t most_a = 1, most_b = 1, most_names = 1; !pairs.done();) {
    join_names(pairs, text);
    Pipeline job;
    const auto letters_a = room_for(job, pairs.a().sequence.size(), most_a, typical_letters, "a");
    const auto letters_b = room_for(job, pairs.b().sequence.size(), most_b, typical_letters, "b");
    const auto names = room_for(job, text.size(), most_names, typical_names, "names");
    job.source("read", writes(letters_a), writes(letters_b), writes(names), read);
    const auto distances =
        edit_distances(job, letters_a, letters_b, typical_letters, typical_letters);
    job.sink("write", reads(names), reads(distances), write);
    runtime.run(job, schedule, options);
  }
  lines.finish(written);
}

}  // namespace sluice::pipelines
