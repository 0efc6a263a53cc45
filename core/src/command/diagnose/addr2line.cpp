#include "command/diagnose/addr2line.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "command/diagnose/child.hpp"
#include "graph/files/descriptor.hpp"

namespace sluice::command {
namespace {

std::ifstream output_of(std::vector<std::string> command) {
  const detail::Descriptor output(::memfd_create("output", MFD_CLOEXEC));
  Child(std::move(command), {.output = output.number()}).wait();
  return std::ifstream(output.proc_name());
}

/// By the name of file 0 in each of the program's tables of lines, the path of file 1.
std::map<std::string, std::filesystem::path> second_files(const std::string& program) {
  std::map<std::string, std::filesystem::path> found;
  std::vector<std::filesystem::path> folders;
  std::string first_file;
  bool in_folders = false;
  // Not --wide, which adds the form of each field to the rows.
  std::ifstream in = output_of({"readelf", "--debug-dump=rawline", program});
  for (std::string row; std::getline(in, row);) {
    if (row.starts_with(" The ")) in_folders = row.starts_with(" The Directory Table");
    // A row is its number, the number of a file's folder, and "(where the name is kept): name".
    const std::size_t colon = row.find("): ");
    std::size_t number = 0, folder = 0;
    std::istringstream numbers(row);
    if (colon == std::string::npos || !(numbers >> number)) continue;
    const std::string name = row.substr(colon + 3);
    if (in_folders) {
      folders.resize(number);
      folders.push_back(number == 0 ? std::filesystem::path(name) : folders.front() / name);
    } else if (number == 0) {
      first_file = name;
    } else if (number == 1 && numbers >> folder && folder < folders.size()) {
      found[first_file] = folders[folder] / name;
    }
  }
  return found;
}

/// In DWARF 5, a run of lines is in file 1 of its table until it says otherwise, but addr2line
/// takes file 0. For a .cu file that is a temporary file of nvcc's, which has no lines of its own.
void mend_file_names(const std::string& program,
                     std::map<std::uint64_t, std::vector<capture::Frame>>& found) {
  std::optional<std::map<std::string, std::filesystem::path>> right_files;
  for (auto& [offset, frames] : found) {
    for (auto& [function, line] : frames) {
      if (line.find(".cudafe1.cpp:") == std::string::npos) continue;
      if (!right_files) right_files = second_files(program);
      const std::size_t colon = line.rfind(':');
      const auto right = right_files->find(std::filesystem::path(line.substr(0, colon)).filename());
      line = right == right_files->end() ? "" : right->second.string() + line.substr(colon);
    }
  }
}

}  // namespace

std::map<std::uint64_t, std::vector<capture::Frame>> addr2line(
    const std::string& file, const std::set<std::uint64_t>& offsets) {
  std::vector<std::string> arguments{"addr2line",  "--addresses", "--functions", "--inlines",
                                     "--demangle", "--exe",       file};
  for (const std::uint64_t offset : offsets) arguments.push_back(fmt::format("{:#x}", offset));

  // Each address is followed by two lines for each function: its name, and its file and line. What
  // is not known is "??", and a complaint starts with the tool's name.
  std::map<std::uint64_t, std::vector<capture::Frame>> found;
  std::vector<capture::Frame>* frames = nullptr;
  std::ifstream in = output_of(std::move(arguments));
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
  mend_file_names(file, found);
  return found;
}

}  // namespace sluice::command
