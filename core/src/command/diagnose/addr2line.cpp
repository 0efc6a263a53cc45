#include "command/diagnose/addr2line.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <fstream>

#include "command/diagnose/child.hpp"
#include "graph/files/descriptor.hpp"

namespace sluice::command {

std::map<std::uint64_t, std::vector<capture::Frame>> addr2line(
    const std::string& file, const std::set<std::uint64_t>& offsets) {
  std::vector<std::string> arguments{"addr2line",  "--addresses", "--functions", "--inlines",
                                     "--demangle", "--exe",       file};
  for (const std::uint64_t offset : offsets) arguments.push_back(fmt::format("{:#x}", offset));
  const detail::Descriptor answer(::memfd_create("addr2line", MFD_CLOEXEC));
  Child(std::move(arguments), {.output = answer.number()}).wait();

  // Each address is followed by two lines for each function: its name, and its file and line. What
  // is not known is "??", and a complaint starts with the tool's name.
  std::map<std::uint64_t, std::vector<capture::Frame>> found;
  std::vector<capture::Frame>* frames = nullptr;
  std::ifstream in(answer.proc_name());
  for (std::string function, line; std::getline(in, function);) {
    if (function.starts_with("0x")) {
      frames = &found[std::stoull(function, nullptr, 16)];
    } else if (frames != nullptr && !function.starts_with("addr2line:") && std::getline(in, line)) {
      line = line.substr(0, line.find(" (discriminator"));
      const bool has_line =
          !line.starts_with("??") && !line.ends_with(":?") && !line.ends_with(":0");
      frames->push_back({function == "??" ? "" : function, has_line ? line : ""});
    }
  }
  return found;
}

}  // namespace sluice::command
