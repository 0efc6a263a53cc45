#include <sluice/command/inputs.hpp>

#include <fmt/format.h>

#include <limits>

#include <sluice/error.hpp>
#include <sluice/graph/files.hpp>

namespace sluice::command {
namespace {

template <class T>
T random_value(std::uint64_t bits) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits);
  } else {
    constexpr int digits = std::numeric_limits<T>::digits;
    constexpr T step = T{2} / static_cast<T>(std::int64_t{1} << digits);
    return static_cast<T>(static_cast<std::int64_t>(bits >> (64 - digits))) * step - 1;
  }
}

}  // namespace

Input open_raw(const std::filesystem::path& path, const Raw& raw) {
  Source file = read_file(path);
  const Type type = raw.type.value_or(Type::f32);
  const Array array{type, raw.shape.value_or(std::vector{file.bytes / size_of(type)})};
  if (array.bytes() != file.bytes) {
    throw InputError(fmt::format("{}: it has {} bytes, but {} takes {}; check --dtype and --shape",
                                 file.name, file.bytes, to_string(array), array.bytes()));
  }
  // The array's shape is settled, so its source must not follow a file that grows.
  file.growth = {};
  return {array, file};
}

Sink create_raw(const std::filesystem::path& path, const Array& array) {
  Sink file = write_file(path);
  file.bytes = array.bytes();
  return file;
}

Input random_input(const Array& array, std::uint64_t seed) {
  return with_type(array.type, [&]<class T>(T) {
    return generated<T>(array.shape,
                        [seed](std::uint64_t i) { return random_value<T>(random_bits(seed, i)); });
  });
}

}  // namespace sluice::command
