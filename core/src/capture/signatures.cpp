#include "capture/signatures.hpp"

namespace sluice::capture {
namespace {

/// 1 for a character that opens a bracket, and -1 for one that closes it.
int nesting(char letter) {
  return (std::string_view("<({[").find(letter) != std::string_view::npos) -
         (std::string_view(">)}]").find(letter) != std::string_view::npos);
}

}  // namespace

std::string short_name(std::string_view function) {
  // A lambda is named after the function that holds it.
  std::string_view whole = function.substr(0, function.find(" [clone"));
  std::string name;
  int depth = 0;
  for (; !whole.empty(); whole.remove_prefix(1)) {
    if (depth == 0 &&
        (whole == " const" || whole.starts_with(" const::") || whole.starts_with("::{lambda")))
      break;
    const char letter = whole.front();
    depth += nesting(letter);
    if (depth > 0 || nesting(letter) != 0) continue;
    // What comes before a space is the return type.
    letter == ' ' ? name.clear() : name.push_back(letter);
    // An unnamed namespace has left nothing before its "::".
    if (name == "::" || name.ends_with("::::")) name.resize(name.size() - 2);
  }
  return name.empty() ? std::string(function) : name;
}

std::vector<std::string> parameters_of(std::string_view function) {
  std::vector<std::string> types;
  if (!function.ends_with(')') || function.ends_with("()")) return types;
  int depth = 0;
  for (const char letter : function) {
    depth += nesting(letter);
    // Each bracket at the top level starts the list anew, and the parameters are the last of them.
    if (depth == 1 && nesting(letter) > 0) {
      types.assign(1, "");
    } else if (depth == 1 && letter == ',') {
      types.emplace_back();
    } else if (depth > 0 && !types.empty() && (letter != ' ' || !types.back().empty())) {
      types.back() += letter;
    }
  }
  return types;
}

}  // namespace sluice::capture
