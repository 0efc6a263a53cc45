#include "support/checks.hpp"

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace sluice::test {

TempFolder::TempFolder() {
  std::string name = std::filesystem::temp_directory_path() / "sluice-test-XXXXXX";
  if (::mkdtemp(name.data()) == nullptr) throw Error("cannot create " + name);
  path_ = name;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::size_t TempFolder::size() const {
  return static_cast<std::size_t>(std::distance(std::filesystem::directory_iterator(path_), {}));
}

std::string read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

void write_text(const std::filesystem::path& path, std::string_view text) {
  std::ofstream(path, std::ios::binary) << text;
}

}  // namespace sluice::test
