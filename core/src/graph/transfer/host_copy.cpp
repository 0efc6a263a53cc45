#include "graph/transfer/host_copy.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace sluice::detail {

#if defined(__x86_64__)
namespace {

constexpr std::size_t line = 64;
constexpr std::size_t page = 4096;
constexpr std::size_t block = 4 * page;

/// The offset of the next cache line to copy, once `done` of `bytes` have been copied. Within a
/// block of four pages, the copy takes two lines from each page in turn. The hardware prefetches
/// within each page, so this keeps more of one core's reads in flight.
constexpr std::size_t next_line(std::size_t done, std::size_t bytes) {
  if (done / block == bytes / block) return done;
  const std::size_t pair = done % block / (2 * line);
  return done - done % block + pair % 4 * page + pair / 4 * (2 * line) + done % (2 * line);
}

__attribute__((target("avx512f"))) void stream_avx512(std::byte* to, const std::byte* from,
                                                      std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += line) {
    const std::size_t i = next_line(done, bytes);
    _mm_prefetch(from + i + block, _MM_HINT_T1);
    _mm512_stream_si512(reinterpret_cast<__m512i*>(to + i), _mm512_loadu_si512(from + i));
  }
}

__attribute__((target("avx2"))) void stream_avx2(std::byte* to, const std::byte* from,
                                                 std::size_t bytes) {
  for (std::size_t done = 0; done < bytes; done += line) {
    const std::size_t i = next_line(done, bytes);
    _mm_prefetch(from + i + block, _MM_HINT_T1);
    auto* const out = reinterpret_cast<__m256i*>(to + i);
    const auto* const in = reinterpret_cast<const __m256i*>(from + i);
    _mm256_stream_si256(out, _mm256_loadu_si256(in));
    _mm256_stream_si256(out + 1, _mm256_loadu_si256(in + 1));
  }
}

}  // namespace
#endif

void stream_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
#if defined(__x86_64__)
  if (bytes >= page && __builtin_cpu_supports("avx2")) {
    const std::size_t head = -reinterpret_cast<std::uintptr_t>(to) % line;
    const std::size_t body = (bytes - head) / line * line;
    std::memcpy(to, from, head);
    (__builtin_cpu_supports("avx512f") ? stream_avx512 : stream_avx2)(to + head, from + head, body);
    // Streaming stores are not ordered with the store that tells the issuer of them.
    _mm_sfence();
    to += head + body;
    from += head + body;
    bytes -= head + body;
  }
#endif
  std::memcpy(to, from, bytes);
}

Caches Caches::here() {
  const auto size = [](int name) {
    return static_cast<std::uint64_t>(std::max(::sysconf(name), 0L));
  };
  // Read once: in a virtual machine the query traps to the hypervisor, which is slow.
  static const Caches caches{size(_SC_LEVEL2_CACHE_SIZE), size(_SC_LEVEL3_CACHE_SIZE)};
  return caches;
}

bool fills_through_cache(Caches caches, std::uint32_t threads, std::uint64_t ring_bytes,
                         std::uint64_t backlog) {
  return threads >= 8 && 4 * ring_bytes <= caches.last_level && backlog >= threads * caches.of_core;
}

}  // namespace sluice::detail
