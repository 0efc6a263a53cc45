#include "align/pair_reader.hpp"

#include <sluice/error.hpp>
#include <sluice/graph/files.hpp>

namespace sluice::pipelines {

PairReader::PairReader(const std::filesystem::path& a, const std::filesystem::path& b)
    : PairReader(std::pair{read_in_order(a), read_in_order(b)}) {}

bool PairReader::Side::next() {
  if (!reader.next(record)) {
    record = {first_name, first_sequence};
    return false;
  }
  if (reader.count() == 1) {
    first_name = record.name;
    first_sequence = record.sequence;
  } else if (reader.count() == 2) {
    std::string().swap(first_sequence);
  }
  return true;
}

void PairReader::advance() {
  const bool has_a = a_.next();
  const bool has_b = b_.next();
  done_ = !has_a && !has_b;
  const Side& shorter = has_a ? b_ : a_;
  const std::uint64_t count = shorter.reader.count();
  if (has_a == has_b || count == 1) return;
  throw InputError(shorter.name + " ends after " + std::to_string(count) + " records, but " +
                   (has_a ? a_ : b_).name +
                   " has more; align needs as many in each, or just one in either");
}

void PairReader::note_one_against_many(const NoteHandler& note) const {
  if (a_.reader.count() == b_.reader.count()) return;
  const bool a_is_one = a_.reader.count() == 1;
  const Side& many = a_is_one ? b_ : a_;
  note((a_is_one ? a_ : b_).name + " has one record, which is aligned with each of the " +
       std::to_string(many.reader.count()) + " in " + many.name);
}

}  // namespace sluice::pipelines
