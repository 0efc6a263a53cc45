#include "io/npy_type.hpp"

#include <utility>

#include "io/refuse.hpp"

namespace sluice::io {
namespace {

/// Each spelling has a space on both sides. C's `long` has 64 bits, as NumPy takes it on Linux.
constexpr std::pair<Type, std::string_view> other_spellings[] = {
    {Type::u8, " B ubyte ? b1 bool bool_ bool8 "},
    {Type::i8, " b byte "},
    {Type::u16, " H ushort "},
    {Type::i16, " h short "},
    {Type::u32, " I uintc "},
    {Type::i32, " i intc "},
    {Type::u64, " L Q P N uint ulong ulonglong uintp "},
    {Type::i64, " l q p n int int_ long longlong intp "},
    {Type::f32, " f single "},
    {Type::f64, " d double float float_ "},
};

}  // namespace

std::string npy_code_of(Type type) {
  return fmt::format("{}{}", to_string(type)[0], size_of(type));
}

NpyType parse_npy_type(std::string_view file, std::string_view descr) {
  const auto code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  const auto among = [&](std::string_view spellings) {
    return code.find(' ') == std::string_view::npos &&
           spellings.find(fmt::format(" {} ", code)) != std::string_view::npos;
  };
  // Not by `parse_type`, whose "i8" counts bits where NumPy's counts bytes.
  for (const auto& [type, spellings] : other_spellings) {
    if (code == npy_code_of(type) || code == to_string(type) || among(spellings)) return {type};
  }
  if (among(" f2 e float16 half ")) return {Type::u16, true};
  const std::string_view kind = code.starts_with('c') || among(" F D G ")   ? "complex"
                                : code.starts_with('O') || code == "object" ? "object"
                                                                            : "such";
  refuse(file, "{} values ({}) are not supported; convert with astype to {}", kind, excerpt(descr),
         "float32, float64 or an integer type");
}

}  // namespace sluice::io
