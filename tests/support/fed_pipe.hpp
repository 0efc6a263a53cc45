#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <string>
#include <thread>
#include <utility>

#include <sluice/graph/files.hpp>

#include "device/stop_scope.hpp"
#include "support/checks.hpp"

namespace sluice::test {

/// A named pipe, through which a thread sends `content` to the first reader.
class FedPipe {
 public:
  explicit FedPipe(std::string content) {
    REQUIRE(::mkfifo(path().c_str(), 0600) == 0);
    feeder_ = std::jthread([this, all = std::move(content)](const std::stop_token& stop) {
      const detail::StopScope scope(stop);
      try {
        const auto writer = write_file(path()).open();
        writer->write(0, std::as_bytes(std::span(all)));
        writer->finish(all.size());
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the reader may leave early
      }
    });
  }

  std::filesystem::path path() const { return folder_ / "pipe"; }

 private:
  TempFolder folder_;
  std::jthread feeder_;
};

}  // namespace sluice::test
