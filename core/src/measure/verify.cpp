#include "measure/verify.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <mutex>

#include <sluice/error.hpp>
#include <sluice/graph/float16.hpp>
#include <sluice/graph/parallel.hpp>

namespace sluice::detail {
namespace {

using ByteView = std::span<const std::byte>;

template <class T>
T load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(T));
  return value;
}

std::uint64_t number_bytes(const Field& field) { return size_of(field.type); }

bool holds_floats(const Field& field) {
  return field.type == Type::f32 || field.type == Type::f64 || field.encoding == Encoding::half ||
         field.encoding == Encoding::bfloat16;
}

/// One number of a field that holds floats.
double load_float(const Field& field, const std::byte* number) {
  if (field.type == Type::f32) return load<float>(number);
  if (field.type == Type::f64) return load<double>(number);
  const auto bits = load<std::uint16_t>(number);
  // A bfloat16 is the upper half of a float.
  return field.encoding == Encoding::half ? WidenFloat16{}(bits)
                                          : std::bit_cast<float>(std::uint32_t{bits} << 16);
}

/// A single byte is too likely to equal the poison by chance.
bool is_unwritten(ByteView number, std::byte poison) {
  return number.size() > 1 && std::ranges::count(number, poison) == std::ssize(number);
}

/// Compares the values of one output, field by field.
class Verifier {
 public:
  Verifier(const Agreement& agreement, ByteView expected, ByteView actual)
      : agreement_(agreement),
        expected_(expected),
        actual_(actual),
        values_(expected.size() / agreement.value_bytes) {
    for (const Field& field : agreement.fields) slack_.push_back(slack_of(field));
  }

  std::string mismatch() const {
    std::mutex mutex;
    std::uint64_t first = values_;
    std::uint64_t wrong = 0;
    in_ranges([&](std::uint64_t begin, std::uint64_t end) {
      if (same_bytes(begin * agreement_.value_bytes, (end - begin) * agreement_.value_bytes))
        return;
      std::uint64_t first_here = values_;
      std::uint64_t wrong_here = 0;
      for (std::uint64_t value = begin; value < end; ++value) {
        if (first_difference(value) && wrong_here++ == 0) first_here = value;
      }
      const std::lock_guard lock(mutex);
      first = std::min(first, first_here);
      wrong += wrong_here;
    });
    if (wrong == 0) return {};
    return fmt::format("{} of {} values differ; {}", wrong, values_, describe(first));
  }

 private:
  /// One number, and where it lies in the output.
  struct Number {
    const Field* field;
    std::uint64_t offset;
  };

  void in_ranges(const std::function<void(std::uint64_t, std::uint64_t)>& work) const {
    parallel_ranges(values_, divide_up(range_bytes, agreement_.value_bytes), work);
  }

  std::uint64_t offset_of(std::uint64_t value, const Field& field, std::uint64_t index) const {
    return value * agreement_.value_bytes + field.offset + index * number_bytes(field);
  }

  bool same_bytes(std::uint64_t offset, std::uint64_t bytes) const {
    return std::memcmp(&expected_[offset], &actual_[offset], bytes) == 0;
  }

  /// How far the field's floats may differ. Each field has its own scale, or a large member of a
  /// struct would hide any error in a small one.
  double slack_of(const Field& field) const {
    const double tolerance = agreement_.tolerance_of(field);
    if (tolerance == 0) return 0;
    std::mutex mutex;
    double largest = 0;
    in_ranges([&](std::uint64_t begin, std::uint64_t end) {
      double here = 0;
      for (std::uint64_t value = begin; value < end; ++value) {
        for (std::uint64_t i = 0; i < field.count; ++i) {
          const double number = load_float(field, &expected_[offset_of(value, field, i)]);
          if (std::isfinite(number)) here = std::max(here, std::abs(number));
        }
      }
      const std::lock_guard lock(mutex);
      largest = std::max(largest, here);
    });
    // Never 0 where rounding is allowed, so that -0 then equals 0.
    return std::max(tolerance * largest, 0x1p-1074);
  }

