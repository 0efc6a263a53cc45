#pragma once

#include <functional>
#include <initializer_list>
#include <map>
#include <string>

#include "command/request.hpp"

namespace sluice::command {

/// The files that flags such as `--json` ask for.
class Reports {
 public:
  /// Throws `InputError` if one cannot be written, so make it before the work.
  Reports(const Request& request, std::initializer_list<const char*> flags, std::ostream& out);

  bool wants(const std::string& flag) const { return paths_.contains(flag); }
  /// Calls `writer` if that file was asked for. The file appears whole or not at all.
  void write(const std::string& flag, const std::function<void(std::ostream&)>& writer) const;
  /// Whether standard output is still free for the text.
  bool leaves_output() const;

 private:
  std::ostream& out_;
  std::map<std::string, std::string> paths_;
};

}  // namespace sluice::command
