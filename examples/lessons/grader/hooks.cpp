// How the grader sees what a student's own code reads and writes.
//
// submission.py compiles that code as for AddressSanitizer, so that g++ puts a call before each
// access. No sanitizer is linked, and the calls come here. The linker sends memcpy and its kin here
// too.

#include <pthread.h>

#include <cstring>

#include "watch/watch.hpp"

namespace {

inline void note_access(const void* instruction, const void* data, std::size_t bytes, bool writes) {
  // Most accesses are to local variables, which lie between here and the top of the stack.
  const auto here = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  thread_local const std::uintptr_t top = [] {
    pthread_attr_t attributes;
    void* bottom = nullptr;
    std::size_t size = 0;
    ::pthread_getattr_np(::pthread_self(), &attributes);
    ::pthread_attr_getstack(&attributes, &bottom, &size);
    ::pthread_attr_destroy(&attributes);
    return reinterpret_cast<std::uintptr_t>(bottom) + size;
  }();
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  if (address < here || address >= top)
    course::Watch::note_access(instruction, {data, bytes, writes});
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,bugprone-reserved-identifier): the tools chose the
// names.
extern "C" {

#define CALLER __builtin_return_address(0)
#define HOOKS(bytes)                                                                               \
  void __asan_load##bytes##_noabort(const void* data) { note_access(CALLER, data, bytes, false); } \
  void __asan_store##bytes##_noabort(const void* data) { note_access(CALLER, data, bytes, true); }
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void __asan_loadN_noabort(const void* data, std::size_t bytes) {
  note_access(CALLER, data, bytes, false);
}
void __asan_storeN_noabort(const void* data, std::size_t bytes) {
  note_access(CALLER, data, bytes, true);
}
void __asan_handle_no_return() {}
void __asan_before_dynamic_init(const char*) {}
void __asan_after_dynamic_init() {}

void* __wrap_memcpy(void* to, const void* from, std::size_t bytes) {
  note_access(CALLER, from, bytes, false);
  note_access(CALLER, to, bytes, true);
  return std::memcpy(to, from, bytes);
}

void* __wrap_memmove(void* to, const void* from, std::size_t bytes) {
  note_access(CALLER, from, bytes, false);
  note_access(CALLER, to, bytes, true);
  return std::memmove(to, from, bytes);
}

void* __wrap_memset(void* to, int byte, std::size_t bytes) {
  note_access(CALLER, to, bytes, true);
  return std::memset(to, byte, bytes);
}

#undef HOOKS
#undef CALLER
}
// NOLINTEND(readability-identifier-naming,bugprone-reserved-identifier)
