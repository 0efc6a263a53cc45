// There are two ways to read. Bands need no temporary file and overlap with the run, but suit only
// arrays with short items, read from first to last. Otherwise the array is first copied to a
// temporary file in C order.
//
// Why that reads at most three times the file: bands may load one file's worth more than they have
// delivered, and after that the copy takes over. It reads the file once, and then what the bands
// had not delivered.
#include "io/fortran/reader.hpp"

#include <fmt/format.h>

#include <limits>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "io/fortran/bands.hpp"
#include "io/fortran/tiles.hpp"

namespace sluice::io {
namespace {

class FortranReader final : public Reader {
 public:
  FortranReader(Source stored, Array array, NoteHandler note, std::uint64_t memory_bytes)
      : stored_(std::move(stored)),
        array_(std::move(array)),
        note_(std::move(note)),
        memory_bytes_(memory_bytes),
        file_(stored_.open()),
        bands_(*file_, array_.shape, size_of(array_.type),
               memory_bytes / FortranBands::bands_kept) {}

  void read(std::uint64_t offset, std::span<std::byte> into) override {
    if (bands_.efficient() && bands_.read(offset, into, stored_.bytes)) return;
    if (const TemporaryFile* const file = copy()) return file->read(offset, into);
    bands_.read(offset, into, std::numeric_limits<std::uint64_t>::max());
  }

 private:
  /// The first caller makes it, and the others wait. Null if there is no room for it.
  const TemporaryFile* copy() {
    const std::lock_guard lock(copying_);
    if (copy_ || no_room_) return copy_.get();
    try {
      auto copy = std::make_unique<TemporaryFile>(stored_.bytes);
      copy_in_c_order(*file_, array_.shape, size_of(array_.type), memory_bytes_, *copy);
      copy_ = std::move(copy);
    } catch (const NoTemporaryFile& error) {
      no_room_ = true;
      note_(fmt::format("{}: its Fortran order was slow to read, since {}; set TMPDIR to {}",
                        stored_.name, error.what(), "a folder that can"));
    }
    return copy_.get();
  }

  Source stored_;
  Array array_;
  NoteHandler note_;
  std::uint64_t memory_bytes_;
  std::unique_ptr<Reader> file_;
  FortranBands bands_;

  std::mutex copying_;
  std::unique_ptr<TemporaryFile> copy_;
  bool no_room_ = false;
};

}  // namespace

Source from_fortran_order(const Source& stored, const Array& array, const NoteHandler& note,
                          std::uint64_t memory_bytes) {
  Array squeezed = array;
  std::erase(squeezed.shape, 1);
  if (squeezed.shape.size() < 2 || stored.bytes == 0) return stored;
  return {.name = stored.name, .bytes = stored.bytes, .open = [=] {
            return std::make_unique<FortranReader>(stored, squeezed, note, memory_bytes);
          }};
}

}  // namespace sluice::io