  bool agrees(const Field& field, std::uint64_t offset, double slack) const {
    const std::uint64_t bytes = number_bytes(field);
    if (!holds_floats(field)) return same_bytes(offset, bytes);
    const double expected = load_float(field, &expected_[offset]);
    const double actual = load_float(field, &actual_[offset]);
    if (std::isnan(expected)) {
      // A GPU and a CPU give a NaN different bits.
      return std::isnan(actual) && !is_unwritten(actual_.subspan(offset, bytes), actual_poison) &&
             !is_unwritten(expected_.subspan(offset, bytes), expected_poison);
    }
    return (slack != 0 && std::abs(expected - actual) <= slack) || same_bytes(offset, bytes);
  }

  std::optional<Number> first_difference(std::uint64_t value) const {
    for (std::size_t f = 0; f < slack_.size(); ++f) {
      const Field& field = agreement_.fields[f];
      for (std::uint64_t i = 0; i < field.count; ++i) {
        const std::uint64_t offset = offset_of(value, field, i);
        if (!agrees(field, offset, slack_[f])) return Number{&field, offset};
      }
    }
    return {};
  }

  static std::string print(const Number& number, ByteView output, std::byte poison) {
    const Field& field = *number.field;
    const ByteView bytes = output.subspan(number.offset, number_bytes(field));
    if (is_unwritten(bytes, poison)) return "left unwritten";
    if (holds_floats(field) && field.encoding != Encoding::plain)
      return fmt::format("{:.5}", load_float(field, bytes.data()));
    return with_type(field.type,
                     [&]<class T>(T) { return fmt::format("{}", +load<T>(bytes.data())); });
  }

  std::string describe(std::uint64_t value) const {
    const Number number = *first_difference(value);
    const std::uint64_t byte = number.offset % agreement_.value_bytes;
    const bool unknown = number.field->encoding == Encoding::unknown;
    const std::string place = unknown ? fmt::format("byte {} of ", byte)
                              : number_bytes(*number.field) < agreement_.value_bytes
                                  ? fmt::format("the number at byte {} of ", byte)
                                  : "";
    return fmt::format(
        "{}value {} is {}, and the expected one is {}{}", place, value,
        print(number, actual_, actual_poison), print(number, expected_, expected_poison),
        unknown ? ". The type's members are not known, so its bytes were compared with no "
                  "tolerance; if it holds floats or padding, define sluice_members(const T&) "
                  "beside it, returning std::tie of the members"
                : "");
  }

  const Agreement& agreement_;
  ByteView expected_;
  ByteView actual_;
  std::uint64_t values_;
  /// For each field.
  std::vector<double> slack_;
};

}  // namespace

void fill(std::span<std::byte> bytes, std::byte value) {
  parallel_ranges(bytes.size(), range_bytes, [&](std::uint64_t offset, std::uint64_t end) {
    std::memset(bytes.data() + offset, std::to_integer<int>(value), end - offset);
  });
}

Agreement Agreement::of_numbers(Type type, double tolerance) {
  return {.value_bytes = size_of(type), .fields = {{.type = type}}, .tolerance = tolerance};
}

Agreement Agreement::of(const ValueType& value, bool is_total) {
  Agreement agreement{.value_bytes = value.bytes, .is_total = is_total};
  value.add_fields(agreement.fields, 0);
  const auto is_outside = [&](const Field& field) {
    return field.offset > value.bytes ||
           field.count * number_bytes(field) > value.bytes - field.offset;
  };
  if (std::ranges::any_of(agreement.fields, is_outside)) {
    throw InputError(
        "sluice_members returns something that is not within its argument; take a const "
        "reference, and return std::tie of its members");
  }
  return agreement;
}

double Agreement::tolerance_of(const Field& field) const {
  if (!holds_floats(field)) return 0;
  if (tolerance || !is_total) return tolerance.value_or(0);
  // The 16-bit floats get about ten units in their last place.
  if (field.encoding == Encoding::half) return 1e-2;
  if (field.encoding == Encoding::bfloat16) return 8e-2;
  return field.type == Type::f32 ? 1e-3 : 1e-9;
}

double Agreement::largest_tolerance() const {
  double largest = tolerance.value_or(0);
  for (const Field& field : fields) largest = std::max(largest, tolerance_of(field));
  return largest;
}

std::string mismatch(const Agreement& agreement, ByteView expected, ByteView actual) {
  if (expected.size() != actual.size()) {
    return fmt::format("it has {} values, and {} are expected",
                       actual.size() / agreement.value_bytes,
                       expected.size() / agreement.value_bytes);
  }
  return Verifier(agreement, expected, actual).mismatch();
}

}  // namespace sluice::detail
