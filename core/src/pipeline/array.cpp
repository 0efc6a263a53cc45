#include <sluice/pipeline/array.hpp>

#include <fmt/format.h>

#include <array>

#include <sluice/error.hpp>
#include <sluice/units.hpp>

namespace sluice {
namespace {

constexpr std::array<std::string_view, 10> names{"uint8", "int8",   "uint16", "int16",   "uint32",
                                                 "int32", "uint64", "int64",  "float32", "float64"};

}  // namespace

std::string_view to_string(Type type) { return names.at(static_cast<std::size_t>(type)); }

Type parse_type(std::string_view name) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    const auto type = static_cast<Type>(i);
    if (name == names[i] || name == fmt::format("{}{}", names[i][0], 8 * size_of(type)))
      return type;
  }
  throw InputError(
      fmt::format("\"{}\" is not a type; use one of {}", name, fmt::join(names, ", ")));
}

std::uint64_t Array::width() const {
  std::uint64_t width = 1;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) {
    width = checked_product(width, shape[axis], "the array");
  }
  return width;
}

std::uint64_t Array::values() const { return checked_product(items(), width(), "the array"); }

std::uint64_t Array::bytes() const { return checked_product(values(), size_of(type), "the array"); }

std::string to_string(const Array& array) {
  return fmt::format("{} ({})", to_string(array.type), fmt::join(array.shape, ", "));
}

}  // namespace sluice
