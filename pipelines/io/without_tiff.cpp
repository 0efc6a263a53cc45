#include "io/refuse.hpp"
#include "io/tiff.hpp"

namespace sluice::io {
namespace {

[[noreturn]] void refuse_tiff(std::string_view file) {
  refuse(file, "this build of Sluice has no TIFF; {}",
         "install libtiff 4.5 or later and build again, or use PNG or .npy");
}

}  // namespace

ArrayFile open_tiff(const Source& file, const NoteHandler& /*note*/) { refuse_tiff(file.name); }

Sink create_tiff(const Sink& file, const Array& /*array*/, const Appearance& /*appearance*/) {
  refuse_tiff(file.name);
}

}  // namespace sluice::io
