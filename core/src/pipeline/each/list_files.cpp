#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <unordered_map>

#include <sluice/pipeline/each.hpp>

namespace sluice {
namespace {

namespace fs = std::filesystem;

void add_folder(FileList& list, const fs::path& folder,
                const std::function<bool(const fs::path&)>& wanted) {
  std::vector<fs::path> files;
  std::error_code failed;
  for (fs::directory_iterator entry(folder, failed); entry != fs::directory_iterator();
       entry.increment(failed)) {
    std::error_code unknown;
    const fs::path& path = entry->path();
    // A link that leads nowhere counts as a file, so that it is refused by name if it is wanted.
    const bool is_file = entry->is_regular_file(unknown) || unknown;
    if (is_file && !path.filename().native().starts_with('.') && (!wanted || wanted(path))) {
      files.push_back(path);
    } else {
      ++list.passed_over;
    }
  }
  if (failed)
    throw InputError(fmt::format("cannot list {}: {}", folder.string(), failed.message()));
  std::ranges::sort(files);
  for (fs::path& file : files) list.jobs.push_back({std::move(file)});
}

bool is_folder(const fs::path& path) {
  std::error_code unknown;
  return fs::is_directory(path, unknown);
}

fs::path output_for(const fs::path& input, const fs::path& pattern) {
  std::string name = pattern.string();
  const std::string stem = input.stem().string();
  for (auto at = name.find("{}"); at != std::string::npos; at = name.find("{}", at + stem.size()))
    name.replace(at, 2, stem);
  return !pattern.has_filename() || is_folder(pattern) ? name / input.filename() : fs::path(name);
}

/// The same for all names of one file, whether or not it is there yet.
std::string canonical_name(const fs::path& path) {
  std::error_code failed;
  const fs::path whole = fs::weakly_canonical(fs::absolute(path, failed), failed);
  return (failed ? path : whole).string();
}

void check_no_clash(const std::vector<JobFiles>& jobs) {
  std::unordered_map<std::string, const JobFiles*> writers;
  for (const JobFiles& job : jobs) {
    for (const fs::path& output : job.outputs) {
      const auto [other, is_new] = writers.try_emplace(canonical_name(output), &job);
      if (is_new) continue;
      const fs::path& first = other->second->input;
      throw InputError(
          fmt::format("{} and {} would both be written to {}; {}", first.string(),
                      job.input.string(), output.string(),
                      first.stem() == job.input.stem()
                          ? "rename one, or do them in two runs"
                          : "put {} in the output's name, or name a folder with a / at its end"));
    }
  }
  if (writers.empty()) return;
  for (const JobFiles& job : jobs) {
    const auto writer = writers.find(canonical_name(job.input));
    if (writer == writers.end() || writer->second == &job) continue;
    throw InputError(
        fmt::format("the output for {} would replace the input {}; write to another folder",
                    writer->second->input.string(), job.input.string()));
  }
}

}  // namespace

FileList list_files(const std::vector<fs::path>& inputs, const std::vector<fs::path>& patterns,
                    const std::function<bool(const fs::path&)>& wanted) {
  FileList list;
  for (const fs::path& input : inputs) {
    if (is_folder(input)) {
      add_folder(list, input, wanted);
    } else {
      list.jobs.push_back({input});
    }
  }
  for (const fs::path& pattern : patterns) {
    if (pattern.empty())
      throw InputError("the output's name is empty; give one such as out/{}.png");
    for (JobFiles& job : list.jobs) job.outputs.push_back(output_for(job.input, pattern));
  }
  check_no_clash(list.jobs);
  return list;
}

}  // namespace sluice
