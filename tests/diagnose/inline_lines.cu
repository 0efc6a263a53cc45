// addr2line puts some functions of a .cu file, such as the inline ones, in a temporary file of
// nvcc's. `sluice diagnose` must name their own lines all the same.

#include <dlfcn.h>

#include <cstdio>
#include <filesystem>

#include "command/diagnose/addr2line.hpp"

const char* caller();

constexpr int line_of_call = __LINE__ + 1;
inline const char* inside_call() { return caller() - 1; }

int main() {
  const char* const address = inside_call();
  Dl_info program{};
  ::dladdr(address, &program);
  const auto offset =
      static_cast<std::uint64_t>(address - static_cast<const char*>(program.dli_fbase));
  const std::string line =
      sluice::command::addr2line(std::filesystem::read_symlink("/proc/self/exe"), {offset})
          .at(offset)
          .at(0)
          .line;
  std::printf("the call is at \"%s\"\n", line.c_str());
  return line.ends_with("inline_lines.cu:" + std::to_string(line_of_call)) ? 0 : 1;
}

const char* caller() { return static_cast<const char*>(__builtin_return_address(0)); }
