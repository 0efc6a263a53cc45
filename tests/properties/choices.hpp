#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

namespace sluice::test {

/// Turns a list of numbers into decisions. Zero, which is also what follows the list, always gives
/// the plainest one, so shrinking the list shrinks the case.
class Choices {
 public:
  explicit Choices(std::span<const std::uint16_t> numbers) : numbers_(numbers) {}

  std::uint32_t below(std::uint64_t end) {
    return static_cast<std::uint32_t>(next_ < numbers_.size() ? numbers_[next_++] % end : 0);
  }
  std::uint32_t between(std::uint32_t least, std::uint32_t most) {
    return least + below(most - least + 1);
  }
  bool one_in(std::uint32_t n) { return below(n) == n - 1; }

  template <class T>
  T among(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }

 private:
  std::span<const std::uint16_t> numbers_;
  std::size_t next_ = 0;
};

}  // namespace sluice::test
