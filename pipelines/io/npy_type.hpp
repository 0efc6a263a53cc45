// The types of NumPy, as the header of a .npy spells them.
#pragma once

#include <string>
#include <string_view>

#include <sluice/pipeline/array.hpp>

namespace sluice::io {

/// The usual spelling, without the byte order: "f4".
std::string npy_code_of(Type type);

struct NpyType {
  /// Of the values as they are stored. For float16, that of their bits.
  Type stored = Type::f32;
  bool is_float16 = false;
};

/// Reads that, or a letter ("f") or a name ("float32"), with or without a byte order before it.
/// Throws `InputError`, naming `file`, for a type that is not supported.
NpyType parse_npy_type(std::string_view file, std::string_view descr);

}  // namespace sluice::io
