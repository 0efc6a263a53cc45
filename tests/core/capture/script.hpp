#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <sluice/capture/capture.hpp>
#include <sluice/units.hpp>

#include "support/checks.hpp"

namespace sluice::test {

/// Writes the capture of an imagined program, call by call. Its device runs one thing at a time,
/// and its link carries 50 GB/s. Each call's `line` is in "a.cu".
class Script {
 public:
  using Json = nlohmann::json;
  using Handle = std::uint64_t;

  static constexpr Handle legacy = 1, per_thread = 2;
  static constexpr std::uint64_t ordinary_memory = 0x1000'0000;

  Script() {
    text_ = R"({"is":"capture","schema":1,"program":"imagined"})"
            "\n";
    begin_process(7);
  }

  void begin_process(int pid) {
    add({{"is", "process"}, {"pid", pid}, {"program", "imagined"}});
    add({{"is", "device"}, {"device", 0}, {"name", "no GPU"}, {"multiprocessors", 100}});
    sites_.clear();
    kernels_.clear();
  }

  void add(const Json& record) { text_ += record.dump() + '\n'; }
  void compute(double ms) { now += static_cast<std::uint64_t>(ms * 1e6); }

  /// Returns the call's id. It lasts at least until `until`.
  std::uint64_t call(const std::string& kind, const std::string& api, int line, Json fields = {},
                     std::uint64_t until = 0) {
    const auto [site, is_new] = sites_.try_emplace({api, line}, sites_.size());
    if (is_new)
      add({{"is", "site"},
           {"site", site->second},
           {"api", api},
           {"where", "a.cu:" + std::to_string(line)}});
    const std::uint64_t start = std::exchange(now, std::max(now + call_ns, until));
    fields.update({{"is", kind},
                   {"id", ++calls_},
                   {"site", site->second},
                   {"thread", thread},
                   {"device", 0},
                   {"start", start},
                   {"end", now}});
    add(fields);
    return calls_;
  }

  /// Work of a call, from `start` on. Returns its end.
  std::uint64_t work(std::uint64_t id, Json fields, std::uint64_t start, std::uint64_t ns) {
    fields.update(
        {{"is", "work"}, {"id", id}, {"device", 0}, {"start", start}, {"end", start + ns}});
    if (reports_times) add(fields);
    idle_from = std::max(idle_from, start + ns);
    return start + ns;
  }

  Handle stream(bool blocking = false) {
    call("create stream", "cudaStreamCreate", 1,
         {{"stream", ++handles_}, {"blocking", int{blocking}}});
    return handles_;
  }

  std::uint64_t allocate(std::uint64_t bytes, int line = 2, const std::string& kind = "allocate") {
    const std::uint64_t address = std::exchange(free_address_, free_address_ + bytes + 1_MiB);
    call(kind, kind == "pin" ? "cudaMallocHost" : "cudaMalloc", line,
         {{"address", address}, {"bytes", bytes}});
    return address;
  }
  std::uint64_t pin(std::uint64_t bytes) { return allocate(bytes, 3, "pin"); }

  void upload(std::uint64_t to, std::uint64_t from, std::uint64_t bytes, Handle on, int line) {
    copy("upload", to, from, bytes, on, line, from < first_allocation);
  }
  void download(std::uint64_t to, std::uint64_t from, std::uint64_t bytes, Handle on, int line) {
    copy("download", to, from, bytes, on, line, to < first_allocation);
  }

  std::size_t kernel(const std::string& signature) {
    const auto [kernel, is_new] = kernels_.try_emplace(signature, kernels_.size());
    if (is_new) add({{"is", "kernel"}, {"kernel", kernel->second}, {"name", signature}});
    return kernel->second;
  }

