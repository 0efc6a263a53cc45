#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include <sluice/graph/source.hpp>

namespace sluice::io {

/// What some editors put at the start of UTF-8 text.
inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

/// Turns values of `size` bytes from `order` to the native one, or back.
void convert_order(std::span<std::byte> values, std::size_t size, std::endian order);

/// The number in `size` bytes of `data` from `at` on; 0 if `data` ends before those do.
std::uint64_t number_at(std::string_view data, std::uint64_t at, std::size_t size,
                        std::endian order);

/// The lowest `size` bytes of `number`.
std::string big_endian_bytes(std::uint64_t number, std::size_t size);

/// Up to `most` bytes of `file` from `offset` on.
std::string peek(const Source& file, std::uint64_t offset, std::uint64_t most);

/// The `bytes` of `file` from `offset` on, which hold values of `size` bytes in `order`, as native
/// values.
Source values_in(const Source& file, std::uint64_t offset, std::uint64_t bytes, std::size_t size,
                 std::endian order);

/// Calls `check`, which looks at what follows `values` in their file: now, or where they come
/// through a pipe, once they have been read.
Source with_end_check(Source values, std::function<void()> check);

}  // namespace sluice::io
