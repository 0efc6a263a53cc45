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
  /// By flag.
  using Writers = std::map<std::string, std::function<void(std::ostream&)>>;

  /// Throws `InputError` if one cannot be written, so make it before the work.
  Reports(const Request& request, std::initializer_list<const char*> flags, std::ostream& out);

  /// Calls the writers whose flags were given. No file appears until all are whole.
  void write(const Writers& writers) const;
  /// Whether standard output is still free for the text.
  bool leaves_output() const;

 private:
  std::ostream& out_;
  std::map<std::string, std::string> paths_;
};

}  // namespace sluice::command
