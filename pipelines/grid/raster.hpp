#pragma once

#include <cstdint>
#include <string>

#include <sluice/command/command.hpp>

namespace sluice::pipelines {

/// An array seen as an image. An array of one axis is a single column, and all axes past the second
/// are channels.
struct Raster {
  explicit Raster(const Array& array);

  std::uint64_t rows;
  /// These two are never 0: an array with no values has no rows instead.
  std::uint64_t columns = 1;
  std::uint64_t channels = 1;

  /// Values in a row.
  std::uint64_t width() const { return columns * channels; }
};

/// What `--dtype` and `--shape` say; or else a square of `usual` values that fills `bytes`.
Array square_array(const command::Call& call, Type usual, std::uint64_t bytes);

/// Calls `f(T{})` with the type of an array that has passed `check_pixels`.
template <class F>
auto with_pixel_type(const Array& array, F f) {
  return array.type == Type::u8 ? f(std::uint8_t{}) : f(std::uint16_t{});
}

/// Throws an `InputError` that names the input if it is a volume, whose pages would pass for rows.
void check_one_picture(const std::string& pipeline, const command::Input& input);

/// Throws an `InputError` that names the array unless it is of uint8 or uint16.
void check_pixels(const std::string& pipeline, const std::string& name, const Array& array);

}  // namespace sluice::pipelines
