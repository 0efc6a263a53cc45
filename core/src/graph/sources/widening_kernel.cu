#include <sluice/error.hpp>
#include <sluice/graph/float16.hpp>

namespace sluice {
namespace detail {

struct WidenEach {
  float* to;
  const std::uint16_t* from;

  SLUICE_FN void operator()(std::uint64_t i) const { to[i] = WidenFloat16{}(from[i]); }
};

}  // namespace detail

Kernel widening_kernel(std::span<float> to, std::span<const std::uint16_t> from) {
  if (to.size() != from.size())
    throw InputError("float16 values are widened into a range of another size; make both alike");
  return each("widen", to.size(), detail::WidenEach{to.data(), from.data()},
              {reads(from), writes(to)}, {.bytes = 6 * static_cast<double>(to.size())});
}

}  // namespace sluice
