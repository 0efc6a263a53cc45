#include "capture/assemble.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <nlohmann/json.hpp>

#include "capture/records.hpp"
#include "capture/signatures.hpp"

namespace sluice::capture {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

std::string line_of(const Json& record) {
  return record.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string demangled(const std::string& symbol) {
  // A plain name such as "f" would be read as the name of a type.
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return name ? name.get() : symbol;
}

/// "cudaMemcpy_ptds" and "__cudaLaunchKernel" are not what the user wrote.
std::string as_written(std::string api) {
  api.erase(0, api.find_first_not_of('_'));
  return api.substr(0, api.find('_'));
}

/// With no namespace either, since debug information leaves that out for some functions.
std::string bare_name(const std::string& function) {
  const std::string name = short_name(function);
  return name.substr(name.rfind(':') + 1);
}

/// Whether the function is part of the runtime, or of the code that nvcc makes for a launch.
bool is_cudas(const std::string& name) {
  return (name.starts_with("cuda") && name.size() > 4 && std::isupper(name[4]) != 0) ||
         name.starts_with("__cuda") || name.find("libcudart") != std::string::npos ||
         name.find("__device_stub_") != std::string::npos;
}

/// NVIDIA's libraries have few symbols, so a call inside one would get the name of another
/// function.
bool is_cudas_library(const std::string& file) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"libcudart", "libcublas", "libcudnn", "libcufft",
                                              "libcurand", "libcusolver", "libcusparse", "libnccl",
                                              "libnpp", "libnvjpeg"},
      [&](std::string_view name) { return file.starts_with(name); });
}

bool is_in_system_header(const std::string& line) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"/usr/include/", "/include/c++/", "/thrust/", "/cub/",
                                              "/include/cuda/", "/sysdeps/", "/csu/", "/nptl/",
                                              "/cuda_runtime.h:"},
      [&](std::string_view folder) { return line.find(folder) != std::string::npos; });
}

/// Relative to the working directory, if it is below that.
std::string shortened_path(const std::string& line) {
  std::error_code ignored;
  const fs::path path = fs::path(line).lexically_normal();
  const fs::path relative = path.lexically_relative(fs::current_path(ignored));
  return relative.empty() || *relative.begin() == ".." ? path : relative;
}

struct Stack {
  std::uint64_t site = 0;
  std::string api;
  std::vector<std::string> files;
  std::vector<std::uint64_t> offsets;
};

struct Log {
  /// The record of the process, and all the others that go into the capture as they are.
  std::string process, rest;
  std::vector<Stack> stacks;
  std::map<std::uint64_t, std::string> kernels;
};

Log read_log(const fs::path& path) {
  // The tracer reserves its file ahead, so zeros follow the text. A crash may have cut the last
  // line.
  std::string text;
  std::getline(std::ifstream(path, std::ios::binary), text, '\0');
  Log log;
  for (std::size_t start = 0, end = 0; (end = text.find('\n', start)) != std::string::npos;
       start = end + 1) {
    const std::string_view line = std::string_view(text).substr(start, end + 1 - start);
    if (line.starts_with(R"({"is":"stack")")) {
      const Json stack = Json::parse(line);
      log.stacks.push_back({stack["site"], stack["api"], stack["files"], stack["offsets"]});
    } else if (line.starts_with(R"({"is":"symbol")")) {
      const Json symbol = Json::parse(line);
      log.kernels[symbol["kernel"]] = demangled(symbol["name"]);
    } else {
      (line.starts_with(R"({"is":"process")") ? log.process : log.rest) += line;
    }
  }
  return log;
}

using Symbols = std::map<std::string, std::map<std::uint64_t, std::vector<Frame>>>;

/// The innermost line of the user's own source; with no debug information, the function that called
/// CUDA; and with no symbols either, the address of that call.
std::string where_of(const Stack& stack, Symbols& symbols, const std::set<std::string>& kernels) {
  std::string caller;
  // The stack of a call to the runtime starts inside the runtime's function.
  const std::size_t first = stack.api.find("cuda") != std::string::npos ? 1 : 0;
  for (std::size_t i = first; i < stack.files.size(); ++i) {
    const std::string file = fs::path(stack.files[i]).filename();
    std::vector<Frame>& frames = symbols[stack.files[i]][stack.offsets[i]];
    if (frames.empty()) frames.emplace_back();
    for (const auto& [function, line] : frames) {
      // nvcc gives each kernel a host function of the same name, which makes the launch.
      const std::string name = bare_name(function);
      if (is_cudas_library(file) || is_cudas(name) || (caller.empty() && kernels.contains(name)))
        continue;
      if (!line.empty() && !is_in_system_header(line)) return shortened_path(line);
      if (!caller.empty()) continue;
      caller =
          function.empty() ? fmt::format("{}+{:#x}", file, stack.offsets[i]) : short_name(function);
    }
  }
  return caller;
}

}  // namespace

std::string assemble(const Capture& header, const std::vector<fs::path>& paths,
                     const Symbolizer& symbolize) {
  std::vector<Log> logs;
  std::map<std::string, std::set<std::uint64_t>> offsets_in;
  for (const fs::path& path : paths) {
    for (const Stack& stack : logs.emplace_back(read_log(path)).stacks) {
      for (std::size_t i = 0; i < stack.files.size(); ++i)
        offsets_in[stack.files[i]].insert(stack.offsets[i]);
    }
  }
  Symbols symbols;
  for (const auto& [file, offsets] : offsets_in) symbols[file] = symbolize(file, offsets);

  std::string text = line_of({{"is", "capture"}, {"schema", schema}, {"program", header.program}});
  for (const auto& [name, value] : header.figures)
    text += line_of({{"is", "figure"}, {"name", name}, {"value", value}});
  for (const Log& log : logs) {
    if (log.process.empty()) continue;
    text += log.process;
    std::set<std::string> kernels;
    for (const auto& [number, name] : log.kernels) {
      text += line_of({{"is", "kernel"}, {"kernel", number}, {"name", name}});
      kernels.insert(bare_name(name));
    }
    for (const Stack& stack : log.stacks) {
      text += line_of({{"is", "site"},
                       {"site", stack.site},
                       {"api", as_written(stack.api)},
                       {"where", where_of(stack, symbols, kernels)}});
    }
    text += log.rest;
  }
  return text + line_of({{"is", "end"}, {"failure", header.failure}});
}

}  // namespace sluice::capture
