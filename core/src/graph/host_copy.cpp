#include "graph/host_copy.hpp"

#include <cstdint>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace sluice::detail {

#if defined(__x86_64__)
namespace {

constexpr std::size_t line = 64;
constexpr std::size_t page = 4096;
constexpr std::size_t ways = 4;

template <bool Stream, int Ways, int Ahead>
__attribute__((target("avx512f"))) void copy_avx512(std::byte* to, const std::byte* from,
                                                    std::size_t bytes) {
  for (std::size_t block = 0; block < bytes; block += Ways * page) {
    for (std::size_t at = block; at < block + page; at += 2 * line) {
      for (std::size_t i = at; i < at + Ways * page; i += page) {
        if (Ahead) {
          _mm_prefetch(from + i + Ahead, _MM_HINT_T1);
          _mm_prefetch(from + i + Ahead + line, _MM_HINT_T1);
        }
        const auto a = _mm512_loadu_si512(from + i), b = _mm512_loadu_si512(from + i + line);
        if (Stream) {
          _mm512_stream_si512(reinterpret_cast<__m512i*>(to + i), a);
          _mm512_stream_si512(reinterpret_cast<__m512i*>(to + i + line), b);
        } else {
          _mm512_store_si512(to + i, a);
          _mm512_store_si512(to + i + line, b);
        }
      }
    }
  }
}

__attribute__((target("avx2"))) void copy_avx2(std::byte* to, const std::byte* from,
                                               std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; i += sizeof(__m256i)) {
    _mm256_stream_si256(reinterpret_cast<__m256i*>(to + i),
                        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from + i)));
  }
}

}  // namespace

void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes, int mode) {
  if (bytes >= 2 * ways * page && __builtin_cpu_supports("avx2") && mode != 1) {
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % line;
    const std::size_t body = (bytes - head) / (2 * ways * page) * (2 * ways * page);
    std::memcpy(to, from, head);
    auto* f = copy_avx2;
    if (__builtin_cpu_supports("avx512f")) {
      if (mode == 0) f = copy_avx512<true, 4, 0>;
      if (mode == 3) f = copy_avx512<true, 1, 0>;
      if (mode == 4) f = copy_avx512<true, 4, 4 * 4096>;
      if (mode == 5) f = copy_avx512<false, 4, 4 * 4096>;
      if (mode == 6) f = copy_avx512<true, 1, 4096>;
      if (mode == 7) f = copy_avx512<true, 8, 0>;
    }
    f(to + head, from + head, body);
    // Streaming stores are not ordered with the store that tells the issuer of them.
    _mm_sfence();
    to += head + body;
    from += head + body;
    bytes -= head + body;
  }
  std::memcpy(to, from, bytes);
}
#else
void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes, int) {
  std::memcpy(to, from, bytes);
}
#endif

}  // namespace sluice::detail