  void launch(const std::string& signature, const std::vector<std::uint64_t>& arguments, Handle on,
              int line, std::uint64_t ns = 200'000, int blocks = 1000) {
    const std::size_t number = kernel(signature);
    const std::uint64_t id = call("launch", "cudaLaunchKernel", line,
                                  {{"kernel", number}, {"arguments", arguments}, {"stream", on}});
    work(id, {{"does", "kernel"}, {"kernel", number}, {"blocks", blocks}}, next_start(), ns);
  }

  void record(Handle event, Handle on) {
    call("record", "cudaEventRecord", 4, {{"event", event}, {"stream", on}});
  }
  void wait(Handle on, Handle event) {
    call("stream wait", "cudaStreamWaitEvent", 5, {{"event", event}, {"stream", on}});
  }
  void synchronize(Handle on, int line) {
    call("host wait", "cudaStreamSynchronize", line, {{"stream", on}}, idle_from + gap_ns);
  }

  std::string text() const {
    return text_ + R"({"is":"end","failure":""})"
                   "\n";
  }
  Capture capture() const {
    std::istringstream in(text());
    return Capture::read(in, "imagined");
  }
  CapturedProcess process() const { return capture().processes.at(0); }

  /// In nanoseconds: the host's clock, and when the device will have run all that it was given.
  std::uint64_t now = 1'000'000;
  std::uint64_t idle_from = 0;
  int thread = 0;
  /// Copies are `cudaMemcpy`.
  bool synchronous = false;
  bool reports_times = true;

 private:
  static constexpr std::uint64_t first_allocation = 0x7f00'0000'0000;
  static constexpr std::uint64_t call_ns = 4000, gap_ns = 2000;

  std::uint64_t next_start() const { return std::max(now, idle_from) + gap_ns; }

  void copy(const std::string& way, std::uint64_t to, std::uint64_t from, std::uint64_t bytes,
            Handle on, int line, bool pageable) {
    const std::uint64_t start = std::max(now + call_ns, idle_from) + gap_ns;
    const std::uint64_t ns = 1000 + bytes / (pageable ? 10 : 50);
    const std::uint64_t id = call("copy", synchronous ? "cudaMemcpy" : "cudaMemcpyAsync", line,
                                  {{"from", {from, bytes, 0, 1}},
                                   {"to", {to, bytes, 0, 1}},
                                   {"stream", on},
                                   {"synchronous", int{synchronous}}},
                                  pageable || synchronous ? start + ns : 0);
    work(id, {{"does", way}, {"bytes", bytes}, {"pageable", int{pageable}}}, start, ns);
  }

  std::string text_;
  std::map<std::pair<std::string, int>, std::size_t> sites_;
  std::map<std::string, std::size_t> kernels_;
  std::uint64_t calls_ = 0;
  Handle handles_ = 100;
  std::uint64_t free_address_ = first_allocation;
};

inline constexpr const char* polish = "polish(float const*, float*, unsigned long)";
inline constexpr std::uint64_t chunk_bytes = 10'000'000;

/// A script that has its buffers and its streams.
struct Arrays : Script {
  /// Lines 10, 11 and 12. Each of the three takes 0.2 ms from pinned memory.
  void process_chunk(std::uint64_t chunk, Handle on, Handle kernel_on = 0) {
    const std::uint64_t at = chunk * chunk_bytes;
    upload(in + at, host + at, chunk_bytes, on, 10);
    launch(polish, {in + at, out + at, chunk_bytes}, kernel_on != 0 ? kernel_on : on, 11);
    download(host + at, out + at, chunk_bytes, on, 12);
  }

  std::uint64_t host = pin(32 * chunk_bytes);
  std::uint64_t in = allocate(32 * chunk_bytes);
  std::uint64_t out = allocate(32 * chunk_bytes);
  Handle first = stream();
  Handle second = stream();
  Handle third = stream();
};

inline bool mentions(const std::vector<std::string>& notes, std::string_view part) {
  return std::ranges::any_of(notes,
                             [&](const std::string& note) { return note.find(part) != note.npos; });
}

}  // namespace sluice::test
