#pragma once

#include <sluice/graph/source.hpp>

namespace sluice::io {

/// What a gzip `file` of any number of members holds, as a source of unknown length. Its reader
/// throws `InputError` at damage.
Source gunzipped(const Source& file);

}  // namespace sluice::io
