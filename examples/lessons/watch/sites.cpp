#include "watch/sites.hpp"

#include <execinfo.h>
#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>

namespace course {
namespace {

/// By an address within the library, the line of the file that it belongs to, or 0.
using Lines = std::map<std::uintptr_t, int>;

/// The address of a frame's call within the library, or 0 if it lies far from there.
std::uintptr_t address_in(const Source& source, const void* frame) {
  constexpr std::uintptr_t largest_library = 64 << 20;
  // A frame holds the address to return to, which may belong to the next line.
  const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(frame) - source.base - 1;
  return address < largest_library ? address : 0;
}

void look_up(const Source& source, Lines& lines) {
  // Through the environment, so that the shell makes nothing of the path.
  ::setenv("COURSE_LIBRARY", source.library.c_str(), 1);
  std::string command = R"(addr2line --addresses --inlines --basenames -e "$COURSE_LIBRARY" 0)";
  for (const auto& [address, line] : lines) command += fmt::format(" {:x}", address);
  // NOLINTNEXTLINE(bugprone-command-processor): the command holds only numbers of our own.
  const std::unique_ptr<FILE, int (*)(FILE*)> output(::popen(command.c_str(), "r"), ::pclose);
  const std::string in_file = std::filesystem::path(source.file).filename().string() + ':';
  int* line = nullptr;
  for (std::array<char, 1024> text{};
       output && std::fgets(text.data(), text.size(), output.get());) {
    const std::string row = text.data();
    if (row.starts_with(in_file)) {
      if (line != nullptr && *line == 0)
        *line = static_cast<int>(std::strtol(&row[in_file.size()], nullptr, 10));
    } else if (row.starts_with("0x")) {
      line = &lines[std::strtoull(row.c_str(), nullptr, 16)];
    }
  }
}

}  // namespace

Stack Stack::here() {
  Stack stack;
  ::backtrace(stack.frames.data(), static_cast<int>(stack.frames.size()));
  return stack;
}

std::vector<std::string> Source::sites_of(const std::vector<Stack>& stacks) const {
  Lines lines;
  for (const Stack& stack : stacks) {
    for (const void* frame : stack.frames) lines[address_in(*this, frame)] = 0;
  }
  look_up(*this, lines);
  lines[0] = 0;
  std::vector<std::string> sites;
  for (const Stack& stack : stacks) {
    std::string& site = sites.emplace_back();
    for (const void* frame : stack.frames) {
      const int line = lines[address_in(*this, frame)];
      if (line != 0 && site.empty()) site = fmt::format("{}:{}", file, line);
    }
  }
  return sites;
}

}  // namespace course
